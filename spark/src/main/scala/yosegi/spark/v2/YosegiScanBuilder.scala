package yosegi.spark.v2

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.execution.WholeStageCodegenExec
import org.apache.spark.sql.execution.datasources.v2.FileScanBuilder
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.{StructType, VariantType}

import yosegi.spark.read.{Filters, ReaderOptions}

/** Collects what Spark pushes into a scan: filters, then aggregates, Variant paths, a limit and the columns. */
private final class YosegiScanBuilder(session: SparkSession, table: YosegiTable, options: ReaderOptions)
    extends FileScanBuilder(session, table.fileIndex, table.dataSchema)
    with SupportsPushDownAggregates
    with SupportsPushDownVariantExtractions
    with SupportsPushDownLimit {
  private val conf = session.sessionState.conf
  private var conditions = Seq.empty[Filter]
  private var aggregates = Option.empty[PushedAggregates]
  private var variants = Option.empty[VariantRequest]
  private var limit = Option.empty[Int]
  private var pruned = false

  override protected val supportsNestedSchemaPruning: Boolean = true

  override def pruneColumns(required: StructType): Unit = {
    pruned = true
    super.pruneColumns(required)
  }

  /** Null tests narrow the read too, but the plan lists only filters without them as pushed. */
  override protected def pushDataFilters(filters: Array[Filter]): Array[Filter] = {
    conditions = filters.toSeq.flatMap(Filters.conjuncts)
    val translator = new Filters(table.dataSchema, options.resolver)
    conditions.filter(filter => !Filters.testsNull(filter) && translator.translate(filter).isDefined).toArray
  }

  override def pushAggregation(aggregation: Aggregation): Boolean = {
    aggregates = PushedAggregates(aggregation, table.dataSchema, table.fileIndex.partitionSchema, options.resolver)
    aggregates.isDefined
  }

  override def pushLimit(rows: Int): Boolean = {
    limit = Some(rows)
    true
  }

  /** Only the first request tells what the query uses. Spark 4.2 goes on to ask for each Variant column whole. */
  override def pushVariantExtractions(extractions: Array[VariantExtraction]): Array[Boolean] = {
    val first = variants.isEmpty
    if (first)
      variants = Some(VariantRequest(extractions.toSeq, table.summary.filter(_ => mayExtract(extractions.toSeq))))
    Array.fill(extractions.length)(first && variants.exists(_.extracted))
  }

  /**
   * After an extraction Spark 4.2 takes every column from the scan. Generated code touches only those that it needs,
   * but a table too wide for it would be read whole.
   */
  private def mayExtract(extractions: Seq[VariantExtraction]): Boolean = !SPARK_VERSION.startsWith("4.2.") ||
    !WholeStageCodegenExec.isTooManyFields(conf, table.schema) && !filtersOtherVariant(extractions)

  /** After an extraction Spark 4.2 cannot plan a null test on a Variant column that has none. */
  private def filtersOtherVariant(extractions: Seq[VariantExtraction]): Boolean =
    dataFilters.flatMap(_.collect { case part if part.dataType == VariantType => part.references }.flatten).exists {
      column => !extractions.exists(_.columnName.head == column.name)
    }

  override def build(): Scan = {
    val columns = aggregates.fold(readDataSchema())(_.inputSchema)
    val mayDefer = !options.files.ignoreCorruptFiles && !options.files.ignoreMissingFiles
    val pushed = Pushdown(
      dataSchema = variants.fold(columns)(_.rewrite(columns)),
      partitionSchema = aggregates.fold(readPartitionSchema())(_.groupSchema),
      filters = new Filters(columns, options.resolver).translateAll(conditions) ++
        VariantFilters.translate(dataFilters, columns),
      listedFilters = pushedDataFilters.toSeq,
      extractions = variants.filter(_.extracted).fold(0)(_.size),
      aggregates = aggregates,
      limit = limit,
      deferred = variants.exists(_.extracted) && !pruned && mayDefer
    )
    new YosegiScan(session, table, options, pushed, partitionFilters)
  }
}
