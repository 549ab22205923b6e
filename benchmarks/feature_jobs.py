"""The jobs that features.py times: each as a command, as a call, and as a peer does it."""

import atexit
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import feature_peers as peers
from feature_inputs import Inputs

import polyad

ENCODER, READER = "MiniLM", "`conllu`, reading only"


class Step(NamedTuple):
    """`setup` takes the inputs, and returns what is timed. That does 1 / `scale` of the job."""

    setup: Callable
    scale: float = 1


class Job(NamedTuple):
    """OUT in a command is an empty directory. `call` is like a step's `setup`, and the `steps` are the peer's."""

    name: str
    inputs: Inputs
    command: Sequence[object] = ()
    call: Callable | None = None
    peer: str = ""
    steps: Sequence[Step] = ()
    has_ratio: bool = True  # only against the same job, or a named part of it
    cache: Path | None = None


def iter_jobs(work: Path, data: Path | None) -> Iterator[Job]:
    small, large = Inputs(work / "small"), Inputs(work / "large")
    for group in iter_corpus_jobs, iter_training_jobs, iter_search_jobs, iter_study_jobs, iter_table_jobs:
        for pair in zip(group(small), group(large), strict=True):
            yield from pair
    yield from iter_matcher_jobs(small)
    yield from iter_sentence_jobs(small)
    yield from iter_batch_jobs(large)
    yield from iter_query_jobs(large)
    yield from iter_explorer_jobs(large)
    if data:
        call = wrap_model_call(lambda model, _: polyad.evaluate(model, data=data))
        yield Job("`evaluate`, the standard benchmarks", large, ["evaluate", "--data", data], call)


def wrap_call(call: Callable[[Path], object], cache: Path | None = None) -> Callable:
    """Return the setup of a call that loads nothing and takes an empty directory."""

    def run_timed(output_directory: Path) -> None:
        os.environ["POLYAD_CACHE"] = str(cache or output_directory)
        call(output_directory)

    return lambda _: run_timed


def wrap_model_call(call: Callable[[object, Path], object], cache: Path | None = None) -> Callable:
    """Return the setup of a call whose first argument is the bundled model."""

    def prepare(inputs: Inputs) -> Callable:
        model = polyad.load()
        return wrap_call(lambda output_directory: call(model, output_directory), cache)(inputs)

    return prepare


def iter_corpus_jobs(inputs: Inputs) -> Iterator[Job]:
    size, text, parses = inputs.name, inputs / "text.jsonl", inputs / "parses"
    spacy = Step(peers.prepare_spacy_pipe, peers.get_sample_stride(inputs))
    reading = [Step(peers.prepare_conllu_reading, peers.get_sample_stride(inputs))]
    call = wrap_call(lambda output_directory: polyad.parse(text, output_directory / "parses"))
    yield Job(f"`parse`, {size}", inputs, ["parse", text, "-o", "OUT/parses"], call, "spaCy", [spacy])
    call = wrap_call(lambda output_directory: polyad.index(parses, output_directory / "store"))
    yield Job(f"`index`, {size}", inputs, ["index", parses, "-o", "OUT/store"], call, READER, reading)
    call = wrap_call(lambda _: polyad.events(parses))
    yield Job(f"`events`, {size}", inputs, ["events", parses, "--json"], call, READER, reading)
    command = ["train", text, "-o", "OUT/model"]
    call = wrap_call(lambda output_directory: polyad.train(text).save(output_directory / "model"))
    steps = [spacy, Step(peers.prepare_gensim_pass, count_default_epochs(inputs))]
    yield Job(f"`train` from raw text, {size}", inputs, command, call, "spaCy, then gensim", steps)


def count_default_epochs(inputs: Inputs) -> int:
    """Return the skip-gram epochs, which the default recipe multiplies by up to six on a small corpus."""
    recipe = peers.read_default_recipe()
    return round(recipe["meanings"]["passes"] * min(max(recipe["enough_tokens"] / inputs.tokens, 1), 6))


