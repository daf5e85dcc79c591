package yosegi.spark

import org.apache.spark.sql.AnalysisException
import org.apache.spark.sql.functions.{col, input_file_name}
import org.apache.spark.sql.types.StructType

/** Schemas, projection and the ways in which Spark reaches a source. */
class ReadSuite extends SparkSuite {
  private lazy val people = sql("""
    SELECT * FROM VALUES
      (1L, true, 10, 1.5D, 'alice', X'0102', CAST(12.3456 AS DECIMAL(18,4)), DATE'2026-08-12',
       TIMESTAMP'2026-08-12 01:02:03.456789', named_struct('city', 'tokyo', 'zip', 100), array(1, 2), map('a', 1)),
      (2L, false, 20, -2.5D, 'bob', X'', CAST(-1 AS DECIMAL(18,4)), DATE'1969-12-31',
       TIMESTAMP'1969-12-31 23:59:59', named_struct('city', 'osaka', 'zip', 530), array(), map()),
      (3L, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
    AS t(id, flag, n, d, name, bytes, price, day, time, address, items, tags)""")
  private lazy val peoplePath = write(people)

  testBoth("gives back the schema and the rows, whole, projected and filtered") { format =>
    val data = read(format, peoplePath)
    assert(data.schema == people.schema.toNullable)
    assertSame(data, people)
    assertRows(data.select("id", "name", "address.city"), "(1,'alice','tokyo')", "(2,'bob','osaka')", "(3,null,null)")
    assertRows(data.where("flag AND n >= 10 AND name IS NOT NULL").select("id"), "(1)")
  }

  test("the Java class names are formats") {
    val path = newPath()
    people.write.format("jp.co.yahoo.yosegi.spark.YosegiFileFormat").save(path)
    val v2 = reader("jp.co.yahoo.yosegi.spark.v2.YosegiDataSourceV2")
    assertRows(v2.schema("address STRUCT<zip: INT>").load(path), "((100))", "((530))", "(null)")
    assertRows(sql(s"SELECT max(id) FROM yosegi.`$path`"), "(3)")
  }

  testBoth("reads more fields than code generation takes, and without code generation") { format =>
    val wide = spark.range(3).select((0 to 100).map(i => (col("id") + i).as(s"c$i")): _*)
    assertSame(read(format, write(wide)), wide)
    withConf("spark.sql.codegen.wholeStage" -> "false")(assertSame(read(format, peoplePath), people))
  }

  testBoth("names follow the session's case rule, and may hold any character") { format =>
    val data = sql("SELECT 7 AS UserId, 1 AS `a\"b`, 2 AS `a\\b`, 3 AS `a.b`, 4 AS `😀 x`")
    val path = write(data)
    assertSame(read(format, path).where("`a.b` = 3 AND `a\"b` = 1 AND `😀 x` > 0"), data)
    assertRows(reader(format).schema("userid INT").load(path).where("USERID = 7"), "(7)")
    withConf("spark.sql.caseSensitive" -> "true")(assertRows(reader(format).schema("userid INT").load(path), "(null)"))
  }

  testBoth("a value that does not fit is an error, or NULL on request") { format =>
    val path = written("SELECT * FROM VALUES (1L), (5000000000L) AS t(n)")
    def narrow = reader(format).schema("n INT")
    assertFails(".yosegi", "'n'", "PERMISSIVE")(narrow.option("ignoreCorruptFiles", "true").load(path).collect())
    assertRows(narrow.option("MODE", "PERMISSIVE").load(path), "(1)", "(null)")
    withConf("spark.yosegi.mode" -> "PERMISSIVE")(assertRows(narrow.load(path), "(1)", "(null)"))
    assertFails("mode")(narrow.option("mode", "sometimes").load(path).collect())
  }

  testBoth("a user schema converts stored values, and reads text in the session's zone") { format =>
    val path = written("SELECT 19000 AS day, '2026-08-12 09:00:00' AS time, 2.0D AS d, '12.345' AS price, 5 AS n")
    val schema =
      "day DATE, time TIMESTAMP, d STRING, price DECIMAL(5,2), n STRING COLLATE UTF8_LCASE, absent ARRAY<INT>"
    withConf("spark.sql.session.timeZone" -> "Asia/Tokyo") {
      val data = reader(format).schema(schema).load(path)
      assertRows(
        data.selectExpr("string(day)", "unix_seconds(time)", "d", "price", "n", "absent"),
        "('2022-01-08',1786492800,'2.0',12.35,'5',null)")
    }
  }

  testBoth("reads only the nested fields in use, inside arrays too") { format =>
    val noise = "sha2(string(id), 512)"
    val path = "mock://" + write(
      spark
        .range(20000)
        .selectExpr(s"named_struct('a', id, 'b', $noise) AS s", s"array(named_struct('a', id, 'b', $noise)) AS list"))
    val data = read(format, path)
    val whole = bytesRead(data.selectExpr("max(hash(s, list))"))
    for (query <- Seq(data.selectExpr("sum(s.a)"), data.selectExpr("explode(list) AS e").selectExpr("sum(e.a)"))) {
      assert(bytesRead(query) < whole / 10)
      assertRows(query, "(199990000)")
    }
  }

