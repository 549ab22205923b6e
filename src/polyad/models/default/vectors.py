"""From the meanings of a forest's words to a vector for each phrase: (content, roles, fit).

meanings.py gives each word's meaning m_i and importance a_i, and routes.py its weights c_i and r_i. Then

    content = sum_i a_i c_i m_i             + the meanings of the clauses' frames
    roles   = sum_i a_i r_i mark_i * m_i    scaled to stay in proportion to the content
    fit     = p . s + q . o + g . (s * o)   of the main verb, and the selection vectors of its subject and object
"""

import numpy as np

from polyad.arrays import Floats, Ints, row_dots
from polyad.grammar.forest import ROLE_IDS
from polyad.grammar.relation_types import FIRST, SECOND
from polyad.models.default.meanings import WordMeanings
from polyad.models.default.plausibility import PRIORS
from polyad.models.default.quantization import products
from polyad.models.default.routes import RELATIVE, Routes, find_routes
from polyad.models.default.spelling import identity_signs
from polyad.models.default.sums import add_rows, sum_by_group
from polyad.utils.lazy import lazy

_LEAST_SHRINKAGE = 0.05  # in "dog bites dog" the roles cancel, and what little is left must not be blown up
_PAIRING_PRIME = 1_000_003  # above any vocabulary, so that each pair of words has a number of its own


