package yosegi.spark.v2

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.Resolver
import org.apache.spark.sql.connector.expressions.{Expression, NamedReference}
import org.apache.spark.sql.connector.expressions.aggregate._
import org.apache.spark.sql.types._
import org.json4s.{JArray, JInt, JObject, JString}

import yosegi.spark.jni.Json
import yosegi.spark.read.Filters

/** One aggregate: `rows`, or the `count`, `min` or `max` of the last of the fields along `path`. */
private final case class PushedAggregate(kind: String, path: List[StructField]) {
  def counts: Boolean = kind == "rows" || kind == "count"

  def result: StructField = {
    val name = if (path.isEmpty) "count(*)" else s"$kind(${path.map(_.name).mkString(".")})"
    StructField(name, if (counts) LongType else path.last.dataType)
  }
}

/** Aggregates that the library answers for each split, and that Spark then combines. Groups are partitions. */
private final case class PushedAggregates(groupSchema: StructType, functions: Seq[PushedAggregate]) {
  def inputSchema: StructType = PushedAggregates.schemaOf(functions.map(_.path))

  def outputSchema: StructType = StructType(groupSchema ++ functions.map(_.result))

  /** The rows come first, since a split without rows must not make a group. */
  def json: Seq[JObject] = (PushedAggregate("rows", Nil) +: functions).map { function =>
    JObject("kind" -> JString(function.kind), "path" -> JArray(function.path.map(field => JString(field.name))))
  }

  def row(group: InternalRow, answer: Array[Byte]): Option[InternalRow] = {
    val numbers = Json.parse(answer).asInstanceOf[JArray].arr.map(PartialFunction.condOpt(_) { case JInt(n) => n })
    val values = numbers.tail.zip(functions).map { case (number, function) =>
      number.map(PushedAggregates.typed(_, function.result.dataType)).orNull
    }
    Option.when(numbers.head.exists(_ > 0))(InternalRow.fromSeq(group.toSeq(groupSchema) ++ values))
  }

  /** Spark sums the counts, and a sum of no rows would be NULL. This row changes nothing else. */
  def neutralRow: Option[InternalRow] =
    Option.when(groupSchema.isEmpty)(InternalRow.fromSeq(functions.map(function => if (function.counts) 0L else null)))
}

private object PushedAggregates {
  private val Ordered =
    Set[DataType](ByteType, ShortType, IntegerType, LongType, DateType, TimestampType, TimestampNTZType)

  def apply(
      pushed: Aggregation,
      data: StructType,
      partitions: StructType,
      resolver: Resolver): Option[PushedAggregates] = {
    def path(schema: StructType, column: Expression): Option[List[StructField]] = column match {
      case reference: NamedReference => Filters.resolve(schema, reference.fieldNames.toList, resolver)
      case _ => None
    }
    def bound(kind: String, column: Expression): Option[PushedAggregate] =
      path(data, column).filter(fields => Ordered(fields.last.dataType)).map(PushedAggregate(kind, _))
    val groups = pushed.groupByExpressions.toSeq.map(path(partitions, _))
    val functions = pushed.aggregateExpressions.toSeq.map {
      case _: CountStar => Some(PushedAggregate("rows", Nil))
      case count: Count if !count.isDistinct => path(data, count.column).map(PushedAggregate("count", _))
      case min: Min => bound("min", min.column)
      case max: Max => bound("max", max.column)
      case _ => None
    }
    Option.when((groups ++ functions).forall(_.isDefined)) {
      PushedAggregates(StructType(groups.flatten.map(_.head)), functions.flatten)
    }
  }

  /** The least schema that holds the paths. */
  private def schemaOf(paths: Seq[List[StructField]]): StructType =
    StructType(paths.flatMap(_.headOption).distinct.map { field =>
      val below = paths.filter(_.headOption.contains(field)).map(_.tail)
      if (below.contains(Nil)) field else field.copy(dataType = schemaOf(below))
    })

  private def typed(number: BigInt, dataType: DataType): Any = dataType match {
    case ByteType => number.toByte
    case ShortType => number.toShort
    case IntegerType | DateType => number.toInt
    case _ => number.toLong
  }
}
