"""The data that training needs from WordNet 3.0: words, irregular forms and noun classes."""

from dataclasses import dataclass
from pathlib import Path

from polyad.errors import InputError

PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
# By the lexicographer file number of a sense.
_CLASSES = {"05": "animal", "14": "group", "15": "place", "18": "person", "28": "time"}
NOUN_CLASSES = tuple(_CLASSES.values())


@dataclass(frozen=True)
class WordNet:
    words: dict[str, set[str]]  # by part of speech
    irregular: dict[str, dict[str, list[str]]]  # by part of speech, then form: its lemmas
    noun_classes: dict[str, str]  # of each noun's most frequent sense, where that is one of NOUN_CLASSES


def read_wordnet(directory: Path) -> WordNet:
    """Read WordNet from the `directory` that contains `index.noun`, without multiword entries."""

    def read_rows(name: str) -> list[list[str]]:
        if not (directory / name).is_file():
            raise InputError(f"--wordnet must be WordNet's dict directory, but {directory} has no {name}.")
        text = (directory / name).read_text(encoding="utf-8")
        # The licence's lines are indented, and a gloss follows a bar.
        rows = (line.partition("|")[0].split() for line in text.splitlines() if line[:1].strip())
        return [row for row in rows if row[0].isalnum()]

    files = {sense: file for sense, file, *_ in read_rows("data.noun")}
    # An entry gives its number of senses, and ends with them, the most frequent first.
    first_senses = {noun: fields[-int(count)] for noun, _, count, *fields in read_rows("index.noun")}
    return WordNet(
        {pos: {word for word, *_ in read_rows(f"index.{pos}")} for pos in PARTS_OF_SPEECH},
        {pos: {form: lemmas for form, *lemmas in read_rows(f"{pos}.exc")} for pos in PARTS_OF_SPEECH},
        {noun: _CLASSES[files[sense]] for noun, sense in first_senses.items() if files[sense] in _CLASSES},
    )
