"""Adapting a default model to a small corpus: its new words are added, and the known ones move toward their use there.

Senses and frames are read through the meanings, so they carry over; only the senses' shares change.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from polyad.arrays import Floats, Ints, softmax, split_into_slices, unit_rows
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.relation_types import RELATION_TYPES
from polyad.models.composition import Composition
from polyad.models.default.composition import Default
from polyad.models.default.layout import function_blocks
from polyad.training.cache import run_cached
from polyad.training.default import assembly, role_statistics
from polyad.training.default.calibration import calibrated, sample_sentences
from polyad.training.default.growth import Growth
from polyad.training.default.model_words import link_counts
from polyad.training.default.occurrences import ContextSample, sample_occurrences
from polyad.training.default.selection import Selection, fit_member, starting_vectors
from polyad.training.default.senses import SHARPNESS, blended_shares
from polyad.training.embeddings.regression import predict_ridge
from polyad.training.run import TrainingResult, TrainingRun
from polyad.training.settings import Section

_OCCURRENCES = 500  # sampled for each word
_WORDS_A_BATCH = 50  # whose contexts are held at once
_GUESS_SHARE = 0.3  # of the regression's guess in a known word's move, beside its mean context
_HALF_TRUSTED_AT = 30  # a word with this many occurrences moves half as far as a very frequent one
_HALF_TRUSTED_WORDS = 10_000  # a corpus of this many words sets half as much of a frequency as a large one
_LEAST_TRUST = 1e-3  # so that the regression has examples even if no known word was sampled
_HALF_TRUSTED_RANK = 2_000  # the function of this frequency rank weighs half as much as the commonest


class Adapting(Section):
    least_count: int = Field(ge=1)
    meaning_share: float = Field(ge=0)
    passes: int = Field(ge=1, le=100)
    rate: float = Field(gt=0, le=1)
    damping: float = Field(gt=0)


def is_adaptable(composition: Composition) -> bool:
    """Return whether `composition` is a default model with all its parts, unlike the multilinear form."""
    return isinstance(composition, Default) and not composition.is_multilinear


def adapt(
    run: TrainingRun, lexicon: Lexicon, model: Default, settings: Adapting, selection: Selection
) -> TrainingResult:
    """The model, grown by the words of the run's corpus and trained further on it."""
    corpus = run.encode_corpus(min_count=1)
    growth = Growth.of(corpus, lexicon, settings.least_count)
    present, rows = growth.present, growth.rows
    run.require(
        present.sizes["noun"] * present.sizes["verb"], "noun and verb that the model knows or could learn"
    )
    run.report |= {f"new {kind}s": growth.sizes[kind] - size for kind, size in growth.old_sizes.items()}
    run.report["known words that the corpus has"] = int((~growth.is_new).sum())
    counts = link_counts(run, present)
    expected = np.full(len(rows), _OCCURRENCES)
    sample = ContextSample(
        *run_cached(sample_occurrences, corpus, present.numbers, present.is_content, expected, run.seed)
    )

    meanings = growth.expanded(model.meanings.whole())
    sense_tables = _sense_tables(model, growth, sample, meanings[rows])
    meanings[rows] = _moved_meanings(growth, sample, meanings[rows], settings.meaning_share)
    selection = selection.model_copy(update=settings.model_dump(include={"passes", "rate", "damping"}))
    table = _expand_selection(model, growth, meanings)
    _go_on_learning(run, table, growth, meanings[rows], counts, selection)
    adapted = replace(
        model,
        sizes=growth.sizes,
        opposites=growth.renumbered(model.opposites),
        **_word_tables(model, growth, meanings),
        **assembly.selection_tables(growth.sizes, table, _priors(model, growth, counts)),
        **sense_tables,
    )
    numbers = {  # from the corpus's word numbers to the grown model's
        kind: np.append(growth.indexes[kind], -1)[corpus.build_index_map(words)]
        for kind, words in present.selected.items()
    }
    return TrainingResult(
        growth.expand_lexicon(lexicon), calibrated(adapted, sample_sentences(corpus, numbers))
    )


def _word_tables(model: Default, growth: Growth, meanings: Floats) -> dict[str, Any]:
    """A word's frequency becomes a mean of the two corpora's. A new verb may be used without an object."""
    new_rows = growth.rows[growth.is_new]
    # In a few sentences every word is frequent, and would then count for nothing in a phrase.
    words = int(growth.present.counts.sum())
    share = 0.5 * words / (words + _HALF_TRUSTED_WORDS)
    frequencies = (1 - share) * growth.expanded(model.frequencies)
    frequencies[growth.rows] += share * growth.present.frequencies
    namings = growth.expanded(model.namings)
    namings[new_rows] = growth.present.namings[growth.is_new]
    intransitivity = growth.expanded(model.intransitivity)
    intransitivity[new_rows] = 1
    negation = model.meanings.take(np.array([model.blocks["negation"].start]))
    return assembly.word_tables(
        growth.sizes, meanings, frequencies, namings, intransitivity[growth.blocks["verb"]], negation
    )


