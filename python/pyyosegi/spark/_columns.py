"""A Spark schema as the planners see it."""

from pyspark.sql import types


class SparkColumns:
    # Finding out would start a job.
    known_empty = False

    def __init__(self, schema: types.StructType) -> None:
        self._types = [field.dataType for field in schema.fields]
        self.names = list(schema.names)

    def is_timestamp(self, position: int) -> bool:
        return isinstance(self._types[position], types.TimestampType | types.TimestampNTZType)

    def is_nested(self, position: int) -> bool:
        return isinstance(_storage(self._types[position]), types.StructType | types.ArrayType | types.MapType)

    def is_comparable(self, position: int) -> bool:
        return _is_comparable(self._types[position])


def _storage(data_type: types.DataType) -> types.DataType:
    return data_type.sqlType() if isinstance(data_type, types.UserDefinedType) else data_type


def _is_comparable(data_type: types.DataType) -> bool:
    data_type = _storage(data_type)
    if isinstance(data_type, types.StructType):
        return all(_is_comparable(field.dataType) for field in data_type.fields)
    if isinstance(data_type, types.ArrayType):
        return _is_comparable(data_type.elementType)
    return not isinstance(data_type, types.MapType | types.VariantType)
