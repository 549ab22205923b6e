"""The parser's output labels: spaCy's English tags and relations, and universal parts of speech."""

from functools import cache

import numpy as np

from polyad.arrays import Ints

_TAGS_BY_UPOS = {
    "NOUN": "NN NNS",
    "PROPN": "NNP NNPS",
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "AUX": "MD",
    "ADJ": "JJ JJR JJS AFX",
    "ADV": "RB RBR RBS",
    "ADP": "IN RP",
    "PRON": "PRP PRP$ WP WP$ EX",
    "DET": "DT PDT WDT",
    "SCONJ": "WRB",
    "CCONJ": "CC",
    "PART": "TO POS",
    "NUM": "CD",
    "INTJ": "UH",
    "SYM": "$ SYM",
    "PUNCT": ". , : `` '' -LRB- -RRB- HYPH NFP",
    "X": "ADD FW LS XX",
}
UPOS = tuple(_TAGS_BY_UPOS)
_UPOS_BY_TAG = {tag: upos for upos, tags in _TAGS_BY_UPOS.items() for tag in tags.split()}
TAGS = tuple(_UPOS_BY_TAG)
LABELS = tuple(
    """root acl acomp advcl advmod agent amod appos attr aux auxpass case cc ccomp compound conj csubj csubjpass
    dative dep det dobj expl intj mark meta neg nmod npadvmod nsubj nsubjpass nummod oprd parataxis pcomp pobj poss
    preconj predet prep prt punct quantmod relcl xcomp""".split()
)
ROOT = LABELS.index("root")

# The network accepts one hint per token: the POS of the sentence's head, the token's POS, or its label.
UPOS_BY_POS = {
    "noun": ("NOUN", "PROPN", "PRON"),
    "verb": ("VERB", "AUX"),
    "adjective": ("ADJ",),
    "adverb": ("ADV",),
}
HINTS = ("none", "noun head", "verb head", *UPOS_BY_POS, *LABELS)

_WORDS_BY_UPOS = {
    "AUX": ["be"],
    "PART": ["not"],
    "PRON": [
        *(start + end for start in ("some", "any", "every") for end in ("one", "body", "thing")),
        *("nobody", "nothing"),
    ],
}
UPOS_BY_LEMMA = {lemma: UPOS.index(upos) for upos, lemmas in _WORDS_BY_UPOS.items() for lemma in lemmas}


def get_upos(tag: str, label: str) -> str:
    """Return the universal POS as spaCy assigns it. `UPOS_BY_LEMMA` overrides it for a few words."""
    upos = _UPOS_BY_TAG[tag]
    if upos == "VERB" and label in ("aux", "auxpass"):
        return "AUX"
    if upos == "DET" and label not in ("det", "predet", "preconj"):
        return "PRON"
    return "SCONJ" if tag == "IN" and label == "mark" else upos


@cache
def build_upos_table() -> Ints:
    """Return the (tags, labels) indexes into UPOS of `get_upos`."""
    return np.array([[UPOS.index(get_upos(tag, label)) for label in LABELS] for tag in TAGS], np.int8)


@cache
def map_tags_to_pos() -> Ints:
    """Return the (tags,) indexes into UPOS_BY_POS, or -1."""
    pos_ids = {upos: pos_id for pos_id, names in enumerate(UPOS_BY_POS.values()) for upos in names}
    return np.array([pos_ids.get(get_upos(tag, "root"), -1) for tag in TAGS])
