"""Any number of files read as one table."""

import functools
import itertools
import logging
import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from pyyosegi import _conditions, _native, _notes
from pyyosegi._listing import Listing, Part
from pyyosegi._locations import Location, RandomAccess, local_path, open_file
from pyyosegi._options import Options, pairs
from pyyosegi._projection import ColumnPath, Columns, column_list, find, leaf_array, leaf_field, prune
from pyyosegi._pushdown import pushdown
from pyyosegi._read_options import head
from pyyosegi._row_filter import RowFilter
from pyyosegi._threads import ordered_map
from pyyosegi._views import with_views, without_views
from pyyosegi.errors import MissingKeyError, SchemaError

_log = logging.getLogger("pyyosegi")

# Small local files go to the native reader in groups of at most this many bytes.
_GROUP_BYTES = 2**19
# A remote file that stays open from its schema to its rows saves two requests.
_MOST_KEPT_OPEN = 128


class Dataset:
    def __init__(self, listing: Listing, schema: pa.Schema | None, options: Options, use_threads: bool) -> None:
        self._listing = listing
        self._given_schema = schema
        self._options = _native.ReaderOptions(pairs(options))
        self._use_threads = use_threads
        self._kept_open: dict[str | RandomAccess, _native.File] = {}
        if len(listing.sources) == 1:
            # A lone file stays open, so that its schema and its rows are of the same version.
            self._open(listing.sources[0])

    @functools.cached_property
    def summary(self) -> _native.Summary:
        if not self._listing.sources:
            raise FileNotFoundError("there is no data file to take a schema from")
        groups = _groups([Part(source, {}) for source in self._listing.sources])
        summaries = ordered_map(self._summarize, groups, use_threads=self._use_threads)
        total = next(summaries)
        for summary in summaries:
            total.merge(summary)
        return total

    @functools.cached_property
    def partitions(self) -> pa.Schema:
        if self._given_schema is not None:
            return self._listing.partition_schema(lambda: self._given_schema)
        return self._listing.partition_schema(lambda: _notes.noted_partitions(self.summary.metadata))

    @functools.cached_property
    def schema(self) -> pa.Schema:
        """The stored columns, then those of the directory names."""
        stored = self._given_schema
        if stored is None:
            stored = _notes.without_notes(self.summary.resolve(self._options))
            stored = self._categories(stored).written_schema(stored)
        for field in self.partitions:
            if stored.get_field_index(field.name) < 0:
                stored = stored.append(field)
            elif self._given_schema is None:
                raise SchemaError(
                    f"Partition column conflicts with a Yosegi data column: {field.name}; "
                    "pass partitioning=None to read the stored one"
                )
        return stored

    def size(self) -> int:
        return sum(self._open(source).size() for source in self._listing.sources)

    def report_hidden(self) -> None:
        if self._given_schema is None and (hidden := self.summary.hidden()):
            _log.warning("Left out for lack of a key: %s", "; ".join(hidden))

    def scan(
        self,
        columns: Columns = None,
        filters: Any = None,
        *,
        batch_size: int | None = None,
        limit: int | None = None,
        leaves: bool = False,
        for_polars: bool = False,
    ) -> pa.RecordBatchReader:
        """With ``leaves`` a nested path gives a column of its own. Polars gets string views, and filters again."""
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be positive, and is {batch_size}")
        names = column_list(columns)
        if names is None and not for_polars:
            self.report_hidden()
        paths = None if names is None else [self._path(name) for name in names]
        wanted = needed = self._schema_of(paths)
        expression = _conditions.to_expression(filters)
        condition = row_filter = None
        if expression is not None:
            condition = _conditions.parse(expression)
            # Where the filter cannot be inspected, it may need any column.
            tested = None if condition is None else [self._path(path[:1]) for path in _conditions.references(condition)]
            needed = self._schema_of(None if paths is None or tested is None else [*paths, *tested])
            row_filter = None if for_polars else RowFilter(expression, self._schema_of(tested))
        if for_polars:
            wanted, needed = (pa.schema(map(with_views, schema)) for schema in (wanted, needed))
        partitions = set(self.partitions.names)
        stored = pa.schema([f for f in needed if f.name not in partitions], needed.metadata) if partitions else needed
        request = _native.Request(
            stored, pushdown(condition, stored), limit if expression is None else None, batch_size
        )
        finish = _Finish(self._categories(stored), needed, row_filter, wanted, paths if leaves else None)
        batches = self._batches(self._listing.parts(self.partitions, self.schema, expression), request, finish)
        return pa.RecordBatchReader.from_batches(finish.schema, batches if limit is None else head(batches, limit))

    def _categories(self, schema: pa.Schema) -> _notes.Categories:
        return _notes.Categories.noted(
            schema, lambda key: self.summary.metadata(key) if self._listing.sources else None
        )

    def _schema_of(self, paths: list[ColumnPath] | None) -> pa.Schema:
        return self.schema if paths is None else pa.schema(prune(self.schema, paths), self.schema.metadata)

    def _path(self, column: str | ColumnPath) -> ColumnPath:
        if path := find(self.schema, column):
            return path
        name = column if isinstance(column, str) else ".".join(column)
        if self._given_schema is None and (hidden := self.summary.hidden()):
            raise MissingKeyError(f"column {name!r} is absent, or among those that lack a key: {'; '.join(hidden)}")
        raise SchemaError(f"there is no column {name!r}; the columns are {self.schema.names}")

    def _open(self, source: Location | RandomAccess) -> _native.File:
        key = source.path if isinstance(source, Location) else source
        file = self._kept_open.get(key) or open_file(source, self._options)
        if len(self._kept_open) < _MOST_KEPT_OPEN:
            self._kept_open[key] = file
        return file

    def _inputs(self, group: list[Part]) -> list[_native.File | str]:
        is_lone = len(self._listing.sources) == 1
        return [(None if is_lone else local_path(part.source)) or self._open(part.source) for part in group]

    def _summarize(self, group: list[Part]) -> _native.Summary:
        return _native.Summary(self._inputs(group), self._options)

    def _batches(self, parts: list[Part], request: _native.Request, finish: _Finish) -> Iterator[pa.RecordBatch]:
        def read(group: list[Part]) -> Iterator[pa.RecordBatch]:
            reader = _native.Reader(self._inputs(group), self._options, request, self._use_threads)
            while batches := reader.read():
                yield from filter(len, (finish(batch, group[0]) for batch in batches))

        def start(group: list[Part]) -> Iterator[pa.RecordBatch]:
            batches = read(group)
            # This much reads small files to their end on the worker, and leaves a large one under way.
            first = list(itertools.islice(batches, len(group) + 1 if len(parts) > 1 else 0))
            return itertools.chain(first, batches)

        for batches in ordered_map(start, _groups(parts), use_threads=self._use_threads):
            yield from batches