def iter_training_jobs(inputs: Inputs) -> Iterator[Job]:
    """Yield jobs with no peer. skipgram.py, nmf.py and solvers.py compare their stages with peers."""
    parses, size = inputs / "parses", inputs.name
    command = ["train", parses, "-o", "OUT/model"]
    call = wrap_call(
        lambda output_directory: polyad.train(parses, from_model="english").save(output_directory / "model")
    )
    yield Job(f"`train --from english`, {size}", inputs, [*command, "--from", "english"], call)
    for recipe in "fried-count", "fried-predict", "van-de-cruys", "additive":
        call = wrap_call(
            lambda output_directory, recipe=recipe: polyad.train(parses, recipe).save(
                output_directory / "model"
            )
        )
        yield Job(f"`train`, `{recipe}`, {size}", inputs, [*command, "--recipe", recipe], call)


def build_search_job(inputs: Inputs, cache: Path | None) -> tuple[list, Callable]:
    def call(model, _):
        from polyad.search import search

        search(inputs / "store", subject="bank", verb="raise", model=model).table(20)

    return ["search", inputs / "store", "--subject", "bank", "--verb", "raise"], wrap_model_call(call, cache)


def iter_search_jobs(inputs: Inputs) -> Iterator[Job]:
    warm_cache = inputs / "cache"
    yield Job(f"first `search`, {inputs.name}", inputs, *build_search_job(inputs, None))
    grep = {"peer": "`zgrep` for the verb", "steps": [Step(peers.prepare_zgrep)], "has_ratio": False}
    yield Job(
        f"later `search`, {inputs.name}",
        inputs,
        *build_search_job(inputs, warm_cache),
        cache=warm_cache,
        **grep,
    )


def iter_matcher_jobs(inputs: Inputs) -> Iterator[Job]:
    matcher = "spaCy's `DependencyMatcher`", [Step(peers.prepare_dependency_matcher)]
    yield Job(f"first `search`, {inputs.name}, again", inputs, *build_search_job(inputs, None), *matcher)


def iter_study_jobs(inputs: Inputs) -> Iterator[Job]:
    store, warm_cache = inputs / "store", inputs / "cache"
    for name, words in ("profile", ["man"]), ("contrast", []), ("narratives", []), ("shift", ["run"]):
        call = wrap_call(
            lambda _, n=name, w=words: getattr(polyad, n)(store, *w, by="source").table(20), warm_cache
        )
        command = [name, store, *words, "--by", "source"]
        yield Job(f"`{' '.join([name, *words])}`, {inputs.name}", inputs, command, call, cache=warm_cache)


