import gzip
import io
import multiprocessing
import signal
import threading

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs as pafs
import pyarrow.parquet as pq
import pytest

import pyyosegi
from io_support import CountingFile, to_bytes
from ops_support import ticks

NESTED = pa.table(
    {
        "id": [1, 2, 3],
        "user": [{"name": "a", "home": {"city": "x", "zip": 1}}, None, {"name": None, "home": None}],
        "items": [[{"sku": "s", "qty": 1}], [], None],
        "a.b": [1.5, None, 2.5],
    }
)


@pytest.fixture
def path(tmp_path):
    pyyosegi.write_table(NESTED, tmp_path / "nested.yosegi")
    return tmp_path / "nested.yosegi"


class ShortReads(io.BytesIO):
    def read(self, size=-1):
        return super().read(min(size, 7))


def test_every_kind_of_source(path):
    data = path.read_bytes()
    with (
        path.open("rb") as opened,
        pa.memory_map(str(path)) as mapped,
        gzip.open(io.BytesIO(gzip.compress(data))) as zipped,
    ):
        files = [opened, mapped, zipped, io.BytesIO(data), ShortReads(data), pa.py_buffer(data)]
        for source in [path, str(path), path.as_uri(), path.parent, [path], [path.parent], *files]:
            assert pyyosegi.read_table(source).equals(NESTED)
        assert not opened.closed
    subtree = pafs.SubTreeFileSystem(str(path.parent), pafs.LocalFileSystem())
    assert pyyosegi.read_table(path.name, filesystem=subtree).equals(NESTED)
    assert pyyosegi.read_table([io.BytesIO(data), path], use_threads=False).equals(pa.concat_tables([NESTED] * 2))


@pytest.mark.parametrize("columns", [["a.b", "id"], ["user.home.city", "id"], ["user.home", "user.name"], []])
def test_columns_give_what_parquet_gives(path, tmp_path, columns):
    pq.write_table(NESTED, tmp_path / "_nested.parquet")
    expected = pq.read_table(tmp_path / "_nested.parquet", columns=columns)
    table = pyyosegi.read_table(path, columns=columns)
    assert (table.num_rows, table.schema, table.to_pydict()) == (3, expected.schema, expected.to_pydict())


def test_a_file_keeps_the_structs_around_a_path(path):
    table = pyyosegi.YosegiFile(path).read(["items.qty", ("user", "home", "zip")])
    assert table.to_pydict() == {
        "items": [[{"qty": 1}], [], None],
        "user": [{"home": {"zip": 1}}, None, {"home": None}],
    }


def test_a_filter_may_use_what_the_columns_leave_out(path):
    table = pyyosegi.YosegiFile(path).read(["user.name"], filters=ds.field("user", "home", "zip") == 1)
    assert table.to_pylist() == [{"user": {"name": "a"}}]
    assert pyyosegi.read_table(path, columns=[], filters=[("id", ">", 1)]).num_rows == 2


def test_only_the_requested_columns_are_read():
    noise = pa.compute.random(200_000, initializer=1)
    file = CountingFile(
        to_bytes(pa.table({"s": pa.StructArray.from_arrays([noise, pa.repeat(1, len(noise))], ["big", "small"])}))
    )
    assert pyyosegi.read_table(file, columns=["s.small"]).num_rows == len(noise)
    assert file.bytes_read < len(file.getvalue()) / 5


def test_schemas_merge_across_files_in_order(tmp_path):
    pyyosegi.write_table(pa.table({"n": pa.array([1], pa.int32())}), tmp_path / "a.yosegi")
    pyyosegi.write_table(pa.table({"s": ["x"], "n": [2**40]}), tmp_path / "b.yosegi")
    (tmp_path / "_SUCCESS").write_text("skipped")
    assert pyyosegi.read_schema(tmp_path) == pa.schema({"n": pa.int64(), "s": pa.string()})
    assert pyyosegi.read_table(tmp_path).to_pydict() == {"n": [1, 2**40], "s": [None, "x"]}
    assert pyyosegi.read_table([tmp_path / "b.yosegi", tmp_path / "a.yosegi"])["n"].to_pylist() == [2**40, 1]
    pyyosegi.write_table(pa.table({"n": ["text"]}), tmp_path / "c.yosegi")
    with pytest.raises(pyyosegi.SchemaError, match=r"Incompatible Yosegi schemas.*c\.yosegi"):
        pyyosegi.read_table(tmp_path)
    table = pyyosegi.read_table(tmp_path, options={"yosegi.schema.conflicts": "variant"})
    assert pyyosegi.variant_to_python(table["n"]) == [1, 2**40, "text"]


def test_many_files_keep_their_order(tmp_path):
    for number in range(40):
        pyyosegi.write_table(pa.table({"n": [number] * 5}), tmp_path / f"{number:02}.yosegi")
    assert pyyosegi.read_table(tmp_path)["n"].to_pylist() == sorted([*range(40)] * 5)
    batches = pyyosegi.read_batches(tmp_path, batch_size=1)
    assert [batch["n"].to_pylist() for batch in batches] == sorted([[number] for number in range(40)] * 5)


