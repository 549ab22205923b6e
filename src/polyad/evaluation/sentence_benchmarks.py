"""Loaders for the benchmarks of relative clauses and of full sentences."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from polyad.arrays import Floats
from polyad.errors import PolyadError
from polyad.evaluation.files import BenchmarkFiles
from polyad.evaluation.statistics import compute_mean, compute_spearman
from polyad.evaluation.tasks import Task, predict_similarities
from polyad.grammar.phrase import Phrase
from polyad.grammar.sentence import Sentence, Token
from polyad.grammar.structure import Node
from polyad.models.model import Model
from polyad.reading.inputs.from_text import parse_texts

_POS_BY_TAG = {"n": "noun", "v": "verb", "a": "adjective", "r": "adverb"}
# Asterisks and brackets in published sentences must not be parsed as target markers.
_REMOVE_MARKERS = str.maketrans("*[]", " ()")
_LEXSUB_MAX_DEV_ID = 300
_STS3K_INDEX_FILES = {"adversarial": "adv_noneg", "other": "non_adv"}


def compute_gap(ranked_gains: Floats, gold_gains: Floats) -> float:
    """Compute generalized average precision (Kishida 2005), which is average precision for gains of 0 and 1."""

    def sum_precisions(gains: Floats) -> float:
        return float((np.cumsum(gains) / np.arange(1, len(gains) + 1))[gains > 0].sum())

    return sum_precisions(ranked_gains) / sum_precisions(np.sort(gold_gains)[::-1])


def load_relpron(files: BenchmarkFiles) -> Task:
    """Load RELPRON. An item is a term, scored by the average precision of its relative clauses among all."""
    terms, clauses = [], []
    for gap_role, *tagged_words in files.read_rows("relpron/relpron.dev"):
        term, head, _, left, right = (word.partition("_")[0] for word in tagged_words)
        terms.append(term)
        if gap_role == "SBJ":  # "device that detects planets"
            clauses.append(_build_relative_clause(head, "subject of", verb=left, role="object", noun=right))
        else:  # "device that astronomers use"
            clauses.append(_build_relative_clause(head, "object of", verb=right, role="subject", noun=left))
    unique_terms = list(dict.fromkeys(terms))

    def predict(model: Model) -> Floats:
        vectors = model.encodings([*(Phrase(noun=term) for term in unique_terms), *clauses]).values
        term_vectors, clause_vectors = np.split(vectors, [len(unique_terms)])
        precisions = []
        for term, cosines in zip(unique_terms, term_vectors @ clause_vectors.T, strict=True):
            precisions.append(_compute_average_precision(cosines, (np.array(terms) == term).astype(float)))
        return np.array(precisions)

    return Task("relpron", "map", predict, compute_mean)


def _build_relative_clause(head: str, relation: str, verb: str, role: str, noun: str) -> Sentence:
    tree = Node("noun", 0).add_dependent(relation, Node("verb", 1).add_dependent(role, Node("noun", 2)))
    return Sentence(tuple(Token(word, word) for word in (head, verb, noun)), tree)


def _compute_average_precision(scores: Floats, gains: Floats) -> float:
    """Rank `gains` by `scores`. NaN counts as the median score, and ties rank the lower gain first."""
    if np.isnan(scores).all():
        return np.nan
    scores = np.nan_to_num(scores, nan=float(np.nanmedian(scores)))
    return compute_gap(gains[np.lexsort((gains, -scores))], gains)


def load_sts3k(subset: str, files: BenchmarkFiles) -> Task:
    rows = [line.strip().split(";") for line in files.read_lines("sts3k/STS3k_all.txt")]
    if subset == "all":
        return _build_sts_task("sts3k", rows)
    row_indexes = files.read_lines(f"sts3k/STS3k_{_STS3K_INDEX_FILES[subset]}_indices.txt")
    return _build_sts_task(f"sts3k-{subset}", [rows[int(index)] for index in row_indexes])


def load_stsb(files: BenchmarkFiles) -> Task:
    return _build_sts_task("stsb", files.read_csv_rows("stsb/stsb-en-dev.csv"))


def _build_sts_task(name: str, rows: list[list[str]]) -> Task:
    """Build a similarity task from `rows` of (sentence, sentence, mean rating)."""
    pairs = [(left.translate(_REMOVE_MARKERS), right.translate(_REMOVE_MARKERS)) for left, right, _ in rows]
    ratings = np.array([float(rating) for _, _, rating in rows])
    return Task(
        name,
        "spearman",
        predict=lambda model: predict_similarities(model, pairs),
        measure=lambda predictions, weights: compute_spearman(predictions, ratings, weights),
    )


class _LexsubItem(NamedTuple):
    text: str  # with the target marked
    lemma: str
    pos: str
    candidates: list[str]  # single-word substitutes that raters gave for the lemma in any sentence
    votes: dict[str, int]  # substitute -> number of raters who gave it in this sentence


def load_lexsub(files: BenchmarkFiles, lemma_only: bool = False, is_dev_split: bool = False) -> Task:
    """Load the task of ranking a lemma's substitutes in each sentence, or without context if `lemma_only`."""
    items = _read_lexsub_items(files, is_dev_split)

    def predict(model: Model) -> Floats:
        texts = [f"*{item.lemma}*" if lemma_only else item.text for item in items]
        sentences = parse_texts(texts, model.lexicon, [item.pos for item in items])
        precisions = [
            _score_substitute_ranking(model, sentence, item) if isinstance(sentence, Sentence) else np.nan
            for sentence, item in zip(sentences, items, strict=True)
        ]
        return np.array(precisions)

    name = "lexsub07" + ("-bare" if lemma_only else "") + ("-dev" if is_dev_split else "")
    return Task(name, "gap", predict, compute_mean)


