"""Loaders for the public benchmarks' published files. docs/evaluation.md credits their authors."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from statistics import fmean

from polyad.evaluation.files import BenchmarkFiles
from polyad.evaluation.sentence_benchmarks import load_lexsub, load_relpron, load_sts3k, load_stsb
from polyad.evaluation.tasks import (
    Task,
    build_accuracy_task,
    build_labeled_phrases_task,
    build_rated_pairs_task,
    build_rated_phrases_task,
    build_similarity_ranking_task,
)
from polyad.grammar.phrase import Phrase

_MIN_PARAPHRASE_RATING = 4.5
_POS_BY_TAG = {"n": "noun", "v": "verb", "a": "adjective", "j": "adjective"}
# Subset -> (its phrase type in the file, role of the first word, role of the second word).
_ML10_SUBSETS = {
    "an": ("adjectivenouns", "adjective", "noun"),
    "vo": ("verbobjects", "object", "verb"),
    "nn": ("compoundnouns", "modifier", "noun"),
}
# Relation -> roles of the two words in a row.
_SP10K_ROLES = {"nsubj": ("verb", "subject"), "dobj": ("verb", "object"), "amod": ("noun", "adjective")}


def _build_clause(subject: str | Phrase, verb: str, object_: str | Phrase) -> Phrase:
    return Phrase(subject=subject, verb=verb, object=object_)


def _build_clauses(words: list[str]) -> list[Phrase]:
    """Build one clause from each consecutive (subject, verb, object) triple in `words`."""
    return [_build_clause(*words[start : start + 3]) for start in range(0, len(words), 3)]


def _build_phrase(roles: Iterable[str], words: Iterable[str]) -> Phrase:
    return Phrase(**dict(zip(roles, words, strict=True)))  # type: ignore[arg-type]


def _build_word(word: str, tag: str) -> Phrase:
    return _build_phrase([_POS_BY_TAG[tag.lower()]], [word])


def _build_landmark_task(name: str, rows: list[tuple[Phrase, str, str]], verb_only: bool) -> Task:
    """Pair each clause with its landmark verb: in the same clause, or without arguments if `verb_only`."""
    pairs = []
    for clause, landmark, rating in rows:
        subject, object_ = (None, None) if verb_only else (clause.subject, clause.object)
        pairs.append((clause, Phrase(subject=subject, verb=landmark, object=object_), float(rating)))
    return build_rated_pairs_task(f"{name}-bare" if verb_only else name, pairs)


def _load_gs11(files: BenchmarkFiles, verb_only: bool = False) -> Task:
    rows = []
    for row in files.read_rows("gs11/GS2011data.txt", skip_header=True):
        _, verb, subject, object_, landmark, rating, _ = row
        rows.append((_build_clause(subject, verb, object_), landmark, rating))
    return _build_landmark_task("gs11", rows, verb_only)


def _load_gs12(files: BenchmarkFiles, verb_only: bool = False) -> Task:
    rows = []
    for row in files.read_rows("gs12/GS2012data.txt", skip_header=True):
        # This file's header labels the ambiguous verb "landmark", the reverse of GS11.
        _, _, subject_adjective, subject_noun, verb, landmark, object_adjective, object_noun, rating = row
        subject = Phrase(adjective=subject_adjective, noun=subject_noun)
        object_ = Phrase(adjective=object_adjective, noun=object_noun)
        rows.append((_build_clause(subject, verb, object_), landmark, rating))
    return _build_landmark_task("gs12", rows, verb_only)


def _load_ml08(files: BenchmarkFiles, verb_only: bool = False) -> Task:
    rows = [
        (Phrase(subject=subject, verb=verb), landmark, rating)
        for _, verb, subject, landmark, rating, _ in files.read_rows("ml08/ML2008data.txt", skip_header=True)
    ]
    return _build_landmark_task("ml08", rows, verb_only)


def _read_ks14_rows(files: BenchmarkFiles) -> list[tuple[Phrase, Phrase, float]]:
    rows = []
    for _, *words, rating in files.read_rows("ks14/emnlp2013_turk.txt", skip_header=True):
        left, right = _build_clauses(words)
        rows.append((left, right, float(rating)))
    return rows


def _load_ml10(subset: str, files: BenchmarkFiles) -> Task:
    selected_type, *roles = _ML10_SUBSETS[subset]
    rows = [
        (_build_phrase(roles, words[:2]), _build_phrase(roles, words[2:]), float(rating))
        for _, phrase_type, _, *words, rating in files.read_rows("ml10/mitchell_data.txt", skip_header=True)
        if phrase_type == selected_type
    ]
    return build_rated_pairs_task(f"ml10-{subset}", rows)


def _load_word_pairs(name: str, filename: str, files: BenchmarkFiles, skip_header: bool = False) -> Task:
    rows = [
        (_build_word(left, tag), _build_word(right, tag), float(rating))
        for left, right, tag, rating, *_ in files.read_rows(filename, skip_header)
    ]
    return build_rated_pairs_task(name, rows)


def _load_men(name: str, split: str, files: BenchmarkFiles) -> Task:
    """Load one `split` of MEN, whose words have a tag suffix, as in "sun-n"."""
    rows = [
        (_build_word(*left.rsplit("-", 1)), _build_word(*right.rsplit("-", 1)), float(rating))
        for left, right, rating in files.read_rows(f"men/MEN_dataset_lemma_form.{split}")
    ]
    return build_rated_pairs_task(name, rows)


def _load_role_swap(files: BenchmarkFiles) -> Task:
    """Test that a KS14 clause is more similar to its paraphrase than to itself with subject and object swapped."""
    ratings_by_pair: dict[tuple[Phrase, Phrase], list[float]] = {}
    for left, right, rating in _read_ks14_rows(files):
        ratings_by_pair.setdefault((left, right), []).append(rating)
    pairs = [pair for pair, ratings in ratings_by_pair.items() if fmean(ratings) >= _MIN_PARAPHRASE_RATING]
    pairs += [(right, left) for left, right in pairs]
    swapped = [(left, Phrase(subject=left.object, verb=left.verb, object=left.subject)) for left, _ in pairs]
    return build_similarity_ranking_task("role-swap", pairs, swapped)


def _load_hard(files: BenchmarkFiles) -> Task:
    """Test that two events with the same meaning are more similar than two with only lexical overlap."""
    positive_pairs, negative_pairs = [], []
    for row in files.read_rows("hard/hard.txt", separator="|"):
        event, paraphrase, other_event, distractor = _build_clauses([cell.strip() for cell in row])
        positive_pairs.append((event, paraphrase))
        negative_pairs.append((other_event, distractor))
    return build_similarity_ranking_task("hard", positive_pairs, negative_pairs)


def _load_sp10k(relation: str, files: BenchmarkFiles) -> Task:
    rows = files.read_rows(f"sp10k/{relation}_annotation.txt", separator="\t")
    phrases = [_build_phrase(_SP10K_ROLES[relation], words) for *words, _ in rows]
    return build_rated_phrases_task(f"sp10k-{relation}", phrases, [float(rating) for *_, rating in rows])


def _load_dtfit(files: BenchmarkFiles) -> Task:
    rating_column = 4
    rows = files.read_rows("dtfit/TypicalityRatings_Triples.sentences", skip_header=True, separator="\t")
    clauses = [_build_clause(*row[:3]) for row in rows]
    return build_rated_phrases_task("dtfit", clauses, [float(row[rating_column]) for row in rows])


def _load_pep3k(files: BenchmarkFiles) -> Task:
    plausible = [_build_clause(*row) for row in files.read_rows("pep3k/pos-all.txt")]
    implausible = [_build_clause(*row) for row in files.read_rows("pep3k/neg-all.txt")]
    return build_labeled_phrases_task("pep3k", plausible, implausible)


def _load_instruments(files: BenchmarkFiles) -> Task:
    """Mark the last word of each sentence, the instrument, as the target, so that only it is scored."""
    rating_column, sentence_column = 5, 7
    rows = files.read_rows("dtfit/TypicalityRatings_Instr.sentences", skip_header=True, separator="\t")
    texts = [re.sub(r"([^\s.]+)[\s.]*$", r"*\1*.", row[sentence_column]) for row in rows]
    ratings = [float(row[rating_column]) for row in rows]
    return build_rated_phrases_task("instruments", texts, ratings, marks=True)


def _build_minimal_pairs_task(name: str, rows: Iterable[tuple[object, str, str]]) -> Task:
    """Compare the "plausible" with the "implausible" sentence of each item. `rows` are (item, label, sentence)."""
    items: dict[object, dict[str, str]] = {}
    for item, label, sentence in rows:
        items.setdefault(item, {})[label.lower()] = sentence
    positives = [sentences["plausible"] for sentences in items.values()]
    negatives = [sentences["implausible"] for sentences in items.values()]
    return build_accuracy_task(
        name, lambda model: model.plausibilities(positives).values - model.plausibilities(negatives).values
    )


def _load_eventsrev(files: BenchmarkFiles) -> Task:
    rows = files.read_csv_rows("eventsrev/clean_EventsRev_SentenceSet.csv", skip_header=True)
    return _build_minimal_pairs_task("eventsrev", [(item, label, text) for item, text, label, _ in rows])


def _load_gibson13(files: BenchmarkFiles) -> Task:
    """Compare each item's two role orders, separately for the double-object and the prepositional dative."""
    rows = files.read_csv_rows("gibson13/dopo_to.csv", skip_header=True)
    labeled_rows = [((item, construction), label, text) for item, _, construction, label, text, *_ in rows]
    return _build_minimal_pairs_task("gibson13", labeled_rows)


