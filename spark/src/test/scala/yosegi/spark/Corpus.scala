package yosegi.spark

import java.io.{File, FileInputStream}
import java.util.Base64
import java.util.zip.GZIPInputStream

import scala.jdk.CollectionConverters._
import scala.util.Using

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import org.apache.spark.sql.Row
import org.apache.spark.types.variant.{Variant, VariantUtil}
import org.apache.spark.unsafe.types.VariantVal

/** A file from the Java library, with the values that it holds. */
final class CorpusCase(directory: File, entry: JsonNode) {
  val name: String = entry.get("name").asText
  val path: String = new File(directory, s"$name.yosegi").getPath
  val blocks: Int = entry.path("blocks").asInt
  val misleadingBounds: Boolean = entry.has("block_index_wrong")

  def options: Map[String, String] = Option(entry.get("options")).fold(Map.empty[String, String]) { file =>
    Corpus.Json
      .readTree(new File(directory, file.asText))
      .properties
      .asScala
      .map(e => e.getKey -> e.getValue.asText)
      .toMap
  }

  def expected: Seq[JsonNode] = {
    val file = new File(directory, entry.get("expected").asText)
    Using.resource(new FileInputStream(file)) { raw =>
      val text = if (file.getName.endsWith(".gz")) new GZIPInputStream(raw) else raw
      Corpus.Json.readerFor(classOf[JsonNode]).readValues[JsonNode](text).readAll().asScala.toSeq
    }
  }
}

object Corpus {
  val Json = new ObjectMapper

  /** The whole corpus where it lies beside the repository, otherwise the repository's sample. */
  private val root =
    Seq("../../shared/corpus", "../testdata/corpus").map(new File(_).getCanonicalFile).find(_.exists).get

  def cases(group: String): Seq[CorpusCase] = {
    val manifest = new File(root, s"$group/manifest.json")
    val entries = if (manifest.exists) Json.readTree(manifest).get("cases").asScala.toSeq else Nil
    entries.map(new CorpusCase(manifest.getParentFile, _))
  }

  def find(group: String, name: String): Option[CorpusCase] = cases(group).find(_.name == name)

  /** Whether a row holds the expected values. In these files an empty array or object is the same as no value. */
  def matches(expected: JsonNode, row: Row): Boolean = same(expected, Option(plain(row)).getOrElse(Map.empty))

  private def plain(value: Any): Any = {
    def fields(pairs: Iterable[(String, Any)]): Any =
      Some(pairs.map { case (key, item) => key -> plain(item) }.filter(_._2 != null).toMap).filter(_.nonEmpty).orNull
    value match {
      case row: Row => fields(row.schema.fieldNames.zip(row.toSeq))
      case items: collection.Seq[_] => if (items.isEmpty) null else items.map(plain)
      case stored: VariantVal => plain(new Variant(stored.getValue, stored.getMetadata))
      case variant: Variant =>
        variant.getType match {
          case VariantUtil.Type.OBJECT =>
            fields((0 until variant.objectSize).map(variant.getFieldAtIndex).map(field => field.key -> field.value))
          case VariantUtil.Type.ARRAY => plain((0 until variant.arraySize).map(variant.getElementAtIndex))
          case VariantUtil.Type.NULL => null
          case VariantUtil.Type.BOOLEAN => variant.getBoolean
          case VariantUtil.Type.LONG => variant.getLong
          case VariantUtil.Type.FLOAT => variant.getFloat
          case VariantUtil.Type.DOUBLE => variant.getDouble
          case VariantUtil.Type.STRING => variant.getString
          case _ => variant.getBinary
        }
      case scalar => scalar
    }
  }

  private def same(expected: JsonNode, actual: Any): Boolean = {
    def number = if (expected.isTextual) expected.asText.toDouble else expected.asDouble
    actual match {
      case null => expected.isNull
      case fields: Map[_, _] =>
        expected.isObject && expected.size == fields.size && fields.forall { case (key, value) =>
          expected.has(key.toString) && same(expected.get(key.toString), value)
        }
      case items: collection.Seq[_] => expected.isArray && expected.asScala.toSeq.corresponds(items)(same)
      case flag: Boolean => expected.isBoolean && expected.asBoolean == flag
      case text: String => expected.isTextual && expected.asText == text
      case bytes: Array[Byte] => expected.asText == Base64.getEncoder.encodeToString(bytes)
      case float: Float => number.toFloat.compare(float) == 0
      // The column may be widened from floats.
      case double: Double => number.compare(double) == 0 || number.toFloat.toDouble.compare(double) == 0
      case integer: Number => expected.isIntegralNumber && expected.asLong == integer.longValue
      case _ => false
    }
  }
}
