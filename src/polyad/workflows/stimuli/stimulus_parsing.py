"""Parsing one version of each row's stimulus, from a sentence or from role columns, and locating its target."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from polyad.arrays import Ints
from polyad.errors import PhraseError, PolyadError
from polyad.grammar.forest import NODE_POS, Forest
from polyad.grammar.lexicon import Lexicon, normalize_form
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.grammar.phrase import Phrase
from polyad.models.model import Model
from polyad.reading.inputs.lookup import reject_unknown_words
from polyad.workflows.stimuli.column_detection import VersionColumns
from polyad.workflows.stimuli.compounds import replace_compounds
from polyad.workflows.stimuli.forest_editing import attach_dependents
from polyad.workflows.stimuli.rows import Rows
from polyad.workflows.stimuli.targets import (
    INLINE_TARGET_PATTERN,
    find_occurrences,
    get_scored_word,
    join_cells,
    mark_scored_word,
    mark_word,
)

Key = TypeVar("Key")

_DEFAULT_PREPOSITIONS = {"instrument": "with", "location": "in"}
_PREPOSITIONAL_PHRASE = re.compile(
    r"(with|using|by|in|on|at|inside|outside|into|onto|near|under|behind|beside|from|over|through) (.+)", re.I
)
_SURFACE_ORDER = ("subject", "adjective", "verb", "noun", "recipient", "object", "instrument", "location")


@dataclass(frozen=True)
class Stimuli:
    """One version of each row's stimulus.

    Attributes:
        texts: without asterisks.
        parsed_batch: with all targets set. A row with an unknown common word is rejected, since it has no fit.
        has_inline_target: whether the target is given by asterisks, rather than by a target column.
        targets: the surface form of each row's target.
        target_errors: why a row's target could not be located.
        warnings: about an empty subject or an unknown compound.
        regions: the cells by header, if the sentence spans several columns.
        unfiltered_batch: `parsed_batch` before that rejection, since similarity can use a word's surface form.
    """

    texts: list[str]
    parsed_batch: ParsedBatch
    has_inline_target: list[bool]
    targets: dict[int, str]
    target_errors: dict[int, str] = field(default_factory=dict)
    warnings: dict[int, str] = field(default_factory=dict)
    regions: dict[str, list[str]] = field(default_factory=dict)
    unfiltered_batch: ParsedBatch | None = None

    @property
    def batch_without_targets(self) -> ParsedBatch:
        return _replace_targets(self.parsed_batch, np.full(len(self.texts), -1))

    @property
    def plausibility_batch(self) -> ParsedBatch:
        """The batch with only its inline targets, since a target column must not change plausibility."""
        return self._filter_inline_targets(self.parsed_batch)

    @property
    def similarity_batch(self) -> ParsedBatch:
        """Like `plausibility_batch`, but including the rows with unknown words."""
        return self._filter_inline_targets(self.unfiltered_batch or self.parsed_batch)

    def _filter_inline_targets(self, batch: ParsedBatch) -> ParsedBatch:
        return _replace_targets(batch, np.where(self.has_inline_target, batch.forest.target_rows, -1))


def _replace_targets(batch: ParsedBatch, target_rows: Ints) -> ParsedBatch:
    return replace(batch, forest=replace(batch.forest, target_rows=target_rows))


def parse_stimuli(rows: Rows, version: VersionColumns, model: Model) -> Stimuli:
    stimuli = (_parse_sentences if "sentence" in version else _parse_roles)(rows, version, model)
    row_errors: dict[int, PolyadError] = {row: PhraseError(error) for row, error in rows.errors.items()}
    batch = stimuli.parsed_batch.add_errors(row_errors)
    batch.errors.update(row_errors)  # a malformed row is the cause of any other error in it
    stimuli = _resolve_targets_by_lemma(replace(stimuli, parsed_batch=batch), model.lexicon)
    return _handle_unknown_words(stimuli, model)


def _resolve_targets_by_lemma(stimuli: Stimuli, lexicon: Lexicon) -> Stimuli:
    """Set the targets that are still unset: those in role columns, and those given in another inflection."""
    batch = stimuli.parsed_batch
    target_rows = batch.forest.target_rows.copy()
    errors = dict(stimuli.target_errors)
    for row, word in stimuli.targets.items():
        if target_rows[row] >= 0 or row in errors or row in batch.errors:
            continue
        matches = _find_word_rows(batch.forest, row, word, lexicon)
        if len(matches) == 1:
            target_rows[row] = matches[0]
        elif matches:
            errors[row] = _format_ambiguity_error(word)
        else:
            errors[row] = f"{word!r} is not one of the stimulus's content words."
    return replace(stimuli, parsed_batch=_replace_targets(batch, target_rows), target_errors=errors)


def _handle_unknown_words(stimuli: Stimuli, model: Model) -> Stimuli:
    """Replace each unknown compound with its head, and reject the rows with any other unknown common word."""
    forest, compound_warnings = replace_compounds(stimuli.parsed_batch.forest, model.lexicon)
    policy = model.composition.unknown_word_policy.limit_to_back_off()
    batch = reject_unknown_words(replace(stimuli.parsed_batch, forest=forest), model.lexicon, policy, str)
    warnings = dict(stimuli.warnings)
    for row, warning in compound_warnings.items():
        warnings[row] = f"{warnings.get(row, '')} {warning}".lstrip()
    return replace(stimuli, parsed_batch=batch, warnings=warnings, unfiltered_batch=stimuli.parsed_batch)


def _get_target_cells(rows: Rows, version: VersionColumns) -> list[str]:
    if "target" not in version:
        return [""] * rows.row_count
    return [cell.strip() for cell in rows.get_column(version["target"][0])]


def _parse_sentences(rows: Rows, version: VersionColumns, model: Model) -> Stimuli:
    columns = version["sentence"]
    target_regions = (columns.index(column) for column in version.get("target", ()) if column in columns)
    target_region = next(target_regions, None)
    marked_texts, has_inline_target = [], []
    targets, errors = {}, {}
    cells_by_row = zip(_get_target_cells(rows, version), *map(rows.get_column, columns), strict=True)
    for row, (target, *cells) in enumerate(cells_by_row):
        is_inline = any(map(INLINE_TARGET_PATTERN.search, cells))
        filler = target if is_inline or not target else mark_scored_word(target)
        text = join_cells(cells, filler, target_region)
        if marked_words := INLINE_TARGET_PATTERN.findall(text):
            targets[row] = marked_words[0]
            if len(marked_words) > 1:
                errors[row] = "Several words are marked. Mark one."
                text = text.replace("*", "")
        elif target:
            targets[row] = get_scored_word(target)
            matches = find_occurrences(text, target)
            if len(matches) == 1:
                text = mark_word(text, matches[0])
            elif matches:
                errors[row] = _format_ambiguity_error(target)
        marked_texts.append(text)
        has_inline_target.append(is_inline)
    texts = [text.replace("*", "") for text in marked_texts]
    batch = _parse_with_fallback(marked_texts, texts, model)
    regions = (
        {rows.format_column_label(index): rows.get_column(index) for index in columns}
        if len(columns) > 1
        else {}
    )
    return Stimuli(texts, batch, has_inline_target, targets, target_errors=errors, regions=regions)


def _parse_with_fallback(marked_texts: list[str], texts: list[str], model: Model) -> ParsedBatch:
    """Parse `marked_texts`, falling back to `texts`, so that an invalid target such as *the* fails only itself."""
    batch = model.readings(marked_texts, marks=True)
    retry_rows = np.array([row for row in batch.errors if texts[row] != marked_texts[row]], int)
    if not len(retry_rows):
        return batch
    other_rows = np.setdiff1d(np.arange(len(texts)), retry_rows)
    retry_batch = model.readings([texts[row] for row in retry_rows])
    return ParsedBatch.merge(len(texts), [(other_rows, batch.take(other_rows)), (retry_rows, retry_batch)])


def _parse_roles(rows: Rows, version: VersionColumns, model: Model) -> Stimuli:
    raw_cells = {role: rows.get_column(version[role][0]) for role in _SURFACE_ORDER if role in version}
    targets = {}
    for row, target in enumerate(_get_target_cells(rows, version)):
        if target.lower() in raw_cells:  # the name of a role
            targets[row] = get_scored_word(raw_cells[target.lower()][row])
        elif target:
            targets[row] = get_scored_word(target)
    has_inline_target = [False] * rows.row_count
    for column in raw_cells.values():
        for row, cell in enumerate(column):
            if match := INLINE_TARGET_PATTERN.search(cell):
                targets[row] = get_scored_word(match[1])
                has_inline_target[row] = True

    cells = {role: [cell.replace("*", "").strip() for cell in column] for role, column in raw_cells.items()}
    if "recipient" in cells:
        cells["recipient"] = [re.sub(r"(?i)^to\s+", "", cell) for cell in cells["recipient"]]
    # The other roles are usually optional, but an empty subject suggests a typo or a merged cell.
    warnings = {
        row: f"The {role} is empty, so the phrase was scored without it."
        for role in ("subject", "adjective")
        for row, cell in enumerate(cells.get(role, ()))
        if not cell and "argument" not in version  # norms fill one role per row
    }
    texts = [" ".join(filter(None, parts)) for parts in zip(*cells.values(), strict=True)]
    return Stimuli(texts, _join_roles(cells, model), has_inline_target, targets, warnings=warnings)


def _join_roles(cells: Mapping[str, list[str]], model: Model) -> ParsedBatch:
    """Parse each distinct cell once and join the trees, which is far faster than parsing a Phrase per row."""
    heads = _parse_heads(cells, model)
    forest, errors, warnings = heads.forest, heads.errors, heads.low_confidence_warnings
    for role in ("object", "recipient", "adjective", "subject"):
        if role not in cells:
            continue
        texts = dict.fromkeys(filter(None, cells[role]))
        phrases = {
            text: Phrase(adjective=text) if role == "adjective" else Phrase(noun=text) for text in texts
        }
        dependents = _parse_by_key(cells[role], phrases, model)
        forest = attach_dependents(forest, role, dependents.forest)
        errors = dependents.errors | errors
        warnings = dependents.low_confidence_warnings | warnings
    return ParsedBatch(forest, {}, warnings).add_errors(errors)


def _parse_heads(cells: Mapping[str, list[str]], model: Model) -> ParsedBatch:
    """Parse each row's verb or noun, together with its instrument and location."""
    pos = "verb" if "verb" in cells else "noun"
    adjunct_roles = [role for role in _DEFAULT_PREPOSITIONS if role in cells]
    keys = list(zip(cells[pos], *(cells[role] for role in adjunct_roles), strict=True))
    phrases = {}
    for key in dict.fromkeys(keys):
        head, *adjunct_cells = key
        adjuncts = zip(adjunct_roles, adjunct_cells, strict=True)
        prepositions = dict(_split_preposition(role, cell) for role, cell in adjuncts if cell)
        phrases[key] = Phrase(**{pos: head}, prepositions=prepositions)
    return _parse_by_key(keys, phrases, model)


