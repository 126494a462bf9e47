"""Turn the matrices that users hold into the plain arrays that the core reads."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_ROWS = 2**31 - 1
BLOCK_ENTRIES = 2**20  # of one step of a NumPy loop over rows: quick enough for Ctrl-C

# The values of cc_metric, under scikit-learn's names.
NATIVE_METRICS = {
    "euclidean": 0,
    "l2": 0,
    "sqeuclidean": 1,
    "cosine": 2,
    "correlation": 3,
    "manhattan": 4,
    "cityblock": 4,
    "l1": 4,
    "chebyshev": 5,
}


class Matrix(NamedTuple):
    """A cc_matrix: aligned row-major float32 or float64, or else canonical sparse rows."""

    values: NDArray[Any]
    shape: tuple[int, int]
    row_starts: NDArray[np.int64] | None = None
    columns: NDArray[np.int32] | None = None

    def to_scipy(self) -> Any:
        """A sparse matrix as a SciPy array over the same values."""
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.row_starts), shape=self.shape)

    def take(self, rows: slice | NDArray[np.intp]) -> "Matrix":
        if self.row_starts is None or self.columns is None:
            values = self.values[rows]
            return Matrix(values, (len(values), self.shape[1]))
        firsts = self.row_starts[:-1][rows]
        counts = self.row_starts[1:][rows] - firsts
        starts = np.concatenate([[0], counts.cumsum()])
        entries = np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1])
        shape = len(counts), self.shape[1]
        return Matrix(self.values[entries], shape, starts, self.columns[entries])

    def dense_rows(self, rows: slice | NDArray[np.intp]) -> NDArray[Any]:
        part = self.take(rows)
        return part.values if part.row_starts is None else np.asarray(part.to_scipy().toarray())


def is_sparse(data: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(data)


def working_dtype(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    return np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    step = max(1, BLOCK_ENTRIES // max(n_columns, 1))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def as_real_array(data: Any, name: str) -> NDArray[Any]:
    """An array of real numbers in whatever dtype and layout it has, not copied if it is one."""
    if hasattr(data, "mask") and np.ma.is_masked(data):
        position = tuple(np.argwhere(np.ma.getmaskarray(data))[0].tolist())
        raise ValueError(f"{name} is masked at {position}; fill or drop the missing values")
    if getattr(data, "requires_grad", False):
        data = data.detach()
    try:
        array = np.asarray(data)
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be a rectangular array of numbers with none missing: {error}"
        ) from None
    _require_real(array.dtype, name)
    return array


def as_matrix(data: Any, name: str) -> Matrix:
    """A Matrix over the caller's own memory where that serves. Values are not checked."""
    if is_sparse(data):
        return _sparse_matrix(data, name)
    array = as_real_array(data, name)
    shape = _checked_shape(array.shape, name)
    dtype = working_dtype(array.dtype)
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return Matrix(array, shape)
    copy = np.empty(shape, dtype)
    with np.errstate(over="ignore"):
        for rows in row_blocks(*shape):
            copy[rows] = array[rows]
    return Matrix(copy, shape)


def not_finite_error(matrix: Matrix, name: str) -> ValueError | None:
    """The error that tells where the first NaN or infinity is, if there is one."""
    values = matrix.values.reshape(-1)
    for block in row_blocks(values.size, 1):
        finite = np.isfinite(values[block])
        if finite.all():
            continue
        index = block.start + int(finite.argmin())
        row, column = divmod(index, matrix.shape[1])
        if matrix.row_starts is not None and matrix.columns is not None:
            row = int(np.searchsorted(matrix.row_starts, index, side="right")) - 1
            column = int(matrix.columns[index])
        value = "NaN" if np.isnan(values[index]) else "infinity"
        return ValueError(
            f"{name} contains {value} at row {row}, column {column}; impute it or drop the row"
        )
    return None


def _require_real(dtype: np.dtype[Any], name: str) -> None:
    if dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {dtype}; convert or encode it first")


def _checked_shape(shape: tuple[int, ...], name: str) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError(
            f"{name} must be 2-D, one row a point, but has shape {shape}; "
            "for a single feature use reshape(-1, 1)"
        )
    if 0 in shape:
        raise ValueError(f"{name} is empty, with shape {shape}; it needs a row and a column")
    if max(shape) > MOST_ROWS:
        raise ValueError(f"{name} has shape {shape}, past the limit of {MOST_ROWS} a side")
    return shape[0], shape[1]


def _sparse_matrix(data: Any, name: str) -> Matrix:
    shape = _checked_shape(data.shape, name)
    _require_real(data.dtype, name)
    # SciPy's routines trust the indices, and some sort them in place: check a private copy first.
    try:
        data = data.copy()
        if hasattr(data, "check_format"):
            data.check_format(full_check=True)
        rows = data.tocsr()
    except ValueError as error:
        raise ValueError(f"{name} is a damaged sparse matrix: {error}") from None
    rows.data = rows.data.astype(working_dtype(rows.dtype), copy=False)
    rows.sum_duplicates()
    return Matrix(
        np.ascontiguousarray(rows.data),
        shape,
        np.ascontiguousarray(rows.indptr, np.int64),
        np.ascontiguousarray(rows.indices, np.int32),
    )
