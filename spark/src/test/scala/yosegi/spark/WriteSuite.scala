package yosegi.spark

import java.io.File

import org.apache.spark.sql.Row
import org.apache.spark.sql.types._

class WriteSuite extends SparkSuite {
  private val Values = Seq(
    "true",
    "-128Y",
    "-32768S",
    "-2147483648",
    "9223372036854775807L",
    "float('NaN')",
    "double('-0.0')",
    "''",
    "'日本😀'",
    "string(X'ff00')",
    "X'00ff'",
    "'Aa' COLLATE UTF8_LCASE",
    "-1.25BD",
    "-123456789012345.678BD",
    "0.1234567890123456789BD",
    "-99999999999999999999999999999999999999BD",
    "DATE'0001-01-01'",
    "TIMESTAMP'9999-12-31 23:59:59.999999'",
    "TIMESTAMP_NTZ'1969-12-31 23:59:59.999999'",
    "INTERVAL '-1-2' YEAR TO MONTH",
    "INTERVAL '3' MONTH",
    "INTERVAL '-1 02:03:04.5' DAY TO SECOND",
    "INTERVAL '5' HOUR",
    "parse_json('{\"a\":[1,null,{}],\"b\":1.50}')",
    "NULL"
  )

  for ((shape, cases) <- Seq[(String, String => Seq[String])](
      "alone" -> (x => Seq(x, "NULL")),
      "in an array" -> (x => Seq(s"array($x, NULL, $x)", "array()", "array(NULL)", "NULL")),
      "in a struct" -> (x => Seq(s"named_struct('f', $x)", "named_struct('f', NULL)", "NULL")),
      "in a map" -> (x => Seq(s"map('k', $x, 'n', NULL)", "map()", "NULL")),
      "deep" -> (x =>
        Seq(s"array(map(1, named_struct('f', array($x)), 2, NULL, 3, named_struct('f', NULL)), map(), NULL)", "NULL"))
    ))
    test(s"every type comes back $shape, with NULL and empty apart") {
      val lines = Values.map(cases).transpose.map(_.zipWithIndex.map { case (value, i) => s"$value AS c$i" })
      val data = sql(lines.map(_.mkString("SELECT ", ", ", "")).mkString(" UNION ALL "))
      val path = write(data)
      for (format <- Formats) {
        assert(read(format, path).schema == data.schema.toNullable)
        assertSame(read(format, path), data)
      }
    }

  test("maps keep keys of any type") {
    val keys = Seq("1.5D", "X'00'", "DATE'2026-01-01'", "true", "array(1, 2)", "named_struct('a', 'x')", "1.10BD")
    val data = sql(keys.zipWithIndex.map { case (key, i) => s"map($key, $i) AS m$i" }.mkString("SELECT ", ", ", ""))
    assertSame(read(V2, write(data)), data)
  }

  test("times of day, user-defined types and comments come back") {
    withConf("spark.sql.timeType.enabled" -> "true") {
      val times = sql("SELECT CAST(TIME'23:59:59.123' AS TIME(3)) AS t, array(TIME'00:00:00.000001') AS list")
      val back = read(V2, write(times))
      assert(back.schema == times.schema.toNullable)
      assertSame(back, times)
    }
    val schema = new StructType().add("point", new PointType, nullable = true, comment = "where")
    val points = spark.createDataFrame(java.util.List.of(Row(Point(1, 2)), Row(null)), schema)
    for (back <- Formats.map(read(_, write(points)))) {
      assert(back.schema == schema)
      assertRows(back, "(Point(1.0,2.0))", "(null)")
    }
  }

  test("a type that cannot be stored, or a bad option, is refused before a file exists") {
    val path = newPath()
    assertFails("INTERVAL")(write(sql("SELECT array(make_interval(1, 2)) AS i"), path = path))
    for (key <- Seq("compression", "block.size", "column.encrypt.setting"))
      assertFails(key)(write(sql("SELECT 1 AS id"), Map(key -> "bogus"), path))
    assert(!new File(path).exists)
  }

