"""A filter as a tree that can be inspected, which a ``pyarrow.compute.Expression`` cannot."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow.parquet import filters_to_expression

from pyyosegi import _native
from pyyosegi._projection import ColumnPath


class Call(NamedTuple):
    """A function of ``pyarrow.compute``. Each argument is a ``Call``, a ``Reference`` or a ``pyarrow.Scalar``."""

    function: str
    arguments: list[Any]
    options: pa.StructScalar | None


class Reference(NamedTuple):
    path: ColumnPath


def to_expression(filters: Any) -> pc.Expression | None:
    if filters is None or isinstance(filters, pc.Expression):
        return filters

    return filters_to_expression(filters)


def parse(expression: pc.Expression) -> Any:
    """The tree of ``expression``, or ``None`` for one that Arrow cannot serialize.

    An expression pickles as an IPC file: the schema's metadata lists the nodes in prefix order, and the columns
    hold the literals and options.
    """
    try:
        _, (serialized,) = expression.__reduce__()
    except pa.ArrowNotImplementedError:
        return None
    values = pa.ipc.open_file(serialized).get_batch(0)
    entries = iter(_native.metadata_entries(values.schema.serialize().to_pybytes()) or [])
    return next((_node(*root, entries, values) for root in entries), None)


def references(node: Any) -> Iterator[ColumnPath]:
    if isinstance(node, Reference):
        yield node.path
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from references(argument)


def _node(kind: str, text: str, entries: Iterator[tuple[str, str]], values: pa.RecordBatch) -> Any:
    if kind == "literal":
        return values.column(int(text))[0]
    if kind == "field_ref":
        return Reference((text,))
    if kind == "nested_field_ref":
        steps = [_node(*next(entries), entries, values) for _ in range(int(text))]
        return Reference(tuple(name for step in steps for name in step.path))
    arguments: list[Any] = []
    options = None
    while (entry := next(entries))[0] != "end":
        if entry[0] == "options":
            options = values.column(int(entry[1]))[0]
        else:
            arguments.append(_node(*entry, entries, values))
    return Call(text, arguments, options)
