"""Parse a batch of strings: single words and plain lemma phrases by the lexicon, and the rest with a parser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from polyad.arrays import Array, Floats, Ints
from polyad.errors import PhraseError, PolyadError, SettingsError, UnknownWordError
from polyad.grammar.forest import Forest, NounType
from polyad.grammar.lexicon import Lexicon, normalize_form
from polyad.grammar.parsed_batch import LowConfidenceWarning, ParsedBatch
from polyad.grammar.sentence import Sentence, Token
from polyad.grammar.structure import PARTS_OF_SPEECH, fill_template, split_template
from polyad.reading.inputs.lemma_phrases import parse_lemma_phrases
from polyad.reading.inputs.lookup import lookup_words
from polyad.reading.inputs.targets import TargetSpan, extract_target
from polyad.reading.parser.parses import LOW_CONFIDENCE_THRESHOLD

if TYPE_CHECKING:
    from polyad.reading.inputs.from_parses import ParsedTexts

MAX_CHARACTERS = 20_000
_MAX_LEMMA_PHRASE_CHARACTERS = 120
_TRIPLE_LENGTH = 3
_LEMMA_CONFIDENCE_THRESHOLD = 0.7  # lower than the parser's, because most words have several possible tags
_MAIN_ROLES = ("subject", "head", "recipient", "object")
_PIPELINE_HINT = "To parse its language, name a spaCy pipeline with --spacy-model, or spacy_model=."


def parse_strings(texts: Sequence[str], lexicon: Lexicon, expect: str | None = None) -> ParsedBatch:
    """Parse `texts` into a batch. `expect` is the POS of their heads, "noun" or "verb", if known."""
    return _BatchParser(texts, lexicon, expect).batch


def parse_texts(
    texts: Sequence[str], lexicon: Lexicon, target_pos: Sequence[str | None] | None = None
) -> list[Sentence | PolyadError]:
    """Return a Sentence or an error for each text. `target_pos` holds the POS of each text's target word, if known."""
    parser = _BatchParser(texts, lexicon, None, target_pos)
    results: dict[int, Sentence | PolyadError] = {}
    for chunk in parser.chunks:
        results.update(zip(chunk.rows.tolist(), chunk.to_sentences(), strict=True))
    results.update(parser.batch.errors)
    return [results[row] for row in range(len(texts))]


def parse_text(text: str, lexicon: Lexicon, pos: str | None = None) -> Sentence:
    """Parse `text`, or raise its error. `pos` is that of its target word, if known."""
    if not isinstance(text, str):
        raise PhraseError(f"This takes a string, not the {type(text).__name__} {text!r}.")
    if pos is not None and pos not in PARTS_OF_SPEECH:
        raise SettingsError(f"A marked word's role must be one of {', '.join(PARTS_OF_SPEECH)}, not {pos!r}.")
    (sentence,) = parse_texts([text], lexicon, [pos])
    if isinstance(sentence, PolyadError):
        raise sentence
    return sentence


def parse_second_best(text: str, lexicon: Lexicon) -> Sentence:
    """Return the second-best parse of `text`, whose best parse must have a low-confidence warning."""
    parser = _BatchParser([text], lexicon, None)
    parser.batch.raise_first()
    if not parser.batch.low_confidence_warnings:
        raise PhraseError(f"The reading of {text!r} is not in doubt, so it has no runner-up.")
    chunk = next(chunk for chunk in reversed(parser.chunks) if len(chunk.rows))
    span = parser.target_spans.get(0)
    if chunk.parsed is not None:
        from polyad.reading.inputs.parsers import parse_english

        (sentence,) = parse_english(parser.texts, None, [span], second_best=True).texts.to_sentences()
    else:  # a lemma phrase has the same rows under every pattern
        forest = replace(chunk.parse_second_best(chunk.rows), target_rows=chunk.forest.target_rows)
        sentence = _build_lemma_sentence(forest)
    if not sentence.tokens or sentence.tree is None:
        raise PhraseError(f"{text!r} has no other reading.")
    if span and sentence.target is None:
        raise PhraseError("In the runner-up, the marked word is a function word. Mark a content word.")
    return sentence


