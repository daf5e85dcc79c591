package yosegi.spark.read

import java.sql.{Date, Timestamp}

import scala.util.Try

import org.apache.spark.sql.catalyst.CatalystTypeConverters
import org.apache.spark.sql.catalyst.analysis.Resolver
import org.apache.spark.sql.catalyst.util.AttributeNameParser
import org.apache.spark.sql.sources._
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String
import org.json4s.{JArray, JBool, JInt, JNull, JObject, JString, JValue}

/** What a filter tests: a field, or with `inVariant` the value at a path of a Variant, taken as `dataType`. */
private[spark] final case class Operand(path: JArray, dataType: DataType, inVariant: Boolean = false)

/** Spark's filters in the library's JSON. A filter is translated whole or not at all. */
private[spark] class Filters(schema: StructType, resolver: Resolver) {

  /** The translations of the conditions that have one. */
  def translateAll(filters: Seq[Filter]): Seq[JValue] = {
    val conditions = filters.flatMap(Filters.conjuncts)
    // Spark adds a null test beside each comparison, which already rejects nulls.
    val compared = conditions.filter(Filters.rejectsNull).filter(translate(_).isDefined).flatMap(_.references).toSet
    conditions.flatMap {
      case IsNotNull(name) if compared(name) => None
      case condition => translate(condition)
    }
  }

  def translate(filter: Filter): Option[JValue] = translate(filter, depth = 0)

  /** Spark quotes a name only where it pushes nested fields. A name that fits a field in each reading has no operand. */
  protected def operand(name: String): Option[Operand] = {
    val quoted = Try(AttributeNameParser.parseAttributeName(name).toList).toOption
    val readings = (quoted ++ Option.unless(name.contains('.'))(List(name))).toList.distinct
    PartialFunction.condOpt(readings.filter(_.nonEmpty).flatMap(Filters.resolve(schema, _, resolver))) {
      case List(fields) =>
        Operand(JArray(fields.map(field => JString(field.name))), fields.last.dataType)
    }
  }

  private def translate(filter: Filter, depth: Int): Option[JValue] = {
    def group(kind: String, parts: Seq[Filter]): Option[JValue] =
      Filters.all(parts.map(translate(_, depth + 1))).map(json => JObject(kind -> json))
    filter match {
      case _ if depth > Filters.MaxDepth => None
      case _: And => group("and", Filters.conjuncts(filter))
      case _: Or => group("or", Filters.disjuncts(filter))
      case Not(child) => translate(child, depth + 1).map(json => JObject("not" -> json))
      case EqualTo(name, value) => test(name, "eq", Seq(value))
      case LessThan(name, value) => test(name, "lt", Seq(value))
      case LessThanOrEqual(name, value) => test(name, "le", Seq(value))
      case GreaterThan(name, value) => test(name, "gt", Seq(value))
      case GreaterThanOrEqual(name, value) => test(name, "ge", Seq(value))
      case In(name, values) if values.nonEmpty => test(name, "in", values.toSeq)
      case StringStartsWith(name, text) => test(name, "starts_with", Seq(text))
      case StringEndsWith(name, text) => test(name, "ends_with", Seq(text))
      case StringContains(name, text) => test(name, "contains", Seq(text))
      case IsNull(name) => test(name, "is_null", Nil)
      case IsNotNull(name) => translate(Not(IsNull(name)), depth)
      case EqualNullSafe(name, value) => translate(And(IsNotNull(name), EqualTo(name, value)), depth)
      case _ => None
    }
  }

  private def test(name: String, kind: String, values: Seq[Any]): Option[JValue] = for {
    target <- operand(name) if target.dataType != VariantType
    variantAs <- if (target.inVariant) Filters.VariantTypes.get(target.dataType).map(JString(_)) else Some(JNull)
    literals <- Filters.all(values.map(Filters.literal(_, target.dataType)))
  } yield JObject(
    "test" -> JObject("path" -> target.path, "variant_as" -> variantAs, "kind" -> JString(kind), "values" -> literals))
}

private[spark] object Filters {

  /** Keeps the JSON within the nesting that the library parses. */
  private val MaxDepth = 32

  /** The types that a Variant path can be compared as, by their names in Arrow. */
  private val VariantTypes = Map[DataType, String](
    BooleanType -> "Boolean",
    ByteType -> "Int8",
    ShortType -> "Int16",
    IntegerType -> "Int32",
    LongType -> "Int64",
    FloatType -> "Float32",
    DoubleType -> "Float64",
    StringType -> "Utf8"
  )

  /** Before this, Spark's conversion of a literal to `java.sql` types and back may not give the same value. */
  private val FirstExactTime = Timestamp.valueOf("1901-01-01 00:00:00").getTime

  /** The fields along a path of names through structs. */
  def resolve(schema: StructType, names: List[String], resolver: Resolver): Option[List[StructField]] =
    schema.find(field => resolver(field.name, names.head)).flatMap { field =>
      (field.dataType, names.tail) match {
        case (_, Nil) => Some(List(field))
        case (struct: StructType, rest) => resolve(struct, rest, resolver).map(field :: _)
        case _ => None
      }
    }

  def conjuncts(filter: Filter): Seq[Filter] = filter match {
    case And(left, right) => conjuncts(left) ++ conjuncts(right)
    case _ => Vector(filter)
  }

  def testsNull(filter: Filter): Boolean = filter match {
    case And(left, right) => testsNull(left) || testsNull(right)
    case Or(left, right) => testsNull(left) || testsNull(right)
    case Not(child) => testsNull(child)
    case _: IsNull | _: IsNotNull | _: EqualNullSafe => true
    case _ => false
  }

  private def disjuncts(filter: Filter): Seq[Filter] = filter match {
    case Or(left, right) => disjuncts(left) ++ disjuncts(right)
    case _ => Vector(filter)
  }

  private def rejectsNull(filter: Filter): Boolean = filter.references.distinct.length == 1 && !testsNull(filter)

  private def all(parts: Seq[Option[JValue]]): Option[JArray] =
    Option.when(parts.forall(_.isDefined))(JArray(parts.flatten.toList))

  private def literal(value: Any, dataType: DataType): Option[JValue] = {
    def integer(number: BigInt) = Some(JObject("int" -> JString(number.toString)))
    def float(number: Double) = Some(JObject("float_bits" -> JInt(java.lang.Double.doubleToLongBits(number))))
    val inexact = value match {
      case time @ (_: Date | _: Timestamp) => time.asInstanceOf[java.util.Date].getTime < FirstExactTime
      // Spark has put this character in place of any bytes that were not UTF-8.
      case text: String => text.contains('\uFFFD')
      case _ => false
    }
    (CatalystTypeConverters.convertToCatalyst(value), dataType) match {
      case _ if inexact => None
      case (flag: Boolean, BooleanType) => Some(JObject("bool" -> JBool(flag)))
      case (number: Float, FloatType) => float(number.toDouble)
      case (number: Double, DoubleType) => float(number)
      case (number: Decimal, decimal: DecimalType) if number.scale <= decimal.scale =>
        integer(number.toJavaBigDecimal.setScale(decimal.scale).unscaledValue())
      case (number: Number, ByteType | ShortType | IntegerType | LongType | DateType) => integer(number.longValue())
      case (micros: Long, TimestampType | TimestampNTZType) => integer(micros)
      case (text: UTF8String, StringType) => Some(JObject("text" -> JString(text.toString)))
      case (bytes: Array[Byte], BinaryType) => Some(JObject("bytes" -> JArray(bytes.toList.map(b => JInt(b & 0xff)))))
      case _ => None
    }
  }
}
