package yosegi.spark

import java.io.File
import java.nio.file.{Files, Paths}

import org.apache.spark.sql.{DataFrame, DataFrameReader, Row, SparkSession}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.unsafe.types.VariantVal
import org.scalactic.source.Position
import org.scalatest.funsuite.AnyFunSuite

/** One Spark session for all suites, and the helpers that they share. */
abstract class SparkSuite extends AnyFunSuite with AdaptiveSparkPlanHelper {
  protected val V1 = "yosegi"
  protected val V2 = "yosegi-v2"
  protected val Formats = Seq(V1, V2)

  /** Writer options that give a few thousand rows several spreads and blocks. */
  protected val SmallBlocks = Map("block.size" -> "32768", "record.writer.max.rows" -> "1000", "compression" -> "none")

  protected def spark: SparkSession = SparkSuite.session

  protected def sql(text: String): DataFrame = spark.sql(text)

  protected def testBoth(name: String)(body: String => Any)(implicit position: Position): Unit =
    Formats.foreach(format => test(s"$name ($format)")(body(format)))

  protected def newPath(): String = Files.createTempDirectory(SparkSuite.root, "t").resolve("data").toString

  protected def write(data: DataFrame, options: Map[String, String] = Map.empty, path: String = newPath()): String = {
    data.coalesce(1).write.format(V1).options(options).save(path)
    path
  }

  protected def written(query: String): String = write(sql(query))

  protected def reader(format: String): DataFrameReader = spark.read.format(format)

  protected def read(format: String, path: String): DataFrame = reader(format).load(path)

  protected def dataFiles(path: String): Seq[File] =
    new File(path).listFiles().toSeq.filter(_.getName.endsWith(".yosegi")).sorted

  /** A copy of one file in a directory of its own, without Hadoop's checksum file. */
  protected def fileWith(bytes: Array[Byte], name: String = "part.yosegi"): String =
    Files.write(Files.createDirectory(Paths.get(newPath())).resolve(name), bytes).toString

  protected def bytesOf(path: String): Array[Byte] = Files.readAllBytes(dataFiles(path).head.toPath)

  protected def withConf[T](settings: (String, String)*)(body: => T): T = {
    settings.foreach { case (key, value) => spark.conf.set(key, value) }
    try body
    finally settings.foreach { case (key, _) => spark.conf.unset(key) }
  }

  protected def withTable[T](name: String)(body: => T): T =
    try body
    finally sql(s"DROP TABLE IF EXISTS $name")

  /** The rows as sorted text, which tells NULL from empty and 0.0 from -0.0. */
  protected def rows(data: DataFrame): Seq[String] = data.collect().toSeq.map(show).sorted

  protected def show(value: Any): String = value match {
    case row: Row => row.toSeq.map(show).mkString("(", ",", ")")
    case bytes: Array[Byte] => bytes.mkString("x[", " ", "]")
    case items: collection.Seq[_] => items.map(show).mkString("[", ",", "]")
    case map: collection.Map[_, _] => map.toSeq.map(e => s"${show(e._1)}:${show(e._2)}").sorted.mkString("{", ",", "}")
    case text: String => s"'$text'"
    case variant: VariantVal => s"v$variant"
    case other => String.valueOf(other)
  }

  protected def assertRows(data: DataFrame, expected: String*)(implicit position: Position): Unit =
    assert(rows(data) == expected.sorted): Unit

  protected def assertSame(actual: DataFrame, expected: DataFrame)(implicit position: Position): Unit =
    assert(rows(actual) == rows(expected)): Unit

  protected def causes(failure: Throwable): List[Throwable] = List.unfold(failure)(Option(_).map(e => e -> e.getCause))

  /** Checks that `body` fails with a message that has each of `parts`. */
  protected def assertFails(parts: String*)(body: => Any)(implicit position: Position): List[Throwable] = {
    val chain = causes(intercept[Exception](body))
    val messages = chain.mkString("\n")
    parts.foreach(part => assert(messages.contains(part)))
    chain
  }

  protected def scanOf(data: DataFrame): BatchScanExec =
    collectFirst(data.queryExecution.executedPlan) { case scan: BatchScanExec => scan }.get

  protected def described(data: DataFrame): String = scanOf(data).scan.description()

  /** The bytes that running `data` reads through the `mock` scheme, not counting planning. */
  protected def bytesRead(data: DataFrame): Long = {
    data.queryExecution.executedPlan
    val before = MockFileSystem.bytesRead.get
    data.collect()
    MockFileSystem.bytesRead.get - before
  }
}

object SparkSuite {
  private val root = Files.createTempDirectory(Paths.get("target").toAbsolutePath, "test-data")

  private lazy val session = {
    sys.addShutdownHook(org.apache.hadoop.fs.FileUtil.fullyDelete(root.toFile): Unit)
    SparkSession
      .builder()
      .master("local[2]")
      .config("spark.driver.bindAddress", "127.0.0.1")
      .config("spark.driver.host", "127.0.0.1")
      .config("spark.ui.enabled", "false")
      .config("spark.sql.shuffle.partitions", "2")
      .config("spark.sql.warehouse.dir", root.resolve("warehouse").toString)
      .config("spark.hadoop.fs.mock.impl", classOf[MockFileSystem].getName)
      .config("spark.hadoop.fs.file.impl", classOf[QuickLocalFileSystem].getName)
      .getOrCreate()
  }
}
