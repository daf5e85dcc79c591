"""Reading, in the manner of ``pyarrow.parquet``."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from pyyosegi import _plans
from pyyosegi._dataset import Dataset
from pyyosegi._listing import Listing
from pyyosegi._locations import Where, opener
from pyyosegi._options import Options
from pyyosegi._projection import Columns
from pyyosegi._read_options import ReadOptions

type Source = Where | Sequence[Where]
type Filters = pc.Expression | Sequence[Any] | None


def read_table(
    source: Source,
    *,
    columns: Columns = None,
    filters: Filters = None,
    schema: pa.Schema | None = None,
    filesystem: Any = None,
    partitioning: Any = "hive",
    ignore_prefixes: list[str] | None = None,
    use_threads: bool = True,
    options: Options | ReadOptions = None,
    read_options: ReadOptions | None = None,
) -> pa.Table:
    """Read Yosegi files into a table.

    Args:
        source: A path, URI or seekable binary file; a directory; or a list of them.
        columns: The columns to read. ``"a.b"`` or ``("a", "b")`` gives the field ``b`` of the struct ``a``.
        filters: A ``pyarrow.compute.Expression``, a list of ``(column, operator, value)`` that must all hold, or a
            list of such lists of which one must. Exactly the matching rows come back.
        schema: The types to read as. By default they are merged from all files.
        filesystem: A ``pyarrow.fs`` or fsspec file system. By default it follows from ``source``.
        partitioning: ``"hive"``, ``None``, a schema with the types of Hive's keys, or a ``pyarrow.dataset`` one.
        ignore_prefixes: Names to skip in a directory. By default ``[".", "_"]``.
        use_threads: Whether to decode on all cores.
        options: Reader options, with the keys that Spark and the command line take; or the ``read_options``.
        read_options: Steps to run on the rows that ``filters`` leave.

    >>> import pyyosegi
    >>> pyyosegi.write_table(pa.table({"id": [1, 2, 3], "name": ["a", "b", "c"]}), "people.yosegi")
    >>> read_table("people.yosegi", columns=["name"], filters=[("id", ">", 1)]).to_pydict()
    {'name': ['b', 'c']}
    """
    if isinstance(options, ReadOptions):
        if read_options is not None:
            raise TypeError("options and read_options cannot both be a ReadOptions")
        options, read_options = None, options
    dataset = Dataset(Listing.of(source, filesystem, partitioning, ignore_prefixes), schema, options, use_threads)
    if read_options is None:
        return dataset.scan(columns, filters, leaves=True).read_all()
    read_options.check()
    if columns is None:
        columns = _plans.name_list(read_options.columns) or None
    limit = None if read_options.needs_every_row() else read_options.row_limit
    return read_options.apply(dataset.scan(columns, filters, limit=limit, leaves=True).read_all())


def read_batches(
    source: Source,
    *,
    columns: Columns = None,
    filters: Filters = None,
    schema: pa.Schema | None = None,
    filesystem: Any = None,
    partitioning: Any = "hive",
    ignore_prefixes: list[str] | None = None,
    use_threads: bool = True,
    options: Options = None,
    batch_size: int | None = None,
) -> pa.RecordBatchReader:
    """:func:`read_table` as a stream, for data larger than memory and for any consumer of Arrow streams."""
    dataset = Dataset(Listing.of(source, filesystem, partitioning, ignore_prefixes), schema, options, use_threads)
    return dataset.scan(columns, filters, batch_size=batch_size, leaves=True)


def read_schema(
    source: Source,
    *,
    filesystem: Any = None,
    partitioning: Any = "hive",
    ignore_prefixes: list[str] | None = None,
    options: Options = None,
) -> pa.Schema:
    """The schema that :func:`read_table` would give, from the files' block heads."""
    dataset = Dataset(Listing.of(source, filesystem, partitioning, ignore_prefixes), None, options, True)
    dataset.report_hidden()
    return dataset.schema


@dataclasses.dataclass(frozen=True)
class FileMetadata:
    """What a file's block heads say."""

    num_rows: int
    num_columns: int
    """Top-level columns that can be read."""
    size: int
    """Bytes in the file."""
    hidden_columns: tuple[str, ...]
    """Where the file has encrypted columns whose keys are missing."""


class YosegiFile:
    """One file, open for reading. It is also an Arrow stream, which Polars, DuckDB and pandas accept.

    >>> import pyyosegi
    >>> pyyosegi.write_table(pa.table({"id": range(5)}), "five.yosegi")
    >>> with YosegiFile("five.yosegi") as file:
    ...     file.metadata.num_rows, [batch.num_rows for batch in file.iter_batches(batch_size=2)]
    (5, [2, 2, 1])
    """

    def __init__(
        self,
        source: Where,
        *,
        schema: pa.Schema | None = None,
        filesystem: Any = None,
        use_threads: bool = True,
        options: Options = None,
    ) -> None:
        self._open: Dataset | None = Dataset(Listing([opener(source, filesystem)]), schema, options, use_threads)
        self.schema_arrow: pa.Schema = self._open.schema

    @property
    def schema(self) -> pa.Schema:
        """The same as ``schema_arrow``."""
        return self.schema_arrow

    @property
    def metadata(self) -> FileMetadata:
        dataset = self._dataset()
        summary = dataset.summary
        return FileMetadata(summary.rows(), len(self.schema), dataset.size(), tuple(summary.hidden()))

    @property
    def closed(self) -> bool:
        return self._open is None

    def read(self, columns: Columns = None, *, filters: Filters = None) -> pa.Table:
        """Read the file. A nested path in ``columns`` keeps the structs around it, without their other fields."""
        return self._dataset().scan(columns, filters).read_all()

    def iter_batches(
        self, batch_size: int = 65536, *, columns: Columns = None, filters: Filters = None
    ) -> Iterator[pa.RecordBatch]:
        """:meth:`read` in batches of at most ``batch_size`` rows."""
        batches: Iterator[pa.RecordBatch] = self._dataset().scan(columns, filters, batch_size=batch_size)
        return batches

    def close(self) -> None:
        """Release the file, once any unfinished ``iter_batches`` ends. A file object that was passed in stays open."""
        self._open = None

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self._dataset().scan().__arrow_c_stream__(requested_schema)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _dataset(self) -> Dataset:
        if self._open is None:
            raise ValueError("the file is closed")
        return self._open
