"""Run the network on many sentences, in batches of similar length."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from polyad.arrays import Floats, Ints
from polyad.reading.parser.decoder import EVIDENCE_TERMS, compute_confidence, decode
from polyad.reading.parser.network import LAYER_COUNT, MAX_EARLY_EXIT_TOKENS, Network, Packing, Scorer

# From this token count, Numba and threads outweigh their startup cost.
MIN_COMPILED_TOKENS = 15_000
_BATCH_TOKENS = 2_048
_EARLY_EXIT_CONFIDENCE = 0.9


@dataclass(frozen=True, eq=False)
class InferenceResult:
    """The fields of `Decoded` for all tokens and sentences, in the order of the text."""

    tag: Ints
    label: Ints
    head: Ints
    second_best_hint: Ints
    second_best_probability: Floats
    evidence: Floats
    confidence: Floats


def run_inference(
    network: Network,
    words: list[str],
    form: Ints,
    starts: Ints,
    hints: Ints,
    *,
    workers: int | None = None,
    confidence_threshold: float = _EARLY_EXIT_CONFIDENCE,
) -> InferenceResult:
    """Tag and parse all sentences.

    Args:
        form, hints: (tokens,) indexes into `words` and HINTS.
        starts: (sentences + 1,) token offsets.
        confidence_threshold: the minimum confidence at which a short phrase exits after the first layer.
    """
    vectors, lengths = network.embed(words), np.diff(starts)
    result = InferenceResult(
        tag=np.zeros(len(form), np.int64),
        label=np.zeros(len(form), np.int64),
        head=np.zeros(len(form), np.int64),
        second_best_hint=np.zeros(len(form), np.int64),
        second_best_probability=np.zeros(len(form)),
        evidence=np.zeros((len(lengths), EVIDENCE_TERMS)),
        confidence=np.full(len(lengths), -1.0),  # not parsed yet
    )
    run_all = _run_sequentially
    if len(form) >= MIN_COMPILED_TOKENS:
        from polyad.reading.parser.lstm_kernel import compile_layers

        network, run_all = compile_layers(network), partial(_run_in_threads, workers)

    def run_batch(scorer: Scorer, depth: int, sentences: Ints) -> None:
        packing = Packing(lengths[sentences])
        indexes = starts[sentences][packing.sentence] + packing.position
        inputs = vectors[form[indexes]]
        if hints[indexes].any():
            inputs += network.hints[hints[indexes]]
        decoded = decode(scorer, network.compute_states(inputs, packing, depth), packing, hints[indexes])
        result.tag[indexes] = decoded.tag
        result.label[indexes] = decoded.label
        result.head[indexes] = decoded.head
        result.second_best_hint[indexes] = decoded.second_best_hint
        result.second_best_probability[indexes] = decoded.second_best_probability
        result.evidence[sentences] = decoded.evidence
        result.confidence[sentences] = compute_confidence(decoded.evidence, scorer.calibration)

    short_sentences = np.flatnonzero(lengths <= MAX_EARLY_EXIT_TOKENS)
    run_all(partial(run_batch, network.early, 1), _iter_batches(short_sentences, lengths))
    pending_sentences = np.flatnonzero(result.confidence < confidence_threshold)
    run_all(partial(run_batch, network.final, LAYER_COUNT), _iter_batches(pending_sentences, lengths))
    return result


def _run_sequentially(function: Callable[[Ints], None], batches: Iterator[Ints]) -> None:
    for batch in batches:
        function(batch)


def _run_in_threads(workers: int | None, function: Callable[[Ints], None], batches: Iterator[Ints]) -> None:
    from threadpoolctl import threadpool_limits

    from polyad.utils.parallel import Workers

    with threadpool_limits(1, "blas"):
        Workers(workers).run(function, batches)


def _iter_batches(sentences: Ints, lengths: Ints) -> Iterator[Ints]:
    """Yield batches of `sentences` of similar length, longest first."""
    sentences = sentences[np.argsort(-lengths[sentences], kind="stable")]
    while len(sentences):
        size = _BATCH_TOKENS // lengths[sentences[0]]
        yield sentences[:size]
        sentences = sentences[size:]
