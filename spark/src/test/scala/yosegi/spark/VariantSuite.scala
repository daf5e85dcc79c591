package yosegi.spark

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.types.{StructType, VariantType}

class VariantSuite extends SparkSuite {
  private lazy val path = {
    val schema = "n INT, v STRUCT<id: LONG, user: STRUCT<profile: STRUCT<name: STRING>>, items: ARRAY<LONG>, " +
      "users: ARRAY<STRUCT<id: LONG>>, name: STRING>"
    val lines = Seq(
      """{"n":1,"v":{"id":10,"user":{"profile":{"name":"alice-p"}},"items":[1,2,3],"users":[{"id":7},{"id":8}]}}""",
      """{"n":2,"v":{"id":20,"user":{"profile":null},"items":[],"users":[{"id":9}]}}""",
      """{"n":3,"v":{"name":"c","users":[]}}""",
      """{"n":4,"v":{"items":[4]}}"""
    )
    write(spark.read.schema(schema).json(spark.createDataset(lines)(org.apache.spark.sql.Encoders.STRING)))
  }

  private def variants(format: String = V2) = reader(format).option("yosegi.variant.columns", " v ,").load(path)

  private def get(path: String, kind: String, column: String = "v") = s"variant_get($column, '$path', '$kind')"

  private def check(data: DataFrame, pushed: Int, expected: String*): Unit = {
    assert(described(data).endsWith(s"PushedVariantExtractions: $pushed"))
    assert(data.collect().toSeq.map(show) == expected): Unit
  }

  private def stored(values: String*): DataFrame =
    read(V2, written(values.map(value => s"SELECT $value AS v").mkString(" UNION ALL ")))

  testBoth("an option or a schema makes a column a Variant") { format =>
    for (data <- Seq(variants(format), reader(format).schema("n INT, v VARIANT").load(path))) {
      assert(data.schema == StructType.fromDDL("n INT, v VARIANT"))
      assertRows(data.where("v IS NOT NULL").select("n"), "(1)", "(2)", "(3)", "(4)")
      assertRows(data.where("n = 4").selectExpr("to_json(v:items)", get("$.items[0]", "int")), "('[4]',4)")
    }
    assertFails("absent")(reader(format).option("yosegi.variant.columns", "absent").load(path))
  }

  test("an extraction is pushed when it asks for the stored type") {
    val ids = Seq("(10)", "(20)", "(null)", "(null)")
    check(variants().selectExpr(get("$.id", "bigint")), 1, ids: _*)
    assert(described(variants().selectExpr(get("$.id", "bigint"))).contains("v:struct<0:bigint>"))
    check(reader(V2).schema("v VARIANT").load(path).selectExpr(s"try_${get("$.id", "bigint")}"), 1, ids: _*)
    check(variants().selectExpr(get("$.id", "int")), 0, ids: _*)
    check(variants().selectExpr(get("$[\"id\"]", "bigint")), 0, ids: _*)
    check(variants().selectExpr(s"try_${get("$.missing", "bigint")}"), 0, Seq.fill(4)("(null)"): _*)
    val both = variants().selectExpr(get("$.id", "bigint"), get("$.id", "int"))
    check(both, 0, "(10,10)", "(20,20)", "(null,null)", "(null,null)")
  }

  test("nested and array paths are pushed") {
    val paths = Seq(get("$.user.profile.name", "string"), get("$.items[1]", "bigint"), get("$.users[0].id", "bigint"))
    val expected = Seq("('alice-p',2,7)", "(null,null,9)", "(null,null,null)", "(null,null,null)")
    check(variants().selectExpr(paths: _*), 3, expected: _*)
    for (setting <- Seq("spark.sql.codegen.wholeStage" -> "false", "spark.sql.files.ignoreCorruptFiles" -> "true"))
      withConf(setting)(check(variants().selectExpr(paths: _*), 3, expected: _*))
  }

  test("a timestamp is pushed only as its own kind, in any zone") {
    withConf("spark.sql.session.timeZone" -> "Asia/Tokyo") {
      val data = stored("to_variant_object(named_struct('t', timestamp_micros(1234567)))")
      check(data.selectExpr(s"unix_micros(${get("$.t", "timestamp")})"), 1, "(1234567)")
      check(data.selectExpr(get("$.t", "timestamp_ntz")), 0, "(1970-01-01T09:00:01.234567)")
    }
  }

