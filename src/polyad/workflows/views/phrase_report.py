"""The results of all queries on one phrase. A query that fails is omitted, and its error message is recorded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

from polyad.errors import PhraseError, PolyadError
from polyad.grammar.forest import NounType
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.rendering import Drawing
from polyad.grammar.sentence import Sentence
from polyad.grammar.structure import PARTS_OF_SPEECH, Node
from polyad.models.composition import Records
from polyad.models.model import Model
from polyad.models.ranking import Ranked
from polyad.models.word_statistics import get_typical_role
from polyad.reading.inputs.from_text import parse_second_best
from polyad.workflows.views.phrase_editing import PhraseEditor
from polyad.workflows.views.role_swap import find_role_swap
from polyad.workflows.views.spans import TextRun, split_into_runs

Result = TypeVar("Result")
TOP_K = 6
_MAIN_ROLES = {"verb": ["subject", "verb", "object"], "noun": ["adjective", "noun"]}


class Candidate(NamedTuple):
    word: str
    score: float | None
    phrase: str  # the text with `word` inserted


class PlausibilityResult(NamedTuple):
    plausibility: float
    percentile: float | None


@dataclass
class PhraseReport:
    """If the phrase has a target word, `judgement`, `senses`, `substitutes` and `fillers` describe that word."""

    text: str
    reading: list[tuple[str, str]]  # (role, lemma)
    derivation: Drawing | None  # None if it failed, with the message in `derivation_error`
    wording: PhraseEditor
    pieces: list[TextRun]  # the text, with each content word's role
    doubt: str | None = None  # the parser's low-confidence warning
    other_reading: list[tuple[str, str]] = field(default_factory=list)  # the parse that was not selected
    judgement: PlausibilityResult | None = None
    why_no_judgement: str | None = None
    swapped: str | None = None  # the text with subject and object exchanged
    is_swap_second_best: bool = False  # the exchanged tree is the second-best parse of `swapped`
    derivation_error: str | None = None
    senses: Records = field(default_factory=list)
    substitutes: dict[str, list[Candidate]] = field(default_factory=dict)  # by role
    fillers: dict[str, list[Candidate]] = field(default_factory=dict)
    tables: Mapping[str, Records] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)  # error messages and warnings

    @property
    def marked(self) -> TextRun | None:
        position = self.wording.sentence.target
        return next((run for run in self.pieces if run.role and run.position == position), None)

    def run_query(self, query: Callable[[], Result]) -> Result | None:
        """Return `query()`. If it raises a PolyadError, add the message to `reasons` and return None."""
        try:
            return query()
        except PolyadError as error:
            self.reasons = list(dict.fromkeys([*self.reasons, str(error)]))
            return None


def report_phrase(
    model: Model, text: str, explained: bool = True, *, runner_up: bool = False, with_offers: bool = True
) -> PhraseReport:
    """Compute the contents of the explorer's Phrase page.

    Args:
        text: a phrase or a sentence, optionally with a marked target word.
        explained: include the tables of `Model.explain`.
        runner_up: use the second-best parse of a low-confidence phrase.
        with_offers: include senses, substitutes and fillers.

    Raises:
        PhraseError: if `text` cannot be parsed. Errors of other queries are in the report's `reasons`.
    """
    sentence = parse_second_best(text, model.lexicon) if runner_up else model.parse(text)
    # Passing the Sentence avoids a parse per query, but only a string's unknown words get spelling suggestions.
    phrase = sentence if runner_up or not model.unused(sentence) else text
    parse = model.read(phrase)
    tree = sentence.tree
    assert tree is not None
    editor = PhraseEditor(text, sentence, model.lexicon)
    runs = split_into_runs(editor.text, editor.spans, _get_token_roles(sentence, tree))
    report = PhraseReport(text, parse, None, editor, runs)
    try:
        report.derivation = model.derivation(sentence)
    except PhraseError as error:
        report.derivation_error = str(error)
    if role_swap := find_role_swap(editor):
        report.swapped, report.is_swap_second_best = role_swap
    _add_confidence_warning(report, model, runner_up)
    _add_plausibility(report, model, phrase)
    if with_offers and report.marked:
        target = next(node for _, node in tree.walk() if node.word == sentence.target)
        _add_target(report, model, phrase, target, str(report.marked.role))
    elif with_offers:
        _add_main_roles(report, model, phrase, tree)
    if explained:
        tables = report.run_query(lambda: model.explain(phrase, TOP_K)) or {}
        report.tables = {title: rows for title, rows in tables.items() if title != "reading"}
    return report


def _get_token_roles(sentence: Sentence, tree: Node) -> dict[int, str]:
    """Map the position of each token whose POS a model can embed to its role."""
    nodes = [(role, node) for role, node in tree.walk() if node.kind in PARTS_OF_SPEECH]
    roles = {node.word: node.kind if role == "head" else role for role, node in nodes}
    for _, node in nodes:
        if node.kind == "preposition" and (noun := node.get("object")):
            roles[noun.word] = f"after {sentence.tokens[node.word].lemma}"
    return roles


def _add_confidence_warning(report: PhraseReport, model: Model, is_second_best: bool) -> None:
    report.doubt = model.doubt(report.text)
    if report.doubt:
        try:
            parse = model.read(
                report.text if is_second_best else parse_second_best(report.text, model.lexicon)
            )
        except PhraseError:  # there is no second-best parse
            return
        report.other_reading = parse if parse != report.reading else []


def _add_plausibility(report: PhraseReport, model: Model, phrase: str | Sentence) -> None:
    plausibility = report.run_query(lambda: model.plausibility(phrase))
    if plausibility is None:
        report.why_no_judgement = report.reasons[-1]
        return
    percentiles = model.percentiles([phrase], marks=True)
    percentile = None if percentiles.problems else float(percentiles.values[0])
    report.judgement = PlausibilityResult(plausibility, percentile)
    report.reasons += map(str, percentiles.notes.get(0, ()))


def _add_target(report: PhraseReport, model: Model, phrase: str | Sentence, target: Node, role: str) -> None:
    """Add the senses, substitutes and fillers of the word at `target`."""
    replace_target = partial(report.wording.replace_word, target)
    report.senses = report.run_query(lambda: model.senses(phrase)) or []
    if substitutes := report.run_query(lambda: model.substitutes(phrase, k=TOP_K)):
        report.substitutes[role] = [
            Candidate(word, score, replace_target(word)) for word, score in substitutes
        ]
    if fillers := report.run_query(lambda: model.completions([phrase], TOP_K).words[0]):
        report.fillers[role] = [Candidate(word, None, replace_target(word)) for word in fillers]


def _add_main_roles(report: PhraseReport, model: Model, phrase: str | Sentence, tree: Node) -> None:
    """Add substitutes for each of _MAIN_ROLES that is filled, and fillers for one of them."""
    editor = report.wording
    roles = _MAIN_ROLES.get(tree.kind, [tree.kind])
    nodes = {role: tree if role == tree.kind else tree.get(role) for role in roles}

    def find_candidates(query: Callable[..., Ranked], role: str) -> dict[str, list[Candidate]]:
        node = nodes[role]
        insert_word = partial(editor.replace_word, node) if node else partial(editor.fill_role, role)
        words = report.run_query(lambda: query(phrase, role, TOP_K))
        return {role: [Candidate(word, score, insert_word(word)) for word, score in words]} if words else {}

    for role, node in nodes.items():
        if node and editor.sentence.tokens[node.word].noun_type != NounType.PRONOUN:
            report.substitutes |= find_candidates(model.substitutes, role)
    if tree.kind in _MAIN_ROLES:
        head_lemma = editor.sentence.tokens[tree.word].lemma
        report.fillers = find_candidates(model.fillers, _select_filler_role(nodes, head_lemma, model.lexicon))


def _select_filler_role(nodes: Mapping[str, Node | None], head_lemma: str, lexicon: Lexicon) -> str:
    """Select the last empty role, or else the last role. Fillers are too slow to compute for every role."""
    empty_roles = [role for role, node in nodes.items() if node is None]
    if "object" in empty_roles and _is_mostly_intransitive(lexicon, head_lemma):
        return "subject"
    return (empty_roles or list(nodes))[-1]


def _is_mostly_intransitive(lexicon: Lexicon, verb: str) -> bool:
    word_id = lexicon.find_exact(verb, "verb")
    return word_id >= 0 and "verb" in lexicon.frames and get_typical_role(lexicon, word_id) == "subject"
