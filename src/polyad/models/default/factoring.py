"""The word functions of the default model's multilinear form, written out as CP tensors.

A function maps the values in its *holes*, the arguments that it waits for, to the value of its phrase. A noun
phrase's value is (meaning, selection, 1) and a clause's is (content, roles, fit, 1). The constant lets a tensor
add as well as multiply: a component reads it from every hole that it does not otherwise use.

A word has one component for each of its senses, which its arguments weigh. Then it has one for its constant, one
for each coordinate that it passes on from an argument, and one for each coordinate of a verb's term g . (s * o).
"""

import numpy as np

from polyad.arrays import Floats
from polyad.grammar.forest import ROLE_IDS, Forest
from polyad.grammar.structure import Node, split_template
from polyad.models.default.tables import Tables
from polyad.models.default.vectors import Encoding
from polyad.tensors.cp import CPTensor

# Places in a value.
_FIT = -2
_ONE = -1


def value_sizes(tables: Tables) -> dict[str, int]:
    """The lengths of a noun phrase's value and of a clause's."""
    width = tables.meanings.width
    return {"noun": width + tables.selection["noun"].width + 1, "verb": 2 * width + 2}


def factored(tables: Tables, kind: str, shape: Node | None, word: int, holes: list[Node]) -> CPTensor:
    """The map from the holes of a shape to its value. Slot 0 is the word; no shape stands for an absent argument."""
    builder = _TensorBuilder(tables, kind, holes)
    if shape is not None:
        builder.add_phrase(shape, word)
    return builder.tensor()


