"""Dedup, resample, fill and upsert on Arrow tables and streams of record batches.

The output has the schema of the input. Where there is nothing to do, the input itself comes back.
"""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from pyyosegi import _native, _plans
from pyyosegi._plans import Names
from pyyosegi.arrow._columns import ArrowColumns
from pyyosegi.arrow._upsert import upsert_arrow_batches, upsert_arrow_tabular

__all__ = [
    "dedup_arrow_batches",
    "dedup_arrow_table",
    "fill_arrow_table",
    "resample_arrow_batches",
    "resample_arrow_table",
    "upsert_arrow_batches",
    "upsert_arrow_tabular",
]

# Any longer step puts every timestamp in the same bucket as this one does.
_LONGEST_STEP = 2**64 - 1


def dedup_arrow_table(table: pa.Table, keys: Names) -> pa.Table:
    """Keep the first row of each distinct tuple of ``keys``, in input order.

    >>> dedup_arrow_table(pa.table({"id": [3, 1, 3], "v": ["a", "b", "c"]}), "id").to_pydict()
    {'id': [3, 1], 'v': ['a', 'b']}
    """
    plan = _plans.dedup(_columns(table), keys)
    if plan is None:
        return table
    return pa.Table.from_batches(_native.dedup(table.to_batches(), plan), table.schema)


def dedup_arrow_batches(batches: Iterable[pa.RecordBatch], keys: Names) -> Iterator[pa.RecordBatch]:
    """:func:`dedup_arrow_table` on a stream. Only the keys seen so far stay in memory.

    >>> batches = [pa.record_batch({"id": [1, 2]}), pa.record_batch({"id": [2, 3]})]
    >>> [batch["id"].to_pylist() for batch in dedup_arrow_batches(batches, "id")]
    [[1, 2], [3]]
    """
    names = _plans.name_list(keys)
    return _dedup_stream(batches, names) if names else (batch for batch in batches)


def resample_arrow_table(
    table: pa.Table,
    *,
    time_column: str | None,
    sampling_seconds: int,
    partition_by: Names = None,
    fill_strategy: str | None = "ffill",
) -> pa.Table:
    """Floor ``time_column`` to a grid and keep the first row of each partition and bucket.

    The survivors are then sorted by partition and time and filled, unless ``fill_strategy`` is ``None``.
    A bucket with no input gives no row.

    >>> ticks = pa.array([50, 10, 70, 75, 600], pa.timestamp("s"))
    >>> table = pa.table({"ts": ticks, "v": [1, 2, None, 4, 5]})
    >>> out = resample_arrow_table(table, time_column="ts", sampling_seconds=60)
    >>> out["ts"].cast("int64").to_pylist(), out["v"].to_pylist()
    ([0, 60, 600], [1, 1, 5])
    """
    plan = _plans.resample(_columns(table), time_column, sampling_seconds, partition_by, fill_strategy)
    if plan is None:
        return table
    return pa.Table.from_batches(_resample(table.to_batches(), plan), table.schema)


def resample_arrow_batches(
    batches: Iterable[pa.RecordBatch],
    *,
    time_column: str | None,
    sampling_seconds: int,
    partition_by: Names = None,
    fill_strategy: str | None = "ffill",
) -> Iterator[pa.RecordBatch]:
    """:func:`resample_arrow_table` on a stream, which is read whole when the first batch is asked for."""
    _plans.strategy(fill_strategy)
    if _plans.integer(sampling_seconds, "sampling_seconds") <= 0:
        return (batch for batch in batches)

    def stream() -> Iterator[pa.RecordBatch]:
        buffered = list(_same_schema(batches))
        if not buffered:
            return
        columns = ArrowColumns(buffered[0].schema, known_empty=not any(batch.num_rows for batch in buffered))
        plan = _plans.resample(columns, time_column, sampling_seconds, partition_by, fill_strategy)
        yield from buffered if plan is None else _resample(buffered, plan)

    return stream()


def fill_arrow_table(
    table: pa.Table,
    *,
    sort_by: str | None = None,
    partition_by: Names = None,
    fill_strategy: str | None = "ffill",
    fill_columns: Names = None,
) -> pa.Table:
    """Replace each null by the nearest earlier (``"ffill"``) or later (``"bfill"``) value of its partition.

    With ``sort_by`` the rows come back sorted by the partition columns and that one. Nested columns are not filled.

    >>> table = pa.table({"g": ["a", "b", "a", "b"], "v": [1, 2, None, None]})
    >>> fill_arrow_table(table, partition_by="g")["v"].to_pylist()
    [1, 2, 1, 2]
    """
    plan = _plans.fill(_columns(table), sort_by, partition_by, fill_strategy, fill_columns)
    if plan is None:
        return table
    return pa.Table.from_batches(_native.fill(table.to_batches(), *plan), table.schema)


def _columns(table: pa.Table) -> ArrowColumns:
    if not isinstance(table, pa.Table):
        raise TypeError(f"expected a pyarrow.Table, not {type(table).__name__}")
    return ArrowColumns(table.schema, known_empty=table.num_rows == 0)


def _resample(batches: list[pa.RecordBatch], plan: _plans.Resample) -> list[pa.RecordBatch]:
    fill = None if plan.fill is None else (plan.fill.columns, plan.fill.backward)
    return _native.resample(batches, plan.time_column, min(plan.seconds, _LONGEST_STEP), plan.partition_by, fill)


def _same_schema(batches: Iterable[pa.RecordBatch | None]) -> Iterator[pa.RecordBatch]:
    schema = None
    for batch in batches:
        if batch is None:
            continue
        if schema is None:
            schema = batch.schema
        elif not batch.schema.equals(schema):
            raise ValueError(f"the batches have different schemas:\n{schema}\n-- and --\n{batch.schema}")
        yield batch


def _dedup_stream(batches: Iterable[pa.RecordBatch], keys: list[str]) -> Iterator[pa.RecordBatch]:
    seen = None
    empty = []
    for batch in _same_schema(batches):
        if seen is None:
            plan = _plans.dedup(ArrowColumns(batch.schema, known_empty=batch.num_rows == 0), keys)
            if plan is None:
                empty.append(batch)
                continue
            seen = _native.KeySet(plan)
        survivors = seen.keep_first(batch)
        if survivors.num_rows:
            yield survivors
    if seen is None:
        yield from empty
