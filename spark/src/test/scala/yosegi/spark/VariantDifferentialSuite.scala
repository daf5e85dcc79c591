package yosegi.spark

import scala.util.{Random, Try}

import org.apache.spark.SparkThrowable

/** Random paths into random JSON give the rows, or the error, that they give on Spark's own Variant values. */
class VariantDifferentialSuite extends SparkSuite {
  private val random = new Random(5)
  private val Keys = Seq("a", "b", "c", "😀", "Ａ")

  /** One refused extraction stops all pushing, so some queries ask only for what is stored. */
  private var storedOnly = false

  private def pick[T](items: Seq[T]): T = items(random.nextInt(items.length))

  private def vary(stored: String, others: String*): String =
    if (storedOnly || random.nextBoolean()) stored else pick(others)

  private def fields(pairs: Seq[(String, String)]) =
    pairs.map { case (key, value) => s""""$key":$value""" }.mkString("{", ",", "}")

  private def anyJson(depth: Int): String = random.nextInt(if (depth == 0) 7 else 11) match {
    case 0 => "null"
    case 1 => random.nextBoolean().toString
    case 2 | 3 => pick(Seq("0", "7", "-300", "5000000000", "18446744073709551615"))
    case 4 => pick(Seq("1.5", "-0.25", "1e300"))
    case 5 | 6 => pick(Seq("\"\"", "\"7\"", "\"x\"", "\"東京😀\"", "\"2026-08-12\""))
    case 7 | 8 => Seq.fill(random.nextInt(3))(anyJson(depth - 1)).mkString("[", ",", "]")
    case _ => fields(Keys.filter(_ => random.nextBoolean()).map(_ -> anyJson(depth - 1)))
  }

  /** An object whose fields `id`, `user`, `list` and `wide` keep their types so that paths into them are pushed. */
  private def record(row: Int): String = {
    val wide = fields((Keys ++ (0 until 32).map(i => s"k$i")).map(_ -> random.nextInt(100).toString))
    val steady =
      Seq("id" -> row.toString, "user" -> s"""{"name":"u${row % 5}"}""", "list" -> s"[$row,1]", "wide" -> wide)
    fields((steady ++ Keys.map(_ -> anyJson(2))).filter(_ => random.nextInt(5) > 0))
  }

  private def extraction(kind: String): String = {
    val steady =
      Map("bigint" -> Seq(".id", ".list[0]", ".list[2]", ".wide.😀", ".wide.Ａ"), "string" -> Seq(".user.name"))
    val wild = Seq.fill(1 + random.nextInt(2))(pick(Keys.map("." + _) ++ Seq("[0]", "['a']", ".id", ".wide"))).mkString
    val path = vary(pick(steady.getOrElse(kind, steady("bigint"))), wild)
    s"""${pick(Seq("try_", "try_", ""))}variant_get(${vary("v", "w")}, "$$$path", '$kind')"""
  }

  private def anyExtraction() =
    extraction(vary(pick(Seq("bigint", "string")), "int", "double", "variant", "decimal(9,2)"))

  private def number() = extraction(vary("bigint", "int"))

  private def query(shape: Int): String = shape % 10 match {
    case 0 => s"SELECT n, ${anyExtraction()} FROM TABLE"
    case 1 => s"SELECT ${anyExtraction()}, ${anyExtraction()}, v IS NULL FROM TABLE WHERE w IS NOT NULL"
    case 2 => s"SELECT v, ${anyExtraction()} FROM TABLE"
    case 3 =>
      s"SELECT max(${number()}), count(${anyExtraction()}), count(w) FROM TABLE GROUP BY ${extraction("string")}"
    case 4 => s"SELECT n, ${anyExtraction()} FROM TABLE WHERE ${number()} ${pick(Seq("<", "=", ">=", "!="))} 7"
    case 5 =>
      s"SELECT n FROM TABLE WHERE ${number()} > 50 ${pick(Seq("AND", "OR", "AND NOT"))} ${extraction("string")} = 'u1'"
    case 6 => s"SELECT n, m FROM (SELECT n AS m FROM TABLE) JOIN TABLE ON m = ${number()}"
    case 7 => s"SELECT (SELECT max(${number()}) FROM TABLE), (SELECT min(${number()}) FROM TABLE)"
    case 8 => s"SELECT CASE WHEN n % 13 = 0 THEN ${number()} WHEN v IS NULL THEN -1 ELSE ${number()} END FROM TABLE"
    case _ => s"SELECT w, try_cast(v AS string) IS NULL, v:a.b FROM TABLE WHERE n > 40 ORDER BY ${number()}, n LIMIT 9"
  }

  private def outcome(query: String, table: String): Either[String, Seq[String]] =
    Try(rows(sql(query.replace("TABLE", table)))).toEither.left.map { failure =>
      causes(failure).collect { case known: SparkThrowable => known.getCondition }.lastOption.getOrElse(throw failure)
    }

  test("with pushdown on and off") {
    val lines = (0 until 120).map(row =>
      (row, if (row % 17 == 0) null else record(row), if (row % 13 == 12) anyJson(1) else record(row + 1)))
    val source = spark.createDataFrame(lines).selectExpr("_1 AS n", "parse_json(_2) AS v", "parse_json(_3) AS w")
    source.localCheckpoint().createOrReplaceTempView("in_memory")
    read(V2, write(source)).createOrReplaceTempView("on_disk")
    val results = withConf("spark.sql.adaptive.enabled" -> "false") {
      (0 until 80).map { round =>
        storedOnly = round / 10 % 3 == 0
        val text = query(round)
        val expected = outcome(text, "in_memory")
        for (pushdown <- Seq("true", "false")) withConf("spark.sql.variant.pushVariantIntoScan" -> pushdown) {
          assert(outcome(text, "on_disk") == expected, s"$text, with pushdown $pushdown")
        }
        val plan = sql(text.replace("TABLE", "on_disk")).queryExecution.executedPlan.toString
        (expected, plan.contains("struct<0:"))
      }
    }
    assert(results.flatMap(_._1.left.toOption).toSet == Set("INVALID_VARIANT_CAST"))
    assert(results.count(_._2) >= 10 && results.count(_._1.isRight) >= 50)
  }
}
