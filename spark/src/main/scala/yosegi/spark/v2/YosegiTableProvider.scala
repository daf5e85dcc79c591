package yosegi.spark.v2

import java.util

import org.apache.spark.sql.{DataFrame, SaveMode, SparkSession, SQLContext}
import org.apache.spark.sql.connector.catalog.{Table, TableProvider}
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.sources.{BaseRelation, CreatableRelationProvider, DataSourceRegister}
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/**
 * The `yosegi-v2` format, which only reads. It is not a `FileDataSourceV2`, since Spark would then plan its catalog
 * tables as V1.
 */
class YosegiTableProvider extends TableProvider with DataSourceRegister with CreatableRelationProvider {

  /** Spark asks a provider for the schema and then for the table; this saves listing and reading the files twice. */
  private var inferred: Option[YosegiTable] = None

  override def shortName(): String = "yosegi-v2"

  override def supportsExternalMetadata(): Boolean = true

  override def inferSchema(options: CaseInsensitiveStringMap): StructType = {
    val table = new YosegiTable(SparkSession.active, options, None)
    inferred = Some(table)
    table.schema
  }

  override def getTable(
      schema: StructType,
      partitioning: Array[Transform],
      options: util.Map[String, String]): Table = {
    val table = inferred.filter(_.schema == schema)
    inferred = None
    table.getOrElse(new YosegiTable(SparkSession.active, new CaseInsensitiveStringMap(options), Some(schema)))
  }

  /** Where `DataFrameWriter` ends up for a table that cannot be written. */
  override def createRelation(
      context: SQLContext,
      mode: SaveMode,
      options: Map[String, String],
      data: DataFrame): BaseRelation = YosegiTable.refuseWrite()
}
