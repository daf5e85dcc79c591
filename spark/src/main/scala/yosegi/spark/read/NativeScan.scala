package yosegi.spark.read

import org.apache.spark.sql.execution.datasources.PartitionedFile

import yosegi.spark.Cleanup
import yosegi.spark.jni.{HadoopInput, Handle, Native}

/** One split, open in the library, and the stream that feeds it. */
private[spark] final class NativeScan(plan: ScanPlan, file: PartitionedFile) extends AutoCloseable {
  private val library = Native.library
  private val input = new HadoopInput(file.toPath, file.fileSize, plan.hadoopConf)
  private val handle = Cleanup.onFailure(input) {
    new Handle(library.openScan(input, plan.arrowSchema, plan.request, file.start, file.length))
  }
  private val counts = new Array[Long](NativeScan.Counts)
  private var closed = false

  def nextBatch(layout: Array[Long]): Int = handle.use(library.nextBatch(_, layout))

  def loadColumn(column: Int, layout: Array[Long], at: Int): Unit =
    handle.use(library.loadColumn(_, column, layout, at))

  def aggregate(): Array[Byte] = handle.use(library.aggregate)

  /** Bytes read, then blocks, spreads and rows skipped. They stay available after `close`. */
  def metrics: Array[Long] = {
    if (!closed) handle.use(library.scanMetrics(_, counts))
    counts
  }

  override def close(): Unit = if (!closed) {
    closed = true
    Cleanup.closeAll(() => handle.use(library.scanMetrics(_, counts)), handle, input)
  }
}

private[spark] object NativeScan {
  val Counts = 4
}
