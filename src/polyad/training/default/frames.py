"""Learning frames, the kinds of event that `models/default/frames.py` describes, from the corpus's clauses.

Each step takes the posterior p(z | clause) for a batch, as EM does. The gradient for a frame's key is then the sum of
the words that the frame was given, less the sum of those that it expects, and Adam follows it.
"""

import numpy as np
from pydantic import Field

from polyad.arrays import Floats, Ints, find_top_k, unit_rows
from polyad.models.default.frames import FRAME_ROLES, Frames
from polyad.training.settings import Section

_BATCH = 2_048
_WORDS = 2_500  # the commonest in each role stand for all in its softmax
_SAMPLE = 20_000  # clauses from which the axes and the first keys are taken
_FIRST_LENGTH = 5.0  # of a key
_RATE = 0.15
_MOMENTUM_STEP, _SQUARES_STEP = 0.1, 0.01  # Adam's 1 - beta_1 and 1 - beta_2
_EPSILON = 1e-6
_SHARES_STEP = 0.1  # of the running mean that gives p(z)
_LEAST_SHARE = 1e-5
_CLAUSES_A_FRAME = 20  # at least; a small corpus gets fewer frames
_THINNED_FROM = 2e-4  # a verb with more than this share of the clauses is thinned
_WITH_ONE_NOUN = 0.3  # the share that is kept of the clauses that lack a subject or an object


class FrameSettings(Section):
    count: int = Field(ge=1, le=10_000)
    dimensions: int = Field(ge=1)
    steps: int = Field(ge=1)


def learn_frames(clauses: Ints, meanings: Floats, settings: FrameSettings, seed: int) -> tuple[Floats, ...]:
    """The fields of `Frames`, then each frame's (frames, d) meaning: the mean of its words, less that of all frames.

    `clauses` is (n, FRAME_ROLES) rows of `meanings`, with -1 for an absent noun.
    """
    rng = np.random.default_rng(seed)
    clauses = _thinned(clauses, rng)
    sample = clauses[rng.integers(len(clauses), size=_SAMPLE)]
    axes = _leading_axes(meanings[sample[sample >= 0]], settings.dimensions)
    codes = np.vstack([meanings @ axes, np.zeros_like(axes[:1])])  # the last row is for -1
    vocabularies = [_commonest(words) for words in clauses.T]
    count = min(settings.count, 1 + len(clauses) // _CLAUSES_A_FRAME)
    frames = _first_frames(sample, codes, axes, count)

    keys, shares = frames.keys, frames.shares  # both change in place
    momentum = np.zeros_like(keys)
    squares = np.zeros_like(keys[:, :1])  # one for each key, not for each coordinate
    for step in range(1, settings.steps + 1):
        expected = _expectations(frames, codes, codes, vocabularies)
        batch = clauses[rng.integers(len(clauses), size=min(_BATCH, len(clauses)))]
        is_present = batch >= 0
        posteriors = frames.posteriors(codes[batch], is_present)
        gradient = (codes[batch].reshape(len(batch), -1).T @ posteriors).reshape(keys.shape)
        gradient -= expected * (is_present.T @ posteriors)[:, None]

        momentum += _MOMENTUM_STEP * (gradient - momentum)
        squares += _SQUARES_STEP * ((gradient**2).mean(axis=1, keepdims=True) - squares)
        rate = _RATE * min(1, 2.05 - 2 * step / settings.steps)  # steady for half the steps, then falling
        spread = np.sqrt(squares / (1 - (1 - _SQUARES_STEP) ** step)) + _EPSILON
        keys += rate * momentum / (1 - (1 - _MOMENTUM_STEP) ** step) / spread
        shares += _SHARES_STEP * (posteriors.mean(axis=0) + _LEAST_SHARE - shares)
    events = _expectations(frames, codes, meanings, vocabularies).sum(axis=0).T
    return *frames, unit_rows(events - shares @ events)


def _thinned(clauses: Ints, rng: np.random.Generator) -> Ints:
    """Fewer clauses of the frequent verbs, and fewer with one noun, which would otherwise take most frames."""
    verbs = clauses[:, FRAME_ROLES.index("verb")]
    verb_shares = np.bincount(verbs)[verbs] / len(clauses)
    probabilities = np.sqrt(np.minimum(1, max(_THINNED_FROM, verb_shares.min()) / verb_shares))
    probabilities *= np.where((clauses >= 0).all(axis=1), 1, _WITH_ONE_NOUN)
    kept = rng.random(len(clauses)) < probabilities
    return clauses[kept] if kept.any() else clauses


def _leading_axes(rows: Floats, dimensions: int) -> Floats:
    """(n, d) -> (d, dimensions): the principal axes of the rows, without centring."""
    _, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))  # the weakest first
    return axes[:, ::-1][:, :dimensions].astype(np.float32)


def _first_frames(sample: Ints, codes: Floats, axes: Floats, count: int) -> Frames:
    """Each frame starts as one clause of the sample, with both its nouns if there are enough such."""
    lacks_noun = (sample < 0).any(axis=1)
    clauses = sample[np.argsort(lacks_noun, kind="stable")[:count]]
    keys = _FIRST_LENGTH * unit_rows(codes[clauses]).transpose(1, 2, 0).copy()  # (roles, code, frames)
    normalisers = np.zeros((len(FRAME_ROLES), len(clauses)), np.float32)
    return Frames(axes, keys, normalisers, np.full(len(clauses), 1 / len(clauses), np.float32))


def _commonest(words: Ints) -> tuple[Ints, Floats]:
    """Some words of one role, and their shares. A role that never occurs gets one word, which changes nothing."""
    counts = np.bincount(words[words >= 0] if (words >= 0).any() else [0])
    best = find_top_k(counts, min(_WORDS, int(np.count_nonzero(counts))))
    return best, (counts[best] / counts[best].sum()).astype(np.float32)


def _expectations(
    frames: Frames, codes: Floats, values: Floats, vocabularies: list[tuple[Ints, Floats]]
) -> Floats:
    """(FRAME_ROLES, d, frames): the mean of `values` under each p(word | z). Also brings the normalisers up to date."""
    means = []
    for role, (words, shares) in enumerate(vocabularies):
        scores = codes[words] @ frames.keys[role]
        peaks = scores.max(axis=0)
        probabilities = np.exp(scores - peaks) * shares[:, None]
        frames.normalisers[role] = np.log(probabilities.sum(axis=0)) + peaks
        means.append(values[words].T @ probabilities / probabilities.sum(axis=0))
    return np.array(means)