def _moved_meanings(growth: Growth, sample: ContextSample, meanings: Floats, share: float) -> Floats:
    """(present words, d), before and after.

    A regression from a word's mean context to its meaning is fitted on the known words (Khodak et al. 2018).
    A new word gets its guess. A known word moves toward its contexts, the further the more often it occurs.
    """
    seen = np.diff(sample.starts)
    sums = sample.context_sums(meanings, growth.present.context_weights * ~growth.is_new)
    usual = sums.sum(axis=0) / max(1, seen.sum())
    contexts = unit_rows(sums - seen[:, None].astype(np.float32) * usual)
    trust = (seen / (seen + _HALF_TRUSTED_AT)).astype(np.float32)
    moved = meanings.copy()
    for kind in growth.present.blocks.values():
        is_known = ~growth.is_new[kind]
        if is_known.any():
            weights = is_known * (trust[kind] + _LEAST_TRUST)
            guesses = unit_rows(predict_ridge(meanings[kind], contexts[kind], weights))
            steps = share * trust[kind, None] * unit_rows(contexts[kind] + _GUESS_SHARE * guesses)
            moved[kind] += np.where(is_known[:, None], steps, guesses)
    return unit_rows(moved)


def _sense_tables(model: Default, growth: Growth, sample: ContextSample, meanings: Floats) -> dict[str, Any]:
    """The first model's senses, with shares that lean toward how often the corpus has each."""
    senses = model.senses
    assert senses is not None
    sense_counts = growth.expanded(np.diff(senses.starts))
    starts = np.append(0, np.cumsum(sense_counts))
    shares = senses.shares.copy()
    for words in split_into_slices(len(meanings), _WORDS_A_BATCH):
        by_word = sample.contexts_by_word(words, meanings, growth.present.context_weights)
        for row, contexts in zip(growth.rows[words].tolist(), by_word, strict=True):
            if sense_counts[row] and len(contexts):
                own = np.arange(starts[row], starts[row + 1])
                probabilities = softmax(
                    SHARPNESS * contexts @ senses.offsets.take(own).T + np.log(shares[own])
                )
                shares[own] = blended_shares(shares[own], probabilities, _HALF_TRUSTED_AT)
    return {
        "sense_starts": assembly.stored_sense_starts(growth.sizes, sense_counts),
        "sense_shares": shares,
        "sense_synonyms": growth.renumbered(model.sense_synonyms),
    }


def _kind_of(block: str) -> str:
    """The kind of word whose rows a block of the selection table holds: "verb" for "clause.q"."""
    link, _, part = block.partition(".")
    return RELATION_TYPES[link].function if part else block


def _expand_selection(model: Default, growth: Growth, meanings: Floats) -> Floats:
    """The table of `function_blocks`. A new word's rows are guessed from its meaning."""
    blocks = function_blocks(growth.sizes)
    length = max(block.stop for block in blocks.values())
    table = np.zeros((length, model.selection["noun"].width), np.float32)
    for name, block in blocks.items():
        kind = _kind_of(name)
        rows, old = table[block], growth.old_sizes[kind]
        rows[:old] = model.selection[name].take(np.arange(old))
        if 0 < old < len(rows):
            trust = 1 / (1 + np.arange(len(rows)) / _HALF_TRUSTED_RANK)
            trust[old:] = 0
            rows[old:] = predict_ridge(rows, meanings[growth.blocks[kind]], trust)[old:]
    return table


def _go_on_learning(
    run: TrainingRun, table: Floats, growth: Growth, meanings: Floats, counts: Ints, settings: Selection
) -> None:
    """Train the rows of the present words further, in place. `meanings` are theirs."""
    present = growth.present
    blocks = function_blocks(growth.sizes)
    rows = np.concatenate([block.start + growth.indexes[_kind_of(name)] for name, block in blocks.items()])
    selected, pronouns = list(present.selected.values()), present.numbers[present.pronouns]
    start = starting_vectors(meanings, present.sizes["noun"], table.shape[1], run.seed)
    earlier = table[rows]

    def member(number: int) -> Floats:
        seed = run.seed, number
        return run_cached(
            fit_member, present.corpus, selected, pronouns, start, counts, settings, seed, earlier
        )

    members = list(run.workers.map(member, range(settings.members), "Fitting word functions"))
    table[rows] = np.mean(members, axis=0)


def _priors(model: Default, growth: Growth, counts: Ints) -> Floats:
    """`role_shares` of the grown model's words. Where the corpus says little, the first model's stand."""
    present = growth.present
    links, indexes, _ = counts.shape
    widest = max(growth.sizes.values())
    expand_counts = np.zeros((links, indexes, widest), np.int64)
    for number, link in enumerate(RELATION_TYPES.values()):
        for slot_index, kind in enumerate(link):
            if kind:
                expand_counts[number, slot_index, growth.indexes[kind]] = counts[
                    number, slot_index, : present.sizes[kind]
                ]
    totals = np.zeros(sum(growth.sizes.values()), np.int64)
    totals[growth.rows] = present.counts
    totals_by_kind: dict[str, Ints] = {kind: totals[block] for kind, block in growth.blocks.items()}

    old_nouns = growth.old_sizes["noun"]
    earlier = np.zeros((len(model.priors), widest), np.float32)
    earlier[:, :old_nouns] = model.priors[:, :old_nouns]
    return role_statistics.role_shares(expand_counts, totals_by_kind, meanings={}, earlier=earlier)
