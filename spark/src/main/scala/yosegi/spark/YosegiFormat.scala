package yosegi.spark

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.hadoop.mapreduce.Job
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.datasources.{FileFormat, OutputWriterFactory, PartitionedFile}
import org.apache.spark.sql.execution.datasources.orc.OrcFileFormat
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.{DataType, StructType}

import yosegi.spark.read.{FileIterator, Filters, NativeVector, ReaderOptions, ScanPlan}
import yosegi.spark.schema.{FileSummary, ToArrow}
import yosegi.spark.write.YosegiWriterFactory

/**
 * The `yosegi` format: reads, writes, catalog tables and streams.
 *
 * Spark prunes nested columns only for subclasses of its Parquet and ORC formats. That is the one effect of the
 * superclass, every method of which is replaced here.
 */
class YosegiFormat extends OrcFileFormat {
  override def shortName(): String = "yosegi"

  override def toString: String = "Yosegi"

  override def equals(other: Any): Boolean = other.isInstanceOf[YosegiFormat]

  override def hashCode(): Int = shortName().hashCode

  override def supportDataType(dataType: DataType): Boolean = ToArrow.supports(dataType)

  override def supportBatch(session: SparkSession, schema: StructType): Boolean = true

  override def isSplitable(session: SparkSession, options: Map[String, String], path: Path): Boolean = true

  override def vectorTypes(data: StructType, partitions: StructType, conf: SQLConf): Option[Seq[String]] =
    Some(data.map(_ => classOf[NativeVector].getName) ++ partitions.map(_ => classOf[ConstantColumnVector].getName))

  override def inferSchema(
      session: SparkSession,
      options: Map[String, String],
      files: Seq[FileStatus]): Option[StructType] =
    Some(FileSummary.ofAll(session, ReaderOptions(session, options), files).schema)

  override def prepareWrite(
      session: SparkSession,
      job: Job,
      options: Map[String, String],
      dataSchema: StructType): OutputWriterFactory = YosegiWriterFactory(dataSchema, options)

  override def buildReaderWithPartitionValues(
      session: SparkSession,
      dataSchema: StructType,
      partitionSchema: StructType,
      requiredSchema: StructType,
      filters: Seq[Filter],
      options: Map[String, String],
      hadoopConf: Configuration): PartitionedFile => Iterator[InternalRow] = {
    val readerOptions = ReaderOptions(session, options)
    val tests = new Filters(requiredSchema, readerOptions.resolver).translateAll(filters)
    val plan = ScanPlan(session, hadoopConf, readerOptions, requiredSchema, partitionSchema, tests)
    // Spark's interface has batches travel under the type of rows.
    if (options.get(FileFormat.OPTION_RETURNING_BATCH).contains("true"))
      file => FileIterator.batches(plan, file).asInstanceOf[Iterator[InternalRow]]
    else file => FileIterator.rows(plan, file)
  }
}
