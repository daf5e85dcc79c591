"""Dedup, resample and fill on Spark, beside the best plain SQL for each.

Cached rows go into the noop sink on ``local[2]``. Row counts and checksums must agree.
"""

import argparse
import functools
import tempfile
from collections.abc import Iterator

import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sf

from ops_data import VALUES, ticks
from pyyosegi.spark import ops
from race import OURS, print_header, print_row, race

COLUMNS = ["symbol", "ts", *VALUES, "id"]
NUMBERED = "(select *, monotonically_increasing_id() as n from ticks)"
CONTENDERS = [OURS, "SQL, window", "SQL, min_by"]


def first_by_window(source: str, keys: list[str]) -> str:
    rank = f"row_number() over (partition by {', '.join(keys)} order by n)"
    return f"(select * from (select *, {rank} as r from {source}) where r = 1)"


def first_by_min_by(source: str, keys: list[str]) -> str:
    columns = [name if name in keys else f"min_by({name}, n) as {name}" for name in COLUMNS]
    return f"(select {', '.join(columns)}, min(n) as n from {source} group by {', '.join(keys)})"


def filled(source: str, order: str = "ts, n") -> str:
    window = f"(partition by symbol order by {order} rows unbounded preceding)"
    columns = [f"last({name}, true) over {window} as {name}" for name in [*VALUES, "id"]]
    return f"(select symbol, ts, {', '.join(columns)} from {source})"


def cases(df: DataFrame, by_id: bool) -> Iterator[tuple[str, DataFrame, list[str]]]:
    firsts = (first_by_window, first_by_min_by)
    for key in ["symbol", "id"] if by_id else ["symbol"]:
        yield f"dedup by {key}", ops.dedup_spark_dataframe(df, key), [first(NUMBERED, [key]) for first in firsts]
    bucket = "timestamp_micros(unix_micros(ts) - pmod(unix_micros(ts), 60000000))"
    snapped = f"(select * except (ts), {bucket} as ts from {NUMBERED})"
    resampled = ops.resample_spark_dataframe(df, time_column="ts", sampling_seconds=60, partition_by="symbol")
    yield "resample, ffill", resampled, [filled(first(snapped, ["symbol", "ts"])) for first in firsts]
    for strategy, order in (("ffill", "ts, n"), ("bfill", "ts desc, n desc")):
        ours = ops.fill_spark_dataframe(df, sort_by="ts", partition_by="symbol", fill_strategy=strategy)
        yield strategy, ours, [filled(NUMBERED, order)]


def drain(df: DataFrame) -> None:
    df.write.format("noop").mode("overwrite").save()


def checksum(df: DataFrame) -> tuple[int, ...]:
    return tuple(df.agg(sf.count("*"), sf.bit_xor(sf.xxhash64(*COLUMNS))).collect()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.sql.shuffle.partitions": "4",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[2]").config(map=dict(settings)).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    print_header(f"Operations on Spark, {args.rows:,} rows (ms)", ["Symbols", "Operation"], CONTENDERS)
    for symbols in (1_000, 100_000):
        with tempfile.TemporaryDirectory() as directory:
            table, quarter = ticks(args.rows, symbols), -(-args.rows // 4)
            for part in range(4):
                pq.write_table(table.slice(part * quarter, quarter), f"{directory}/{part}.parquet")
            parts = [spark.read.parquet(f"{directory}/{part}.parquet").coalesce(1) for part in range(4)]
            df = functools.reduce(lambda a, b: a.union(b), parts).cache()
            df.createOrReplaceTempView("ticks")
            for operation, ours, queries in cases(df, by_id=symbols == 1_000):
                frames = [ours, *(spark.sql(f"select {', '.join(COLUMNS)} from {query}") for query in queries)]
                if len({checksum(frame) for frame in frames}) != 1:
                    raise SystemExit(f"the plans disagree on {operation}")
                runs = {name: functools.partial(drain, frame) for name, frame in zip(CONTENDERS, frames, strict=False)}
                print_row([f"{symbols:,}", operation], CONTENDERS, race(runs, args.rounds, patience=1.5))
            df.unpersist()
    spark.stop()


if __name__ == "__main__":
    main()
