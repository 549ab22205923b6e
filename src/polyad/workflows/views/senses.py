"""A verb's learned senses, with 2D coordinates for the typical nouns of each."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Floats, unit_rows
from polyad.grammar.lexicon import Lexicon, normalize_user_input
from polyad.grammar.morphology import Inflection, inflect
from polyad.grammar.structure import Node
from polyad.models.model import Model
from polyad.models.word_statistics import get_typical_role

_MIN_HOMOGRAPH_COUNT = 5  # of its past form, which excludes lemmatization errors such as "camed"
_CENTROID_WEIGHT = 0.75  # each noun vector is interpolated toward its sense's centroid by this fraction


class VerbNounPair(NamedTuple):
    """The verb with a noun, which is its object or, for a mostly intransitive verb, its subject."""

    subject: str | None
    object: str | None
    x: float  # in [0, 1]
    y: float
    phrase: str


class Sense(NamedTuple):
    paraphrases: list[str]
    pairs: list[VerbNounPair]
    number: int
    share: float  # proportion of the verb's occurrences


def verb_senses(model: Model, verb: str) -> list[Sense]:
    """Return the rows of `Model.senses`, with their nouns projected on the first two principal components.

    Args:
        model: a model with senses, such as one of the default recipe.
        verb: any inflected form.

    Raises:
        UnknownWordError: if `verb` is not in the lexicon.
        UnsupportedError: if `model` has no senses.
    """
    lexicon = model.lexicon
    word_id = lexicon.get_word_id(verb, "verb")
    lemma = lexicon.words["verb"][word_id]
    rows = model.senses(verb, "verb")  # not `lemma`, which may be a form of another verb, as "saw" is
    role = get_typical_role(lexicon, word_id)
    points = iter(_project_nouns(model, [row["arguments"] for row in rows]).tolist())
    senses = []
    for row in rows:
        pairs = [_build_pair(lemma, role, noun, next(points), lexicon) for noun in row["arguments"]]
        senses.append(Sense(row["synonyms"], pairs, row["sense"], row["share"]))
    return senses


class VerbLookup(NamedTuple):
    lemma: str
    homograph_form: (
        str | None
    )  # an unambiguous form of another verb whose lemma is the query: "sawed" for "saw"


def lookup_verb(lexicon: Lexicon, verb: str) -> VerbLookup:
    """Return the lemma whose senses `verb_senses` lists for `verb`, and a form of any homographic lemma."""
    lemma, form = lexicon.words["verb"][lexicon.get_word_id(verb, "verb")], normalize_user_input(verb)
    if form == lemma or form not in lexicon.words["verb"]:
        return VerbLookup(lemma, None)
    past_form = inflect(form, Inflection.PAST)
    if past_form not in lexicon or lexicon.words["verb"][lexicon.find_exact(past_form, "verb")] != form:
        return VerbLookup(lemma, None)
    count = lexicon.entries[lexicon.entries[:, 0] == lexicon.forms.index(past_form), 3].sum()
    return VerbLookup(lemma, past_form if count >= _MIN_HOMOGRAPH_COUNT else None)


def _build_pair(verb: str, role: str, noun: str, point: list[float], lexicon: Lexicon) -> VerbNounPair:
    x, y = point
    head, space, particle = verb.partition(" ")
    noun_phrase = f"the {noun}" if lexicon.is_english else noun
    if lexicon.is_english and (role != "object" or head in lexicon.shadowed):
        head = inflect(head, Inflection.THIRD_PERSON, lexicon.get_attested_forms(head, "verb"))
    if role == "object":
        return VerbNounPair(None, noun, x, y, f"*{head}*{space}{particle} {noun_phrase}")
    return VerbNounPair(noun, None, x, y, f"{noun_phrase} *{head}*{space}{particle}")


def _project_nouns(model: Model, nouns_by_sense: list[list[str]]) -> Floats:
    """Return (nouns, 2) coordinates in [0, 1]."""
    noun_ids = model.lexicon.lookup_lemmas([noun for nouns in nouns_by_sense for noun in nouns], "noun")
    if len(noun_ids) < 3:  # too few for two components
        return np.full((len(noun_ids), 2), 0.5)
    vectors = unit_rows(model.composition.compose(Node("noun", 0), noun_ids[:, None]))
    sense_ends = np.cumsum([len(nouns) for nouns in nouns_by_sense])
    for sense_vectors in np.split(vectors, sense_ends[:-1]):  # views, so this updates `vectors` in place
        sense_vectors += _CENTROID_WEIGHT * (sense_vectors.mean(axis=0) - sense_vectors)
    points = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False).U[:, :2]
    scaled: Floats = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    return scaled
