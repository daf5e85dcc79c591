package yosegi.spark.write

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.execution.datasources.OutputWriter
import org.apache.spark.sql.types.StructType
import org.apache.spark.unsafe.Platform

import yosegi.spark.Cleanup
import yosegi.spark.jni.{HadoopOutput, Handle, Native}

/** Writes one file. Rows cross to the library as the bytes of `UnsafeRow`s, many at a time. */
private final class YosegiWriter(
    override val path: String,
    schema: StructType,
    arrowSchema: Array[Byte],
    options: Array[Byte],
    conf: Configuration)
    extends OutputWriter {
  private[this] val library = Native.library
  private[this] var output = new HadoopOutput(new Path(path), conf)
  private[this] val handle = Cleanup.onFailure(output)(new Handle(library.openWriter(output, arrowSchema, options)))
  private[this] lazy val toUnsafeRow = UnsafeProjection.create(schema)
  private[this] var staged = new Array[Byte](YosegiWriter.StagedBytes)
  private[this] var used = 0
  private[this] val task = Option(TaskContext.get())

  task.foreach(_.addTaskCompletionListener[Unit](_ => release()))

  override def write(row: InternalRow): Unit = {
    val unsafeRow = row match {
      case ready: UnsafeRow => ready
      case other => toUnsafeRow(other)
    }
    val size = unsafeRow.getSizeInBytes
    if (size + 8 > staged.length - used) makeRoom(size + 8)
    val at = Platform.BYTE_ARRAY_OFFSET.toLong + used
    Platform.putLong(staged, at, size.toLong)
    unsafeRow.writeToMemory(staged, at + 8)
    used += size + 8
  }

  /** Spark also closes the writers of a task that failed. Their files are left without an end, so they do not read. */
  override def close(): Unit =
    Cleanup.closeAll(() => if (output != null && !task.exists(_.isFailed())) finish(), () => release())

  private def finish(): Unit = {
    flush()
    handle.use(library.finishWriter)
  }

  private def makeRoom(size: Int): Unit = {
    flush()
    if (size > staged.length) staged = new Array[Byte](size)
  }

  private def flush(): Unit = Cleanup.onFailure(() => release()) {
    handle.use(library.writeRows(_, staged, used))
    used = 0
  }

  /** Drops the buffers too, since the task holds on to each of its writers until it ends. */
  private def release(): Unit = if (output != null) {
    val open = output
    output = null
    staged = Array.emptyByteArray
    used = 0
    Cleanup.closeAll(handle, open)
  }
}

private object YosegiWriter {

  /** Small enough to stay in the processor's cache while the library takes the rows apart. */
  private val StagedBytes = 128 << 10
}
