package yosegi.spark

import java.nio.file.{Files, Paths}

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.types.StructType

class PartitionSuite extends SparkSuite {
  private lazy val oneRow = bytesOf(written("SELECT 1 AS id"))

  /** A table with one file of one row in each of these directories. */
  private def tableIn(directories: String*): String = {
    val root = newPath()
    directories.foreach(name => Files.write(Files.createDirectories(Paths.get(root, name)).resolve("data"), oneRow))
    Files.write(Paths.get(root, "_SUCCESS"), "not data".getBytes)
    root
  }

  private def plannedFiles(data: DataFrame): Int = data.rdd.getNumPartitions

  testBoth("directories become typed columns, last and in path order") { format =>
    val path = tableIn("date=2026-07-29/hour=03", "date=2026-07-30/hour=04")
    val data = read(format, path)
    assert(data.schema == StructType.fromDDL("id INT, date DATE, hour INT"))
    assertRows(data.where("string(date) = '2026-07-29'"), "(1,2026-07-29,3)")
    assertRows(data.select("hour"), "(3)", "(4)")
    assertRows(reader(format).option("basePath", path).load(s"$path/date=2026-07-30"), "(1,2026-07-30,4)")
    assertRows(reader(format).schema("hour STRING, id INT").load(path).drop("date"), "(1,'03')", "(1,'04')")
    withConf("spark.sql.sources.partitionColumnTypeInference.enabled" -> "false") {
      assertRows(read(format, path).select("hour"), "('03')", "('04')")
    }
  }

  test("values are decoded as UTF-8, and plain directories add nothing") {
    val path =
      tableIn("key=a+b%20c", "x/key=%E6%9D%B1%E4%BA%AC/y", "key=100%", "key=a%2Fb=c%25", "key=", ".hidden", "_tmp")
    assertRows(read(V2, path).select("key"), "('a+b c')", "('東京')", "('100%')", "('a/b=c%')", "('')")
    assertRows(read(V2, tableIn("", "deeper/still")), "(1)", "(1)")
  }

  test("a user schema types the values, and filters on them plan only the matching files") {
    val path = tableIn(
      "s=tokyo/i=42/l=922337203685477000/b=TRUE/d=2026-08-12/m=12345.67/n=__HIVE_DEFAULT_PARTITION__",
      "s=osaka/i=7/l=1/b=false/d=2026-08-11/m=5/n=x")
    val schema = "id INT, s STRING, i INT, l LONG, b BOOLEAN, d DATE, m DECIMAL(12,2), n STRING"
    val data = reader(V2).schema(schema).option("spark.yosegi.v2.split.size", 1 << 20).load(path)
    val tokyo = "(1,'tokyo',42,922337203685477000,true,2026-08-12,12345.67,null)"
    assertRows(data, tokyo, "(1,'osaka',7,1,false,2026-08-11,5.00,'x')")
    for (condition <- Seq(
        "i > 10",
        "s = 'tokyo'",
        "d <=> '2026-08-12'",
        "n IS NULL",
        "NOT n IS NOT NULL",
        "m > 6 OR b")) {
      assert(plannedFiles(data.where(condition)) == 1, condition)
      assertRows(data.where(condition), tokyo)
    }
    assert(plannedFiles(data.where("i = 42 OR id = 2")) == 2)
  }

  test("a value that does not fit its type is an error") {
    for ((value, kind) <- Seq(
        "not-a-boolean" -> "BOOLEAN",
        "300" -> "TINYINT",
        "soon" -> "DATE",
        "1234" -> "DECIMAL(3,1)"))
      assertFails(value, kind)(
        reader(V2).schema(s"id INT, p $kind").load(tableIn(s"p=$value")).where("p IS NULL").collect())
  }

  test("layouts must agree, and lie under the base path") {
    assertFails("Conflicting partition layouts")(read(V2, tableIn("a=1/b=2", "b=2/a=1")))
    assertFails("Conflicting partition layouts")(read(V2, tableIn("", "a=1")))
    assertFails("twice")(read(V2, tableIn("a=1/a=2")))
    assertFails("basePath")(reader(V2).option("basePath", tableIn("a=1")).load(tableIn("a=1")))
    assertRows(reader(V2).load(tableIn("a=1"), tableIn("a=2")), "(1,1)", "(1,2)")
  }

  test("a partition named like a stored column is an error in V2, and wins in V1") {
    val path = tableIn("ID=5")
    for (v2 <- Seq(reader(V2), reader(V2).schema("id INT")))
      assertFails("Partition column conflicts with a Yosegi data column: id")(v2.load(path))
    assertRows(read(V1, path), "(5)")
  }

  test("a V2 catalog table finds its partitions, and new ones after a refresh") {
    val path = tableIn("p=a", "p=b")
    withTable("t") {
      sql(s"CREATE TABLE t (id INT, p STRING) USING `$V2` OPTIONS (path '$path')")
      assert(described(sql("SELECT * FROM t WHERE p = 'a'")).contains("EqualTo(p,a)"))
      write(sql("SELECT 2 AS id"), path = s"$path/p=c")
      sql("REFRESH TABLE t")
      assertRows(sql("SELECT * FROM t WHERE p > 'a'"), "(1,'b')", "(2,'c')")
    }
  }

  testBoth("a join prunes partitions while the query runs") { format =>
    val path = tableIn("p=1", "p=2", "p=3")
    Files.write(Paths.get(path, "p=3", "data"), "damaged".getBytes)
    val facts = reader(format).schema("id INT, p INT").load(path)
    val wanted = read(V1, written("SELECT * FROM VALUES (2, 'yes'), (3, 'no') AS t(p, mark)")).where("mark = 'yes'")
    assertRows(facts.join(wanted.hint("broadcast"), "p"), "(2,1,'yes')")
    assertFails("p=3")(facts.collect())
  }

  test("scans that differ only in their partitions are not taken for each other") {
    val data = read(V2, tableIn("p=1", "p=2/a", "p=2/b"))
    data.createOrReplaceTempView("parts")
    assertRows(sql("SELECT (SELECT sum(id) FROM parts WHERE p = 1), (SELECT sum(id) FROM parts WHERE p = 2)"), "(1,2)")
  }
}
