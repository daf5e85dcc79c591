import json
import os
import random
import socket
import subprocess
import sys

import pyarrow as pa
import pytest
from pyspark.sql import functions as sf

from ops_support import CASES, ON_ARROW, case_table, random_call, random_table, rows_of, ticks
from pyyosegi.spark import ops
from spark_support import ON_SPARK, in_microseconds, to_spark


def fits_spark(case):
    """Spark has no nanoseconds, and no years outside 1 to 9999."""
    per_second = {"s": 1, "ms": 10**3, "us": 10**6}
    for place, field in enumerate(case_table(case, []).schema):
        if pa.types.is_timestamp(field.type):
            if field.type.unit == "ns":
                return False
            seconds = [row[place] // per_second[field.type.unit] for row in case["rows"] if row[place] is not None]
            if not all(-62_135_596_800 <= second < 253_402_300_800 for second in seconds):
                return False
    return True


@pytest.mark.parametrize("case", list(filter(fits_spark, CASES)), ids=lambda case: case["name"])
def test_conformance(spark, case):
    df = to_spark(spark, case_table(case, case["rows"]))
    if isinstance(case["expected"], dict):
        with pytest.raises(ValueError):
            ON_SPARK[case["op"]](df, **case["args"])
        return
    out = ON_SPARK[case["op"]](df, **case["args"])
    assert out.schema == df.schema
    assert sorted(rows_of(out.toArrow())) == sorted(rows_of(in_microseconds(case_table(case, case["expected"]))))


def spilled_bytes(spark):
    store = spark.sparkContext._jsc.sc().statusStore()
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    jobs = spark.sparkContext.statusTracker()
    stages = [stage for job in jobs.getJobIdsForGroup("random") for stage in jobs.getJobInfo(job).stageIds]
    return sum(store.lastStageAttempt(stage).diskBytesSpilled() for stage in stages)


@pytest.mark.parametrize(
    "names", [None, ["small", "real", "flag", "zoned", "local", "row"]], ids=["all", "fixed width"]
)
def test_random_tables_give_the_arrow_answer_while_sorts_spill(spark, names):
    rng = random.Random(str(names))
    table = random_table(rng, 12_000)
    table = table.select(names or table.column_names)
    df = to_spark(spark, table).repartitionByRange(3, "row").sortWithinPartitions("row").localCheckpoint()
    before = spilled_bytes(spark)
    spark.sparkContext.setJobGroup("random", "")
    for op in [*ON_SPARK] * 4:
        args = random_call(rng, table.column_names, op)
        assert sorted(rows_of(ON_SPARK[op](df, **args).toArrow())) == sorted(rows_of(ON_ARROW[op](table, **args))), args
    assert spilled_bytes(spark) > before


def test_nothing_to_do_returns_the_same_object(spark):
    df = to_spark(spark, pa.table({"ts": ticks([1]), "list": [[1]]}))
    assert ops.dedup_spark_dataframe(df, []) is df
    assert ops.fill_spark_dataframe(df, sort_by="ts") is df
    assert ops.fill_spark_dataframe(df, fill_strategy=None) is df
    assert ops.resample_spark_dataframe(df, time_column="ts", sampling_seconds=0) is df
    assert ops.resample_spark_dataframe(df, time_column="TS", sampling_seconds=60) is df


def test_calls_start_no_job_and_keys_spread_the_work(spark):
    df = spark.range(10).selectExpr(
        "id % 2 g", "timestamp_seconds(id) ts", "if(raise_error('ran') is null, id, null) v"
    )
    for out in (
        ops.dedup_spark_dataframe(df, "g"),
        ops.fill_spark_dataframe(df, sort_by="ts", partition_by="g"),
        ops.resample_spark_dataframe(df, time_column="ts", sampling_seconds=2, partition_by="g"),
    ):
        plan = out._jdf.queryExecution().executedPlan().toString()
        assert "hashpartitioning" in plan
        assert "SinglePartition" not in plan


def test_collations_variants_and_maps(spark):
    df = spark.sql(
        """select collate(k, 'UTF8_LCASE') k, parse_json(j) v, map(1, n) m, n
           from values ('a', '1', 1), ('A', null, 2), ('b', null, 3) t(k, j, n)"""
    )
    assert sorted(map(tuple, ops.dedup_spark_dataframe(df.select("k", "n"), "k").collect())) == [("a", 1), ("b", 3)]
    filled = ops.fill_spark_dataframe(df, partition_by="k").select("n", sf.to_json("v"))
    assert sorted(map(tuple, filled.collect())) == [(1, "1"), (2, "1"), (3, None)]
    for key in ["v", "m"]:
        with pytest.raises(TypeError, match="cannot be a key"):
            ops.dedup_spark_dataframe(df, key)


CONNECT_SCRIPT = """
import json, sys
from pyspark.sql import SparkSession
from pyyosegi import ReadOptions
spark = SparkSession.builder.remote(f"sc://127.0.0.1:{sys.argv[1]}").getOrCreate()
df = spark.sql("select timestamp_seconds(t) ts, `a.b` from values (50, 1), (10, 2), (70, null), (600, 5) x(t, `a.b`)")
out = ReadOptions(time_column="ts", sampling_seconds=60, unique_by="ts", row_limit=2).apply(df)
print(json.dumps([type(out).__module__, sorted(map(list, out.selectExpr("unix_seconds(ts)", "`a.b`").collect()))]))
"""


def test_spark_connect(spark):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    context = spark.sparkContext._jsc.sc()
    context.conf().set("spark.connect.grpc.binding.address", "127.0.0.1")
    context.conf().set("spark.connect.grpc.binding.port", str(port))
    service = spark._jvm.org.apache.spark.sql.connect.service.SparkConnectService
    service.start(context)
    try:
        command = [sys.executable, "-c", CONNECT_SCRIPT, str(port)]
        environment = os.environ | {"no_grpc_proxy": "127.0.0.1"}
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment, timeout=120).stdout
    finally:
        service.stop(spark._jvm.scala.Option.empty(), spark._jvm.scala.Option.empty())
    assert json.loads(output) == ["pyspark.sql.connect.dataframe", [[0, 1], [60, 1]]]
