"""Options and model loading for commands that take phrases as arguments."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import polyad
from polyad.cli.output import print_note

if TYPE_CHECKING:
    from polyad.grammar.sentence import Sentence
    from polyad.models.model import Model

spacy_model = click.option(
    "--spacy-model",
    metavar="NAME|DIR",
    help="A spaCy pipeline to parse sentences with. A model of another language than English remembers its own.",
)
runner_up = click.option(
    "--runner-up",
    is_flag=True,
    help="Use the second-best parse of a phrase that was parsed with low confidence.",
)


def load_model_and_phrase(
    model: Path | None, pipeline: str | None, phrase: str, use_second_best: bool
) -> tuple["Model", "str | Sentence"]:
    """Return the model, and `phrase` or its second-best parse."""
    if not use_second_best:
        return load_model_and_warn(model, pipeline, phrase), phrase
    from polyad.reading.inputs.from_text import parse_second_best

    loaded_model = load_model_and_warn(model, pipeline)
    return loaded_model, parse_second_best(phrase, loaded_model.lexicon)


def load_model_and_warn(model: Path | None, pipeline: str | None, *phrases: str) -> "Model":
    """Load the model, and report the target word and any low-confidence parse of each of `phrases`."""
    loaded_model = polyad.load(model, spacy_model=pipeline)
    batch = loaded_model.readings(phrases, marks=True)
    for phrase, target_row in zip(phrases, batch.forest.target_rows.tolist(), strict=True):
        if target_row >= 0:
            print_note(
                f"{phrase!r}: the result is for the marked word {batch.forest.get_form(target_row)!r}."
            )
    for row, warning in batch.low_confidence_warnings.items():
        print_note(f"{phrases[row]!r}: {warning}")
    return loaded_model
