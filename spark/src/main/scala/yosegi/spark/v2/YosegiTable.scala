package yosegi.spark.v2

import java.util

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.ObjectMapper
import org.apache.hadoop.fs.FileStatus
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog.TableCapability
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.connector.write.{LogicalWriteInfo, WriteBuilder}
import org.apache.spark.sql.execution.datasources.{FileFormat, PartitioningAwareFileIndex}
import org.apache.spark.sql.execution.datasources.v2.FileTable
import org.apache.spark.sql.types.{DataType, StructType}
import org.apache.spark.sql.util.CaseInsensitiveStringMap

import yosegi.spark.read.ReaderOptions
import yosegi.spark.schema.{FileSummary, ToArrow}

/** A table over Spark's own listing of the paths. */
private class ListedTable(session: SparkSession, options: CaseInsensitiveStringMap, userSchema: Option[StructType])
    extends FileTable(session, options, YosegiTable.paths(options), userSchema) {
  override def name(): String = Option(options.get("path")).fold("YosegiV2")(path => s"YosegiV2[$path]")

  override def formatName: String = "Yosegi"

  /** Spark asks for this to run an `INSERT`. */
  override def fallbackFileFormat: Class[_ <: FileFormat] = YosegiTable.refuseWrite()

  override def supportsDataType(dataType: DataType): Boolean = ToArrow.supports(dataType)

  override def inferSchema(files: Seq[FileStatus]): Option[StructType] = userSchema

  override def newScanBuilder(scanOptions: CaseInsensitiveStringMap): ScanBuilder =
    throw new UnsupportedOperationException("This table only lists files.")

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = YosegiTable.refuseWrite()
}

/** The files under some paths as a table, with the user's schema or with the merged schema of the files. */
private final class YosegiTable(
    session: SparkSession,
    options: CaseInsensitiveStringMap,
    userSchema: Option[StructType])
    extends ListedTable(session, options, userSchema) {
  private val supplied = YosegiTable.toMap(options)
  private lazy val readerOptions = ReaderOptions(session, supplied)
  private lazy val firstListing = fileIndex.allFiles()

  override lazy val fileIndex: PartitioningAwareFileIndex = {
    require(YosegiTable.paths(options).nonEmpty, "yosegi-v2 needs a path: give the option 'path' or 'paths'.")
    val recursive = supplied.filterNot(_._1.equalsIgnoreCase("recursiveFileLookup")) + ("recursiveFileLookup" -> "true")
    val listing = new ListedTable(session, new CaseInsensitiveStringMap(recursive.asJava), None).fileIndex
    new PartitionIndex(session, listing, supplied, userSchema)
  }

  /** What the files held when the table was loaded. Under a user schema they are read only when this is needed. */
  lazy val summary: Option[FileSummary] =
    if (userSchema.isEmpty) Some(FileSummary.ofAll(session, readerOptions, firstListing))
    else FileSummary.ofReadable(session, readerOptions, firstListing)

  override lazy val dataSchema: StructType = {
    val partitionNames = fileIndex.partitionSchema.fieldNames
    def isPartition(name: String): Boolean = partitionNames.exists(readerOptions.resolver(_, name))
    if (partitionNames.nonEmpty) summary.flatMap(_.columnNames.find(isPartition)).foreach { name =>
      throw new IllegalArgumentException(s"Partition column conflicts with a Yosegi data column: $name")
    }
    val declared = userSchema.orElse(summary.map(_.schema)).get
    StructType(declared.filterNot(field => isPartition(field.name))).toNullable
  }

  /** Rows per byte of file, where that is known already or the optimizer asks for statistics. */
  def rowsPerByte: Option[Double] = {
    val conf = session.sessionState.conf
    val wanted = !readerOptions.expands && (userSchema.isEmpty || conf.cboEnabled || conf.planStatsEnabled)
    if (wanted) summary.map(_.rows.toDouble / firstListing.map(_.getLen).sum.max(1)) else None
  }

  override def capabilities: util.Set[TableCapability] = util.EnumSet.of(TableCapability.BATCH_READ)

  /** Spark prints these, so keys stay out. */
  override def properties: util.Map[String, String] =
    supplied.filterNot(_._1.equalsIgnoreCase("keystore.setting")).asJava

  override def newScanBuilder(scanOptions: CaseInsensitiveStringMap): ScanBuilder =
    new YosegiScanBuilder(session, this, ReaderOptions(session, YosegiTable.toMap(mergedOptions(scanOptions))))
}

private object YosegiTable {
  def paths(options: CaseInsensitiveStringMap): Seq[String] = {
    val several = Option(options.get("paths")).map(new ObjectMapper().readValue(_, classOf[Array[String]]))
    several.toSeq.flatten ++ Option(options.get("path"))
  }

  def refuseWrite(): Nothing =
    throw new UnsupportedOperationException("The format 'yosegi-v2' only reads. Write with the format 'yosegi'.")

  private def toMap(options: CaseInsensitiveStringMap): Map[String, String] = options.asCaseSensitiveMap.asScala.toMap
}
