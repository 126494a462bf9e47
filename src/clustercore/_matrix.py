"""Turn the matrices that users hold into the plain arrays that the core reads."""

import math
import sys
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._native.objects import points_from_lists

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

    def above(self, other: "Matrix") -> "Matrix":
        """These rows and then the other's: sparse if either is."""
        shape = self.shape[0] + other.shape[0], self.shape[1]
        if self.row_starts is None and other.row_starts is None:
            return Matrix(np.concatenate([self.values, other.values]), shape)
        (top, top_starts, top_columns), (bottom, starts, columns) = self._stored(), other._stored()
        return Matrix(
            np.concatenate([top, bottom]),
            shape,
            np.concatenate([top_starts[:-1], starts + len(top)]),
            np.concatenate([top_columns, columns]),
        )

    def _stored(self) -> tuple[NDArray[Any], NDArray[np.int64], NDArray[np.int32]]:
        if self.row_starts is not None and self.columns is not None:
            return self.values, self.row_starts, self.columns
        rows, columns = self.values.nonzero()
        starts = np.searchsorted(rows, np.arange(self.shape[0] + 1)).astype(np.int64)
        return self.values[rows, columns], starts, columns.astype(np.int32)

    def position(self, index: int) -> tuple[int, int]:
        """The row and column of the stored value at this flat index."""
        if self.row_starts is None or self.columns is None:
            return divmod(index, self.shape[1])
        return int(np.searchsorted(self.row_starts, index, "right")) - 1, int(self.columns[index])

    def positions(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The row and column of every stored value of a sparse matrix."""
        assert self.row_starts is not None
        lengths = self.row_starts[1:] - self.row_starts[:-1]
        return np.arange(self.shape[0]).repeat(lengths), np.asarray(self.columns)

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


def contiguous(array: NDArray[Any], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """The array as aligned, row-major memory of this dtype. A copy is made in short steps."""
    flags = array.flags
    if flags.c_contiguous and flags.aligned and (dtype is None or array.dtype == dtype):
        return array
    copy = np.empty(array.shape, dtype or array.dtype)
    with np.errstate(over="ignore"):
        _copy_in_blocks(copy, array)
    return copy


def _copy_in_blocks(target: NDArray[Any], source: NDArray[Any]) -> None:
    row_size = math.prod(source.shape[1:])
    if source.size <= BLOCK_ENTRIES:
        target[...] = source
    elif row_size > BLOCK_ENTRIES:
        for target_row, source_row in zip(target, source, strict=True):
            _copy_in_blocks(target_row, source_row)
    else:
        for rows in row_blocks(len(source), row_size):
            target[rows] = source[rows]


def first_where(test: Callable[[NDArray[Any]], NDArray[Any]], array: NDArray[Any]) -> int | None:
    """The flat index of the first value of a contiguous array that passes the test."""
    values = array.reshape(-1)
    for block in row_blocks(values.size, 1):
        if (passed := test(values[block])).any():
            return int(block.start + passed.argmax())
    return None


def position_in(shape: tuple[int, ...], index: Any) -> int | tuple[int, ...]:
    """A flat index as a user would write it."""
    return int(index) if len(shape) == 1 else tuple(map(int, np.unravel_index(index, shape)))


def masked_position(data: Any) -> int | tuple[int, ...] | None:
    """Where a masked array's first masked value is."""
    if isinstance(data, np.ndarray) and hasattr(data, "mask") and np.ma.is_masked(data):
        return position_in(data.shape, np.ma.getmaskarray(data).argmax())
    return None


def as_array(data: Any) -> NDArray[Any]:
    """``np.asarray``, also for tensors that record gradients."""
    return np.asarray(data.detach() if hasattr(type(data), "detach") else data)


def as_real_array(data: Any, name: str) -> NDArray[Any]:
    """An array of real numbers in whatever dtype and layout it has, not copied if it is one."""
    if type(data) is not np.ndarray and (position := masked_position(data)) is not None:
        raise ValueError(f"{name} is masked at {position}; fill or drop the missing values")
    try:
        array = points_from_lists(data) if type(data) is list else None
        if array is None:
            array = as_array(data)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"{name} must be a rectangular array of numbers with none missing: {error}"
        ) from None
    _require_real(array.dtype, name)
    return array


def as_matrix(data: Any, name: str) -> Matrix:
    """A Matrix over the caller's own memory where that serves. Values are not checked."""
    if type(data) is not np.ndarray and is_sparse(data):
        return _sparse_matrix(data, name)
    array = as_real_array(data, name)
    shape = _checked_shape(array.shape, name)
    return Matrix(contiguous(array, working_dtype(array.dtype)), shape)


def not_finite_error(matrix: Matrix, name: str) -> ValueError | None:
    """The error that tells where the first NaN or infinity is, if there is one."""
    index = first_where(lambda values: ~np.isfinite(values), matrix.values)
    if index is None:
        return None
    row, column = matrix.position(index)
    value = "NaN" if np.isnan(matrix.values.flat[index]) else "infinity"
    return ValueError(
        f"{name} contains {value} at row {row}, column {column}; impute it or drop the row"
    )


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
    dtype = working_dtype(data.dtype)
    if data.format == "csr" and (rows := _canonical_rows(data, shape, dtype)):
        return rows
    try:
        data = _checked_copy(data).tocsr()
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} is a damaged sparse matrix: {error}") from None
    data.data = data.data.astype(dtype, copy=False)
    data.sum_duplicates()
    if rows := _canonical_rows(data, shape, dtype):
        return rows
    raise ValueError(f"{name} is a damaged sparse matrix: its indices are out of range")


def _checked_copy(data: Any) -> Any:
    """SciPy's routines trust the indices, and some sort them in place."""
    if data.format == "lil":  # whose own copy drops the columns that are out of range
        from scipy.sparse import coo_array

        lengths = [len(columns) for columns in data.rows]
        if len(lengths) != data.shape[0] or lengths != [len(values) for values in data.data]:
            raise ValueError("its rows and data differ in length")
        rows = np.arange(len(lengths)).repeat(lengths)
        columns = np.fromiter(chain.from_iterable(data.rows), np.int64)
        values = np.fromiter(chain.from_iterable(data.data), data.dtype)
        return coo_array((values, (rows, columns)), data.shape)
    data = data.copy()
    if hasattr(data, "indptr"):
        # check_format looks at these only if the last is positive.
        if (data.indptr[1:] < data.indptr[:-1]).any():
            raise ValueError("its indptr must never fall")
        data.check_format(full_check=True)
    return data


def _canonical_rows(data: Any, shape: tuple[int, int], dtype: DTypeLike) -> Matrix | None:
    """None unless each row's columns are in range and ascend. The indices are copied, since the
    core's writes depend on them."""
    starts, indices = data.indptr.astype(np.int64), data.indices
    n_stored = len(indices)
    if starts.shape != (shape[0] + 1,) or data.data.shape != (n_stored,):
        return None
    if starts[0] != 0 or starts[-1] != n_stored or (starts[1:] < starts[:-1]).any():
        return None
    columns = indices.astype(np.int32)
    narrowed = indices.itemsize > 4 and not np.array_equal(columns, indices)
    if narrowed or (n_stored and columns.view(np.uint32).max() >= shape[1]):
        return None
    ascends = np.ones(n_stored + 1, bool)
    np.greater(columns[1:], columns[:-1], out=ascends[1:-1])
    ascends[starts] = True
    return Matrix(contiguous(data.data, dtype), shape, starts, columns) if ascends.all() else None
