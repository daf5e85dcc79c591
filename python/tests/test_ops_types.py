"""Every Arrow type as payload, as a key and as a column to fill."""

import datetime
import decimal
import uuid

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from pyyosegi.arrow import ops


class Unregistered(pa.ExtensionType):
    def __init__(self):
        super().__init__(pa.int16(), "tests.unregistered")

    def __arrow_ext_serialize__(self):
        return b"\xff is not UTF-8"

    @classmethod
    def __arrow_ext_deserialize__(cls, storage_type, serialized):
        return cls()


def typed(data_type):
    return lambda values: pa.array(values, data_type)


def run_ends(values):
    return pc.run_end_encode(pa.array(values, pa.string()), run_end_type=pa.int16())


DECIMALS = decimal.Decimal("-1.5"), decimal.Decimal("2.5")
LONG = "a" * 40, "a" * 40 + "b"
# A function that builds the array, and two values in ascending order.
FLAT = {
    **{str(t): (typed(t), 1, 200) for t in [pa.uint8(), pa.uint16(), pa.int16(), pa.uint32(), pa.uint64()]},
    **{str(t): (typed(t), -1.5, 2.0) for t in [pa.float16(), pa.float32()]},
    **{str(t): (typed(t), *DECIMALS) for t in [pa.decimal32(5, 1), pa.decimal64(12, 1), pa.decimal128(9, 1)]},
    **{str(t): (typed(t), *DECIMALS) for t in [pa.decimal128(38, 1), pa.decimal256(60, 1)]},
    **{str(t): (typed(t), *LONG) for t in [pa.large_string(), pa.string_view()]},
    **{
        str(t): (typed(t), b"a\x00", b"b\xff") for t in [pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2)]
    },
    **{str(t): (typed(t), datetime.date(1960, 1, 1), datetime.date(2020, 1, 1)) for t in [pa.date32(), pa.date64()]},
    **{str(t): (typed(t), datetime.time(1), datetime.time(2)) for t in [pa.time32("s"), pa.time64("us")]},
    "duration": (typed(pa.duration("ms")), datetime.timedelta(-1), datetime.timedelta(1)),
    "interval": (typed(pa.month_day_nano_interval()), pa.MonthDayNano([1, 1, 1]), pa.MonthDayNano([2, 2, 2])),
    "dictionary": (typed(pa.dictionary(pa.int8(), pa.string())), "a", "b"),
    "run ends": (run_ends, "a", "b"),
    "uuid": (typed(pa.uuid()), uuid.UUID(int=1), uuid.UUID(int=2**127)),
    "extension": (lambda values: Unregistered().wrap_array(pa.array(values, pa.int16())), 1, 2),
}
NESTED_KEYS = {
    **{
        str(t): (typed(t), [1, None], [1, 0])
        for make in [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]
        for t in [make(pa.int8())]
    },
    "fixed list": (typed(pa.list_(pa.int8(), 2)), [1, None], [1, 0]),
    "struct": (typed(pa.struct({"a": pa.string(), "b": pa.string()})), {"a": "x", "b": ""}, {"a": "", "b": "x"}),
    "list of dictionary": (typed(pa.list_(pa.dictionary(pa.int8(), pa.string()))), ["a"], ["b", "a"]),
}


def union(mode):
    def build(values):
        kinds = pa.array([isinstance(value, str) for value in values]).cast(pa.int8())
        numbers = pa.array([None if isinstance(value, str) else value for value in values], pa.int8())
        words = pa.array([value if isinstance(value, str) else None for value in values], pa.string())
        if mode == "sparse":
            return pa.UnionArray.from_sparse(kinds, [numbers, words])
        return pa.UnionArray.from_dense(kinds, pa.array(range(len(values)), pa.int32()), [numbers, words])

    return build


PAYLOAD_ONLY = {
    "map": (typed(pa.map_(pa.string(), pa.int8())), [("a", 1)], [("b", None)]),
    "sparse union": (union("sparse"), 1, "x"),
    "dense union": (union("dense"), 1, "x"),
    "null": (typed(pa.null()), None, None),
}
EVERY = FLAT | NESTED_KEYS | PAYLOAD_ONLY


def layouts(build, values):
    """Whole, sliced, and in chunks that were built apart and so share no dictionary."""
    yield build(values)
    yield build([values[-1], *values, values[0]]).slice(1, len(values))
    yield pa.chunked_array([build(values[:2]), build([values[0], *values[2:]]).slice(1)])


