"""Finding the links of a corpus, in the numbers of a model's words.

A link is a function word with one or two arguments, such as (bite, dog, man); `grammar/link_kinds.py` lists them.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from polyad.arrays import Ints
from polyad.grammar.relation_types import RELATION_TYPES
from polyad.grammar.structure import PARTS_OF_SPEECH
from polyad.reading.roles.vocabulary import Role
from polyad.training.vocabulary import EncodedCorpus, EncodedShard

_ENOUGH_CLAUSES = 6_000_000  # of a larger corpus, an even sample is gathered


@dataclass(frozen=True)
class LinkFinder:
    """`selected` has the corpus's word numbers for each of KINDS. `silent` nouns count as absent: pronouns."""

    corpus: EncodedCorpus
    selected: list[Ints]
    silent: Ints

    @cached_property
    def numbers(self) -> dict[str, Ints]:
        """From the corpus's word numbers to each kind's own."""
        numbers = {
            kind: self.corpus.build_index_map(words)
            for kind, words in zip(PARTS_OF_SPEECH, self.selected, strict=True)
        }
        numbers["noun"][self.silent] = -1
        return numbers

    def find(self, shard: EncodedShard) -> dict[str, tuple[Ints, Ints]]:
        """For each link, its (n, 3) words and the (n, 3) positions of their tokens; -1 where absent."""
        found = {}
        for name, positions in _linked_tokens(shard).items():
            link, words = RELATION_TYPES[name], shard.get_word_ids(positions)
            for slot_index, kind in enumerate(link):
                words[:, slot_index] = self.numbers[kind][words[:, slot_index]] if kind else -1
            has_function, has_first, has_second = (words >= 0).T
            if name == "clause":
                has_arguments = has_first | has_second
            else:
                has_arguments = has_second if link.first is None else has_first & has_second
            kept = np.flatnonzero(has_function & has_arguments)
            found[name] = words[kept], positions[kept]
        return found


def count_links(corpus: EncodedCorpus, selected: list[Ints], silent: Ints) -> Ints:
    """(links, 3, words): how often each word fills each place of each link."""
    finder, widest = LinkFinder(corpus, selected, silent), max(map(len, selected))

    def count(shard: EncodedShard) -> Ints:
        counts = np.zeros((len(RELATION_TYPES), 3, widest), np.int64)
        for link, (words, _) in enumerate(finder.find(shard).values()):
            for slot_index, column in enumerate(words.T):
                counts[link, slot_index] = np.bincount(column[column >= 0], minlength=widest)
        return counts

    return reduce(np.add, corpus.map(count, "Counting links"))


def gather_clauses(corpus: EncodedCorpus, selected: list[Ints]) -> Ints:
    """(n, 4): verb, subject and object, pronouns too, and whether the subject is the clause's only argument."""
    finder = LinkFinder(corpus, selected, np.zeros(0, np.int64))
    per_shard = math.ceil(_ENOUGH_CLAUSES / len(corpus.corpus.shards))

    def gather(shard: EncodedShard) -> Ints:
        words, positions = finder.find(shard)["clause"]
        _, _, object_token = positions.T
        clauses = np.column_stack([words, object_token < 0]).astype(np.int32)
        return clauses[:: max(1, len(clauses) // per_shard)]

    return np.concatenate(list(corpus.map(gather, "Gathering clauses")))


def _linked_tokens(shard: EncodedShard) -> dict[str, Ints]:
    """(n, 3) token positions for each link. Rows whose words are of the wrong kind are still among them."""
    verb, subject, object_, recipient = shard.read_positions(
        "events", "verb", "subject", "object", "recipient"
    ).T
    has_recipient = recipient >= 0
    role, head = shard.read_arcs()
    adverbs = np.flatnonzero(role == Role.ADVERB)
    pairs = _with_one_argument(*shard.read_positions("pairs", "modifier", "noun").T)
    return {
        "clause": np.column_stack([verb, subject, object_]),
        "subject": _with_one_argument(verb, subject),
        "recipient": _with_one_argument(verb[has_recipient], recipient[has_recipient]),
        "oblique": shard.read_positions("arguments", "preposition", "verb", "noun"),
        "attribute": _prepositional_phrases(role, head),
        "adjective": pairs,
        "modifier": pairs,
        "adverb": _with_one_argument(adverbs, head[adverbs]),
    }


def _with_one_argument(functions: Ints, arguments: Ints) -> Ints:
    return np.column_stack([functions, np.full_like(functions, -1), arguments])


def _prepositional_phrases(role: Ints, head: Ints) -> Ints:
    """(n, 3): a preposition, the word that its phrase attaches to, and its noun."""
    # Under spaCy's labels a preposition heads its noun.
    nouns = np.flatnonzero(role == Role.PREPOSITION_OBJECT)
    headed = np.column_stack([head[nouns], head[head[nouns]], nouns])
    # Under UD's it depends on its noun.
    markers = np.flatnonzero(role == Role.CASE)
    markers = markers[role[head[markers]] == Role.OBLIQUE]
    marked = np.column_stack([markers, head[head[markers]], head[markers]])
    return np.concatenate([headed, marked])
