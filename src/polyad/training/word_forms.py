"""Learning a model's lexicon: the surface forms of its words, and their tags.

A *form* is a spelling in lower case, and a *tag* one of its uses in `grammar.lexicon.TAGS`. A *frame* is a verb's
subcategorization, such as "transitive", or what a preposition attaches to.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.grammar.lexicon import FRAMES, TAGS, Lexicon
from polyad.reading.roles.vocabulary import Role
from polyad.training.cache import run_cached
from polyad.training.precomputed_counts import CountedCorpus
from polyad.training.vocabulary import NAME_PROPORTION, EncodedCorpus, EncodedShard, sum_tables

_TAG_IDS = {tag: index for index, tag in enumerate(TAGS)}
_SHADOWING_RATIO = (
    3  # a verb is shadowed if its lemma is this many times more frequent as a form of another verb
)
_NOISE_RATIO = 2_000  # a form with under one in this many of its word's uses is a parser error
# A lemma is credited, as a form, with one in this many of its word's uses.
_VERB_USES_PER_LEMMA = 3
_OTHER_USES_PER_LEMMA = 100
_ENTRY_COLUMNS = ["form", "tag", "word"]
_IS_PHRASAL = pl.col("lemma").str.contains(" ", literal=True)  # such as "give up"
_FRAME_COLUMNS = max(map(len, FRAMES.values()))


def build_lexicon(corpus: EncodedCorpus, ids_by_pos: dict[str, Ints], has_compounds: bool) -> Lexicon:
    """Build the lexicon of `ids_by_pos`. Without `has_compounds`, no noun is parsed as modifying another."""
    if isinstance(corpus.corpus, CountedCorpus):
        uses, frames = _make_default_uses(corpus)
    else:
        uses, frames = run_cached(count_forms_and_frames, corpus)
    if not has_compounds:
        uses = uses.with_columns(pl.col("tag").replace(_TAG_IDS["modifier"], _TAG_IDS["noun"]))
    ids_by_pos = {pos: ids for pos, ids in ids_by_pos.items() if len(ids)}
    words = {pos: corpus.get_lemmas(ids) for pos, ids in ids_by_pos.items()}
    counts = {pos: corpus.counts[ids] for pos, ids in ids_by_pos.items()}
    lemma_uses = [_make_lemma_uses(pos, words[pos], counts[pos]) for pos in ids_by_pos]
    forms, entries = _build_entries([_select_uses(uses, corpus, ids_by_pos), *lemma_uses])

    nouns = corpus.words[ids_by_pos.get("noun", [])]
    lexicon = Lexicon(
        words=words,
        counts=counts,
        frames={pos: frames[ids, : len(FRAMES[pos])] for pos, ids in ids_by_pos.items() if pos in FRAMES},
        names=(nouns["name"] + nouns["pronoun"] > NAME_PROPORTION * nouns["count"]).to_numpy(),
        forms=forms,
        entries=entries,
    )
    completed = np.concatenate([entries, _infer_inflections(lexicon)])
    return replace(lexicon, entries=completed, shadowed=_find_shadowed_verbs(lexicon))


def _select_uses(uses: pl.DataFrame, corpus: EncodedCorpus, ids_by_pos: dict[str, Ints]) -> pl.DataFrame:
    """Select the uses of the given words, with ids renumbered within each POS, and of articles, with id 0."""
    ids_within_pos = np.full(len(corpus.words) + 1, -1)
    for ids in ids_by_pos.values():
        ids_within_pos[ids] = np.arange(len(ids))
    uses = uses.with_columns(word=ids_within_pos[uses["word"].to_numpy()])
    is_article = pl.col("tag") == _TAG_IDS["determiner"]
    return uses.filter((pl.col("word") >= 0) | is_article).with_columns(pl.col("word").clip(0))


def _make_lemma_uses(pos: str, lemmas: list[str], counts: Ints) -> pl.DataFrame:
    """Add each lemma as a form of its word: queries use lemmas, even of verbs that occur only inflected."""
    pseudocounts = 1 + counts // (_VERB_USES_PER_LEMMA if pos == "verb" else _OTHER_USES_PER_LEMMA)
    columns = {"lemma": lemmas, "tag": _TAG_IDS[pos], "word": np.arange(len(lemmas)), "count": pseudocounts}
    return pl.DataFrame(columns).filter(~_IS_PHRASAL).rename({"lemma": "form"})


def _build_entries(uses: list[pl.DataFrame]) -> tuple[list[str], Ints]:
    """Return the sorted forms, and (n, 4) rows of form, tag, word and count."""
    totals = sum_tables([pl.concat(uses, how="vertical_relaxed")], _ENTRY_COLUMNS)
    totals = totals.filter(pl.col("count") * _NOISE_RATIO >= pl.col("count").sum().over("tag", "word"))
    # A form of two words with the same POS ("found") maps to the more frequent.
    totals = totals.sort("count", maintain_order=True).unique(["form", "tag"], keep="last")
    totals = totals.sort("form", "tag")
    entries = totals.with_columns(pl.col("form").rank("dense") - 1, pl.col("count").clip(1, 2**31 - 1))
    return totals["form"].unique(maintain_order=True).to_list(), entries.to_numpy().astype(np.int32)


def _find_shadowed_verbs(lexicon: Lexicon) -> tuple[str, ...]:
    """Return the verbs, such as "saw", whose lemma is far more often a form of another verb."""
    verbs = lexicon.words.get("verb", [])
    verb_ids, counts = (table[:, _TAG_IDS["verb"]] for table in lexicon.lookup_forms(verbs))
    is_other_verb = verb_ids != np.arange(len(verbs))
    is_shadowed = is_other_verb & (counts > _SHADOWING_RATIO * lexicon.counts.get("verb", 0))
    return tuple(verbs[index] for index in np.flatnonzero(is_shadowed) if verbs[index] in lexicon)


def _infer_inflections(lexicon: Lexicon) -> Ints:
    """Return entries for forms that occur with only one POS, such as "bites" seen only as a noun."""
    _, counts = lexicon.lookup_forms(lexicon.forms)
    rows = []
    for pos, other_tags in (("noun", ["verb"]), ("verb", ["noun", "adjective"])):
        if pos not in lexicon.words:
            continue
        has_other_tag = counts[:, [_TAG_IDS[other] for other in other_tags]].any(axis=1)
        for index in np.flatnonzero(has_other_tag & (counts[:, _TAG_IDS[pos]] == 0)).tolist():
            form = lexicon.forms[index]
            may_be_inflected = pos == "verb" or form.endswith("s")
            if may_be_inflected and (word := lexicon.find_by_stem(form, pos)) >= 0:
                rows.append((index, _TAG_IDS[pos], word, 1))
    return np.array(rows, np.int32).reshape(-1, 4)


def _make_default_uses(corpus: EncodedCorpus) -> tuple[pl.DataFrame, Ints]:
    """Replace `count_forms_and_frames` for precomputed counts: forms are lemmas, and verbs are transitive."""
    words = corpus.words.with_columns(word=pl.int_range(pl.len(), dtype=pl.Int32)).filter(~_IS_PHRASAL)
    frames = np.zeros((len(corpus.words), _FRAME_COLUMNS), np.int64)
    frames[words.filter(kind="verb")["word"].to_numpy(), FRAMES["verb"].index("transitive")] = 1
    tag = pl.col("kind").replace_strict(_TAG_IDS)
    return words.select(form="lemma", tag=tag, word="word", count=pl.lit(1, pl.Int64)), frames


def count_forms_and_frames(corpus: EncodedCorpus) -> tuple[pl.DataFrame, Ints]:
    """Return the counts by (form, tag, word), and the (words, frames) counts of verbs and prepositions."""
    word_tags = np.append(corpus.words["kind"].replace_strict(_TAG_IDS, default=-1).to_numpy(), -1)
    is_phrasal = np.append(corpus.words.select(_IS_PHRASAL).to_series().to_numpy(), False)
    frames = np.zeros((len(corpus.words), _FRAME_COLUMNS), np.int64)

    def count_shard(shard: EncodedShard) -> tuple[pl.DataFrame, Ints, Ints]:
        role, head = shard.read_arcs()
        form_table = shard.shard.read("words", "form", "features")
        form_ids = shard.shard.read("tokens", "word")["word"].to_numpy()  # each token's row in `form_table`
        tag = np.where(is_phrasal[shard.words], -1, word_tags[shard.words])
        positions, frame = _classify_frames(tag, role, head)
        passives = shard.shard.read("events", "verb", "passive").filter("passive")["verb"].to_numpy()
        is_active = ~np.isin(positions, passives)
        tag[(tag == _TAG_IDS["noun"]) & (role == Role.COMPOUND)] = _TAG_IDS["modifier"]
        tag[passives[tag[passives] == _TAG_IDS["verb"]]] = _TAG_IDS["participle"]
        is_article = form_table["features"].str.contains("PronType=Art", literal=True).to_numpy()[form_ids]
        tag[is_article] = _TAG_IDS["determiner"]

        uses = pl.DataFrame({"form": form_ids, "tag": tag, "word": np.where(is_article, -1, shard.words)})
        uses = uses.filter(pl.col("tag") >= 0).group_by(pl.all()).agg(count=pl.len().cast(pl.Int64))
        form_uses = uses.with_columns(form=form_table["form"].str.to_lowercase().gather(uses["form"]))
        return form_uses, shard.words[positions[is_active]], frame[is_active]

    def iter_tables() -> Iterator[pl.DataFrame]:
        for table, words, frame in corpus.map(count_shard, "Learning the lexicon"):
            np.add.at(frames, (words, frame), 1)
            yield table

    return sum_tables(iter_tables(), _ENTRY_COLUMNS), frames


def _classify_frames(tag: Ints, role: Ints, head: Ints) -> tuple[Ints, Ints]:
    """Return the positions of the main verbs and prepositions, and the index of each one's frame in FRAMES."""
    frame = np.zeros(len(tag), np.int8)
    for dependent, name in (  # a later one overrides an earlier one
        (Role.PREDICATE, "predicate"),
        (Role.OBJECT, "transitive"),
        (Role.CLOSED_COMPLEMENT, "clause"),
        (Role.OPEN_COMPLEMENT, "infinitive"),
        (Role.RECIPIENT, "ditransitive"),
    ):
        frame[head[role == dependent]] = FRAMES["verb"].index(name)
    frame[head[(role == Role.PREDICATE) & (tag == _TAG_IDS["noun"])]] = FRAMES["verb"].index("transitive")
    is_auxiliary = (role == Role.AUXILIARY) | (role == Role.PASSIVE_AUXILIARY)
    verbs = np.flatnonzero((tag == _TAG_IDS["verb"]) & ~is_auxiliary)
    prepositions = np.flatnonzero(tag == _TAG_IDS["preposition"])
    governors = np.where(role[prepositions] == Role.CASE, head[head[prepositions]], head[prepositions])
    after_verb, after_noun = (FRAMES["preposition"].index(name) for name in ("after verb", "after noun"))
    attachments = np.where(tag[governors] == _TAG_IDS["verb"], after_verb, after_noun)
    return np.concatenate([verbs, prepositions]), np.concatenate([frame[verbs], attachments])
