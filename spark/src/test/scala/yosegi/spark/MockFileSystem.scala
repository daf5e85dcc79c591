package yosegi.spark

import java.io.{FilterOutputStream, IOException}
import java.net.URI
import java.util.concurrent.atomic.{AtomicInteger, AtomicLong}

import org.apache.hadoop.fs._
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.hadoop.util.Progressable

/** Without its native library Hadoop starts a process to set each permission, which would be most of the tests' time. */
class UnprotectedFileSystem extends RawLocalFileSystem {
  override def setPermission(path: Path, permission: FsPermission): Unit = ()
}

class QuickLocalFileSystem extends LocalFileSystem(new UnprotectedFileSystem)

/** Local files under the scheme `mock`. It counts bytes and open streams, gives short reads, and can run out of space. */
class MockFileSystem extends UnprotectedFileSystem {
  import MockFileSystem._

  override def getUri: URI = URI.create("mock:///")

  override def getScheme: String = "mock"

  override def getFileStatus(path: Path): FileStatus = {
    val local = super.getFileStatus(path)
    new FileStatus(local.getLen, local.isDirectory, 1, local.getBlockSize, local.getModificationTime, local.getPath)
  }

  override def open(path: Path, bufferSize: Int): FSDataInputStream = {
    if (getConf.getBoolean("fs.mock.locked", false)) throw new IOException("The mock is locked")
    val local = super.open(path, bufferSize)
    openStreams.incrementAndGet()
    new FSDataInputStream(new FSInputStream {
      override def seek(position: Long): Unit = local.seek(position)
      override def getPos: Long = local.getPos
      override def seekToNewSource(position: Long): Boolean = false
      override def read(): Int = local.read()

      override def read(buffer: Array[Byte], offset: Int, length: Int): Int = {
        val count = local.read(buffer, offset, length.min(1000))
        bytesRead.addAndGet(count.max(0).toLong)
        count
      }

      override def close(): Unit = {
        openStreams.decrementAndGet()
        local.close()
      }
    })
  }

  override def create(
      path: Path,
      overwrite: Boolean,
      bufferSize: Int,
      replication: Short,
      blockSize: Long,
      progress: Progressable): FSDataOutputStream = {
    val limited = new FilterOutputStream(super.create(path, overwrite, bufferSize, replication, blockSize, progress)) {
      override def write(buffer: Array[Byte], offset: Int, length: Int): Unit =
        if (freeSpace.addAndGet(-length.toLong) < 0) throw new IOException("No space left on the mock")
        else out.write(buffer, offset, length)
    }
    new FSDataOutputStream(limited, null)
  }
}

object MockFileSystem {
  val bytesRead = new AtomicLong
  val openStreams = new AtomicInteger
  private val freeSpace = new AtomicLong(Long.MaxValue)

  def withFreeSpace[T](bytes: Long)(body: => T): T = {
    freeSpace.set(bytes)
    try body
    finally freeSpace.set(Long.MaxValue)
  }
}