@dataclass(frozen=True, eq=False)
class _Chunk:
    """The rows of a batch that a parser produced, or that are lemma phrases if `parsed` is None."""

    rows: Ints
    forest: Forest
    confidence: Floats
    parse_second_best: Callable[[Ints], Forest]  # takes rows of the batch
    parsed: "ParsedTexts | None" = None

    def to_sentences(self) -> list[Sentence]:
        if self.parsed is not None:
            return self.parsed.to_sentences()
        return [
            _build_lemma_sentence(self.forest.slice_phrases(slice(index, index + 1)))
            for index in range(len(self.forest))
        ]

    def filter(self, keep_mask: Array) -> "_Chunk":
        forest = self.forest if keep_mask.all() else self.forest.take(np.flatnonzero(keep_mask))
        return replace(self, rows=self.rows[keep_mask], forest=forest, confidence=self.confidence[keep_mask])


def _build_lemma_sentence(forest: Forest) -> Sentence:
    """Convert a forest of one lemma phrase, whose rows are its words in order."""
    tokens = tuple(Token.from_row(forest, row) for row in range(len(forest.heads)))
    tree, (target,) = forest.build_tree(0), forest.target_rows.tolist()
    if tree is not None:
        tree = fill_template(*split_template(tree))  # sorts the dependents by role
    return Sentence(tokens, tree, target if target >= 0 else None)


