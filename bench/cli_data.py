"""Seeded JSON Lines of many shapes for the command-line benchmark, kept under target/bench."""

import json
import random
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from events import TOPICS, Events

REPOSITORY = Path(__file__).resolve().parent.parent
DATA = REPOSITORY / "target" / "bench" / "cli"

Record = dict[str, Any]
Shape = Callable[[random.Random, int], Record]


def unions(draw: random.Random, row: int) -> Record:
    """Six fields that each hold numbers, strings, booleans, arrays and objects."""
    number = draw.randrange(10_000)
    values = [number, number / 8, draw.choice(TOPICS), number < 5000, [number, row], {"code": number}]
    draw.shuffle(values)
    return {"id": row} | {f"f{index}": value for index, value in enumerate(values)}


def deep(draw: random.Random, row: int) -> Record:
    """Twenty levels of objects and arrays."""
    record: Record = {"id": row}
    for level in range(16):
        record = {"n": draw.randrange(1000), "child": record if level % 4 else [record]}
    return record


def long_text(draw: random.Random, row: int) -> Record:
    """A kilobyte of text in two scripts, with line breaks."""
    return {"id": row, "text": "\n".join(" ".join(draw.choices(TOPICS, k=40)) for _ in range(4))}


def sparse(columns: int) -> Shape:
    """Twenty of `columns` fields in each row."""
    return lambda draw, row: {f"c{column}": row % 1000 for column in draw.sample(range(columns), 20)}


def new_keys(draw: random.Random, row: int) -> Record:
    """An object with a new key in each row."""
    return {"by_user": {f"user{row}": draw.randrange(1000)}}


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The file or directory that `make` creates, made once."""
    path = DATA / name
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        make(unfinished := DATA / f"unfinished-{name}")
        unfinished.rename(path)
    return path


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(lines)


def shaped(name: str, shape: Shape, rows: int) -> Path:
    draw, encode = random.Random(1), json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    lines = (encode(shape(draw, row)) + "\n" for row in range(rows))
    return cached(f"{name}-{rows}.jsonl", lambda path: _write_lines(path, lines))


def dense(columns: int, rows: int) -> Path:
    """All of `columns` fields in each row."""
    names = [f"c{column}" for column in range(columns)]
    return shaped(f"dense-{columns}", lambda draw, _: {name: draw.getrandbits(10) for name in names}, rows)


def events(rows: int) -> Path:
    return cached(f"events-{rows}.jsonl", lambda path: _write_lines(path, Events().lines(rows)))


def event_files(count: int) -> Path:
    """A directory of files with ten events each."""

    def make(directory: Path) -> None:
        directory.mkdir(exist_ok=True)
        lines = Events().lines(10 * count)
        for index in range(count):
            _write_lines(directory / f"{index:06}.jsonl", [next(lines) for _ in range(10)])

    return cached(f"event-files-{count}", make)
