"""Every library that the source imports is declared, so none is there only because another needs it."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
DISTRIBUTION_NAMES = {"sklearn": "scikit-learn", "dateutil": "python-dateutil"}


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [
        item for name, item in project["optional-dependencies"].items() if name not in ("dev", "benchmarks")
    ]
    declared = {
        re.match(r"[\w-]+", line)[0] for lines in (project["dependencies"], *extras) for line in lines
    }
    imported = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {item.name.partition(".")[0] for item in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    libraries = {DISTRIBUTION_NAMES.get(name, name) for name in imported - sys.stdlib_module_names}
    assert libraries - declared == set()
