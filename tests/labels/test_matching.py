"""matching_accuracy, and each of its solvers, against the dense assignment problem."""

import numpy as np
import pytest
import scipy.sparse as sp
from label_references import related
from scipy.optimize import linear_sum_assignment

import clustercore as cc
from clustercore._labels import matching


def best_total(dense):
    return dense[linear_sum_assignment(dense, maximize=True)].sum()


def small_tables(largest):
    rng = np.random.default_rng(largest)
    for _ in range(50):
        shape = rng.integers(1, 14, 2)
        dense = rng.integers(1, largest + 1, shape) * (rng.random(shape) < rng.uniform(0.1, 0.7))
        if dense.any():
            yield dense.astype(float)


@pytest.mark.parametrize("largest", [1, 4, 100])
@pytest.mark.parametrize(
    "solve",
    [
        matching.largest_matching,
        matching._solve_dense,
        matching._solve_sparse,
        matching._solve_by_levels,
    ],
)
def test_each_solver(solve, largest):
    for dense in small_tables(largest):
        rows, columns = np.int32(dense.nonzero())
        assert solve(rows, columns, dense[rows, columns]) == best_total(dense)


@pytest.mark.parametrize(
    "shape", [(500, 6, 9), (6000, 900, 800), (3000, 700, 1200), (3000, 1500, 400)]
)
@pytest.mark.parametrize("weigh", [np.ones_like, lambda u: np.floor(u * 10**6), lambda u: u])
def test_labelings(shape, weigh):
    rng = np.random.default_rng(0)
    truth, predicted = related(1, *shape)
    for labels in (predicted, rng.permutation(predicted)):
        table = cc.Contingency(truth, labels, sample_weight=weigh(rng.random(shape[0])))
        expected = best_total(table.to_dense()) / table.total
        assert table.matching_accuracy() == pytest.approx(expected, abs=1e-13)


def test_many_components_go_in_batches():
    blocks = list(np.random.default_rng(2).integers(5, 9, (900, 3, 3)))
    table = cc.Contingency.from_counts(sp.block_diag([sp.coo_array(block) for block in blocks]))
    assert table.matching_accuracy() == sum(map(best_total, blocks)) / table.total


@pytest.mark.parametrize("n", [100_000, pytest.param(1_000_000, marks=pytest.mark.heavy)])
def test_tiny_clusters_in_one_component(n):
    """A regular bipartite graph has a perfect matching, and here every cell is 1."""
    truth, steps = np.divmod(np.arange(3 * n), 3)
    predicted = np.random.default_rng(3).permutation(n)[(truth + np.array([0, 1, 777])[steps]) % n]
    assert cc.Contingency(truth, predicted).matching_accuracy() == 1 / 3


def test_a_million_tiny_clusters_that_mostly_agree():
    truth = np.arange(2_000_000) // 2
    predicted = truth.copy()
    predicted[::2000] += 1  # each of these items joins the next cluster, and is lost
    assert cc.Contingency(truth, predicted).matching_accuracy() == 0.9995