BENCHMARKS: dict[str, Callable[[BenchmarkFiles], Task]] = {
    "gs11": _load_gs11,
    "gs11-bare": partial(_load_gs11, verb_only=True),
    "gs12": _load_gs12,
    "gs12-bare": partial(_load_gs12, verb_only=True),
    "ml08": _load_ml08,
    "ml08-bare": partial(_load_ml08, verb_only=True),
    "ks14": lambda files: build_rated_pairs_task("ks14", _read_ks14_rows(files)),
    **{f"ml10-{subset}": partial(_load_ml10, subset) for subset in _ML10_SUBSETS},
    "role-swap": _load_role_swap,
    "hard": _load_hard,
    "simlex999": partial(_load_word_pairs, "simlex999", "simlex999/SimLex-999.txt", skip_header=True),
    "simverb3500": partial(_load_word_pairs, "simverb3500", "simverb3500/SimVerb-3000-test.txt"),
    "simverb3500-dev": partial(_load_word_pairs, "simverb3500-dev", "simverb3500/SimVerb-500-dev.txt"),
    "men": partial(_load_men, "men", "test"),
    "men-dev": partial(_load_men, "men-dev", "dev"),
    **{f"sp10k-{relation}": partial(_load_sp10k, relation) for relation in _SP10K_ROLES},
    "dtfit": _load_dtfit,
    "pep3k": _load_pep3k,
    "eventsrev": _load_eventsrev,
    "instruments": _load_instruments,
    "gibson13": _load_gibson13,
    "relpron": load_relpron,
    "stsb": load_stsb,
    **{f"sts3k-{subset}": partial(load_sts3k, subset) for subset in ("all", "adversarial", "other")},
    "lexsub07": load_lexsub,
    "lexsub07-bare": partial(load_lexsub, lemma_only=True),
    "lexsub07-dev": partial(load_lexsub, is_dev_split=True),
    "lexsub07-bare-dev": partial(load_lexsub, lemma_only=True, is_dev_split=True),
}
# Group name -> its subsets. A group in AVERAGED_GROUPS also gets a row with the mean over its subsets.
GROUPS = {
    group: [name for name in BENCHMARKS if name.startswith(f"{group}-")]
    for group in ("ml10", "sp10k", "sts3k")
}
AVERAGED_GROUPS = {"sp10k"}
_GROUP_BY_SUBSET = {subset: group for group, subsets in GROUPS.items() for subset in subsets}
_MAIN_VARIANTS = [name for name in BENCHMARKS if not name.endswith(("-bare", "-dev"))]
DEFAULT_BENCHMARKS = list(
    dict.fromkeys(_GROUP_BY_SUBSET.get(name, name) for name in _MAIN_VARIANTS)
)  # run by default
