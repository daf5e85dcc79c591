package yosegi.spark.read

import java.io.Closeable

import scala.collection.AbstractIterator
import scala.jdk.CollectionConverters._

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A split as V1 takes it. Spark closes a `Closeable` iterator when it leaves the file, and when the task ends. */
private[spark] final class FileIterator[T] private (reader: BatchReader, items: ColumnarBatch => Iterator[T])
    extends AbstractIterator[T]
    with Closeable {
  private var current = Iterator.empty[T]
  private var closed = false

  override def hasNext: Boolean = {
    while (!closed && !current.hasNext) if (reader.next()) current = items(reader.get()) else close()
    !closed
  }

  override def next(): T = if (hasNext) current.next() else Iterator.empty.next()

  override def close(): Unit = {
    closed = true
    reader.close()
  }
}

private[spark] object FileIterator {
  def batches(plan: ScanPlan, file: PartitionedFile): FileIterator[ColumnarBatch] =
    new FileIterator(open(plan, file), Iterator.single)

  def rows(plan: ScanPlan, file: PartitionedFile): FileIterator[InternalRow] = {
    val toUnsafeRow = UnsafeProjection.create((plan.dataSchema.fields ++ plan.partitionSchema).map(_.dataType))
    new FileIterator(open(plan, file), _.rowIterator().asScala.map(toUnsafeRow))
  }

  private def open(plan: ScanPlan, file: PartitionedFile): BatchReader =
    BatchReader(new NativeScan(plan, file), plan, file.partitionValues)
}
