"""The corpus of Java-written files, and a file that counts what is read from it."""

import base64
import gzip
import io
import json
import math
import struct
from pathlib import Path

import pyarrow as pa
import pytest

import pyyosegi
from pyyosegi.arrow._columns import is_variant

ROOT = Path(__file__).resolve().parents[2]
SUBSET = ROOT / "testdata" / "corpus"
WHOLE_CORPUS = ROOT.parent / "shared" / "corpus"


def corpus_cases(group):
    """The whole corpus where it lies beside the checkout, or else the repository's part of it."""
    directory = (WHOLE_CORPUS if WHOLE_CORPUS.is_dir() else SUBSET) / group
    cases = json.loads((directory / "manifest.json").read_text(encoding="utf-8"))["cases"]
    return [pytest.param(directory, case, id=f"{group}/{case['name']}") for case in cases]


def case_options(directory, case):
    return json.loads((directory / case["options"]).read_text(encoding="utf-8")) if "options" in case else {}


def expected_rows(directory, case):
    data = (directory / case["expected"]).read_bytes()
    return [
        json.loads(line) for line in (gzip.decompress(data) if case["expected"].endswith(".gz") else data).splitlines()
    ]


def python_rows(table):
    """``to_pylist`` with the Variants decoded, at any depth."""
    columns = [[decoded(value, field) for value in table[field.name].to_pylist()] for field in table.schema]
    return [
        {name: column[row] for name, column in zip(table.column_names, columns, strict=True)}
        for row in range(table.num_rows)
    ]


def decoded(value, field):
    if value is None:
        return None
    if is_variant(field):
        return pyyosegi.variant_to_python(pa.array([value], field.type))[0]
    if pa.types.is_struct(field.type):
        return {child.name: decoded(value[child.name], child) for child in field.type}
    if pa.types.is_list(field.type):
        return [decoded(element, field.type.value_field) for element in value]
    return value


def as_java_stores(value):
    """Java keeps no null field, no empty array and no object without values."""
    if isinstance(value, dict):
        return {key: kept for key, child in value.items() if (kept := as_java_stores(child)) is not None} or None
    if isinstance(value, list):
        return [as_java_stores(element) for element in value] or None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value


def agrees(actual, expected):
    if isinstance(expected, dict):
        return (
            isinstance(actual, dict)
            and actual.keys() == expected.keys()
            and all(agrees(actual[key], expected[key]) for key in expected)
        )
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(actual) == len(expected)
            and all(map(agrees, actual, expected, strict=True))
        )
    if isinstance(expected, float) and actual != expected and abs(expected) < 3.4028236e38:
        # The expected text of a FLOAT is the shortest that gives back its 32 bits.
        return actual == struct.unpack("f", struct.pack("f", expected))[0]
    return actual == expected and isinstance(actual, bool) == isinstance(expected, bool)


def to_bytes(table, **arguments):
    sink = io.BytesIO()
    pyyosegi.write_table(table, sink, **arguments)
    return sink.getvalue()


class CountingFile(io.BytesIO):
    bytes_read = 0

    def read(self, size=-1):
        data = super().read(size)
        self.bytes_read += len(data)
        return data
