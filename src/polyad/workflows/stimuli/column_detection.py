"""Detecting the stimulus columns of a table from their headers or, failing that, from their cells.

A row may contain several *versions* of a stimulus, such as a plausible and an implausible one. A version has
*parts*: a sentence, or roles such as subject and verb, and optionally a target, which is its critical word.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from statistics import fmean

from polyad.errors import InputError
from polyad.utils.column_headers import PAIR_HEADERS, STIMULUS_FIELDS, StimulusField, match_stimulus_field
from polyad.utils.table_reader import normalize_header
from polyad.workflows.stimuli.named_columns import (
    FieldColumns,
    NamedColumns,
    has_positions,
    resolve_named_columns,
)
from polyad.workflows.stimuli.rows import SAMPLE_ROWS, Rows, has_final_punctuation, has_sentences, is_majority
from polyad.workflows.stimuli.targets import BLANK_PATTERN, has_target

# The column indexes of each part. Only a sentence has several: its regions, which may include the target.
VersionColumns = dict[str, list[int]]

_FIRST_SENTENCE = StimulusField(0, "sentence")
_CLAUSE_PARTS = ("subject", "verb", "recipient", "object", "instrument", "location")
_NORM_PARTS = ("verb", "argument", "role")
# The required parts and all parts of each stimulus format, in order of precedence: next to a sentence column,
# "subject" usually means a participant.
_STIMULUS_FORMATS: list[tuple[Sequence[str], Sequence[str]]] = [
    (["sentence"], ["sentence"]),
    (["verb", "object"], _CLAUSE_PARTS),
    (_NORM_PARTS, _NORM_PARTS),
    (["verb"], _CLAUSE_PARTS),
    (["noun"], ["adjective", "noun"]),
]
_NUMBERED_REGION = re.compile(
    r"(?P<stem>region|reg|r|roi|ia|aoi|segment|seg|chunk|part|word|w|token|s)0*(?P<number>\d+)"
)
_BEFORE_TARGET = re.compile(
    r"(sentence)?(context|prefix|preamble|frame|stem|beginning|start)|pre(critical|target)\w*"
)
_AFTER_TARGET = re.compile(
    r"post(critical|target)\w*|spillover\w*|wrapup|(sentence)?(suffix|continuation|end|ending)"
)
_CONTRASTS = [
    ("good", "bad"),
    ("plausible", "implausible"),
    ("typical", "atypical"),
    ("expected", "unexpected"),
    ("predictable", "unpredictable"),
    ("congruent", "incongruent"),
    ("grammatical", "ungrammatical"),
    ("control", "anomalous"),
    ("high", "low"),
]
# Maps a header such as plausible_object to its part and its counterpart, implausible_object.
_COUNTERPARTS = {
    template.format(first, alias): (part, template.format(second, alias))
    for part, aliases in STIMULUS_FIELDS.items()
    for alias in aliases
    for first, second in _CONTRASTS
    for template in ("{0}{1}", "{1}{0}")
}
_INCOMPLETE_END = re.compile(r"(?i)(\b(the|an?|his|her|their|my|its|some|of|to|with|in|on|at)|\.\.\.|…)\s*$")
_HEADER_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # splits camelCase too
_MIN_VERSION_OVERLAP = 0.3  # Jaccard similarity of the words of two versions of a sentence
_MAX_HEADERS_SHOWN = 20


@dataclass(frozen=True)
class TableLayout:
    """The columns of each version. `warnings` has warnings about ignored columns."""

    versions: list[VersionColumns]
    warnings: list[str]


def is_stimulus_header(row: Sequence[str], named_columns: NamedColumns) -> bool:
    if isinstance(named_columns, Mapping) and any(map(has_positions, named_columns.values())):
        named_columns = {}  # a position matches any row
    overrides = resolve_named_columns(row, named_columns)
    if overrides is None:
        return False
    return any(overrides.values()) or bool(_detect_by_headers(row, overrides) or _detect_regions(row, {}))


def has_sentence_keyword(header: str) -> bool:
    """Return whether a word of `header` is an alias of "sentence", as in "Full sentence" but not in "Consent"."""
    return _has_keyword(header, STIMULUS_FIELDS["sentence"])


def _has_keyword(header: str, keywords: Iterable[str]) -> bool:
    return not {word.lower() for word in _HEADER_WORD.findall(header)}.isdisjoint(keywords)


def detect_layout(rows: Rows, named_columns: NamedColumns) -> TableLayout:
    """Detect the stimulus columns of `rows`. Raise InputError if there are none, or if they are ambiguous."""
    header = rows.header
    overrides = resolve_named_columns(header, named_columns)
    if overrides is None:
        expected = " and ".join(repr(name) for name in named_columns.values() if name)
        raise InputError(f"The table has the columns {', '.join(header)}. It needs {expected}.")
    fields = _detect_by_headers(header, overrides)
    for field, columns in fields.items():
        if len(columns) > 1 and field not in overrides:
            raise InputError(_format_ambiguity_error(rows, field, columns))
    targets = {} if StimulusField(0, "role") in fields else _detect_targets(header, overrides)
    fields = fields or _detect_regions(header, targets)
    if not fields and not named_columns:
        fields = _assign_versions("sentence", _find_header_pair(header, PAIR_HEADERS))
    _validate_unique_headers(rows, fields, overrides)
    fields = fields or _detect_by_cells(rows, targets)

    # In a prime-target table, the target column is a second stimulus, not a critical word.
    target_columns = targets.get(StimulusField(0, "target"))
    is_prime_target = target_columns and target_columns == fields.get(StimulusField(1, "sentence"))
    versions = _group_by_version(fields if is_prime_target else fields | targets)
    if len(versions) == 1 and _FIRST_SENTENCE not in overrides:
        versions = _split_complete_sentences(rows, versions[0])
    return _resolve_targets(rows, versions, is_explicit=bool(_filter_targets(overrides)))


def _validate_unique_headers(rows: Rows, fields: FieldColumns, overrides: FieldColumns) -> None:
    """Raise InputError if a column was detected by a header that an unused column has too."""
    used_columns = set(chain(*fields.values(), *overrides.values()))
    keys = list(map(normalize_header, rows.header))
    unused_columns = {key: column for column, key in enumerate(keys) if column not in used_columns}
    for field, columns in fields.items():
        for column in columns:
            if field not in overrides and keys[column] in unused_columns:
                raise InputError(
                    _format_ambiguity_error(rows, field, sorted([column, unused_columns[keys[column]]]))
                )


def _format_ambiguity_error(rows: Rows, field: StimulusField, columns: list[int]) -> str:
    labels = " and ".join(repr(rows.format_column_label(column)) for column in columns)
    first, second = map(rows.get_column_name, columns[:2])
    next_field = StimulusField(field.version + 1, field.part)
    return (
        f'{labels} could each be the {field.part}. Choose one, as in --column "{field.name}={first}". '
        f'For two versions, also add --column "{next_field.name}={second}".'
    )


def _assign_versions(part: str, columns: Sequence[int]) -> FieldColumns:
    """Assign each of `columns` to `part` of a separate version."""
    return {StimulusField(version, part): [column] for version, column in enumerate(columns)}


def _find_candidates(header: Sequence[str], overrides: FieldColumns) -> FieldColumns:
    """Return the candidate columns of each field. `overrides` replace the detected ones."""
    used_columns = set(chain(*overrides.values()))
    keys = {
        column: normalize_header(name) for column, name in enumerate(header) if column not in used_columns
    }
    candidates: FieldColumns = {}
    for column, key in keys.items():
        if field := match_stimulus_field(key):
            candidates.setdefault(field, []).append(column)
    column_by_key = {key: column for column, key in keys.items()}
    for key, column in column_by_key.items():
        if key in _COUNTERPARTS:
            part, counterpart = _COUNTERPARTS[key]
            if counterpart in column_by_key and StimulusField(0, part) not in candidates:
                candidates |= _assign_versions(part, [column, column_by_key[counterpart]])
    return {field: columns for field, columns in (candidates | overrides).items() if columns}


def _detect_by_headers(header: Sequence[str], overrides: FieldColumns) -> FieldColumns:
    """Return the fields of the first stimulus format that matches `header` and uses all `overrides`."""
    candidates = _find_candidates(header, overrides)
    required = {field for field, columns in overrides.items() if columns and field.part != "target"}
    noun, argument = StimulusField(0, "noun"), StimulusField(0, "argument")
    if noun in candidates and argument not in overrides:  # the norms of McRae et al. have verb, noun and role
        candidates.setdefault(argument, candidates[noun])
    for required_parts, parts in _STIMULUS_FORMATS:
        fields = {field: columns for field, columns in candidates.items() if field.part in parts}
        has_required_parts = all(StimulusField(0, part) in fields for part in required_parts)
        is_complete = has_required_parts and ("sentence" in parts or len(fields) > 1)
        if is_complete and required <= fields.keys():
            return fields
    return {}


def _filter_targets(fields: FieldColumns) -> FieldColumns:
    return {field: columns for field, columns in fields.items() if field.part == "target"}


def _detect_targets(header: Sequence[str], overrides: FieldColumns) -> FieldColumns:
    """Return each version's candidate target columns. Next to a context, "high" and "low" also match."""
    overrides = _filter_targets(overrides)
    targets = _filter_targets(_find_candidates(header, overrides))
    if not targets and not overrides and _match_headers(header, _BEFORE_TARGET):
        return _assign_versions("target", _find_header_pair(header, _CONTRASTS))
    return targets


