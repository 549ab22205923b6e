"""Conversion from Universal Dependencies to spaCy's English relations.

In spaCy's, a preposition heads its noun, "be" heads its predicate, and each conjunct depends on the previous one.
"""

from dataclasses import dataclass
from itertools import product

from polyad.reading.parser.labels import LABELS
from polyad.training.reader.treebank import Token

_LABEL_MAP = {
    "acl:relcl": "relcl",
    "aux:pass": "auxpass",
    "cc:preconj": "preconj",
    "compound:prt": "prt",
    "csubj:pass": "csubjpass",
    "det:predet": "predet",
    "discourse": "intj",
    "flat": "compound",
    "list": "appos",
    "nmod:desc": "compound",
    "nmod:poss": "poss",
    "nmod:unmarked": "npadvmod",
    "nsubj:pass": "nsubjpass",
    "obj": "dobj",
    "obl": "npadvmod",
    "vocative": "npadvmod",
}
# Dependents of a predicate that belong to its whole clause, and so move to the copula.
_CLAUSE_LABELS = set("advcl aux csubj discourse expl mark nsubj parataxis punct vocative".split())
_NEGATIONS = {"not", "n't", "n’t", "nt", "never"}


@dataclass(eq=False)
class _Node:
    index: int
    form: str
    tag: str
    label: str
    head: "_Node | None" = None


def convert_from_ud(sentence: list[Token]) -> list[Token]:
    """Return the tokens of `sentence` with spaCy's heads and labels."""
    tokens = [_Node(index, row.form, row.tag, row.label) for index, row in enumerate(sentence)]
    for token, row in zip(tokens, sentence, strict=True):
        token.head = None if row.head == token.index else tokens[row.head]
    steps = _promote_last_name, _promote_copula, _promote_prepositions, _link_conjuncts, _assign_labels
    for step, token in product(steps, tokens):
        step(token, [node for node in tokens if node.head is token])
    return [Token(node.form, node.tag, _map_label(node.label), (node.head or node).index) for node in tokens]


def _map_label(label: str) -> str:
    names = (_LABEL_MAP.get(label), label, _LABEL_MAP.get(_strip_subtype(label)), _strip_subtype(label))
    return next((name for name in names if name in LABELS), "dep")


def _strip_subtype(label: str) -> str:
    return label.partition(":")[0]


def _promote_child(child: _Node, head: _Node, label: str) -> None:
    """Replace `head` with `child`, and attach `head` to it with `label`."""
    child.head, child.label = head.head, head.label
    head.head, head.label = child, label


def _promote_last_name(token: _Node, children: list[_Node]) -> None:
    """Make the last word of a name its head, as in spaCy. UD uses the first."""
    name_parts = [child for child in children if child.label == "flat" and child.index > token.index]
    if name_parts:
        for child in children:
            child.head = name_parts[-1]
        _promote_child(name_parts[-1], token, "compound")


def _promote_copula(token: _Node, children: list[_Node]) -> None:
    """Make the copula the head in "is a dog" and "is that we left"."""
    copula = next((child for child in children if child.label == "cop"), None)
    if copula is None:
        return
    labels = {child.label for child in children}
    is_clause = token.tag.startswith("VB") or not labels.isdisjoint(["nsubj:outer", "csubj:outer"])
    is_noun = not token.tag.startswith(("JJ", "RB", "WRB", "VB", "IN"))
    for child in children:
        if is_clause:
            should_move = child.index < copula.index or child.label.endswith(":outer")
        else:
            is_across_copula = min(child.index, token.index) < copula.index < max(child.index, token.index)
            is_conjoined_clause = child.label == "conj" and child.tag.startswith("VB")
            should_move = (
                (is_across_copula and child.label != "case")
                or _strip_subtype(child.label) in _CLAUSE_LABELS
                or child.form.lower() in _NEGATIONS
                or is_conjoined_clause
                or (is_noun and _strip_subtype(child.label) in ("obl", "advmod"))
            )
        if should_move and child is not copula and child.tag != "HYPH":
            child.head = copula
    if is_clause:
        label = "ccomp" if any(child.label in ("nsubj", "nsubj:pass") for child in children) else "xcomp"
    elif any(child.label == "case" and child.tag != "POS" for child in children):
        label = "obl"
    elif is_noun:
        label = "attr"
    else:
        label = "acomp" if token.tag.startswith("JJ") else "advmod"
    _promote_child(copula, token, label)


def _promote_prepositions(token: _Node, children: list[_Node]) -> None:
    """Make the preposition the head in "in the barn" and "without leaving"."""
    labels = {_strip_subtype(child.label) for child in children}
    is_gerund = token.tag == "VBG" and labels.isdisjoint(["nsubj", "aux"])

    def is_preposition(child: _Node) -> bool:
        if child.label == "case":
            return child.tag != "POS"
        is_marker = child.label == "mark" and child.tag == "IN"
        return is_gerund and is_marker and child.form.lower() not in ("while", "if")

    prepositions = list(filter(is_preposition, children))
    if not prepositions:
        return
    outermost = prepositions[0]
    for preposition in prepositions:  # in "from under the bed", each depends on the previous one
        _promote_child(preposition, token, "pcomp" if is_gerund else "pobj")
        if preposition is not outermost or preposition.label not in ("root", "conj", "obl:agent"):
            preposition.label = "prep"
        elif preposition.label == "obl:agent":
            preposition.label = "agent"
        elif preposition.head and preposition.head.label in ("pobj", "pcomp"):
            # In "in barns and in fields", the prepositions are coordinated.
            preposition.head = preposition.head.head
    for child in children:
        if child.head is token and child.index < outermost.index < token.index:  # "just after noon"
            child.head = outermost


def _link_conjuncts(token: _Node, children: list[_Node]) -> None:
    """Attach each conjunct, and the "and" or comma before it, to the previous conjunct."""
    previous = token
    for conjunct in (child for child in children if child.label == "conj"):
        conjunct.head, previous = previous, conjunct
    if token.label == "conj":
        for child in children:
            if child.label in ("cc", "punct") and child.index < token.index:
                child.head = token.head


def _assign_labels(token: _Node, children: list[_Node]) -> None:
    """Set the labels that depend on the word or its siblings, and so cannot be in _LABEL_MAP."""
    labels = {child.label for child in children}
    expletive = next((child for child in children if child.label == "expl"), None)
    is_passive = "aux:pass" in labels
    for child in children:
        if child.label == "mark" and child.tag == "TO":
            child.label = "aux"
        elif child.label == "advmod" and child.form.lower() in _NEGATIONS:
            child.label = "neg"
        elif child.label == "iobj":
            child.label = "dative" if "obj" in labels or is_passive else "dobj"
        elif child.label == "xcomp" and not child.tag.startswith("VB"):
            subject_predicate = "acomp" if child.tag.startswith("JJ") else "attr"
            child.label = "oprd" if "obj" in labels or is_passive else subject_predicate
        elif child.label == "nsubj" and expletive and expletive.tag == "EX":
            child.label = "attr"
        elif child.label == "csubj" and expletive:
            child.label = "ccomp"
        elif child is expletive and child.tag == "PRP":
            child.label = "nsubj" if child.index < token.index or "nsubj" not in labels else "dobj"
        elif child.label == "fixed":
            child.label = "pcomp" if child.tag == "IN" else "advmod"
        elif token.tag == "CD" and child.label == "advmod":
            child.label = "quantmod"
        elif token.tag == "$" and child.label == "nummod":  # in "$ 20", the number is the head
            for sibling in children:
                sibling.head = child
            _promote_child(child, token, "nmod")
            return
