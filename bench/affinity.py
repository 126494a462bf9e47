"""Affinity propagation by each library at the same settings. Every call gives (exemplars, labels).

Ours keeps its polish step, as users get it, so the answers agree when our net similarity is no
more than 0.5% below the peer's.
"""

from functools import partial

import naffprop
import numpy as np
import sklearn.cluster
from scipy.spatial.distance import pdist

import clustercore as cc

from .case import Case
from .measure import timed_with_peak


def by_naffprop(S, preference, damping, convergence_iter, max_iter):
    result = naffprop.apcluster(
        S, preference, lam=damping, convits=convergence_iter, maxits=max_iter, seed=0
    )
    return result.exemplars, result.labels


def by_function(function, S, preference, **settings):
    return function(S, preference=preference, random_state=0, **settings)


def by_exemplars(data, preference="median", **settings):
    result = cc.find_exemplars(data, preference=preference, **settings)
    return result.exemplars, result.labels


def by_estimator(estimator, X, **settings):
    model = estimator(random_state=0, **settings).fit(X)
    return model.cluster_centers_indices_, model.labels_


FROM_SIMILARITIES = {
    "scikit-learn": partial(by_function, sklearn.cluster.affinity_propagation),
    "naffprop": by_naffprop,
}
FROM_POINTS = {
    "scikit-learn": partial(by_estimator, sklearn.cluster.AffinityPropagation),
    "naffprop": partial(by_estimator, naffprop.AffinityPropagation),
}


def as_good(args, ours, theirs):
    """Net similarity is worked out here, from the input, so that no side marks its own answer."""
    data = args[0]
    from_points = len(args) == 1
    preference = -np.median(pdist(data, "sqeuclidean")) if from_points else args[1]

    def net_similarity(exemplars, labels):
        if len(exemplars) == 0 or min(labels) < 0:
            return -np.inf
        chosen = np.asarray(exemplars)[labels]
        members = np.flatnonzero(chosen != np.arange(len(labels)))
        chosen = chosen[members]
        links = -((data[members] - data[chosen]) ** 2) if from_points else data[members, chosen]
        return links.sum() + preference * (len(labels) - len(members))

    peer = net_similarity(*theirs)
    return net_similarity(*ours) > -np.inf and net_similarity(*ours) >= peer - 0.005 * abs(peer)


def settings(damping=0.9, window=100, rounds=1000):
    return {"damping": damping, "convergence_iter": window, "max_iter": rounds}


def case(row, work, data, ours, peers, target, settings, **options):
    peers = {name: partial(call, **settings) for name, call in peers.items()}
    options = {"agree": as_good, "measure": timed_with_peak} | options
    return Case(row, work, data, partial(ours, **settings), peers, target, **options)
