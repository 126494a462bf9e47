"""Seeded and public inputs. Each function returns the arguments of a call."""

from pathlib import Path

import numpy as np
from scipy import sparse, spatial
from sklearn.datasets import make_blobs

folder: Path | None = None


class AbsentError(Exception):
    """A public data set is not at hand."""


def load(name, key):
    if folder is None or not (folder / f"{name}.npz").exists():
        raise AbsentError(f"needs {name}.npz in --data")
    with np.load(folder / f"{name}.npz") as archive:
        return archive[key]


def codes(labels):
    """Labels as 0..k-1, the only form that every peer takes."""
    return np.unique(labels, return_inverse=True)[1]


def labelings(n, k, zipf=False):
    """Random labels, and the same with 30% redrawn."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, k + 1)
    first, redrawn = rng.choice(k, (2, n), p=shares / shares.sum() if zipf else None)
    return first, np.where(rng.random(n) < 0.3, redrawn, first)


def scattered(n, k):
    ids = np.random.default_rng(1).integers(2**64, size=k, dtype=np.uint64)
    return tuple(ids[labels] for labels in labelings(n, k))


def strings(n, k):
    """Object arrays in which equal strings are separate objects, as when read from a file."""
    names = np.array([f"cell type {i}" for i in range(k)])
    return tuple(names[labels].astype(object) for labels in labelings(n, k))


def clusterings(name, rows=slice(None)):
    return np.array([codes(labels) for labels in load(name, "pred")[rows]])


def held_in(container, make, *args):
    return tuple(map(container, make(*args)))


def blobs(n, d, k, dtype=np.float64, spread=3):
    X, labels = make_blobs(n, d, centers=k, cluster_std=spread, random_state=0)
    return X.astype(dtype, copy=False), labels


def unclustered(n, d, k):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, d)), rng.integers(k, size=n)


def sparse_points(n, d, k, density):
    rng = np.random.default_rng(0)
    return sparse.random_array((n, d), density=density, format="csr", rng=rng), np.arange(n) % k


def points(name):
    return load(name, "X").astype(np.float64), codes(load(name, "y"))


def distances(n, d, k, condensed=False):
    X, labels = blobs(n, d, k)
    return spatial.distance.pdist(X) if condensed else spatial.distance.cdist(X, X), labels


def tight_blobs(n):
    return blobs(n, 10, 20, spread=2)[0]


def with_preference(S, scale=1):
    """Similarities, and `scale` times their median off the diagonal."""
    return S, scale * float(np.median(S[~np.eye(len(S), dtype=bool)]))


def similarities(X, scale=1):
    return with_preference(-spatial.distance.cdist(X, X, "sqeuclidean"), scale)


def neighbours(X, count):
    """Each point's similarities to its nearest `count` others, and their median."""
    gaps, columns = spatial.KDTree(X).query(X, range(2, count + 2), workers=-1)
    starts = np.arange(len(X) + 1) * count
    S = sparse.csr_array((-(gaps.ravel() ** 2), columns.ravel(), starts), shape=(len(X), len(X)))
    return S.sorted_indices(), float(np.median(S.data))
