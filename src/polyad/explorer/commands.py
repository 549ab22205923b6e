"""Formatting of the command line that reproduces a page's result."""

import shlex
from collections.abc import Iterator
from typing import Any


def format_command(name: str, *arguments: object, **options: Any) -> str:
    """Format a shell command. Each keyword in `options` is an option: a list repeats it, and True is a flag.

    >>> print(format_command("search", "my archive", verb=["arrest", "hold"], near=True, where=None, k=5))
    polyad search 'my archive' --verb arrest --verb hold --near -k 5
    """
    flags = [token for keyword, value in options.items() for token in _format_option(keyword, value)]
    positionals = list(map(str, arguments))
    if any(argument.startswith("-") for argument in positionals):  # it would be parsed as an option
        return shlex.join(["polyad", name, *flags, "--", *positionals])
    return shlex.join(["polyad", name, *positionals, *flags])


def _format_option(keyword: str, values: Any) -> Iterator[str]:
    flag = f"-{keyword}" if len(keyword) == 1 else f"--{keyword.replace('_', '-')}"
    for value in values if isinstance(values, list) else [values]:
        if value is True:
            yield flag
        elif str(value).startswith("-"):
            yield f"{flag}={value}"
        elif value:
            yield from (flag, str(value))
