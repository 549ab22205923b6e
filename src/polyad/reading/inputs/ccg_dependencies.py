"""Extract dependencies from an English CCG derivation: one arc for each argument of a category.

Each word starts with a *slot* for each argument, which specifies the arc to add when that argument is consumed.
The derivation is traversed bottom-up, and each combination fills one slot.
"""

from enum import Enum, auto
from typing import NamedTuple

from polyad.grammar.category import Atom, Category, Function, is_compatible
from polyad.grammar.derivation import COMBINATORS, RAISING, Derivation
from polyad.grammar.lexicon import PRONOUNS
from polyad.reading.inputs.surface_forms import MODALS
from polyad.reading.roles.vocabulary import Role

# The features of the verb phrases that each auxiliary takes.
_AUXILIARY_FEATURES = {"be": ("ng", "pss"), "get": ("pss",), "have": ("pt",), "do": ("b",), "to": ("b",)}
_VERB_TAGS = {"b": "VB", "ng": "VBG", "pt": "VBN", "pss": "VBN", "adj": "JJ", "to": "TO"}
_PARTICLES = ("up", "down", "out", "off", "on", "in", "over")
_WH_WORDS = ("that", "which", "who", "whom", "what")
_DETERMINER_ROLES = {"POS": Role.POSSESSOR, "PRP$": Role.POSSESSOR, "WP$": Role.POSSESSOR, "CD": Role.NUMBER}
# The role of an argument, by its category.
_ROLE_UNDER_ADJECTIVE = {"S": Role.OPEN_COMPLEMENT, "PP": Role.PREPOSITION}
_ROLE_UNDER_PREPOSITION = {"S": Role.MARKED_CLAUSE, "PP": Role.PREPOSITION}
# The role of a modifier, by the first two letters of its tag.
_ROLE_ON_NOUN = {
    "JJ": Role.ADJECTIVE,
    "VB": Role.ADJECTIVE,
    "NN": Role.COMPOUND,
    "CD": Role.NUMBER,
    "RB": Role.ADVERB,
}
_ROLE_ON_VERB = {
    "RP": Role.PARTICLE,
    "NN": Role.NOMINAL_ADVERB,
    "VB": Role.ADVERBIAL_CLAUSE,
    "CC": Role.COORDINATOR,
}


class _Action(Enum):
    """What a function does with its next argument."""

    TAKE = auto()  # the argument depends on the slot's owner
    MODIFY = auto()  # the function depends on the argument, whose open slots remain
    DETERMINE = auto()  # the same, but the function's own open slots remain
    FILL = auto()  # the function fills an open slot of the argument, as a raised subject does


class _Slot(NamedTuple):
    action: _Action
    role: Role = Role.OTHER
    owner: int = -1


class _Constituent(NamedTuple):
    head: int
    slots: list[_Slot]  # the next to be filled is the last


def extract_dependencies(derivation: Derivation, lemmas: list[str], tags: list[str]) -> list[tuple[int, int]]:
    """Return (offset to the head, Role) for each token."""
    arcs = [(0, Role.OTHER.value)] * len(lemmas)

    def attach(token: int, head: int, role: Role) -> None:
        arcs[token] = head - token, role.value

    def apply(function: _Constituent, argument: _Constituent, degree: int) -> _Constituent:
        """Fill the next slot of `function`. The last `degree` slots of `argument` pass to the result."""
        *rest, slot = function.slots or [_Slot(_Action.TAKE, Role.OTHER, function.head)]
        split = max(0, len(argument.slots) - degree)
        open_slots, passed_slots = argument.slots[:split], argument.slots[split:]
        if slot.action is _Action.TAKE:
            attach(argument.head, slot.owner, slot.role)
            return _Constituent(function.head, rest + passed_slots)
        if slot.action is _Action.FILL and open_slots:
            filled = apply(_Constituent(argument.head, open_slots), _Constituent(function.head, []), 0)
            return _Constituent(filled.head, filled.slots + passed_slots)
        attach(function.head, argument.head, slot.role)
        slots = rest + passed_slots if slot.action is _Action.DETERMINE else argument.slots
        return _Constituent(argument.head, slots)

    def visit(node: Derivation) -> _Constituent:
        children = [visit(child) for child in node.children]
        if not children:
            token = node.position
            return _Constituent(token, _build_slots(node.category, lemmas[token], tags[token], token))
        if node.rule in COMBINATORS:
            slash, degree = COMBINATORS[node.rule]
            function, argument = children if slash == "/" else children[::-1]
            return apply(function, argument, degree)
        if node.rule in RAISING:
            return _Constituent(children[0].head, [_Slot(_Action.FILL)])
        if len(children) == 1:
            return _change_type(children[0], node.children[0].category, node.category, is_coordinated=False)
        # One child is a comma or a conjunction, or no rule applies. It attaches to the other.
        main, other = (1, 0) if is_connective(node.children[0].category) else (0, 1)
        role = Role.CONJUNCT
        if is_connective(node.children[other].category):
            role = Role.COORDINATOR if tags[children[other].head] == "CC" else Role.PUNCTUATION
        attach(children[other].head, children[main].head, role)
        return _change_type(children[main], node.children[main].category, node.category, is_coordinated=True)

    visit(derivation)
    return arcs


def _change_type(
    phrase: _Constituent, source: Category, target: Category, is_coordinated: bool
) -> _Constituent:
    """Give a slot for its head to a `phrase` that becomes a modifier, as "barking" in "the dog barking"."""
    if not isinstance(target, Function) or not _is_modifier(target) or is_compatible(source, target):
        return phrase
    if is_coordinated and is_compatible(source, target.result):
        role = Role.CONJUNCT
    elif _get_result(target).name == "S":
        role = Role.ADVERBIAL_CLAUSE if _get_result(source).name == "S" else Role.NOMINAL_ADVERB
    else:
        role = Role.RELATIVE_CLAUSE if _get_result(source).feature == "dcl" else Role.NOUN_CLAUSE
    return _Constituent(phrase.head, [_Slot(_Action.MODIFY, role)])


