"""The other libraries' calls, in our conventions."""

from functools import partial
from itertools import combinations

import igraph
import kmedoids
import numpy as np
from genieclust import cluster_validity, compare_partitions
from sklearn.metrics import cluster

GENIECLUST = {
    "rand_score": compare_partitions.rand_score,
    "adjusted_rand_score": compare_partitions.adjusted_rand_score,
    "fowlkes_mallows_score": compare_partitions.fm_score,
    "mutual_info_score": compare_partitions.mi_score,
    "normalized_mutual_info_score": compare_partitions.normalized_mi_score,
    "adjusted_mutual_info_score": compare_partitions.adjusted_mi_score,
    "contingency_matrix": compare_partitions.confusion_matrix,
    "silhouette_score": cluster_validity.silhouette_index,
    "calinski_harabasz_score": cluster_validity.calinski_harabasz_index,
    "davies_bouldin_score": lambda X, y: -cluster_validity.negated_davies_bouldin_index(X, y),
}
IGRAPH = {
    "rand_score": partial(igraph.compare_communities, method="rand"),
    "adjusted_rand_score": partial(igraph.compare_communities, method="adjusted_rand"),
    "normalized_mutual_info_score": partial(igraph.compare_communities, method="nmi"),
}
LIBRARIES = {"scikit-learn": vars(cluster), "genieclust": GENIECLUST, "igraph": IGRAPH}
PRECOMPUTED = {
    "scikit-learn": partial(cluster.silhouette_score, metric="precomputed"),
    "kmedoids": lambda D, labels: kmedoids.silhouette(D, labels)[0],
}


def offering(function, *libraries):
    """Each library's form of the scikit-learn function so named; by default, all that have one."""
    chosen = libraries or [name for name in LIBRARIES if function in LIBRARIES[name]]
    return {name: LIBRARIES[name][function] for name in chosen}


def all_pairs(score, labelings):
    matrix = np.eye(len(labelings))
    for i, j in combinations(range(len(labelings)), 2):
        matrix[i, j] = matrix[j, i] = score(labelings[i], labelings[j])
    return matrix