def _split_preposition(role: str, cell: str) -> tuple[str, str | Phrase]:
    if match := _PREPOSITIONAL_PHRASE.fullmatch(cell):
        return match[1].lower().replace("using", "with"), match[2]
    return _DEFAULT_PREPOSITIONS[role], cell


def _parse_by_key(keys: list[Key], phrases: Mapping[Key, Phrase], model: Model) -> ParsedBatch:
    """Return the parse of `phrases[key]` for each of `keys`. A missing key gets neither a tree nor an error."""
    indexes = {key: index for index, key in enumerate(phrases)}
    return model.readings(phrases.values()).take(np.array([indexes.get(key, -1) for key in keys], int))


def _find_word_rows(forest: Forest, phrase_id: int, word: str, lexicon: Lexicon) -> list[int]:
    """Return the forest rows of phrase `phrase_id` that match `word` in any inflection."""
    form = normalize_form(word)

    def is_match(row: int) -> bool:
        if forest.word_ids[row] < 0:
            return bool(normalize_form(forest.forms[forest.surface_form_ids[row]]) == form)
        pos = NODE_POS[forest.pos_ids[row]]
        return pos in lexicon.words and bool(forest.word_ids[row] == lexicon.find(pos, form, form))

    return list(filter(is_match, range(forest.starts[phrase_id], forest.starts[phrase_id + 1])))


def _format_ambiguity_error(target: str) -> str:
    return f"{target!r} occurs more than once. Mark the one that you mean, as in *{get_scored_word(target)}*."
