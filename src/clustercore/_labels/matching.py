"""The heaviest one-to-one pairing of a sparse table's rows and columns."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

BATCH_CELLS = 2000  # small components are solved together, to about this many cells
MOST_DENSE = 2**22


def largest_matching(rows: NDArray[Any], columns: NDArray[Any], counts: NDArray[Any]) -> float:
    """The total count of the best pairing. Certain cells go first, and SciPy does the rest."""
    taken = []
    while len(counts):
        certain = _certain_cells(rows, columns, counts)
        taken.append(counts[certain].sum())
        free = _avoid(rows, certain) & _avoid(columns, certain)
        rows, columns, counts = rows[free], columns[free], counts[free]
        if free.mean() > 0.9:
            break
    taken += [_solve(rows[part], columns[part], counts[part]) for part in _batches(rows, columns)]
    return math.fsum(taken)


def _avoid(places: NDArray[Any], cells: NDArray[np.intp]) -> NDArray[np.bool_]:
    free = np.ones(places.max() + 1, bool)
    free[places[cells]] = False
    return free.take(places)


def _leaders(places: NDArray[Any], counts: NDArray[Any]) -> tuple[NDArray[np.bool_], NDArray[Any]]:
    """By cell: whether it is the one chosen largest of its place, and the largest of the others."""
    size, cells = places.max() + 1, np.arange(len(places))
    largest, runners_up, leaders = np.zeros(size), np.zeros(size), np.zeros(size, np.intp)
    np.maximum.at(largest, places, counts)
    tied = counts == largest[places]
    leaders[places[tied]] = cells[tied]
    leads = leaders[places] == cells
    np.maximum.at(runners_up, places[~leads], counts[~leads])
    return leads, runners_up[places]


def _certain_cells(rows: NDArray[Any], columns: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """Cells that outweigh the two that they could displace, so that a best pairing has them."""
    leads_row, row_rival = _leaders(rows, counts)
    leads_column, column_rival = _leaders(columns, counts)
    return np.flatnonzero(leads_row & leads_column & (counts >= row_rival + column_rival))


def _batches(rows: NDArray[Any], columns: NDArray[Any]) -> Iterator[NDArray[np.intp]]:
    """The cells, in groups that share no row or column."""
    if not len(rows):
        return
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = columns + rows.max() + 1
    graph = coo_array((np.ones(len(rows), bool), (rows, ends)), shape=(ends.max() + 1,) * 2)
    components = connected_components(graph, directed=False)[1][rows]
    batches = (np.bincount(components).cumsum() // BATCH_CELLS)[components]
    order = batches.argsort(kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(batches[order])) + 1)


def _solve(rows: NDArray[Any], columns: NDArray[Any], counts: NDArray[Any]) -> float:
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csr_array, hstack, identity
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (np.unique(places, return_inverse=True)[1] for places in (rows, columns))
    table = csr_array((counts, (rows.astype(np.int32), columns.astype(np.int32))))
    n_rows, n_columns = table.shape
    if n_rows * n_columns <= min(MOST_DENSE, 32 * len(counts) + 4096):
        dense = table.toarray()
        return float(dense[linear_sum_assignment(dense, maximize=True)].sum())
    # Each row may take a spare column of its own instead. The solver reads 0 as no link, so every
    # weight is raised by the same amount.
    lift = counts.min()
    lifted = csr_array((table.data + lift, table.indices, table.indptr))
    graph = hstack([lifted, lift * identity(n_rows)], format="csr")
    rows, columns = min_weight_full_bipartite_matching(graph, maximize=True)
    real = columns < n_columns
    return float(table[rows[real], columns[real]].sum())