def test_a_schema_chooses_the_types(path):
    schema = pa.schema({"id": pa.string(), "absent": pa.int8()})
    assert pyyosegi.read_table(path, schema=schema).equals(pa.table([["1", "2", "3"], pa.nulls(3, pa.int8())], schema))
    with pytest.raises(pyyosegi.SchemaError) as raised:
        pyyosegi.read_table(path, schema=pa.schema({"a.b": pa.int64()}))
    assert (raised.value.file, raised.value.column) == (str(path), "a.b")


@pytest.mark.parametrize("keyword", ["read_options", "options"])
def test_w17_read_table_applies_read_options(keyword):
    data = to_bytes(pa.table({"ts": ticks([50, 10, 70, 130]), "v": [1, 2, None, 4], "x": [0] * 4}))

    def values(**fields):
        return pyyosegi.read_table(io.BytesIO(data), **{keyword: pyyosegi.ReadOptions(columns=["v", "ts"], **fields)})[
            "v"
        ].to_pylist()

    assert values(time_column="ts", sampling_seconds=60, row_limit=2) == [1, 1]
    assert values(time_column="ts", sampling_seconds=60, unique_by="v") == [1, 4]
    assert values(row_limit=3) == [1, 2, None]


def test_file_metadata_and_batches():
    table = pa.table({"n": pa.arange(0, 1000)})
    data = to_bytes(table, options={"record.writer.max.rows": 300})
    with pyyosegi.YosegiFile(io.BytesIO(data)) as file:
        assert file.metadata == pyyosegi.FileMetadata(1000, 1, len(data), ())
        batches = list(file.iter_batches(128))
        assert max(batch.num_rows for batch in batches) == 128
        assert pa.Table.from_batches(batches).equals(table)
        assert pa.table(file).equals(table)
    with pytest.raises(ValueError, match="closed"):
        file.read()


class StreamOnly:
    def __init__(self, source):
        self.__arrow_c_stream__ = source.__arrow_c_stream__


def test_data_crosses_as_a_c_stream_and_pyarrow_copies_none(tmp_path):
    table, path = pa.table({"x": pa.compute.random(200_000)}), tmp_path / "random.yosegi"
    pyyosegi.write_table(StreamOnly(table), path)
    with pyyosegi.YosegiFile(path) as file:
        for source in (file, pyyosegi.read_batches(path)):
            before = pa.default_memory_pool().total_bytes_allocated()
            streamed = pa.RecordBatchReader.from_stream(StreamOnly(source)).read_all()
            assert pa.default_memory_pool().total_bytes_allocated() - before < table.nbytes / 100
            assert streamed.equals(table)


def test_errors_name_their_cause(path, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        pyyosegi.read_table(tmp_path / "absent.yosegi")
    with pytest.raises(pyyosegi.SchemaError, match=r"user\.age"):
        pyyosegi.read_table(path, columns=["user.age"])
    with pytest.raises(pyyosegi.InvalidInputError, match="moed"):
        pyyosegi.read_table(path, options={"moed": "PERMISSIVE"})
    with pytest.raises(TypeError, match="binary"):
        pyyosegi.read_table(io.StringIO("text"))
    (tmp_path / "empty").mkdir()
    with pytest.raises(FileNotFoundError, match="no data file"):
        pyyosegi.read_table(tmp_path / "empty")
    (tmp_path / "notes.txt").write_text("This is not a Yosegi file, however long it goes on.")
    with pytest.raises(pyyosegi.CorruptFileError, match=r"notes\.txt"):
        pyyosegi.read_table(tmp_path)


def test_an_exception_of_the_file_object_comes_through(path):
    class Unplugged(io.BytesIO):
        def read(self, size=-1):
            if size:
                raise ConnectionResetError("unplugged")
            return b""

    with pytest.raises(ConnectionResetError, match="unplugged"):
        pyyosegi.read_table(Unplugged(path.read_bytes()))


def test_ctrl_c_stops_a_read():
    class Interrupted(CountingFile):
        def read(self, size=-1):
            if self.bytes_read > len(data) / 4 and not sent.is_set():
                sent.set()
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            return super().read(size)

    data = to_bytes(
        pa.table({"x": pa.compute.random(1_000_000)}), options={"block.size": 100_000, "record.writer.max.rows": 2000}
    )
    file, sent = Interrupted(data), threading.Event()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            pyyosegi.read_table(file, schema=pa.schema({"x": pa.float64()}))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert file.bytes_read < len(data)


def _round_trip(rows):
    return pyyosegi.read_table(io.BytesIO(to_bytes(pa.table({"n": pa.arange(0, rows)})))).num_rows


def test_a_forked_child_reads_and_writes():
    assert _round_trip(200_000) == 200_000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_round_trip, [200_000]).get(timeout=60) == 200_000