class Encoding(WordMeanings):
    """The steps from one forest to its vectors."""

    def vectors(self) -> Floats:
        """(phrases, 2 d + 1), not normalised. A phrase with a marked word has that word's meaning as its content."""
        forest, width = self.forest, self.means.shape[1]
        content, roles = self._sums(forest.phrase_ids, len(forest))
        roles *= self._role_scales(content, roles)
        self._add_frames(content)
        fits = self._structure_weights() * self._fits()
        vectors = np.hstack([content, roles, fits[:, None]])
        if len(marked := np.flatnonzero(forest.target_rows >= 0)):
            vectors[marked] = 0
            vectors[marked, :width] = self.as_marked(forest.target_rows[marked])
        return vectors

    def parts(self) -> Floats:
        """(rows, 2 d): what each word adds to the content and the roles of its phrase."""
        phrases, rows = self.forest.phrase_ids, len(self.rows)
        scales = self._role_scales(*self._sums(phrases, len(self.forest)))
        content, roles = self._sums(np.arange(rows), rows)
        return np.hstack([content, scales[phrases] * roles])

    @lazy
    def routes(self) -> Routes:
        length_factor = self.length_factor[self.forest.phrase_ids]
        return find_routes(self.forest, self.arguments, self.weights, self._agentivity(), length_factor)

    def through_relative_clauses(self, meanings: Floats, clauses: Ints) -> Floats:
        """Changes (n, d) meanings in place, given the innermost relative clause that holds each, or -1.

        A relative clause's matrix adds to each of its words the noun that the word leads one to expect.
        """
        forest = self.forest
        rows = np.flatnonzero(clauses >= 0)
        clauses = clauses[rows]
        while len(rows):
            for role, matrix in zip(RELATIVE, self.tables.relative_matrices, strict=True):
                inside = rows[forest.roles[clauses] == ROLE_IDS[role]]
                meanings[inside] = meanings[inside] @ matrix
            outer = self.routes.relatives[forest.heads[clauses]]
            rows, clauses = rows[outer >= 0], outer[outer >= 0]
        return meanings

    @lazy
    def _meanings(self) -> Floats:
        """(rows, d): the m_i."""
        return self.through_relative_clauses(self.in_context(), self.routes.relatives)

    def _sums(self, groups: Ints, size: int) -> tuple[Floats, Floats]:
        """The content and the unscaled roles, each (size, d), given the group that each row is added to."""
        weights = self.importances * self.routes.content
        return sum_by_group(self._meanings, weights, groups, size), self._roles(groups, size)

    def _roles(self, groups: Ints, size: int) -> Floats:
        terms, marks = self.routes.terms, self.tables.mark_products
        weights = terms.weights * self.importances[terms.rows]
        # The terms of a group that have the same marks are summed first, and multiplied by the marks once.
        cells, cell_of = np.unique(groups[terms.rows] * len(marks) + terms.marks, return_inverse=True)
        sums = np.zeros((len(cells), self.means.shape[1]), np.float32)

        # With several clauses, a sum cannot say which argument is whose. So an argument is then mixed with a
        # random vector that stands for the pair of it and its verb.
        patterns, binding = self.tables.patterns, self.weights.binding
        if patterns is not None and len(bound := self._terms_among_several_clauses()):
            weights[bound] /= np.hypot(1, binding)
            pairs = _PAIRING_PRIME * self.rows[terms.rows[bound]] + self.rows[terms.clauses[bound]]
            scales = weights[bound] * binding / np.sqrt(patterns.shape[1])
            signs = identity_signs(pairs, patterns)
            add_rows(sums, cell_of[bound], scales, signs, np.arange(len(signs)))

        add_rows(sums, cell_of, weights, self._meanings, terms.rows)
        cell_groups, cell_marks = np.divmod(cells, len(marks))
        sums *= marks.take(cell_marks, axis=0)
        return sum_by_group(sums, np.ones(len(sums), np.float32), cell_groups, size)

    def _terms_among_several_clauses(self) -> Ints:
        """The role terms that belong to a verb, in the phrases where more than one verb has any."""
        terms, phrases = self.routes.terms, self.forest.phrase_ids
        has_verb = terms.clauses >= 0
        verbs = np.flatnonzero(np.bincount(terms.clauses[has_verb]))
        has_several = np.bincount(phrases[verbs], minlength=len(self.forest)) > 1
        return np.flatnonzero(has_several[phrases[terms.rows]] & has_verb)

    def _structure_weights(self) -> Floats:
        """(phrases,) of the roles and the fit, which count less in a long sentence."""
        return 1 - (1 - self.weights.long_roles) * self.length_factor

    def _role_scales(self, content: Floats, roles: Floats) -> Floats:
        """(phrases, 1): what gives the roles and the content the ratio of lengths that unrelated words would.

        Related words add up in the content and cancel in the roles, which would blur "cat chases dog".
        """
        scales = self._structure_weights()
        if not self.tables.is_multilinear:
            phrases, terms, size = self.forest.phrase_ids, self.routes.terms, len(self.forest)
            # Unrelated words are orthogonal, so their squared weights add up to the squared length of their sum.
            content_weights = self.importances * self.routes.content
            role_weights = self.importances[terms.rows] * terms.weights
            unrelated_content = np.bincount(phrases, content_weights**2, size) + 1e-9
            unrelated_roles = np.bincount(phrases[terms.rows], role_weights**2, size) + 1e-9
            growth = row_dots(content, content) / unrelated_content
            shrinkage = row_dots(roles, roles) / unrelated_roles + _LEAST_SHRINKAGE
            scales = (scales * np.sqrt(growth / shrinkage)).astype(np.float32)
        return scales[:, None]

    def _add_frames(self, content: Floats) -> None:
        if self.tables.frames and self.weights.frame:
            verbs, posteriors = self.frames()
            events = self.tables.event_meanings(posteriors)
            weights = self.weights.frame * self.routes.content[verbs] * self.rarities[verbs]
            add_rows(content, self.forest.phrase_ids[verbs], weights, events, np.arange(len(verbs)))

    def _agentivity(self) -> Floats | None:
        """(rows,) 1 where a verb's lone subject acts, as in "the chef cooks", and -1 where it undergoes: "the rice"."""
        tables, forest = self.tables, self.forest
        if tables.intransitivity is None:
            return None
        subjects, objects, _ = self.arguments
        is_verb = forest.has_pos("verb")
        rows = np.flatnonzero(is_verb & (subjects >= 0) & (objects < 0))
        verbs, nouns = forest.word_ids[rows], forest.word_ids[subjects[rows]]

        def association(block: str, slot_index: int) -> Floats:
            fits: Floats = products((tables.selection[block], verbs), (tables.selection["noun"], nouns))
            fits += tables.priors[PRIORS.index(("clause", slot_index)), nouns]
            return fits

        preference_for_subject = np.tanh(association("clause.p", FIRST) - association("clause.q", SECOND))
        agentivity: Floats = is_verb.astype(np.float32)
        agentivity[rows] -= tables.intransitivity[self.rows[rows]] * (1 - preference_for_subject)
        return agentivity

    def _fits(self) -> Floats:
        """(phrases,) how well each main verb suits its subject and object. 0 for a phrase with no main verb."""
        forest, selection, weights = self.forest, self.tables.selection, self.weights
        rows = np.flatnonzero((forest.heads < 0) & forest.has_pos("verb"))
        verbs = forest.word_ids[rows]

        def selection_vectors(nouns: Ints) -> Floats:
            """An absent noun is a zero vector, which takes its terms away."""
            vectors = selection["noun"].take(np.where(nouns >= 0, forest.word_ids[nouns], -1))
            vectors[nouns < 0] = 0
            return vectors

        subjects = selection_vectors(self.arguments.subject[rows])
        objects = selection_vectors(self.arguments.object[rows])
        p, q, g = (selection[f"clause.{part}"].take(verbs) for part in "pqg")
        is_intransitive = self.arguments.object[rows] < 0
        p[is_intransitive] = selection["subject.q"].take(verbs[is_intransitive])
        fits = np.zeros(len(forest), np.float32)
        fits[forest.phrase_ids[rows]] = (
            weights.fit_subject * row_dots(p, subjects)
            + weights.fit_object * row_dots(q, objects)
            + weights.fit_both * row_dots(g * subjects, objects)
            + weights.fit_offset
        )
        return fits
