import math
import types

import pyarrow as pa
import pytest

from ops_support import rows_of
from pyyosegi.arrow.ops import upsert_arrow_batches, upsert_arrow_tabular

LEFT = pa.table({"k": [3, 1, 1, 2], "v": ["a", "b", "c", "d"]})
RIGHT = pa.table({"extra": [0, 0, 0, 0], "v": ["E", "F", "G", "H"], "k": pa.array([4, 2, 2, 4], pa.int8())})


@pytest.mark.parametrize("mode", ["append", "upsert", "merge", "overwrite", "auto", "ignore", "error_if_exists"])
def test_modes(mode):
    expected = list("abcdEH" if mode == "append" else "abcEFGH")
    table = upsert_arrow_tabular(LEFT, RIGHT, [types.SimpleNamespace(name="k")], mode)
    assert (table.schema, table["v"].to_pylist()) == (LEFT.schema, expected)
    batches = list(upsert_arrow_batches(LEFT.to_batches(1), RIGHT.to_batches(1), "k", mode))
    assert [batch["v"].to_pylist() for batch in batches] == [[value] for value in expected]


def test_the_result_is_of_the_kind_of_left_unless_capped():
    batch = LEFT.to_batches()[0]
    assert isinstance(upsert_arrow_tabular(batch, RIGHT, "k", "upsert"), pa.RecordBatch)
    by_rows = upsert_arrow_tabular(batch, RIGHT, "k", "upsert", row_size=2).to_batches()
    by_bytes = upsert_arrow_tabular(batch, RIGHT, "k", "upsert", byte_size=30).to_batches()
    assert max(piece.num_rows for piece in by_rows) == 2
    assert max(piece.nbytes for piece in by_bytes) <= 30
    assert pa.Table.from_batches(by_bytes)["v"].to_pylist() == list("abcEFGH")


def test_empty_sides():
    nothing = pa.Table.from_batches([], LEFT.schema)
    assert upsert_arrow_tabular(nothing, RIGHT, "k", "append").equals(RIGHT.select(["k", "v"]).cast(LEFT.schema))
    assert upsert_arrow_tabular(LEFT, nothing, "k", "upsert").equals(LEFT)
    assert list(upsert_arrow_batches([], [], "k", "upsert")) == []
    assert list(upsert_arrow_batches([], RIGHT.to_batches(), "k", "upsert")) == RIGHT.to_batches()


def test_streams_without_keys_are_concatenated_under_the_given_schema():
    schema = pa.schema({"v": pa.large_string()})
    batches = upsert_arrow_batches(LEFT.to_batches(), RIGHT.to_batches(), [], "upsert", schema=schema)
    assert pa.Table.from_batches(batches).equals(pa.table([list("abcdEFGH")], schema))


@pytest.mark.parametrize(
    ("right", "keys", "mode", "error"),
    [
        (RIGHT, "k", "sideways", ValueError),
        (RIGHT, [], "upsert", ValueError),
        (RIGHT, "extra", "upsert", ValueError),
        (RIGHT.drop_columns("k"), "k", "upsert", ValueError),
        (RIGHT.drop_columns("k").slice(0, 0), "k", "upsert", ValueError),
        (RIGHT.drop_columns("v"), "k", "upsert", KeyError),
        (RIGHT.to_pydict(), "k", "upsert", TypeError),
    ],
)
def test_refusals(right, keys, mode, error):
    with pytest.raises(error):
        upsert_arrow_tabular(LEFT, right, keys, mode)


def test_w19_null_and_nan_keys_match_with_a_list_payload_and_left_keeps_its_order():
    left = pa.table({"k": [None, math.nan, 0.0, 5.0], "v": [[1], [2], [3], [4]]})
    right = pa.table({"k": [-0.0, -math.nan, None], "v": [[7], [8], [9]]})
    expected = ["(5.0, [4])", "(-0.0, [7])", "(nan, [8])", "(None, [9])"]
    assert rows_of(upsert_arrow_tabular(left, right, "k", "upsert")) == expected
    batches = upsert_arrow_batches(left.to_batches(), right.to_batches(), "k", "upsert")
    assert rows_of(pa.Table.from_batches(batches)) == expected
    large = pa.table({"k": pa.arange(2_000_000, 0, -1)})
    assert upsert_arrow_tabular(large, pa.table({"k": [1]}), "k", "upsert").equals(large)
