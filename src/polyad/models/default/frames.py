"""Frames: what kind of event a clause is.

They are a non-negative CP model of the corpus's clauses, p(s, v, o) = sum_z p(z) p(s | z) p(v | z) p(o | z).
Each p(word | z) is the word's frequency times a softmax of its meaning against the frame's key for that role.
"""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Floats, softmax

FRAME_ROLES = ("subject", "verb", "object")


class Frames(NamedTuple):
    axes: Floats  # (d, code): a meaning's leading components are all that the keys read
    keys: Floats  # (FRAME_ROLES, code, frames)
    normalisers: Floats  # (FRAME_ROLES, frames): the log of each softmax's denominator
    shares: Floats  # (frames,) p(z)

    def posteriors(self, codes: Floats, is_present: Array, temperature: float = 1.0) -> Floats:
        """(clauses, FRAME_ROLES, code), (clauses, FRAME_ROLES) -> (clauses, frames): p(z | the words present)."""
        present = is_present.astype(np.float32)
        keys = self.keys.reshape(-1, len(self.shares))
        scores = (codes * present[..., None]).reshape(len(codes), len(keys)) @ keys
        scores -= present @ self.normalisers
        scores += np.log(self.shares)
        scores /= np.float32(temperature)
        return softmax(scores)
