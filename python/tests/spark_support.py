import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema

from pyyosegi.spark import ops

ON_SPARK = {
    "dedup": ops.dedup_spark_dataframe,
    "resample": ops.resample_spark_dataframe,
    "fill": ops.fill_spark_dataframe,
}


def in_microseconds(table):
    fields = [
        field.with_type(pa.timestamp("us", field.type.tz and "UTC")) if pa.types.is_timestamp(field.type) else field
        for field in table.schema
    ]
    return table.cast(pa.schema(fields))


def to_spark(spark, table):
    table = in_microseconds(table)
    return spark.createDataFrame(table, from_arrow_schema(table.schema, prefer_timestamp_ntz=True))
