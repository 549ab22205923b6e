"""The relations between content words, each a function with up to two arguments."""

from typing import NamedTuple

# The three slots of a relation.
FUNCTION, FIRST, SECOND = range(3)


class RelationType(NamedTuple):
    """The POS of each slot."""

    function: str
    first: str | None
    second: str


RELATION_TYPES = {
    "clause": RelationType("verb", "noun", "noun"),  # (bite, dog, man); either noun may be absent
    "subject": RelationType("verb", None, "noun"),  # (bark, -, dog): the verb with no object, or with any
    "recipient": RelationType("verb", None, "noun"),  # (give, -, child)
    "oblique": RelationType("preposition", "verb", "noun"),  # (with, cut, knife)
    "attribute": RelationType("preposition", "noun", "noun"),  # (of, leg, table)
    "adjective": RelationType("adjective", None, "noun"),  # (red, -, car)
    "modifier": RelationType("noun", None, "noun"),  # (tax, -, charge)
    "adverb": RelationType("adverb", None, "verb"),  # (quickly, -, run)
}
