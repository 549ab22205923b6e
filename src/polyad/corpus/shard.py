"""A shard: the tables for a run of sentences. docs/corpus-store.md describes their columns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.corpus.formats.parsed_block import ParsedBlock, compact_ids
from polyad.corpus.store import TOO_MANY_CONJUNCTS, StoredShard
from polyad.grammar.forest import Forest
from polyad.reading.roles.events import EVENT_FLAGS, TABLE_COLUMNS, SkipReason, extract_events
from polyad.reading.roles.parse_columns import Parse, has_agent_labels
from polyad.reading.roles.quotations import MARK_DIRECTIONS, MARK_FAMILIES, TextLayout, find_quoted_tokens
from polyad.reading.roles.role_assignment import Arcs, WordTypes, assign_roles
from polyad.reading.roles.scheme import PUNCTUATION_LEMMA, Scheme, Tagging, Traits
from polyad.reading.roles.tree_builder import build_trees
from polyad.reading.roles.vocabulary import NONE, DescriptionType, Pos, Role, Status, WordClass
from polyad.utils.deduplication import deduplicate_rows

POS_NAMES = pl.Series([pos.name.lower() for pos in Pos])
ROLE_NAMES = [role.name.lower() for role in Role]
MALFORMED = "malformed sentences"
NO_LEMMA = "tokens with no lemma, where the form stands in"

_SKIP_REASONS = {
    SkipReason.COPULA: "verbs that only link (be)",
    SkipReason.NO_ARGUMENT: "verbs with no argument",
    SkipReason.TOO_MANY_CONJUNCTS: TOO_MANY_CONJUNCTS,
}
# `polyad parse` gives the ids DOCUMENT-PARAGRAPH-SENTENCE. This matches all but a paragraph's first.
_LATER_SENTENCE_ID = r"^[0-9]+-[0-9]+-([2-9]|[0-9]{2,})$"
_COLUMN_TYPES = {**dict.fromkeys(EVENT_FLAGS, pl.Boolean), "status": pl.Int8, "link": pl.Int8}


@dataclass
class Shard:
    tables: dict[str, pl.DataFrame]
    report: dict[str, Counter[str]]


def build_shard(parsed: ParsedBlock, scheme: Scheme) -> Shard:
    """Assign each token of `parsed` its role under `scheme`, and extract the events."""
    word_ids, label_ids, head = (parsed.tokens[name].to_numpy() for name in ("word", "relation", "head"))
    no_lemma = pl.col("lemma").is_in(["_", ""]) & (pl.col("form") != "_")
    # Queries are NFC-normalized too, and not every parser follows CoNLL-U in this.
    words = parsed.words.with_columns(pl.col("form", "lemma").str.normalize("NFC")).with_columns(
        no_lemma=no_lemma,
        lemma=pl.when(no_lemma).then("form").otherwise("lemma").str.strip_chars().str.to_lowercase(),
        count=np.bincount(word_ids, minlength=len(parsed.words)),
    )
    classified = classify_words(words, scheme)
    arcs = assign_roles(head, label_ids, parsed.relations, word_ids, classified, scheme)

    relation_ids, relations = _build_relations(arcs, parsed.relations)
    columns = {"relation": pl.Series(relation_ids), "head": pl.Series(arcs.heads.astype(head.dtype))}
    tables = {
        "tokens": parsed.tokens.with_columns(**columns),
        "words": add_trait_columns(words.drop("no_lemma"), classified.traits),
        "relations": relations,
        "sentences": parsed.sentences,
        "documents": parsed.fields,
    }
    shard = resolve_shard(tables)
    skipped = parsed.sentences["skipped"]
    shard.report["read"] = Counter({"tokens": len(word_ids), "sentences": int((~skipped).sum())})
    shard.report["read"][f"tokens under the {scheme.name} scheme"] = len(word_ids)
    shard.report["read"][NO_LEMMA] = int(words.filter("no_lemma")["count"].sum())
    shard.report["skipped"] = Counter({MALFORMED: int(skipped.sum()), **shard.report["skipped"]})
    for name, count in zip(parsed.relations, np.bincount(label_ids).tolist(), strict=False):
        if scheme.get_default_role(name) is None:
            shard.report["skipped"][f"tokens with the unknown relation {name[:20]}"] += count
    return shard


def _build_relations(arcs: Arcs, labels: list[str]) -> tuple[Ints, pl.DataFrame]:
    """Return each token's relation id and the relation table. A relation is a unique (label, role) pair."""
    codes, relation_ids = compact_ids(arcs.label_ids.astype(np.int32) * len(Role) + arcs.roles)
    rows = [(labels[code // len(Role)], ROLE_NAMES[code % len(Role)]) for code in codes]
    return relation_ids, pl.DataFrame(rows, {"label": pl.String, "role": pl.String}, orient="row")


def classify_words(words: pl.DataFrame, scheme: Scheme) -> WordTypes:
    """Classify `words` under `scheme`, evaluating each unique tagging once."""
    unique_rows, tagging_ids = deduplicate_rows(words.select(Tagging._fields))
    taggings = list(map(Tagging._make, unique_rows.rows()))
    lemmas = words.select(pl.when(lemma=PUNCTUATION_LEMMA).then("form").otherwise("lemma")).to_series()
    return WordTypes(
        scheme.classify(lemmas.to_list(), taggings, tagging_ids, words["form"].str.to_lowercase().to_list()),
        taggings,
        tagging_ids,
    )


def add_trait_columns(words: pl.DataFrame, traits: Traits) -> pl.DataFrame:
    return words.with_columns(
        kind=POS_NAMES.gather(traits.pos_ids),
        classes=pl.Series(traits.classes),
        with_infinitive=pl.Series(traits.open_implications, dtype=pl.Int8),
        with_clause=pl.Series(traits.closed_implications, dtype=pl.Int8),
    )


def build_parse(tables: Mapping[str, pl.DataFrame]) -> Parse:
    """Build the resolver's input, one text per sentence, from `tokens`, `words`, `relations` and `sentences`."""
    tokens, words, sentences = tables["tokens"], tables["words"], tables["sentences"]
    if "skipped" in sentences:  # a stored table has no skipped sentences
        sentences = sentences.filter(~pl.col("skipped"))
    roles = [Role[name.upper()] for name in tables["relations"]["role"]]
    pos_ids = words["kind"].replace_strict(POS_NAMES, range(len(Pos)), return_dtype=pl.Int8)
    trait_columns = (words[name].to_numpy() for name in ("classes", "with_infinitive", "with_clause"))
    return Parse(
        starts=np.append(0, np.cumsum(sentences["length"].to_numpy())),
        heads=tokens["head"].to_numpy(),
        roles=np.array(roles, np.int8)[tokens["relation"].to_numpy()],
        word_ids=tokens["word"].to_numpy(),
        traits=Traits(pos_ids.to_numpy(), *trait_columns),
        has_agent_labels=has_agent_labels(roles),
    )


def _build_layout(tables: Mapping[str, pl.DataFrame]) -> TextLayout:
    forms, sentences, document = tables["words"]["form"], tables["sentences"], pl.col("document")
    if "skipped" in sentences:  # only the first sentence of a document has its id yet
        document_number = (document.is_not_null() | pl.col("opens_source")).cum_sum()
        sentences = sentences.with_columns(document=document_number).filter(~pl.col("skipped"))
    starts = sentences.select(
        document=document.ne_missing(document.shift()),
        paragraph=~pl.col("id").str.contains(_LATER_SENTENCE_ID).fill_null(False),
    )
    return TextLayout(
        families=forms.replace_strict(MARK_FAMILIES, default=0, return_dtype=pl.Int8).to_numpy(),
        directions=forms.replace_strict(MARK_DIRECTIONS, default=0, return_dtype=pl.Int8).to_numpy(),
        is_capitalized=forms.str.contains(r"^\p{Lu}").to_numpy(),
        is_joined=tables["tokens"]["joined"].to_numpy(),
        document_starts=starts["document"].to_numpy(),
        paragraph_starts=starts["paragraph"].to_numpy(),
    )


def resolve_shard(parsed: Mapping[str, pl.DataFrame]) -> Shard:
    """Return a shard with the `parsed` tables and all tables that the resolver derives from them."""
    parse = build_parse(parsed)
    parse = replace(parse, is_quoted=find_quoted_tokens(parse, _build_layout(parsed)))
    arrays, skipped = extract_events(parse)
    term_ids, terms = _build_terms(parsed["words"], parse)
    tables = {**parsed, "tokens": parsed["tokens"].with_columns(term=term_ids), "terms": terms}
    for name, (positions, attributes) in TABLE_COLUMNS.items():
        table = pl.DataFrame(dict(zip(positions + attributes, arrays[name].T, strict=True)))
        tables[name] = table.cast({column: _COLUMN_TYPES[column] for column in attributes})
    modifiers = parse.word_ids[tables["pairs"]["modifier"].to_numpy()]
    compound_count = int((parse.traits.pos_ids[modifiers] == Pos.NOUN).sum())
    return Shard(tables, _build_report(tables, compound_count, skipped))


def _build_terms(words: pl.DataFrame, parse: Parse) -> tuple[Ints, pl.DataFrame]:
    """Return each token's term id and the term table. Models learn one representation per term.

    A term is a word's lemma and POS, with two exceptions: a verb includes its particle ("give up"), and a
    prenominal participle ("broken window") is a separate adjective.
    """
    word_ids = parse.word_ids
    verbs, particles = parse.find_particles()
    participles = parse.find_participles()
    verb, particle = words["lemma"].gather(word_ids[verbs]), words["lemma"].gather(word_ids[particles])
    is_prefix = pl.Series(parse.traits.classes[word_ids[particles]] & WordClass.PREFIX_PARTICLE != 0)
    # One row per word, then one per token of the two exceptions.
    phrasal_verbs = (particle + verb).zip_with(is_prefix, verb + " " + particle)
    adjectives = words["form"].gather(word_ids[participles]).str.to_lowercase()
    extra_pos = np.repeat([Pos.VERB, Pos.ADJECTIVE], [len(verbs), len(participles)])
    lemmas = pl.concat([words["lemma"], phrasal_verbs, adjectives])
    pos_names = pl.concat([words["kind"], POS_NAMES.gather(extra_pos)])
    candidates = pl.DataFrame({"lemma": lemmas, "kind": pos_names})
    terms, ids = deduplicate_rows(candidates)
    rows = word_ids.copy()
    rows[np.concatenate([verbs, participles])] = np.arange(len(words), len(candidates))
    term_ids = ids[rows]
    return term_ids, terms.with_columns(count=np.bincount(term_ids, minlength=len(terms)))


def _build_report(
    tables: Mapping[str, pl.DataFrame], compound_count: int, skipped: Ints
) -> dict[str, Counter[str]]:
    events, types = tables["events"], tables["descriptions"]["link"]
    has_subject, has_object = events["subject"] != NONE, events["object"] != NONE
    flags = {
        "with subject and object": has_subject & has_object,
        "with subject only": has_subject & ~has_object,
        "with object only": ~has_subject & has_object,
        "with neither": ~has_subject & ~has_object,
        **{f"of these, {flag}": events[flag] for flag in EVENT_FLAGS},
        "of these, under a modal": events["modal"] != NONE,
        "of these, under a governing word": events["governor"] != NONE,
        "of these, asserted": events["status"] == Status.ASSERTED.value,
    }
    pairs = {
        "adjective-noun": len(tables["pairs"]) - compound_count,
        "noun-noun": compound_count,
        "verb-preposition-noun": len(tables["arguments"]),
        **{
            description.name.lower(): int((types == description.value).sum())
            for description in DescriptionType
        },
    }
    return {
        "read": Counter(),
        "events": Counter({"in all": len(events), **{name: int(mask.sum()) for name, mask in flags.items()}}),
        "pairs": Counter(pairs),
        "skipped": Counter({name: int(skipped[reason]) for reason, name in _SKIP_REASONS.items()}),
    }


def build_forest(shard: StoredShard) -> Forest:
    """Build each sentence's tree, as for a query. `word_ids` index `terms`, and `positions` index `tokens`."""
    tables = {name: shard.read(name) for name in ("tokens", "words", "relations")}
    forest = build_trees(build_parse(tables | {"sentences": shard.read("sentences", "length")}))
    return replace(forest, word_ids=tables["tokens"]["term"].to_numpy()[forest.positions])
