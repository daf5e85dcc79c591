import datetime
import decimal

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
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


@pytest.mark.parametrize(
    "key",
    [
        pa.array(["007", "7", ""]),
        pa.array([None, None, None], pa.string()),
        pa.array([2**40, -1, None]),
        pa.array([True, False, None]),
        pa.array([1.5, 1e300, 0.1]),
        pa.array([0, -1, 20_000], pa.date32()),
        pa.array([0, 1, None], pa.timestamp("us", "Asia/Tokyo")),
        pa.array([0, 1, None], pa.timestamp("ns")),
        pa.array([0, 1, None], pa.time32("s")),
    ],
    ids=lambda key: str(key.type),
)
def test_partition_values_come_back_with_their_types(tmp_path, key):
    table = pa.table({"n": [0, 1, 2], "k/ =é.": key})
    pyyosegi.write_to_dataset(table, tmp_path, "k/ =é.")
    assert pyyosegi.read_table(tmp_path).sort_by("n").equals(table, check_metadata=True)
    first = pc.field(("k/ =é.",)) == key[0]
    assert pyyosegi.read_table(tmp_path, filters=first).equals(table.filter(first))
    pyyosegi.write_to_dataset(table.append_column("new", table["n"]), tmp_path, "k/ =é.")
    assert pyyosegi.read_schema(tmp_path).field("k/ =é.").type == key.type


def test_a_decimal_partition_reads_as_its_text(tmp_path):
    pyyosegi.write_to_dataset(pa.table({"n": [1], "k": [decimal.Decimal("1.50")]}), tmp_path, "k")
    assert pyyosegi.read_table(tmp_path)["k"].to_pylist() == ["1.50"]


def test_a_polars_frame_is_partitioned_by_text_and_by_category(tmp_path):
    frame = pl.DataFrame({"v": ["x", "y"], "a": ["1", "2"], "b": pl.Series(["p", "q"], dtype=pl.Categorical)})
    pyyosegi.write_to_dataset(frame, tmp_path, ["a", "b"])
    assert pyyosegi.read_table(tmp_path, filters=[("a", "=", "2"), ("v", "=", "y")]).to_pylist() == frame[1].to_dicts()
    found = pyyosegi.scan_polars(tmp_path).filter(pl.col("b") == "q", pl.col("v") == "y").collect()
    assert found.to_dicts() == frame[1].to_dicts()


@pytest.mark.parametrize(("value", "error"), [(b"\xff", TypeError), ("__HIVE_DEFAULT_PARTITION__", ValueError)])
def test_values_that_a_directory_name_would_change_are_refused(tmp_path, value, error):
    with pytest.raises(error, match="cannot partition by 'k'"):
        pyyosegi.write_to_dataset(pa.table({"n": [1], "k": [value]}), tmp_path, "k")


def test_partition_types_come_from_a_schema(tmp_path):
    table = pa.table({"n": [1], "day": [datetime.date(2026, 1, 2)], "code": ["007"]})
    pyyosegi.write_to_dataset(table.select(["n"]), tmp_path / "day=2026-01-02" / "code=007")
    assert pyyosegi.read_table(tmp_path).to_pylist() == [{"n": 1, "day": "2026-01-02", "code": 7}]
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
