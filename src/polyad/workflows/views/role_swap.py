"""Exchange of a clause's subject and object, with a text whose parse is the exchanged tree."""

from contextlib import suppress
from typing import NamedTuple

from polyad.errors import PhraseError
from polyad.grammar.sentence import Sentence
from polyad.grammar.structure import Node
from polyad.reading.inputs.from_text import parse_second_best, parse_text
from polyad.workflows.views.phrase_editing import PhraseEditor

_SWAPPED_ROLES = {"subject": "object", "object": "subject"}


class RoleSwap(NamedTuple):
    text: str
    is_second_best: bool  # the exchanged tree is the second-best parse of `text`


def find_role_swap(editor: PhraseEditor) -> RoleSwap | None:
    """Return the text of the editor's tree with subject and object exchanged, or None if no text parses to it."""
    sentence, text = editor.sentence, editor.swap_roles()
    if text is None or text == editor.text or sentence.tree is None:
        return None
    dependents = tuple((_SWAPPED_ROLES.get(role, role), node) for role, node in sentence.tree.dependents)
    expected = _serialize_tree(sentence, sentence.tree._replace(dependents=dependents))
    for parse in (parse_text, parse_second_best):
        with suppress(PhraseError):
            actual = parse(text, editor.lexicon)
            if actual.tree is not None and _serialize_tree(actual, actual.tree) == expected:
                return RoleSwap(text, is_second_best=parse is parse_second_best)
    return None


def _serialize_tree(sentence: Sentence, node: Node) -> str:
    """Format the lemmas and roles under `node`, independently of word order."""
    dependents = sorted(f"{role}:{_serialize_tree(sentence, child)}" for role, child in node.dependents)
    return f"{sentence.tokens[node.word].lemma}/{node.kind}({','.join(dependents)})"