  test("mixed values, nulls and empties come back in order") {
    for (values <- Seq(
        Seq("10", "\"alice\"", "30", "\"charlie\""),
        Seq("[1,2,3]", "99", """[{"id":7},"x",null]"""),
        Seq("""{"a":1}""", """{"b":null}""", """{"a":"x"}""")))
      check(stored(values.map(json => s"parse_json('$json')"): _*), 0, values.map(json => s"(v$json)"): _*)
    val edges = stored("parse_json('null')", "parse_json('[]')", "parse_json('{}')", "CAST(NULL AS VARIANT)")
    val expected = Seq("(vnull,false,true)", "(v[],false,false)", "(v{},false,false)", "(null,true,false)")
    check(edges.selectExpr("v", "v IS NULL", "is_variant_null(v)"), 0, expected: _*)
  }

  test("a scalar row is not NULL while a path is pushed") {
    val data = stored("parse_json('{\"a\":1}')", "parse_json('5')", "parse_json('null')", "CAST(NULL AS VARIANT)")
    assertRows(
      data.selectExpr(get("$.a", "bigint"), "v IS NULL"),
      "(1,false)",
      "(null,false)",
      "(null,false)",
      "(null,true)")
  }

  test("each type inside a Variant keeps its type and value") {
    val values = Seq(
      "123456.789BD",
      "DATE'1969-12-31'",
      "timestamp_micros(1234567)",
      "TIMESTAMP_NTZ'1969-12-31 23:59:59.999999'",
      "float('NaN')",
      "double('Infinity')",
      "double('-Infinity')",
      "X'000102ff'",
      "X''",
      "7L"
    )
    val source =
      sql(values.map(value => s"SELECT to_variant_object(named_struct('x', $value)) AS v").mkString(" UNION ALL "))
    val facts = Seq("schema_of_variant(v)", get("$.x", "string"))
    assertSame(read(V2, write(source)).selectExpr(facts: _*), source.selectExpr(facts: _*))
  }

  test("types that mix within a Java file infer as a Variant") {
    val sample = Corpus.find("core", "union_all_kinds").getOrElse(cancel("The sample is missing."))
    assert(read(V1, sample.path).schema.exists(_.dataType == VariantType))
  }

  private lazy val large = {
    def variant(key: String) =
      s"to_variant_object(named_struct('id', id, 'noise', sha2(concat('$key', id), 512))) AS $key"
    val data = spark.range(20000).selectExpr(variant("v"), variant("w"), "sha2(string(id), 512) AS other")
    read(V2, "mock://" + write(data, Map("record.writer.max.rows" -> "1000")))
  }

  test("a path, pushed or refused, reads neither the rest of its column nor other columns") {
    val whole = bytesRead(large.selectExpr("max(length(concat(to_json(v), to_json(w), other)))"))
    for ((kind, pushed) <- Seq("bigint" -> 1, "int" -> 0)) {
      val data = large.selectExpr(get("$.id", kind))
      assert(bytesRead(data) < whole / 10)
      check(data, pushed, (0 until 20000).map(id => s"($id)"): _*)
    }
  }

  test("a null test on another Variant works beside a path") {
    assertRows(large.where("w IS NOT NULL").selectExpr(get("$.id", "bigint")).limit(1), "(0)")
    // In the select list it fails inside Spark 4.2's optimizer, unseen by the source.
    val pushes = (!spark.version.startsWith("4.2.")).toString
    withConf("spark.sql.variant.pushVariantIntoScan" -> pushes) {
      assertRows(large.selectExpr(get("$.id", "bigint"), "w IS NULL").limit(1), "(0,false)")
    }
  }

  test("a filter on a path skips spreads") {
    for (condition <- Seq(
        s"${get("$.id", "bigint")} BETWEEN 5000 AND 5001",
        s"${get("$.id", "bigint")} IN (5000, 5001)")) {
      val data = large.where(condition).selectExpr(get("$.id", "bigint", "w"))
      assertRows(data, "(5000)", "(5001)")
      assert(scanOf(data).metrics("spreadsSkipped").value == 19)
    }
  }

  test("a filter does not hide a cast's error") {
    val data = stored("parse_json('{\"a\":\"x\",\"b\":1}')", "parse_json('{\"a\":2,\"b\":2}')")
    assertFails("INVALID_VARIANT_CAST")(data.where(s"${get("$.a", "bigint")} = 2").collect())
    assertFails("INVALID_VARIANT_CAST")(
      data.where(s"${get("$.a", "bigint")} = 2 AND ${get("$.b", "bigint")} = 2").collect())
  }

  test("subqueries over different paths are not merged") {
    variants().createOrReplaceTempView("events")
    val Seq(id, item) = Seq("$.id", "$.items[0]").map { path =>
      s"(SELECT x FROM (SELECT ${get(path, "int")} AS x FROM events WHERE n = 1))"
    }: @unchecked
    assertRows(sql(s"SELECT $id, $item"), "(10,1)")
  }
}
