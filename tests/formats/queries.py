"""The queries whose answers are recorded, and the comparison of answers. Only the documented API is used."""

import json
import math
import tempfile
import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

import polyad
from polyad import Phrase
from polyad.search import search

FORMATS_DIRECTORY = Path(__file__).parent
ANSWERS_DIRECTORY = FORMATS_DIRECTORY / "recorded"
WILDCARD = "*"  # replaces a recorded value that depends on floating-point rounding, such as a near tie
ABSOLUTE_TOLERANCE = 2e-4
RELATIVE_TOLERANCE = 2e-4
MAX_TENSOR_SIZE = 1_000_000
MAX_LISTED_ROWS = 40


def list_fixtures(prefix):
    return sorted(path.name for path in FORMATS_DIRECTORY.glob(f"{prefix}-*") if path.is_dir())


def read_answers(fixture_name):
    return json.loads((ANSWERS_DIRECTORY / f"{fixture_name}.json").read_text(encoding="utf-8"))


def read_parses(file_name):
    """Return the CoNLL-U block of each named parse in `file_name`."""
    blocks = {}
    for line in (FORMATS_DIRECTORY / file_name).read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            name, *tokens = line.split()
            blocks[name] = "".join(format_token(*item) for item in enumerate(tokens, 1)) + "\n"
    return blocks


def format_token(token_id, token):
    word, tags, head, relation, features, misc = [*token.split("/"), "_", "_"][:6]
    form, _, lemma = word.partition("=")
    upos, _, xpos = tags.partition("+")
    columns = [str(token_id), form, lemma or form.lower(), upos, xpos or "_", features, head, relation]
    return "\t".join([*columns, "_", misc]) + "\n"


@cache
def load_sentences():
    blocks = read_parses("query_sentences.txt")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "queries.conllu"
        path.write_text("".join(blocks.values()), encoding="utf-8")
        return dict(zip(blocks, polyad.sentences(path, scheme="ud"), strict=True))


def build_clause(subject, verb, object_, **prepositions):
    return Phrase(subject=subject, verb=verb, object=object_, prepositions=prepositions)


def project_array(array):
    """Return the shape of `array`, its norm, and its dot products with two fixed vectors."""
    values = np.asarray(array, np.float64).ravel()
    indices = np.arange(1, len(values) + 1, dtype=np.float64)
    projections = [values @ np.sin(frequency * indices**1.5) for frequency in (1, 2)]
    return [np.shape(array), np.linalg.norm(values), *projections]


def project_rows(scores):
    return [project_array(row)[2:] if np.isfinite(row).all() else None for row in scores.values]


def project_tensor(model, word, category):
    tensor = model.tensor(word, category)
    return project_array(tensor.dense()) if math.prod(tensor.shape) <= MAX_TENSOR_SIZE else tensor.shape


def compute_word_fits(model, phrases):
    """Sort the values, because the order of the rows is not part of the format."""
    fits = model.word_fits(phrases)
    return [np.sort(values) for values in (fits.fit, fits.fit_so_far, fits.percentile)]


def summarize_substitutes(model, phrase, role):
    """Return the number of candidates and their total score, which ties do not affect."""
    scores = [score for _, score in model.substitutes(phrase, role, k=1_000)]
    return [len(scores), sum(scores)]


def compute_completions(model, phrases):
    completions = model.completions(phrases, k=3)
    return [completions.ranks, completions.words]


def compute_reduced_answers(model):
    """Return only values that are invariant to the signs of the reduced basis."""
    reduced = model.multilinear(4)
    tensor = reduced.tensor("bite", "n.r @ s @ n.l").dense()
    similarities = reduced.similarities(CLAUSES[:-1], CLAUSES[1:]).values
    return [tensor.shape, np.linalg.norm(tensor), similarities]


def compute_frequencies(model, **roles):
    """Score a pair of identical stimuli, because similarity is the one measure that every model has."""
    columns = {f"{role}{version}": [word] for version in (1, 2) for role, word in roles.items()}
    return polyad.score(columns, model, measures=["similarity"])["frequencies_1"].to_list()


def compute_word_frequencies(model, sentence):
    return polyad.score([sentence], model, by_word=True)["frequency"].drop_nulls().to_list()