def _build_slots(category: Category, lemma: str, tag: str, token: int) -> list[_Slot]:
    """Return a word's slots as a stack: the first to be filled is last."""
    result = _get_result(category)
    is_verb = (tag.startswith("VB") or tag in ("MD", "TO")) and result.name == "S" and result.feature != ""
    # Remove arguments until an atom or a modifier remains.
    steps: list[Function] = []
    while isinstance(category, Function) and (is_verb or not _is_modifier(category)):
        steps.append(category)
        category = category.result
    slots = []
    if _is_modifier(category):
        slots.append(_Slot(_Action.MODIFY, _get_modifier_role(category, tag, steps)))
    for step in reversed(steps):
        argument = _get_result(step.argument).name
        if is_verb:
            slot = _Slot(_Action.TAKE, _get_argument_role(step, steps, lemma, tag), token)
        elif step.argument == Atom("N"):
            slot = _Slot(_Action.DETERMINE, _DETERMINER_ROLES.get(tag, Role.DETERMINER))
        elif tag == "POS":
            slot = _Slot(_Action.DETERMINE, Role.CASE)
        elif tag.startswith("W") and isinstance(step.argument, Function) and not _is_modifier(category):
            slot = _Slot(_Action.FILL)  # "who", "which man"
        elif tag.startswith("JJ"):
            slot = _Slot(_Action.TAKE, _ROLE_UNDER_ADJECTIVE.get(argument, Role.SUBJECT), token)
        else:
            slot = _Slot(_Action.TAKE, _ROLE_UNDER_PREPOSITION.get(argument, Role.PREPOSITION_OBJECT), token)
        slots.append(slot)
    return slots


def _get_argument_role(step: Function, steps: list[Function], lemma: str, tag: str) -> Role:
    """Return the role of `step` among `steps`, a verb's arguments in the order in which it takes them."""
    argument = _get_result(step.argument)
    if argument.name == "S":
        if isinstance(step.argument, Atom):
            return Role.CLOSED_COMPLEMENT
        if tag == "MD" or argument.feature in _AUXILIARY_FEATURES.get(lemma, ()):
            return Role.MAIN_VERB
        return Role.PREDICATE if argument.feature == "adj" else Role.OPEN_COMPLEMENT
    if argument.name not in ("N", "NP"):
        return Role.PREPOSITION if argument.name == "PP" else Role.PARTICLE
    nouns = [noun for noun in steps if _get_result(noun.argument).name in ("N", "NP")]
    # With none on its left, as in "did the dog bite" and "said the man", the first on its right is the subject.
    subject = next((noun for noun in nouns if noun.slash == "\\"), nouns[0])
    objects = [noun for noun in nouns if noun is not subject]
    if step is subject:
        return Role.SUBJECT
    if lemma == "be":
        return Role.PREDICATE
    return Role.OBJECT if step is objects[-1] else Role.RECIPIENT


def _get_modifier_role(category: Category, tag: str, steps: list[Function]) -> Role:
    """Return a modifier's role. `steps` are the arguments that it takes before it modifies."""
    is_adnominal = _get_result(category).name != "S"
    if any(_get_result(step.argument).name == "S" for step in steps):
        return Role.RELATIVE_CLAUSE if is_adnominal else Role.ADVERBIAL_CLAUSE
    if steps:
        return Role.PREPOSITION
    if is_adnominal:
        return _ROLE_ON_NOUN.get(tag[:2], Role.DETERMINER)
    return _ROLE_ON_VERB.get(tag[:2], Role.ADVERB)


def infer_tag(category: Category, form: str, position: int) -> str:
    """Return the most likely Penn tag of `form` with `category`."""
    word, result = form.lower(), _get_result(category)
    has_s_suffix = form.endswith("s") and not form.endswith("ss")
    if is_connective(category):
        if result.name == "conj":
            return "CC"
        return "RP" if form.isalpha() else "."
    if word in ("'s", "'") and result.name != "S":
        return "POS"
    if form[0].isdigit():
        return "CD"
    if isinstance(category, Atom):
        if word in PRONOUNS:
            return "PRP"
        if position > 0 and form.istitle():
            return "NNP"
        return "NNS" if has_s_suffix else "NN"
    if word in _WH_WORDS and result.feature not in ("em", "nb"):  # neither "said that" nor "that dog"
        return "WDT"
    if (result.name == "S" and result.feature == "dcl") or result.feature == "q":
        if word in MODALS:
            return "MD"
        return "VBZ" if has_s_suffix and word != "was" else "VBD"
    if result.name == "S" and result.feature in _VERB_TAGS:
        return _VERB_TAGS[result.feature]
    if category.argument == Atom("N"):
        return "JJ" if _is_modifier(category) else "DT"
    if _is_modifier(category):
        return "RP" if word in _PARTICLES else "RB"
    return "IN"


def is_passive(category: Category) -> bool:
    return _get_result(category).feature == "pss"


def is_connective(category: Category) -> bool:
    """Return whether `category` is a non-phrasal atom: punctuation, a conjunction or a particle."""
    return isinstance(category, Atom) and category.name not in ("N", "NP", "S", "PP")


def _is_modifier(category: Category) -> bool:
    r"""Return whether `category` is X/X or X\X."""
    return isinstance(category, Function) and is_compatible(category.result, category.argument)


def _get_result(category: Category) -> Atom:
    """Return the atom that `category` yields after all its arguments."""
    return category if isinstance(category, Atom) else _get_result(category.result)
