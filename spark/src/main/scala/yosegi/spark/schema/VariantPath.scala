package yosegi.spark.schema

import org.apache.spark.sql.catalyst.expressions.variant.{ArrayExtraction, ObjectExtraction, VariantPathParser}
import org.json4s.{JArray, JInt, JString, JValue}

/** Paths into a Variant as the library takes them: a JSON string for a field and a number for an index. */
private[spark] object VariantPath {

  /** Field metadata on a Variant: the only paths that its values need to hold. */
  val KeptPathsKey = "yosegi.variant.paths"

  /** Field metadata on each child of a struct that stands for a Variant: the path that the child extracts. */
  val ExtractionKey = "yosegi.extraction.path"

  val RequestKeys: Seq[String] = Seq(KeptPathsKey, ExtractionKey)

  /** The steps of a path that Spark accepts and that goes below the root. */
  def parse(path: String): Option[JArray] = {
    val steps = VariantPathParser.parse(path).toList.flatten.map[JValue] {
      case ObjectExtraction(key) => JString(key)
      case ArrayExtraction(index) => JInt(index)
    }
    Option.when(steps.nonEmpty)(JArray(steps))
  }

  def under(column: String, steps: JArray): JArray = JArray(JString(column) :: steps.arr)
}
