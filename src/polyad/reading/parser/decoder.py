"""Decode the network's logits into tags, heads, labels and confidence."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Floats, Ints
from polyad.reading.parser.labels import HINTS, LABELS, ROOT, TAGS, UPOS_BY_POS, map_tags_to_pos
from polyad.reading.parser.network import Packing, Scorer
from polyad.reading.parser.spanning_tree import MASKED_SCORE, find_spanning_trees

# Labels of the predicate and its arguments.
CORE_LABELS = ("root", "nsubj", "nsubjpass", "dobj", "dative", "agent", "attr", "acomp")
IS_CORE = np.isin(LABELS, CORE_LABELS)
_IS_TENSED = np.isin(TAGS, ["VBD", "VBP", "VBZ"])
_IS_ADNOMINAL = np.isin(LABELS, ["amod", "compound", "det", "nummod", "poss"])
_IS_NOMINAL = np.isin(LABELS, ["nsubj", "nsubjpass", "dobj", "dative", "pobj"])
_NOUN, _VERB, _RELCL = list(UPOS_BY_POS).index("noun"), list(UPOS_BY_POS).index("verb"), LABELS.index("relcl")
_UNIQUE_LABEL_GROUPS = [
    np.isin(LABELS, is_in_group) for is_in_group in (["nsubj", "nsubjpass"], ["dobj"], ["dative"])
]
FIRST_POS_HINT, FIRST_LABEL_HINT = HINTS.index("noun"), HINTS.index("root")
_FIRST_HEAD_HINT = HINTS.index("noun head")
EVIDENCE_TERMS = 4


class Decoded(NamedTuple):
    """Tokens are in the order of their `Packing`."""

    tag: Ints
    label: Ints
    head: Ints  # an offset
    second_best_hint: Ints  # the hint that forces the token's second most likely role
    second_best_probability: Floats
    evidence: Floats  # (sentences, EVIDENCE_TERMS): the input of `compute_confidence`


def compute_confidence(evidence: Floats, calibration: Floats) -> Floats:
    """Return the (sentences,) output of a logistic regression that was fitted on held-out sentences."""
    probabilities: Floats = 0.5 + 0.5 * np.tanh(
        0.5 * (evidence @ calibration)
    )  # the sigmoid, without overflow
    return probabilities


def decode(scorer: Scorer, states: Floats, packing: Packing, hints: Ints) -> Decoded:
    """Decode `states`, enforcing the (tokens,) `hints` that the network also received as input."""
    sentence, tokens = packing.sentence, np.arange(len(states))
    scores = scorer.compute_logits(states, packing)
    roots, heads, head_probs = _select_heads(scores.arcs, packing, hints)
    is_root, head_indexes = heads == packing.position, packing.get_index(sentence, heads)
    tags = _select_tags(scores.tags, hints, is_root)

    label_scores = scorer.score_labels(scores, head_indexes)
    label_scores[np.ix_(_IS_TENSED[tags[head_indexes]], _IS_ADNOMINAL)] = MASKED_SCORE
    label_scores[:, ROOT] = np.where(is_root, -MASKED_SCORE, MASKED_SCORE)
    label_probs = compute_softmax(label_scores)
    labels = _select_labels(label_probs, head_indexes)
    is_hinted = (hints > FIRST_LABEL_HINT + ROOT) & ~is_root
    labels[is_hinted] = hints[is_hinted] - FIRST_LABEL_HINT
    _correct_tags(tags, labels, scores.tags, hints)

    # Three probabilities per token: of its role in the main clause, its role in any clause, and its arc.
    # A token outside the main clause is correct unless it is a missed argument of the root.
    role_probs = compute_softmax(scores.roles)
    arc_prob = head_probs[tokens, heads] * label_probs[tokens, labels]
    is_core, core_prob = IS_CORE[labels], role_probs @ IS_CORE.astype(np.float32)
    stray_prob = head_probs[tokens, roots[sentence]] * core_prob
    main_prob = np.where(is_core & (heads == roots[sentence]), arc_prob, 1 - stray_prob)
    is_same_pos = map_tags_to_pos() == map_tags_to_pos()[tags[is_root], None]
    main_prob[is_root] *= (compute_softmax(scores.tags[is_root]) * is_same_pos).sum(axis=1)
    role_prob = np.where(is_core, role_probs[tokens, labels], 1 - core_prob)
    evidence = _compute_evidence([main_prob, role_prob, arc_prob], sentence)

    # The second-best role of a token without a core role must be a core role.
    role_probs[tokens, labels] = 0
    role_probs[~is_core] *= IS_CORE
    second_best = role_probs.argmax(axis=1)
    offsets = heads - packing.position
    second_best_probs = role_probs[tokens, second_best]
    return Decoded(tags, labels, offsets, second_best + FIRST_LABEL_HINT, second_best_probs, evidence)


def _compute_evidence(probabilities: list[Floats], sentence: Ints) -> Floats:
    """Map three (tokens,) arrays to (sentences, EVIDENCE_TERMS): each one's log summed surprisal, and 1."""
    surprisals = [np.bincount(sentence, -np.log(values.clip(1e-6, 1))) for values in probabilities]
    logs = [np.log(values + 1e-3) for values in surprisals]
    return np.column_stack([*logs, np.ones(len(logs[0]))])