class _BatchParser:
    """Parses on construction. The result is `batch`; `texts` are the strings without target markers."""

    def __init__(
        self,
        texts: Sequence[str],
        lexicon: Lexicon,
        expect: str | None,
        target_pos: Sequence[str | None] | None = None,
    ) -> None:
        self.texts = list(texts)
        self.lexicon = lexicon
        self.expect = expect
        self.target_spans: dict[int, TargetSpan] = {}
        self.errors: dict[int, PolyadError] = {}
        self.chunks: list[_Chunk] = []  # a later chunk overrides an earlier one

        lengths = np.fromiter(map(len, self.texts), np.int64, len(texts))
        for row in np.flatnonzero(lengths > MAX_CHARACTERS).tolist():
            self.errors[row] = PhraseError(
                f"'{texts[row][:40]}...' is too long: the limit is {MAX_CHARACTERS:,} characters. Split the text."
            )
            self.texts[row] = ""
        self._extract_targets(target_pos)

        lemma_chunk, is_selected = self._parse_lemmas(np.flatnonzero(lengths <= _MAX_LEMMA_PHRASE_CHARACTERS))
        needs_parser = lengths <= MAX_CHARACTERS
        needs_parser[lemma_chunk.rows[is_selected]] = False
        if needs_parser.any():
            chunk = self._run_parser(np.flatnonzero(needs_parser))
            self.chunks.append(chunk)
            if lexicon.pipeline is None:
                # A small lexicon may lack a word in the POS that the network chose. A pattern is then the fallback.
                failed_rows = chunk.rows[chunk.forest.phrase_ids[chunk.forest.is_unknown()]]
                is_selected |= np.isin(lemma_chunk.rows, failed_rows)
                if not lexicon.is_english:
                    self._reject_foreign_texts(chunk, exempt_rows=set(lemma_chunk.rows.tolist()))
        self.chunks.append(lemma_chunk.filter(is_selected))

        forest = Forest.merge(len(texts), [(chunk.rows, chunk.forest) for chunk in self.chunks])
        self._reject_empty_parses(forest)
        warnings = self._collect_warnings(lemma_chunk.rows[np.diff(lemma_chunk.forest.starts) <= 2])
        self.batch = ParsedBatch(forest, {}, warnings).add_errors(self.errors)

    def _extract_targets(self, target_pos: Sequence[str | None] | None) -> None:
        if "*" not in "".join(self.texts):  # much faster than searching each text
            return
        for row, text in enumerate(self.texts):
            self.texts[row], span = extract_target(text, target_pos[row] if target_pos else None)
            if span:
                self.target_spans[row] = span

    def _get_texts(self, rows: Ints) -> list[str]:
        return self.texts if len(rows) == len(self.texts) else [self.texts[row] for row in rows.tolist()]

    def _parse_lemmas(self, rows: Ints) -> tuple[_Chunk, Array]:
        """Return those of `rows` that match a pattern, and whether each one skips the parser."""
        texts = self._get_texts(rows)
        forest, confidence, skips_parser = parse_lemma_phrases(texts, self.lexicon, self.expect)
        is_matched = np.diff(forest.starts) > 0
        for phrase in np.flatnonzero(is_matched & np.isin(rows, list(self.target_spans))).tolist():
            row = int(rows[phrase])
            forest.target_rows[phrase] = _find_target(forest, phrase, self.texts[row], self.target_spans[row])
            is_matched[phrase] = forest.target_rows[phrase] >= 0

        def reparse(rows: Ints) -> Forest:
            return parse_lemma_phrases(self._get_texts(rows), self.lexicon, self.expect, True).forest

        return _Chunk(rows, forest, confidence, reparse).filter(is_matched), skips_parser[is_matched]

    def _run_parser(self, rows: Ints) -> _Chunk:
        from polyad.reading.inputs.parsers import parse_english, parse_with_spacy

        texts = self._get_texts(rows)
        spans = [self.target_spans.get(row) for row in rows.tolist()] if self.target_spans else None
        if self.lexicon.pipeline is None:
            parsed, confidence = parse_english(texts, self.expect, spans)
        else:
            parsed, confidence = parse_with_spacy(texts, self.lexicon.pipeline, spans)
        forest = _correct_noun_types(lookup_words(parsed.forest, self.lexicon), texts, self.lexicon)

        def reparse(rows: Ints) -> Forest:
            return parse_english(self._get_texts(rows), self.expect, None, second_best=True).texts.forest

        return _Chunk(rows, forest, confidence, reparse, parsed)

    def _reject_foreign_texts(self, chunk: _Chunk, exempt_rows: set[int]) -> None:
        """Reject the English parses that have an unknown word, for a model of another language."""
        for word_row in np.flatnonzero(chunk.forest.is_unknown()).tolist():
            row, form = int(chunk.rows[chunk.forest.phrase_ids[word_row]]), chunk.forest.get_form(word_row)
            if row not in exempt_rows and row not in self.errors:
                self.errors[row] = _make_foreign_text_error(self.texts[row], form, self.lexicon)

    def _reject_empty_parses(self, forest: Forest) -> None:
        """Reject the texts that have no content word, or none at their target span."""
        for row in np.flatnonzero(np.diff(forest.starts) == 0).tolist():
            text = self.texts[row]
            is_empty = not any(map(str.isalnum, text))
            error = PhraseError("The phrase is empty." if is_empty else f"{text!r} has no content word.")
            self.errors.setdefault(row, error)
        for row, span in self.target_spans.items():
            if forest.target_rows[row] < 0:
                word = self.texts[row][span.start : span.end]
                message = f"The marked word {word!r} is read as a function word. Mark a content word."
                self.errors.setdefault(row, PhraseError(message))

    def _collect_warnings(self, short_rows: Ints) -> dict[int, LowConfidenceWarning]:
        """Flag low-confidence parses. `short_rows` are two content words, and get the lemma threshold."""
        warnings: dict[int, LowConfidenceWarning] = {}
        for chunk in self.chunks:
            for row in warnings.keys() & chunk.rows.tolist():
                del warnings[row]
            is_lemma_phrase = np.isin(chunk.rows, short_rows) | (chunk.parsed is None)
            threshold = np.where(is_lemma_phrase, _LEMMA_CONFIDENCE_THRESHOLD, LOW_CONFIDENCE_THRESHOLD)
            phrases = np.flatnonzero(chunk.confidence < threshold)
            # The messages need a second parse, which is deferred until a status is requested.
            format_messages = cache(partial(_format_warnings, chunk, phrases))
            for index, row in enumerate(chunk.rows[phrases].tolist()):
                warnings[row] = LowConfidenceWarning(format_messages, index)
        return warnings


