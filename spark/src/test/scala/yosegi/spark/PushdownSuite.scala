package yosegi.spark

import org.apache.spark.sql.execution.FormattedMode

/** What a plan says is pushed, and the work that it saves. */
class PushdownSuite extends SparkSuite {
  private lazy val people = {
    val path = newPath()
    val data = sql("SELECT * FROM VALUES (1L, 'alice'), (10L, NULL), (11L, 'bob') AS t(id, name)")
    data.selectExpr("*", "'2026-08-12' AS date").write.format(V1).partitionBy("date").save(path)
    path
  }
  private lazy val sorted =
    write(spark.range(20000).selectExpr("id", "named_struct('a', id) AS s", "id % 1000 AS unsorted"), SmallBlocks)

  for ((condition, pushed, ids) <- Seq(
      ("id = 10", "EqualTo(id,10)", Seq(10)),
      ("id = 10 AND name IS NULL", "EqualTo(id,10)", Seq(10)),
      ("id = 11 OR name IS NULL", "", Seq(10, 11)),
      ("id = 10 OR name = 'alice'", "Or(EqualTo(id,10),EqualTo(name,alice))", Seq(1, 10)),
      ("NOT (id = 1)", "Not(EqualTo(id,1))", Seq(10, 11)),
      ("NOT (name IS NULL)", "", Seq(1, 11)),
      ("NOT (name <=> 'bob')", "", Seq(1, 10)),
      ("id = 1 OR id = NULL", "EqualTo(id,1)", Seq(1)),
      ("name IN ('bob', NULL)", "", Seq(11)),
      ("name LIKE 'a%'", "StringStartsWith(name,a)", Seq(1)),
      ("name COLLATE UTF8_LCASE = 'BOB'", "", Seq(11))
    ))
    test(s"$condition pushes [$pushed]") {
      val data = read(V2, people).where(condition).select("id")
      assert(described(data).contains(s"PushedFilters: [$pushed]"))
      assert(data.queryExecution.executedPlan.toString.contains("Filter "))
      assertRows(data, ids.map(id => s"($id)"): _*)
    }

  test("the plan describes the scan") {
    val data = read(V2, people).where("id = 1 AND date = '2026-08-12'").select("id")
    assert(
      described(data) == "Yosegi V2 scan, ReadSchema: struct<id:bigint>, PushedFilters: [EqualTo(id,1)], " +
        "PartitionFilters: [IsNotNull(date), EqualTo(date,2026-08-12)], PushedVariantExtractions: 0")
    assert(data.queryExecution.executedPlan.toString.contains(s"BatchScan YosegiV2[$people]"))
    assert(data.queryExecution.explainString(FormattedMode).contains("PushedFilters: [EqualTo(id,1)]"))
    val v1 = read(V1, people).queryExecution.executedPlan.toString
    assert(v1.contains("FileScan yosegi") && v1.contains("Format: Yosegi"))
  }

  testBoth("a filter on a sorted field, nested or not, skips most of the file") { format =>
    withConf("spark.sql.optimizer.nestedPredicatePushdown.supportedFileSources" -> "parquet,orc,yosegi") {
      val wide = spark.range(20000).selectExpr("id", "named_struct('a', id) AS s", "sha2(string(id), 512) AS noise")
      val data = read(format, "mock://" + write(wide, SmallBlocks - "block.size"))
      for (condition <- Seq("id = 12345", "s.a = 12345")) {
        assert(bytesRead(data.where(condition)) < bytesRead(data) / 5, condition)
        assertSame(data.where(condition), wide.where(condition))
      }
    }
  }

  testBoth("a list of 20000 values and a long chain of ORs work") { format =>
    val data = read(format, sorted)
    assert(data.where(data("id").isInCollection(0L until 40000L by 2)).count() == 10000)
    assert(data.where((1 to 200).map(id => s"id = $id").mkString(" OR ")).count() == 200)
  }

  test("the scan reports what it read and skipped, and hands over only matching rows") {
    val data = read(V2, sorted).where("id >= 10000 AND unsorted = 7")
    assert(data.collect().length == 10)
    val metrics = scanOf(data).metrics.view.mapValues(_.value)
    assert(metrics("numOutputRows") == 10 && metrics("rowsSkipped") == 19990)
    assert(metrics("blocksSkipped") > 0 && metrics("yosegiBytesRead") > 0)
  }

  test("a limit stops the scan") {
    val data = read(V2, sorted).limit(3)
    assert(data.collect().length == 3)
    assert(described(data).contains("PushedLimit: 3"))
    assert(scanOf(data).metrics("numOutputRows").value == 3)
  }

  test("counts, minima and maxima come without reading the values") {
    val path = write(spark.range(50000).selectExpr("IF(id % 5 = 0, NULL, xxhash64(id)) AS n"))
    val query = Seq("count(*)", "count(n)", "min(n)", "max(n)")
    val data = read(V2, s"mock://$path").selectExpr(query: _*)
    assert(bytesRead(data) < bytesOf(path).length / 4)
    assertSame(data, read(V1, path).selectExpr(query: _*))
  }

  test("pushed aggregates agree with Spark's, by partition and over no rows") {
    val path = newPath()
    val source = spark
      .range(30)
      .selectExpr(
        "tinyint(id) AS b",
        "date_from_unix_date(int(id)) AS day",
        "timestamp_micros(-id) AS time",
        "int(NULL) AS none",
        "IF(id < 9, NULL, named_struct('a', id, 'text', nullif(string(id), '20'))) AS s",
        "int(id % 3) AS p"
      )
    source.write.format(V1).partitionBy("p").save(path)
    write(source.drop("p").limit(0), path = s"$path/p=9")
    source.createOrReplaceTempView("source")
    reader(V2).option("spark.yosegi.v2.split.size", 500).load(path).createOrReplaceTempView("stored")
    val functions = "count(*), min(b), max(day), min(time), max(none), count(s), count(s.text), max(s.a)"
    for (query <- Seq(s"$functions FROM %s", s"p, $functions FROM %s GROUP BY p", s"$functions FROM %s WHERE p = 7")) {
      val pushed = sql("SELECT " + query.format("stored"))
      assert(described(pushed).contains("PushedAggregates"))
      assertSame(pushed, sql("SELECT " + query.format("source")))
    }
    assertRows(sql("SELECT count(DISTINCT none), max(p), min(s.text) FROM stored"), "(0,2,'10')")
    assertRows(sql("SELECT DISTINCT p FROM stored"), "(0)", "(1)", "(2)")
  }

  test("the optimizer gets rows and a size that follows the columns") {
    val data = read(V2, sorted)
    val (whole, narrow) =
      withConf("spark.sql.cbo.enabled" -> "true") {
        (data.queryExecution.optimizedPlan.stats, data.select("id").queryExecution.optimizedPlan.stats)
      }
    assert(whole.rowCount.contains(BigInt(20000)))
    assert(whole.sizeInBytes == bytesOf(sorted).length && narrow.sizeInBytes < whole.sizeInBytes)
  }
}
