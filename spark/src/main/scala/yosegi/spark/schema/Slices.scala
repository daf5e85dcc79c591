package yosegi.spark.schema

import java.security.PrivilegedAction
import java.util.concurrent.{ExecutionException, Executors}

import scala.util.Using

import org.apache.hadoop.security.UserGroupInformation

/** Work that mostly waits for storage, done on several threads as Spark does for Parquet's footers. */
private object Slices {
  private val Threads = 8

  /** The result for each of a few consecutive slices, in order. The first slice to fail gives the error. */
  def map[A, B](items: Seq[A])(work: Seq[A] => B): Seq[B] =
    if (items.length <= 1) Seq(work(items))
    else {
      // A new thread does not inherit the user that Hadoop acts for.
      val user = UserGroupInformation.getCurrentUser
      Using.resource(Executors.newFixedThreadPool(Threads)) { pool =>
        val slices = items.grouped(Math.ceilDiv(items.length, Threads)).toVector
        val results = slices.map(slice => pool.submit[B](() => user.doAs((() => work(slice)): PrivilegedAction[B])))
        try results.map(_.get())
        catch { case failure: ExecutionException => throw failure.getCause }
        finally results.foreach(_.cancel(true))
      }
    }
}
