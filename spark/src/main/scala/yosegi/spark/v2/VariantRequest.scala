package yosegi.spark.v2

import org.apache.spark.sql.connector.read.VariantExtraction
import org.apache.spark.sql.types._
import org.json4s.JArray

import yosegi.spark.jni.Json
import yosegi.spark.schema.{FileSummary, VariantPath}

/**
 * The Variant paths that a query uses. If the scan takes them over, each of their columns becomes a struct of the
 * extracted values. If not, it stays a Variant that holds only those paths, and Spark extracts from that.
 */
private final class VariantRequest private (extractions: Seq[VariantExtraction], val extracted: Boolean) {
  import VariantRequest.steps

  def size: Int = extractions.length

  def rewrite(schema: StructType): StructType = StructType(schema.map { column =>
    val wanted = extractions.filter(_.columnName.sameElements(Seq(column.name)))
    val paths = wanted.flatMap(steps)
    if (wanted.isEmpty || paths.length < wanted.length) column
    else if (extracted)
      column.copy(dataType = StructType(wanted.zip(paths).zipWithIndex.map { case ((extraction, path), index) =>
        val metadata = withPaths(extraction.metadata, VariantPath.ExtractionKey, path)
        StructField(index.toString, extraction.expectedDataType, nullable = true, metadata)
      }))
    else column.copy(metadata = withPaths(column.metadata, VariantPath.KeptPathsKey, JArray(paths.distinct.toList)))
  })

  private def withPaths(metadata: Metadata, key: String, paths: JArray): Metadata =
    new MetadataBuilder().withMetadata(metadata).putString(key, Json.text(paths)).build()
}

private object VariantRequest {

  /** Spark allows only all or none, so one path whose stored type is not the requested one leaves all to Spark. */
  def apply(extractions: Seq[VariantExtraction], files: => Option[FileSummary]): VariantRequest = {
    lazy val summary = files
    def isStored(extraction: VariantExtraction): Boolean = steps(extraction).exists { path =>
      val leaf = summary.flatMap(_.leafType(VariantPath.under(extraction.columnName.head, path)))
      leaf.contains(extraction.expectedDataType)
    }
    new VariantRequest(extractions, extractions.forall(isPlain) && extractions.forall(isStored))
  }

  /** A column as Spark sees it. The kept paths must not follow it into a file and narrow a later read. */
  def withoutPaths(column: StructField): StructField =
    column.copy(metadata = new MetadataBuilder().withMetadata(column.metadata).remove(VariantPath.KeptPathsKey).build())

  /** Read by key, because the class that wraps this metadata differs between Spark versions. */
  private def pathText(extraction: VariantExtraction): String =
    extraction.metadata.getMetadata("__VARIANT_METADATA_KEY").getString("path")

  private def steps(extraction: VariantExtraction): Option[JArray] = VariantPath.parse(pathText(extraction))

  private def isPlain(extraction: VariantExtraction): Boolean = {
    val scalar = extraction.expectedDataType match {
      case BooleanType | _: NumericType | StringType | BinaryType | DateType | TimestampType | TimestampNTZType => true
      case _ => false
    }
    val quoted = Seq("['", "[\"").exists(pathText(extraction).contains)
    scalar && !quoted && extraction.columnName.length == 1 && steps(extraction).isDefined
  }
}
