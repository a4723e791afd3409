import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigenview import Eigenspace

SOLVERS = ("gram", "svd", "iterative")


def decaying(samples, length, power=1.0, seed=0):
    random = np.random.default_rng(seed)
    rank = min(samples, length)
    turn = np.linalg.qr(random.normal(size=(length, rank)))[0].T
    return random.normal(size=(samples, rank)) * np.arange(1.0, rank + 1) ** -power @ turn + 0.1


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shape", [(30, 200), (200, 30), (80, 80)])
def test_agrees_with_the_covariance_matrix(solver, shape):
    vectors = decaying(*shape)
    values, directions = np.linalg.eigh(np.cov(vectors.T))
    space = Eigenspace.fit(vectors, 5, solver=solver)
    assert_allclose(space.variances, values[::-1][:5], rtol=1e-3)
    assert_allclose(np.abs(space.basis @ directions[:, ::-1][:, :5]), np.eye(5), atol=0.02)
    assert_allclose(space.project(vectors).var(axis=0, ddof=1), space.variances, rtol=1e-3)


@pytest.mark.parametrize("power", [0, 0.1, 0.25, 0.5, 1, 3])
@pytest.mark.parametrize("offset", [0, 50])
def test_iterative_variances_hold_for_any_spectrum(power, offset):
    vectors = (decaying(500, 900, power) + offset).astype(np.float32)
    exact = np.linalg.svd(vectors - vectors.mean(axis=0, dtype=float), compute_uv=False) ** 2 / 499
    found = Eigenspace.fit(vectors, 10).variances
    assert len(found) >= 3
    assert_allclose(found, exact[: len(found)], rtol=1e-3)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("distinct", [1, 2, 4])
def test_is_cut_at_the_rank(solver, dtype, distinct):
    vectors = np.tile(decaying(distinct, 50), (3, 1)).astype(dtype)
    space = Eigenspace.fit(vectors, 10, solver=solver)
    assert space.dimensions == distinct - 1
    assert_allclose(space.basis @ space.basis.T, np.eye(distinct - 1), atol=1e-5)
    assert_allclose(space.reconstruct(space.project(vectors)), vectors, atol=1e-5)


@pytest.mark.parametrize("solver", SOLVERS)
def test_signs_do_not_depend_on_order_or_solver(solver):
    vectors = decaying(60, 90)
    shuffled = np.random.default_rng(1).permutation(vectors)
    assert_allclose(
        Eigenspace.fit(shuffled, 4, solver=solver).basis,
        Eigenspace.fit(vectors, 4).basis,
        atol=1e-3,
    )


def test_keeps_the_fewest_axes_for_a_share_of_variance():
    vectors = decaying(60, 90)
    kept = Eigenspace.fit(vectors, variance=0.9).variances / vectors.var(axis=0, ddof=1).sum()
    assert kept[:-1].sum() < 0.9 <= kept.sum()


@pytest.mark.parametrize("solver", SOLVERS)
def test_never_forms_the_covariance(solver):
    vectors = np.random.default_rng(0).random((12, 20_000))
    tracemalloc.start()
    Eigenspace.fit(vectors, 3, solver=solver)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * vectors.nbytes


@pytest.mark.parametrize(
    ("vectors", "options", "words"),
    [
        ([[1, np.nan], [2, 3]], {}, "NaN"),
        ([[1, 2], [3]], {}, "differ in length"),
        (np.zeros((2, 3, 3)), {}, "Flatten"),
        (np.eye(3), {"dimensions": 0}, "whole number"),
        (np.eye(3), {"variance": 95}, "at most 1"),
        (np.eye(3), {"dimensions": 1, "variance": 0.5}, "not both"),
        (np.eye(3), {"solver": "magic"}, "gram"),
    ],
)
def test_bad_input(refused, vectors, options, words):
    with refused(words):
        Eigenspace.fit(vectors, **options)