def _groups(parts: list[Part]) -> list[list[Part]]:
    """Runs of small local files of one partition. Any other file is a group of its own."""
    if len(parts) == 1:
        return [parts]
    groups: list[list[Part]] = []
    room = 0
    for part in parts:
        path = local_path(part.source)
        size = _GROUP_BYTES + 1 if path is None else os.path.getsize(path)
        if size >= room or part.partition_values != groups[-1][0].partition_values:
            groups.append([])
            room = _GROUP_BYTES
        groups[-1].append(part)
        room -= size
    return groups


class _Finish:
    """What happens to a decoded batch: it gets its categories and partition values, is filtered, and is narrowed."""

    def __init__(
        self,
        categories: _notes.Categories,
        needed: pa.Schema,
        row_filter: RowFilter | None,
        wanted: pa.Schema,
        leaves: list[ColumnPath] | None,
    ) -> None:
        self._categories, self._needed, self._filter, self._wanted = categories, needed, row_filter, wanted
        self._narrowed = not needed.equals(wanted)
        self._leaves = None
        self.schema = wanted
        if leaves is not None and any(len(path) > 1 for path in leaves):
            found = {path[:depth]: field for path in leaves for field, depth in [leaf_field(wanted, path)]}
            self._leaves = list(found)
            self.schema = pa.schema(found.values(), wanted.metadata)

    def __call__(self, batch: pa.RecordBatch, part: Part) -> pa.RecordBatch:
        batch = self._categories.restore(batch)
        if batch.num_columns < len(self._needed):
            stored = dict(zip(batch.schema.names, batch.columns, strict=True))
            columns = [
                stored[field.name] if field.name in stored else _constant(part, field, batch.num_rows)
                for field in self._needed
            ]
            batch = pa.RecordBatch.from_arrays(columns, schema=self._needed)
        return self._narrow(batch if self._filter is None else self._filter(batch))

    def _narrow(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if self._narrowed:
            batch = batch.select(self._wanted.names)
            if not batch.schema.equals(self._wanted):
                batch = batch.cast(self._wanted)
        if self._leaves is not None:
            return pa.RecordBatch.from_arrays([leaf_array(batch, path) for path in self._leaves], schema=self.schema)
        return batch


def _constant(part: Part, field: pa.Field, rows: int) -> pa.Array:
    value = part.partition_values.get(field.name)
    return pa.repeat(pa.scalar(value, without_views(field.type)), rows).cast(field.type)
