import multiprocessing
import random
import subprocess
import sys

import pyarrow as pa
import pytest

from ops_support import CASES, ON_ARROW, case_table, model, random_call, random_table, rechunk, rows_of, ticks
from pyyosegi.arrow import ops

ON_BATCHES = {"dedup": ops.dedup_arrow_batches, "resample": ops.resample_arrow_batches}


def forms(op, table, args, chunk_rows):
    for rows in chunk_rows:
        yield lambda rows=rows: ON_ARROW[op](rechunk(table, rows), **args)
        if op in ON_BATCHES:
            yield lambda rows=rows: pa.Table.from_batches(ON_BATCHES[op](table.to_batches(rows), **args), table.schema)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_conformance(case):
    table = case_table(case, case["rows"])
    for run in forms(case["op"], table, case["args"], [None, 1, 2, 3]):
        if isinstance(case["expected"], dict):
            with pytest.raises(ValueError):
                run()
        else:
            assert rows_of(run()) == rows_of(case_table(case, case["expected"]))
            assert run().schema == table.schema


@pytest.mark.parametrize("op", ON_ARROW)
def test_random_tables_follow_the_model(op):
    rng = random.Random(op)
    for _ in range(120):
        table = random_table(rng, rng.choice([5, 40, 400])).slice(rng.randrange(4))
        args = random_call(rng, table.column_names, op)
        expected = model(table, op, args)
        for run in forms(op, table, args, [None, rng.randint(3, 50)]):
            assert rows_of(run()) == expected, args


@pytest.fixture(scope="module")
def large_table():
    return random_table(random.Random(5), 150_000)


@pytest.mark.parametrize(
    ("op", "args"),
    [
        ("dedup", {"keys": ["text", "wide"]}),
        ("resample", {"time_column": "zoned", "sampling_seconds": 1, "partition_by": ["text"]}),
        ("fill", {"sort_by": "wide", "partition_by": ["word"], "fill_strategy": "bfill"}),
        ("fill", {"partition_by": ["wide"]}),
    ],
)
def test_tables_large_enough_for_threads_follow_the_model(large_table, op, args):
    table = large_table.select(["text", "wide", "word", "zoned", "row"])
    whole = ON_ARROW[op](table, **args)
    assert rows_of(whole) == model(table, op, args)
    assert ON_ARROW[op](rechunk(table, 20_001), **args).equals(whole)


def test_nothing_to_do_returns_the_same_object():
    table = pa.table({"ts": ticks([70, 10]), "day": pa.array([1, 0], pa.date32()), "list": [[1], None]})
    empty = table.slice(0, 0)
    assert ops.dedup_arrow_table(table, []) is table
    assert ops.dedup_arrow_table(table, None) is table
    assert ops.dedup_arrow_table(empty, ["missing"]) is empty
    assert ops.fill_arrow_table(table, sort_by="ts", fill_strategy="NONE") is table
    assert ops.fill_arrow_table(table, fill_columns=["list", "missing"], partition_by="missing") is table
    assert ops.fill_arrow_table(empty, partition_by="missing") is empty
    for column, seconds in [("ts", 0), ("ts", -1), ("day", 60), ("missing", 60)]:
        assert ops.resample_arrow_table(table, time_column=column, sampling_seconds=seconds) is table


@pytest.mark.parametrize("seconds", [1.0, "60", None, True])
def test_sampling_seconds_must_be_an_integer(seconds):
    with pytest.raises(TypeError, match="sampling_seconds"):
        ops.resample_arrow_table(pa.table({"ts": ticks([1])}), time_column="ts", sampling_seconds=seconds)


def test_bad_names_and_key_types_are_refused():
    maps = pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8()))
    table = pa.table([[1], [2], maps, pa.StructArray.from_arrays([maps], ["m"])], ["twice", "twice", "map", "deep"])
    with pytest.raises(ValueError, match="ambiguous"):
        ops.dedup_arrow_table(table, "twice")
    with pytest.raises(ValueError, match=r"\['absent'\].*'map'"):
        ops.dedup_arrow_table(table, "absent")
    for key in ["map", "deep"]:
        with pytest.raises(TypeError, match=key):
            ops.dedup_arrow_table(table, key)
    with pytest.raises(TypeError, match="fill_strategy"):
        ops.fill_arrow_table(table, fill_strategy=1)


def test_a_step_beyond_64_bits():
    table = pa.table({"ts": ticks([5, 9], "ns")})
    assert rows_of(ops.resample_arrow_table(table, time_column="ts", sampling_seconds=10**30)) == ["(0,)"]
    with pytest.raises(ValueError, match="earliest"):
        ops.resample_arrow_table(pa.table({"ts": ticks([-5], "ns")}), time_column="ts", sampling_seconds=10**30)


def test_dedup_streams_and_resample_waits_for_the_first_request():
    pulled = []

    def source():
        for number in range(3):
            pulled.append(number)
            yield pa.record_batch({"ts": ticks([number])})

    resampled = ops.resample_arrow_batches(source(), time_column="ts", sampling_seconds=60)
    unique = ops.dedup_arrow_batches(source(), "ts")
    assert pulled == []
    next(unique)
    assert pulled == [0]
    assert next(resampled).num_rows == 1


@pytest.mark.parametrize(
    ("op", "args", "idle"),
    [
        ("dedup", {"keys": "ts"}, {"keys": []}),
        ("resample", {"time_column": "ts", "sampling_seconds": 1}, {"time_column": "ts", "sampling_seconds": 0}),
    ],
)
def test_edges_of_the_batch_forms(op, args, idle):
    batch = pa.record_batch({"ts": ticks([1])})
    empty = batch.slice(0, 0)
    run = ON_BATCHES[op]
    assert list(run([None, "anything"], **idle)) == [None, "anything"]
    assert list(run([], **args)) == []
    assert list(run([None, batch, empty, batch], **args)) == [batch]
    assert [id(out) for out in run([empty, None, empty], **args)] == [id(empty)] * 2
    with pytest.raises(ValueError, match="different schemas"):
        list(run([batch, pa.record_batch({"ts": [1]})], **args))


def _distinct_rows(rows):
    return ops.dedup_arrow_table(pa.table({"k": pa.array(list(range(rows)) * 2)}), "k").num_rows


def test_a_forked_child_gets_threads_of_its_own():
    assert _distinct_rows(100_000) == 100_000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_distinct_rows, [100_000]).get(timeout=60) == 100_000


def test_importing_needs_no_pyspark():
    code = "import sys, pyyosegi, pyyosegi.spark; sys.exit('pyspark' in sys.modules or 'polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
