package yosegi.spark

import scala.jdk.CollectionConverters._
import scala.util.Random

import org.apache.spark.sql.{Column, DataFrame, Row}
import org.apache.spark.sql.functions.{col, expr, lit, struct}
import org.apache.spark.sql.types._

/** Random filters give the rows that Spark picks when the same conditions are only projected, and so not pushed. */
class FilterDifferentialSuite extends SparkSuite {
  private val Settings = Seq(
    "spark.sql.caseSensitive" -> "true",
    "spark.sql.ansi.enabled" -> "false",
    "spark.sql.codegen.factoryMode" -> "NO_CODEGEN",
    "spark.sql.codegen.wholeStage" -> "false",
    "spark.sql.optimizer.nestedPredicatePushdown.supportedFileSources" -> "yosegi"
  )

  private val Doubles = Seq(Double.NaN, 0.0, -0.0, 2.7, -1e300, Double.PositiveInfinity, Double.NegativeInfinity)
  private val Texts = Seq("", "a", "ab", "～", "😀", "a😀b", "東京", "\uE000")

  private lazy val frame = {
    val random = new Random(1)
    // Each spread draws from a few values, so that its bounds can rule filters out.
    def pick[T](row: Int, values: Seq[T]): Any =
      if (random.nextInt(9) == 0 || row / 1000 == 3) null else values((row / 1000 + random.nextInt(2)) % values.length)
    val lines = (0 until 8000).map { row =>
      val inner = if (row % 11 == 0) null else Row(pick(row, 0 to 20), pick(row, Texts))
      Row(
        row.toLong,
        pick(row, Doubles),
        pick(row, Doubles.map(_.toFloat)),
        pick(row, Texts),
        pick(row, Seq(true, true, false)),
        inner)
    }
    val schema = "id LONG, d DOUBLE, f FLOAT, s STRING, flag BOOLEAN, n STRUCT<i: INT, s: STRING>"
    spark
      .createDataFrame(lines.asJava, StructType.fromDDL(schema))
      .selectExpr(
        "*",
        "timestamp_micros(id * 1001 - 4000000) AS t",
        "date_from_unix_date(n.i) AS day",
        "CAST(id / 8 AS DECIMAL(20,2)) AS m",
        "binary(s) AS b")
      .localCheckpoint()
  }
  private lazy val path = write(frame, SmallBlocks + ("block.size" -> "131072"))

  private def leaves(schema: StructType, parent: Option[Column]): Seq[(Column, DataType)] = schema.flatMap { field =>
    val column = parent.fold(col(s"`${field.name}`"))(_.getField(field.name))
    field.dataType match {
      case nested: StructType => leaves(nested, Some(column))
      case _: ArrayType | _: MapType | _: VariantType | NullType => Nil
      case scalar => Seq(column -> scalar)
    }
  }

  private def randomFilters(data: DataFrame, count: Int, random: Random): Seq[Column] = {
    val columns = leaves(data.schema, None)
    val samples = data.select(columns.map(_._1): _*).collect()
    def test(): Column = {
      val index = random.nextInt(columns.length)
      val (column, dataType) = columns(index)
      def value() = lit(samples(random.nextInt(samples.length)).get(index)).cast(dataType)
      random.nextInt(13) match {
        case 0 | 1 => column === value()
        case 2 => column < value()
        case 3 => column <= value()
        case 4 => column > value()
        case 5 => column >= value()
        case 6 => column <=> value()
        case 7 => column.isNull
        case 8 => column.isin(Seq.fill(1 + random.nextInt(15))(value()): _*)
        case 9 if dataType == StringType => column.startsWith(value().substr(1, 1))
        case 10 if dataType == StringType => column.contains(value().substr(2, 1)) || column.endsWith(value())
        case _ if dataType.isInstanceOf[NumericType] => column.cast(DoubleType) >= value().cast(DoubleType) - 0.5
        case _ => column =!= value()
      }
    }
    def filter(depth: Int): Column = random.nextInt(if (depth == 0) 1 else 5) match {
      case 0 | 1 => test()
      case 2 => filter(depth - 1) && filter(depth - 1)
      case 3 => filter(depth - 1) || filter(depth - 1)
      case _ => !filter(depth - 1)
    }
    if (columns.isEmpty) Nil else Seq.fill(count)(filter(2))
  }

  private def compare(data: DataFrame, reference: DataFrame, key: Column, filters: Seq[Column]): Unit = {
    val verdicts = reference.select(key +: filters: _*).collect()
    for ((filter, index) <- filters.zipWithIndex) {
      val expected = verdicts.filter(_.get(index + 1) == true).map(row => show(Row(row.get(0)))).sorted.toSeq
      val actual = rows(data.where(filter).select(key))
      assert(actual.length == expected.length, filter)
      assert(actual == expected, filter)
    }
  }

  testBoth("on our files, against the frame in memory") { format =>
    val known = Seq(
      "id = 100 OR flag",
      "id = 100 OR id IN (1, 2)",
      "id = 100 OR s IS NULL",
      "s > '～'",
      "d = 0",
      "d >= 0",
      "t = timestamp_micros(-3998999)",
      "t < timestamp_micros(5)",
      "NOT (d = double('NaN'))",
      "n IS NULL",
      "s = string(X'ff')"
    )
    withConf(Settings: _*) {
      compare(
        read(format, path),
        frame,
        col("id"),
        known.map(expr) ++ randomFilters(frame, 80, new Random(format.length)))
    }
  }

  testBoth("across a lossy conversion") { format =>
    withConf(Settings: _*) {
      val data = reader(format).option("mode", "PERMISSIVE").schema("id LONG, d INT").load(path)
      assert(data.where("d = 2").count() == frame.where("d = 2.7D").count())
      compare(data, data, col("id"), randomFilters(data, 10, new Random(2)))
    }
  }

  test("on Java's files, those with misleading bounds among them") {
    val samples = Corpus.cases("core").filter(sample => sample.misleadingBounds || sample.name.startsWith("prune_"))
    assume(samples.nonEmpty)
    withConf(Settings: _*) {
      for ((sample, index) <- samples.zipWithIndex) withClue(sample.name) {
        val data = read(Formats(index % 2), sample.path)
        compare(data, data, struct("*"), randomFilters(data, if (sample.misleadingBounds) 15 else 6, new Random(index)))
      }
    }
  }
}
