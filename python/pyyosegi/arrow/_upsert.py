"""One table merged into another by key."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from pyyosegi import _native, _plans
from pyyosegi.arrow._columns import ArrowColumns

_MODES = ("append", "upsert", "merge", "overwrite", "auto", "ignore", "error_if_exists", "truncate", "read_only")


def upsert_arrow_tabular(
    left: pa.Table | pa.RecordBatch,
    right: pa.Table | pa.RecordBatch,
    match_by: Any,
    mode: str,
    *,
    row_size: int | None = None,
    byte_size: int | None = None,
    memory_pool: pa.MemoryPool | None = None,
) -> pa.Table | pa.RecordBatch:
    """Merge ``right`` into ``left`` on the ``match_by`` columns, after casting it to the schema of ``left``.

    With ``mode="append"`` the rows of ``left`` win a shared key; in any other mode those of ``right`` do.
    The result is of the kind of ``left``, or a table when ``row_size`` or ``byte_size`` caps its chunks.

    >>> left, right = pa.table({"id": [1, 2], "v": ["a", "b"]}), pa.table({"id": [2, 3], "v": ["B", "C"]})
    >>> upsert_arrow_tabular(left, right, "id", "upsert")["v"].to_pylist()
    ['a', 'B', 'C']
    >>> upsert_arrow_tabular(left, right, "id", "append")["v"].to_pylist()
    ['a', 'b', 'C']
    """
    for side in (left, right):
        if not isinstance(side, pa.Table | pa.RecordBatch):
            raise TypeError(f"expected a pyarrow.Table or RecordBatch, not {type(side).__name__}")
    keys = _key_names(match_by)
    if not keys:
        raise ValueError("match_by must name at least one column")
    stream = upsert_arrow_batches(
        _batches(left), _batches(right), keys, mode, row_size=row_size, byte_size=byte_size, memory_pool=memory_pool
    )
    batches = list(stream)
    if isinstance(left, pa.Table) or _cap(row_size) or _cap(byte_size):
        return pa.Table.from_batches(batches, left.schema)
    return pa.concat_batches(batches, memory_pool) if batches else left.slice(0, 0)


def upsert_arrow_batches(
    left: Iterable[pa.RecordBatch],
    right: Iterable[pa.RecordBatch],
    match_by: Any,
    mode: str,
    *,
    schema: pa.Schema | None = None,
    row_size: int | None = None,
    byte_size: int | None = None,
    memory_pool: pa.MemoryPool | None = None,
) -> Iterator[pa.RecordBatch]:
    """:func:`upsert_arrow_tabular` on streams. With no ``match_by`` the two sides are concatenated.

    ``mode="append"`` keeps only the keys of ``left`` in memory; the other modes keep the batches of ``right``.
    The output has ``schema``, or else that of the first batch.
    """
    name = str(getattr(mode, "name", mode)).lower()
    if name not in _MODES:
        raise ValueError(f"mode must be one of {', '.join(_MODES)}, not {mode!r}")
    merged = _merge(_present(left), _present(right), _key_names(match_by), name == "append", schema, memory_pool)
    return (piece for batch in merged for piece in _split(batch, _cap(row_size), _cap(byte_size)))


def _merge(
    left: Iterator[pa.RecordBatch],
    right: Iterator[pa.RecordBatch],
    keys: list[str],
    left_wins: bool,
    schema: pa.Schema | None,
    memory_pool: pa.MemoryPool | None,
) -> Iterator[pa.RecordBatch]:
    if schema is None:
        if (first := next(left, None)) is not None:
            left = itertools.chain([first], left)
        elif (first := next(right, None)) is not None:
            right = itertools.chain([first], right)
        else:
            return
        schema = first.schema
    winners = _native.KeySet(_plans.key_positions(ArrowColumns(schema), keys, required_by="match_by"))
    left = (_conform(batch, schema, keys, memory_pool) for batch in left)
    right = (_conform(batch, schema, keys, memory_pool) for batch in right)
    if not keys:
        yield from itertools.chain(left, right)
    elif left_wins:
        for batch in left:
            winners.insert(batch)
            yield batch
        yield from map(winners.keep_absent, right)
    else:
        updates = list(right)
        for batch in updates:
            winners.insert(batch)
        yield from map(winners.keep_absent, left)
        yield from updates


def _conform(
    batch: pa.RecordBatch, schema: pa.Schema, keys: list[str], memory_pool: pa.MemoryPool | None
) -> pa.RecordBatch:
    if batch.schema.equals(schema):
        return pa.RecordBatch.from_arrays(batch.columns, schema=schema)
    _plans.positions(batch.schema.names, keys, required_by="match_by")
    columns = [batch.column(field.name).cast(field.type, memory_pool=memory_pool) for field in schema]
    for field, column in zip(schema, columns, strict=True):
        if column.null_count and not field.nullable:
            raise ValueError(f"column {field.name!r} is not nullable, but the rows to merge hold a null in it")
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _split(batch: pa.RecordBatch, row_size: int | None, byte_size: int | None) -> Iterator[pa.RecordBatch]:
    """Non-empty pieces within both caps. A single row may exceed ``byte_size``."""
    step = row_size or max(batch.num_rows, 1)
    for start in range(0, batch.num_rows, step):
        piece = batch.slice(start, step)
        if byte_size and piece.num_rows > 1 and piece.nbytes > byte_size:
            yield from _split(piece, max(1, piece.num_rows * byte_size // piece.nbytes), byte_size)
        else:
            yield piece


def _key_names(match_by: Any) -> list[str]:
    if match_by is None or isinstance(match_by, str):
        return _plans.name_list(match_by)
    keys: Iterable[Any] = match_by if isinstance(match_by, Iterable) else [match_by]
    return _plans.name_list([getattr(key, "name", key) for key in keys])


def _cap(size: int | None) -> int | None:
    return size if size is not None and size > 0 else None


def _present(batches: Iterable[pa.RecordBatch | None]) -> Iterator[pa.RecordBatch]:
    yield from (batch for batch in batches if batch is not None)


def _batches(data: pa.Table | pa.RecordBatch) -> list[pa.RecordBatch]:
    """At least one batch, so that the schema of an empty table is checked too."""
    if isinstance(data, pa.RecordBatch):
        return [data]
    return data.to_batches() or [pa.record_batch([pa.nulls(0, field.type) for field in data.schema], data.schema)]
