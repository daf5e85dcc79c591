"""The exact filter, which pyarrow evaluates on the rows that the reader leaves."""

import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow import acero

from pyyosegi import _native
from pyyosegi._views import without_views


class RowFilter:
    def __init__(self, expression: pc.Expression, tested: pa.Schema) -> None:
        """``tested`` has the columns that ``expression`` looks at. One that does not suit them fails here."""
        self._expression = expression
        self._names = tested.names
        self._plain = pa.schema([field.with_type(without_views(field.type)) for field in tested])
        self._has_views = not self._plain.equals(tested)
        result = self._evaluate(pa.Table.from_batches([], self._plain)).schema.field(0).type
        if not pa.types.is_boolean(result):
            raise TypeError(f"a filter must give true or false, and {expression} gives {result}")

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        tested = batch.select(self._names)
        table = pa.Table.from_batches([tested.cast(self._plain) if self._has_views else tested])
        mask = self._evaluate(table).column(0).combine_chunks()
        return batch if mask.true_count == len(batch) else _native.keep_rows(batch, pa.record_batch({"mask": mask}))

    def _evaluate(self, table: pa.Table) -> pa.Table:

        source = acero.Declaration("table_source", acero.TableSourceNodeOptions(table))
        return acero.Declaration("project", acero.ProjectNodeOptions([self._expression]), [source]).to_table(
            use_threads=False
        )