class _TensorBuilder:
    """Gathers a tensor: its constant, a matrix for each hole by itself, and components that read several holes."""

    def __init__(self, tables: Tables, kind: str, holes: list[Node]) -> None:
        self.tables = tables
        self.kind = kind
        self.holes = holes
        self.sizes = value_sizes(tables)
        self.size = self.sizes[kind]  # of the result
        self.width = tables.meanings.width
        self.selection_places = np.arange(self.width, self.sizes["noun"] - 1)
        self.constant = _constants(1, self.size)
        # By slot: (size of the hole's value, size of the result).
        self.matrices = {
            hole.word: np.zeros((self.sizes[hole.kind], self.size), np.float32) for hole in holes
        }
        self.components: list[list[Floats]] = []  # blocks of components, each with a factor for every axis

    def add_phrase(self, shape: Node, word: int) -> None:
        """Follow the routes that `Encoding` gives to the word and to each hole of the shape."""
        ordered, slots = split_template(shape)  # slots[row] is the slot of that row of the forest
        words = np.array([[word if slot == 0 else -1 for slot in slots]])
        encoding = Encoding(self.tables, Forest.from_template(ordered, words))
        for row, slot in enumerate(slots):
            if slot in self.matrices:
                identity = np.eye(self.width, dtype=np.float32)
                self.matrices[slot][: self.width] += self._routed(encoding, row, identity)
                self._pass_roles_on(encoding, row, slot)
            else:
                meaning = encoding.importances[row] * encoding.means[[row]]
                self.constant += self._routed(encoding, row, meaning)
                self._add_senses(encoding, row, slots)

        if shape.word in self.matrices:  # a head that is a hole hands on its selection vector, or its fit
            kept = self.selection_places if self.kind == "noun" else _FIT
            self.matrices[shape.word][kept, kept] = 1
        elif shape.kind == "noun":
            self.constant[:, self.selection_places] = self._selection_vector("noun", word)
        elif shape.kind == "verb":
            subject, object_, _ = (slots[rows[0]] if rows[0] >= 0 else None for rows in encoding.arguments)
            self._add_fit(word, subject, object_)

    def tensor(self) -> CPTensor:
        self._add_components(self.constant, {})
        for slot, matrix in self.matrices.items():
            used = np.flatnonzero(matrix.any(axis=1))
            self._add_components(matrix[used], {slot: np.eye(len(matrix), dtype=np.float32)[used]})
        return CPTensor(np.hstack(factors) for factors in zip(*self.components, strict=True))

    def _add_components(self, results: Floats, readers: dict[int, Floats]) -> None:
        """`results` is (components, size). `readers` has, by slot, what each component reads of that hole."""
        factors = [results.astype(np.float32)]
        for hole in self.holes:
            factors.append(readers.get(hole.word, _constants(len(results), self.sizes[hole.kind])))
        self.components.append([factor.T for factor in factors])

    def _routed(self, encoding: Encoding, row: int, meanings: Floats) -> Floats:
        """(n, d) -> (n, size): where these meanings end up, if they stand in this row."""
        routes, width = encoding.routes, self.width
        clauses = np.full(len(meanings), routes.relatives[row])
        meanings = encoding.through_relative_clauses(meanings, clauses)
        values = np.zeros((len(meanings), self.size), np.float32)
        values[:, :width] = routes.content[row] * meanings
        if self.kind == "verb":
            for term in np.flatnonzero(routes.terms.rows == row):
                signs = self.tables.mark_products[routes.terms.marks[term]]
                values[:, width : 2 * width] += routes.terms.weights[term] * signs * meanings
        return values

    def _pass_roles_on(self, encoding: Encoding, row: int, slot: int) -> None:
        """A clause in a hole brings roles of its own."""
        if self.kind == "verb" and encoding.forest.get_pos(row) == "verb":
            roles = np.arange(self.width, 2 * self.width)
            signs = self.tables.mark_products[encoding.routes.clause_marks[row]]
            self.matrices[slot][roles, roles] = encoding.routes.clause_weights[row] * signs

    def _add_senses(self, encoding: Encoding, row: int, slots: list[int]) -> None:
        """Sense k gives p_k d_k, times (1 + d_k . cue) for each noun that the word reads."""
        tables, forest = self.tables, encoding.forest
        if tables.senses is None or forest.get_pos(row) not in ("verb", "adjective"):
            return
        senses = tables.senses.of(encoding.rows[row])
        offsets = tables.senses.offsets.take(senses)
        strengths = tables.weights.sense * encoding.importances[row] * tables.senses.shares[senses]
        results = self._routed(encoding, row, strengths[:, None] * offsets)

        reader = _constants(len(senses), self.sizes["noun"])
        reader[:, self.selection_places] = offsets @ tables.build_context_matrix.T
        head = forest.heads[row]
        modifies_noun = forest.roles[row] == ROLE_IDS["adjective"] and forest.get_pos(head) == "noun"
        nouns = (head if modifies_noun else encoding.arguments.subject[row], encoding.arguments.object[row])
        self._add_components(results, {slots[noun]: reader for noun in nouns if noun >= 0})

    def _add_fit(self, verb: int, subject: int | None, object_: int | None) -> None:
        """p . s + q . o + g . (s * o), given the slots of the subject and the object."""
        weights, indexes = self.tables.weights, self.selection_places
        self.constant[:, _FIT] = weights.fit_offset
        if subject is not None:
            p = self._selection_vector("subject.q" if object_ is None else "clause.p", verb)
            self.matrices[subject][indexes, _FIT] = weights.fit_subject * p
        if object_ is not None:
            q = self._selection_vector("clause.q", verb)
            self.matrices[object_][indexes, _FIT] = weights.fit_object * q
        if subject is not None and object_ is not None:
            results = np.zeros((len(indexes), self.size), np.float32)
            results[:, _FIT] = weights.fit_both * self._selection_vector("clause.g", verb)
            coordinates = np.eye(self.sizes["noun"], dtype=np.float32)[indexes]
            self._add_components(results, {subject: coordinates, object_: coordinates})

    def _selection_vector(self, block: str, word: int) -> Floats:
        return self.tables.selection[block].take(np.array([word])).ravel()


def _constants(count: int, size: int) -> Floats:
    """(count, size) values that are zero but for their constant 1."""
    values = np.zeros((count, size), np.float32)
    values[:, _ONE] = 1
    return values
