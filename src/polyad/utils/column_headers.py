"""The header aliases that all readers of phrase tables accept."""

from typing import NamedTuple

from polyad.utils.table_reader import normalize_header

STIMULUS_FIELDS = {
    "sentence": "sentence sentences sent phrase phrases text stimulus stimuli stim".split(),
    "subject": "subject subj agent".split(),
    "verb": "verb predicate".split(),
    "object": "object obj patient theme directobject".split(),
    "recipient": "recipient indirectobject".split(),
    "instrument": "instrument instr tool".split(),
    "location": "location loc place".split(),
    "adjective": "adjective adj".split(),
    "noun": ["noun"],
    "argument": "argument arg filler rolefiller".split(),
    "role": "role thematicrole semanticrole relation".split(),
    "target": "target targetword critical criticalword criticalregion cw completion finalword".split(),
}
# These are ambiguous, so they match only as a pair, and only if no other header matches.
_NUMBERED_PAIR_HEADERS = [("s1", "s2"), ("word1", "word2"), ("item1", "item2")]
PAIR_HEADERS = [*_NUMBERED_PAIR_HEADERS, ("prime", "target")]
# A table that can only contain pairs, such as similarity ratings, accepts less specific headers.
_PAIR_TABLE_HEADERS = [
    *_NUMBERED_PAIR_HEADERS,
    ("1", "2"),
    ("a", "b"),
    ("first", "second"),
    ("worda", "wordb"),
    ("itema", "itemb"),
    ("firstword", "secondword"),
]
# The header templates of each version of a stimulus, as in sentence1 and sentence2, or verb_a and verb_b.
_VERSION_TEMPLATES = [
    ["{}", "{}1", "{}a", "first{}"],
    ["{}2", "{}b", "second{}"],
    ["{}3", "{}c"],
    ["{}4", "{}d"],
    ["{}5"],
    ["{}6"],
    ["{}7"],
    ["{}8"],
]


class StimulusField(NamedTuple):
    """The content of a column: one part of one version of the row's stimulus."""

    version: int  # 0-based
    part: str  # a key of STIMULUS_FIELDS

    @property
    def name(self) -> str:
        """The name that --column accepts, such as "verb" or "verb2"."""
        return f"{self.part}{self.version + 1}" if self.version else self.part


_FIELD_BY_HEADER = {
    template.format(alias): StimulusField(version, part)
    for part, aliases in STIMULUS_FIELDS.items()
    for alias in aliases
    for version, templates in enumerate(_VERSION_TEMPLATES)
    for template in templates
}
_FIELD_BY_HEADER["landmark"] = StimulusField(1, "verb")  # the term of the verb disambiguation benchmarks


def match_stimulus_field(header: str) -> StimulusField | None:
    """Return the field of which `header` is an alias, or None.

    >>> match_stimulus_field("Verb 2")
    StimulusField(version=1, part='verb')
    """
    return _FIELD_BY_HEADER.get(normalize_header(header))


def match_pair_side(header: str) -> int | None:
    """Return 0 if `header` names the first phrase of a pair, 1 if it names the second, and otherwise None.

    >>> [match_pair_side(header) for header in ("Phrase 1", "B", "sentence")]
    [0, 1, None]
    """
    key = normalize_header(header)
    if key in STIMULUS_FIELDS["sentence"]:
        return None
    for side in (0, 1):
        is_numbered_sentence = match_stimulus_field(key) == (side, "sentence")
        if is_numbered_sentence or any(key == pair[side] for pair in _PAIR_TABLE_HEADERS):
            return side
    return None
