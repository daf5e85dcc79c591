package yosegi.spark.v2

import scala.util.Using

import org.apache.spark.sql.catalyst.{FileSourceOptions, InternalRow}
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReader, PartitionReaderFactory}
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}
import org.apache.spark.sql.execution.datasources.v2.FilePartitionReader
import org.apache.spark.sql.vectorized.ColumnarBatch

import yosegi.spark.read.{BatchReader, NativeScan, ScanPlan}

/** Reads a task's splits: as batches, or as one row each if the scan aggregates. */
private final class YosegiReaderFactory(plan: ScanPlan, aggregates: Option[PushedAggregates], files: FileSourceOptions)
    extends PartitionReaderFactory {
  override def supportColumnarReads(partition: InputPartition): Boolean = aggregates.isEmpty

  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] =
    new TaskReader[ColumnarBatch](partition, None, (scan, file) => BatchReader(scan, plan, file.partitionValues))

  override def createReader(partition: InputPartition): PartitionReader[InternalRow] = {
    val pushed = aggregates.getOrElse(throw new UnsupportedOperationException("This Yosegi scan is columnar."))
    val neutral = pushed.neutralRow.filter(_ => partition.asInstanceOf[FilePartition].index == 0)
    new TaskReader[InternalRow](
      partition,
      neutral,
      (scan, file) => new AtMostOne(pushed.row(file.partitionValues, Using.resource(scan)(_.aggregate()))))
  }

  /** Gives `first`, then walks the splits by Spark's reader, which applies the ignore options. It sums their metrics. */
  private final class TaskReader[T](
      partition: InputPartition,
      first: Option[T],
      read: (NativeScan, PartitionedFile) => PartitionReader[T])
      extends PartitionReader[T] {
    private var earlier = new Array[Long](NativeScan.Counts)
    private var current = Option.empty[NativeScan]
    private val splits = new FilePartitionReader(partition.asInstanceOf[FilePartition].files.iterator, open, files)
    private var source: PartitionReader[T] = new AtMostOne(first)

    private def open(file: PartitionedFile): PartitionReader[T] = {
      earlier = totals
      current = None
      val scan = new NativeScan(plan, file)
      current = Some(scan)
      read(scan, file)
    }

    private def totals: Array[Long] = current.fold(earlier) { scan =>
      val counts = scan.metrics
      Array.tabulate(counts.length)(index => earlier(index) + counts(index))
    }

    override def next(): Boolean = source.next() || (source ne splits) && {
      source = splits
      splits.next()
    }

    override def get(): T = source.get()

    override def close(): Unit = splits.close()

    override def currentMetricsValues(): Array[CustomTaskMetric] = ScanMetrics.report(totals)
  }
}

private final class AtMostOne[T](item: Option[T]) extends PartitionReader[T] {
  private var remaining = item.isDefined

  override def next(): Boolean =
    try remaining
    finally remaining = false

  override def get(): T = item.get

  override def close(): Unit = ()
}
