package yosegi.spark.jni

/** The one owner of a native scan or writer. */
private[spark] final class Handle(private var address: Long) extends AutoCloseable {

  /** Runs a native call, which no other call and no `close` can overlap. */
  def use[T](call: Long => T): T = synchronized {
    if (address == 0) throw new IllegalStateException("This Yosegi reader or writer is closed.")
    call(address)
  }

  override def close(): Unit = synchronized {
    val open = address
    address = 0
    if (open != 0) Native.library.close(open)
  }
}
