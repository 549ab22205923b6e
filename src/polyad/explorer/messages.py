"""Adaptation of library messages to the web page: form controls replace CLI options, and suggestions become links."""

import re
from typing import NamedTuple

_CHOOSE_COLUMNS = "Say what each column holds under “Columns”."
_MORE_OPTIONS = "under “More options”"
# Pattern for command-line advice -> its replacement on the page.
_ADVICE_REPLACEMENTS = {
    r"(has no header that Polyad knows, only .*?\.) (If the stimuli|It needs a column).*": rf"\1 {_CHOOSE_COLUMNS}",
    r"Choose one, as in --column .*": _CHOOSE_COLUMNS,
    r"use --condition versions?\.": "tick “Compare the versions as conditions”.",
    r"If they end them, add --column .*": "If they end them, choose it as the target under “Columns”.",
    r"--condition (.*) gives (.*?)\. Name a column": r"The condition \1 gives \2. Choose a column",
    r"--(condition|item): the": r"For the \1, the",
    r" Name one with --text-column\.": "",  # a list of the columns follows the message
    r"Name one with --id-column": f"Name one as the id column, {_MORE_OPTIONS}",
    r"Name a --text-column of strings": f"Name a column of text {_MORE_OPTIONS}",
    r"Name its language's pipeline with --spacy-model, or give --spacy-model (\S+) if": (
        rf"Name its language's spaCy pipeline {_MORE_OPTIONS}, or write \1 there if"
    ),
    r"To parse its language, .*": "Type a subject, a verb and an object, without other words.",
    r"Name another with --spacy-model": f"Name another {_MORE_OPTIONS}",
    r"leave such sentences out with --skip-bad": f"tick “Skip malformed sentences” {_MORE_OPTIONS}",
    r"Name one with --scheme: (.*), or a TOML file.*": rf"Name one as the label scheme, {_MORE_OPTIONS}: \1.",
    r"Give it to `polyad train`\.": "Add the texts themselves.",
    r"Save its text, and use `polyad parse`\.": "Add the texts themselves.",
    r"Use bins, as in \S+ or choose some with --where": "Group it in bins, or filter the documents",
    r"Choose some with --where": "Filter the documents",
    r"(Lower|raise) --min-count": r"\1 “At least”",
    r"Override it with --unit (.*)\.": r"Override it with \1 as “Independent unit”, under “Filters and more”.",
    r"Name their field with --by": "Choose their field",
    r"the intervals of --scores": "the intervals of scores",
    r"in a --metadata table": "in a table of metadata",
    r"Ask for them with --kind": "Choose that as the kind to see them",
    r" List them under \[kinds\] .*": " Add the texts themselves instead.",
    r"`search --by` counts": "Search counts",
    r"(Name one with|Train one of its language, and name it with) --model": (
        "That needs the explorer to be started with a model of that language"
    ),
    r" Run again with fewer --workers\.": "",
    r" Name its parts with Phrase\(\.\.\.\)\.": "",
    r"Write an \.xlsx file instead": "Download it as xlsx instead",
    r"(Write a|Save as) \.csv( file| or \.parquet)": "Download it as CSV",
    r"Index the corpus again": "Add the corpus again",
}
# As in: The model does not know the word 'bananna'. Near words: banana, bandanna.
_SUGGESTION_PATTERN = re.compile(
    r"""(?P<quote>['"])(?P<misspelling>[^\n]{1,200}?)(?P=quote)\."""
    r"(?: There are no wildcards[^.]*\.)? (?:Near words|Try): (?P<words>[^.]+)\."
)


class MessageSegment(NamedTuple):
    """A segment of a message. If `misspelling` is set, `text` is a suggested correction of it."""

    text: str
    misspelling: str | None = None


def adapt_message(message: str) -> list[MessageSegment]:
    """Rewrite the command-line advice in `message`, and split it at its spelling suggestions."""
    for pattern, replacement in _ADVICE_REPLACEMENTS.items():
        message = re.sub(pattern, replacement, message)
    segments, offset = [], 0
    for match in _SUGGESTION_PATTERN.finditer(message):
        segments.append(MessageSegment(message[offset : match.start("words")]))
        for index, word in enumerate(match["words"].split(", ")):
            segments += [MessageSegment(", " if index else ""), MessageSegment(word, match["misspelling"])]
        offset = match.end("words")
    return [*segments, MessageSegment(message[offset:])]


def correct_spelling(text: str, misspelling: str, correction: str) -> str:
    """Replace each occurrence of the word `misspelling` in `text`, preserving an initial capital.

    >>> correct_spelling("Teh dog bit teh man", "teh", "the")
    'The dog bit the man'
    """
    pattern = re.compile(rf"(?<!\w){re.escape(misspelling)}(?!\w)", re.IGNORECASE)
    return pattern.sub(lambda match: correction.capitalize() if match[0].istitle() else correction, text)
