"""The words that occur in benchmarks, so that a vocabulary can include them. Ratings are never read."""

from collections.abc import Iterable, Iterator

from polyad.evaluation.tasks import Task
from polyad.grammar.phrase import Phrase


def list_benchmark_words(tasks: Iterable[Task]) -> list[str]:
    """Return the words of `tasks` as "lemma/pos", the format of `vocabulary.include`."""
    phrases = (phrase for task in tasks for phrase in task.phrases if isinstance(phrase, Phrase))
    return sorted({word for phrase in phrases for word in _iter_words(phrase)})


def _iter_words(phrase: Phrase) -> Iterator[str]:
    for role, filler in phrase.roles().items():
        if isinstance(filler, Phrase):
            yield from _iter_words(filler)
        else:
            yield f"{filler.lower()}/{role if role in ('verb', 'adjective') else 'noun'}"
