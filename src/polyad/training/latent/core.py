"""The core tensor of the latent model, from the triples X and the nouns' factors W.

Verb v is the matrix G_v = W^T X_v W. The model keeps W and X, which are far smaller than all those matrices.
"""

import numpy as np

from polyad.arrays import Floats, Ints, split_into_slices
from polyad.models.latent.composition import Latent
from polyad.models.latent.verbs import ProjectedVerbs
from polyad.utils.parallel import Workers

_VERBS_PER_BLOCK = 64  # verbs whose matrices are held at once


def build_projected_verbs(triples: Ints, weights: Floats, nouns: Floats, verb_count: int) -> ProjectedVerbs:
    """Pack X and W: triples (n, 3) are (verb, subject, object), sorted; weights (n,); nouns W (m, k)."""
    verb, subject, object_ = triples[weights > 0].T.astype(np.int32, order="C")
    starts = np.searchsorted(verb, np.arange(verb_count + 1))
    return ProjectedVerbs(nouns, starts, subject, object_, weights[weights > 0].astype(np.float32))


def build_factored_model(verbs: ProjectedVerbs, workers: Workers) -> Latent:
    """Build the model that stores W and X, and each matrix's norm for ranking substitutes."""
    lengths = workers.local.map(
        lambda verb: np.linalg.norm(verbs.project(verb)), range(len(verbs.starts) - 1)
    )
    return Latent(
        verbs.nouns,
        starts=verbs.starts,
        subjects=verbs.subjects,
        objects=verbs.objects,
        weights=verbs.weights,
        lengths=np.array(list(lengths), np.float32),
    )


def build_mixture_model(verbs: ProjectedVerbs, mixtures: Floats, workers: Workers) -> Latent:
    """Project the verb mode too: core[r] = sum_v mixtures[v, r] G_v."""
    factors = verbs.nouns.shape[1]
    core = np.zeros((mixtures.shape[1], factors, factors), np.float32)
    for block in split_into_slices(len(mixtures), _VERBS_PER_BLOCK):
        matrices = list(workers.local.map(verbs.project, range(block.start, block.stop)))
        core += np.tensordot(mixtures[block], np.stack(matrices), (0, 0))
    return Latent(verbs.nouns, core=core, mixtures=mixtures)
