"""Lexicon statistics that select the words by which senses and contexts are described."""

from polyad.arrays import Ints
from polyad.grammar.lexicon import FRAMES, Lexicon

_MAX_FREQUENT_WORDS = {"noun": 8_000, "verb": 2_500, "adjective": 3_000, "adverb": 600, "preposition": 50}


def get_frequent_word_ids(lexicon: Lexicon, pos: str) -> Ints:
    """Return the ids of the most frequent words of `pos`, excluding names and pronouns."""
    return lexicon.get_candidates(pos)[: _MAX_FREQUENT_WORDS[pos]]


def get_typical_role(lexicon: Lexicon, verb_id: int) -> str:
    """Return the role whose fillers distinguish a verb's senses: "object", or "subject" if it rarely has one."""
    frame_counts = dict(zip(FRAMES["verb"], lexicon.frames["verb"][verb_id].tolist(), strict=True))
    return "object" if 3 * frame_counts["transitive"] > frame_counts["intransitive"] else "subject"
