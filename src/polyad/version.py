"""Polyad's version, and digests of its source code.

Cached results and compiled kernels are keyed on the digest of the code that produced them, so a code change
invalidates them.
"""

import re
from functools import cache
from pathlib import Path

__version__ = "0.1.0"

_PACKAGE_DIRECTORY = Path(__file__).parent
_DIGEST_LENGTH = 16
# Imports are found by pattern, since parsing each module with `ast` would add a tenth of a second to every command.
_COMMENT = re.compile(r"#.*")
_FROM_IMPORT = re.compile(r"^ *from (polyad[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_PLAIN_IMPORT = re.compile(r"^ *import (.*)", re.MULTILINE)


@cache
def compute_code_digest(module: str) -> str:
    """Hash the source of `module` and of all Polyad modules that it imports, transitively."""
    modules, sources = [module], []
    for name in modules:  # the list grows as imports are found
        source, imported = _read_module(name)
        sources.append(source)
        modules += [other for other in imported if other not in modules]
    return _hash_sources(sources)


@cache
def compute_package_digest() -> str:
    """Hash all source files, including the training methods, which no `import` statement names."""
    paths = sorted(_PACKAGE_DIRECTORY.rglob("*.py"), key=Path.as_posix)
    return _hash_sources([path.read_text(encoding="utf-8") for path in paths])


def _hash_sources(sources: list[str]) -> str:
    import hashlib

    return hashlib.sha256("".join([__version__, *sources]).encode()).hexdigest()[:_DIGEST_LENGTH]


@cache
def _read_module(module: str) -> tuple[str, list[str]]:
    """Return the source and the imports of `module`. Both are empty if there is no such module."""
    stem = _PACKAGE_DIRECTORY.parent.joinpath(*module.split("."))
    for path in (stem.with_suffix(".py"), stem / "__init__.py"):
        if path.is_file():
            source = path.read_text(encoding="utf-8")
            return source, _find_imports(source)
    return "", []


def _find_imports(source: str) -> list[str]:
    """Return the Polyad modules that `source` imports, and the imported names that may be modules."""
    code = _COMMENT.sub("", source).replace("\\\n", " ")
    modules = []
    for names in _PLAIN_IMPORT.findall(code):
        modules += re.findall(r"\bpolyad\b[\w.]*", names)
    for package, names in _FROM_IMPORT.findall(code):
        modules.append(package)
        modules += [f"{package}.{name}" for name in re.findall(r"\b[a-z_]\w*", names)]
    return list(dict.fromkeys(modules))
