import datetime

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pyyosegi
from pyyosegi import _partitioned

SALES = pa.table(
    {
        "n": [0, 1, 2, 3, 4],
        "year": pa.array([2025, 2026, 2025, None, 2026], pa.int32()),
        "shop": ["a/b", "../..", "a/b", "é %+=", None],
    }
)


def directories(root):
    return sorted({str(path.parent.relative_to(root)) for path in root.rglob("*") if path.is_file()})


def test_directories_are_those_of_parquet_and_read_back(tmp_path):
    pyyosegi.write_to_dataset(SALES, tmp_path / "yosegi", ["year", "shop"])
    pq.write_to_dataset(SALES, tmp_path / "parquet", ["year", "shop"])
    assert directories(tmp_path / "yosegi") == sorted(
        name.replace("%C3%A9", "é") for name in directories(tmp_path / "parquet")
    )
    assert pyyosegi.read_table(tmp_path / "yosegi").sort_by("n").equals(SALES)
    assert pyyosegi.read_table(tmp_path / "yosegi", columns=["year"])["year"].to_pylist() == [
        2025,
        2025,
        2026,
        2026,
        None,
    ]
    assert pyyosegi.read_table(tmp_path / "yosegi", partitioning=None).column_names == ["n"]


def test_a_pruned_file_is_not_read(tmp_path):
    pyyosegi.write_to_dataset(SALES, tmp_path, "year")
    schema = pyyosegi.read_schema(tmp_path)
    for path in tmp_path.glob("year=2025/*"):
        path.write_text("No longer a Yosegi file.")
    table = pyyosegi.read_table(tmp_path, schema=schema, columns=["n"], filters=[("year", ">", 2025), ("n", "<", 4)])
    assert table.to_pydict() == {"n": [1]}
    lazy = pyyosegi.scan_polars(tmp_path, schema=schema)
    assert lazy.filter(pl.col("year") == 2026).collect()["n"].to_list() == [1, 4]


def test_partition_types_come_from_a_schema(tmp_path):
    table = pa.table({"n": [1], "day": [datetime.date(2026, 1, 2)], "code": ["007"]})
    pyyosegi.write_to_dataset(table, tmp_path, ["day", "code"])
    assert pyyosegi.read_table(tmp_path, schema=table.schema).equals(table)
    assert pyyosegi.read_table(tmp_path, partitioning=table.drop_columns("n").schema).equals(table)


def test_a_partition_that_is_also_stored_is_refused(tmp_path):
    pyyosegi.write_to_dataset(SALES, tmp_path / "year=1")
    with pytest.raises(pyyosegi.SchemaError, match="conflicts with a Yosegi data column: year"):
        pyyosegi.read_table(tmp_path)


def test_existing_data(tmp_path):
    def numbers():
        return sorted(pyyosegi.read_table(tmp_path)["n"].to_pylist())

    pyyosegi.write_to_dataset(SALES, tmp_path, "year", existing_data_behavior="error")
    with pytest.raises(FileExistsError):
        pyyosegi.write_to_dataset(SALES, tmp_path, "year", existing_data_behavior="error")
    pyyosegi.write_to_dataset(SALES.slice(0, 2), tmp_path, "year")
    assert numbers() == [0, 0, 1, 1, 2, 3, 4]
    pyyosegi.write_to_dataset(SALES.slice(4), tmp_path, "year", existing_data_behavior="delete_matching")
    assert numbers() == [0, 0, 2, 3, 4]


def test_a_stream_is_written_in_rounds_and_a_failure_takes_them_back(tmp_path, monkeypatch):
    def failing():
        yield from SALES.to_batches(2)
        raise ZeroDivisionError

    monkeypatch.setattr(_partitioned, "_BYTES_PER_ROUND", 1)
    assert len(pyyosegi.write_to_dataset(SALES.to_reader(2), tmp_path, "year")) == 5
    with pytest.raises(ZeroDivisionError):
        stream = pa.RecordBatchReader.from_batches(SALES.schema, failing())
        pyyosegi.write_to_dataset(stream, tmp_path, "year", existing_data_behavior="delete_matching")
    assert pyyosegi.read_table(tmp_path, schema=SALES.schema).sort_by("n").equals(SALES)


@pytest.mark.parametrize("keys", [["absent"], ["n", "_hidden"], ["_hidden"]])
def test_bad_partition_columns(tmp_path, keys):
    with pytest.raises(ValueError):
        pyyosegi.write_to_dataset(pa.table({"n": [1], "_hidden": [1]}), tmp_path, keys)
