"""Yosegi files as a Polars ``LazyFrame``."""

import io
import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
lazy import polars as pl
lazy from polars.io.plugins import register_io_source

from pyyosegi._dataset import Dataset
from pyyosegi._listing import Listing
from pyyosegi._options import Options
from pyyosegi._projection import ColumnPath, find, leaf_field
from pyyosegi._pushdown import is_exact_literal
from pyyosegi._read import Source
from pyyosegi._views import without_views

_COMPARISONS = {
    "Eq": "equal",
    "NotEq": "not_equal",
    "Lt": "less",
    "LtEq": "less_equal",
    "Gt": "greater",
    "GtEq": "greater_equal",
}
_MIRRORED = {"Lt": "Gt", "LtEq": "GtEq", "Gt": "Lt", "GtEq": "LtEq"}


def scan_polars(
    source: Source,
    *,
    schema: pa.Schema | None = None,
    filesystem: Any = None,
    partitioning: Any = "hive",
    ignore_prefixes: list[str] | None = None,
    options: Options = None,
) -> pl.LazyFrame:
    """A ``LazyFrame`` that reads only the columns and rows that its query needs.

    The arguments are those of :func:`read_table`.

    >>> import polars as pl, pyyosegi
    >>> pyyosegi.write_table(pl.DataFrame({"id": [1, 2, 3], "n": [10, 20, 30]}), "numbers.yosegi")
    >>> scan_polars("numbers.yosegi").filter(pl.col("id") > 1).select(pl.sum("n")).collect().item()
    50
    """

    dataset = Dataset(Listing.of(source, filesystem, partitioning, ignore_prefixes), schema, options, True)
    hints = _Hints(dataset.schema, dataset.partitions.names)
    dataset.report_hidden()

    def frames(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _batch_size: int | None
    ) -> Iterator[pl.DataFrame]:
        # The limit counts rows before the predicate, so with a limit the reader may drop none.
        hint = None
        if predicate is not None and limit is None:
            hint = hints.of(json.loads(predicate.meta.serialize(format="json")))
        wanted = dataset.schema.names if columns is None else columns
        read = list(dict.fromkeys([*wanted, *([] if predicate is None else predicate.meta.root_names())]))
        paths = None if read == dataset.schema.names else [(name,) for name in read]
        for batch in dataset.scan(paths, hint, limit=limit, for_polars=True):
            frame = pl.DataFrame(batch)
            frame = frame if predicate is None else frame.filter(predicate)
            yield frame if read == wanted else frame.select(map(frame.get_column, wanted))

    return register_io_source(frames, schema=pl.Schema(dataset.schema))


class _Hints:
    """Arrow expressions that hold for at least the rows of a serialized Polars predicate. ``None`` holds for all."""

    def __init__(self, schema: pa.Schema, partitions: list[str]) -> None:
        self._schema, self._partitions = schema, partitions

    def of(self, node: Any) -> pc.Expression | None:
        match node:
            case {"BinaryExpr": {"left": left, "op": "And" | "LogicalAnd", "right": right}}:
                return _both(self.of(left), self.of(right))
            case {"BinaryExpr": {"left": left, "op": "Or" | "LogicalOr", "right": right}}:
                sides = self.of(left), self.of(right)
                return None if sides[0] is None or sides[1] is None else sides[0] | sides[1]
            case {"BinaryExpr": {"left": {"Literal": _} as value, "op": op, "right": column}} if op in _COMPARISONS:
                return self._compare(column, _MIRRORED.get(op, op), value)
            case {"BinaryExpr": {"left": column, "op": op, "right": value}} if op in _COMPARISONS:
                return self._compare(column, op, value)
            case {"Function": {"input": [column, low, high], "function": {"Boolean": {"IsBetween": _}}}}:
                return _both(self._compare(column, "GtEq", low), self._compare(column, "LtEq", high))
            case {"Function": {"input": [column, values], "function": {"Boolean": {"IsIn": _}}}}:
                return self._is_in(column, values)
            case {"Function": {"input": [column], "function": {"Boolean": "IsNull" | "IsNotNull" as test}}}:
                if (path := self._path(column)) is not None:
                    return pc.field(path).is_null() if test == "IsNull" else pc.field(path).is_valid()
        return None

    def _path(self, node: Any) -> ColumnPath | None:
        match node:
            case {"Column": str(name)}:
                return find(self._schema, (name,))
            case {"Function": {"input": [parent], "function": {"StructExpr": {"FieldByName": str(name)}}}}:
                return None if (path := self._path(parent)) is None else find(self._schema, (*path, name))
        return None

    def _compare(self, column: Any, op: str, value: Any) -> pc.Expression | None:
        path, values = self._path(column), _values(value)
        if path is None or values is None or len(values) != 1 or values.null_count:
            return None
        data_type = leaf_field(self._schema, path)[0].type
        if not is_exact_literal(values, data_type):
            return None
        # Polars puts NaN above every number. The reader allows for that, but pyarrow's pruning of directories does not.
        if pa.types.is_floating(data_type) and path[0] in self._partitions:
            return None
        return getattr(pc, _COMPARISONS[op])(pc.field(path), values.cast(without_views(data_type))[0])

    def _is_in(self, column: Any, node: Any) -> pc.Expression | None:
        path, lists = self._path(column), _values(node)
        if path is None or lists is None or len(lists) != 1 or not pa.types.is_large_list(lists.type):
            return None
        data_type, values = leaf_field(self._schema, path)[0].type, lists.flatten()
        if pa.types.is_floating(data_type) or not is_exact_literal(values, data_type):
            return None
        return pc.field(path).isin(values.cast(without_views(data_type)))


def _both(left: pc.Expression | None, right: pc.Expression | None) -> pc.Expression | None:
    return right if left is None else left if right is None else left & right


def _values(node: Any) -> pa.Array | None:

    if not isinstance(node, dict) or "Literal" not in node:
        return None
    try:
        return pl.select(pl.Expr.deserialize(io.StringIO(json.dumps(node)), format="json")).to_series().to_arrow()
    except pl.exceptions.ComputeError:
        # JSON has no infinity and no NaN.
        return None
