# clustercore.h, for every binding.

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

cdef extern from "clustercore.h" nogil:
    ctypedef enum cc_status:
        CC_OK
        CC_NO_MEMORY
        CC_STOPPED
        CC_BAD_INPUT
        CC_NOT_FINITE
        CC_TOO_LARGE

    ctypedef cc_status (*cc_task)(void *context, size_t index, int worker) noexcept nogil

    ctypedef struct cc_executor:
        void *state
        int n_workers
        cc_status (*run)(void *state, cc_task task, void *context, size_t n_tasks) noexcept nogil
        int (*poll)(void *state, int worker, double done) noexcept nogil

    ctypedef struct cc_labels:
        const void *values
        size_t count, width
        ptrdiff_t stride

    ctypedef struct cc_axis:
        size_t size
        double *sums
        int64_t *ids
        int64_t first_id

    ctypedef struct cc_table:
        cc_axis rows, columns
        size_t n_cells
        uint32_t *cell_rows
        uint32_t *cell_columns
        double *counts
        double total
        bint whole

    ctypedef struct cc_scores:
        pass

    ctypedef enum cc_dtype:
        CC_FLOAT32
        CC_FLOAT64

    ctypedef enum cc_metric:
        CC_EUCLIDEAN

    ctypedef struct cc_matrix:
        const void *values
        cc_dtype dtype
        size_t n_rows, n_columns
        const int64_t *row_starts
        const int32_t *columns

    ctypedef enum cc_layout:
        CC_BY_ROWS

    ctypedef struct cc_distances:
        const void *values
        cc_dtype dtype
        size_t n_points
        cc_layout layout

    ctypedef struct cc_clustering:
        const int32_t *labels
        size_t n_clusters
        const double *weights

    ctypedef enum cc_between:
        CC_NEAREST

    ctypedef struct cc_moments:
        size_t n_clusters, n_columns
        double *sizes
        double *centroids
        double *rms_radii
        double *mean_radii

    ctypedef enum cc_affinity_input:
        CC_SIMILARITIES
        CC_DISTANCES
        CC_POINTS

    ctypedef struct cc_affinity_options:
        cc_affinity_input input
        cc_metric metric
        bint column_major
        size_t n_clusters
        const double *preferences
        const double *quantile
        double damping
        size_t convergence_iter, max_iter
        const double *tol
        bint skip_polish
        uint64_t seed

    ctypedef struct cc_affinity_round:
        pass

    ctypedef enum cc_affinity_fault:
        CC_AFFINITY_NO_LINKS
        CC_AFFINITY_TOO_FEW_CLUSTERS

    ctypedef struct cc_affinity_result:
        size_t n_exemplars
        int64_t *exemplars
        int64_t *labels
        double net_similarity, preference
        bint converged
        size_t n_iter
        cc_affinity_round *history
        double *self_responsibility
        double *self_availability
        cc_affinity_fault fault

    const char *cc_instruction_set()
    double cc_log_factorial(double)
    cc_status cc_count_labels(const cc_labels *, const cc_labels *, const double *,
                              const cc_executor *, cc_table *)
    void cc_free_table(cc_table *)
    cc_status cc_expected_mutual_information(const double *, size_t, const double *, size_t,
                                             const cc_executor *, double *)
    cc_status cc_score_table(const cc_table *, int, const cc_executor *, cc_scores *)
    cc_status cc_silhouette(const cc_matrix *, cc_metric, const cc_clustering *, size_t,
                            cc_between, double *, const cc_executor *)
    cc_status cc_silhouette_precomputed(const cc_distances *, const cc_clustering *, size_t,
                                        cc_between, double *, const cc_executor *)
    cc_status cc_measure_moments(const cc_matrix *, const cc_clustering *, cc_moments *,
                                 const cc_executor *)
    void cc_merge_moments(cc_moments *, const cc_moments *, const int32_t *)
    cc_status cc_calinski_harabasz(const cc_moments *, double *)
    cc_status cc_affinity_propagation(const cc_matrix *, const cc_affinity_options *,
                                      const cc_executor *, cc_affinity_result *)
    void cc_affinity_free(cc_affinity_result *)
