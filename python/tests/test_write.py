import datetime
import decimal
import gzip
import io
import json
import os
import signal
import subprocess
import sys
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from polars.testing import assert_frame_equal

import pyyosegi
from io_support import python_rows, to_bytes
from test_ops_types import EVERY, layouts

TABLE = pa.table({"id": [1, 2], "name": ["a", None]})


@pytest.mark.parametrize("name", [name for name in EVERY if name != "extension"])
def test_every_type_comes_back_or_is_refused_before_a_file_exists(name, tmp_path):
    build, a, b = EVERY[name]
    for column in layouts(build, [b, None, a, a, b]):
        table = pa.table({"x": column})
        if "union" in name:
            with pytest.raises(pyyosegi.UnsupportedError):
                pyyosegi.write_table(table, tmp_path / "refused.yosegi")
            assert os.listdir(tmp_path) == []
            continue
        found = pyyosegi.read_table(io.BytesIO(to_bytes(table)))
        found.validate(full=True)
        assert (found.schema, found.to_pylist()) == (table.schema, table.to_pylist())


def test_nullability_metadata_and_an_empty_table_come_back():
    schema = pa.schema([pa.field("id", pa.int64(), False, {"unit": "個"})], {"owner": "sales"})
    for table in (pa.table([[1]], schema), schema.empty_table()):
        assert pyyosegi.read_table(io.BytesIO(to_bytes(table))).equals(table, check_metadata=True)


def test_frames_of_other_libraries():
    for data in (pl.DataFrame(TABLE), duckdb.from_arrow(TABLE), TABLE.to_batches()[0], TABLE.to_reader()):
        assert pyyosegi.read_table(io.BytesIO(to_bytes(data))).to_pydict() == TABLE.to_pydict()
    frame = pd.DataFrame({"v": [1.5, 2.5], "kind": pd.Categorical(["b", "a"])}, pd.Index([7, 9], name="key"))
    pd.testing.assert_frame_equal(pyyosegi.read_table(io.BytesIO(to_bytes(frame))).to_pandas(), frame)


LEVELS = ["low", "mid", "high"]


@pytest.mark.parametrize("ordered", [False, True])
def test_pandas_categories_come_back_from_a_directory(tmp_path, ordered):
    frames = [
        pd.DataFrame(
            {
                "level": pd.Categorical(values, LEVELS, ordered),
                "code": pd.Categorical([7] * len(values), [9, 7]),
                "at": pd.date_range("2026-01-01", periods=len(values), tz="Asia/Tokyo"),
            }
        )
        for values in ([], ["high", None, "low"] * 50, ["high"] * 40 + ["low"] * 40)
    ]
    for number, frame in enumerate(frames):
        pyyosegi.write_table(frame, tmp_path / f"{number}.yosegi")
    whole = pd.concat(frames, ignore_index=True)
    pd.testing.assert_frame_equal(pyyosegi.read_table(tmp_path).to_pandas(), whole)
    assert pyyosegi.read_schema(tmp_path / "0.yosegi").field("level").type.ordered == ordered
    high = pyyosegi.read_table(tmp_path, schema=pa.Schema.from_pandas(whole), filters=[("level", "=", "high")])
    pd.testing.assert_frame_equal(high.to_pandas(), whole[whole.level == "high"].reset_index(drop=True))


def test_ordered_categories_that_disagree_are_refused(tmp_path):
    first, second = (pa.table(pd.DataFrame({"c": pd.Categorical([name], ordered=True)})) for name in "ab")
    with pytest.raises(pyyosegi.UnsupportedError, match="categories of 'c'"):
        pyyosegi.write_table(pa.concat_tables([first, second]), tmp_path / "both.yosegi")
    pyyosegi.write_table(first, tmp_path / "1.yosegi")
    pyyosegi.write_table(second, tmp_path / "2.yosegi")
    with pytest.raises(pyyosegi.SchemaError, match="categories for 'c'"):
        pyyosegi.read_table(tmp_path)
    assert pyyosegi.read_table(tmp_path, schema=pa.schema({"c": pa.string()}))["c"].to_pylist() == ["a", "b"]


def test_a_polars_frame_comes_back_and_can_be_filtered():
    frame = pl.DataFrame(
        {
            "level": pl.Series(["high", "low", None], dtype=pl.Enum(LEVELS)),
            "kind": pl.Series(["x", "y", "x"], dtype=pl.Categorical),
            "text": ["a", "a text that is too long for a view to hold", None],
            "nested": [{"tags": ["t"]}, None, {"tags": []}],
        }
    )
    file = io.BytesIO(to_bytes(frame))
    assert_frame_equal(pyyosegi.scan_polars(file).collect(), frame)
    assert_frame_equal(pyyosegi.scan_polars(file).filter(pl.col("level") > "mid").collect(), frame.head(1))
    for filters in ([("text", "in", ["a"])], [("level", "=", "high")], pc.utf8_length(pc.field("text")) == 1):
        assert_frame_equal(pl.DataFrame(pyyosegi.read_table(file, filters=filters)), frame.head(1))


