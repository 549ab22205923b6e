"""The `demo` command, which needs no input data."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

import polyad
from polyad.workflows.sample import write_sample_text


@click.command()
def demo() -> None:
    """Parse and train on a small model-written text, then query the bundled English model."""
    print("1. Parsing a small model-written text, and training the default recipe on it", flush=True)
    with TemporaryDirectory() as directory:
        write_sample_text(Path(directory, "sample.txt"))
        sample_model = polyad.train(directory, settings={"meanings.subsample": 0.01})
    _show_substitutes(sample_model, ["athlete runs race", "user runs command"], k=2)

    model = polyad.load()
    print("\n2. The bundled English model\n\nSimilarity to: dog bites man")
    for other in ("The man was bitten by a dog.", "hound attacks person", "man bites dog"):
        print(f"  {model.similarity('dog bites man', other):.2f}  {other}")
    print("\nPlausibility, as a percentile of the clauses in its corpus")
    for phrase in ("chef cooks pasta", "chef cooks granite", "pasta cooks chef"):
        print(f"  {model.percentile(phrase):4.0f}  {phrase}")
    print("\nThe best objects")
    for phrase in ("chef prepares", "lawyer prepares"):
        print(f"  {phrase}: {', '.join(word for word, _ in model.fillers(phrase, 'object', k=5))}")
    _show_substitutes(model, ["system meets criterion", "king meets ambassador"], k=4)
    print('\nTry your own: polyad similarity "red car" "crimson vehicle", or polyad explore')


def _show_substitutes(model: "polyad.Model", phrases: list[str], k: int) -> None:
    print("\nWhat could replace the verb")
    for phrase in phrases:
        print(f"  {phrase}: {', '.join(word for word, _ in model.substitutes(phrase, k=k))}")
