import doctest
import subprocess
import sys

import numpy as np
import pytest
import tensorly
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from polyad import tensors
from polyad.errors import InputError, UnsupportedError
from polyad.tensors import CPTensor, DenseTensor

shapes = st.lists(st.integers(1, 7), min_size=2, max_size=4, unique=True)
deterministic = settings(max_examples=30, deadline=None, derandomize=True, database=None)


def make_random_tensor(shape, rank):
    rng = np.random.default_rng(0)
    return CPTensor(rng.standard_normal((size, rank)) for size in shape)


@deterministic
@given(shapes, st.integers(1, 9))
def test_dense_matches_tensorly(shape, rank):
    tensor = make_random_tensor(shape, rank)
    assert_allclose(tensor.dense(), tensorly.cp_to_tensor((None, list(tensor.factors))), atol=1e-10)
    assert_allclose(DenseTensor(tensor.dense()).factored().dense(), tensor.dense(), atol=1e-10)
    assert (tensor.shape, tensor.rank, tensor.parameter_count) == (tuple(shape), rank, rank * sum(shape))


@deterministic
@given(shapes, st.integers(1, 9))
def test_apply_matches_dense_contraction(shape, rank):
    factored = make_random_tensor(shape, rank)
    batches = [np.random.default_rng(size).standard_normal((3, size)) for size in shape[1:]]
    vectors = [batch[1] for batch in batches]
    expected = factored.dense()
    for vector in reversed(vectors):
        expected = expected @ vector
    for tensor in factored, DenseTensor(factored.dense()):
        assert_allclose(tensor.apply(*vectors), expected, atol=1e-10)
        assert_allclose(tensor.apply(*batches)[1], expected, atol=1e-10)
        assert_allclose(tensor.apply(batches[0], *vectors[1:])[1], expected, atol=1e-10)
        assert tensor.apply(*(batch[:0] for batch in batches)).shape == (0, shape[0])
        for axis, vector in enumerate(vectors, 1):
            remaining = vectors[: axis - 1] + vectors[axis:]
            assert_allclose(tensor.partial(axis, vector).apply(*remaining), expected, atol=1e-10)


def test_addition_sums_entries():
    a, b = make_random_tensor((2, 3, 4), 2), make_random_tensor((2, 3, 4), 5)
    assert_allclose((a + b).dense(), a.dense() + b.dense())


def test_huge_tensor_applies_without_densifying():
    tensor = make_random_tensor((1000,) * 4, 2)
    assert tensor.apply(*np.ones((3, 1000))).shape == (1000,)
    with pytest.raises(UnsupportedError, match="1,000,000,000,000 entries"):
        tensor.dense()


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda tensor: CPTensor([]), "one rank"),
        (lambda tensor: CPTensor([np.ones((2, 3)), np.ones((2, 4))]), "one rank"),
        (lambda tensor: DenseTensor(np.ones((2, 0))), "one entry"),
        (lambda tensor: tensor.apply(np.ones(3)), "takes 2 arguments"),
        (lambda tensor: tensor.apply(np.ones(4), np.ones(3)), "Argument 1 must have shape"),
        (lambda tensor: tensor.apply(np.ones((2, 3)), np.ones((5, 4))), "same number of rows"),
        (lambda tensor: tensor.partial(3, np.ones(4)), "from 0 to 2"),
        (lambda tensor: tensor.partial(1, np.ones(4)), "Axis 1 takes"),
        (lambda tensor: tensor + make_random_tensor((2, 3), 1), "Cannot add"),
    ],
)
def test_invalid_shapes_raise(invalid_call, message):
    with pytest.raises(InputError, match=message):
        invalid_call(make_random_tensor((2, 3, 4), 2))


def test_import_skips_solvers():
    code = "import sys, polyad.tensors; print({'scipy', 'numba', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


# Backoff and Fit are only returned, and Tensor is abstract, so they have no example.
@pytest.mark.parametrize("name", sorted(set(tensors.__all__) - {"Backoff", "Fit", "Tensor"}))
def test_docstring_examples(name):
    results = [
        doctest.DocTestRunner().run(test) for test in doctest.DocTestFinder().find(getattr(tensors, name))
    ]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
