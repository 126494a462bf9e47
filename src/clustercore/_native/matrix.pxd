from libc.stdint cimport int32_t, int64_t

from .core cimport CC_FLOAT32, CC_FLOAT64, cc_matrix


cdef inline cc_matrix as_matrix(matrix) except *:
    """View a clustercore._matrix.Matrix, which the caller keeps alive."""
    cdef cc_matrix view
    cdef const unsigned char[::1] values = matrix.values.reshape(-1).view("u1")
    cdef const int64_t[::1] row_starts
    cdef const int32_t[::1] columns
    view.values = &values[0]
    view.dtype = CC_FLOAT32 if matrix.values.itemsize == 4 else CC_FLOAT64
    view.n_rows, view.n_columns = matrix.shape
    view.row_starts, view.columns = NULL, NULL
    if matrix.row_starts is not None:
        row_starts, columns = matrix.row_starts, matrix.columns
        view.row_starts, view.columns = &row_starts[0], &columns[0]
    return view
