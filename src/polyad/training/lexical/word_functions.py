"""Fitting a tensor to each word of a POS, from its arguments' vectors to its phrases' vectors."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from polyad.arrays import Array, Floats, Ints
from polyad.errors import TrainingError
from polyad.models.lexical.composition import pack
from polyad.tensors import (
    Fit,
    FitSettings,
    Tensor,
    allocate_ranks,
    fit,
    fit_shared,
    fit_with_backoff,
    rank_losses,
    smooth_losses,
)
from polyad.utils.parallel import Workers

Rank = int | Literal["full"]

_RANK_MULTIPLIERS = 0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2  # as multiples of the budget's rank


class FunctionSettings(FitSettings):
    rank: PositiveInt | Literal["full", "auto"] = 50  # type: ignore[assignment]
    budget_rank: PositiveInt = 20
    backoff_below: int = Field(50, ge=0)

    def for_rank(self, rank: Rank) -> FitSettings:
        """Return the settings for one word's fit."""
        return FitSettings(**self.model_dump(include=set(FitSettings.model_fields)) | {"rank": rank})


class PhraseExamples(NamedTuple):
    """The examples of all the words of one POS. Word i has the rows from starts[i] to starts[i + 1]."""

    pos: str
    lemmas: list[str]
    starts: Ints
    arguments: Ints  # (examples, arguments): rows of `nouns`
    nouns: Floats
    targets: Floats


class _WordExamples(NamedTuple):
    """The self-contained input of one fit, which can be sent to a cluster worker."""

    name: str
    arguments: list[Floats]
    targets: Floats
    seed: int


def fit_functions(
    examples: PhraseExamples, settings: FunctionSettings, seed: int, workers: Workers
) -> tuple[Floats, Ints, Array, Floats]:
    """Return the packed parameters and ranks for `Lexical`, and each word's back-off flag and loss.

    The loss is on held-out examples. It is NaN for a word that backed off or had nothing to hold out.
    """
    words = _split_by_word(examples, seed)
    backoffs = np.diff(examples.starts) < max(1, settings.backoff_below)
    default_rank: Rank = settings.budget_rank if settings.rank == "auto" else settings.rank
    ranks = [default_rank] * len(words)
    if settings.rank == "auto" and not backoffs.all():
        independent_ids = np.flatnonzero(~backoffs).tolist()
        selected_ranks = _select_ranks([words[word_id] for word_id in independent_ids], settings, workers)
        for word_id, rank in zip(independent_ids, selected_ranks, strict=True):
            ranks[word_id] = rank
    shared = None
    if backoffs.any():
        pooled = [(word.arguments, word.targets) for word in words if len(word.targets)]
        with _add_error_context(f"tensor that {examples.pos}s share"):
            shared = fit_shared(pooled, settings.for_rank(default_rank), seed).tensor

    jobs = [
        (word, settings.for_rank(rank), shared if backs_off else None)
        for word, rank, backs_off in zip(words, ranks, backoffs, strict=True)
    ]
    fits = list(workers.map(_fit_word, jobs, f"Fitting {examples.pos}s"))
    tensors = [None if result is None else result.tensor for result in fits]
    losses = np.array([None if result is None else result.held_out_loss for result in fits], float)
    parameters, packed_ranks = pack([*tensors, shared])
    return parameters, packed_ranks, backoffs, np.where(backoffs, np.nan, losses)


def _split_by_word(examples: PhraseExamples, seed: int) -> list[_WordExamples]:
    """Split `examples` by word. Each seed is a hash of the lemma, so fits do not depend on the vocabulary."""
    return [
        _WordExamples(
            name=f"{examples.pos} {lemma!r}",
            arguments=[examples.nouns[rows] for rows in examples.arguments[start:stop].T],
            targets=examples.targets[start:stop],
            seed=seed + zlib.crc32(lemma.encode()),
        )
        for lemma, (start, stop) in zip(examples.lemmas, pairwise(examples.starts.tolist()), strict=True)
    ]


def _fit_word(job: tuple[_WordExamples, FitSettings, Tensor | None]) -> Fit | None:
    """Fit a word's tensor, or its correction to the shared tensor. Return None if it has no examples."""
    word, settings, shared = job
    with _add_error_context(word.name):
        if shared is None:
            return fit(word.arguments, word.targets, settings, word.seed)
        return fit_with_backoff(word.arguments, word.targets, shared, settings, word.seed).correction


def _select_ranks(words: list[_WordExamples], settings: FunctionSettings, workers: Workers) -> list[int]:
    """Select ranks whose sum is at most `budget_rank` times the word count."""
    candidate_ranks = sorted(
        {max(1, round(multiplier * settings.budget_rank)) for multiplier in _RANK_MULTIPLIERS}
    )
    compute_losses = partial(
        _compute_rank_losses, ranks=candidate_ranks, settings=settings.for_rank(candidate_ranks[-1])
    )
    counts = [len(word.targets) for word in words]
    losses = smooth_losses(list(workers.map(compute_losses, words, "Choosing ranks")), counts)
    # A word never needs more components than it has examples.
    losses = [
        {min(rank, count): loss for rank, loss in table.items()}
        for table, count in zip(losses, counts, strict=True)
    ]
    budget = sum(min(count, settings.budget_rank) for count in counts)
    return allocate_ranks(losses, costs=1, budget=budget, weights=counts)


def _compute_rank_losses(word: _WordExamples, ranks: list[int], settings: FitSettings) -> dict[int, float]:
    with _add_error_context(word.name):
        return rank_losses(word.arguments, word.targets, ranks, settings, word.seed)


@contextmanager
def _add_error_context(name: str) -> Iterator[None]:
    """Prefix a TrainingError with `name`, the tensor being fitted."""
    try:
        yield
    except TrainingError as error:
        raise TrainingError(f"The {name} cannot be fitted. {error}") from error
