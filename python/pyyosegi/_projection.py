"""Column paths turned into the smaller schema that the reader is asked for."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from pyyosegi.arrow._columns import is_variant

ColumnPath = tuple[str, ...]
Columns = str | Sequence[str | Sequence[str]] | None


def column_list(columns: Columns) -> list[str | ColumnPath] | None:
    if columns is None:
        return None
    columns = [columns] if isinstance(columns, str) else columns
    return [column if isinstance(column, str) else tuple(column) for column in columns]


def find(fields: pa.Schema | pa.StructType, column: str | ColumnPath) -> ColumnPath | None:
    """The path that ``column`` names. In a string a dot separates names, unless a field has it in its own name."""
    if isinstance(column, str):
        splits = [(column, ""), *((column[:at], column[at + 1 :]) for at, char in enumerate(column) if char == ".")]
        candidates: list[tuple[str, str | ColumnPath]] = [splits[0], *(split for split in splits[1:] if split[1])]
    else:
        candidates = [(column[0], column[1:])] if column else []
    for name, rest in candidates:
        index = fields.get_field_index(name)
        if index < 0:
            continue
        if not rest:
            return (name,)
        inner = _struct_under(fields.field(index))
        if inner is not None and (tail := find(inner, rest)):
            return (name, *tail)
    return None


def prune(fields: pa.Schema | pa.StructType, paths: Sequence[ColumnPath]) -> list[pa.Field]:
    """The fields that ``paths`` reach, in order of first mention."""
    tails: dict[str, list[ColumnPath]] = {}
    for path in paths:
        tails.setdefault(path[0], []).append(path[1:])
    return [_prune_field(fields.field(name), rest) for name, rest in tails.items()]


def leaf_field(schema: pa.Schema, path: ColumnPath) -> tuple[pa.Field, int]:
    """The field at which ``path`` ends or enters a list, and how many of its names lead there."""
    field, depth = schema.field(path[0]), 1
    while depth < len(path) and pa.types.is_struct(field.type):
        child = field.type.field(path[depth])
        field, depth = child.with_nullable(child.nullable or field.nullable), depth + 1
    return field, depth


def leaf_array(batch: pa.RecordBatch, path: ColumnPath) -> pa.Array:
    array = batch.column(path[0])
    for name in path[1:]:
        array = pc.struct_field(array, [array.type.get_field_index(name)])
    return array


def _is_list(data_type: pa.DataType) -> bool:
    return bool(pa.types.is_list(data_type) or pa.types.is_large_list(data_type))


def _struct_under(field: pa.Field) -> pa.StructType | None:
    while _is_list(field.type):
        field = field.type.value_field
    return field.type if pa.types.is_struct(field.type) and not is_variant(field) else None


def _prune_field(field: pa.Field, paths: list[ColumnPath]) -> pa.Field:
    if () in paths:
        return field
    if _is_list(field.type):
        make_list = pa.list_ if pa.types.is_list(field.type) else pa.large_list
        return field.with_type(make_list(_prune_field(field.type.value_field, paths)))
    return field.with_type(pa.struct(prune(field.type, paths)))
