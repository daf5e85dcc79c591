"""One description of a read, for either engine."""

import dataclasses
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

import pyarrow as pa
lazy from pyspark.sql import DataFrame
lazy from pyspark.sql.types import StructType

from pyyosegi import _plans
from pyyosegi.arrow import ops
lazy from pyyosegi.spark._columns import SparkColumns
lazy from pyyosegi.spark._frame import OrderedFrame

_SPARK_LIMIT = 2**31 - 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Steps to apply to rows as they are read: project, resample (with its fill), dedup, limit, in that order.

    A step with nothing configured is skipped, and an empty list is the same as ``None``.

    >>> options = ReadOptions(columns=["id"], unique_by="id", row_limit=2)
    >>> options.apply(pa.table({"id": [7, 7, 8, 9], "v": [1, 2, 3, 4]})).to_pydict()
    {'id': [7, 8]}
    """

    columns: str | Sequence[str] | None = None
    time_column: str | None = None
    sampling_seconds: int = 0
    partition_by: str | Sequence[str] | None = None
    fill_strategy: str | None = "ffill"
    unique_by: str | Sequence[str] | None = None
    row_limit: int | None = None

    def apply[Data](self, data: Data) -> Data:
        """Run the steps on an Arrow table, a stream of record batches or a Spark DataFrame; return the same kind."""
        self.check()
        if not (_plans.name_list(self.columns) or self.needs_every_row() or self.row_limit is not None):
            return data
        return cast(Data, self._route(data))

    def check(self) -> None:
        """Raise if the fields are invalid whatever the data."""
        _plans.strategy(self.fill_strategy)
        _plans.integer(self.sampling_seconds, "sampling_seconds")
        if self.row_limit is not None and _plans.integer(self.row_limit, "row_limit") < 0:
            raise ValueError(f"row_limit must not be negative, and is {self.row_limit}")
        columns = _plans.name_list(self.columns)
        removed = [key for key in _plans.name_list(self.unique_by) if key not in columns]
        if columns and removed:
            raise ValueError(f"unique_by needs {removed}, which columns={columns} leaves out")

    def needs_every_row(self) -> bool:
        """Whether a step comes between the input and ``row_limit``."""
        return bool(_plans.name_list(self.unique_by)) or self._seconds() > 0

    def _seconds(self) -> int:
        return 0 if self.time_column is None else self.sampling_seconds

    def _route(self, data: Any) -> Any:
        if isinstance(data, pa.Table):
            return self._on_table(data)
        if isinstance(data, pa.RecordBatch):
            batches = self._on_table(pa.Table.from_batches([data])).to_batches()
            return pa.concat_batches(batches) if batches else self._project(data).slice(0, 0)
        if isinstance(data, pa.RecordBatchReader):
            schema = self._project(pa.Table.from_batches([], data.schema)).schema
            return pa.RecordBatchReader.from_batches(schema, self._on_batches(data))
        # Nobody can hold a DataFrame without having imported pyspark.
        if "pyspark.sql" in sys.modules and isinstance(data, sys.modules["pyspark.sql"].DataFrame):
            return self._on_spark(data)
        if isinstance(data, Iterable):
            return self._on_batches(data)
        raise TypeError(f"expected an Arrow table, record batches or a Spark DataFrame, not {type(data).__name__}")

    def _positions(self, names: list[str]) -> list[int] | None:
        kept = _plans.positions(names, self.columns, required_by="columns")
        return None if not kept or kept == list(range(len(names))) else kept

    def _project(self, data: pa.Table | pa.RecordBatch) -> Any:
        if not isinstance(data, pa.Table | pa.RecordBatch):
            raise TypeError(f"expected a pyarrow.RecordBatch, not {type(data).__name__}")
        kept = self._positions(data.schema.names)
        return data if kept is None else data.select(kept)

    def _resampling(self) -> dict[str, Any]:
        return {
            "time_column": self.time_column,
            "sampling_seconds": self._seconds(),
            "partition_by": self.partition_by,
            "fill_strategy": self.fill_strategy,
        }

    def _on_table(self, table: pa.Table) -> pa.Table:
        table = ops.resample_arrow_table(self._project(table), **self._resampling())
        table = ops.dedup_arrow_table(table, self.unique_by)
        return table if self.row_limit is None or self.row_limit >= table.num_rows else table.slice(0, self.row_limit)

    def _on_batches(self, batches: Iterable[pa.RecordBatch | None]) -> Iterator[pa.RecordBatch]:
        projected = (self._project(batch) for batch in batches if batch is not None)
        stream = ops.dedup_arrow_batches(ops.resample_arrow_batches(projected, **self._resampling()), self.unique_by)
        return stream if self.row_limit is None else head(stream, self.row_limit)

    def _on_spark(self, df: DataFrame) -> DataFrame:

        kept = self._positions(df.schema.names)
        columns = SparkColumns(df.schema if kept is None else StructType([df.schema.fields[at] for at in kept]))
        resample, keys = _plans.resample(columns, **self._resampling()), _plans.dedup(columns, self.unique_by)
        if kept is None and resample is None and keys is None and self.row_limit is None:
            return df
        if self.row_limit is not None and self.row_limit > _SPARK_LIMIT:
            raise ValueError(f"Spark allows a row_limit of at most {_SPARK_LIMIT}, not {self.row_limit}")
        frame = OrderedFrame.of(df, kept)
        if resample is not None:
            frame = frame.resample(resample)
        if keys is not None:
            frame = frame.dedup(keys)
        if self.row_limit is not None:
            frame = frame.limit(self.row_limit)
        return frame.finish()


def head(batches: Iterator[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    """The first ``rows`` rows, reading no batch beyond them."""
    while rows > 0 and (batch := next(batches, None)) is not None:
        yield batch.slice(0, rows)
        rows -= batch.num_rows
