"""From parses to phrases, their contexts and the fitted functions."""

import numpy as np
import pytest
from parses import clause, conllu

import polyad
from polyad.corpus.inputs import open_corpus
from polyad.corpus.store import ReadOptions
from polyad.errors import InputError, SettingsError, TrainingError
from polyad.models.lexical.composition import unpack
from polyad.tensors import CPTensor
from polyad.training.lexical.count_vectors import Counting, count_phrase_contexts, count_vectors
from polyad.training.lexical.phrase_tables import Sampling, select_phrases
from polyad.training.lexical.prediction_vectors import build_labelled_text
from polyad.training.lexical.word_functions import Fitting, PhraseExamples, fit_functions
from polyad.training.run import Run, select_words
from polyad.training.settings import Vocabulary
from polyad.utils.parallel import Workers

STACKED = (
    "big/JJ/3/amod wild/JJ/3/amod dog/NN/4/nsubj chase/VBD/0/root cat/NN/4/obj today/RB/4/advmod ././4/punct"
)
WIDTH = 8


class Selected:
    def __init__(self, path, **sampling):
        self.run = Run(open_corpus(path, ReadOptions("ud"), Workers(1)), 0, Workers(1))
        self.corpus, vocabulary = self.run.numbered(1), Vocabulary(nouns=9, verbs=9, adjectives=9)
        nouns = select_words(self.corpus, "noun", 9, vocabulary)
        settings = Sampling(**{"least_count": 1, "least_noun_count": 1} | sampling)
        self.phrases = select_phrases(self.run, self.corpus, nouns, vocabulary, settings).phrases

    def spell(self, numbers):
        return " ".join(self.corpus.words["lemma"].gather(numbers))

    def names(self, kind):
        return [self.spell(phrase) for phrase in self.phrases[kind]]


@pytest.fixture
def train(sample_corpus, small_settings):
    return lambda changes, recipe="fried-count": polyad.train(
        sample_corpus, recipe, settings=small_settings(recipe) | changes
    )


@pytest.mark.parametrize(
    ("sampling", "objects", "reason"),
    [
        ({"least_count": 2}, ["cat", "fox"], "seen too seldom"),
        ({"most": 2}, ["cat", "fox"], "beyond a word's most frequent"),
        ({"least_noun_count": 2}, ["cat", "fox"], "with a pronoun, a name or a rare noun"),
    ],
)
def test_the_rarest_phrases_are_skipped_and_counted(write_file, sampling, objects, reason):
    selected = Selected(
        write_file(conllu(*(clause("dog", "chase", each) for each in "cat cat cat fox fox hen".split()))),
        **sampling,
    )
    assert selected.names("verb") == [f"chase dog {each}" for each in objects]
    assert selected.run.report[f"skipped: verb phrases {reason}"] == 1


def test_a_sentence_goes_in_once_and_once_more_for_each_phrase(write_file):
    selected = Selected(write_file(conllu(STACKED)))
    (text,) = selected.corpus.map(
        lambda shard: build_labelled_text(shard, list(selected.phrases.values()), (0,))
    )
    labels = [*selected.names("adjective"), *selected.names("verb"), None]
    sentences = np.split(text.words, text.starts[1:-1])
    assert sorted(text.labels) == [-1, 0, 1, 2]
    assert {
        labels[label]: selected.spell(words) for label, words in zip(text.labels, sentences, strict=True)
    } == {
        None: "big wild dog chase cat today",
        "big dog": "wild dog chase cat today",
        "wild dog": "big dog chase cat today",
        "chase dog cat": "big wild dog cat today",
    }


def test_counted_contexts_lack_a_pairs_words_and_a_triples_verb(write_file):
    selected, contexts = Selected(write_file(conllu(STACKED))), {}
    for kind, phrases in selected.phrases.items():
        counts = count_phrase_contexts(selected.corpus, phrases, np.arange(6)).toarray()
        contexts |= dict(
            zip(selected.names(kind), (selected.spell(np.flatnonzero(row)) for row in counts), strict=True)
        )
    assert contexts == {
        "big dog": "cat chase today wild",
        "wild dog": "big cat chase today",
        "chase dog cat": "big cat dog today wild",
    }


