package yosegi.spark.v2

import org.apache.spark.sql.connector.metric.{CustomMetric, CustomSumMetric, CustomTaskMetric}

/** A scan's figure in the Spark UI. Spark makes each by its class name, so each needs a class. */
sealed abstract class ScanMetric(override val name: String, override val description: String) extends CustomSumMetric

final class FileBytesRead extends ScanMetric("yosegiBytesRead", "bytes read")
final class BlocksSkipped extends ScanMetric("blocksSkipped", "blocks skipped")
final class SpreadsSkipped extends ScanMetric("spreadsSkipped", "spreads skipped")
final class RowsSkipped extends ScanMetric("rowsSkipped", "rows skipped")

private object ScanMetrics {

  /** In the order in which the library reports them. */
  val all: Array[CustomMetric] = Array(new FileBytesRead, new BlocksSkipped, new SpreadsSkipped, new RowsSkipped)

  def report(values: Array[Long]): Array[CustomTaskMetric] = Array.tabulate(all.length) { index =>
    new CustomTaskMetric {
      override def name(): String = all(index).name()
      override def value(): Long = values(index)
    }
  }
}
