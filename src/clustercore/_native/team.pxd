from .core cimport cc_executor, cc_status


cdef class Team:
    cdef cc_executor executor
    cdef void *pool
    cdef object progress, bar, error
    cdef Py_ssize_t total
    cdef double done, last_watch

    cdef int check(self, cc_status status) except -1


cpdef Team team_for(double nanoseconds, n_threads=*, progress=*, Py_ssize_t total=*)
