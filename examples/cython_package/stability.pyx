"""How far affinity propagation's clusters move with the preference, all without the GIL."""

import numpy as np

from libc.stdint cimport int64_t

from clustercore cimport capi


def sweep(const double[:, ::1] X, const double[::1] quantiles, int n_threads=1):
    """For each quantile: the labels, their silhouette, and their AMI with the first labels."""
    cdef size_t n = X.shape[0], d = X.shape[1], count = quantiles.shape[0]
    cdef int64_t[:, ::1] labels = np.empty((count, n), np.int64)
    cdef int64_t[::1] exemplars = np.empty(n, np.int64)
    cdef double[::1] samples = np.empty(n), silhouettes = np.empty(count), amis = np.empty(count)
    cdef const double *points = &X[0, 0]
    cdef size_t i, n_exemplars, n_iter
    cdef double net_similarity
    cdef int converged, wanted = capi.AMI, status = capi.OK

    with nogil:
        for i in range(count):
            status = capi.affinity_propagation(
                points, capi.FLOAT64, n, d, capi.SQEUCLIDEAN,
                n_clusters=0, preferences=NULL, quantile=quantiles[i],
                damping=0, convergence_iter=0, max_iter=0, tol=-1, polish=True, seed=0,
                exemplars=&exemplars[0], n_exemplars=&n_exemplars, labels=&labels[i, 0],
                net_similarity=&net_similarity, n_iter=&n_iter, converged=&converged,
                n_threads=n_threads,
            ) or capi.silhouette(
                points, capi.FLOAT64, n, d, capi.EUCLIDEAN, &labels[i, 0], NULL, capi.NEAREST,
                &samples[0], &silhouettes[i], n_threads,
            ) or capi.score_labels(
                &labels[0, 0], &labels[i, 0], NULL, n, &wanted, 1, &amis[i], n_threads,
            )
            if status != capi.OK:
                break
    if status != capi.OK:
        raise ValueError(f"clustercore gave status {status} at quantile {quantiles[i]}")
    return np.asarray(labels), np.asarray(silhouettes), np.asarray(amis)
