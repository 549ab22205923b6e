"""The text that reproduces a scored stimulus as a single query, for links to the explorer's Phrase page."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from polyad.errors import PolyadError
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.morphology import Inflection, inflect
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.models.model import Model
from polyad.reading.inputs.dispatch import list_roles_and_lemmas
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.measures import score_plausibility
from polyad.workflows.stimuli.role_norms import match_role
from polyad.workflows.stimuli.targets import find_occurrences, mark_word

MAX_PHRASE_LENGTH = 2_000
_MAX_CANDIDATES = 12
_SCORE_TOLERANCE = 1e-3
_PREPOSITIONS = {"recipient": "to", "instrument": "with", "location": "in"}


def find_equivalent_phrases(materials: Materials, row: int) -> list[str | None]:
    """Return, for each version of `row`, a text with the same parse, target and score, or None if there is none.

    Role columns are scored without a parse, and their cells in sequence may parse differently.
    """
    phrases: list[str | None] = []
    for version, stimuli in zip(materials.layout.versions, materials.versions.values(), strict=True):
        text, batch = stimuli.texts[row], stimuli.parsed_batch.take(np.array([row]))
        if not 0 < len(text) <= MAX_PHRASE_LENGTH:
            phrases.append(None)
        elif batch.errors:  # there is no score to contradict, and the page suggests spellings
            phrases.append(text)
        elif "sentence" in version and row not in stimuli.targets and row not in stimuli.warnings:
            phrases.append(text)  # exactly this text was parsed
        else:
            cells = {part: materials.rows.get_column(columns[0])[row] for part, columns in version.items()}
            if "argument" in cells:
                cells[str(match_role(cells["role"]))] = cells["argument"]
            texts = (
                [text] if "sentence" in cells else [*_iter_role_texts(cells, materials.model.lexicon), text]
            )
            candidates = (marked for text in texts for marked in _iter_marked_texts(text, batch))
            phrases.append(_select_equivalent(materials.model, islice(candidates, _MAX_CANDIDATES), batch))
    return phrases


def _iter_role_texts(cells: Mapping[str, str], lexicon: Lexicon) -> Iterator[str]:
    """Yield English texts for the role `cells`, first as typed, then with a past tense and with articles."""
    cells = {role: text for role, cell in cells.items() if (text := cell.replace("*", "").strip())}
    verb, _, particle = cells.get("verb", "").partition(" ")
    verb_forms = [verb]
    if lexicon.find_exact(verb, "verb") >= 0:
        verb_forms.append(inflect(verb, Inflection.PAST, lexicon.get_attested_forms(verb, "verb")))
    for article in ("", "the "):
        for verb_form in verb_forms:
            words = cells | {"verb": f"{verb_form} {particle}".strip()}
            for role in ("subject", "object", "adjective", *_PREPOSITIONS):
                if role in cells and " " not in cells[role] and cells[role].islower():
                    words[role] = article + cells[role]
                if role in cells and role in _PREPOSITIONS and len(cells[role].split()) < 3:
                    words[role] = f"{_PREPOSITIONS[role]} {words[role]}"
            roles = ("subject", "adjective", "verb", "noun", "object", *_PREPOSITIONS)
            yield " ".join(filter(None, map(words.get, roles)))


def _iter_marked_texts(text: str, batch: ParsedBatch) -> Iterator[str]:
    """Yield `text` once for each word that could be the target of the only phrase of `batch`, with it marked."""
    (target_row,) = batch.forest.target_rows
    if target_row < 0:
        yield text
        return
    form = batch.forest.get_form(target_row)
    for word in find_occurrences(text, form):
        yield mark_word(text, word)


def _select_equivalent(model: Model, texts: Iterator[str], batch: ParsedBatch) -> str | None:
    expected_parse = list_roles_and_lemmas(batch.forest, model.lexicon)
    (expected_score,) = score_plausibility(model, batch).values
    for text in texts:
        try:
            sentence = model.parse(text)
            if model.read(sentence) == expected_parse and (
                math.isnan(expected_score)
                or math.isclose(model.plausibility(sentence), expected_score, abs_tol=_SCORE_TOLERANCE)
            ):
                return text
        except PolyadError:
            continue
    return None
