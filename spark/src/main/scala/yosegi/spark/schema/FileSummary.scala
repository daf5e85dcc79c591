package yosegi.spark.schema

import java.io.FileNotFoundException

import scala.util.Using
import scala.util.control.NonFatal

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.hadoop.hdfs.BlockMissingException
import org.apache.hadoop.security.AccessControlException
import org.apache.spark.sql.{AnalysisException, SparkSession}
import org.apache.spark.sql.execution.datasources.DataSourceUtils
import org.apache.spark.sql.types.{DataType, StructType}
import org.apache.spark.util.SerializableConfiguration
import org.json4s.{DefaultFormats, JArray}
import org.slf4j.LoggerFactory

import yosegi.spark.jni.{HadoopInput, Json, Native}
import yosegi.spark.read.ReaderOptions

/** What the block heads of a set of files say about their columns and rows. */
private[spark] final class FileSummary private (summary: Array[Byte], options: Array[Byte]) {
  private implicit val formats: DefaultFormats = DefaultFormats
  private lazy val description = Json.parse(Native.library.describeSummary(summary, options))

  def rows: Long = (description \ "rows").extract[Long]

  def columnNames: Seq[String] = (description \ "columns").extract[Seq[String]]

  def schema: StructType = {
    val hidden = (description \ "hidden").extract[Seq[String]]
    if (hidden.nonEmpty) FileSummary.log.warn(s"Left out, for lack of a key: ${hidden.mkString(", ")}")
    FromArrow.schema(Native.library.resolveSchema(summary, options))
  }

  /** The type stored at a path, whose first step is a column. */
  def leafType(path: JArray): Option[DataType] =
    FromArrow.schema(Native.library.leafType(summary, options, Json.bytes(path))).headOption.map(_.dataType)
}

private[spark] object FileSummary extends Serializable {
  private val log = LoggerFactory.getLogger(classOf[FileSummary])

  /** The summary to infer a schema from. An unreadable file is an error, unless an ignore option covers it. */
  def ofAll(session: SparkSession, options: ReaderOptions, files: Seq[FileStatus]): FileSummary = {
    val (ignoreMissing, ignoreCorrupt) = (options.files.ignoreMissingFiles, options.files.ignoreCorruptFiles)
    val summary = summarize(session, options, files) {
      case _: FileNotFoundException => ignoreMissing
      case _: AccessControlException | _: BlockMissingException => false
      case failure => ignoreCorrupt && DataSourceUtils.shouldIgnoreCorruptFileException(failure)
    }
    summary.getOrElse {
      throw new AnalysisException("UNABLE_TO_INFER_SCHEMA", Map("format" -> "Yosegi: no data file was found to read"))
    }
  }

  /** The summary for planning under a known schema. Unreadable files are left for the scan to report. */
  def ofReadable(session: SparkSession, options: ReaderOptions, files: Seq[FileStatus]): Option[FileSummary] =
    summarize(session, options, files)(_ => true)

  private def summarize(session: SparkSession, options: ReaderOptions, files: Seq[FileStatus])(
      skips: Throwable => Boolean): Option[FileSummary] = {
    val sorted = files.map(file => (file.getPath.toString, file.getLen)).sorted
    val conf = new SerializableConfiguration(options.hadoopConf(session))
    val json = Json.bytes(options.json)
    def ofSlice(slice: Seq[(String, Long)]): Option[Array[Byte]] =
      merge(slice.iterator.flatMap { case (path, size) => ofFile(new Path(path), size, conf.value, json, skips) })
    def ofRun(run: Iterator[(String, Long)]): Option[Array[Byte]] =
      merge(Slices.map(run.toVector)(ofSlice).iterator.flatten)
    val summary =
      if (sorted.length <= session.sessionState.conf.parallelPartitionDiscoveryThreshold) ofRun(sorted.iterator)
      else {
        val runs = session.sparkContext.parallelize(sorted, sorted.length.min(session.sparkContext.defaultParallelism))
        merge(runs.mapPartitions(ofRun(_).iterator).collect().iterator)
      }
    summary.map(new FileSummary(_, json))
  }

  private def ofFile(
      path: Path,
      size: Long,
      conf: Configuration,
      options: Array[Byte],
      skips: Throwable => Boolean): Option[Array[Byte]] = {
    val library = Native.library
    try Some(Using.resource(new HadoopInput(path, size, conf))(library.summarize(_, options)))
    catch {
      case NonFatal(failure) if skips(failure) =>
        log.warn(s"Skipped $path while reading schemas: $failure")
        None
    }
  }

  /** Merges in order, and neighbours of equal weight first, so that a growing summary is not copied once per file. */
  private def merge(summaries: Iterator[Array[Byte]]): Option[Array[Byte]] = {
    def push(stack: List[(Int, Array[Byte])], level: Int, later: Array[Byte]): List[(Int, Array[Byte])] = stack match {
      case (`level`, earlier) :: rest => push(rest, level + 1, Native.library.mergeSummaries(earlier, later))
      case _ => (level, later) :: stack
    }
    val stack = summaries.foldLeft(List.empty[(Int, Array[Byte])])(push(_, 0, _))
    stack.reverse.map(_._2).reduceOption(Native.library.mergeSummaries)
  }
}
