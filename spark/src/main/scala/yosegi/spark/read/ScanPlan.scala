package yosegi.spark.read

import org.apache.hadoop.conf.Configuration
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.SerializableConfiguration
import org.json4s.{JArray, JBool, JInt, JNull, JObject, JValue}

import yosegi.spark.jni.Json
import yosegi.spark.schema.ToArrow

/** All that a task needs to scan a split, made once on the driver. */
private[spark] final class ScanPlan private (
    val dataSchema: StructType,
    val partitionSchema: StructType,
    val arrowSchema: Array[Byte],
    val request: Array[Byte],
    val deferred: Boolean,
    sharedConf: Broadcast[SerializableConfiguration])
    extends Serializable {
  def hadoopConf: Configuration = sharedConf.value.value
}

private[spark] object ScanPlan {

  /** @param deferred whether each column waits for its first use before it is read */
  def apply(
      session: SparkSession,
      hadoopConf: Configuration,
      options: ReaderOptions,
      dataSchema: StructType,
      partitionSchema: StructType,
      filters: Seq[JValue],
      limit: Option[Int] = None,
      aggregates: Seq[JValue] = Nil,
      deferred: Boolean = false): ScanPlan = {
    val request = JObject(
      "options" -> options.json,
      "filters" -> JArray(filters.toList),
      "limit" -> limit.fold[JValue](JNull)(JInt(_)),
      "aggregates" -> JArray(aggregates.toList),
      "deferred" -> JBool(deferred)
    )
    val arrowSchema = ToArrow.requested(dataSchema, options.timeZone)
    val sharedConf = session.sparkContext.broadcast(new SerializableConfiguration(hadoopConf))
    new ScanPlan(dataSchema, partitionSchema, arrowSchema, Json.bytes(request), deferred, sharedConf)
  }
}
