package yosegi.spark

import java.util.concurrent.Semaphore

import scala.util.Try

import org.apache.spark.TaskContext
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.functions.{col, udf}
import org.scalatest.concurrent.Eventually._
import org.scalatest.time.SpanSugar._

import yosegi.spark.jni.Native

/** Native memory and streams are freed however a task ends. */
class LifecycleSuite extends SparkSuite {
  private lazy val source = spark.range(0, 20000, 1, 1).selectExpr("id", "named_struct('text', string(id)) AS s")
  private lazy val path = "mock://" + write(source)

  private def assertAllClosed() = eventually(timeout(20.seconds)) {
    assert(Native.library.liveHandles() == 0 && MockFileSystem.openStreams.get == 0)
  }

  private def openReader(data: DataFrame) = {
    val scan = scanOf(data)
    scan.readerFactory.createColumnarReader(scan.inputPartitions.head)
  }

  test("a reader can be closed twice, and its vectors throw afterwards") {
    val reader = openReader(read(V2, path))
    assert(reader.next())
    val (ids, struct) = (reader.get().column(0), reader.get().column(1).getStruct(5))
    assert(ids.getLong(5) == 5 && struct.getUTF8String(0).toString == "5" && Native.library.liveHandles() == 1)
    intercept[IndexOutOfBoundsException](ids.getLong(20000))
    reader.close()
    reader.close()
    intercept[IllegalStateException](ids.getLong(5))
    intercept[IllegalStateException](struct.getUTF8String(0))
    assertAllClosed()
  }

  test("a failed open closes the stream") {
    val reader = openReader(this.reader(V2).schema("id LONG").load("mock://" + fileWith(Array.fill(100)(1))))
    assertFails("part.yosegi")(reader.next())
    assertAllClosed()
  }

  test("500 rounds of scans, limits, failures and cancellations leave nothing behind") {
    val frames =
      Formats.flatMap(format => Seq("false", "true").map(reader(format).option("ignoreCorruptFiles", _).load(path)))
    val scans = frames.map(_.queryExecution.toRdd)
    val counts = frames.map(_.where("id % 2 = 0 AND id < 10").queryExecution.toRdd)
    val limits = frames.map(_.limit(1).queryExecution.executedPlan)
    val failing = frames.head.selectExpr("IF(id < 15000, id, raise_error('on purpose')) AS id")
    val waiting = frames.map(_.select(udf(LifecycleSuite.waitForKill _).apply(col("id"))))
    def cancel(job: => Any): Unit = {
      val runner = new Thread(() => Try(job): Unit)
      runner.start()
      LifecycleSuite.running.acquire()
      spark.sparkContext.cancelAllJobs()
      runner.join()
    }
    def round(number: Int): Unit = {
      val variant = number / 25 % frames.length
      number % 25 match {
        case 0 => assertFails("on purpose")(write(failing, SmallBlocks))
        case 1 => cancel(waiting(variant).collect())
        case 2 => cancel(write(waiting(variant).toDF("id")))
        case other if other % 3 == 0 => assert(scans(variant).count() == 20000)
        case other if other % 3 == 1 => assert(counts(variant).count() == 5)
        case _ => assert(limits(variant).executeCollect().length == 1)
      }
    }: Unit
    assertAllClosed()
    val before = Native.library.liveBytes()
    (0 until 500).foreach(round)
    assertAllClosed()
    assert(Native.library.liveBytes() <= before)
  }
}

object LifecycleSuite {
  private val running = new Semaphore(0)

  def waitForKill(id: Long): Long = {
    if (id == 10000) {
      running.release()
      while (!TaskContext.get().isInterrupted()) Thread.sleep(1)
    }
    id
  }
}
