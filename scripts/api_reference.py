"""Write docs/api.md from the docstrings.

python scripts/api_reference.py
"""

import inspect
import re
import textwrap
from pathlib import Path
from pkgutil import resolve_name

import polyad
from polyad import errors

PAGE_PATH = Path(__file__).parents[1] / "docs/api.md"
HEADER = """# Python reference

`python scripts/api_reference.py` writes this page from the docstrings, which `help()` shows too.
"""
FUNCTIONS = [
    *(f"polyad.{name}" for name in polyad.__all__ if name.islower() and not name.startswith("_")),
    "polyad.search.search",
    "polyad.interop.export.export",
    "polyad.tensors.fit",
]
CLASSES = ["polyad.Phrase", "polyad.models.batches.Scores", "polyad.interop.scikit_learn.PhraseEncoder"]


def get_parameters(function) -> list[inspect.Parameter]:
    return [
        parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"
    ]


def format_signature(name: str, function) -> str:
    """Format the signature without type annotations."""
    untyped = [parameter.replace(annotation=parameter.empty) for parameter in get_parameters(function)]
    return f"`{name}{inspect.Signature(untyped)}`".replace("<factory>", "{}")


def to_markdown(docstring: str) -> str:
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        title, _, rest = paragraph.partition(":\n")
        body = textwrap.dedent(rest)
        if paragraph.startswith(">>>"):
            paragraphs.append(f"```pycon\n{paragraph}\n```")
        elif title == "Example":
            paragraphs.append(f"```text\n{body}\n```")
        elif title == "Returns":
            paragraphs.append(f"**Returns:** {body}")
        elif title in ("Args", "Attributes", "Raises"):
            start = "- Raises" if title == "Raises" else "-"
            paragraphs.append(re.sub(r"^(\w[\w, ]*):", rf"{start} `\1`:", body, flags=re.MULTILINE))
        else:
            paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


def format_entry(name: str, value) -> str:
    return f"### {name.rpartition('.')[2]}\n\n{format_signature(name, value)}\n\n{to_markdown(inspect.getdoc(value))}\n"


def build_page() -> str:
    methods = {name: value for name, value in vars(polyad.Model).items() if inspect.isfunction(value)}
    error_classes = [error_class for error_class in vars(errors).values() if inspect.isclass(error_class)]
    sections = [
        HEADER,
        "## Functions\n",
        *(format_entry(name, resolve_name(name)) for name in FUNCTIONS),
        f"## Model\n\n{to_markdown(inspect.getdoc(polyad.Model))}\n",
        *(
            format_entry(f"model.{name}", method)
            for name, method in methods.items()
            if not name.startswith("_")
        ),
        "## Other classes\n",
        *(format_entry(name, resolve_name(name)) for name in CLASSES),
        "## Errors\n\nThey are in `polyad.errors`, and each is a `PolyadError`.\n\n| Error | Means |\n|---|---|",
        *(f"| `{error_class.__name__}` | {error_class.__doc__} |" for error_class in error_classes),
    ]
    return "\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(build_page(), encoding="utf-8")
