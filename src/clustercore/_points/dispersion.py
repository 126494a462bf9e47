"""Scores that compare the spread within clusters to the distances between their centroids."""

from typing import Any

import numpy as np

from .._matrix import Matrix, as_matrix
from .._native import points as native
from .._native.team import Team, team_for
from .clustering import Clustering, as_clustering
from .moments import Moments


def calinski_harabasz_score(X: Any, labels: Any, *, n_threads: int | None = None) -> float:
    """The variance ratio of Calinski and Harabasz (1974). Higher is better.

    It is ``B (n - k) / (W (k - 1))``, for the sums of squares between and within the ``k``
    clusters. ``W = 0`` gives infinity, or 1 if ``B = 0`` too.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_points, n_features)
    labels : array-like of shape (n_points,)
    n_threads : int, optional
        By default, the CPUs that this process may use. The result does not depend on it.

    Returns
    -------
    float

    Examples
    --------
    >>> import clustercore as cc
    >>> X = [[0], [1], [2], [7], [8], [10]]
    >>> round(cc.calinski_harabasz_score(X, [0, 0, 0, 1, 1, 1]), 4)
    48.4
    """
    points = as_matrix(X, "X")
    clustering = as_clustering(labels, points.shape[0], n_threads)
    with _team_for(points, clustering, n_threads) as team:
        return native.calinski_harabasz(shape_moments(points, clustering, team, False), team)


def davies_bouldin_score(X: Any, labels: Any, *, n_threads: int | None = None) -> float:
    """The index of Davies and Bouldin (1979). Lower is better, and 0 is the least.

    It is the mean over clusters of the worst ``(s_i + s_j) / d_ij``, where ``s`` is a cluster's
    mean distance to its centroid and ``d`` the distance between centroids. It is infinite if two
    centroids coincide and either cluster has any spread.

    Parameters
    ----------
    X, labels, n_threads
        As in :func:`calinski_harabasz_score`.

    Returns
    -------
    float

    Examples
    --------
    >>> import clustercore as cc
    >>> X = [[0], [1], [2], [7], [8], [10]]
    >>> round(cc.davies_bouldin_score(X, [0, 0, 0, 1, 1, 1]), 4)
    0.2424
    """
    points = as_matrix(X, "X")
    clustering = as_clustering(labels, points.shape[0], n_threads)
    with _team_for(points, clustering, n_threads) as team:
        return native.davies_bouldin(shape_moments(points, clustering, team, True), team)


def _team_for(points: Matrix, clustering: Clustering, n_threads: int | None) -> Team:
    n, d = points.shape
    return team_for((n + clustering.n_codes**2) * (d + 4), n_threads)


def shape_moments(points: Matrix, clustering: Clustering, team: Team, mean_radii: bool) -> Moments:
    """Moments for scores that ignore both scale and the columns that hold only zeros."""
    if points.columns is not None and points.shape[1] > len(points.columns):
        used, columns = np.unique(points.columns, return_inverse=True)
        shape = points.shape[0], max(len(used), 1)
        points = points._replace(shape=shape, columns=columns.astype(np.int32))
    try:
        return Moments.of(points, clustering, team, mean_radii)
    except OverflowError:
        smaller = points._replace(values=points.values * 2.0**-128)
        return Moments.of(smaller, clustering, team, mean_radii)
