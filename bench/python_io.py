"""Reading and writing from Python, beside Parquet in pyarrow, Polars and DuckDB, and beside Vortex.

Reads go from a cached file to memory, and writes from memory to a new file. Each library holds the data in its own
frame type. Our round trip is checked against the input, and every read against its row count.
"""

import argparse
import functools
import io
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import vortex

import pyyosegi
from events import Events
from race import OURS, print_header, print_row, race

Runs = Mapping[str, Callable[[], Any]]
FORMATS = [OURS, "pyarrow", "pyarrow, Zstandard", "Polars", "Polars, Snappy", "Vortex"]
PARQUET = [OURS, "pyarrow", "Polars", "DuckDB"]


def tpch_lineitem(scale: float, directory: Path) -> pa.Table:
    generator = Path(sys.executable).with_name("tpchgen-cli")
    command = [
        shutil.which(generator) or generator.name,
        "parquet",
        "-s",
        str(scale),
        "-T",
        "lineitem",
        "-o",
        str(directory),
    ]
    subprocess.run(command, check=True, capture_output=True)
    table = pq.read_table(directory / "lineitem.parquet")
    return retyped(table, {pa.string_view(): pa.string()})


def retyped(table: pa.Table, types: Mapping[pa.DataType, pa.DataType]) -> pa.Table:
    return table.cast(pa.schema({field.name: types.get(field.type, field.type) for field in table.schema}))


def writers(table: pa.Table, frame: pl.DataFrame) -> dict[str, Callable[[str], object]]:
    return {
        OURS: lambda path: pyyosegi.write_table(table, path),
        "pyarrow": lambda path: pq.write_table(table, path),
        "pyarrow, Zstandard": lambda path: pq.write_table(table, path, compression="zstd"),
        "Polars": frame.write_parquet,
        "Polars, Snappy": lambda path: frame.write_parquet(path, compression="snappy"),
        "Vortex": lambda path: vortex.io.write(table, path),
    }


READERS: dict[str, Callable[[str], Any]] = {
    OURS: pyyosegi.read_table,
    "pyarrow": pq.read_table,
    "Polars": pl.read_parquet,
    "Vortex": lambda path: vortex.open(path).to_arrow().read_all(),
}


def compare(labels: list[str], columns: list[str], runs: Runs, rounds: int, rows: int | None = None) -> None:
    if rows is not None and any(len(run()) != rows for run in runs.values()):
        raise SystemExit(f"the contenders disagree on {labels}")
    print_row(labels, columns, race(runs, rounds, patience=1.5))


def round_trip(name: str, table: pa.Table, directory: Path, contenders: list[str], rounds: int) -> dict[str, Path]:
    write, fresh = writers(table, pl.DataFrame(table)), itertools.count()
    written: dict[str, list[Path]] = {contender: [] for contender in contenders}

    def write_new(contender: str) -> None:
        written[contender].append(directory / f"{name}-{next(fresh)}")
        write[contender](str(written[contender][-1]))

    compare([name, "write"], FORMATS, {each: functools.partial(write_new, each) for each in contenders}, rounds)
    for stale in itertools.chain.from_iterable(paths[1:] for paths in written.values()):
        stale.unlink()
    files = {contender: paths[0] for contender, paths in written.items()}
    if not pyyosegi.read_table(files[OURS]).equals(table):
        raise SystemExit(f"{name} does not come back as it was written")
    reads = {each: functools.partial(READERS[each.split(",")[0]], str(path)) for each, path in files.items()}
    compare([name, "read"], FORMATS, reads, rounds + 2, table.num_rows)
    sizes = [f"{files[each].stat().st_size / 1e6:.3g}" if each in files else "" for each in FORMATS]
    print(f"| {name} | size (MB) | {' | '.join(sizes)} | |", flush=True)
    return files


