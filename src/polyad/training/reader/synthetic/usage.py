"""Collocation counts from a corpus, which give synthetic sentences a large and natural vocabulary."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from itertools import accumulate
from random import Random

import numpy as np
import polars as pl

from polyad.errors import InputError
from polyad.grammar.morphology import Inflection, inflect_by_rules, lemmatize
from polyad.training.reader.treebank import get_head_rows
from polyad.training.reader.wordnet import WordNet

_NOUNS = ["NN", "NNS"]
_VERBS = ["VB", "VBD", "VBG", "VBN", "VBP", "VBZ"]
_MIN_COUNT = 5
# Exponents that flatten the counts, so that rare words are sampled too.
_COLLOCATE_EXPONENT, _POOL_EXPONENT = 0.7, 0.6

_Counts = dict[str, dict[str, dict[str, int]]]  # by relation, head and word


def count_collocations(table: pl.DataFrame) -> pl.DataFrame:
    """Count word pairs, in the columns `link`, `head`, `word` and `count`. `link` is the relation.

    Words are lemmas, except that a tag such as "VBD" relates a lemma to its form. `head` is "" if it is irrelevant.
    """
    tag, label, form, word, head = map(pl.col, ("tag", "label", "form", "word", "head"))
    is_noun = tag.is_in(_NOUNS)
    on_noun, on_verb = pl.col("head_tag").is_in(_NOUNS), pl.col("head_tag").is_in(_VERBS)
    is_subject = is_noun & on_verb & (label == "nsubj")
    is_before_head, is_after_head = pl.col("offset") == 1, pl.col("offset") == -1
    is_participle = tag.is_in(["VBN", "VBG"])
    in_phrase = is_noun & (label == "pobj") & (pl.col("head_label") == "prep") & (pl.col("head_tag") == "IN")
    any_head, grandparent, grandparent_tag = pl.lit(""), pl.col("grandparent"), pl.col("grandparent_tag")
    # For each relation: the token filter, the head and the word.
    relations = {
        "subject": (is_subject & pl.col("has_object"), head, word),
        "lone subject": (is_subject & ~pl.col("has_object"), head, word),
        "object": (is_noun & on_verb & (label == "dobj"), head, word),
        "adjective": ((tag == "JJ") & on_noun & (label == "amod"), head, word),
        "participle": (is_participle & on_noun & (label == "amod") & is_before_head, head, form),
        "modifier": ((tag == "NN") & on_noun & (label == "compound") & is_before_head, head, word),
        "predicate": ((tag == "JJ") & (label == "acomp"), any_head, word),
        "particle": (on_verb & (label == "prt"), head, word),
        "adverb": (on_verb & (label == "advmod") & word.str.ends_with("ly"), head, word),
        "verb phrase": (in_phrase & grandparent_tag.is_in(_VERBS), grandparent, head + " " + word),
        "noun phrase": (in_phrase & grandparent_tag.is_in(_NOUNS), grandparent, head + " " + word),
        "name": ((tag == "NNP") & (label == "nsubj") & form.str.contains("^[A-Z][a-z]"), any_head, word),
        "bare": ((tag == "NN") & (label == "dobj") & is_after_head, any_head, word),
    }
    relations |= {name: (tag == name, word, form.str.to_lowercase()) for name in _NOUNS + _VERBS}
    tokens = _add_head_columns(table).filter(form.str.contains("^[A-Za-z]{2,}$"))
    return pl.concat(
        tokens.filter(condition)
        .select(link=pl.lit(name), head=head_column, word=word_column)
        .group_by(pl.all())
        .len("count")
        for name, (condition, head_column, word_column) in relations.items()
    )


def _add_head_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Add the lemma of each token as `word`, of its head as `head`, and of its head's head as `grandparent`."""
    pairs = table.select("form", "tag").unique()
    pairs = pairs.with_columns(word=pl.Series([lemmatize(form, tag) for form, tag in pairs.iter_rows()]))
    table = table.select("form", "tag", "label", "head").join(pairs, ["form", "tag"], maintain_order="left")
    heads = get_head_rows(table)
    is_complement = table["label"].is_in(["dobj", "ccomp", "xcomp", "nsubjpass", "acomp", "attr"]).to_numpy()
    has_object = np.zeros(len(table), bool)
    has_object[heads[is_complement]] = True
    return table.with_columns(
        offset="head",
        head=table["word"].gather(heads),
        head_tag=table["tag"].gather(heads),
        head_label=table["label"].gather(heads),
        grandparent=table["word"].gather(heads[heads]),
        grandparent_tag=table["tag"].gather(heads[heads]),
        has_object=has_object[heads],
    )