def _match_headers(header: Sequence[str], pattern: re.Pattern[str]) -> list[int]:
    return [column for column, name in enumerate(header) if pattern.fullmatch(normalize_header(name))]


def _find_header_pair(header: Sequence[str], pairs: Sequence[tuple[str, str]]) -> list[int]:
    """Return the two columns of the first of `pairs` that is in `header`, or []."""
    keys = list(map(normalize_header, header))
    return next((list(map(keys.index, pair)) for pair in pairs if set(pair).issubset(keys)), [])


def _detect_regions(header: Sequence[str], targets: FieldColumns) -> FieldColumns:
    """Detect a sentence that spans numbered columns, or the columns before and after its target."""
    if numbered_columns := _find_numbered_regions(header):
        return {_FIRST_SENTENCE: numbered_columns}
    before, after = _match_headers(header, _BEFORE_TARGET), _match_headers(header, _AFTER_TARGET)
    targets = targets or _detect_targets(header, {})
    if before and targets:
        return {
            StimulusField(field.version, "sentence"): [*before, columns[0], *after]
            for field, columns in targets.items()
        }
    return {_FIRST_SENTENCE: [*before, *after]} if before and after else {}


def _find_numbered_regions(header: Sequence[str]) -> list[int]:
    """Return the columns of the longest series such as region1, region2, ..., in numeric order."""
    series: dict[str, dict[int, int]] = defaultdict(dict)
    for column, name in enumerate(header):
        if match := _NUMBERED_REGION.fullmatch(normalize_header(name)):
            series[match["stem"]][int(match["number"])] = column
    for stem, columns in sorted(series.items(), key=lambda item: -len(item[1])):
        min_length = 3 if (f"{stem}1", f"{stem}2") in PAIR_HEADERS else 2  # word1 and word2 alone are a pair
        if len(columns) >= min_length and min(columns) <= 1:
            return [columns[number] for number in sorted(columns)]
    return []


