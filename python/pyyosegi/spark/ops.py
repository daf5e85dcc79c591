"""Dedup, resample and fill on Spark DataFrames, with the arguments and answers of :mod:`pyyosegi.arrow.ops`.

Each call checks its arguments and returns a plan of built-in operators: no job starts, and executors need neither
Python nor the native library. Input order is partition index, then position. Output order is unspecified.
"""

from pyspark.sql import DataFrame

from pyyosegi import _plans
from pyyosegi._plans import Names
from pyyosegi.spark._columns import SparkColumns
from pyyosegi.spark._frame import OrderedFrame

__all__ = ["dedup_spark_dataframe", "fill_spark_dataframe", "resample_spark_dataframe"]


def dedup_spark_dataframe(df: DataFrame, keys: Names) -> DataFrame:
    """Keep the first row of each distinct tuple of ``keys``.

    >>> df = spark.createDataFrame([(3, "a"), (1, "b"), (3, "c")], "id int, v string")
    >>> sorted(map(tuple, dedup_spark_dataframe(df, "id").collect()))
    [(1, 'b'), (3, 'a')]
    """
    plan = _plans.dedup(SparkColumns(df.schema), keys)
    return df if plan is None else OrderedFrame.of(df).dedup(plan).finish()


def resample_spark_dataframe(
    df: DataFrame,
    *,
    time_column: str | None,
    sampling_seconds: int,
    partition_by: Names = None,
    fill_strategy: str | None = "ffill",
) -> DataFrame:
    """Floor ``time_column`` to a grid, keep the first row of each partition and bucket, and fill the survivors.

    The grid ignores the session's time zone. Without ``partition_by`` the fill runs in one task.
    """
    plan = _plans.resample(SparkColumns(df.schema), time_column, sampling_seconds, partition_by, fill_strategy)
    return df if plan is None else OrderedFrame.of(df).resample(plan).finish()


def fill_spark_dataframe(
    df: DataFrame,
    *,
    sort_by: str | None = None,
    partition_by: Names = None,
    fill_strategy: str | None = "ffill",
    fill_columns: Names = None,
) -> DataFrame:
    """Replace each null by the nearest earlier (``"ffill"``) or later (``"bfill"``) value of its partition.

    Without ``partition_by`` every row passes through one task.

    >>> df = spark.createDataFrame([("a", 2, None), ("a", 1, 7), ("b", 3, None)], "g string, t int, v int")
    >>> sorted(map(tuple, fill_spark_dataframe(df, sort_by="t", partition_by="g").collect()))
    [('a', 1, 7), ('a', 2, 7), ('b', 3, None)]
    """
    plan = _plans.fill(SparkColumns(df.schema), sort_by, partition_by, fill_strategy, fill_columns)
    return df if plan is None else OrderedFrame.of(df).fill(plan).finish()
