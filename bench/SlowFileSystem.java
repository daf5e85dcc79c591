import java.io.IOException;
import java.net.URI;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.fs.*;

/**
 * Local files under the scheme "slow", as an object store serves them: a read that does not go on from the last one
 * is a new request, and waits 20 ms.
 */
public class SlowFileSystem extends RawLocalFileSystem {
  private static final AtomicLong requests = new AtomicLong();

  @Override
  public URI getUri() { return URI.create("slow:///"); }

  /** Without the permissions, which Hadoop looks up only under the scheme "file". */
  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    FileStatus local = super.getFileStatus(path);
    return new FileStatus(local.getLen(), local.isDirectory(), 1, local.getBlockSize(), 0, local.getPath());
  }

  public static long takeRequests() { return requests.getAndSet(0); }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    FSDataInputStream local = super.open(path, bufferSize);
    return new FSDataInputStream(new FSInputStream() {
      private long lastEnd = -1;

      @Override public void seek(long position) throws IOException { local.seek(position); }
      @Override public long getPos() throws IOException { return local.getPos(); }
      @Override public boolean seekToNewSource(long position) { return false; }
      @Override public void close() throws IOException { local.close(); }

      @Override public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
      }

      @Override public int read(byte[] buffer, int offset, int length) throws IOException {
        if (local.getPos() != lastEnd) {
          requests.incrementAndGet();
          LockSupport.parkNanos(20_000_000);
        }
        int count = local.read(buffer, offset, length);
        lastEnd = local.getPos();
        return count;
      }
    });
  }
}
