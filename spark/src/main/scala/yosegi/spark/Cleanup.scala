package yosegi.spark

/** Releasing several resources without losing a failure. */
private[spark] object Cleanup {

  /** Closes every resource. The first failure is thrown, with the later ones as suppressed exceptions. */
  def closeAll(resources: AutoCloseable*): Unit = resources.toList match {
    case Nil =>
    case first :: rest =>
      onFailure(() => closeAll(rest: _*))(first.close())
      closeAll(rest: _*)
  }

  /** Runs `body`, and closes `resource` only if it fails. */
  def onFailure[T](resource: AutoCloseable)(body: => T): T =
    try body
    catch {
      case failure: Throwable =>
        try resource.close()
        catch { case later: Throwable => if (later ne failure) failure.addSuppressed(later) }
        throw failure
    }
}
