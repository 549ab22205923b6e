"""The default model's plausibility: a sum over the links of a phrase, each scored given the rest of its event.

A link's function word has the vectors p, q and g, and its arguments have selection vectors a and b. Their *fit*
is p . a + q . b + g . (a * b). An argument's *association* is its part of the fit, plus how usual it is in that role.
Two words' *relatedness* is the cosine of their mean meanings. Links and words are rows of a forest, and a score
has one value for each link.
"""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Floats, Ints
from polyad.grammar.relation_types import FIRST, FUNCTION, RELATION_TYPES, SECOND
from polyad.models.default.links import Linked, dependent_indexes
from polyad.models.default.quantization import QuantizedMatrix, products
from polyad.models.default.weights import Weights

# The rows of a model's priors: each place of a link that holds a dependent word.
PRIORS = [("clause", FIRST), *((name, dependent_indexes(name)[-1]) for name in RELATION_TYPES)]
_RELATEDNESS_OF_OPPOSITES = 0.3  # in place of their cosine


class Term(NamedTuple):
    """A part of each link's score, and the words that it depends on."""

    values: Floats  # (links,)
    rows: Ints  # (links, any), padded with -1


class ScoredLinks(NamedTuple):
    """The links of one kind, with the terms of their scores."""

    links: Linked
    terms: list[Term]

    @property
    def scores(self) -> Floats:
        return reduce(np.add, (term.values for term in self.terms))

    def share_of(self, rows: Ints) -> Floats:
        """(links,): the sum of the terms that one word of each link takes part in."""
        parts = [term.values * (term.rows == rows[:, None]).any(axis=1) for term in self.terms]
        share: Floats = reduce(np.add, parts)
        return share


class WordColumns(NamedTuple):
    """What the scores need to know of each row of a forest."""

    numbers: Ints  # in the lexicon; a name has that of the word that stands in for it
    meaning_rows: Ints  # -1 for a word whose meaning relates to nothing
    log_counts: Floats
    is_noun: Array
    subjects: Ints  # the row of a verb's subject, or -1
    objects: Ints
    firsts: Ints  # the row of the first word in a conjunct's series, or -1

    def with_copies(self, row: int, count: int, **changes: Array) -> "WordColumns":
        """With `count` more rows at the end, which are like one row but for the given columns."""
        return WordColumns._make(
            np.append(column, changes[name] if name in changes else np.full(count, column[row]))
            for name, column in self._asdict().items()
        )


