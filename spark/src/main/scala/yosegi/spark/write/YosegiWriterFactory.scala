package yosegi.spark.write

import org.apache.hadoop.mapreduce.TaskAttemptContext
import org.apache.spark.sql.execution.datasources.{OutputWriter, OutputWriterFactory}
import org.apache.spark.sql.types.StructType

import yosegi.spark.jni.{Json, Native}
import yosegi.spark.schema.ToArrow

/** Opens the files of one write. */
private[spark] final class YosegiWriterFactory private (arrowSchema: Array[Byte], options: Array[Byte])
    extends OutputWriterFactory {
  override def getFileExtension(context: TaskAttemptContext): String = ".yosegi"

  override def newInstance(path: String, dataSchema: StructType, context: TaskAttemptContext): OutputWriter =
    new YosegiWriter(path, dataSchema, arrowSchema, options, context.getConfiguration)
}

private[spark] object YosegiWriterFactory {

  /** Refuses a bad option or schema on the driver, before any file exists. */
  def apply(schema: StructType, options: Map[String, String]): YosegiWriterFactory = {
    val (arrowSchema, json) = (ToArrow.stored(schema), Json.bytes(Json.pairs(options)))
    Option(Native.library.checkWrite(arrowSchema, json)).foreach { complaint =>
      throw new IllegalArgumentException(complaint)
    }
    new YosegiWriterFactory(arrowSchema, json)
  }
}
