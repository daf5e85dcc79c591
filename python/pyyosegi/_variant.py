"""Variant columns, which hold values of mixed types, as JSON text or Python values."""

from typing import Any

import pyarrow as pa

from pyyosegi import _native
from pyyosegi.arrow._columns import VARIANT_EXTENSION, logical_type

type Column = pa.Array | pa.ChunkedArray


def variant_to_json(column: Column) -> Column:
    """Each Variant of ``column`` as JSON text. A row that has no Variant is null.

    >>> import pyyosegi
    >>> pyyosegi.write_records([{"v": 1}, {"v": {"ok": True}}, {}], "mixed.yosegi")
    >>> variant_to_json(pyyosegi.read_table("mixed.yosegi")["v"]).to_pylist()
    ['1', '{"ok":true}', None]
    """
    if isinstance(column, pa.ChunkedArray):
        return pa.chunked_array(map(variant_to_json, column.chunks), pa.large_string())
    return _native.variant_to_json(_storage(column), pa.schema({"json": pa.large_string()})).column(0)


def variant_to_python(column: Column) -> list[Any]:
    """Each Variant of ``column`` as dicts, lists and scalars. Dates, decimals and bytes keep their types."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return [value for chunk in chunks for value in _native.variant_to_python(_storage(chunk))]


def _storage(array: pa.Array) -> pa.RecordBatch:
    data_type = logical_type(array.type)
    if not pa.types.is_struct(data_type) or sorted(data_type.names) != ["metadata", "value"]:
        raise TypeError(f"expected a column of {VARIANT_EXTENSION}, not of {array.type}")
    storage = array.storage if isinstance(array, pa.ExtensionArray) else array
    parts = [storage.field(name).cast(pa.binary()) for name in ("metadata", "value")]
    return pa.record_batch(
        {"variant": pa.StructArray.from_arrays(parts, ["metadata", "value"], mask=storage.is_null())}
    )
