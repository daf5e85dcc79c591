"""String views, which Polars works in and most of pyarrow's kernels refuse."""

import pyarrow as pa

_PLAIN = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def without_views(data_type: pa.DataType) -> pa.DataType:
    if isinstance(data_type, pa.StructType):
        return pa.struct([field.with_type(without_views(field.type)) for field in data_type])
    if isinstance(data_type, pa.DictionaryType):
        return pa.dictionary(data_type.index_type, without_views(data_type.value_type), data_type.ordered)
    if isinstance(data_type, pa.LargeListType):
        return pa.large_list(data_type.value_field.with_type(without_views(data_type.value_type)))
    return next((plain for view, plain in _PLAIN.items() if view.id == data_type.id), data_type)


def with_views(field: pa.Field) -> pa.Field:
    """Only at the top level, where the reader makes views faster than Polars would."""
    is_text = pa.types.is_string(field.type) or pa.types.is_large_string(field.type)
    return field.with_type(pa.string_view()) if is_text else field
