package yosegi.spark.v2

import java.util.OptionalLong

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.{expressions => catalyst, InternalRow}
import org.apache.spark.sql.catalyst.CatalystTypeConverters.convertToScala
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, Expression, ExpressionSet, ExprId, InSet}
import org.apache.spark.sql.catalyst.util.QuotingUtils.quoteIdentifier
import org.apache.spark.sql.connector.expressions.{Expressions, Literal, NamedReference}
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.execution.PartitionedFileUtil
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionDirectory, PartitionedFile}
import org.apache.spark.sql.internal.connector.SupportsMetadata
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType
import org.json4s.JValue

import yosegi.spark.read.{ReaderOptions, ScanPlan}

/**
 * What a scan reads from each file.
 *
 * @param dataSchema the columns to read, with the Variant paths in their metadata
 * @param listedFilters the filters that the plan shows
 */
private final case class Pushdown(
    dataSchema: StructType,
    partitionSchema: StructType,
    filters: Seq[JValue],
    listedFilters: Seq[Filter],
    extractions: Int,
    aggregates: Option[PushedAggregates],
    limit: Option[Int],
    deferred: Boolean)

/** A planned V2 read. */
private final class YosegiScan(
    session: SparkSession,
    table: YosegiTable,
    private val options: ReaderOptions,
    private val pushed: Pushdown,
    partitionFilters: Seq[Expression])
    extends Scan
    with Batch
    with SupportsReportStatistics
    with SupportsRuntimeV2Filtering
    with SupportsMetadata {
  private val index = table.fileIndex
  private lazy val selected = index.listFiles(partitionFilters, Nil)
  private var runtimeFilters = Seq.empty[Expression]

  override def toBatch: Batch = this

  override def readSchema(): StructType = pushed.aggregates.fold {
    StructType(pushed.dataSchema.map(VariantRequest.withoutPaths) ++ pushed.partitionSchema)
  }(_.outputSchema)

  override def columnarSupportMode(): Scan.ColumnarSupportMode =
    if (pushed.aggregates.isEmpty) Scan.ColumnarSupportMode.SUPPORTED else Scan.ColumnarSupportMode.UNSUPPORTED

  override def supportedCustomMetrics(): Array[CustomMetric] = ScanMetrics.all

  override def createReaderFactory(): PartitionReaderFactory = {
    import pushed._
    val functions = aggregates.toSeq.flatMap(_.json)
    val conf = options.hadoopConf(session)
    val plan = ScanPlan(session, conf, options, dataSchema, partitionSchema, filters, limit, functions, deferred)
    new YosegiReaderFactory(plan, aggregates, options.files)
  }

  override def planInputPartitions(): Array[InputPartition] = {
    val directories = if (runtimeFilters.isEmpty) selected else index.listFiles(partitionFilters ++ runtimeFilters, Nil)
    val partitions = options.splitSize match {
      case Some(size) =>
        splits(directories, size).zipWithIndex.map { case (split, i) => FilePartition(i, Array(split)) }
      case None =>
        val size = FilePartition.maxSplitBytes(session, directories)
        FilePartition.getFilePartitions(session, splits(directories, size).sortBy(-_.length), size)
    }
    // The first partition gives an aggregate's neutral row, so there must be one.
    if (partitions.isEmpty && pushed.aggregates.isDefined) Array(FilePartition(0, Array.empty)) else partitions.toArray
  }

  private def splits(directories: Seq[PartitionDirectory], size: Long): Seq[PartitionedFile] = {
    val positions = pushed.partitionSchema.map(column => index.partitionSchema.fieldIndex(column.name))
    directories.flatMap { directory =>
      val values = InternalRow.fromSeq(positions.map(directory.values.toSeq(index.partitionSchema)))
      directory.files.flatMap(file => PartitionedFileUtil.splitFiles(file, file.getPath, true, size, values))
    }
  }

  override def filterAttributes(): Array[NamedReference] =
    if (pushed.aggregates.isDefined) Array.empty
    else pushed.partitionSchema.fieldNames.map(name => Expressions.column(quoteIdentifier(name)))

  /** Dynamic partition pruning. Spark still applies the join or the filter that these came from. */
  override def filter(predicates: Array[Predicate]): Unit = runtimeFilters = predicates.toSeq.flatMap { predicate =>
    (predicate.name, predicate.children.toList) match {
      case ("IN" | "=", (reference: NamedReference) :: operands) =>
        pushed.partitionSchema.find(column => reference.fieldNames.sameElements(Seq(column.name))).flatMap { column =>
          val values = operands.collect { case value: Literal[_] if value.dataType == column.dataType => value.value }
          Option.when(values.length == operands.length) {
            InSet(AttributeReference(column.name, column.dataType)(), values.toSet[Any])
          }
        }
      case _ => None
    }
  }

  override def estimateStatistics(): Statistics = new Statistics {
    private val fileBytes = selected.flatMap(_.files).map(_.getLen).sum

    /** The files' size, in the share that the read columns have of a row, as Spark estimates for its own formats. */
    override def sizeInBytes(): OptionalLong = {
      val share = readSchema().defaultSize.max(1).toDouble / table.schema.defaultSize.max(1)
      OptionalLong.of((session.sessionState.conf.fileCompressionFactor * fileBytes * share.min(1)).toLong)
    }

    override def numRows(): OptionalLong = table.rowsPerByte
      .filter(_ => pushed.aggregates.isEmpty)
      .fold(OptionalLong.empty())(density => OptionalLong.of(math.round(density * fileBytes)))
  }

  private def details: Seq[(String, String)] = {
    def list(items: Seq[Any]): String = items.mkString("[", ", ", "]")
    Seq(
      "ReadSchema" -> readSchema().catalogString,
      "PushedFilters" -> list(pushed.listedFilters),
      "PartitionFilters" -> list(partitionFilters.map(YosegiScan.describe))
    ) ++ pushed.aggregates.map(pushed => "PushedAggregates" -> list(pushed.functions.map(_.result.name))) ++
      pushed.limit.map("PushedLimit" -> _.toString) :+ ("PushedVariantExtractions" -> pushed.extractions.toString)
  }

  override def description(): String =
    details.map { case (name, value) => s"$name: $value" }.mkString("Yosegi V2 scan, ", ", ", "")

  /** What `explain("formatted")` prints in place of the description. */
  override def getMetaData(): Map[String, String] = details.toMap + ("Description" -> "Yosegi V2 scan")

  override def toString: String = description()

  private lazy val canonicalPartitionFilters = ExpressionSet(
    partitionFilters.map(_.transform { case column: AttributeReference =>
      val position = index.partitionSchema.indexWhere(field => options.resolver(field.name, column.name))
      column.withExprId(ExprId(position.toLong))
    }))

  /** Spark reuses and merges the plans over equal scans, so all that shapes the rows counts. */
  override def equals(other: Any): Boolean = other match {
    case that: YosegiScan =>
      pushed == that.pushed && options == that.options && index.partitionSchema == that.index.partitionSchema &&
      canonicalPartitionFilters == that.canonicalPartitionFilters &&
      (index.eq(that.index) || index.allFiles() == that.index.allFiles())
    case _ => false
  }

  override def hashCode(): Int = pushed.dataSchema.fieldNames.toSeq.hashCode()
}

private object YosegiScan {

  /** A partition filter, written like the source filters beside it. */
  private def describe(expression: Expression): String = expression match {
    case column: AttributeReference => column.name
    case catalyst.Literal(value, dataType) => String.valueOf(convertToScala(value, dataType))
    case catalyst.In(column, values) => s"In(${describe(column)}, ${values.map(describe).mkString("[", ",", "]")})"
    case InSet(column, values) => describe(catalyst.In(column, values.toSeq.map(catalyst.Literal(_, column.dataType))))
    case _: catalyst.Predicate => expression.children.map(describe).mkString(s"${expression.nodeName}(", ",", ")")
    case _ => expression.sql
  }
}
