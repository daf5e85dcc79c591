import pyarrow as pa
import pytest

from ops_support import plain_rows, rows_of, ticks
from pyyosegi import ReadOptions
from spark_support import to_spark

TABLE = pa.table(
    {
        "g": ["b", "a", "b", "a", "a"],
        "ts": ticks([130, 70, 10, 75, 0], "us", "UTC"),
        "v": [None, None, 3, 4, 5],
        "unused": [0, 1, 2, 3, 4],
    }
)
RESAMPLE = {"columns": ["v", "ts", "g"], "time_column": "ts", "sampling_seconds": 60, "partition_by": ["g"]}
S = 10**6


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"columns": "v", "unique_by": [], "row_limit": 3}, [(None,), (None,), (3,)]),
        ({"columns": ["g", "v"], "unique_by": "g"}, [("b", None), ("a", None)]),
        (RESAMPLE, [(5, 0, "a"), (5, 60 * S, "a"), (3, 0, "b"), (3, 120 * S, "b")]),
        (RESAMPLE | {"unique_by": ["ts"]}, [(5, 0, "a"), (5, 60 * S, "a"), (3, 120 * S, "b")]),
        (RESAMPLE | {"unique_by": ["v"], "row_limit": 1}, [(5, 0, "a")]),
        (
            RESAMPLE | {"unique_by": ["ts"], "fill_strategy": None},
            [(None, 120 * S, "b"), (None, 60 * S, "a"), (3, 0, "b")],
        ),
        ({"row_limit": 0}, []),
    ],
)
def test_steps_run_in_order_on_every_kind_of_input(spark, options, expected):
    options = ReadOptions(**options)
    table = options.apply(TABLE)
    assert plain_rows(table) == expected
    assert pa.Table.from_batches(options.apply(iter(TABLE.to_batches(2))), table.schema).equals(table)
    assert options.apply(TABLE.to_reader(2)).read_all().equals(table)
    assert pa.Table.from_batches([options.apply(TABLE.to_batches()[0])]).equals(table)
    assert sorted(rows_of(options.apply(to_spark(spark, TABLE)).toArrow())) == sorted(rows_of(table))


def test_nothing_configured_changes_nothing(spark):
    for data in (TABLE, TABLE.to_batches(), to_spark(spark, TABLE)):
        assert ReadOptions(columns=[], unique_by=[], partition_by=["g"]).apply(data) is data


@pytest.mark.parametrize(
    "options",
    [{"columns": ["v"], "unique_by": ["g"]}, {"columns": ["absent"]}, {"row_limit": -1}, {"fill_strategy": "pad"}],
)
def test_refusals(options):
    with pytest.raises(ValueError):
        ReadOptions(**options).apply(TABLE)


def test_a_row_limit_stops_reading_the_stream():
    batches = iter(TABLE.to_batches(1))
    assert len(list(ReadOptions(row_limit=2).apply(batches))) == 2
    assert len(list(batches)) == 3