class _Distribution:
    """A categorical distribution over words, with the weights count ** `exponent`."""

    def __init__(self, counts: Mapping[str, int], exponent: float) -> None:
        self._words = list(counts)
        self._cumulative_weights = list(accumulate(count**exponent for count in counts.values()))

    def draw(self, random: Random) -> str:
        return random.choices(self._words, cum_weights=self._cumulative_weights)[0]


class WordSampler:
    """Samples words by their corpus frequencies, given the table from `count_collocations`."""

    def __init__(self, relations: pl.DataFrame, wordnet: WordNet, random: Random) -> None:
        self.random = random
        self._counts: _Counts = defaultdict(lambda: defaultdict(dict))
        self._forms: dict[tuple[str, str], str] = {}  # by lemma and tag
        rows = relations.sort("count", "link", "head", "word").select("link", "head", "word", "count")
        for relation, head, word, count in rows.iter_rows():
            self._counts[relation][head][word] = count
            if relation in _NOUNS + _VERBS:
                self._forms[head, relation] = word  # the most frequent form is assigned last

        # Requiring a WordNet entry and _MIN_COUNT occurrences filters out parse errors.
        nouns = self._count_attested(wordnet.words["noun"], _NOUNS)
        nouns = {word: nouns[word] for word in nouns if len(word) > 2 and (word, "NN") in self._forms}
        verbs = self._count_attested(wordnet.words["verb"] - {"be"}, _VERBS)

        def select_nouns(*classes: str) -> dict[str, int]:
            return {word: count for word, count in nouns.items() if wordnet.noun_classes.get(word) in classes}

        self.animate_nouns = select_nouns("person", "animal")
        self.time_nouns = select_nouns("time")
        self.plural_rates = {word: self._sum_counts("NNS", word) / count for word, count in nouns.items()}

        self._collocates: dict[tuple[str, str], _Distribution] = {}  # by relation and head
        pooled: dict[str, Counter[str]] = defaultdict(Counter)  # by relation, whatever the head
        for relation, head, words in self._iter_valid_relations(nouns, wordnet.words["adj"]):
            self._collocates[relation, head] = _Distribution(words, _COLLOCATE_EXPONENT)
            pooled[relation].update(words)
        bare_counts, object_counts = pooled["bare"], pooled["object"]
        self._mass_nouns = {word for word in bare_counts if bare_counts[word] > 0.08 * object_counts[word]}

        pools = {name: {word: n for word, n in words.items() if n > 1} for name, words in pooled.items()}
        pools |= {
            "noun": nouns,
            "animate": self.animate_nouns,
            "person": select_nouns("person"),
            "modified": {word: total for word in nouns if (total := self._sum_counts("adjective", word))},
            "compounded": {word: total for word in nouns if (total := self._sum_counts("modifier", word))},
            **self._build_verb_pools(verbs, nouns),
        }
        self._pools = {name: _Distribution(words, _POOL_EXPONENT) for name, words in pools.items() if words}

    def _sum_counts(self, relation: str, head: str) -> int:
        return sum(self._counts[relation].get(head, {}).values())

    def _count_attested(self, words: set[str], tags: list[str]) -> dict[str, int]:
        """Return the counts of those `words` that occur at least _MIN_COUNT times with `tags`."""
        counts = {word: sum(self._sum_counts(tag, word) for tag in tags) for word in sorted(words)}
        return {word: count for word, count in counts.items() if count >= _MIN_COUNT}

    def _iter_valid_relations(
        self, nouns: Container[str], adjectives: Container[str]
    ) -> Iterator[tuple[str, str, dict[str, int]]]:
        """Yield each relation and head, with the counts of its words that have the right part of speech."""

        def is_valid(relation: str, word: str) -> bool:
            if relation in ("subject", "lone subject", "object", "modifier", "bare"):
                return word in nouns
            if relation in ("verb phrase", "noun phrase"):
                return word.split()[1] in nouns  # after its preposition
            return word in adjectives or relation not in ("adjective", "predicate")

        for relation, heads in self._counts.items():
            if relation in _NOUNS + _VERBS:
                continue
            for head, words in heads.items():
                if valid_words := {word: count for word, count in words.items() if is_valid(relation, word)}:
                    yield relation, head, valid_words

    def _build_verb_pools(self, verbs: dict[str, int], nouns: Container[str]) -> dict[str, dict[str, int]]:
        def get_rate(relation: str, verb: str) -> float:
            return self._sum_counts(relation, verb) / verbs[verb]

        transitive = [verb for verb in verbs if get_rate("object", verb) > 0.08]
        intransitive = [
            verb
            for verb in verbs
            if get_rate("lone subject", verb) > max(0.03, 0.4 * get_rate("object", verb))
        ]
        return {
            "verb": verbs,
            "transitive": {verb: verbs[verb] for verb in transitive},
            "intransitive": {verb: self._sum_counts("lone subject", verb) for verb in intransitive},
            "intransitive_evenly": dict.fromkeys(intransitive, 1),
            "phrasal": {
                verb: self._sum_counts("particle", verb)
                for verb in verbs
                if get_rate("particle", verb) > 0.03
            },
            # Such as "bit", "saw" and "shot".
            "noun-like past": {verb: 1 for verb in transitive if self.inflect(verb, "VBD") in nouns},
        }

    def draw(self, pool: str) -> str:
        """Draw a word from `pool`: a class such as "person" or "transitive", or a relation to any head."""
        if pool not in self._pools:
            raise InputError(f"PARSES has too few sentences to generate from: it has no {pool!r} word.")
        return self._pools[pool].draw(self.random)

    def draw_collocate(self, relation: str, head: str, attested_rate: float = 0.75) -> str:
        """Draw a word with `relation` to `head` with probability `attested_rate`, and else to any head."""
        if (relation, head) in self._collocates and self.random.random() < attested_rate:
            return self._collocates[relation, head].draw(self.random)
        return self.draw(relation)

    def is_mass(self, noun: str) -> bool:
        """Return whether the singular `noun` often has no determiner, like "milk"."""
        return noun in self._mass_nouns

    def has_collocate(self, relation: str, head: str) -> bool:
        """Return whether the corpus has a word with `relation` to `head`."""
        return (relation, head) in self._collocates

    def inflect(self, lemma: str, tag: str) -> str:
        """Return the form of `lemma` for `tag`: the attested one, or else the regular one."""
        if tag in ("NN", "VB", "VBP"):
            return lemma
        # A plural or a present that is spelled as its lemma is usually a wrong tag. A past may be, as "put" is.
        if (lemma, tag) in self._forms and (self._forms[lemma, tag] != lemma or tag in ("VBD", "VBN")):
            return self._forms[lemma, tag]
        if tag == "VBG":  # `inflect_by_rules` keeps the e of "argue"
            return lemma.removesuffix("e") + "ing"
        inflection = {"NNS": Inflection.PLURAL, "VBZ": Inflection.THIRD_PERSON}.get(tag, Inflection.PAST)
        return inflect_by_rules(lemma, inflection)
