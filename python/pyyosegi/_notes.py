"""What pyarrow and pandas need back and a column's values do not tell, kept in the schema's own metadata."""

import base64
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from pyyosegi._views import without_views
from pyyosegi.errors import SchemaError, UnsupportedError

_CATEGORIES = "pyyosegi.categories"
_PARTITIONS = "pyyosegi.partitions"
# Every block head repeats the note, so a larger dictionary is noted only if its order has a meaning.
_MOST_UNORDERED_BYTES = 128 * 2**10

Lookup = Callable[[str], str | None]


def without_notes(schema: pa.Schema) -> pa.Schema:
    metadata = schema.metadata or {}
    kept = {key: value for key, value in metadata.items() if key not in (_CATEGORIES.encode(), _PARTITIONS.encode())}
    return schema if len(kept) == len(metadata) else schema.with_metadata(kept) if kept else schema.remove_metadata()


def note_partitions(table: pa.Table, partitions: pa.Schema) -> pa.Table:
    return table.replace_schema_metadata(_with_note(table.schema, _PARTITIONS, partitions.serialize()).metadata)


def noted_partitions(lookup: Lookup) -> pa.Schema:
    """The types that the partition columns had before they became directory names."""
    note = lookup(_PARTITIONS)
    return pa.schema([]) if note is None else pa.ipc.read_schema(pa.py_buffer(base64.b64decode(note)))


class Categories:
    """The dictionaries of top-level columns: their order, and the entries that no row has."""

    def __init__(self, empty_columns: dict[str, pa.DictionaryArray]) -> None:
        self._columns = empty_columns

    def __bool__(self) -> bool:
        return bool(self._columns)

    @classmethod
    def of(cls, batch: pa.RecordBatch) -> Categories:
        columns = {field.name: batch.column(at) for at, field in enumerate(batch.schema) if _is_categorical(field)}
        return cls(
            {
                name: column.slice(0, 0)
                for name, column in columns.items()
                if column.type.ordered or column.dictionary.nbytes <= _MOST_UNORDERED_BYTES
            }
        )

    @classmethod
    def without_rows(cls, schema: pa.Schema) -> Categories:
        """Only which columns are ordered."""
        ordered = [field for field in schema if _is_categorical(field) and field.type.ordered]
        return cls({field.name: pa.nulls(0, field.type) for field in ordered})

    @classmethod
    def noted(cls, schema: pa.Schema, lookup: Lookup) -> Categories:
        note = lookup(_CATEGORIES) if any(map(_is_categorical, schema)) else None
        if note is None:
            return cls({})
        batch = pa.ipc.open_stream(base64.b64decode(note)).read_next_batch()
        batch.validate(full=True)
        return cls(dict(zip(batch.schema.names, batch.columns, strict=True)))

    def stored_schema(self, schema: pa.Schema) -> pa.Schema:
        """The note carries the order, so the stored columns have none."""
        if not self._columns:
            return schema
        for at, field in enumerate(schema):
            if _is_categorical(field):
                schema = schema.set(at, field.with_type(pa.dictionary(field.type.index_type, field.type.value_type)))
        batch, sink = pa.record_batch(self._columns), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(batch)
        return _with_note(schema, _CATEGORIES, sink.getvalue())

    def written_schema(self, schema: pa.Schema) -> pa.Schema:
        """The inverse of :meth:`stored_schema`."""
        for name, empty in self._columns.items():
            at = schema.get_field_index(name)
            if at >= 0 and _is_categorical(schema.field(at)):
                schema = schema.set(at, schema.field(at).with_type(empty.type))
        return schema

    def check_order(self, batch: pa.RecordBatch) -> None:
        for name, empty in self._columns.items():
            if empty.type.ordered and not batch.column(name).dictionary.equals(empty.dictionary):
                raise UnsupportedError(f"the ordered categories of {name!r} change from one batch to the next")

    def restore(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """``batch`` with the noted dictionaries in place of those that the reader made."""
        for name, empty in self._columns.items():
            at = batch.schema.get_field_index(name)
            if at >= 0 and _is_categorical(field := batch.field(at)) and field.type.value_type == empty.type.value_type:
                batch = batch.set_column(at, field, _recoded(batch.column(at), empty.dictionary, name))
        return batch


def _with_note(schema: pa.Schema, key: str, note: pa.Buffer) -> pa.Schema:
    return schema.with_metadata({**(schema.metadata or {}), key.encode(): base64.b64encode(note)})


def _is_categorical(field: pa.Field) -> bool:
    return isinstance(field.type, pa.DictionaryType)


def _recoded(column: pa.DictionaryArray, categories: pa.Array, name: str) -> pa.DictionaryArray:
    plain = without_views(categories.type)
    codes = pc.index_in(column.dictionary.cast(plain), categories.cast(plain))
    if codes.null_count == 0:
        indices = pc.take(codes.cast(column.type.index_type), column.indices, boundscheck=False)
        return pa.DictionaryArray.from_arrays(indices, categories, ordered=column.type.ordered, safe=False)
    if column.type.ordered:
        raise SchemaError(f"the files have different ordered categories for {name!r}; give a schema with a plain type")
    return column