def _read_lexsub_items(files: BenchmarkFiles, is_dev_split: bool) -> list[_LexsubItem]:
    candidates_by_target = {}
    for line in files.read_lines("lexsub07/lst.gold.candidates"):  # "run.v::manage;sprint"
        target, _, words = line.strip().partition("::")
        candidates_by_target[target] = sorted(set(filter(_is_single_word, words.split(";"))))
    votes: dict[str, dict[str, int]] = defaultdict(dict)
    for line in files.read_lines("lexsub07/lst_all.gold"):  # "run.v 301 :: manage 3;lead 1;"
        item_key, _, answers = line.partition("::")
        _, item_id = item_key.split()
        for answer in answers.split(";"):
            word, _, count = answer.strip().rpartition(" ")
            if _is_single_word(word):
                votes[item_id][word] = int(count)

    items = []
    for target, item_id, position, text in files.read_rows("lexsub07/lst_all.preprocessed", separator="\t"):
        is_dev_item = int(item_id) <= _LEXSUB_MAX_DEV_ID
        if votes[item_id] and is_dev_item == is_dev_split:
            # For a target such as "stand.n.v", the first tag keys the candidates and the last is its POS here.
            lemma, *tags = target.split(".")
            tokens = [token.translate(_REMOVE_MARKERS) for token in text.split(" ")]
            tokens[int(position)] = f"*{tokens[int(position)]}*"
            candidates, pos = candidates_by_target[f"{lemma}.{tags[0]}"], _POS_BY_TAG[tags[-1]]
            items.append(_LexsubItem(" ".join(tokens), lemma, pos, candidates, votes[item_id]))
    return items


def _score_substitute_ranking(model: Model, sentence: Sentence, item: _LexsubItem) -> float:
    """Return the GAP of the model's ranking of `item.candidates`. Out-of-vocabulary candidates rank last."""
    try:
        sentence = sentence.replace_target_lemma(item.lemma)
        scores = dict(model.substitutes(sentence, k=len(item.candidates), among=item.candidates))
    except PolyadError:
        return np.nan

    def get_score(word: str) -> float:
        lemma = model.lexicon.get_lemma(item.pos, model.lexicon.find(item.pos, word, word))
        return scores.get(lemma, -np.inf)

    ranking = sorted(item.candidates, key=get_score, reverse=True)
    gains = np.array([item.votes.get(word, 0.0) for word in ranking])
    return compute_gap(gains, np.array(list(item.votes.values())))


def _is_single_word(word: str) -> bool:
    return bool(word) and " " not in word and "-" not in word
