"""The plugin that the package carries reads what Python writes, and the reverse."""

import datetime
import decimal
import json
import zipfile

import pyarrow as pa
import pytest
from pyspark.sql import SparkSession

import pyyosegi
from spark_support import to_spark

TABLE = pa.table(
    {
        "id": [1, 2, 3],
        "text": ["東京", "", None],
        "price": pa.array([decimal.Decimal("1.50"), None, decimal.Decimal("-0.01")], pa.decimal128(20, 2)),
        "day": [datetime.date(1960, 1, 1), None, datetime.date(2026, 1, 1)],
        "at": pa.array([-1, 0, None], pa.timestamp("us", "UTC")),
        "wall": pa.array([None, 1, 2], pa.timestamp("us")),
        "tags": [["a", None], [], None],
        "user": [{"age": 1.5}, {"age": None}, None],
        "counts": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int32())),
        "shop": ["a/b c", None, "é"],
    }
)


def test_python_reads_what_spark_writes(spark, tmp_path):
    to_spark(spark, TABLE).write.format("yosegi").partitionBy("shop").save(str(tmp_path / "table"))
    assert sorted(pyyosegi.read_table(tmp_path / "table").to_pylist(), key=lambda row: row["id"]) == TABLE.to_pylist()


@pytest.mark.parametrize("source", ["yosegi", "yosegi-v2"])
def test_spark_reads_what_python_writes(spark, tmp_path, source):
    pyyosegi.write_to_dataset(TABLE, tmp_path, "shop")
    assert spark.read.format(source).load(str(tmp_path)).orderBy("id").toArrow().to_pylist() == TABLE.to_pylist()


def test_variants_cross_both_ways(spark, tmp_path):
    values = [1, "x", {"a": [True, None]}]
    pyyosegi.write_records([{"v": value} for value in values], tmp_path / "python.yosegi")
    df = spark.read.format("yosegi-v2").load(str(tmp_path / "python.yosegi"))
    assert [json.loads(row[0]) for row in df.selectExpr("to_json(v)").collect()] == values
    df.write.format("yosegi").save(str(tmp_path / "spark"))
    assert pyyosegi.variant_to_python(pyyosegi.read_table(tmp_path / "spark")["v"]) == values


def test_the_jar_has_the_native_library_and_configure_keeps_other_jars():
    with zipfile.ZipFile(pyyosegi.spark.jar_path()) as jar:
        assert any("yosegi_jni" in name for name in jar.namelist())
    builder = pyyosegi.spark.configure(pyyosegi.spark.configure(SparkSession.builder.config("spark.jars", "mine.jar")))
    mine, ours = builder._options["spark.jars"].split(",")
    assert (mine, ours.endswith("yosegi-spark.jar")) == ("mine.jar", True)