  testBoth("an empty frame keeps its schema, and rows of NULLs are counted") { format =>
    val empty = sql("SELECT 1 AS zz, array('x') AS b, map(1, 2) AS aa WHERE false")
    assert(read(format, write(empty)).schema == empty.schema.toNullable)
    val nulls = read(format, write(spark.range(5).selectExpr("int(NULL) AS a", "string(NULL) AS b")))
    assertRows(nulls.selectExpr("count(*)", "count(a)"), "(5,0)")
  }

  test("rows of all sizes cross spreads and staging buffers") {
    val data = spark.range(3500).selectExpr("id", "repeat('x', IF(id = 1234, 300000, int(id % 300))) AS text")
    val nested = data.selectExpr("*", "IF(id % 7 = 0, NULL, sequence(0L, id % 70)) AS list", "id % 3 = 0 AS flag")
    assertSame(read(V1, write(nested, Map("record.writer.max.rows" -> "1000"))), nested)
  }

  test("the compression option is honoured") {
    val data = spark.range(5000).selectExpr("concat('a long and repeated text ', id) AS text")
    val Seq(plain, packed) = Seq("none", "gzip").map(name => write(data, Map("compression" -> name))): @unchecked
    assert(bytesOf(packed).length < bytesOf(plain).length / 3)
    assertSame(read(V1, packed), data)
  }

  test("save modes and dynamic overwrite work, on any file system") {
    val path = s"mock://${newPath()}"
    def save(query: String) = sql(query).write.format(V1).partitionBy("p")
    save("SELECT 1 AS id, 'a' AS p").save(path)
    assertFails("already exists")(save("SELECT 2 AS id, 'a' AS p").save(path))
    save("SELECT 3 AS id, 'a' AS p").mode("ignore").save(path)
    save("SELECT 4 AS id, 'b' AS p").mode("append").save(path)
    save("SELECT 5 AS id, 'b' AS p").mode("overwrite").option("partitionOverwriteMode", "dynamic").save(path)
    assertRows(read(V2, path), "(1,'a')", "(5,'b')")
    save("SELECT 6 AS id, 'c' AS p").mode("overwrite").save(path)
    assertRows(read(V1, path), "(6,'c')")
  }

  test("tables take INSERT, and may have buckets") {
    withTable("t") {
      sql("CREATE TABLE t (id INT, code CHAR(3), note VARCHAR(5), p INT) USING yosegi PARTITIONED BY (p)")
      sql("INSERT INTO t VALUES (1, 'a', 'x', 10), (2, 'abc', NULL, 20)")
      assertRows(sql("SELECT * FROM t WHERE code = 'a'"), "(1,'a  ','x',10)")
    }
    withTable("t") {
      spark.range(100).write.format(V1).bucketBy(4, "id").sortBy("id").saveAsTable("t")
      val grouped = sql("SELECT id FROM t WHERE id = 42 GROUP BY id")
      assertRows(grouped, "(42)")
      assert(!grouped.queryExecution.executedPlan.toString.contains("Exchange"))
    }
  }

  test("yosegi-v2 refuses to write, and names the format that does") {
    val path = written("SELECT 1 AS id")
    for (mode <- Seq("errorifexists", "append", "overwrite"); target <- Seq(path, newPath()))
      assertFails("'yosegi'")(sql("SELECT 2 AS id").write.format(V2).mode(mode).save(target))
    withTable("t") {
      sql(s"CREATE TABLE t USING `$V2` LOCATION '$path'")
      for (verb <- Seq("INTO", "OVERWRITE")) assertFails("'yosegi'")(sql(s"INSERT $verb t VALUES (2)"))
    }
    assertRows(read(V2, path), "(1)")
  }
}

final case class Point(x: Double, y: Double)

final class PointType extends UserDefinedType[Point] {
  import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}

  override def sqlType: DataType = ArrayType(DoubleType, containsNull = false)
  override def userClass: Class[Point] = classOf[Point]
  override def serialize(point: Point): Any = new GenericArrayData(Array[Any](point.x, point.y))

  override def deserialize(stored: Any): Point = {
    val coordinates = stored.asInstanceOf[ArrayData]
    Point(coordinates.getDouble(0), coordinates.getDouble(1))
  }
}
