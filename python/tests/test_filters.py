"""Filters give the rows that pyarrow and Polars give on the whole table, and skip what they can."""

import datetime
import decimal
import io
import math
import operator
import random

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import pyyosegi
from io_support import CountingFile, to_bytes
from pyyosegi.arrow._columns import logical_type

UTC = datetime.UTC
POOLS = {
    "i": (pa.int8(), [-128, -1, 0, 1, 127]),
    "u": (pa.uint64(), [0, 5, 2**63 - 1]),
    "f": (pa.float64(), [math.nan, -math.inf, -0.0, 0.0, 0.1, 2.0]),
    "h": (pa.float32(), [math.nan, 0.1, 0.5, 2.0]),
    "s": (pa.string(), ["", "a", "ab", "😀", "Ａ"]),
    "c": (pa.dictionary(pa.int32(), pa.string()), ["x", "y"]),
    "y": (pa.binary(), [b"", b"\x00", b"\xff"]),
    "b": (pa.bool_(), [True, False]),
    "d": (pa.date32(), [datetime.date(1960, 1, 1), datetime.date(2026, 1, 1)]),
    "t": (pa.timestamp("ms", "UTC"), [datetime.datetime(2026, 1, 1, 0, 0, 0, micro, UTC) for micro in (0, 1000)]),
    "m": (pa.decimal128(9, 2), [decimal.Decimal(text) for text in ("-1.50", "0.00", "2.00")]),
}
# Literals that the column's type cannot hold, or that are of another type.
STRANGERS = {
    "i": [1000, 0.5],
    "f": [2],
    "t": [datetime.datetime(2026, 1, 1, 0, 0, 0, 500, UTC)],
    "m": [decimal.Decimal(2), decimal.Decimal("0.001")],
}
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


@pytest.fixture(scope="module")
def sample():
    rng = random.Random(1)
    columns = {}
    for name, (data_type, pool) in POOLS.items():
        # Runs of few values give each spread narrow bounds, so that pruning has something to get wrong.
        runs = [rng.choices(rng.sample([*pool, None], rng.randint(1, 2)), k=10) for _ in range(30)]
        columns[name] = pa.array([value for run in runs for value in run], data_type)
    columns["n"] = pa.StructArray.from_arrays([columns["i"]], ["i"], mask=columns["b"].fill_null(False))
    table = pa.table(columns | {"row": range(300)})
    return table, to_bytes(table, options={"record.writer.max.rows": 10})


def random_filter(rng, column, is_in, depth=2):
    if depth and (roll := rng.random()) < 0.6:
        left, right = (random_filter(rng, column, is_in, depth - 1) for _ in range(2))
        return left & right if roll < 0.2 else left | right if roll < 0.4 else ~left
    name = rng.choice(list(POOLS))
    field, pool = column(name, name == "i" and rng.random() < 0.5), POOLS[name][1]
    if (roll := rng.random()) < 0.1:
        return field.is_null()
    if roll < 0.3:
        return is_in(field, pa.array([rng.choice(pool), rng.choice([*pool, None])], logical_type(POOLS[name][0])))
    return rng.choice(COMPARISONS)(field, rng.choice(pool + STRANGERS.get(name, [])))


def test_random_arrow_expressions(sample):
    table, data = sample
    rng = random.Random(2)
    for _ in range(400):
        expression = random_filter(
            rng, lambda name, nested: pc.field("n", name) if nested else pc.field(name), pc.Expression.isin
        )
        found = pyyosegi.read_table(io.BytesIO(data), columns=["row"], filters=expression)
        assert found["row"].to_pylist() == table.filter(expression)["row"].to_pylist(), expression


def test_random_polars_predicates(sample):
    table, data = sample
    rng, frame, lazy = random.Random(3), pl.DataFrame(table), pyyosegi.scan_polars(io.BytesIO(data))
    for _ in range(300):
        predicate = random_filter(
            rng,
            lambda name, nested: pl.col("n").struct.field(name) if nested else pl.col(name),
            lambda field, values: field.is_in(pl.Series(values).implode(), nulls_equal=True),
        )
        found = lazy.filter(predicate).select("row").collect()
        assert found["row"].to_list() == frame.filter(predicate)["row"].to_list(), predicate


@pytest.mark.parametrize(
    "filters",
    [
        [("i", ">=", 0), ("s", "!=", "a")],
        [[("i", "in", {1, 127})], [("s", "not in", ["a"]), ("b", "=", True)]],
        pc.field("b"),
        pc.scalar(1) < pc.field("i"),
        pc.field("f").is_null(nan_is_null=True),
        pc.field(0) > 0,
        pc.starts_with(pc.field("s"), "a") | ~pc.ends_with(pc.field("s"), "B", ignore_case=True),
        ~pc.match_substring(pc.field("s"), "b"),
        pc.field("row") > pc.field("i"),
        pc.field("i").cast(pa.int64()) * 2 == 2,
        pc.field("n").is_valid(),
    ],
    ids=str,
)
def test_other_forms(sample, filters):
    table, data = sample
    expected = table.filter(pq.filters_to_expression(filters))["row"].to_pylist()
    assert pyyosegi.read_table(io.BytesIO(data), columns=["row"], filters=filters)["row"].to_pylist() == expected


@pytest.fixture(scope="module")
def sorted_data():
    rows = 400_000
    ids = pa.arange(0, rows)
    table = pa.table({"id": ids, "text": pc.utf8_lpad(ids.cast("string"), 6, "0"), "noise": pc.random(rows)})
    return to_bytes(table, options={"record.writer.max.rows": 10_000})


@pytest.mark.parametrize(
    ("read", "rows"),
    [
        (lambda file: pyyosegi.read_table(file, filters=[("id", "in", [5, 7])]), 2),
        (lambda file: pyyosegi.read_table(file, filters=~(pc.field("text") >= "000010")), 10),
        (lambda file: pyyosegi.read_table(file, read_options=pyyosegi.ReadOptions(row_limit=3)), 3),
        (lambda file: pyyosegi.scan_polars(file).filter(pl.col("id").is_between(5, 9)).collect(), 5),
        (lambda file: pyyosegi.scan_polars(file).filter(pl.col("text").is_in(["000001"])).collect(), 1),
        (lambda file: pyyosegi.scan_polars(file).head(3).collect(), 3),
        (lambda file: pyyosegi.scan_polars(file).select("id").collect(), 400_000),
    ],
)
def test_pushdown_reads_little_of_the_file(sorted_data, read, rows):
    file = CountingFile(sorted_data)
    assert len(read(file)) == rows
    assert file.bytes_read < len(sorted_data) / 3


def test_polars_limits_and_counts(sample):
    table, data = sample
    lazy, frame = pyyosegi.scan_polars(io.BytesIO(data)), pl.DataFrame(table).lazy()
    for query in (
        lambda rows: rows.head(50).filter(pl.col("row") > 40).select("row"),
        lambda rows: rows.filter(pl.col("row") > 40).head(50).select("s", "row"),
        lambda rows: rows.select(pl.len()),
        lambda rows: rows.filter(pl.col("row") < 0),
    ):
        assert query(lazy).collect().equals(query(frame).collect())