def _select_heads(arcs: Floats, packing: Packing, hints: Ints) -> tuple[Ints, Ints, Floats]:
    """Return each sentence's root position, each token's head position, and (tokens, longest) head probabilities."""
    arcs = np.where(packing.is_token[:, None, :], arcs, np.float32(MASKED_SCORE))
    probabilities = compute_softmax(arcs[packing.sentence, packing.position])
    # The root has the highest priority: hinted as root (4), else the most likely (2 to 3),
    # else hinted with another label (1). Padding has 0.
    root_priority = 2 + probabilities[np.arange(len(probabilities)), packing.position]
    root_priority[hints >= FIRST_LABEL_HINT] = 1
    root_priority[hints == FIRST_LABEL_HINT + ROOT] = 4
    roots = packing.pad(root_priority).argmax(axis=1)
    heads = find_spanning_trees(arcs, roots, packing.is_token)
    return roots, heads[packing.sentence, packing.position], probabilities


def _correct_tags(tags: Ints, labels: Ints, scores: Floats, hints: Ints) -> None:
    """Retag in place, unless hinted: an argument cannot be a tensed verb, nor a relative clause a noun."""
    is_free = (hints < FIRST_POS_HINT) | (hints >= FIRST_LABEL_HINT)
    to_noun = is_free & _IS_NOMINAL[labels] & _IS_TENSED[tags]
    to_verb = is_free & (labels == _RELCL) & (map_tags_to_pos()[tags] == _NOUN)
    for pos_id, is_wrong in ((_NOUN, to_noun), (_VERB, to_verb)):
        tags[is_wrong] = np.where(map_tags_to_pos() == pos_id, scores[is_wrong], MASKED_SCORE).argmax(axis=1)


def _select_labels(probabilities: Floats, heads: Ints) -> Ints:
    """Select labels with at most one subject, object and recipient per head; the worst alternative keeps it."""
    labels: Ints = probabilities.argmax(axis=1)
    for is_in_group in _UNIQUE_LABEL_GROUPS:
        candidates = np.flatnonzero(is_in_group[labels])
        candidates = candidates[np.bincount(heads[candidates])[heads[candidates]] > 1]
        if len(candidates):
            alternatives = probabilities[candidates] * ~is_in_group
            order = np.lexsort((alternatives.max(axis=1), heads[candidates]))
            relabeled = order[1:][np.diff(heads[candidates[order]]) == 0]
            labels[candidates[relabeled]] = alternatives[relabeled].argmax(axis=1)
    return labels


def _select_tags(scores: Floats, hints: Ints, is_root: Array) -> Ints:
    """Select each token's best tag, within its hinted POS if it has one."""
    tags: Ints = scores.argmax(axis=1)
    pos_ids = np.where(is_root & (hints < FIRST_POS_HINT), hints - _FIRST_HEAD_HINT, hints - FIRST_POS_HINT)
    hinted_tokens = np.flatnonzero((pos_ids >= 0) & (pos_ids < len(UPOS_BY_POS)))
    is_allowed = map_tags_to_pos() == pos_ids[hinted_tokens, None]
    tags[hinted_tokens] = np.where(is_allowed, scores[hinted_tokens], MASKED_SCORE).argmax(axis=1)
    return tags


def compute_softmax(scores: Floats) -> Floats:
    """Apply softmax to each row, with a floor that avoids slow subnormal float32 values."""
    # On short rows, argmax and a product with ones are faster than max and sum.
    probabilities = scores - np.take_along_axis(scores, scores.argmax(axis=1)[:, None], axis=1)
    np.exp(np.maximum(probabilities, -30, out=probabilities), out=probabilities)
    probabilities /= (probabilities @ np.ones(probabilities.shape[1], np.float32))[:, None]
    return probabilities