def checked(out, table, column="x"):
    assert out.schema.equals(table.schema, check_metadata=True)
    out.validate(full=True)
    return out[column].to_pylist()


@pytest.mark.parametrize("name", EVERY)
def test_payload(name):
    build, a, b = EVERY[name]
    for column in layouts(build, [b, None, a, a, b]):
        table = pa.table({"k": [2, 1, 2, 0, 3], "x": column, "v": [1, None, 2, 3, None]})
        assert checked(ops.dedup_arrow_table(table, "k"), table) == [b, None, a, b]
        assert checked(ops.fill_arrow_table(table, sort_by="k", fill_columns="v"), table) == [a, None, b, a, b]


@pytest.mark.parametrize("name", FLAT | NESTED_KEYS)
def test_key(name):
    build, a, b = EVERY[name]
    for column in layouts(build, [b, None, a, b, None, a]):
        table = pa.table({"x": column, "v": [1, 2, 3, None, None, None]})
        assert checked(ops.dedup_arrow_table(table, "x"), table) == [b, None, a]
        assert checked(pa.Table.from_batches(ops.dedup_arrow_batches(table.to_batches(), "x")), table) == [b, None, a]
        assert checked(ops.fill_arrow_table(table, partition_by="x"), table, "v") == [1, 2, 3, 1, 2, 3]
        if name in FLAT:
            assert checked(ops.fill_arrow_table(table, sort_by="x"), table) == [a, a, b, b, None, None]


@pytest.mark.parametrize("name", EVERY)
def test_fill(name):
    build, a, b = EVERY[name]
    values = [None, b, None, a, None]
    for column in layouts(build, values):
        table = pa.table({"x": column})
        assert checked(ops.fill_arrow_table(table), table) == ([None, b, b, a, a] if name in FLAT else values)


def test_a_dictionary_with_repeated_and_null_entries_is_its_values():
    column = pa.DictionaryArray.from_arrays(pa.array([0, 1, 2, None, 3], pa.int8()), ["a", "a", None, "b"])
    assert ops.dedup_arrow_table(pa.table({"x": column}), "x")["x"].to_pylist() == ["a", None, "b"]
    assert ops.fill_arrow_table(pa.table({"x": column}))["x"].to_pylist() == ["a", "a", "a", "a", "b"]


def test_a_chunk_of_nulls_with_an_empty_dictionary():
    build = FLAT["dictionary"][0]
    for chunks in ([build([None, None])], [build([None]), build(["a"]), build([None])]):
        table = pa.table({"x": pa.chunked_array(chunks)})
        assert ops.dedup_arrow_table(table, "x")["x"].to_pylist() == [None, "a"][: len(chunks)]


@pytest.mark.parametrize("nested", [False, True])
def test_dictionaries_that_together_overflow_their_key_type(nested):
    data_type = pa.dictionary(pa.int8(), pa.string())
    words = [[str(number)] if nested else str(number) for number in range(300)]
    chunks = [
        pa.array(words[start : start + 100], pa.list_(data_type) if nested else data_type) for start in (0, 100, 200)
    ]
    table = pa.table({"x": pa.chunked_array(chunks), "k": [number % 7 for number in range(300)], "v": [None] * 300})
    expected = [words[number] for number in sorted(range(300), key=lambda number: number % 7)]
    assert checked(ops.fill_arrow_table(table, sort_by="k"), table) == expected


def test_run_ends_too_narrow_for_the_whole_table():
    column = pa.chunked_array([run_ends([word] * 30_000) for word in "ab"])
    table = pa.table({"x": column, "k": range(60_000, 0, -1)})
    assert checked(ops.fill_arrow_table(table, sort_by="k"), table) == ["b"] * 30_000 + ["a"] * 30_000


def test_a_variant_is_filled_as_on_spark():
    storage = pa.struct([pa.field("metadata", pa.binary(), False), pa.field("value", pa.binary(), False)])
    field = pa.field("x", storage, metadata={"ARROW:extension:name": "arrow.parquet.variant"})
    value = {"metadata": b"\x01\x00\x00", "value": b"\x04"}
    table = pa.table([pa.array([value, None], storage)], pa.schema([field]))
    assert checked(ops.fill_arrow_table(table), table) == [value, value]