def test_records_from_numpy_and_pandas():
    sink = io.BytesIO()
    values = [np.float32(1.5), np.bool_(True), np.uint64(7), np.arange(2), pd.NaT]
    pyyosegi.write_records([{"v": value} for value in values], sink)
    assert pyyosegi.variant_to_python(pyyosegi.read_table(sink)["v"]) == [1.5, True, 7, [0, 1], None]
    with pytest.raises(TypeError, match="datetime64"):
        pyyosegi.write_records([{"v": np.datetime64(1, "ns")}], io.BytesIO())


def test_compression_is_honoured_and_bad_options_are_refused(tmp_path):
    table = pa.table({"text": [f"row {row} of a very regular table" for row in range(5000)]})
    files = {name: to_bytes(table, compression=name) for name in (None, "zstd", "gzip", "snappy", "lz4")}
    assert len(set(map(len, files.values()))) == len(files)
    assert max(files, key=lambda name: len(files[name])) is None
    assert all(pyyosegi.read_table(io.BytesIO(data)).equals(table) for data in files.values())
    for bad in ({"compression": "zip"}, {"options": {"blok.size": 1}}, {"options": {"column.encrypt.setting": {}}}):
        with pytest.raises(pyyosegi.YosegiError):
            pyyosegi.write_table(table, tmp_path / "bad.yosegi", **bad)
    assert os.listdir(tmp_path) == []


@pytest.fixture(params=["local", "through pyarrow.fs"])
def target(request, tmp_path):
    if request.param == "local":
        return {"where": tmp_path / "t.yosegi"}
    return {"where": "t.yosegi", "filesystem": pa.fs.SubTreeFileSystem(str(tmp_path), pa.fs.LocalFileSystem())}


def test_a_file_is_replaced_only_on_request_and_only_when_complete(target, tmp_path):
    def failing():
        yield from TABLE.to_batches()
        raise KeyboardInterrupt

    pyyosegi.write_table(TABLE, **target)
    with pytest.raises(FileExistsError):
        pyyosegi.write_table(TABLE.slice(1), **target)
    with pytest.raises(KeyboardInterrupt):
        pyyosegi.write_table(pa.RecordBatchReader.from_batches(TABLE.schema, failing()), overwrite=True, **target)
    with pytest.raises(pyyosegi.InvalidInputError):
        pyyosegi.write_json(io.BytesIO(b"{}\n{"), overwrite=True, **target)
    with pyyosegi.YosegiWriter(schema=TABLE.schema, overwrite=True, **target) as writer:
        writer.write_table(TABLE.slice(1))
        assert pyyosegi.read_table(tmp_path).equals(TABLE)
    assert os.listdir(tmp_path) == ["t.yosegi"]
    assert pyyosegi.read_table(tmp_path).equals(TABLE.slice(1))


def test_a_writer_that_fails_or_is_forgotten_leaves_nothing(target, tmp_path):
    with pytest.raises(ZeroDivisionError), pyyosegi.YosegiWriter(schema=TABLE.schema, **target) as writer:
        writer.write_table(TABLE)
        raise ZeroDivisionError
    with pytest.raises(ValueError, match="not written"):
        writer.close()
    pyyosegi.YosegiWriter(schema=TABLE.schema, **target).write_table(TABLE)
    assert os.listdir(tmp_path) == []


def test_a_writer_refuses_another_schema_and_goes_on(tmp_path):
    with pyyosegi.YosegiWriter(tmp_path / "t.yosegi", TABLE.schema) as writer:
        with pytest.raises(ValueError, match="schema"):
            writer.write_table(TABLE.select(["id"]))
        writer.write_batch(TABLE.to_batches()[0])
    assert pyyosegi.read_table(tmp_path).equals(TABLE)


FULL_DISK = """
import resource, signal, sys, pyarrow as pa, pyarrow.compute as pc, pyyosegi
signal.signal(signal.SIGXFSZ, signal.SIG_DFL if sys.argv[2] == "killed" else signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    pyyosegi.write_table(pa.table({"x": pc.random(100_000)}), sys.argv[1], overwrite=True)
except OSError as error:
    sys.exit(error.errno)
"""


