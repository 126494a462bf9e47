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

    const char *cc_instruction_set()
