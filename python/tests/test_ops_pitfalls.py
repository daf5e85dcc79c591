"""Inputs on which ygg 0.8.81, whose function names these operations share, goes wrong. Both engines run each."""

import math

import pyarrow as pa
import pytest

from ops_support import ON_ARROW, plain_rows, rechunk, rows_of, ticks
from pyyosegi.arrow import ops
from spark_support import ON_SPARK, in_microseconds, to_spark

MINUTE = {"time_column": "ts", "sampling_seconds": 60}


@pytest.fixture(params=["arrow", "spark"])
def check(request):
    def run(op, table, expected, **args):
        table, expected = in_microseconds(pa.table(table)), in_microseconds(pa.table(expected))
        if request.param == "arrow":
            out = ON_ARROW[op](table, **args)
            assert out.schema.equals(table.schema, check_metadata=True)
            assert rows_of(out) == rows_of(expected)
            return
        df = to_spark(request.getfixturevalue("spark"), table)
        out = ON_SPARK[op](df, **args)
        assert out.schema == df.schema
        assert sorted(rows_of(out.toArrow())) == sorted(rows_of(expected))

    return run


def series(*pairs, zone="UTC"):
    return {"ts": ticks([pair[0] for pair in pairs], zone=zone), "v": [pair[1] for pair in pairs]}


@pytest.mark.parametrize("zone", ["UTC", None])
def test_w1_w6_negative_timestamps_floor_with_or_without_a_zone(check, zone):
    table, expected = series((-61, 1), (-1, 2), (1, 3), zone=zone), series((-120, 1), (-60, 2), (0, 3), zone=zone)
    check("resample", table, expected, **MINUTE)


def test_w6_a_wall_clock_time_that_the_session_zone_skips(check):
    skipped = 1_772_937_000  # 2026-03-08 02:30, within the hour that daylight saving removes
    check("resample", series((skipped + 59, 1), zone=None), series((skipped, 1), zone=None), **MINUTE)


def test_w2_rows_of_a_partition_need_not_be_adjacent(check):
    groups = ["a", "b", "a", "b"]
    check("fill", {"g": groups, "v": [1, 2, None, None]}, {"g": groups, "v": [1, 2, 1, 2]}, partition_by=["g"])


def test_w3_w20_partitioned_resample_of_zoned_timestamps_by_a_bare_string(check):
    table = series((1, 1), (2, 2), (3, 3)) | {"sym": ["a", "b", "a"]}
    check("resample", table, series((0, 1), (0, 2)) | {"sym": ["a", "b"]}, partition_by="sym", **MINUTE)
    check("dedup", {"id": [1, 1]}, {"id": [1]}, keys="id")


def test_w4_the_first_row_wins_and_not_the_earliest(check):
    check("resample", series((50, 1), (10, 2)), series((0, 1)), **MINUTE)


def test_w5_the_first_row_wins_when_the_sort_spills(check):
    rows = range(20_000)
    table = {"g": [row % 50 for row in rows], "ts": ticks([59 - row % 60 for row in rows]), "v": list(map(str, rows))}
    expected = {"g": range(50), "ts": ticks([0] * 50), "v": list(map(str, range(50)))}
    check("resample", table, expected, partition_by=["g"], **MINUTE)


def test_w7_null_times_sort_last(check):
    check("fill", series((None, 9), (1, None), (2, 5)), series((1, None), (2, 5), (None, 9)), sort_by="ts")


@pytest.mark.parametrize(("strategy", "donor"), [("ffill", -1), ("bfill", 1)])
def test_w8_ties_keep_input_order_when_the_sort_spills(check, strategy, donor):
    rows = range(20_001)
    table = {"t": [0] * len(rows), "n": rows, "v": [None if row % 2 else row for row in rows]}
    expected = table | {"v": [row + donor * (row % 2) for row in rows]}
    check("fill", table, expected, sort_by="t", fill_strategy=strategy)


def test_w9_zeros_and_nans_are_equal_keys(check):
    check("dedup", {"k": [-0.0, 0.0, math.nan, -math.nan]}, {"k": [-0.0, math.nan]}, keys=["k"])
    keys = [math.nan, -math.nan, 0.0, -0.0]
    check("fill", {"k": keys, "v": [1, None, 2, None]}, {"k": keys, "v": [1, 1, 2, 2]}, partition_by=["k"])


