"""Selection of the parser for raw text: the bundled parser or a spaCy pipeline. Does not import spaCy."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from polyad.grammar.morphology import EXCEPTIONS_PATH
from polyad.reading.parser.network import WEIGHTS_PATH, load_bundled_network
from polyad.utils.spacy_pipelines import resolve_pipeline

BUNDLED_PARSER_NAME = "bundled"  # --spacy-model bundled forces the bundled parser


def find_pipeline(name: str | Path | None) -> tuple[str, str]:
    """Return BUNDLED_PARSER_NAME or the argument of `spacy.load`, and a hash of all that affects the parses."""
    name = str(name or BUNDLED_PARSER_NAME)
    if name == BUNDLED_PARSER_NAME:
        load_bundled_network()  # raises here, not in a worker, if the weights are corrupt
        return name, hashlib.sha256(WEIGHTS_PATH.read_bytes() + EXCEPTIONS_PATH.read_bytes()).hexdigest()
    name, directory = resolve_pipeline(name)
    digest = hashlib.sha256(version("spacy").encode())
    for path in sorted(directory.rglob("*")):
        if path.is_file() and path.suffix != ".pyc":
            digest.update(path.read_bytes())
    return name, digest.hexdigest()