def other_shapes(lineitem: pa.Table, rows: int) -> Iterator[tuple[str, pa.Table]]:
    rng = np.random.default_rng(1)
    table = lineitem.slice(0, rows)
    rows = table.num_rows
    stamps = pa.array(1_780_000_000_000_000 + np.cumsum(rng.integers(0, 10**6, rows)), pa.timestamp("us", "UTC"))
    yield "decimals, dates, timestamps", table.append_column("at", stamps)
    with_nulls = [pc.if_else(rng.random(rows) < 0.2, None, column) for column in table.columns]
    yield "nulls everywhere", pa.table(with_nulls, table.column_names)
    words = pa.array(["".join(map(chr, rng.integers(0x3041, 0x3097, 6))) for _ in range(5000)])
    text = pc.binary_join_element_wise(*(words.take(rng.integers(0, 5000, rows // 5)) for _ in range(30)), "、")
    yield "long Japanese text", pa.table({"text": text})
    few = max(rows // 50, 1000)
    sparse = {f"c{number}": pa.array(rng.integers(0, 1000, few), mask=rng.random(few) > 0.02) for number in range(1500)}
    yield "1,500 sparse columns", pa.table(sparse)
    deep = pa.array(rng.integers(0, 1000, rows))
    for level in range(12):
        deep = pa.StructArray.from_arrays([deep, pa.array(rng.integers(0, 9, rows))], ["inner", f"n{level}"])
    yield "12 levels of structs", pa.table({"deep": deep})
    keys = pa.array([f"key{number}" for number in range(200)])
    picks = (rng.integers(0, 50, (rows, 4)) + np.arange(0, 200, 50)).ravel()
    maps = pa.MapArray.from_arrays(np.arange(0, 4 * rows + 1, 4), keys.take(picks), rng.integers(0, 1000, 4 * rows))
    yield "maps", pa.table({"map": maps})
    yield "lists", pa.table({"list": pa.ListArray.from_arrays(maps.offsets, maps.items)})
    categories = {f"of {count}": (rng.integers(0, count, rows, np.int16), words[:count]) for count in (5, 100, 5000)}
    yield "categories", pa.table({name: pa.DictionaryArray.from_arrays(*parts) for name, parts in categories.items()})


def queries(files: Mapping[str, Path], table: pa.Table, rounds: int) -> None:
    ours, parquet = str(files[OURS]), str(files["pyarrow"])
    key = table["l_orderkey"][table.num_rows // 2].as_py()
    q6 = [("l_shipdate", ">=", 8766), ("l_shipdate", "<", 9131), ("l_discount", ">=", 0.05), ("l_quantity", "<", 24)]
    cases: dict[str, tuple[list[str] | None, list[tuple[str, str, Any]]]] = {
        "one column": (["l_extendedprice"], []),
        "one order (sorted)": (None, [("l_orderkey", "=", key)]),
        "one part (unsorted)": (None, [("l_partkey", "=", 777)]),
        "four conditions": (["l_extendedprice", "l_discount"], q6),
    }
    for name, (columns, filters) in cases.items():
        where = " and ".join(f"{column} {op} {value}" for column, op, value in filters) or "true"
        arguments: dict[str, Any] = {"columns": columns, "filters": filters or None}
        sql = f"select {', '.join(columns or '*')} from read_parquet($path) where {where}"
        rows = len(pq.read_table(parquet, **arguments))
        runs: Runs = {
            OURS: functools.partial(pyyosegi.read_table, ours, **arguments),
            "pyarrow": functools.partial(pq.read_table, parquet, **arguments),
            "DuckDB": functools.partial(query_table, sql, parquet),
        }
        compare([f"read_table, {name}"], PARQUET, runs, rounds, rows)
        runs = {
            OURS: functools.partial(collect, pyyosegi.scan_polars, ours, columns, filters),
            "Polars": functools.partial(collect, pl.scan_parquet, str(files["Polars"]), columns, filters),
        }
        compare([f"scan_polars, {name}"], PARQUET, runs, rounds, rows)
    runs = {OURS: lambda: pyyosegi.scan_polars(ours).collect(), "Polars": lambda: pl.read_parquet(files["Polars"])}
    compare(["scan_polars, everything"], PARQUET, runs, rounds, table.num_rows)


def query_table(sql: str, path: str) -> pa.Table:
    result = duckdb.sql(sql, params={"path": path})
    assert result is not None
    return result.to_arrow_table()


def collect(
    scan: Callable[[str], pl.LazyFrame], path: str, columns: list[str] | None, filters: list[tuple[str, str, Any]]
) -> pl.DataFrame:
    frame = scan(path)
    for column, op, value in filters:
        frame = frame.filter(getattr(pl.col(column), {"=": "eq", "<": "lt", ">=": "ge"}[op])(value))
    return frame.select(columns or pl.all()).collect()


def small_files(table: pa.Table, count: int, directory: Path) -> None:
    ours, parquet = directory / "many-yosegi", directory / "many-parquet"
    for root, write in ((ours, pyyosegi.write_table), (parquet, pq.write_table)):
        root.mkdir()
        write(table.slice(0, 100), root / "0")
        for number in range(1, count):
            shutil.copyfile(root / "0", root / str(number))
    runs: Runs = {
        OURS: lambda: pyyosegi.read_table(ours),
        "pyarrow": lambda: pq.read_table(parquet),
        "Polars": lambda: pl.read_parquet(parquet / "*"),
        "DuckDB": lambda: query_table("from read_parquet($path)", str(parquet / "*")),
    }
    compare([f"{count:,} files of 100 rows"], PARQUET, runs, 2, count * 100)


class SlowFile(io.FileIO):
    """A file on storage that takes 20 ms to answer."""

    requests = 0

    def read(self, size: int | None = -1, /) -> bytes:
        if size:
            self.requests += 1
            time.sleep(0.02)
        return super().read(size)


def slow_storage(files: Mapping[str, Path]) -> None:
    for name, columns in (("everything", None), ("two columns", ["l_partkey", "l_tax"])):
        requests: dict[str, int] = {}

        def read(contender: str, columns: list[str] | None = columns, requests: dict[str, int] = requests) -> None:
            file = SlowFile(files[contender])
            (pyyosegi.read_table if contender == OURS else pq.read_table)(file, columns=columns)
            requests[contender] = file.requests

        seconds = race({contender: functools.partial(read, contender) for contender in (OURS, "pyarrow")}, 5)
        print_row(
            [f"20 ms a request, {name} ({requests[OURS]} requests; Parquet {requests['pyarrow']})"], PARQUET, seconds
        )


def schemaless(rows: int, directory: Path) -> None:
    source = directory / "events.jsonl"
    source.write_text("".join(Events().lines(rows)), encoding="utf-8")
    paths = (str(directory / f"events-{number}") for number in itertools.count())
    runs: Runs = {
        OURS: lambda: pyyosegi.write_json(source, next(paths)),
        "Polars": lambda: pl.scan_ndjson(source, infer_schema_length=10_000).sink_parquet(next(paths)),
        "DuckDB": lambda: duckdb.read_json(str(source)).write_parquet(next(paths)),
    }
    compare([f"{rows:,} events, JSON to file"], PARQUET, runs, 2)
    records = list(map(json.loads, source.read_bytes().splitlines()))
    # Parquet has no place for the field of mixed types.
    for record in records:
        record["v"]["status"] = str(record["v"]["status"])
    runs = {
        OURS: lambda: pyyosegi.write_records(records, next(paths)),
        "pyarrow": lambda: pq.write_table(pa.Table.from_struct_array(pa.array(records)), next(paths)),
    }
    compare([f"{rows:,} events, dicts to file"], PARQUET, runs, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="TPC-H scale; the other inputs grow with it")
    parser.add_argument("--only", choices=["target", "queries", "shapes"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        typed = tpch_lineitem(args.scale, directory)
        lineitem = retyped(typed, {pa.decimal128(15, 2): pa.float64(), pa.date32(): pa.int32()})
        print_header("Python, whole files (ms)", ["Data", "Job"], FORMATS)
        few = [OURS, "pyarrow", "Polars"]
        files = round_trip("lineitem", lineitem, directory, FORMATS if args.only in (None, "target") else few, 5)
        if args.only in (None, "shapes"):
            round_trip("lineitem, 1,000 rows", lineitem.slice(0, 1000).combine_chunks(), directory, FORMATS, 30)
            for shape, table in other_shapes(typed, int(args.scale * 1_000_000)):
                round_trip(shape, table, directory, few, 3)
        if args.only in (None, "queries"):
            print_header("Python, other jobs (ms)", ["Job"], PARQUET)
            queries(files, lineitem, 5)
            small_files(lineitem, int(args.scale * 10_000), directory)
            slow_storage(files)
            schemaless(int(args.scale * 200_000), directory)


if __name__ == "__main__":
    main()