def _detect_by_cells(rows: Rows, targets: FieldColumns) -> FieldColumns:
    """Detect versions of one sentence, else sentences with a keyword in the header, else the only candidate."""
    samples = [rows.sample_cells(column) for column in range(len(rows.header))]
    columns = [column for column, cells in enumerate(samples) if has_sentences(cells)]
    # Comprehension questions and targets are candidates only if no other column is.
    is_question = [is_majority("?" in cell for cell in cells) for cells in samples]
    columns = [column for column in columns if not is_question[column]] or columns
    columns = [column for column in columns if [column] not in targets.values()] or columns
    overlaps = (_compute_overlap(rows, *pair) for pair in combinations(columns, 2))
    if len(columns) > 1 and all(overlap >= _MIN_VERSION_OVERLAP for overlap in overlaps):
        return _assign_versions("sentence", columns)

    keywords = [*chain(*_CONTRASTS), *STIMULUS_FIELDS["sentence"]]
    matches = [column for column in columns if _has_keyword(rows.header[column], keywords)]
    if len(matches) > 1 and all(has_final_punctuation(samples[column]) for column in matches):
        return _assign_versions("sentence", matches)
    if len(matches) == 1 and (matches == columns or has_sentence_keyword(rows.header[matches[0]])):
        return _assign_versions("sentence", matches)
    if len(columns) == 1 and _has_complete_sentences(rows.get_column(columns[0])[:SAMPLE_ROWS]):
        return _assign_versions("sentence", columns)

    nonempty_columns = [column for column, cells in enumerate(samples) if cells]
    if len(nonempty_columns) == 1:
        return _assign_versions("sentence", nonempty_columns)
    raise InputError(_format_detection_error(rows, columns))


def _has_complete_sentences(cells: list[str]) -> bool:
    """Return whether most `cells` are complete statements, unlike regions, questions and occasional comments."""
    is_capitalized = is_majority(cell.strip()[:1].isupper() and "?" not in cell for cell in cells)
    return is_capitalized and has_final_punctuation(cells)