@pytest.mark.parametrize("zone", ["UTC", None])
def test_w10_the_last_microsecond_snaps_exactly(check, zone):
    end = 253_402_300_800
    table = {"ts": pa.array([end * 10**6 - 1], pa.timestamp("us", zone))}
    check("resample", table, {"ts": ticks([end - 60], zone=zone)}, **MINUTE)


def test_w10_large_ticks_do_not_wrap():
    assert plain_rows(ops.resample_arrow_table(pa.table({"ts": ticks([10**13 + 1])}), **MINUTE)) == [(9999999999960,)]


def test_w11_w12_no_name_is_reserved_or_parsed(check):
    names = [
        "__ygg_idx__",
        "__ygg_order__",
        "__ygg_rn__",
        "__ygg_bucket__",
        "index",
        "rank",
        "c1",
        "a.b",
        ".b",
        "`",
        "x",
    ]
    table = {name: [1, None] for name in [*names, "X"]} | {"t.s": ticks([0, 60]), "k k": [0, 0]}
    filled = table | {name: [1, 1] for name in [*names, "X"]}
    check("fill", table, filled, sort_by="t.s", partition_by=["k k"])
    check("resample", table, filled, time_column="t.s", sampling_seconds=60)
    check("dedup", filled, pa.table(filled).slice(0, 1), keys=[".b", "a.b", "`", "X"])


@pytest.mark.parametrize("seconds", [0, 60])
def test_w13_the_strategy_is_checked_before_any_short_circuit(check, seconds):
    empty = {"ts": ticks([])}
    with pytest.raises(ValueError, match="'ffill', 'bfill'"):
        check("resample", empty, empty, time_column="ts", sampling_seconds=seconds, fill_strategy="x")
    with pytest.raises(ValueError, match="'ffill', 'bfill'"):
        ops.resample_arrow_batches([], time_column="ts", sampling_seconds=seconds, fill_strategy="x")


def test_w14_resample_sorts_even_with_nothing_to_fill(check):
    check("resample", {"ts": ticks([130, 10])}, {"ts": ticks([0, 120])}, **MINUTE)


@pytest.mark.parametrize("zone", ["UTC", None])
def test_w15_fields_keep_nullability_and_metadata(spark, zone):
    columns = {
        "ts": ticks([0, 60], zone=zone),
        "day": pa.array([1, 2], pa.date32()),
        "b": [True, False],
        "f": [1.0, 2.0],
    }
    fields = [field.with_nullable(False).with_metadata({"k": "v"}) for field in pa.table(columns).schema]
    table = pa.table(columns, pa.schema(fields, {"table": b"\xff"}))
    df = to_spark(spark, pa.table(columns, pa.schema([field.remove_metadata() for field in fields])))
    df = df.withMetadata("ts", {"k": "v"}).withMetadata("f", {"n": 1})
    assert not any(field.nullable for field in df.schema)
    for op, args in [("dedup", {"keys": "f"}), ("fill", {"sort_by": "ts"}), ("resample", MINUTE)]:
        assert ON_ARROW[op](table, **args).schema.equals(table.schema, check_metadata=True)
        assert ON_SPARK[op](df, **args).schema == df.schema


def test_w16_encoded_columns_behave_as_their_values():
    words = pa.chunked_array([pa.array(chunk).dictionary_encode() for chunk in (["z", "a"], ["a", "z"])])
    table = pa.table({"g": words, "v": pa.array(["p", "q", None, None], pa.string_view())})
    assert plain_rows(ops.fill_arrow_table(rechunk(table, 1), sort_by="g")) == [*[("a", "q")] * 2, *[("z", "p")] * 2]


def test_w18_bfill_uses_no_frame_that_is_recomputed_for_each_row(spark):
    df = to_spark(spark, pa.table(series((1, None))))
    plan = ON_SPARK["fill"](df, sort_by="ts", fill_strategy="bfill")._jdf.queryExecution().optimizedPlan().toString()
    assert "unboundedpreceding" in plan
    assert "unboundedfollowing" not in plan
