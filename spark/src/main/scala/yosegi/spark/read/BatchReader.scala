package yosegi.spark.read

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.execution.vectorized.{ColumnVectorUtils, ConstantColumnVector}
import org.apache.spark.sql.vectorized.{ColumnarBatch, ColumnVector}

import yosegi.spark.Cleanup

/** The batches of one split, with its partition values. A batch is valid until the next call of `next` or `close`. */
private[spark] final class BatchReader private (scan: NativeScan, plan: ScanPlan, partitionValues: InternalRow)
    extends PartitionReader[ColumnarBatch] {
  private val vectors = Array.tabulate(plan.dataSchema.length) { column =>
    new NativeVector(plan.dataSchema(column).dataType, () => load(column))
  }
  private val layoutStarts = vectors.scanLeft(0)(_ + _.layoutSize)
  private val layout = new Array[Long](layoutStarts.last)
  private val constants = Array.tabulate(plan.partitionSchema.length) { column =>
    val vector = new ConstantColumnVector(Int.MaxValue, plan.partitionSchema(column).dataType)
    ColumnVectorUtils.populate(vector, partitionValues, column)
    vector
  }
  private val batch = new ColumnarBatch(Array.concat[ColumnVector](vectors.toArray, constants.toArray))
  private var hasBatch = false

  override def next(): Boolean = Cleanup.onFailure(this) {
    release()
    val rows = scan.nextBatch(layout)
    hasBatch = rows >= 0
    if (hasBatch) {
      batch.setNumRows(rows)
      if (!plan.deferred) NativeVector.bindAll(vectors, layout, 0)
    }
    hasBatch
  }

  override def get(): ColumnarBatch = batch

  override def close(): Unit = {
    release()
    scan.close()
  }

  private def release(): Unit = {
    hasBatch = false
    vectors.foreach(_.unbind())
  }

  private def load(column: Int): Unit = {
    if (!hasBatch) throw new IllegalStateException("A Yosegi vector was used after its reader was closed.")
    scan.loadColumn(column, layout, layoutStarts(column))
    vectors(column).bind(layout, layoutStarts(column))
  }
}

private[spark] object BatchReader {

  /** Takes over `scan`. */
  def apply(scan: NativeScan, plan: ScanPlan, partitionValues: InternalRow): BatchReader =
    Cleanup.onFailure(scan)(new BatchReader(scan, plan, partitionValues))
}
