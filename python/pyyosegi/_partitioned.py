"""Writing a Hive-partitioned directory."""

import contextlib
import errno
import functools
import itertools
import operator
import posixpath
import re
import urllib.parse
import uuid
from collections.abc import Iterator
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.fs as pafs
lazy import pyarrow.dataset as ds

from pyyosegi import _native, _plans
from pyyosegi._listing import files_under
from pyyosegi._locations import Location, Path
from pyyosegi._notes import note_partitions
from pyyosegi._options import Options
from pyyosegi._views import without_views
from pyyosegi._write import as_stream, write_table, writer_options
from pyyosegi.arrow._columns import logical_type

# Rows are grouped by partition in memory, this many bytes at a time.
_BYTES_PER_ROUND = 512 * 2**20
_BEHAVIORS = ("overwrite_or_ignore", "error", "delete_matching")
_NULL_NAME = "__HIVE_DEFAULT_PARTITION__"
# The types whose values pyarrow turns into text without loss.
_KEY_TYPES = (
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_boolean,
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_date,
    pa.types.is_time,
    pa.types.is_timestamp,
    pa.types.is_decimal,
)
_ESCAPED_UTF8 = re.compile("(%[89A-F][0-9A-F])+")


def write_to_dataset(
    data: Any,
    root_path: Path,
    partition_cols: _plans.Names = None,
    *,
    compression: str | None = "zstd",
    filesystem: Any = None,
    existing_data_behavior: Literal["overwrite_or_ignore", "error", "delete_matching"] = "overwrite_or_ignore",
    use_threads: bool = True,
    options: Options = None,
) -> list[str]:
    """Write Arrow data into ``column=value`` directories, and return the paths of the new files.

    Files have unique names, so by default they join those that are there. ``existing_data_behavior="error"`` wants
    an empty directory. ``"delete_matching"`` removes the older files of the partitions that got new ones, after all
    the new ones are written. A call that fails removes the files that it wrote.

    >>> import pyyosegi
    >>> files = write_to_dataset(pa.table({"year": [2025, 2026], "n": [1, 2]}), "sales", ["year"])
    >>> pyyosegi.read_table("sales", filters=[("year", "=", 2026)]).to_pylist()
    [{'n': 2, 'year': 2026}]
    """
    if existing_data_behavior not in _BEHAVIORS:
        raise ValueError(f"existing_data_behavior must be one of {_BEHAVIORS}, not {existing_data_behavior!r}")
    writer_options(compression, options, use_threads)
    stream = as_stream(data)
    keys = _partition_keys(stream.schema, partition_cols)
    filesystem, root = Location.of(root_path, filesystem)
    exists = existing_data_behavior != "overwrite_or_ignore" and _exists(filesystem, root)
    older = files_under(filesystem, root, None) if exists else []
    if older and existing_data_behavior == "error":
        raise FileExistsError(errno.EEXIST, "the directory already holds data", root)
    filesystem.create_dir(root)
    written: list[str] = []
    name = uuid.uuid4().hex
    try:
        for number, table in enumerate(_rounds(stream)):
            for directory, rows in _partitions(table, keys):
                path = posixpath.join(root, directory, f"part-{name}-{number:05}.yosegi")
                filesystem.create_dir(posixpath.dirname(path))
                written.append(path)
                write_table(
                    rows, path, compression=compression, filesystem=filesystem, use_threads=use_threads, options=options
                )
    except BaseException:
        for path in written:
            with contextlib.suppress(OSError):
                filesystem.delete_file(path)
        raise
    replaced = {posixpath.normpath(posixpath.dirname(path)) for path in written}
    for path in older:
        if posixpath.normpath(posixpath.dirname(path)) in replaced:
            filesystem.delete_file(path)
    return written


def _exists(filesystem: pafs.FileSystem, path: str) -> bool:
    return bool(filesystem.get_file_info(path).type != pafs.FileType.NotFound)


def _partition_keys(schema: pa.Schema, partition_cols: _plans.Names) -> list[int]:
    keys = _plans.positions(schema.names, partition_cols, required_by="partition_cols")
    if keys and len(keys) == len(schema):
        raise ValueError("partition_cols leaves no column to store")
    for field in map(schema.field, keys):
        if field.name.startswith(("_", ".")):
            raise ValueError(f"cannot partition by {field.name!r}: readers skip directories that start with _ or .")
        if not any(is_type(_key_type(field.type)) for is_type in _KEY_TYPES):
            raise TypeError(f"cannot partition by {field.name!r}, which is a {field.type}")
    return keys


def _rounds(stream: pa.RecordBatchReader) -> Iterator[pa.Table]:
    """At least one table, so that empty data still records its schema."""
    batches: list[pa.RecordBatch] = []
    size = 0
    for batch in stream:
        if size >= _BYTES_PER_ROUND:
            yield pa.Table.from_batches(batches)
            batches, size = [], 0
        batches.append(batch)
        size += batch.nbytes
    yield pa.Table.from_batches(batches, stream.schema)


def _partitions(table: pa.Table, keys: list[int]) -> Iterator[tuple[str, pa.Table]]:
    if not keys:
        yield "", table
        return

    # A fill of no columns is a stable sort that knows every Arrow type.
    table = pa.Table.from_batches(_native.fill(table.to_batches(), keys[:-1], keys[-1], [], False), table.schema)
    numbered = table.select(keys).append_column("row", pa.arange(0, table.num_rows))
    firsts = pa.Table.from_batches(_native.dedup(numbered.to_batches(), list(range(len(keys)))), numbered.schema)
    starts = firsts.column(len(keys)).to_pylist()
    fields = [pa.field(field.name, _key_type(field.type)) for field in table.select(keys).schema]
    partitioning = ds.HivePartitioning(pa.schema(fields))
    labels = [
        column.cast(without_views(column.type)).cast(field.type) for column, field in zip(firsts, fields, strict=False)
    ]
    stored = table.select([position for position in range(table.num_columns) if position not in keys])
    # pyarrow cannot parse a decimal from a directory's name, so that stays text.
    noted = [field.with_type(pa.string()) if pa.types.is_decimal(field.type) else field for field in fields]
    stored = note_partitions(stored, pa.schema(noted))
    for group, (start, end) in enumerate(itertools.pairwise([*starts, table.num_rows])):
        tests = [_is(field.name, values[group]) for field, values in zip(fields, labels, strict=True)]
        directory = partitioning.format(functools.reduce(operator.and_, tests))[0]
        # Spark and Hive read each escaped byte as a character, so text beyond ASCII stays unescaped, as they write it.
        yield _ESCAPED_UTF8.sub(lambda run: urllib.parse.unquote(run[0]), directory), stored.slice(start, end - start)


def _key_type(data_type: pa.DataType) -> pa.DataType:
    return without_views(logical_type(data_type))


def _is(name: str, value: pa.Scalar) -> pc.Expression:
    if value.as_py() == _NULL_NAME:
        raise ValueError(f"cannot partition by {name!r}: its value {_NULL_NAME} would read as null")
    column = pc.field((name,))
    return column == value if value.is_valid else column.is_null()
