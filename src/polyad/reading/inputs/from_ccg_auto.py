"""Read AUTO, the format of CCGbank and of CCG parsers, for English.

A sentence keeps its derivation. Its roles come from the dependencies that the derivation implies.
"""

import re
from dataclasses import replace

import numpy as np

from polyad.arrays import factorize
from polyad.errors import InputError, PhraseError
from polyad.grammar.category import Category, Function, is_compatible, parse_category
from polyad.grammar.derivation import COMBINATORS, Derivation, apply_combinator, raise_type
from polyad.grammar.morphology import lemmatize
from polyad.grammar.sentence import Sentence
from polyad.reading.inputs.ccg_dependencies import extract_dependencies, infer_tag, is_connective, is_passive
from polyad.reading.inputs.from_parses import ParsedTexts
from polyad.reading.parser.labels import TAGS
from polyad.reading.roles.scheme import Tagging, load_scheme
from polyad.reading.roles.vocabulary import Role

MAX_DEPTH = 100
_TOKEN_PATTERN = re.compile(
    r"""\s*(?:
        \(<T \s+(?P<category>\S+) \s+[01] \s+(?P<parts>[12]) \s*>                          # a node opens
      | \(<L \s+(?P<leaf>\S+) \s+\S+ \s+(?P<tag>\S+) \s+(?P<form>\S+) \s+\S+ \s*>\s*\)    # a word
      | (?P<closing>\))
    )""",
    re.VERBOSE,
)
# What EasyCCG and depccg write for a sentence that they could not parse.
_FAILED_PARSE = re.compile(r"\(<L NP NN NN fail N>\)|\(<L NP \S+ \S+ FAILED NP>\)")
_ROLE_NAMES = [role.name.lower() for role in Role]


def read_auto(text: str, name: str) -> list[Sentence]:
    """Parse the `text` of the file `name`. A failed parse yields a sentence with no tokens."""
    derivations: list[Derivation | None] = []
    words: list[tuple[str, str, Tagging]] = []
    arcs: list[tuple[int, int]] = []
    starts = [0]
    for line_number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if not line or line.startswith(("ID=", "#")):
            continue
        try:
            derivation, forms = (None, []) if _FAILED_PARSE.fullmatch(line) else _parse_derivation(line)
        except PhraseError as error:
            raise InputError(f"{name}, line {line_number}: {error}") from error
        derivations.append(derivation)
        if derivation:
            tagged = [_tag_leaf(leaf, forms[leaf.position]) for leaf in derivation.leaves()]
            lemmas = [base_form.lower() for _, base_form, _ in tagged]
            arcs += extract_dependencies(derivation, lemmas, [tagging.tag for _, _, tagging in tagged])
            words += tagged
        starts.append(len(words))
    if not derivations:
        raise InputError(f"{name} holds no derivation.")
    heads, roles = np.array(arcs, np.int64).reshape(-1, 2).T
    scheme = replace(load_scheme("ud"), roles={name: role for role, name in enumerate(_ROLE_NAMES)})
    parsed = ParsedTexts.from_labels(np.array(starts), heads, (_ROLE_NAMES, roles), factorize(words), scheme)
    parsed = replace(parsed, parse=replace(parsed.parse, has_agent_labels=False))
    return [
        replace(parsed.build_sentence(index), source_derivation=derivation)
        for index, derivation in enumerate(derivations)
    ]


def _tag_leaf(leaf: Derivation, form: str) -> tuple[str, str, Tagging]:
    """Return the form, lemma and tags of `leaf`. Parsers without a tagger write XX or POS."""
    is_tagged = leaf.rule in TAGS and leaf.rule != "XX" and (leaf.rule != "POS" or form in ("'s", "'"))
    tag = leaf.rule if is_tagged else infer_tag(leaf.category, form, leaf.position)
    return form, lemmatize(form, tag), Tagging("", tag, "Voice=Pass" if is_passive(leaf.category) else "")


def _parse_derivation(line: str) -> tuple[Derivation, list[str]]:
    """Return the derivation in `line` and its forms. A leaf's rule is its tag."""
    forms: list[str] = []
    roots: list[Derivation] = []
    # Stack of unclosed nodes with their children so far. The bottom entry represents the line.
    open_nodes: list[tuple[re.Match[str] | None, list[Derivation]]] = [(None, roots)]
    offset = 0
    while offset < len(line):
        match = _TOKEN_PATTERN.match(line, offset)
        if match is None or (match["closing"] and len(open_nodes) == 1):
            raise PhraseError(f"expected (<T ...>, (<L ...>) or a closing bracket at column {offset + 1}.")
        offset = match.end()
        _, siblings = open_nodes[-1]
        if match["category"]:
            open_nodes.append((match, []))
            if len(open_nodes) > MAX_DEPTH:
                raise PhraseError(f"the derivation nests more than {MAX_DEPTH} deep.")
        elif match["leaf"]:
            siblings.append(Derivation(_parse_auto_category(match["leaf"]), match["tag"], (), len(forms)))
            forms.append(match["form"])
        else:
            opening, children = open_nodes.pop()
            assert opening is not None
            if len(children) != int(opening["parts"]):
                raise PhraseError(f"{opening[0].strip()} has {len(children)} children.")
            category = _parse_auto_category(opening["category"])
            _, siblings = open_nodes[-1]
            siblings.append(Derivation(category, _infer_rule(category, children), tuple(children)))
    if len(open_nodes) > 1 or len(roots) != 1:
        raise PhraseError("the line does not hold exactly one whole derivation.")
    return roots[0], forms


def _parse_auto_category(text: str) -> Category:
    r"""Parse a category. CCGbank's X[conj], a conjunct awaiting its left side, becomes X\X."""
    category = parse_category(text.removesuffix("[conj]").replace("[X]", ""))
    return Function(category, "\\", category) if text.endswith("[conj]") else category


def _infer_rule(category: Category, children: list[Derivation]) -> str:
    """Infer the rule that yields `category` from `children`, which the format omits."""
    sources = [child.category for child in children]
    if len(children) == 1:
        if isinstance(category, Function):
            raised = raise_type(children[0], category.result, category.slash)
            if is_compatible(raised.category, category):
                return raised.rule
        return "type change"
    for rule in COMBINATORS:
        result = apply_combinator(sources[0], rule, sources[1])
        if result is not None and is_compatible(result, category):
            return rule
    for connective, other in (sources, sources[::-1]):
        if is_connective(connective):
            return "punctuation" if is_compatible(other, category) else "coordination"
    return "other"
