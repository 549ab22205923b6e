"""The tables that `Model.explain` shows for the default model."""

from dataclasses import replace

import numpy as np

from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon
from polyad.models.composition import Records
from polyad.models.default.describing import frames_here
from polyad.models.default.fits import Fits
from polyad.models.default.tables import Tables
from polyad.models.default.vectors import Encoding
from polyad.models.protocols import SenseModel
from polyad.models.sense_records import rank_senses
from polyad.reading.inputs.dispatch import get_row_lemma


def explain(tables: Tables, model: SenseModel, lexicon: Lexicon, forest: Forest) -> dict[str, Records]:
    """For a forest of one phrase. It concerns the whole phrase, even if a word is marked."""
    forest = replace(forest, target_rows=np.full(1, -1))
    encoding = Encoding(tables, forest)
    lemmas = [get_row_lemma(forest, lexicon, row) for row in range(len(forest.heads))]
    in_order = np.argsort(forest.positions).tolist()
    ambiguous = [row for row in in_order if tables.senses and len(tables.senses.of(encoding.rows[row]))]
    return {
        "contributions": _contributions(encoding, lemmas, in_order),
        "senses": [senses[0] for senses in rank_senses(model, lexicon, forest, ambiguous)],
        "frames": frames_here(encoding, lexicon),
        "links": _links(Fits(tables, forest), lemmas),
    }


def _contributions(encoding: Encoding, lemmas: list[str], in_order: list[int]) -> Records:
    """A part's share is its projection on the whole vector, so the shares sum to 1."""
    (vector,) = encoding.vectors()
    content_and_roles, fit = vector[:-1], vector[-1]
    of_words = encoding.parts() @ content_and_roles
    parts = [(lemmas[row], of_words[row]) for row in in_order]
    if encoding.tables.frames:
        verbs, _ = encoding.frames()
        if len(verbs):
            parts.append(("(the kind of event)", content_and_roles @ content_and_roles - of_words.sum()))
    if fit:
        parts.append(("(how well they fit)", fit**2))
    return [{"part": name, "share": float(part / (vector @ vector))} for name, part in parts]


def _links(fits: Fits, lemmas: list[str]) -> Records:
    table: Records = []
    for scored in fits.scored:
        name, *indexes = scored.links
        for function, first, second, score in zip(*indexes, scored.scores, strict=True):
            words = [lemmas[row] for row in (first, function, second) if row >= 0]
            table.append({"link": name, "words": words, "plausibility": float(score)})
    return table