def test_a_word_is_its_own_context_on_request(write_file):
    corpus = Selected(write_file(conllu(clause("dog", "chase", "cat"), clause("cow", "eat", "hay")))).corpus
    for own, same in (False, False), (True, True):
        (vectors,) = count_vectors(corpus, [np.arange(6)], Counting(own_context=own), 0)
        cat, chase = vectors[:2]
        assert np.allclose(cat, chase, atol=1e-6) == same


def planted(ranks, counts, noise=0.0, alike=False):
    """PhraseExamples from a tensor for each word, and those tensors."""
    random = np.random.default_rng(0)
    nouns = random.standard_normal((200, WIDTH)).astype(np.float32)
    tensors = [
        CPTensor(np.linalg.qr(random.standard_normal((WIDTH, rank)))[0] for _ in range(3)) for rank in ranks
    ]
    tensors = tensors[:1] * len(ranks) if alike else tensors
    rows = [random.integers(len(nouns), size=(count, 2)) for count in counts]
    targets = np.vstack([tensor.apply(*nouns[own.T]) for tensor, own in zip(tensors, rows, strict=True)])
    targets = (targets + noise * random.standard_normal(targets.shape)).astype(np.float32)
    lemmas = [f"verb{number}" for number in range(len(ranks))]
    return PhraseExamples("verb", lemmas, np.cumsum([0, *counts]), np.vstack(rows), nouns, targets), tensors


def errors(examples, tensors, **settings):
    parameters, ranks, backoffs, _ = fit_functions(examples, Fitting(**settings), 0, Workers(2))
    *own, shared = unpack(parameters, ranks, (WIDTH,) * 3)
    fitted = [
        (tensor.dense() if tensor else 0) + (shared.dense() if backs_off else 0)
        for tensor, backs_off in zip(own, backoffs, strict=True)
    ]
    found = [
        np.linalg.norm(a - b.dense()) / np.linalg.norm(b.dense())
        for a, b in zip(fitted, tensors, strict=True)
    ]
    return np.array(found), ranks[:-1], backoffs


def test_automatic_ranks_beat_a_fixed_rank_of_the_same_size():
    examples, tensors = planted([1, 6, 2, 6], [900] * 4, noise=0.05)
    fixed, _, _ = errors(examples, tensors, rank=4)
    chosen, ranks, _ = errors(examples, tensors, rank="auto", budget_rank=4)
    assert ranks.sum() <= 16
    assert min(ranks[[1, 3]]) > 4 > max(ranks[[0, 2]])
    assert chosen.mean() < fixed.mean() / 2


def test_words_with_few_examples_get_what_the_others_share():
    examples, tensors = planted([2] * 4, [400, 400, 3, 0], noise=0.05, alike=True)
    together, _, backoffs = errors(examples, tensors, rank=2, backoff_below=10)
    alone, _, only_if_empty = errors(examples, tensors, rank=2, backoff_below=0)
    assert backoffs.tolist() == [False, False, True, True]
    assert only_if_empty.tolist() == [False, False, False, True]
    assert together.max() < 0.1 < alone[2]


def test_the_model_reports_the_words_that_backed_off(train):
    model = train({"fit.backoff_below": 20})
    backed_off = model.about["report"]["verbs that backed off"]
    assert "bite" in backed_off  # one scene's 16 triples, where "run" has two scenes' 32
    assert "run" not in backed_off
    assert model.explain("dog bites man")["functions"][0]["backed_off"]


def test_a_fit_that_diverges_names_its_word(train):
    diverging = {
        "fit.solver": "gradient",
        "fit.optimiser": "sgd",
        "fit.learning_rate": 1e6,
        "fit.backoff_below": 0,
    }
    with pytest.raises(TrainingError, match=r"The adjective '\w+' cannot be fitted.*not finite"):
        train(diverging)


