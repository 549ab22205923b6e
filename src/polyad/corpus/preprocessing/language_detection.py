"""Rejection of non-English text, in which an English parser would find incorrect events."""

import logging
import re
from collections.abc import Iterable, Iterator

from polyad.corpus.formats.sources import Source
from polyad.corpus.preprocessing.documents import read_documents
from polyad.corpus.preprocessing.paragraphs import Document
from polyad.corpus.preprocessing.parser_selection import BUNDLED_PARSER_NAME
from polyad.corpus.store import ReadOptions
from polyad.errors import InputError

_SAMPLE_CHARACTERS = 100_000
# These words are a fifth of English prose, and under a fiftieth of prose in related languages.
_ENGLISH = set("the and that with it he she they you this are were have has not from by at of to for".split())
_MAX_WORDS_PER_MATCH = 25  # English text has fewer words than this per word in _ENGLISH
_SHORT_TEXT_WORDS = 50
_FOREIGN = {
    *"der die das den dem und nicht ein eine einen ist hat sich mit von zu auf het een van niet".split(),
    *"le la les et des du une est dans pas el los las que por una del con il di che non em uma não".split(),
}
_WORD = re.compile(r"[^\W\d]{1,12}")
_log = logging.getLogger(__name__)


def require_english(sources: Iterable[Source], options: ReadOptions) -> None:
    """Raise InputError for the first of `sources` whose beginning is not English, before any is parsed."""
    for source in sources:
        samples = list(_sample_documents(read_documents(source, options)))
        if not _is_probably_english(" ".join(text for _, text in samples)):
            raise InputError(
                f"{source.path} does not read as English. Name its language's pipeline with --spacy-model, "
                f"or give --spacy-model {BUNDLED_PARSER_NAME} if it is English."
            )
        if foreign_ids := [name for name, text in samples if not _is_probably_english(text)]:
            names = ", ".join(foreign_ids[:5]) + (" and more" if len(foreign_ids) > 5 else "")
            message = "Some documents in %s do not read as English, but are parsed as English: %s."
            _log.warning(message, source.path, names)


def _is_probably_english(text: str) -> bool:
    words = _WORD.findall(text.lower())
    if _MAX_WORDS_PER_MATCH * sum(word in _ENGLISH for word in words) > len(words):
        return True
    # Headlines can lack all of them, so accept a short text unless it has foreign function words.
    return len(words) < _SHORT_TEXT_WORDS and len(_FOREIGN.intersection(words)) < 3


def _sample_documents(documents: Iterable[Document]) -> Iterator[tuple[str, str]]:
    """Yield (id, text) for `documents`, up to _SAMPLE_CHARACTERS in total."""
    remaining = _SAMPLE_CHARACTERS
    for document in documents:
        lines = []
        for line in document.lines:
            lines.append(line[:remaining])
            remaining -= len(line) + 1
            if remaining <= 0:
                break
        yield document.id, " ".join(lines)
        if remaining <= 0:
            return
