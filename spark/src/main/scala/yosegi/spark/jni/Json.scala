package yosegi.spark.jni

import org.json4s.{JObject, JString, JValue}
import org.json4s.jackson.JsonMethods

/** JSON as it crosses to and from the library. */
private[spark] object Json {
  def bytes(value: JValue): Array[Byte] = JsonMethods.mapper.writeValueAsBytes(value)

  def text(value: JValue): String = JsonMethods.compact(value)

  def parse(bytes: Array[Byte]): JValue = JsonMethods.mapper.readValue(bytes, classOf[JValue])

  def pairs(options: Map[String, String]): JValue =
    JObject(options.toList.collect { case (key, value) if value != null => key -> JString(value) })
}