def _format_detection_error(rows: Rows, sentence_columns: list[int]) -> str:
    names = list(map(rows.get_column_name, sentence_columns[:_MAX_HEADERS_SHOWN]))
    cause = f"The table has no header that Polyad knows, only {', '.join(rows.header[:_MAX_HEADERS_SHOWN])}."
    if not names:
        return (
            f"{cause} It needs a column named sentence, or sentence1 and sentence2, or subject, verb and "
            "object; name others as in --column sentence=HEADER."
        )
    remedy = f'If the stimuli are in {names[0]!r}, add --column "sentence={names[0]}".'
    if len(names) > 1:
        remedy += (
            f' For two versions, also add --column "sentence2={names[1]}". For one sentence in several '
            f'columns, add --column "sentence={"+".join(names)}".'
        )
    return f"{cause} {remedy}"


def _compute_overlap(rows: Rows, first_column: int, second_column: int) -> float:
    """Return the mean Jaccard similarity of the words in two columns, ignoring articles."""

    def extract_words(column: int) -> list[set[str]]:
        cells = rows.get_column(column)[:SAMPLE_ROWS]
        return [set(re.findall(r"\w+", cell.lower())) - {"the", "a", "an"} for cell in cells]

    pairs = zip(extract_words(first_column), extract_words(second_column), strict=True)
    similarities = [len(left & right) / len(left | right) for left, right in pairs if left and right]
    return fmean(similarities) if similarities else 0.0


def _group_by_version(fields: FieldColumns) -> list[VersionColumns]:
    """Group `fields` by version. A later version inherits its missing parts from the first."""
    versions: dict[int, VersionColumns] = defaultdict(dict)
    for field, columns in fields.items():
        versions[field.version][field.part] = columns
    return [versions[min(versions)] | versions[index] for index in sorted(versions)]


def _split_complete_sentences(rows: Rows, version: VersionColumns) -> list[VersionColumns]:
    """Split `version` if each of its regions, such as S1, S2 and S3, is a complete sentence."""
    columns = version.get("sentence", [])
    samples = map(rows.sample_cells, columns)
    if len(columns) > 1 and all(has_sentences(cells) and has_final_punctuation(cells) for cells in samples):
        return [version | {"sentence": [column]} for column in columns]
    return [version]


def _resolve_targets(rows: Rows, versions: list[VersionColumns], is_explicit: bool) -> TableLayout:
    """Resolve each target column. Unless `is_explicit`, ignore one with other content, such as yes and no."""
    resolved, warnings = [], []
    for version in versions:
        if "target" not in version:
            resolved.append(version)
            continue
        stimulus = {part: columns for part, columns in version.items() if part != "target"}
        with_target = _attach_target(rows, stimulus, version["target"], is_explicit)
        resolved.append(with_target or (version if is_explicit else stimulus))
        column = version["target"][-1]
        if not with_target and not is_explicit and rows.sample_cells(column):
            name = rows.get_column_name(column)
            warnings.append(
                f"Ignored the column {name!r}, since most of its words are not in their stimuli. "
                f'If they end them, add --column "target={name}".'
            )
    if warnings:  # versions that differed only in their targets are now duplicates
        resolved = [version for index, version in enumerate(resolved) if version not in resolved[:index]]
    return TableLayout(resolved, list(dict.fromkeys(warnings)))


def _attach_target(
    rows: Rows, stimulus: VersionColumns, candidates: list[int], is_explicit: bool
) -> VersionColumns | None:
    """Add the first of `candidates` whose words occur in `stimulus`, fill its blank, or complete it."""
    columns = list(chain(*stimulus.values()))
    if candidates[0] in columns:
        return stimulus | {"target": [candidates[0]]}
    samples = [rows.get_column(column)[:SAMPLE_ROWS] for column in columns]
    texts = list(map(" ".join, zip(*samples, strict=True)))
    for target in candidates:
        pairs = [
            (text, word) for text, word in zip(texts, rows.get_column(target), strict=False) if word.strip()
        ]
        if is_majority(
            word.strip().lower() in _CLAUSE_PARTS or has_target(text, word) for text, word in pairs
        ):
            return stimulus | {"target": [target]}
        if "sentence" not in stimulus:
            continue
        if is_majority(BLANK_PATTERN.search(text) for text, _ in pairs):
            return stimulus | {"target": [target]}
        is_incomplete = is_majority(_INCOMPLETE_END.search(text) for text, _ in pairs)
        if is_incomplete or (is_explicit and not has_final_punctuation(texts)):
            return {"sentence": [*stimulus["sentence"], target], "target": [target]}
    return None
