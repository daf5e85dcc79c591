package yosegi.spark.schema

import java.nio.ByteBuffer

import scala.jdk.CollectionConverters._
import scala.util.Try

import org.apache.arrow.vector.types.{FloatingPointPrecision, IntervalUnit, TimeUnit}
import org.apache.arrow.vector.types.pojo.{ArrowType, Field, Schema}
import org.apache.spark.sql.types._

/** Arrow schemas as Spark schemas. A type that Spark lacks becomes the nearest one that holds all its values. */
private[spark] object FromArrow {
  def schema(message: Array[Byte]): StructType = struct(Schema.deserializeMessage(ByteBuffer.wrap(message)).getFields)

  def dataType(field: Field): DataType = {
    val plain = plainType(field)
    // The recorded type may name a class that is absent here, or be narrower than what merging files arrived at.
    val recorded = Option(field.getMetadata.get(ToArrow.TypeKey)).flatMap { json =>
      Try(DataType.fromJson(json).asInstanceOf[StructType].head.dataType).toOption
    }
    recorded.filter(exact => ToArrow.supports(exact) && ToArrow.plainType(exact) == plain).getOrElse(plain)
  }

  private def struct(fields: java.util.List[Field]): StructType = StructType(fields.asScala.toSeq.map { field =>
    val metadata = Option(field.getMetadata.get(ToArrow.MetadataKey)).fold(Metadata.empty)(Metadata.fromJson)
    StructField(field.getName, dataType(field), nullable = true, metadata)
  })

  private def plainType(field: Field): DataType = {
    def child(index: Int): Field = field.getChildren.get(index)
    def convert(arrowType: ArrowType): DataType = arrowType match {
      case _ if field.getMetadata.get(ToArrow.ExtensionKey) == ToArrow.VariantExtension => VariantType
      case extension: ArrowType.ExtensionType => convert(extension.storageType())
      case _: ArrowType.Struct => struct(field.getChildren)
      case _: ArrowType.List | _: ArrowType.LargeList | _: ArrowType.FixedSizeList | _: ArrowType.ListView |
          _: ArrowType.LargeListView =>
        ArrayType(dataType(child(0)))
      case _: ArrowType.Map => MapType(dataType(child(0).getChildren.get(0)), dataType(child(0).getChildren.get(1)))
      case _: ArrowType.RunEndEncoded => dataType(child(1))
      case _ => scalar(arrowType)
    }
    convert(field.getType)
  }

  private def scalar(arrowType: ArrowType): DataType = arrowType match {
    case _: ArrowType.Null => NullType
    case _: ArrowType.Bool => BooleanType
    case int: ArrowType.Int => signedInteger(if (int.getIsSigned) int.getBitWidth else 2 * int.getBitWidth)
    case float: ArrowType.FloatingPoint =>
      if (float.getPrecision == FloatingPointPrecision.DOUBLE) DoubleType else FloatType
    case _: ArrowType.Utf8 | _: ArrowType.LargeUtf8 | _: ArrowType.Utf8View => StringType
    case _: ArrowType.Binary | _: ArrowType.LargeBinary | _: ArrowType.BinaryView | _: ArrowType.FixedSizeBinary =>
      BinaryType
    case decimal: ArrowType.Decimal =>
      val scale = decimal.getScale.max(0)
      val precision = decimal.getPrecision + scale - decimal.getScale
      if (precision <= DecimalType.MAX_PRECISION) DecimalType(precision, scale) else StringType
    case _: ArrowType.Date => DateType
    case time: ArrowType.Time => signedInteger(time.getBitWidth)
    case timestamp: ArrowType.Timestamp if timestamp.getUnit == TimeUnit.NANOSECOND => LongType
    case timestamp: ArrowType.Timestamp => if (timestamp.getTimezone == null) TimestampNTZType else TimestampType
    case duration: ArrowType.Duration =>
      if (duration.getUnit == TimeUnit.NANOSECOND) LongType else DayTimeIntervalType()
    case interval: ArrowType.Interval if interval.getUnit == IntervalUnit.YEAR_MONTH => YearMonthIntervalType()
    case _ => VariantType
  }

  private def signedInteger(bits: Int): DataType = bits match {
    case 8 => ByteType
    case 16 => ShortType
    case 32 => IntegerType
    case 64 => LongType
    case _ => DecimalType(20, 0)
  }
}
