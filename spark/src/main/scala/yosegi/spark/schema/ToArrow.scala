package yosegi.spark.schema

import java.time.ZoneOffset

import scala.jdk.CollectionConverters._

import org.apache.arrow.vector.types.{DateUnit, FloatingPointPrecision, IntervalUnit, TimeUnit}
import org.apache.arrow.vector.types.pojo.{ArrowType, Field, FieldType, Schema}
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.types._

/** Spark schemas as Arrow schemas. */
private[spark] object ToArrow {

  /** Field metadata with the exact Spark type, where the Arrow type does not tell it. */
  val TypeKey = "spark.type"

  /** Field metadata with Spark's own metadata for the field, such as its comment. */
  val MetadataKey = "spark.metadata"

  val ExtensionKey = "ARROW:extension:name"
  val VariantExtension = "arrow.parquet.variant"

  def supports(dataType: DataType): Boolean = dataType match {
    case struct: StructType => struct.forall(field => supports(field.dataType))
    case ArrayType(element, _) => supports(element)
    case MapType(key, value, _) => supports(key) && supports(value)
    case udt: UserDefinedType[_] => supports(udt.sqlType)
    case _: VariantType => true
    case _ => scalar("UTC").isDefinedAt(dataType)
  }

  /** The schema to store in a file, from which [[FromArrow]] gives back `schema`. */
  def stored(schema: StructType): Array[Byte] = serialize(schema, new Converter("UTC", storing = true))

  /** The schema to ask of a file. Text without a zone is read as a time in `timeZone`. */
  def requested(schema: StructType, timeZone: String): Array[Byte] = {
    val zone = DateTimeUtils.getZoneId(timeZone).normalized()
    serialize(schema, new Converter(if (zone == ZoneOffset.UTC) "UTC" else zone.getId, storing = false))
  }

  /** The type that a file's schema gives for `dataType` when the exact type is not recorded. */
  def plainType(dataType: DataType): DataType =
    FromArrow.dataType(new Converter("UTC", storing = false).field(StructField("", dataType)))

  private def serialize(schema: StructType, converter: Converter): Array[Byte] =
    new Schema(schema.map(converter.field).asJava).serializeAsMessage()

  private def scalar(zone: String): PartialFunction[DataType, ArrowType] = {
    case NullType => ArrowType.Null.INSTANCE
    case BooleanType => ArrowType.Bool.INSTANCE
    case integer @ (ByteType | ShortType | IntegerType | LongType) => new ArrowType.Int(8 * integer.defaultSize, true)
    case FloatType => new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE)
    case DoubleType => new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE)
    case _: StringType => ArrowType.Utf8.INSTANCE
    case BinaryType => ArrowType.Binary.INSTANCE
    case decimal: DecimalType => new ArrowType.Decimal(decimal.precision, decimal.scale, 128)
    case DateType => new ArrowType.Date(DateUnit.DAY)
    case TimestampType => new ArrowType.Timestamp(TimeUnit.MICROSECOND, zone)
    case TimestampNTZType => new ArrowType.Timestamp(TimeUnit.MICROSECOND, null)
    case _: TimeType => new ArrowType.Time(TimeUnit.NANOSECOND, 64)
    case _: YearMonthIntervalType => new ArrowType.Interval(IntervalUnit.YEAR_MONTH)
    case _: DayTimeIntervalType => new ArrowType.Duration(TimeUnit.MICROSECOND)
  }

  private final class Converter(zone: String, storing: Boolean) {
    def field(source: StructField): Field = convert(source, source.nullable || !storing)

    private def convert(source: StructField, nullable: Boolean): Field = {
      val (arrowType, children, extension) = shape(source.dataType)
      val metadata = extension ++ (if (storing) record(source) else requests(source))
      new Field(source.name, new FieldType(nullable, arrowType, null, metadata.asJava), children.asJava)
    }

    private def shape(dataType: DataType): (ArrowType, Seq[Field], Map[String, String]) = dataType match {
      case udt: UserDefinedType[_] => shape(udt.sqlType)
      case struct: StructType => (ArrowType.Struct.INSTANCE, struct.map(field), Map.empty)
      case ArrayType(element, nullable) =>
        (ArrowType.List.INSTANCE, Seq(field(StructField("item", element, nullable))), Map.empty)
      case MapType(key, value, nullable) =>
        val entry = Seq(convert(StructField("key", key), false), field(StructField("value", value, nullable)))
        val entries = new Field("entries", FieldType.notNullable(ArrowType.Struct.INSTANCE), entry.asJava)
        (new ArrowType.Map(false), Seq(entries), Map.empty)
      case _: VariantType =>
        val parts = Seq("metadata", "value").map(Field.notNullable(_, ArrowType.Binary.INSTANCE))
        (ArrowType.Struct.INSTANCE, parts, Map(ExtensionKey -> VariantExtension))
      case _ => (scalar(zone)(dataType), Nil, Map.empty)
    }

    private def record(source: StructField): Map[String, String] = {
      val needsType = source.dataType match {
        case _: StructType | _: ArrayType | _: MapType => false
        case other => plainType(other) != other
      }
      // Spark's JSON keeps a collation only inside a struct.
      val exactType = Option.when(needsType)(TypeKey -> new StructType().add("type", source.dataType).json)
      (exactType ++ Option.when(source.metadata != Metadata.empty)(MetadataKey -> source.metadata.json)).toMap
    }

    private def requests(source: StructField): Map[String, String] =
      VariantPath.RequestKeys.filter(source.metadata.contains).map(key => key -> source.metadata.getString(key)).toMap
  }
}