DOG_BITES_MAN = build_clause("dog", "bite", "man")
CHEF_COOKS_PASTA = build_clause("chef", "cook", "pasta")
MARKED_VERB = build_clause("user", "*runs*", "command")
MARKED_OBJECT = build_clause("chef", "cooks", "*soup*")
FIERCE_DOG = Phrase(adjective="fierce", noun="dog")
CLAUSE_WITH_LOCATION = build_clause(FIERCE_DOG, "bite", "man", **{"in": "forest"})
CLAUSES = [
    DOG_BITES_MAN,
    build_clause("hound", "attacks", "person"),
    build_clause("man", "bitten", "dog"),
    CHEF_COOKS_PASTA,
    build_clause("user", "run", "command"),
    build_clause("athlete", "won", "race"),
    build_clause("farmer", "serve", "horse"),
    build_clause("dog", "chase", "wolf"),
    build_clause("soup", "cook", "pasta"),
]
NOUN_PHRASES = [
    Phrase(noun="dog"),
    Phrase(noun="pasta"),
    FIERCE_DOG,
    Phrase(adjective="young", noun="poet"),
    Phrase(adjective="long", noun=Phrase(adjective="olympic", noun="race")),
]
OTHER_PHRASES = [
    Phrase(verb="run"),
    Phrase(subject="athlete", verb="run"),
    Phrase(subject="race", verb="run"),
    Phrase(verb="drive", object="car"),
    Phrase(modifier="kitchen", noun="chef"),
    Phrase(noun="dog", prepositions={"in": "yard"}),
    CLAUSE_WITH_LOCATION,
    build_clause("forest", "bite", "man", **{"in": "dog"}),
    build_clause("chef", "cook", "pasta", **{"in": "garage"}),
    MARKED_VERB,
    MARKED_OBJECT,
]


def list_phrases():
    return [*CLAUSES, *NOUN_PHRASES, *OTHER_PHRASES, *load_sentences().values()]


# The fastest and most sensitive queries are first, because a comparison stops at the first difference.
MODEL_QUERIES = {
    "encodings clauses": lambda model: project_rows(model.encodings(CLAUSES)),
    "encodings noun phrases": lambda model: project_rows(model.encodings(NOUN_PHRASES)),
    "encodings other phrases": lambda model: project_rows(model.encodings(OTHER_PHRASES)),
    "encodings sentences": lambda model: project_rows(model.encodings(load_sentences().values())),
    "plausibilities": lambda model: model.plausibilities(list_phrases()).values,
    "substitutes verb": lambda model: model.substitutes(build_clause("user", "run", "command"), "verb", k=5),
    "substitutes object": lambda model: model.substitutes(CHEF_COOKS_PASTA, "object", k=5),
    "substitutes implausible": lambda model: model.substitutes(
        CLAUSES[-1], "subject", among=["chef", "baker", "taxi", "wolf"]
    ),
    "substitutes all": lambda model: summarize_substitutes(model, DOG_BITES_MAN, "object"),
    "substitutes all implausible": lambda model: [
        summarize_substitutes(model, build_clause(*words), role)
        for *words, role in [("chef", "cook", "truck", "object"), ("chef", "park", "pasta", "verb")]
    ],
    "substitutes among": lambda model: model.substitutes(MARKED_VERB, among=["execute", "win", "cook"]),
    "substitutes adjective": lambda model: model.substitutes(
        Phrase(adjective="*hot*", noun="soup"), among=["cold", "fresh", "rusty"]
    ),
    "fillers object": lambda model: model.fillers(Phrase(subject="chef", verb="cook"), "object", k=4),
    "fillers subject": lambda model: model.fillers(Phrase(verb="write", object="novel"), "subject", k=4),
    "fillers verb": lambda model: model.fillers(DOG_BITES_MAN, "verb", k=4),
    "fillers adjective": lambda model: model.fillers(Phrase(noun="dog"), "adjective", k=4),
    "fillers preposition": lambda model: model.fillers(DOG_BITES_MAN, "in", k=4),
    "percentiles": lambda model: model.percentiles(list_phrases()).values,
    "word_fits": lambda model: compute_word_fits(
        model, [CLAUSE_WITH_LOCATION, load_sentences()["recipient"]]
    ),
    "completions": lambda model: compute_completions(model, [MARKED_VERB, MARKED_OBJECT]),
    "opposites": lambda model: model.opposites("hot", "adjective") + model.opposites("old", "adjective"),
    "encode": lambda model: project_array(model.encode(DOG_BITES_MAN)),
    "encode adjective": lambda model: project_array(model.encode(Phrase(adjective="fierce"))),
    "similarity": lambda model: model.similarity(*CLAUSES[:2]),
    "similarities": lambda model: model.similarities(CLAUSES[:-1], CLAUSES[1:]).values,
    "plausibility": lambda model: model.plausibility(CHEF_COOKS_PASTA),
    "percentile": lambda model: model.percentile(CHEF_COOKS_PASTA),
    "read": lambda model: model.read(build_clause("dog", "bitten", "man")),
    "unused": lambda model: model.unused(load_sentences()["unknown_noun"]),
    "tensor noun": lambda model: project_tensor(model, "dog", "N"),
    "tensor adjective": lambda model: project_tensor(model, "fierce", "N/N"),
    "tensor verb": lambda model: project_tensor(model, "run", "n.r @ s @ n.l"),
    "readout": lambda model: [project_array(model.readout(category)) for category in ("S", "N")],
    "factors": lambda model: model.factors(k=3),
    "senses verb": lambda model: model.senses("run", "verb"),
    "senses noun": lambda model: model.senses("dog", "noun"),
    "senses in context": lambda model: model.senses(MARKED_VERB),
    "neighbours noun": lambda model: model.neighbours(Phrase(noun="dog"), k=5),
    "neighbours clause": lambda model: model.neighbours(DOG_BITES_MAN, k=3),
    "neighbours among": lambda model: [score for _, score in model.neighbours(DOG_BITES_MAN, CLAUSES[1:])],
    "frequencies clause": lambda model: compute_frequencies(model, subject="dog", verb="bite", object="man"),
    "frequencies adjective": lambda model: compute_frequencies(model, adjective="fierce", noun="dog"),
    "explain": lambda model: model.explain(CHEF_COOKS_PASTA, k=2),
    "multilinear": lambda model: project_rows(model.multilinear().encodings(list_phrases()[::3])),
    "multilinear reduced": compute_reduced_answers,
    "frequencies preposition": lambda model: compute_word_frequencies(
        model, "The chef cooked the pasta in the kitchen."
    ),
    "frequencies adverb": lambda model: compute_word_frequencies(model, "The chef slowly cooked the pasta."),
}


