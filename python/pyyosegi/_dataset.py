"""Any number of files read as one table."""

from __future__ import annotations

import functools
import itertools
import logging
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pyyosegi import _conditions, _native
from pyyosegi._listing import Listing, Part
from pyyosegi._locations import Location, RandomAccess, open_file
from pyyosegi._options import Options, pairs
from pyyosegi._projection import ColumnPath, Columns, column_list, find, leaf_array, leaf_field, prune
from pyyosegi._pushdown import pushdown
from pyyosegi._read_options import head
from pyyosegi._threads import ordered_map
from pyyosegi.errors import MissingKeyError, SchemaError

_log = logging.getLogger("pyyosegi")


class Dataset:
    def __init__(self, listing: Listing, schema: pa.Schema | None, options: Options, use_threads: bool) -> None:
        self._listing = listing
        self._given_schema = schema
        self._options = _native.ReaderOptions(pairs(options))
        self._use_threads = use_threads
        # A lone file stays open, so that its schema and its rows are of the same version.
        self._only_file = open_file(listing.sources[0], self._options) if len(listing.sources) == 1 else None

    @functools.cached_property
    def summary(self) -> _native.Summary:
        if not self._listing.sources:
            raise FileNotFoundError("there is no data file to take a schema from")
        summaries = ordered_map(self._summarize, self._listing.sources, use_threads=self._use_threads)
        total = next(summaries)
        for summary in summaries:
            total.merge(summary)
        return total

    @functools.cached_property
    def schema(self) -> pa.Schema:
        """The stored columns, then those of the directory names."""
        partitions = self._listing.partition_schema
        stored = self.summary.resolve(self._options) if self._given_schema is None else self._given_schema
        for field in partitions:
            if field.name not in stored.names:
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
        exact: bool = True,
    ) -> pa.RecordBatchReader:
        """With ``leaves`` a nested path gives a column of its own. Without ``exact`` the filter is only a hint."""
        if batch_size is not None and batch_size < 1:
            raise ValueError(f"batch_size must be positive, and is {batch_size}")
        names = column_list(columns)
        if names is None:
            self.report_hidden()
        paths = None if names is None else [self._path(name) for name in names]
        expression = _conditions.to_expression(filters)
        condition = None if expression is None else _conditions.parse(expression)
        tested = [self._path(path[:1]) for path in _conditions.references(condition)]
        wanted = self._schema_of(paths)
        # Where the filter cannot be inspected, it may need any column.
        needed = self._schema_of(
            None if paths is None or (expression is not None and condition is None) else [*paths, *tested]
        )
        if expression is not None:
            pa.Table.from_batches([], needed).filter(expression)
        partitions = self._listing.partition_schema.names
        stored = pa.schema([field for field in needed if field.name not in partitions], needed.metadata)
        request = _native.Request(
            stored, pushdown(condition, stored), limit if expression is None else None, batch_size
        )
        finish = _Finish(needed, expression if exact else None, wanted, paths if leaves else None)
        batches = self._batches(self._listing.parts(self.schema, expression), request, finish)
        return pa.RecordBatchReader.from_batches(finish.schema, batches if limit is None else head(batches, limit))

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
        return self._only_file or open_file(source, self._options)

    def _summarize(self, source: Location | RandomAccess) -> _native.Summary:
        return self._open(source).summary()

    def _batches(self, parts: list[Part], request: _native.Request, finish: _Finish) -> Iterator[pa.RecordBatch]:
        def start(part: Part) -> Iterator[pa.RecordBatch]:
            reader = self._open(part.source).scan(request, self._use_threads)
            # Asking for two batches reads a small file to its end on the worker, and leaves a large one under way.
            first = [finish(batch, part) for batch in itertools.islice(reader, 2 if len(parts) > 1 else 0)]
            return itertools.chain(*first, itertools.chain.from_iterable(finish(batch, part) for batch in reader))

        for batches in ordered_map(start, parts, use_threads=self._use_threads):
            yield from batches


class _Finish:
    """What happens to a decoded batch: partition values join it, the filter runs, and working columns go."""

    def __init__(
        self, needed: pa.Schema, expression: pc.Expression | None, wanted: pa.Schema, leaves: list[ColumnPath] | None
    ) -> None:
        self._needed, self._expression, self._wanted = needed, expression, wanted
        self._narrowed = not needed.equals(wanted)
        self._leaves = None
        self.schema = wanted
        if leaves is not None and any(len(path) > 1 for path in leaves):
            found = {path[:depth]: field for path in leaves for field, depth in [leaf_field(wanted, path)]}
            self._leaves = list(found)
            self.schema = pa.schema(found.values(), wanted.metadata)

    def __call__(self, batch: pa.RecordBatch, part: Part) -> list[pa.RecordBatch]:
        if batch.num_columns < len(self._needed):
            stored = iter(batch.columns)
            columns = [
                next(stored) if field.name in batch.schema.names else _constant(part, field, batch.num_rows)
                for field in self._needed
            ]
            batch = pa.RecordBatch.from_arrays(columns, schema=self._needed)
        if self._expression is None:
            return [self._narrow(batch)]
        kept = pa.Table.from_batches([batch]).filter(self._expression).to_batches()
        return [self._narrow(batch) for batch in kept if batch.num_rows]

    def _narrow(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if self._narrowed:
            batch = batch.select(self._wanted.names)
            if not batch.schema.equals(self._wanted):
                batch = batch.cast(self._wanted)
        if self._leaves is not None:
            return pa.RecordBatch.from_arrays([leaf_array(batch, path) for path in self._leaves], schema=self.schema)
        return batch


def _constant(part: Part, field: pa.Field, rows: int) -> pa.Array:
    return pa.repeat(pa.scalar(part.partition_values.get(field.name), field.type), rows)
