# The types of clustercore.h that every binding shares.

from libc.stdint cimport int32_t, int64_t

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

    const char *cc_instruction_set()
    cc_status cc_silhouette_precomputed(const cc_distances *, const cc_clustering *, size_t,
                                        cc_between, double *, const cc_executor *)
    cc_status cc_measure_moments(const cc_matrix *, const cc_clustering *, cc_moments *,
                                 const cc_executor *)
    void cc_merge_moments(cc_moments *, const cc_moments *, const int32_t *)
    cc_status cc_calinski_harabasz(const cc_moments *, double *)
    cc_status cc_davies_bouldin(const cc_moments *, double *, const cc_executor *)
