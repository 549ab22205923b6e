"""Doctests of internal modules, which the API reference does not cover."""

import doctest
from importlib import import_module

import pytest


@pytest.mark.parametrize(
    "name",
    [
        "explorer.commands",
        "explorer.messages",
        "utils.column_headers",
        "workflows.views.spans",
    ],
)
def test_module_doctests_pass(name):
    failed, attempted = doctest.testmod(import_module(f"polyad.{name}"))
    assert attempted > 0
    assert failed == 0