  testBoth("merges files in either order") { format =>
    val a = written("SELECT 1 AS id, 1.5F AS f, named_struct('id', 1) AS s, array(1) AS list")
    val b =
      written("SELECT 2L AS id, 2.5D AS f, named_struct('id', 2L, 'name', 'x') AS s, array(2L) AS list, 'b' AS name")
    for (paths <- Seq(Seq(a, b), Seq(b, a))) {
      val data = reader(format).load(paths: _*)
      val expected = "id LONG, f DOUBLE, s STRUCT<id: LONG, name: STRING>, list ARRAY<LONG>, name STRING"
      assert(data.schema == StructType.fromDDL(expected))
      assertRows(data, "(1,1.5,(1,null),[1],null)", "(2,2.5,(2,'x'),[2],'b')")
    }
  }

  testBoth("types that conflict between files are an error, unless the user decides") { format =>
    def files(values: String*) = values.map(value => written(s"SELECT $value AS value"))
    val scalars = files("'x'", "1L")
    for (paths <- Seq(scalars, files("named_struct('a', 1)", "'x'"), files("map('a', 1)", "map(1, 1)"))) {
      val failure =
        assertFails("Incompatible Yosegi schemas at 'root.value" +: paths: _*)(reader(format).load(paths: _*))
      assert(failure.head.isInstanceOf[IllegalArgumentException])
    }
    assertRows(reader(format).schema("value STRING").load(scalars: _*), "('x')", "('1')")
    assertRows(reader(format).option("yosegi.schema.conflicts", "variant").load(scalars: _*), "(v\"x\")", "(v1)")
  }

  testBoth("infers from many files in a job, in path order") { format =>
    val path = newPath()
    for ((name, i) <- Seq("z", "y", "x", "w", "v").zipWithIndex) write(sql(s"SELECT $i AS $name"), path = s"$path/$i")
    withConf("spark.sql.sources.parallelPartitionDiscovery.threshold" -> "2") {
      assert(read(format, s"$path/*").columns.toSeq == Seq("z", "y", "x", "w", "v"))
    }
  }

  testBoth("a directory without data files is an error that says so") { format =>
    val directory = new java.io.File(fileWith(Array.emptyByteArray, "_SUCCESS")).getParent
    assert(assertFails("no data file")(read(format, directory)).head.isInstanceOf[AnalysisException])
    assert(read(format, fileWith(Array.emptyByteArray)).collect().isEmpty)
  }

  testBoth("works with the cache, file names and a self-join") { format =>
    val data = read(format, peoplePath)
    assert(data.select(input_file_name()).head().getString(0).endsWith(dataFiles(peoplePath).head.getName))
    assertRows(data.select("id", "name").join(data.select("id", "n"), "id").where("n = 20"), "(2,'bob',20)")
    try assertSame(data.cache(), people)
    finally data.unpersist(): Unit
  }

  test("V1 has the metadata column") {
    val file = dataFiles(peoplePath).head
    val data = read(V1, peoplePath).where("id = 1").select("name", "_metadata.file_name", "_metadata.file_size")
    assertRows(data, s"('alice','${file.getName}',${file.length})")
  }

  testBoth("file system settings among the options apply") { format =>
    val locked = Map("fs.mock.locked" -> "true", "fs.mock.impl.disable.cache" -> "true")
    assertSame(read(format, s"mock://$peoplePath"), people)
    assertFails("locked")(reader(format).options(locked).load(s"mock://$peoplePath"))
    assertFails("locked")(reader(format).options(locked).schema("id LONG").load(s"mock://$peoplePath").collect())
  }

  private def split(size: Long) = reader(V2).option("spark.yosegi.v2.split.size", size)

  test("the split size decides V2's partitions, and each row comes once") {
    val one = written("SELECT 1 AS id")
    val length = dataFiles(one).head.length
    assert(split(1).load(one).rdd.getNumPartitions == length)
    assertRows(split(1).load(one).coalesce(1), "(1)")
    assert(split(length + 1).load(one).rdd.getNumPartitions == 1)
    val ids = spark.range(4096).selectExpr("id", "md5(string(id)) AS text")
    for (options <- Seq(Map.empty[String, String], SmallBlocks + ("block.size" -> "65536")))
      assertSame(split(4093).load(write(ids, options)), ids)
    assertFails("spark.yosegi.v2.split.size")(reader(V2).option("spark.yosegi.v2.split.size", "1m").load(one).collect())
  }

  test("each split has its partition values, and an empty file has no rows in any") {
    val path = newPath()
    val data = spark.range(200).selectExpr("id", "int(id % 2) AS p")
    data.coalesce(1).write.format(V1).partitionBy("p").save(path)
    assertSame(split(128).load(path), data)
    assertRows(split(1).schema("id LONG").load(write(spark.range(0).toDF())).coalesce(1))
  }

  test("streams from and to files") {
    val (source, sink) = (write(people), newPath())
    val stream = spark.readStream.format(V1).schema(people.schema).load(source).writeStream
    val query = stream.format(V1).option("checkpointLocation", newPath()).start(sink)
    try {
      query.processAllAvailable()
      people.write.format(V1).mode("append").save(source)
      query.processAllAvailable()
    } finally query.stop()
    Formats.foreach(format => assertSame(read(format, sink), people.union(people)))
  }
}