@dataclass(frozen=True)
class LinkScorer:
    """Scores links between the rows of one forest."""

    words: WordColumns
    selection: dict[str, QuantizedMatrix]  # by the names of layout.selection_blocks
    directions: QuantizedMatrix  # the meanings, of length 1
    opposites: Ints  # sorted codes of pairs of meaning rows, as `pair_codes` gives them
    priors: Floats  # (PRIORS, words): the log share of a word's uses that are in that place
    weights: Weights

    def score(self, links: Linked) -> ScoredLinks:
        terms = self._clause_terms(links) if links.name == "clause" else self._dependent_terms(links)
        return ScoredLinks(links, terms + self._conjunct_terms(links))

    def fit(self, links: Linked) -> Floats:
        """p . a + q . b + g . (a * b) alone."""
        name, function, first, second = links
        fits = self._product(name, "q", function, second)
        if (has_first := first >= 0).any():
            with_first = self._product(name, "p", function, first)
            with_both = self._product(name, "g", function, first, second)
            fits += has_first * (with_first + with_both)
        return fits

    def association(self, name: str, slot_index: int, function: Ints, argument: Ints) -> Floats:
        """Of a function and the argument in its FIRST or SECOND place."""
        fit = self._product(name, "p" if slot_index == FIRST else "q", function, argument)
        dependent = argument
        if FUNCTION in dependent_indexes(name):  # as an adjective depends on its noun
            slot_index, dependent = FUNCTION, function
        prior = self.priors[PRIORS.index((name, slot_index)), self._numbers(dependent)].astype(np.float32)
        log_count = self.words.log_counts[dependent]
        total: Floats = fit + self.weights.role_share * prior + self.weights.frequency * log_count
        return total

    def subject_alone(self, verbs: Ints, subjects: Ints) -> Floats:
        """How well subjects suit their verbs, before it is known whether an object follows."""
        return self._with_misfit_cost(self.association("subject", SECOND, verbs, subjects))

    def _clause_terms(self, links: Linked) -> list[Term]:
        """The object's term. If any link has a subject, then also the subject's, and that of the two together."""
        _, verb, subject, object_ = links
        of_object = self.association("clause", SECOND, verb, object_)
        object_term = Term(self._with_misfit_cost(of_object), np.column_stack([verb, object_]))
        has_subject = subject >= 0
        if not has_subject.any():
            return [object_term]
        of_subject = self.association("clause", FIRST, verb, subject)
        subject_scores = has_subject * self._with_misfit_cost(of_subject)
        subject_term = Term(subject_scores, np.column_stack([verb, subject]))

        # By how much each noun suits its own role better than the other's.
        subject_margin = of_subject - self.association("clause", SECOND, verb, subject)
        object_margin = of_object - self.association("clause", FIRST, verb, object_)
        order = _log_sigmoid(
            subject_margin + object_margin + self._compute_agent_margin(verb, subject, object_)
        )
        together = (
            self.weights.together * self._product("clause", "g", verb, subject, object_)
            + self.weights.order * order
            + self._relatedness_bonus(self._relatedness(subject, object_), subject_margin, object_margin)
        )
        return [object_term, subject_term, Term(has_subject * together, links.members)]

    def _relatedness_bonus(
        self, relatedness: Floats, subject_margin: Floats, object_margin: Floats
    ) -> Floats:
        """Related nouns make an event likelier, but only as far as each is in the role that suits it.

        Two of a kind, of which one is in the wrong role, make it less likely: "violin plays piano".
        """
        weights = self.weights
        margins = np.array([subject_margin, object_margin])
        log_chance_in_place = _log_sigmoid(margins + weights.misplaced_from).sum(axis=0)
        gain = np.minimum(relatedness, weights.related_most) * np.exp(weights.misplaced * log_chance_in_place)
        loss = np.maximum(relatedness - weights.alike_from, 0) * -log_chance_in_place
        bonus: Floats = weights.related * gain - weights.alike * loss
        return bonus

    def _dependent_terms(self, links: Linked) -> list[Term]:
        """For a link with one dependent. A recipient or a preposition's noun is also scored by the event's nouns."""
        terms = [Term(self._with_misfit_cost(self._as_second(links, links.second)), links.members)]
        if links.name not in ("recipient", "oblique"):
            return terms
        verb = links.function if links.name == "recipient" else links.first
        subject, object_ = self.words.subjects[verb], self.words.objects[verb]
        nouns_present = np.sum([subject >= 0, object_ >= 0], axis=0)
        weight = self.weights.related_to_event / np.maximum(1, nouns_present)
        for slot_index, noun in ((FIRST, subject), (SECOND, object_)):
            relatedness = np.minimum(self._relatedness(noun, links.second), self.weights.related_most)
            values = weight * relatedness + self._order(links, verb, noun, slot_index)
            terms.append(Term(values * (noun >= 0), np.column_stack([noun, links.second])))
        return terms

    def _conjunct_terms(self, links: Linked) -> list[Term]:
        """A conjunct should be like the first word of its series."""
        terms = []
        for slot_index in dependent_indexes(links.name):
            dependents = links.members[:, slot_index]
            firsts = np.where(dependents >= 0, self.words.firsts[dependents], -1)
            if (firsts >= 0).any():
                values = self.weights.related_conjunct * self._relatedness(firsts, dependents)
                terms.append(Term(values, np.column_stack([firsts, dependents])))
        return terms

    def _as_second(self, links: Linked, noun: Ints) -> Floats:
        """The whole association of the links, if this noun were their second argument."""
        name, function, first, _ = links
        association = self.association(name, SECOND, function, noun)
        if RELATION_TYPES[name].first:
            association += self._product(name, "p", function, first)
            association += self._product(name, "g", function, first, noun)
        return association

    def _order(self, links: Linked, verb: Ints, noun: Ints, slot_index: int) -> Floats | float:
        """The log chance that the links' noun and the noun in this place of the verb's clause are not exchanged."""
        if not self.weights.event_order or (noun < 0).all():
            return 0.0
        own = links.second
        margin = self._as_second(links, own) - self._as_second(links, noun)
        margin += self.association("clause", slot_index, verb, noun) - self.association(
            "clause", slot_index, verb, own
        )
        if slot_index == FIRST:
            margin += self._compute_agent_margin(verb, noun, own)
        return self.weights.event_order * _log_sigmoid(margin)

    def _compute_agent_margin(self, verb: Ints, agent: Ints, other: Ints) -> Floats:
        """Of two people, the doer is likelier the one that is named for the deed, as a *dancer* is."""
        return self.weights.related_doer * (self._relatedness(verb, agent) - self._relatedness(verb, other))

    def _product(self, name: str, part: str, function: Ints, *arguments: Ints) -> Floats:
        """One part of the fit: p . a, q . b or g . (a * b), as `part` says."""
        link = RELATION_TYPES[name]
        kinds = [link.first, link.second] if part == "g" else [link.first if part == "p" else link.second]
        factors = [
            (self.selection[str(kind)], self._numbers(rows))
            for kind, rows in zip(kinds, arguments, strict=True)
        ]
        return products((self.selection[f"{name}.{part}"], self.words.numbers[function]), *factors)

    def _numbers(self, rows: Ints) -> Ints:
        """An absent word counts as unknown. The row -1 would otherwise give the last word, of whatever kind."""
        return np.where(rows >= 0, self.words.numbers[rows], -1)

    def _with_misfit_cost(self, association: Floats) -> Floats:
        """People mind a word that does not suit its place more than they care how well another does."""
        return association + self.weights.misfit * _log_sigmoid(association - self.weights.enough)

    def _relatedness(self, a: Ints, b: Ints) -> Floats:
        """The cosine of two words; 0 if one is absent. Opposite nouns lie apart, but are related."""
        first, second = (np.where(rows >= 0, self.words.meaning_rows[rows], -1) for rows in (a, b))
        cosines = products((self.directions, first), (self.directions, second))
        if len(self.opposites):
            codes = pair_codes(first, second)
            nearest = np.minimum(np.searchsorted(self.opposites, codes), len(self.opposites) - 1)
            cosines[(self.opposites[nearest] == codes) & self.words.is_noun[a]] = _RELATEDNESS_OF_OPPOSITES
        cosines[(first < 0) | (second < 0)] = 0
        return cosines


def pair_codes(first: Ints, second: Ints) -> Ints:
    """One number for each pair of rows, which sorts by the first."""
    return first.astype(np.int64) << 32 | second


def _log_sigmoid(x: Floats) -> Floats:
    """log(1 / (1 + exp(-x))), in a form that cannot overflow. `np.logaddexp` takes several times as long."""
    logs: Floats = np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))
    return logs
