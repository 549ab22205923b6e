"""A phrase as a DisCoPy diagram: nouns are states, and other words are boxes from their arguments' wires."""

from typing import Any

import numpy as np

from polyad.arrays import Floats
from polyad.errors import UnsupportedError, format_install_command
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.structure import Node
from polyad.models.protocols import TensorModel

_ARGUMENTS = ("subject", "object")


def build_diagram(tree: Node, lexicon: Lexicon, composition: TensorModel) -> tuple[Any, Any]:
    """Return the diagram, which ends in a readout box, and the functor that maps each box to its array."""
    try:
        from discopy import rigid, tensor
    except ImportError as error:
        raise UnsupportedError(
            f"Diagrams need DisCoPy. Install it with: {format_install_command('diagrams')}"
        ) from error

    builder = _DiagramBuilder(rigid, lexicon, composition)
    phrase = builder.draw(tree)
    readout = composition.get_readout_matrix(_get_result_pos(tree))
    readout_box = rigid.Box("(readout)", phrase.cod, rigid.Ty("vector"))
    sizes = builder.sizes | {readout_box.cod: len(readout)}
    arrays = builder.arrays | {readout_box: readout.T}
    return phrase >> readout_box, tensor.Functor(sizes, arrays, dom=rigid.Category(), dtype=np.float32)


class _DiagramBuilder:
    """Builds the boxes, and records each box's array and each wire type's dimension."""

    def __init__(self, rigid: Any, lexicon: Lexicon, composition: TensorModel) -> None:
        self.rigid = rigid  # the module discopy.rigid
        self.lexicon = lexicon
        self.composition = composition
        self.types = {"noun": rigid.Ty("n"), "verb": rigid.Ty("s")}
        self.arrays: dict[Any, Floats] = {}
        self.sizes: dict[Any, int] = {}

    def draw(self, node: Node) -> Any:
        """Draw the word's box on its subject and object, then apply a box for each other dependent."""
        pos = _get_result_pos(node)
        template, holes, diagram = Node(node.kind, 0), list[Node](), self.rigid.Id()
        for role, dependent in node.dependents:
            if role in _ARGUMENTS:
                holes.append(Node(_get_result_pos(dependent), len(holes) + 1))
                template = template.add_dependent(role, holes[-1])
                diagram @= self.draw(dependent)
        lemma = self.lexicon.get_lemma(node.kind, node.word)
        diagram >>= self._add_box(lemma, pos, template, node.word, holes)
        for role, dependent in reversed(node.dependents):  # of several adjectives, the nearest first
            if role not in _ARGUMENTS:
                diagram = self._apply_modifier(diagram, pos, role, dependent)
        return diagram

    def _apply_modifier(self, diagram: Any, pos: str, role: str, dependent: Node) -> Any:
        head = Node(pos, 1)
        name, word = self.lexicon.get_lemma(dependent.kind, dependent.word), Node(dependent.kind, 0)
        if not dependent.dependents:
            return diagram >> self._add_box(name, pos, head.add_dependent(role, word), dependent.word, [head])
        noun = dependent.get("object")
        if role == "preposition" and noun and len(dependent.dependents) == 1:
            hole = Node(_get_result_pos(noun), 2)
            template = head.add_dependent(role, word.add_dependent("object", hole))
            diagram @= self.draw(noun)
            return diagram >> self._add_box(name, pos, template, dependent.word, [head, hole])
        # Any other phrase is drawn separately, and joined by a box for its role.
        hole = Node(_get_result_pos(dependent), 2)
        diagram @= self.draw(dependent)
        return diagram >> self._add_box(f"({role})", pos, head.add_dependent(role, hole), 0, [head, hole])

    def _add_box(self, name: str, pos: str, template: Node, word: int, holes: list[Node]) -> Any:
        # DisCoPy has the result as the last axis.
        array = np.moveaxis(self.composition.get_word_tensor(pos, template, word, holes).dense(), 0, -1)
        inputs = self.rigid.Ty().tensor(*(self.types[hole.kind] for hole in holes))
        box = self.rigid.Box(name, inputs, self.types[pos])
        # One lemma can denote two functions, as "light" does before a noun.
        while box in self.arrays and not np.array_equal(self.arrays[box], array):
            box = self.rigid.Box(f"{box.name}'", box.dom, box.cod)
        self.arrays[box] = array
        self.sizes[self.types[pos]] = array.shape[-1]
        return box


def _get_result_pos(node: Node) -> str:
    """Return "verb" for a clause, such as "the mill is old", and "noun" for a noun phrase."""
    return "verb" if node.kind == "verb" or (node.kind == "adjective" and node.dependents) else "noun"
