"""Pregroup types, as lambeq and DisCoPy write them, and the CCG categories that they stand for.

A type is a sequence of wires, such as n.r @ s @ n.l. A wire with .r is a left argument, a wire with .l is a right
argument, and the wire without an adjoint is the result.
"""

import re

from polyad.errors import PhraseError

_WIRE = re.compile(r"[nsp](?:\.[lr])*")
_ATOMS = {"n": "NP", "s": "S", "p": "PP"}


def is_pregroup_type(text: str) -> bool:
    return all(map(_WIRE.fullmatch, _split_wires(text)))


def to_category(text: str) -> tuple[str, int]:
    r"""Return the CCG category of the pregroup type `text`, and the number of its left arguments.

    >>> to_category("n.r @ s @ n.l")
    ('((S\\NP)/NP)', 1)
    """
    atoms, adjoints = zip(*((_ATOMS[wire[0]], wire[1:]) for wire in _split_wires(text)), strict=True)
    left_count, right_count = adjoints.count(".r"), adjoints.count(".l")
    if list(adjoints) != [".r"] * left_count + [""] + [".l"] * right_count:
        raise PhraseError(
            f"The pregroup type {text!r} must have one result between its arguments, as in n.r @ s @ n.l. "
            "Give a word that takes a function its CCG category."
        )
    if atoms == ("NP", "NP") and right_count:  # an adjective
        return "N/N", 0
    category = atoms[left_count]
    for atom in reversed(atoms[:left_count]):
        category = f"({category}\\{atom})"
    for atom in atoms[left_count + 1 :]:
        category = f"({category}/{atom})"
    return category, left_count


def _split_wires(text: str) -> list[str]:
    return str(text).replace("@", " ").split() or [""]
