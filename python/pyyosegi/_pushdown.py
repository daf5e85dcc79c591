"""The part of a filter that the reader can apply, as the JSON that it takes.

The result may let extra rows through, since the whole filter runs afterwards. It never drops a matching row.
``None`` stands for a test that lets everything through.
"""

import json
import math
from typing import Any

import pyarrow as pa

from pyyosegi._conditions import Call, Reference
from pyyosegi._projection import ColumnPath, leaf_field
from pyyosegi.arrow._columns import is_variant

Filter = dict[str, Any] | None

_COMPARISONS = {
    "equal": "Eq",
    "not_equal": "Eq",
    "less": "Lt",
    "less_equal": "Le",
    "greater": "Gt",
    "greater_equal": "Ge",
}
_MIRRORED = {"Eq": "Eq", "Lt": "Gt", "Le": "Ge", "Gt": "Lt", "Ge": "Le"}
_MATCHES = {"starts_with": "StartsWith", "ends_with": "EndsWith", "match_substring": "Contains"}


def pushdown(condition: Any, stored: pa.Schema) -> str | None:
    pushed = _translate(condition, stored, negated=False)
    return None if pushed is None else json.dumps(pushed)


def _translate(node: Any, stored: pa.Schema, *, negated: bool) -> Filter:
    """Negation moves down to the tests: above an approximate test it would turn extra rows into lost ones."""
    if isinstance(node, Reference):
        node = Call("equal", [node, pa.scalar(True)], None)
    if not isinstance(node, Call):
        return None
    if node.function == "invert":
        return _translate(node.arguments[0], stored, negated=not negated)
    if node.function in ("and", "and_kleene", "or", "or_kleene"):
        sides = [_translate(argument, stored, negated=negated) for argument in node.arguments]
        known = [side for side in sides if side is not None]
        if node.function.startswith("and") != negated:
            return {"And": known} if known else None
        return {"Or": known} if len(known) == len(sides) else None
    return _test(node, stored, negated)


def _test(call: Call, stored: pa.Schema, negated: bool) -> Filter:
    mirrored = len(call.arguments) == 2 and isinstance(call.arguments[1], Reference)
    column, *others = reversed(call.arguments) if mirrored else call.arguments or [None]
    data_type = _scalar_type(column, stored)
    if data_type is None:
        return None
    options = call.options
    negated ^= call.function in ("not_equal", "is_valid")
    test: Any = None
    if call.function in ("is_null", "is_valid"):
        if options is None or not options["nan_is_null"].as_py():
            return _filter(column.path, "IsNull", negated)
    elif call.function in _COMPARISONS and (literal := _literal(others[0], data_type)):
        name = _COMPARISONS[call.function]
        test = {_MIRRORED[name] if mirrored else name: literal}
    elif call.function == "is_in" and options is not None:
        return _membership(column.path, options["value_set"].values, data_type, negated)
    elif call.function in _MATCHES and options is not None and not options["ignore_case"].as_py():
        pattern = options["pattern"].cast(pa.binary()).as_py()
        if _family(data_type) == "text" and pattern.decode(errors="ignore").encode() == pattern:
            test = {_MATCHES[call.function]: {"Text": pattern.decode()}}
    return None if test is None else _filter(column.path, test, negated)


def _membership(path: ColumnPath, values: pa.Array, data_type: pa.DataType, negated: bool) -> Filter:
    literals = _literals(values.drop_null(), data_type)
    if not literals:
        return None
    test = _filter(path, {"In": literals}, negated)
    # Arrow's is_in gives true or false for a null, where the reader's gives null.
    return {"Or": [test, _filter(path, "IsNull", False)]} if negated or values.null_count else test


def _filter(path: ColumnPath, test: Any, negated: bool) -> Filter:
    plain = {"Test": [{"path": path}, test]}
    return {"Not": plain} if negated else plain


def _scalar_type(column: Any, stored: pa.Schema) -> pa.DataType | None:
    if not isinstance(column, Reference) or column.path[0] not in stored.names:
        return None
    if any(is_variant(leaf_field(stored, column.path[:end])[0]) for end in range(1, len(column.path) + 1)):
        return None
    data_type = leaf_field(stored, column.path)[0].type
    data_type = data_type.value_type if pa.types.is_dictionary(data_type) else data_type
    return data_type if _family(data_type) else None


def _family(data_type: pa.DataType) -> str | None:
    """Types between which a cast that can be undone changes no comparison."""
    types = pa.types
    if types.is_integer(data_type) or types.is_decimal128(data_type):
        return "exact"
    if types.is_float32(data_type) or types.is_float64(data_type):
        return "float"
    if types.is_string(data_type) or types.is_large_string(data_type) or types.is_string_view(data_type):
        return "text"
    if types.is_binary(data_type) or types.is_large_binary(data_type):
        return "bytes"
    if types.is_timestamp(data_type):
        return "instant" if data_type.tz else "wall clock"
    return {"bool": "bool", "date32[day]": "date"}.get(str(data_type))


def _literal(value: Any, data_type: pa.DataType) -> Any:
    literals = _literals(pa.repeat(value, 1), data_type) if isinstance(value, pa.Scalar) and value.is_valid else None
    return literals[0] if literals else None


def _literals(values: pa.Array, data_type: pa.DataType) -> list[Any] | None:
    """``values`` in the column's own type, if that holds each of them exactly."""
    family = _family(data_type)
    if _family(values.type) != family and not (family == "float" and pa.types.is_integer(values.type)):
        return None
    try:
        converted = values.cast(data_type)
        if not converted.cast(values.type).equals(values):
            return None
    except pa.ArrowInvalid:
        return None
    if family in ("instant", "wall clock", "date"):
        converted = converted.view(pa.int32() if family == "date" else pa.int64())
    elif pa.types.is_decimal128(data_type):
        converted = converted.view(pa.decimal128(data_type.precision, 0))
    plain = converted.to_pylist()
    if family == "float":
        return [{"Float": value} for value in plain] if all(map(math.isfinite, plain)) else None
    tag, convert = {"text": ("Text", str), "bytes": ("Bytes", list), "bool": ("Bool", bool)}.get(
        family or "", ("Int", int)
    )
    return [{tag: convert(value)} for value in plain]


def is_exact_literal(values: pa.Array, data_type: pa.DataType) -> bool:
    """Whether a column of ``data_type`` can be compared with ``values`` after a cast of them that loses nothing."""
    return _family(data_type) is not None and _literals(values.drop_null(), data_type) is not None
