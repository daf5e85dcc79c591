package yosegi.spark.jni

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.unsafe.Platform

/** A new file, to which the library appends. */
final class HadoopOutput(path: Path, conf: Configuration) extends AutoCloseable {
  private val stream = path.getFileSystem(conf).create(path, false)
  private val piece = new Array[Byte](64 << 10)

  /** Called by the library: appends `length` bytes of native memory. */
  def write(address: Long, length: Long): Unit = {
    var done = 0L
    while (done < length) {
      val count = math.min(length - done, piece.length.toLong)
      Platform.copyMemory(null, address + done, piece, Platform.BYTE_ARRAY_OFFSET.toLong, count)
      stream.write(piece, 0, count.toInt)
      done += count
    }
  }

  override def close(): Unit = stream.close()
}
