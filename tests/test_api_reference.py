"""The reference is current, and the docstrings behind it are complete and correct."""

import doctest
import inspect
import re
import runpy
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest

script = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "scripts/api_reference.py")))


def test_page_is_current():
    assert script.PAGE_PATH.read_text(encoding="utf-8") == script.build_page(), (
        "Run python scripts/api_reference.py"
    )


@pytest.mark.parametrize("name", script.FUNCTIONS)
def test_docstring_is_complete(name):
    function = resolve_name(name)
    docstring = inspect.getdoc(function)
    assert (
        "Returns:" in docstring and "Raises:" in docstring and ("Example:" in docstring or ">>>" in docstring)
    )
    assert {parameter.name for parameter in script.get_parameters(function)} - set(
        re.findall(r"\w+", docstring)
    ) == set()


@pytest.mark.parametrize("name", [*script.FUNCTIONS, *script.CLASSES, "polyad.Model"])
def test_doctests_pass(name):
    for example in doctest.DocTestFinder().find(resolve_name(name)):
        assert not doctest.DocTestRunner().run(example).failed
