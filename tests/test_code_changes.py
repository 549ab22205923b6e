"""Cached code is not reused once its source has changed, or once it is damaged."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import polyad
from polyad.version import _find_imports

SCRIPT = "from polyad.outer import twice; print(twice())"
JIT_IMPORT = "from polyad.utils.jit import compile_kernel, register_inner_function\n"
MODULES = [
    "__init__",
    "errors",
    "version",
    "utils/__init__",
    "utils/cache_directory",
    "utils/jit",
]


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "polyad"
    (package / "utils").mkdir(parents=True)
    for name in MODULES:
        shutil.copy(Path(polyad.__file__).parent / f"{name}.py", package / f"{name}.py")
    (package / "once.py").write_text(f"{JIT_IMPORT}@register_inner_function\ndef once(): return 1")
    (package / "outer.py").write_text(
        f"{JIT_IMPORT}from polyad.once import once\n@compile_kernel\ndef twice(): return 2 * once()"
    )
    return package


def run_script(package, script=SCRIPT, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    command = [sys.executable, "-c", script]
    result = subprocess.run(command, cwd=package.parent, env=environment, capture_output=True, text=True)
    return result.stdout.strip(), result.stderr.count("Compiling")


def test_kernel_recompiles_after_dependency_changes(package):
    assert [run_script(package), run_script(package)] == [("2", 1), ("2", 0)]
    (package / "once.py").write_text(f"{JIT_IMPORT}@register_inner_function\ndef once(): return 10")
    assert run_script(package) == ("20", 1)


def clear_middle(content):
    """Corrupt the machine code without changing the length."""
    quarter = len(content) // 4
    return content[:quarter] + bytes(quarter) + content[2 * quarter :]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbc", lambda content: content[: len(content) // 2]),
        ("*.nbc", clear_middle),
        ("*.nbi", lambda content: b""),
        ("*.nbi", lambda content: b"garbage"),
        ("*.crc", lambda content: b"\xff"),
    ],
    ids=["truncated code", "corrupt code", "empty index", "garbage index", "garbage checksum"],
)
def test_damaged_kernel_cache_is_rebuilt(package, pattern, damage, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    assert run_script(package) == ("2", 1)
    (path,) = package.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [run_script(package), run_script(package)] == [("2", 1), ("2", 0)]


@pytest.mark.parametrize("cache", ["", "named"])
def test_kernel_cache_without_writable_home(package, cache):
    blocked = package / "__pycache__"  # a regular file blocks mkdir even for root
    blocked.touch()
    variables = {"HOME": blocked, "XDG_CACHE_HOME": blocked, "TMPDIR": package.parent}
    variables |= {"POLYAD_CACHE": cache, "NUMBA_CACHE_DIR": ""}
    assert [run_script(package, **variables), run_script(package, **variables)] == [("2", 1), ("2", 0)]
    assert list(package.parent.glob(f"{cache or 'polyad-*'}/compiled/*/*.nbi"))


@pytest.mark.parametrize(
    "line",
    [
        "import polyad.once",
        "import os, polyad.once as once",
        "def later():\n    import polyad.once",
        "from polyad import (\n    errors,  # (first)\n    once,\n)",
        "from polyad import errors, \\\n    once",
    ],
)
def test_digest_finds_all_import_forms(line):
    assert "polyad.once" in _find_imports(line)


def test_package_digest_covers_unimported_modules(package):
    script = "from polyad.version import compute_package_digest; print(compute_package_digest())"
    before = run_script(package, script)
    (package / "once.py").write_bytes((package / "once.py").read_bytes().replace(b"\n", b"\r\n"))
    assert run_script(package, script) == before
    (package / "once.py").write_text("changed = True")
    assert run_script(package, script) != before


def test_digest_imports_match_ast():
    for path in Path(polyad.__file__).parent.rglob("*.py"):
        source, expected = path.read_text(encoding="utf-8"), set()
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                expected |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                submodules = [f"{node.module}.{alias.name}" for alias in node.names if alias.name.islower()]
                expected |= {node.module, *submodules}
        assert {name for name in expected if name.startswith("polyad")} <= set(_find_imports(source)), path
