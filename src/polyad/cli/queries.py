"""Commands that query a model."""

import json
import math
from pathlib import Path

import click

import polyad
from polyad.cli import options, phrase_input
from polyad.cli.output import print_rows, strip_control_characters
from polyad.cli.phrase_input import load_model_and_phrase, load_model_and_warn

_ROLES = "subject, verb, object, recipient, adverb, adjective, modifier or noun"


@click.command()
@click.argument("a")
@click.argument("b")
@options.model
@phrase_input.spacy_model
@options.as_json
def similarity(a: str, b: str, model: Path | None, spacy_model: str | None, as_json: bool) -> None:
    """Print the similarity of two phrases, from -1 to 1.

    Quote each phrase, as in "dog bites man". Words may be inflected, in any case, with or without articles.
    Mark a word, as in "she *ran* the company", to compare its meaning there.
    """
    value = load_model_and_warn(model, spacy_model, a, b).similarity(a, b)
    if as_json:
        print_rows([{"a": a, "b": b, "similarity": value}], as_json)
    else:
        print(f"{value:.4f}")


@click.command()
@click.argument("phrase")
@click.option("--role", help=f"The word to replace: {_ROLES}. The verb if not given.")
@options.count
@options.model
@phrase_input.spacy_model
@phrase_input.runner_up
@options.as_json
def substitutes(
    phrase: str,
    role: str | None,
    k: int,
    model: Path | None,
    spacy_model: str | None,
    runner_up: bool,
    as_json: bool,
) -> None:
    """List the words that could replace one word of a phrase and keep its meaning.

    In a whole sentence, mark the word instead: "For years she *ran* the company alone".
    """
    loaded_model, query = load_model_and_phrase(model, spacy_model, phrase, runner_up)
    _show_words(loaded_model.substitutes(query, role, k), as_json)


@click.command()
@click.argument("phrase")
@click.option(
    "-k", "--top", "k", metavar="N", type=click.IntRange(1), default=5, help="How many best words: 5."
)
@options.model
@phrase_input.spacy_model
@phrase_input.runner_up
@options.as_json
def plausibility(
    phrase: str, k: int, model: Path | None, spacy_model: str | None, runner_up: bool, as_json: bool
) -> None:
    """Print how plausible a phrase is, with a percentile.

    The phrase may be partial, as in "chef cooks" or "cook pasta". The percentile is among the corpus's own
    phrases of that construction, so it can be compared across verbs. Mark a word, as in "she cut the bread
    with a *spoon*", for its own fit, its rank and the best words for its position.
    """
    loaded_model, query = load_model_and_phrase(model, spacy_model, phrase, runner_up)
    row: dict[str, object] = {"phrase": phrase, "plausibility": loaded_model.plausibility(query)}
    percentile = float(loaded_model.percentiles([query], marks=True).values[0])
    row["percentile"] = None if math.isnan(percentile) else percentile
    completions = loaded_model.completions([query], k)
    if completions.words[0]:
        row |= {"rank": int(completions.ranks[0]), "completions": completions.words[0]}
    print_rows([row], as_json)


@click.command()
@click.argument("phrase")
@click.option("--role", required=True, help=f"The role to fill: {_ROLES}; or a preposition, such as with.")
@options.count
@options.model
@phrase_input.spacy_model
@phrase_input.runner_up
@options.as_json
def fillers(
    phrase: str,
    role: str,
    k: int,
    model: Path | None,
    spacy_model: str | None,
    runner_up: bool,
    as_json: bool,
) -> None:
    """List the best words for a role, such as the objects of "chef cooks"."""
    loaded_model, query = load_model_and_phrase(model, spacy_model, phrase, runner_up)
    _show_words(loaded_model.fillers(query, role, k), as_json)


@click.command()
@click.argument("phrase")
@options.count
@options.model
@phrase_input.spacy_model
@phrase_input.runner_up
@options.as_json
def explain(
    phrase: str, k: int, model: Path | None, spacy_model: str | None, runner_up: bool, as_json: bool
) -> None:
    """Show how a phrase is parsed, and what carries its meaning."""
    loaded_model, query = load_model_and_phrase(model, spacy_model, phrase, runner_up)
    tables, drawing = loaded_model.explain(query, k=k), str(loaded_model.derivation(query))
    if as_json:
        print_rows([{"drawing": drawing}], as_json, "derivation")
    else:
        print("Derivation", *map(strip_control_characters, drawing.split("\n")), sep="\n")
    for title, rows in tables.items():
        print_rows(rows, as_json, title)


@click.command()
@click.argument("phrase", metavar="PHRASE|WORD")
@click.option("--kind", help="Noun, verb, adjective or adverb, where the word can be several.")
@options.model
@phrase_input.spacy_model
@phrase_input.runner_up
@options.as_json
def senses(
    phrase: str, kind: str | None, model: Path | None, spacy_model: str | None, runner_up: bool, as_json: bool
) -> None:
    """List a word's senses, or say which of them it has in a phrase.

    Mark the word, as in "the *bank* raised its rates"; otherwise it is the phrase's verb or head.
    """
    if " " in phrase.strip():
        loaded_model, query = load_model_and_phrase(model, spacy_model, phrase, runner_up)
    else:  # a single word has no parse to warn about
        loaded_model, query = load_model_and_warn(model, spacy_model), phrase
    print_rows(loaded_model.senses(query, kind and kind.lower()), as_json)


@click.command()
@click.argument("phrase")
@click.option("--among", type=options.PATH, help="A text file of the phrases to choose from, one a line.")
@options.count
@options.model
@phrase_input.spacy_model
@options.as_json
def neighbours(
    phrase: str, among: Path | None, k: int, model: Path | None, spacy_model: str | None, as_json: bool
) -> None:
    """List the nearest phrases: from a file, or made up from the model's words."""
    from polyad.utils.table_reader import read_text

    distinct_lines = None
    if among is not None:
        lines = map(str.strip, read_text(among).splitlines())
        distinct_lines = list(dict.fromkeys(line for line in lines if line))
    nearest = load_model_and_warn(model, spacy_model, phrase).neighbours(phrase, distinct_lines, k)
    print_rows([{"phrase": text, "similarity": value} for text, value in nearest], as_json)


@click.command()
@options.count
@options.model
@options.as_json
def factors(k: int, model: Path | None, as_json: bool) -> None:
    """List the top words of each latent factor of a van-de-cruys model."""
    rows = [
        {"factor": factor_index, "words": words if as_json else ", ".join(words)}
        for factor_index, words in enumerate(polyad.load(model).factors(k))
    ]
    print_rows(rows, as_json)


@click.command()
@options.model
@options.as_json
def info(model: Path | None, as_json: bool) -> None:
    """Print how a model was made: recipe, settings, seed, corpus and training report."""
    print(json.dumps(polyad.load(model).about, indent=None if as_json else 2))


def _show_words(words: list[tuple[str, float]], as_json: bool) -> None:
    print_rows([{"word": word, "score": score} for word, score in words], as_json)
