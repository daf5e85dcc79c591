"""Writing one file: Arrow data in the manner of ``pyarrow.parquet``, and records or JSON with no schema."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import TracebackType
from typing import Any, Self

import pyarrow as pa

from pyyosegi import _native
from pyyosegi._locations import Location, Where, is_path, name_of
from pyyosegi._notes import Categories
from pyyosegi._options import Options, pairs
from pyyosegi._output import open_output

# Python sees Ctrl-C between two calls of the native writer.
_ROWS_PER_CALL = 1_000_000


def writer_options(compression: str | None, options: Options, use_threads: bool) -> _native.WriterOptions:
    # The default stays implicit, so that options may name a compressor in the Java writer's way.
    chosen = {} if compression == "zstd" else {"compression": compression or "none"}
    return _native.WriterOptions(pairs({**chosen, **(options or {})}), use_threads)


def as_stream(data: Any) -> pa.RecordBatchReader:
    if isinstance(data, pa.RecordBatchReader):
        return data
    if isinstance(data, pa.Table):
        return data.to_reader()
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"expected Arrow data, not {type(data).__name__}; write_records takes Python values")
    return pa.RecordBatchReader.from_stream(data)


class YosegiWriter:
    """Writes batches of one schema to a file, which appears when the writer is closed.

    An exception that leaves the ``with`` block, or a writer that is never closed, leaves no file.
    The arguments are those of :func:`write_table`.

    >>> import pyyosegi
    >>> with YosegiWriter("parts.yosegi", pa.schema({"id": pa.int64()})) as writer:
    ...     for start in (0, 2):
    ...         writer.write_table(pa.table({"id": [start, start + 1]}))
    >>> pyyosegi.read_table("parts.yosegi")["id"].to_pylist()
    [0, 1, 2, 3]
    """

    def __init__(
        self,
        where: Where,
        schema: pa.Schema,
        *,
        compression: str | None = "zstd",
        filesystem: Any = None,
        overwrite: bool = False,
        use_threads: bool = True,
        options: Options = None,
    ) -> None:
        self.schema = schema
        settings = writer_options(compression, options, use_threads)
        self._scope = contextlib.ExitStack()
        sink = self._scope.enter_context(open_output(where, filesystem, overwrite))
        self._writer: _native.Writer | None = None
        self._failed = False
        self._categories: Categories | None = None
        self._start = functools.partial(_native.Writer, sink, overwrite, options=settings)
        with self._abandoning_on_error():
            self._writer = self._start(Categories.without_rows(schema).stored_schema(schema))

    def write(self, data: Any) -> None:
        """Append a table, a record batch or anything else with ``__arrow_c_stream__``."""
        if self._writer is None:
            raise ValueError("the writer is closed")
        stream = [data] if isinstance(data, pa.RecordBatch) else as_stream(data)
        schema = data.schema if isinstance(stream, list) else stream.schema
        if not schema.equals(self.schema):
            raise ValueError(f"the data's schema is not the writer's:\n{schema}\n-- and --\n{self.schema}")
        with self._abandoning_on_error():
            for batch in filter(len, stream):
                if self._categories is None:
                    self._categories = Categories.of(batch)
                    if self._categories:
                        # Nothing is written yet, so the file can start again with a schema that has them.
                        self._writer.close()
                        self._writer = self._start(self._categories.stored_schema(self.schema))
                self._categories.check_order(batch)
                for start in range(0, batch.num_rows, _ROWS_PER_CALL):
                    self._writer.write(batch.slice(start, _ROWS_PER_CALL))

    write_table = write
    write_batch = write

    def close(self) -> None:
        """Finish the file and give it its name. A file object that was passed in stays open."""
        if self._failed:
            raise ValueError("an earlier write failed, so the file was not written")
        if self._writer is not None:
            with self._abandoning_on_error():
                self._writer.finish()
                self._writer = None
                self._scope.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            self.close()
        else:
            self._abandon(error)

    @contextlib.contextmanager
    def _abandoning_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._abandon(error)
            raise

    def _abandon(self, error: BaseException) -> None:
        if self._writer is not None:
            self._writer.close()
        self._writer, self._failed = None, True
        self._scope.__exit__(type(error), error, error.__traceback__)


def write_table(
    data: Any,
    where: Where,
    *,
    compression: str | None = "zstd",
    filesystem: Any = None,
    overwrite: bool = False,
    use_threads: bool = True,
    options: Options = None,
) -> None:
    """Write Arrow data to one file, under a temporary name until it is complete.

    Args:
        data: A table, a Polars or pandas DataFrame, a DuckDB result: anything with ``__arrow_c_stream__``.
        where: A path, a URI or a binary file.
        compression: A compressor's name, or ``None``.
        filesystem: A ``pyarrow.fs`` or fsspec file system. By default it follows from ``where``.
        overwrite: Whether a file that exists may be replaced.
        use_threads: Whether to encode on all cores.
        options: Writer options, with the keys that Spark and the command line take.
    """
    stream = as_stream(data)
    with YosegiWriter(
        where,
        stream.schema,
        compression=compression,
        filesystem=filesystem,
        overwrite=overwrite,
        use_threads=use_threads,
        options=options,
    ) as writer:
        writer.write(stream)


def write_records(
    records: Iterable[Mapping[str, Any]],
    where: Where,
    *,
    compression: str | None = "zstd",
    filesystem: Any = None,
    overwrite: bool = False,
    use_threads: bool = True,
    options: Options = None,
) -> None:
    """Write dicts with no schema: each key becomes a column, and may hold values of several types.

    >>> import pyyosegi
    >>> write_records([{"id": 1, "user": {"name": "Aoi"}}, {"id": 2, "tags": ["new"]}], "records.yosegi")
    >>> pyyosegi.read_table("records.yosegi").to_pylist()
    [{'id': 1, 'user': {'name': 'Aoi'}, 'tags': None}, {'id': 2, 'user': None, 'tags': ['new']}]
    """
    if isinstance(records, Mapping):
        raise TypeError("expected an iterable of dicts, not one dict")
    settings, waiting = writer_options(compression, options, use_threads), iter(records)
    with (
        open_output(where, filesystem, overwrite) as sink,
        contextlib.closing(_native.SchemalessWriter(sink, overwrite, settings)) as writer,
    ):
        while some := list(itertools.islice(waiting, settings.spread_rows())):
            writer.write_records(some)
        writer.finish()


def write_json(
    source: Where | Sequence[Where],
    where: Where,
    *,
    compression: str | None = "zstd",
    filesystem: Any = None,
    overwrite: bool = False,
    use_threads: bool = True,
    options: Options = None,
) -> None:
    """Convert files of JSON Lines, or of one JSON array each, with no schema.

    ``source`` is a path, a URI, a binary file or a list of them. A name such as ``x.json.gz`` is decompressed.
    ``filesystem`` applies to ``where`` alone.

    >>> import io, pyyosegi
    >>> write_json(io.BytesIO(b'{"status": 200}\\n{"status": "timeout"}'), "log.yosegi")
    >>> pyyosegi.variant_to_python(pyyosegi.read_table("log.yosegi")["status"])
    [200, 'timeout']
    """
    settings = writer_options(compression, options, use_threads)
    with (
        open_output(where, filesystem, overwrite) as sink,
        contextlib.closing(_native.SchemalessWriter(sink, overwrite, settings)) as writer,
    ):
        for item in source if isinstance(source, list | tuple) else [source]:
            if is_path(item):
                location = Location.of(item, None)
                with location.filesystem.open_input_stream(location.path) as stream:
                    writer.write_json(location.path, stream)
            else:
                writer.write_json(name_of(item), item)
        writer.finish()