def iter_table_jobs(inputs: Inputs) -> Iterator[Job]:
    def build_score_call(name: str, **options) -> Callable:
        def call(model, output_directory):
            from polyad.workflows.stimuli.scoring import score_file

            score_file(inputs / name, output_directory / "scores.csv", model, **options)

        return wrap_model_call(call)

    def run_match(model, _):
        import polars as pl

        polyad.match(pl.read_csv(inputs / "items.csv"), "condition", measures, 10, model=model)

    def run_export(model, output_directory):
        from polyad.interop.export import export

        export(model, "word2vec", output_directory / "vectors", kind=pos)

    rows, pairs, output = inputs.size.sentences, inputs.size.phrases, ["-o", "OUT/scores.csv"]
    sample = min(pairs, peers.SAMPLE)
    command = ["score", inputs / "pairs.csv", "--measure", "similarity", *output]
    call, steps = (
        build_score_call("pairs.csv", measures=["similarity"]),
        [Step(peers.prepare_encoder(sample), pairs / sample)],
    )
    yield Job(f"`score`, {pairs:,} pairs of phrases", inputs, command, call, ENCODER, steps)

    command = ["score", inputs / "items.csv", *output]
    call, steps = (
        build_score_call("items.csv", by_word=True),
        [Step(peers.prepare_surprisals, rows / peers.LANGUAGE_MODEL_SAMPLE)],
    )
    name = f"`score --by-word`, {rows:,} sentences"
    yield Job(name, inputs, [*command, "--by-word"], call, "DistilGPT2", steps)
    summary = ["--condition", "condition", "--item", "item"]
    yield Job(f"`score --condition`, {rows:,} sentences", inputs, [*command, *summary])
    command = ["score", inputs / "targets.csv", *output]
    yield Job(f"`score`, {rows:,} target words", inputs, command, build_score_call("targets.csv"))

    measures = ["frequency", "length", "plausibility"]
    command = [
        "match",
        inputs / "items.csv",
        "--condition",
        "condition",
        "--on",
        *measures,
        "-n",
        10,
        *output,
    ]
    yield Job(f"`match`, a pool of {rows:,}", inputs, command, wrap_model_call(run_match))

    call = wrap_model_call(lambda model, _: polyad.evaluate(model, inputs / "ratings.csv"))
    steps = [Step(peers.prepare_encoder_and_bootstrap, max(1, 2 * rows / peers.SAMPLE))]
    command = ["evaluate", inputs / "ratings.csv"]
    yield Job(f"`evaluate`, {rows:,} pairs", inputs, command, call, f"{ENCODER}, SciPy", steps)

    pos = "adverb" if inputs.name == "small" else None
    command = ["export", "--to", "word2vec", "-o", "OUT/vectors", *(["--kind", pos] if pos else [])]
    name, steps = f"`export`, all {pos or 'word'}s as text", [Step(peers.prepare_gensim_saving)]
    yield Job(name, inputs, command, wrap_model_call(run_export), "gensim", steps)


def iter_sentence_jobs(inputs: Inputs) -> Iterator[Job]:
    """Yield jobs on all sentences of the text, of any length."""
    texts, parses = inputs.read_all_sentences(), inputs / "parses"
    count, encoder = len(texts), [Step(peers.prepare_encoder_of_sentences, len(texts) / peers.SAMPLE)]
    call = wrap_model_call(lambda model, _: model.encodings(polyad.sentences(parses)))
    yield Job(f"read and encode {count:,} parsed sentences", inputs, (), call, ENCODER, encoder)
    name, call = f"encode their {count:,} texts", wrap_model_call(lambda model, _: model.encodings(texts))
    yield Job(name, inputs, (), call, ENCODER, encoder)
    yield Job(f"{name}, again", inputs, (), call, "model2vec", [Step(peers.prepare_static_sentences)])
    sample_texts = inputs.read_lines("sentences.txt")
    call = wrap_model_call(lambda model, _: [model.encodings([text]) for text in sample_texts])
    yield Job(
        f"encode {len(sample_texts)} of them singly",
        inputs,
        (),
        call,
        ENCODER,
        [Step(peers.prepare_single_sentences)],
    )


def iter_batch_jobs(inputs: Inputs) -> Iterator[Job]:
    phrases, among = inputs.read_lines("phrases.txt"), inputs.read_lines("sentences.txt")
    count = len(phrases)
    command = ["export", "--to", "numpy", "--phrases", inputs / "phrases.txt", "-o", "OUT/vectors"]
    name, call = f"encode {count:,} phrases", wrap_model_call(lambda model, _: model.encodings(phrases))
    yield Job(
        name,
        inputs,
        command,
        call,
        ENCODER,
        [Step(peers.prepare_encoder(peers.SAMPLE), count / peers.SAMPLE)],
    )
    yield Job(
        f"{name}, again", inputs, command, call, "model2vec", [Step(peers.prepare_static_encoder(count))]
    )

    command = ["score", inputs / "pairs.csv", "--measure", "plausibility", "--column", "sentence2="]
    call = wrap_model_call(lambda model, _: model.plausibilities(phrases))
    steps = [
        Step(peers.prepare_language_model(peers.LANGUAGE_MODEL_SAMPLE), count / peers.LANGUAGE_MODEL_SAMPLE)
    ]
    name = f"plausibility of {count:,} phrases"
    yield Job(name, inputs, [*command, "-o", "OUT/scores.csv"], call, "DistilGPT2", steps)

    command = ["neighbours", "bank raises rates", "--among", inputs / "sentences.txt"]
    call = wrap_model_call(lambda model, _: model.neighbours("bank raises rates", among))
    steps = [Step(peers.prepare_encoder_of_sentences, len(among) / peers.SAMPLE)]
    yield Job(f"`neighbours` among {len(among):,} sentences", inputs, command, call, ENCODER, steps)


