"""Dedup, resample and fill on Arrow tables, beside ygg, Polars, DuckDB and pandas.

Every contender takes an Arrow table and returns one with the same rows in the same order, which is checked.
"""

import argparse
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from yggdrasil.arrow import ops as ygg

from ops_data import VALUES, ticks
from pyyosegi.arrow import ops
from race import OURS, print_header, print_row, race

STEP = 60


@dataclasses.dataclass(frozen=True)
class Job:
    operation: str
    keys: list[str]

    def __str__(self) -> str:
        return f"{self.operation} by {', '.join(self.keys)}" if self.keys else self.operation


def with_arrow_ops(module: Any, table: pa.Table, job: Job) -> pa.Table:
    if job.operation == "dedup":
        return module.dedup_arrow_table(table, job.keys)
    if job.operation == "resample":
        return module.resample_arrow_table(table, time_column="ts", sampling_seconds=STEP, partition_by=job.keys)
    return module.fill_arrow_table(table, sort_by="ts", partition_by=job.keys)


def with_polars(table: pa.Table, job: Job) -> pa.Table:
    frame = pl.DataFrame(table).lazy()
    if job.operation == "dedup":
        return frame.unique(job.keys, keep="first", maintain_order=True).collect().to_arrow()
    if job.operation == "resample":
        frame = frame.with_columns(pl.col("ts").dt.truncate(f"{STEP}s")).unique([*job.keys, "ts"], keep="first")
    filled = pl.col(VALUES).forward_fill()
    frame = frame.sort([*job.keys, "ts"], maintain_order=True)
    return frame.with_columns(filled.over(job.keys) if job.keys else filled).collect().to_arrow()


def with_pandas(table: pa.Table, job: Job) -> pa.Table:
    frame = table.to_pandas()
    if job.operation == "dedup":
        return pa.Table.from_pandas(frame.drop_duplicates(job.keys), preserve_index=False)
    if job.operation == "resample":
        frame = frame.assign(ts=frame["ts"].dt.floor(f"{STEP}s")).drop_duplicates([*job.keys, "ts"])
    frame = frame.sort_values([*job.keys, "ts"], kind="stable")
    frame[VALUES] = (frame.groupby(job.keys, sort=False) if job.keys else frame)[VALUES].ffill()
    return pa.Table.from_pandas(frame, preserve_index=False)


def with_duckdb(table: pa.Table, job: Job) -> pa.Table:
    duckdb.register("numbered", table.append_column("n", pa.array(np.arange(table.num_rows))))
    source = "numbered"
    keys = ", ".join(job.keys)
    if job.operation == "dedup":
        firsts = f"select min(n) from numbered group by {keys}"
        return query_table(f"select * exclude n from numbered where n in ({firsts}) order by n")
    order = ", ".join([*job.keys, "ts"])
    if job.operation == "resample":
        bucket = f"make_timestamptz(epoch_us(ts) // {STEP * 10**6} * {STEP * 10**6})"
        snapped = f"(select * replace ({bucket} as ts) from numbered)"
        source = f"(from {snapped} where n in (select min(n) from {snapped} group by {order}))"
    filled = ", ".join(f"last_value({value} ignore nulls) over w as {value}" for value in VALUES)
    window = f"{'partition by ' + keys if keys else ''} order by ts, n rows unbounded preceding"
    query = f"select * exclude n replace ({filled}) from {source} window w as ({window}) order by {order}, n"
    return query_table(query)


def query_table(query: str) -> pa.Table:
    result = duckdb.sql(query)
    assert result is not None
    return result.to_arrow_table()


CONTENDERS: dict[str, Callable[[pa.Table, Job], pa.Table]] = {
    OURS: functools.partial(with_arrow_ops, ops),
    "ygg": functools.partial(with_arrow_ops, ygg),
    "Polars": with_polars,
    "DuckDB": with_duckdb,
    "pandas": with_pandas,
}

Case = tuple[str, pa.Table, Job]


def target_cases(rows: int) -> Iterator[Case]:
    table = ticks(rows)
    for job in (Job("dedup", ["id"]), Job("dedup", ["symbol", "ts"]), *by(["symbol"])):
        yield "1,000 symbols", table, job


def other_cases(rows: int) -> Iterator[Case]:
    table = ticks(rows)
    texts = pc.binary_join_element_wise("注文/0123456789/", table["id"].cast("string"), "")
    yield "long string ids", table.set_column(5, "id", texts), Job("dedup", ["id"])
    sparse = pa.array(table["id"].to_numpy() * 0x1E3779B97F4A7C15)
    yield "random 64-bit ids", table.set_column(5, "id", sparse), Job("dedup", ["id"])
    yield "1,000 symbols", table, Job("dedup", ["symbol"])
    venues = table.append_column("venue", pa.array(["東京", "London", "New York"]).take(np.arange(rows) % 3))
    shapes = {
        "two keys": (venues, ["venue", "symbol"]),
        "one group": (ticks(rows, 1), []),
        f"{rows // 2:,} groups": (ticks(rows, rows // 2, "sensor-{:07}"), ["symbol"]),
        "sorted": (table.sort_by([("symbol", "ascending"), ("ts", "ascending")]), ["symbol"]),
        "shuffled": (table.take(np.random.default_rng(2).permutation(rows)), ["symbol"]),
        "chunks of 8,192": (pa.Table.from_batches(table.to_batches(8192)), ["symbol"]),
    }
    for shape, (data, keys) in shapes.items():
        for job in (Job("dedup", [*keys, "ts"]), *by(keys)):
            yield shape, data, job


def by(keys: list[str]) -> list[Job]:
    return [Job("resample", keys), Job("ffill", keys)]


def run(title: str, cases: Iterator[Case], rounds: int, contenders: list[str]) -> None:
    print_header(title, ["Data", "Operation"], contenders)
    for shape, table, job in cases:
        runs = {name: functools.partial(CONTENDERS[name], table, job) for name in contenders}
        ours = runs[OURS]()
        for name in contenders[1:]:
            if not runs[name]().cast(table.schema).equals(ours):
                raise SystemExit(f"{name} disagrees on {job} ({shape})")
        print_row([shape, str(job)], contenders, race(runs, rounds, patience=1.5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="rows of the large table")
    parser.add_argument("--peers", nargs="+", choices=list(CONTENDERS)[1:], default=list(CONTENDERS)[1:])
    parser.add_argument("--only", choices=["target", "shapes"])
    args = parser.parse_args()
    contenders = [OURS, *args.peers]
    if args.only != "shapes":
        for rows, rounds in ((10_000, 60), (args.rows, 5)):
            run(f"Operations on Arrow, {rows:,} rows (ms)", target_cases(rows), rounds, contenders)
    if args.only != "target":
        for rows, rounds in ((1_000, 20), (args.rows * 2 // 5, 3)):
            run(f"Operations on Arrow, other shapes, {rows:,} rows (ms)", other_cases(rows), rounds, contenders)


if __name__ == "__main__":
    main()