def _find_target(forest: Forest, phrase: int, text: str, span: TargetSpan) -> int:
    """Return the row of a lemma phrase's target, or -1 if no word has the form and POS of `span`."""
    prefix_forms = normalize_form(text[: span.end]).split()
    form = prefix_forms[-1]
    rows = [row for row in range(*forest.starts[phrase : phrase + 2]) if forest.get_form(row) == form]
    if not rows:
        return -1
    row = rows[min(prefix_forms.count(form), len(rows)) - 1]  # in "dog bites *dog*", the second
    return row if span.pos in (None, forest.get_pos(row)) else -1


def _correct_noun_types(forest: Forest, texts: Sequence[str], lexicon: Lexicon) -> Forest:
    """Decide by capitalization whether each unknown noun is a name, since parsers tag those unreliably."""
    noun_types = forest.noun_types.copy()
    is_unknown_noun = (forest.word_ids < 0) & forest.has_pos("noun") & (noun_types <= NounType.NAME)
    for row in np.flatnonzero(is_unknown_noun).tolist():
        form = forest.get_form(row)
        if form.islower() or texts[int(forest.phrase_ids[row])].isupper():
            noun_types[row] = NounType.COMMON
        elif lexicon.is_english and form.istitle() and form.lower() == forest.get_lemma(row):
            noun_types[row] = NounType.NAME
    return replace(forest, noun_types=noun_types)


def _make_foreign_text_error(text: str, unknown_form: str, lexicon: Lexicon) -> PolyadError:
    """Explain why a non-English model without a pipeline cannot parse `text`, whose parse has `unknown_form`."""
    forms = [normalize_form(word).strip(".,!?") for word in text.split()]
    missing_forms = [form for form in forms if form and form not in lexicon]
    if not missing_forms:
        return PhraseError(f"Cannot read {text!r} as a subject, a verb and its objects. {_PIPELINE_HINT}")
    form = normalize_form(unknown_form)
    error = lexicon.make_unknown_word_error(missing_forms[0] if form in lexicon else form)
    return UnknownWordError(f"{error} {_PIPELINE_HINT}") if len(forms) > _TRIPLE_LENGTH else error


def _format_warnings(chunk: _Chunk, phrases: Ints) -> list[str]:
    alternatives = chunk.parse_second_best(chunk.rows[phrases])
    messages = []
    for index, phrase in enumerate(phrases.tolist()):
        for is_verbose in (False, True):
            best = _format_parse(chunk.forest, phrase, is_verbose)
            if (second_best := _format_parse(alternatives, index, is_verbose)) != best:
                break
        suffix = f" The runner-up: {second_best}." if second_best not in ("", best) else ""
        messages.append(f"Doubtful reading ({chunk.confidence[phrase]:.0%} sure): {best}.{suffix}")
    return messages


def _format_parse(forest: Forest, phrase: int, is_verbose: bool) -> str:
    """Format the main clause as "subject=dog verb=bite object=man". `is_verbose` adds the head's other dependents."""
    if (tree := forest.build_tree(phrase)) is None:
        return ""
    has_all_roles = is_verbose or tree.kind != "verb"
    pairs = [(tree.kind, tree)]
    pairs += [(role, node) for role, node in tree.dependents if has_all_roles or role in _MAIN_ROLES]
    pairs.sort(key=lambda pair: forest.positions[pair[1].word])
    return " ".join(f"{role}={forest.get_lemma(node.word)}" for role, node in pairs)