def iter_query_jobs(inputs: Inputs) -> Iterator[Job]:
    first, second, *_ = clauses = inputs.read_lines("clauses.txt")
    clause_cycle = cycle(clauses)  # no phrase is asked about twice in a row

    def build_query_call(name: str, *arguments: str) -> Callable:
        return wrap_model_call(lambda model, _: getattr(model, name)(next(clause_cycle), *arguments))

    loading = wrap_call(lambda _: polyad.load())
    yield Job(
        "load the bundled model", inputs, ["info"], loading, ENCODER, [Step(peers.prepare_encoder_loading)]
    )
    command = ["similarity", first, second]
    call = wrap_model_call(lambda model, _: model.similarity(next(clause_cycle), next(clause_cycle)))
    yield Job("`similarity`", inputs, command, call, ENCODER, [Step(peers.prepare_encoder(2))])
    yield Job(
        "`similarity`, again", inputs, command, call, "model2vec", [Step(peers.prepare_static_encoder(2))]
    )
    steps = [Step(peers.prepare_language_model(1))]
    yield Job(
        "`plausibility`",
        inputs,
        ["plausibility", first],
        build_query_call("plausibility"),
        "DistilGPT2",
        steps,
    )
    masked = "DistilBERT", [Step(peers.prepare_masked_model)]
    yield Job("`substitutes`", inputs, ["substitutes", first], build_query_call("substitutes"), *masked)
    command = ["fillers", first, "--role", "object"]
    yield Job("`fillers`", inputs, command, build_query_call("fillers", "object"), *masked)
    for name in "senses", "neighbours", "explain":
        yield Job(f"`{name}`", inputs, [name, first], build_query_call(name))
    latent = inputs.directory.parent / "latent"
    call = wrap_call(lambda _: polyad.load(latent).factors())
    yield Job("load a `van-de-cruys` model, and `factors`", inputs, ["factors", "-m", latent], call)


def iter_explorer_jobs(inputs: Inputs) -> Iterator[Job]:
    def build_request_call(page: str, query: Callable[[str], dict[str, str]]) -> Callable:
        def prepare(_):
            from urllib.request import ProxyHandler, build_opener

            command = [sys.executable, "-m", "polyad", "explore", inputs / "store"]
            cache = {"POLYAD_CACHE": str(inputs / "cache")}
            server = subprocess.Popen(command, env=os.environ | cache, stdout=subprocess.PIPE, text=True)
            atexit.register(lambda: (server.kill(), server.wait()))
            address, clauses = server.stdout.readline().strip(), cycle(inputs.read_lines("clauses.txt"))
            browser = build_opener(ProxyHandler({}))
            return lambda _: browser.open(f"{address}{page}?{urlencode(query(next(clauses)))}").read()

        return prepare

    for name, page, query in (
        ("a phrase", "", lambda clause: {"q": clause}),
        ("two compared", "compare", lambda clause: {"a": clause, "b": "bank raise rate"}),
        ("a verb's senses", "senses", lambda clause: {"verb": clause.split()[1]}),
        ("a search, large", "search", lambda clause: {"verb": clause.split()[1]}),
    ):
        yield Job(f"explorer: {name}", inputs, (), build_request_call(page, query))
