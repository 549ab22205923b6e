"""Building a word's tensor for a CCG category from the components of its semantics."""

from polyad.errors import PhraseError
from polyad.grammar.category import Category, is_compatible, parse_category
from polyad.grammar.derivation import Semantics
from polyad.grammar.lexical_semantics import LexicalEntry
from polyad.grammar.lexicon import TAGS, Lexicon, normalize_user_input
from polyad.grammar.pregroups import is_pregroup_type, to_category
from polyad.grammar.structure import Node
from polyad.grammar.wiring import AnyTensor, decompose_semantics
from polyad.models.protocols import TensorModel
from polyad.reading.inputs.surface_forms import DETERMINERS, MODALS
from polyad.tensors.base import Tensor
from polyad.tensors.contraction import ProductTensor
from polyad.tensors.cp import CPTensor

_VP = r"(S[dcl]\NP)"
_PASSIVE = r"(S[pss]\NP)"
_BEFORE_VP = r"((S\NP)/(S\NP))"
_AFTER_VP = r"((S\NP)\(S\NP))"
# The usual categories for each lexicon tag, with the name of the lexical entry for each.
_CONTENT_WORDS = {
    "noun": {"N": "noun", "N/N": "noun as modifier"},
    "adjective": {"N/N": "adjective as adjective", r"S[adj]\NP": "adjective taking subject"},
    "verb": {
        _VP: "verb taking subject",
        f"{_VP}/NP": "verb taking object, subject",
        f"({_VP}/NP)/NP": "verb taking recipient, object, subject",
        f"{_VP}/S": "verb taking complement, subject",
        rf"{_VP}/(S\NP)": "verb taking complement, subject",
        rf"({_VP}/(S\NP))/NP": "verb taking object, complement, subject",
        _PASSIVE: "verb taking object",
        f"{_PASSIVE}/PP[by]": "verb taking subject, object",
        f"{_PASSIVE}/NP": "verb taking object, recipient",
        f"({_PASSIVE}/PP[by])/NP": "verb taking object, subject, recipient",
        rf"{_PASSIVE}/(S\NP)": "verb taking complement, object",
    },
    "adverb": dict.fromkeys([_BEFORE_VP, _AFTER_VP, "S/S", "(N/N)/(N/N)"], "adverb as adverb"),
    "preposition": dict.fromkeys(
        [f"{_AFTER_VP}/NP", r"(NP\NP)/NP", "(S/S)/NP"], "preposition taking object as preposition"
    ),
}
# The same for English function words, which are in no lexicon. Each key is a space-separated list of words.
_FUNCTION_WORDS = {
    " ".join(DETERMINERS): {"NP/N": "function word"},
    f"be am is are was were been do does did have has had to {' '.join(MODALS)}": {
        _BEFORE_VP: "function word"
    },
    "by": {"PP[by]/NP": "function word"},
    "that whether": {"S[em]/S[dcl]": "function word"},
    "that which who whom": {
        rf"(NP\NP)/{_VP}": "function word as subject of",
        r"(NP\NP)/(S[dcl]/NP)": "function word as object of",
    },
    "and or but because although while when if": dict.fromkeys(
        [r"(NP\NP)/NP", f"{_AFTER_VP}/{_VP}", r"(S\S)/S", "(S/S)/S"], "function word as conjunct"
    ),
    "'s '": {r"(NP/N)\NP": "function word as possessor"},
    "not never n't": dict.fromkeys([_BEFORE_VP, _AFTER_VP], "negation as negation"),
    "no": {"NP/N": "negation as negation"},
}


def lookup_word_tensor(
    word: str, category: str, entry_name: str | None, lexicon: Lexicon, composition: TensorModel
) -> AnyTensor:
    """Return the tensor of `word` in `category`, for the entry `entry_name` or else the most probable one."""
    if is_pregroup_type(category):
        ccg, left_count = to_category(category)
        return _to_pregroup_order(lookup_word_tensor(word, ccg, entry_name, lexicon, composition), left_count)
    expected, form = parse_category(category), normalize_user_input(word)
    if not form:
        raise PhraseError("The word is empty.")
    if entry_name is None:
        entries = _list_lexical_entries(form.partition(" ")[0], lexicon)
        requested = parse_category("N") if category == "NP" else expected
        matches = [pair for pair in entries if is_compatible(pair[0], requested)]
        if not matches:
            categories = ", ".join(dict.fromkeys(str(usual_category) for usual_category, _ in entries))
            raise PhraseError(f"{word!r} has no tensor as {category}. Its categories are: {categories}")
        expected, entry_name = matches[0]
    entry = LexicalEntry.from_name(entry_name)
    word_id = lexicon.get_word_id(form, entry.pos) if entry.pos and entry.pos != "negation" else 0
    try:
        return build_tensor(expected, entry.build_semantics(0), word_id, composition)
    except (TypeError, AttributeError) as error:
        raise PhraseError(f"The use {entry_name!r} does not fit the category {category}.") from error


def _to_pregroup_order(tensor: AnyTensor, left_count: int) -> AnyTensor:
    """Reorder the axes as in a pregroup type: left arguments, result, right arguments, each side reversed."""
    if not isinstance(tensor, Tensor):
        raise PhraseError("This word passes a wire through, so its tensor needs a CCG category.")
    result, *arguments = tensor.factored().arrays
    return CPTensor([*arguments[:left_count][::-1], result, *arguments[left_count:][::-1]])


def _list_lexical_entries(form: str, lexicon: Lexicon) -> list[tuple[Category, str]]:
    """Return (category, entry name) for each usual lexical entry of `form`, the most probable first."""
    _, (by_tag,) = lexicon.lookup_forms([form])
    counts = dict(zip(TAGS, by_tag.tolist(), strict=True))
    counts["verb"] += counts["participle"]
    # As N/N, a form is a noun only if it modifies nouns more often as one than as an adjective.
    counts["noun"] = counts["modifier"] + counts["noun"] / 100
    tables = [table for words, table in _FUNCTION_WORDS.items() if form in words.split()]
    tags = sorted(_CONTENT_WORDS, key=lambda tag: -counts[tag])
    tables += [_CONTENT_WORDS[tag] for tag in tags if counts[tag]]
    if not tables:
        raise lexicon.make_unknown_word_error(form)
    entries = [(parse_category(category), name) for table in tables for category, name in table.items()]
    has_compounds = "modifier" in lexicon.tags
    return [(category, name) for category, name in entries if has_compounds or "modifier" not in name]


def build_tensor(category: Category, semantics: Semantics, word: int, composition: TensorModel) -> AnyTensor:
    """Build a tensor for each component of `semantics`. Components share no axis, so return their product."""
    components = []
    for result_axis, pos, tree in decompose_semantics(category, semantics):
        # Slot 0 is the word itself, and slot i is the hole for axis i - 1.
        nodes = sorted((node for _, node in tree.walk()), key=lambda node: node.word) if tree else []
        holes = [Node(node.kind, node.word) for node in nodes if node.word]
        axes = (result_axis, *(hole.word - 1 for hole in holes))
        components.append((composition.get_word_tensor(pos, tree, word, holes), axes))
    if len(components) > 1:
        return ProductTensor(tuple(components))
    ((tensor, _),) = components
    return tensor
