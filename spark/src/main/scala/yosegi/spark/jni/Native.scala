package yosegi.spark.jni

import java.io.IOException

import yosegi.spark.{CorruptFileException, YosegiException}

/**
 * The entry points of the crate `yosegi-jni`. Schemas cross as Arrow IPC messages, summaries as opaque bytes, and
 * options, requests and answers as JSON in UTF-8.
 */
final class Native private () {

  /** The complaint about these reader options, or null. */
  @native def checkReadOptions(options: Array[Byte]): String

  /** The complaint about writing this schema with these options, or null. */
  @native def checkWrite(schema: Array[Byte], options: Array[Byte]): String

  @native def summarize(input: HadoopInput, options: Array[Byte]): Array[Byte]
  @native def mergeSummaries(first: Array[Byte], second: Array[Byte]): Array[Byte]
  @native def describeSummary(summary: Array[Byte], options: Array[Byte]): Array[Byte]
  @native def resolveSchema(summary: Array[Byte], options: Array[Byte]): Array[Byte]

  /** A schema whose one field has the type stored at a Variant path; it has no field if there is no such type. */
  @native def leafType(summary: Array[Byte], options: Array[Byte], path: Array[Byte]): Array[Byte]

  @native def openScan(input: HadoopInput, schema: Array[Byte], request: Array[Byte], start: Long, length: Long): Long

  /** Frees the last batch and returns the rows of the next, or -1. Unless the scan is deferred it fills `layout`. */
  @native def nextBatch(scan: Long, layout: Array[Long]): Int

  /** Decodes one column of a deferred scan's batch, and describes it in `layout` from index `at`. */
  @native def loadColumn(scan: Long, column: Int, layout: Array[Long], at: Int): Unit

  @native def aggregate(scan: Long): Array[Byte]
  @native def scanMetrics(scan: Long, values: Array[Long]): Unit

  @native def openWriter(output: HadoopOutput, schema: Array[Byte], options: Array[Byte]): Long

  /** Takes `length` bytes of `UnsafeRow`s, each after its size as a long. */
  @native def writeRows(writer: Long, rows: Array[Byte], length: Int): Unit
  @native def finishWriter(writer: Long): Unit

  /** Frees a scan or a writer. */
  @native def close(handle: Long): Unit

  /** The scans and writers that are open in this JVM. */
  @native def liveHandles(): Long

  /** The bytes that the library has allocated and not yet freed. */
  @native def liveBytes(): Long

  /** Called by the library, for the exception that reports an error of the given kind. */
  def exceptionFor(kind: String, message: String): Throwable = kind match {
    case "Io" => new IOException(message)
    case "Corrupt" => new CorruptFileException(message)
    case "SchemaConflict" => new IllegalArgumentException(message)
    case _ => new YosegiException(message)
  }
}

object Native {

  /** The loaded library. After a failure the next use tries again, and so reports the cause again. */
  lazy val library: Native = {
    LibraryLoader.load()
    new Native
  }
}