@pytest.mark.parametrize(
    ("recipe", "changes"),
    [
        ("fried-count", {"fit.solver": "gradient", "fit.backoff_below": 0, "fit.rounds": 5}),
        ("fried-count", {"count.weighting": "ppmi", "count.normalise": False, "unit_length": False}),
        ("fried-count", {"vocabulary.adjectives": 0, "fit.rank": "auto", "fit.budget_rank": 3}),
        ("fried-count", {"composition": "add"}),
        ("fried-predict", {"skipgram.negatives": 5, "vocabulary.adjectives": 0}),
    ],
)
def test_other_settings_learn_the_sample_too(train, recipe, changes):
    scores = train(changes, recipe).similarities(
        ["dog bites man"] * 2, ["hound attacks person", "chef cooks pasta"]
    )
    assert scores.values[0] > scores.values[1]


def test_given_noun_vectors_are_used_and_missing_ones_reported(train, trained_model, write_file):
    own = trained_model("fried-count")
    vectors = own.composition.nouns @ np.random.default_rng(0).standard_normal((24, 30))
    given = dict(zip(own.lexicon.words["noun"], vectors, strict=True))
    path = write_file(
        "".join(f"{noun} {' '.join(map(str, row))}\n" for noun, row in given.items() if noun != "pony"),
        "glove.txt",
    )
    model = train({"noun_vectors": str(path)})
    assert model.encode("dog") == pytest.approx(given["dog"] / np.linalg.norm(given["dog"]), abs=1e-6)
    assert model.about["report"]["skipped: nouns that the vector file lacks"] == ["pony"]
    assert model.similarity("red car", "van") > model.similarity("red car", "soup")
    assert model.similarity("wild dog bites man", "hound attacks person") > model.similarity(
        "wild dog bites man", "chef cooks pasta"
    )


def test_a_stop_list_of_ones_own_removes_contexts(train, trained_model, write_file):
    nouns = trained_model("fried-count").lexicon.words["noun"]
    stopped = train(
        {"count.stop_words": str(write_file("\n".join(["the", "be", "by", "in", *nouns]), "stop.txt"))}
    )
    assert stopped.about["report"]["skipped: verb phrases with no context"] == 0
    assert not np.allclose(stopped.encode("dog"), trained_model("fried-count").encode("dog"), atol=0.01)


def test_mistakes_say_what_to_do(train, write_file):
    tagged = str(write_file("dog_NOUN 1 2\n", "vectors.txt"))
    with pytest.raises(InputError, match="none of the corpus's nouns"):
        train({"noun_vectors": tagged})
    with pytest.raises(SettingsError, match="noun_vectors needs"):
        train({"noun_vectors": tagged, "composition": "add"})
    with pytest.raises(TrainingError, match="lower the recipe's least counts"):
        train({"phrases.least_count": 5_000})
    with pytest.raises(SettingsError, match=r"fit\.rank"):
        train({"fit.rank": "best"})


def test_every_word_with_enough_examples_is_fitted(train):
    few = {"vocabulary.verbs": 2, "fit.rank": 2}
    assert len(train(few | {"phrases.enough_examples": 0}).lexicon.words["verb"]) == 2
    assert len(train(few | {"phrases.enough_examples": 5}).lexicon.words["verb"]) > 10


def test_pronouns_are_arguments_on_request(write_file):
    sentence = "she/PRP/2/nsubj feed/VBD/0/root hen/NN/2/obj today/RB/2/advmod"
    corpus = write_file(conllu(*[sentence, clause("fox", "chase", "hen"), clause("dog", "feed", "fox")] * 10))
    settings = {"phrases.least_noun_count": 1, "count.dimensions": 2, "fit.rank": 1}
    reports = [
        polyad.train(corpus, "fried-count", settings=settings | {"phrases.pronouns": each}).about["report"]
        for each in (False, True)
    ]
    assert [report["skipped: verb phrases with a pronoun, a name or a rare noun"] for report in reports] == [
        1,
        0,
    ]
