"""The arguments of the operations, checked once for both engines and resolved to column positions.

A planner returns ``None`` where the operation leaves its input unchanged.
"""

import operator
from collections.abc import Iterable
from typing import NamedTuple, Protocol

Names = str | Iterable[str] | None

_STRATEGIES = {"ffill": "ffill", "bfill": "bfill", "none": None, "": None}


class Columns(Protocol):
    """What a planner needs to know of an engine's schema."""

    names: list[str]
    known_empty: bool

    def is_timestamp(self, position: int) -> bool: ...

    def is_nested(self, position: int) -> bool: ...

    def is_comparable(self, position: int) -> bool: ...


class Fill(NamedTuple):
    partition_by: list[int]
    sort_by: int | None
    columns: list[int]
    backward: bool


class Resample(NamedTuple):
    time_column: int
    seconds: int
    partition_by: list[int]
    fill: Fill | None


def name_list(names: Names) -> list[str]:
    """The distinct names, in order. A bare string is one name."""
    if names is None:
        return []
    distinct = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    for name in distinct:
        if not isinstance(name, str):
            raise TypeError(f"a column name must be a string, not {name!r}")
    return distinct


def strategy(fill_strategy: str | None) -> str | None:
    """``"ffill"``, ``"bfill"``, or ``None`` for no fill."""
    if fill_strategy is None:
        return None
    if not isinstance(fill_strategy, str):
        raise TypeError(f"fill_strategy must be a string or None, not {fill_strategy!r}")
    if fill_strategy.lower() not in _STRATEGIES:
        raise ValueError(f"fill_strategy must be 'ffill', 'bfill', 'none', '' or None, not {fill_strategy!r}")
    return _STRATEGIES[fill_strategy.lower()]


def integer(value: int, argument: str) -> int:
    """Accepts NumPy's integers too, but no boolean."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{argument} must be an integer, not {value!r}")
    return operator.index(value)


def positions(available: list[str], names: Names, *, required_by: str | None = None) -> list[int]:
    """Where the named columns are. Unknown names drop out, unless ``required_by`` names the argument to blame."""
    found, missing = [], []
    for name in name_list(names):
        matches = available.count(name)
        if matches > 1:
            raise ValueError(f"the name {name!r} is ambiguous: {matches} columns have it")
        if matches:
            found.append(available.index(name))
        else:
            missing.append(name)
    if missing and required_by:
        raise ValueError(f"{required_by} names columns that do not exist: {missing}; the columns are {available}")
    return found


def key_positions(columns: Columns, names: Names, *, required_by: str | None = None) -> list[int]:
    keys = positions(columns.names, names, required_by=required_by)
    for key in keys:
        if not columns.is_comparable(key):
            raise TypeError(f"column {columns.names[key]!r} cannot be a key: it holds a map, a union or a Variant")
    return keys


def dedup(columns: Columns, keys: Names) -> list[int] | None:
    keys = name_list(keys)
    if not keys or columns.known_empty:
        return None
    return key_positions(columns, keys, required_by="keys")


def fill(
    columns: Columns, sort_by: str | None, partition_by: Names, fill_strategy: str | None, fill_columns: Names
) -> Fill | None:
    direction = strategy(fill_strategy)
    if direction is None or columns.known_empty:
        return None
    partition_names, sort_names = name_list(partition_by), _one_name(sort_by)
    chosen = range(len(columns.names)) if fill_columns is None else positions(columns.names, fill_columns)
    fillable = _fillable(columns, chosen, partition_names + sort_names)
    if not fillable:
        return None
    partitions = key_positions(columns, partition_names, required_by="partition_by")
    sort_position = next(iter(key_positions(columns, sort_names)), None)
    return Fill(partitions, sort_position, fillable, direction == "bfill")


def resample(
    columns: Columns, time_column: str | None, sampling_seconds: int, partition_by: Names, fill_strategy: str | None
) -> Resample | None:
    direction = strategy(fill_strategy)
    seconds = integer(sampling_seconds, "sampling_seconds")
    if seconds <= 0:
        return None
    time = next(iter(positions(columns.names, _one_name(time_column))), None)
    if time is None or not columns.is_timestamp(time) or columns.known_empty:
        return None
    partition_names = [name for name in name_list(partition_by) if name != time_column]
    partitions = key_positions(columns, partition_names)
    if direction is None:
        return Resample(time, seconds, partitions, None)
    fillable = _fillable(columns, range(len(columns.names)), [*partition_names, columns.names[time]])
    return Resample(time, seconds, partitions, Fill(partitions, time, fillable, direction == "bfill"))


def _one_name(name: str | None) -> list[str]:
    return name_list(None if name is None else [name])


def _fillable(columns: Columns, chosen: Iterable[int], keys: list[str]) -> list[int]:
    return [position for position in chosen if columns.names[position] not in keys and not columns.is_nested(position)]
