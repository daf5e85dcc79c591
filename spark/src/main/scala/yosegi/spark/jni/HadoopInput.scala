package yosegi.spark.jni

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{LocalFileSystem, Path}
import org.apache.spark.unsafe.Platform

/** An open file, from which the library reads byte ranges. */
final class HadoopInput(path: Path, val size: Long, conf: Configuration) extends AutoCloseable {
  private val fileSystem = path.getFileSystem(conf)
  private val local = fileSystem.isInstanceOf[LocalFileSystem]
  // The library asks for exactly what it needs, so a stream's read-ahead would be wasted.
  private val stream = fileSystem.open(path, HadoopInput.StreamBuffer)
  private var piece = Array.emptyByteArray
  private var closed = false

  def name: String = path.toString

  /** The widest gap between two ranges that is cheaper to read than to skip; negative where requests cost nothing. */
  def mergeGap: Long = if (local) -1 else HadoopInput.RemoteGap

  /** Called by the library: copies exactly `length` bytes of the file to native memory. */
  def read(position: Long, address: Long, length: Long): Unit = {
    val step = math.min(length, if (local) HadoopInput.LocalPiece else HadoopInput.RemotePiece).toInt
    if (piece.length < step) piece = new Array[Byte](step)
    var done = 0L
    while (done < length) {
      val count = math.min(length - done, step.toLong).toInt
      if (local) {
        // A positioned read would open the file and its checksum file again.
        if (stream.getPos != position + done) stream.seek(position + done)
        stream.readFully(piece, 0, count)
      } else stream.readFully(position + done, piece, 0, count)
      Platform.copyMemory(piece, Platform.BYTE_ARRAY_OFFSET.toLong, null, address + done, count.toLong)
      done += count
    }
  }

  override def close(): Unit = if (!closed) {
    closed = true
    stream.close()
  }
}

private object HadoopInput {
  private val StreamBuffer = 4096
  private val RemoteGap = 32L << 10

  /** Small enough to stay in the processor's cache between its two copies. */
  private val LocalPiece = 64L << 10
  private val RemotePiece = 8L << 20
}