@pytest.mark.parametrize(("ending", "status"), [("refused", 27), ("killed", -signal.SIGXFSZ)])
def test_a_full_disk_or_a_kill_leaves_the_earlier_file(tmp_path, ending, status):
    pyyosegi.write_table(TABLE, tmp_path / "t.yosegi")
    command = [sys.executable, "-B", "-c", FULL_DISK, tmp_path / "t.yosegi", ending]
    assert subprocess.run(command, check=False).returncode == status
    assert pyyosegi.read_table(tmp_path).equals(TABLE)


def test_a_sink_that_takes_a_few_bytes_at_a_time():
    class Narrow(io.BytesIO):
        def write(self, data):
            return super().write(data[:5])

    sink = Narrow()
    pyyosegi.write_table(TABLE, sink)
    assert pyyosegi.read_table(sink).equals(TABLE)


MIXED = [
    1,
    -(2**63),
    2**70,
    1.0,
    "text",
    True,
    None,
    b"\x00\xff",
    [],
    {},
    [1, "a", None, [2.5]],
    {"😀": 1, "Ａ": {"deep": None}},
    decimal.Decimal("-12.30"),
    datetime.date(1960, 2, 29),
    datetime.time(1, 2, 3, 4),
    datetime.datetime(2026, 1, 2, 3, 4, 5, 6),
    datetime.datetime(2026, 1, 2, 3, 4, 5, 6, datetime.UTC),
    uuid.UUID(int=7),
]


def test_records_of_mixed_types_keep_their_values_and_types():
    sink = io.BytesIO()
    pyyosegi.write_records(({"v": value} for value in MIXED), sink)
    found = pyyosegi.variant_to_python(pyyosegi.read_table(sink)["v"])
    assert found == MIXED
    assert [type(value) for value in found] == [decimal.Decimal if value == 2**70 else type(value) for value in MIXED]


def test_records_of_one_shape_become_plain_columns():
    tokyo = datetime.timezone(datetime.timedelta(hours=9))
    records = [
        {
            "n": row,
            "at": datetime.datetime(2026, 1, 1, tzinfo=tokyo),
            "day": datetime.date(2026, 1, 1),
            "s": {"xs": [0.5]},
        }
        for row in range(25_000)
    ]
    sink = io.BytesIO()
    pyyosegi.write_records(records, sink)
    assert pyyosegi.read_table(sink).to_pylist() == records


def cycle():
    record = {}
    record["self"] = record
    return record


@pytest.mark.parametrize(
    ("record", "error"),
    [
        ({"v": {1, 2}}, TypeError),
        ({1: "v"}, TypeError),
        ([1], TypeError),
        ({"v": "\ud800"}, ValueError),
        (cycle(), pyyosegi.LimitError),
    ],
    ids=["set", "number as key", "not a dict", "lone surrogate", "cycle"],
)
def test_bad_records_are_refused(tmp_path, record, error):
    with pytest.raises(error):
        pyyosegi.write_records([{"v": 1}, record], tmp_path / "t.yosegi")
    assert os.listdir(tmp_path) == []


def test_json_files(tmp_path):
    rows = [{"id": 1, "v": {"status": 200}}, {"id": 2, "v": {"status": "timeout"}}]
    (tmp_path / "lines.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    (tmp_path / "array.json").write_text(json.dumps(rows, indent=2), encoding="utf-16")
    pyyosegi.write_json([tmp_path / "lines.jsonl.gz", tmp_path / "array.json"], tmp_path / "t.yosegi")
    table = pyyosegi.read_table(tmp_path / "t.yosegi")
    assert python_rows(table) == rows * 2
    assert pyyosegi.variant_to_json(table.flatten()["v.status"].slice(1, 2)).to_pylist() == ['"timeout"', "200"]
    with pytest.raises(pyyosegi.InvalidInputError, match="line 2"):
        pyyosegi.write_json(io.BytesIO(b'{}\n{"a": }\n'), io.BytesIO())


def test_a_variant_column_is_written_back_as_a_variant():
    sink = io.BytesIO()
    pyyosegi.write_records([{"v": 1}, {"v": ["x"]}, {}], sink)
    copy = pyyosegi.read_table(io.BytesIO(to_bytes(pyyosegi.read_table(sink))))
    assert python_rows(copy) == [{"v": 1}, {"v": ["x"]}, {"v": None}]
    with pytest.raises(TypeError, match="variant"):
        pyyosegi.variant_to_python(TABLE["id"])
    for convert in (pyyosegi.variant_to_python, pyyosegi.variant_to_json):
        with pytest.raises(pyyosegi.InvalidInputError):
            convert(pa.array([{"metadata": b"\x01\x00\x00", "value": b"\x02\x09"}]))
