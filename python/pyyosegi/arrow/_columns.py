"""An Arrow schema as the planners see it."""

import pyarrow as pa

VARIANT_EXTENSION = "arrow.parquet.variant"


def is_variant(field: pa.Field) -> bool:
    """pyarrow shows an extension that it does not know as field metadata."""
    if isinstance(field.type, pa.BaseExtensionType):
        return bool(field.type.extension_name == VARIANT_EXTENSION)
    return (field.metadata or {}).get(b"ARROW:extension:name") == VARIANT_EXTENSION.encode()


def logical_type(data_type: pa.DataType) -> pa.DataType:
    """The type under any extension, dictionary and run-end encoding."""
    if isinstance(data_type, pa.BaseExtensionType):
        return logical_type(data_type.storage_type)
    if isinstance(data_type, pa.DictionaryType | pa.RunEndEncodedType):
        return logical_type(data_type.value_type)
    return data_type


class ArrowColumns:
    def __init__(self, schema: pa.Schema, *, known_empty: bool = False) -> None:
        self._schema = schema
        self.names: list[str] = schema.names
        self.known_empty = known_empty

    def is_timestamp(self, position: int) -> bool:
        return isinstance(self._schema.field(position).type, pa.TimestampType)

    def is_nested(self, position: int) -> bool:
        field = self._schema.field(position)
        return pa.types.is_nested(logical_type(field.type)) and not is_variant(field)

    def is_comparable(self, position: int) -> bool:
        return _is_comparable(self._schema.field(position))


def _is_comparable(field: pa.Field) -> bool:
    data_type = logical_type(field.type)
    if isinstance(data_type, pa.MapType | pa.UnionType) or is_variant(field):
        return False
    return all(_is_comparable(data_type.field(child)) for child in range(data_type.num_fields))
