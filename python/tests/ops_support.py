"""The conformance cases of the operations, a plain-Python model of them, and random tables."""

import json
import math
import re
from pathlib import Path

import pyarrow as pa

from pyyosegi.arrow import ops

CASES = json.loads((Path(__file__).parent / "data" / "ops_cases.json").read_text(encoding="utf-8"))
ON_ARROW = {"dedup": ops.dedup_arrow_table, "resample": ops.resample_arrow_table, "fill": ops.fill_arrow_table}


def case_type(name):
    if timestamp := re.fullmatch(r"timestamp\[(\w+)(?:, tz=(.+))?]", name):
        return pa.timestamp(*timestamp.groups())
    return pa.list_(pa.int64()) if name == "list<int64>" else pa.type_for_alias(name)


def case_table(case, rows):
    schema = pa.schema([(name, case_type(kind)) for name, kind in case["schema"]])
    columns = [
        [math.nan if row[at] == "NaN" and field.type == pa.float64() else row[at] for row in rows]
        for at, field in enumerate(schema)
    ]
    return pa.table([pa.array(values, field.type) for values, field in zip(columns, schema, strict=True)], schema)


def plain_rows(table):
    columns = [column.cast("int64") if pa.types.is_timestamp(column.type) else column for column in table.columns]
    return list(zip(*(column.to_pylist() for column in columns), strict=True))


def rows_of(table):
    """As text, in which NaN equals NaN and the zeros differ."""
    return [repr(row) for row in plain_rows(table)]


def rechunk(table, rows):
    return pa.Table.from_batches(table.to_batches(rows), table.schema)


def ticks(seconds, unit="s", zone=None):
    return pa.array(seconds, pa.timestamp("s", zone)).cast(pa.timestamp(unit, zone))


def _rank(value):
    if value is None:
        return (2,)
    if isinstance(value, float) and math.isnan(value):
        return (1,)
    return (0, value.encode() if isinstance(value, str) else value)


def model(table, op, args):
    """The contract, row by row, for valid arguments and flat columns."""
    names = table.column_names
    rows = [list(row) for row in plain_rows(table)]

    def key(columns):
        places = [names.index(column) for column in columns]
        return lambda row: tuple(_rank(row[place]) for place in places)

    def first_rows(columns):
        seen, key_of = {}, key(columns)
        for row in rows:
            seen.setdefault(key_of(row), row)
        return list(seen.values())

    partition, order = args.get("partition_by") or [], args.get("sort_by") or args.get("time_column")
    strategy = None if op == "dedup" else args.get("fill_strategy", "ffill")
    if op == "dedup":
        rows = first_rows(args["keys"])
    if op == "resample":
        step = args["sampling_seconds"] * {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[table[order].type.unit]
        place = names.index(order)
        for row in rows:
            row[place] = None if row[place] is None else row[place] // step * step
        rows = first_rows([*partition, order])
    if strategy:
        if order:
            rows.sort(key=key([*partition, order]))
        places = [place for place, name in enumerate(names) if name not in [*partition, order]]
        latest, key_of = {}, key(partition)
        for row in rows if strategy == "ffill" else reversed(rows):
            donors = latest.setdefault(key_of(row), {})
            for place in places:
                row[place] = donors[place] = donors.get(place) if row[place] is None else row[place]
    return [repr(tuple(row)) for row in rows]


def random_table(rng, rows):
    """Types that both engines have, with the awkward values of each."""

    def column(pool, data_type):
        return pa.array(rng.choices([*pool, *[None] * (1 + len(pool) // 4)], k=rows), data_type)

    micros = [rng.randrange(-(10**9), 10**9) for _ in range(rows // 3 + 2)]
    words = ["", "a", "a\0", "ab", "é", "😀", "Ａ", "eight by", "fifteen bytes .", "four"]
    return pa.table(
        {
            "small": column(range(-2, 3), pa.int8()),
            "wide": column([-(2**63), 2**63 - 1, *(rng.getrandbits(63) for _ in range(rows // 2))], pa.int64()),
            "real": column([0.0, -0.0, math.nan, -math.nan, math.inf, -math.inf, 1.5, -1.5], pa.float64()),
            "flag": column([True, False], pa.bool_()),
            "word": column(words, pa.string()),
            "text": column([f"a long shared prefix {rng.random()}" for _ in range(rows // 5)] + words, pa.string()),
            "zoned": column(micros, pa.timestamp("us", "UTC")),
            "local": column(micros, pa.timestamp("us")),
            "row": pa.array(range(rows), pa.int32()),
        }
    )


def random_call(rng, names, op):
    keys = rng.sample([name for name in names if name != "row"], rng.randint(1, 3))
    if op == "dedup":
        return {"keys": keys}
    if op == "fill":
        sort_by = keys.pop() if rng.random() < 0.7 else None
        return {"sort_by": sort_by, "partition_by": keys, "fill_strategy": rng.choice(["ffill", "bfill"])}
    time = rng.choice(["zoned", "local"])
    return {
        "time_column": time,
        "sampling_seconds": rng.choice([1, 7, 60, 3600]),
        "partition_by": [key for key in keys[1:] if key != time],
        "fill_strategy": rng.choice(["ffill", "bfill", None]),
    }
