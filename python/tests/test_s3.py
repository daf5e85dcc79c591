"""Reading and writing through an S3-compatible server that the test starts on loopback."""

import os
import urllib.parse

import pyarrow as pa
import pyarrow.fs as pafs
import pytest
from moto.server import ThreadedMotoServer

import pyyosegi
from pyyosegi import _output

TABLE = pa.table({"n": pa.arange(0, 100_000), "part": pa.array([0, 1] * 50_000, pa.int32())})


@pytest.fixture(scope="module")
def endpoint():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("no_proxy", "127.0.0.1")
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        yield "{}:{}".format(*server.get_host_and_port())
        server.stop()


@pytest.fixture
def s3(endpoint):
    filesystem = pafs.S3FileSystem(
        access_key="dummy",
        secret_key="dummy",
        region="us-east-1",
        scheme="http",
        endpoint_override=endpoint,
        allow_bucket_creation=True,
    )
    filesystem.create_dir("bucket")
    yield filesystem
    filesystem.delete_dir_contents("bucket")


def objects(s3):
    return [info.path for info in s3.get_file_info(pafs.FileSelector("bucket", recursive=True)) if info.is_file]


def test_a_file_by_uri(s3, endpoint):
    query = urllib.parse.urlencode({"scheme": "http", "endpoint_override": endpoint, "region": "us-east-1"})
    uri = f"s3://dummy:dummy@bucket/t.yosegi?{query}"
    pyyosegi.write_table(TABLE, uri)
    with pytest.raises(FileExistsError):
        pyyosegi.write_table(TABLE, uri)
    assert objects(s3) == ["bucket/t.yosegi"]
    assert pyyosegi.read_table(uri).equals(TABLE)
    assert pyyosegi.read_table(uri, columns=["part"], filters=[("n", "=", 7)]).to_pydict() == {"part": [1]}


def test_a_partitioned_directory(s3):
    pyyosegi.write_to_dataset(TABLE, "bucket/table", "part", filesystem=s3)
    assert pyyosegi.read_table("bucket/table", filesystem=s3).sort_by("n").equals(TABLE)


def test_a_file_too_large_to_rename_is_refused_and_leaves_nothing(s3, monkeypatch):
    monkeypatch.setattr(_output, "_LARGEST_S3_COPY", 100)
    with pytest.raises(pyyosegi.LimitError, match="write_to_dataset"):
        pyyosegi.write_table(TABLE, "bucket/t.yosegi", filesystem=s3)
    assert objects(s3) == []
