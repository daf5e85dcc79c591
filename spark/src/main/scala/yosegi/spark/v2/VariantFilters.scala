package yosegi.spark.v2

import scala.collection.mutable

import org.apache.spark.sql.catalyst.CatalystTypeConverters.convertToScala
import org.apache.spark.sql.catalyst.analysis.caseSensitiveResolution
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.variant.VariantGet
import org.apache.spark.sql.sources
import org.apache.spark.sql.types.{StructType, VariantType}
import org.json4s.JValue

import yosegi.spark.read.{Filters, Operand}
import yosegi.spark.schema.VariantPath

/** Conditions on `variant_get`, which Spark does not turn into source filters. */
private final class VariantFilters private (schema: StructType) extends Filters(schema, caseSensitiveResolution) {

  /** A filter refers to an operand by its index here. */
  private val operands = mutable.ArrayBuffer.empty[Operand]

  override protected def operand(name: String): Option[Operand] = Some(operands(name.toInt))

  private object Extracted {
    def unapply(expression: Expression): Option[String] = expression match {
      case VariantGet(column: Attribute, Literal(path, _), dataType, _, _) if path != null =>
        VariantPath.parse(path.toString).filter(_ => schema.fieldNames.contains(column.name)).map { steps =>
          operands += Operand(VariantPath.under(column.name, steps), dataType, inVariant = true)
          (operands.length - 1).toString
        }
      case _ => None
    }
  }

  private object Value {
    def unapply(expression: Expression): Option[Any] =
      PartialFunction.condOpt(expression) { case Literal(value, dataType) => convertToScala(value, dataType) }
  }

  private def toFilter(condition: Expression): Option[sources.Filter] = condition match {
    case And(left, right) => toFilter(left).zip(toFilter(right)).map(sources.And.tupled)
    case Or(left, right) => toFilter(left).zip(toFilter(right)).map(sources.Or.tupled)
    case Not(child) => toFilter(child).map(sources.Not)
    case EqualTo(Extracted(name), Value(value)) => Some(sources.EqualTo(name, value))
    case LessThan(Extracted(name), Value(value)) => Some(sources.LessThan(name, value))
    case LessThanOrEqual(Extracted(name), Value(value)) => Some(sources.LessThanOrEqual(name, value))
    case GreaterThan(Extracted(name), Value(value)) => Some(sources.GreaterThan(name, value))
    case GreaterThanOrEqual(Extracted(name), Value(value)) => Some(sources.GreaterThanOrEqual(name, value))
    case StartsWith(Extracted(name), Value(text: String)) => Some(sources.StringStartsWith(name, text))
    case EndsWith(Extracted(name), Value(text: String)) => Some(sources.StringEndsWith(name, text))
    case Contains(Extracted(name), Value(text: String)) => Some(sources.StringContains(name, text))
    case In(Extracted(name), list) => Some(sources.In(name, list.map(Value.unapply(_).orNull).toArray))
    case InSet(child @ Extracted(name), values) =>
      Some(sources.In(name, values.toArray.map(convertToScala(_, child.dataType))))
    case EqualTo(value: Literal, other: VariantGet) => toFilter(EqualTo(other, value))
    case LessThan(value: Literal, other: VariantGet) => toFilter(GreaterThan(other, value))
    case LessThanOrEqual(value: Literal, other: VariantGet) => toFilter(GreaterThanOrEqual(other, value))
    case GreaterThan(value: Literal, other: VariantGet) => toFilter(LessThan(other, value))
    case GreaterThanOrEqual(value: Literal, other: VariantGet) => toFilter(LessThanOrEqual(other, value))
    case _ => None
  }
}

private object VariantFilters {

  /**
   * The library keeps each row whose value it would have to cast. A test of some other path could still drop that row,
   * and with it the cast's error. So from the first extraction that can fail, only tests of that one are translated.
   */
  def translate(conditions: Seq[Expression], schema: StructType): Seq[JValue] = {
    val filters = new VariantFilters(schema)
    val failing = conditions.scanLeft(ExpressionSet())(_ ++ extractions(_).filter(canFail)).tail
    conditions.zip(failing).flatMap { case (condition, risky) =>
      val safe = risky.isEmpty || (risky ++ extractions(condition)).size == 1
      filters.toFilter(condition).filter(_ => safe).flatMap(filters.translate)
    }
  }

  private def extractions(condition: Expression): Seq[Expression] = condition.collect {
    case get: VariantGet => get
    case cast: Cast if cast.child.dataType == VariantType => cast
  }

  private def canFail(extraction: Expression): Boolean = extraction match {
    case get: VariantGet => get.failOnError
    case _ => true
  }
}
