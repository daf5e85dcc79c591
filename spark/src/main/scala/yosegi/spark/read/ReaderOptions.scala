package yosegi.spark.read

import org.apache.hadoop.conf.Configuration
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.analysis.{caseInsensitiveResolution, caseSensitiveResolution, Resolver}
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.json4s.JValue

import yosegi.spark.jni.{Json, Native}

/** A read's options, completed from the session. They may hold keys, so nothing prints them. */
private[spark] final class ReaderOptions private (
    private val supplied: Map[String, String],
    private val mode: Option[String],
    private val caseSensitive: Boolean,
    val timeZone: String) {
  private val values = CaseInsensitiveMap(supplied)

  val files: FileSourceOptions = new FileSourceOptions(supplied)

  def resolver: Resolver = if (caseSensitive) caseSensitiveResolution else caseInsensitiveResolution

  def hadoopConf(session: SparkSession): Configuration = session.sessionState.newHadoopConfWithOptions(supplied)

  def expands: Boolean = values.get("spread.reader.expand.column").exists(_.nonEmpty)

  /** The bytes per V2 split, if the user chose them. */
  def splitSize: Option[Long] = values
    .get(ReaderOptions.SplitSize)
    .map { text =>
      text.trim.toLongOption.getOrElse {
        throw new IllegalArgumentException(s"${ReaderOptions.SplitSize} must be a number of bytes, not '$text'.")
      }
    }
    .filter(_ > 0)

  def json: JValue = {
    val defaults = mode.filterNot(_ => values.contains("mode")).map("mode" -> _)
    Json.pairs(((values - "paths") ++ defaults).toMap + ("yosegi.case.sensitive" -> caseSensitive.toString))
  }

  private def identity = (supplied, mode, caseSensitive, timeZone, files.ignoreCorruptFiles, files.ignoreMissingFiles)

  override def equals(other: Any): Boolean = other match {
    case that: ReaderOptions => identity == that.identity
    case _ => false
  }

  override def hashCode(): Int = supplied.keySet.hashCode()
}

private[spark] object ReaderOptions {
  private val SplitSize = "spark.yosegi.v2.split.size"

  def apply(session: SparkSession, supplied: Map[String, String]): ReaderOptions = {
    val conf = session.sessionState.conf
    val mode = session.conf.getOption("spark.yosegi.mode")
    val options = new ReaderOptions(supplied, mode, conf.caseSensitiveAnalysis, conf.sessionLocalTimeZone)
    Option(Native.library.checkReadOptions(Json.bytes(options.json))).foreach { complaint =>
      throw new IllegalArgumentException(complaint)
    }
    options
  }
}
