"""The examples in the docstrings and in the manual."""

import doctest
import importlib
import pkgutil

import pytest

import pyyosegi
from io_support import ROOT

MODULES = [importlib.import_module(module.name) for module in pkgutil.walk_packages(pyyosegi.__path__, "pyyosegi.")]
WITH_EXAMPLES = [module for module in MODULES if any(test.examples for test in doctest.DocTestFinder().find(module))]


@pytest.fixture(autouse=True)
def in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("module", WITH_EXAMPLES, ids=lambda module: module.__name__)
def test_docstrings(module, request):
    names = {"spark": request.getfixturevalue("spark")} if module.__name__.startswith("pyyosegi.spark") else {}
    assert doctest.testmod(module, extraglobs=names).failed == 0


@pytest.mark.parametrize("page", ["python.md", "operations.md"])
def test_manual(page):
    result = doctest.testfile(str(ROOT / "docs" / page), module_relative=False, encoding="utf-8")
    assert result.attempted > 0
    assert result.failed == 0
