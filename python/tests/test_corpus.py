"""Files that the Java library wrote."""

import json
import logging
import traceback

import pytest

import pyyosegi
from io_support import agrees, as_java_stores, case_options, corpus_cases, expected_rows, python_rows

ENCRYPTED = corpus_cases("encrypted")
PARTLY_HIDDEN = [case for case in ENCRYPTED if case.values[1]["hidden"]]


@pytest.mark.parametrize(
    ("directory", "case"), [*corpus_cases("core"), *corpus_cases("legacy"), *corpus_cases("expand"), *ENCRYPTED]
)
def test_expected_values(directory, case):
    table = pyyosegi.read_table(directory / f"{case['name']}.yosegi", options=case_options(directory, case))
    table.validate(full=True)
    expected = expected_rows(directory, case)
    assert table.num_rows == len(expected)
    for row, wanted in zip(python_rows(table.slice(0, 3000)), expected, strict=False):
        assert agrees(as_java_stores(row) or {}, wanted), (row, wanted)


@pytest.mark.parametrize(("directory", "case"), PARTLY_HIDDEN)
def test_columns_without_their_keys(directory, case, caplog):
    path, options = directory / f"{case['name']}.yosegi", case_options(directory, case)
    with caplog.at_level(logging.WARNING, "pyyosegi"):
        table = pyyosegi.read_table(path, options=options)
    hidden = pyyosegi.YosegiFile(path, options=options).metadata.hidden_columns
    assert hidden
    assert all(name in caplog.text for name in hidden)
    for column in map(".".join, case["hidden"]):
        assert column not in table.flatten().column_names
        with pytest.raises(pyyosegi.MissingKeyError, match=column):
            pyyosegi.read_table(path, columns=[column], options=options)
    with pytest.raises(pyyosegi.MissingKeyError, match="name"):
        pyyosegi.read_table(path, filters=[("name", "=", "x")], options=options)


@pytest.mark.parametrize(("directory", "case"), PARTLY_HIDDEN[:1])
def test_keys_show_in_no_repr_error_or_log(directory, case, caplog):
    path, secret = directory / f"{case['name']}.yosegi", "sixteen-byte-key"
    key = {"name": "k", "class": "jp.co.yahoo.yosegi.keystore.PlainTextKeyProvider", "config": {"text": secret}}
    file = pyyosegi.YosegiFile(path, options={"keystore.setting": [key]})
    file.read()
    shown = [repr(file), repr(vars(file)), repr(vars(file._dataset())), repr(file.metadata), caplog.text]
    shown.append(pyyosegi.scan_polars(path, options={"keystore.setting": [key]}).explain())
    for options in (
        {"keystore.setting": json.dumps([key])[:-2]},
        {"keystore.setting": json.dumps(secret)},
        {"keystore.setting": [key | {"config": secret}]},
        {"keystore.setting": [key | {"config": {"text": secret + "!"}}]},
        {"keystore.setting": [key | {"class": "jp.co.yahoo.yosegi.keystore.Base64TextKeyProvider"}]},
        {"keystore.settings": [key]},
    ):
        with pytest.raises(pyyosegi.InvalidInputError) as raised:
            pyyosegi.read_table(path, options=options)
        shown += traceback.format_exception_only(raised.value)
    assert secret not in "".join(shown)