def summarize_table(table):
    """Return each column's values or, above MAX_LISTED_ROWS rows, its length, first values and CRC-32."""
    columns = table.to_dict(as_series=False)
    if len(table) <= MAX_LISTED_ROWS:
        return columns
    return {
        name: [len(values), values[:2], zlib.crc32(json.dumps(values, sort_keys=True).encode())]
        for name, values in columns.items()
    }


def compute_profile(store):
    """Return (relation, word, count) rows, which cover the tables `descriptions` and `pairs`."""
    table = polyad.profile(store, "dog", status=["asserted", "hypothetical", "reported"]).table()
    return sorted(table.select("relation", "word", "count").rows())


def count_training_words(store):
    """Return the vocabulary sizes of a model trained on `store`."""
    settings = {"vocabulary.least_count": 1, "window.stop_words": "none"}
    model = polyad.train(store, "additive", settings=settings, workers=1)
    return {pos: len(words) for pos, words in model.lexicon.words.items()}


STORE_QUERIES = {
    "events": lambda store: summarize_table(polyad.events(store, workers=1)),
    "events filtered": lambda store: summarize_table(
        polyad.events(store, where="year=1900..1920", workers=1).select("subject", "verb", "object")
    ),
    "search": lambda store: summarize_table(search(store, verb=["cook", "write"], exact=True).table()),
    "profile": compute_profile,
    "train": count_training_words,
}


def convert_to_json(value):
    """Convert `value` to JSON types, with floats rounded to 6 significant digits and 5 decimals, and NaN as None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: convert_to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(convert_to_json, value))
    if isinstance(value, float):
        return None if math.isnan(value) else round(float(f"{value:.6g}"), 5)
    return value


def find_difference(actual, expected, path=""):
    """Describe the first difference between two JSON values, or return None. `actual` may have extra keys."""
    if expected == WILDCARD:
        return None
    if isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() <= actual.keys():
        keys = list(expected)
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        keys = range(len(expected))
    else:
        is_equal = actual == expected
        if isinstance(expected, float) and isinstance(actual, int | float):
            is_equal = math.isclose(actual, expected, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
        return None if is_equal else f"{path}: expected {expected!r}, got {actual!r}"
    differences = (find_difference(actual[key], expected[key], f"{path}[{key!r}]") for key in keys)
    return next(filter(None, differences), None)


def iterate_differences(target, queries, answers):
    """Run each query that has a recorded answer on `target`, a model or a store, and yield the differences."""
    for name, expected in answers.items():
        if difference := find_difference(convert_to_json(queries[name](target)), expected, name):
            yield difference
