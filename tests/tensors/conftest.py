import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from polyad.tensors import CPTensor


@pytest.fixture(autouse=True, scope="module")
def single_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def make_planted_problem():
    """Return a function that makes a tensor with orthonormal factors, and examples of it."""

    def make_problem(shape, rank, count=400, noise=0.0, seed=0, dtype=np.float32):
        rng = np.random.default_rng(seed)
        tensor = CPTensor(np.linalg.qr(rng.standard_normal((size, rank)))[0] for size in shape)
        arguments = [rng.standard_normal((count, size)).astype(dtype) for size in shape[1:]]
        targets = tensor.apply(*arguments) + noise * rng.standard_normal((count, shape[0]))
        return tensor, arguments, targets.astype(dtype)

    return make_problem
