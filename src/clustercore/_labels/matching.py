"""The heaviest one-to-one pairing of a sparse table's rows and columns."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

BATCH_CELLS = 2000  # small components are solved together, to about this many cells
MOST_DENSE = 2**22
LEVEL_COST = 16  # of a cell at one level, in steps of the sparse solver, which takes rows x columns

Cells = tuple[NDArray[Any], NDArray[Any], NDArray[np.float64]]  # rows, columns and counts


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
    taken += [_solve(*cells) for cells in _batches(rows, columns, counts)]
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


def _graph(tails: NDArray[Any], heads: NDArray[Any], shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_array

    links = tails.astype(np.int32), heads.astype(np.int32)
    return csr_array((np.ones(len(tails)), links), shape=shape)


def _batches(rows: NDArray[Any], columns: NDArray[Any], counts: NDArray[Any]) -> Iterator[Cells]:
    """The cells, in groups that share no row or column.

    Both are renumbered breadth first: SciPy matches long chains far sooner in their own order.
    """
    if not len(rows):
        return
    from scipy.sparse.csgraph import breadth_first_order, connected_components

    ends = columns + rows.max() + 1
    root = int(ends.max()) + 1
    shape = root + 1, root + 1
    components = connected_components(_graph(rows, ends, shape), directed=False)[1][rows]
    seeds = rows[np.unique(components, return_index=True)[1]]
    rooted = _graph(np.append(rows, seeds), np.append(ends, np.full(len(seeds), root)), shape)
    visits = breadth_first_order(rooted, root, directed=False, return_predecessors=False)
    turns = np.zeros(root + 1, np.intp)
    turns[visits] = np.arange(len(visits))

    batches = (np.bincount(components).cumsum() // BATCH_CELLS)[components]
    order = batches.argsort(kind="stable")
    for part in np.split(order, np.flatnonzero(np.diff(batches[order])) + 1):
        yield _renumbered(turns[rows[part]]), _renumbered(turns[ends[part]]), counts[part]


def _solve(rows: NDArray[Any], columns: NDArray[Any], counts: NDArray[Any]) -> float:
    area = (int(rows.max()) + 1) * (int(columns.max()) + 1)
    if area <= min(MOST_DENSE, 32 * len(counts) + 4096):
        return _solve_dense(rows, columns, counts)
    if LEVEL_COST * counts.max() * len(counts) < area and (counts == np.floor(counts)).all():
        return _solve_by_levels(rows, columns, counts)
    return _solve_sparse(rows, columns, counts)


def _renumbered(places: NDArray[Any]) -> NDArray[np.int32]:
    return np.unique(places, return_inverse=True)[1].astype(np.int32)


def _solve_dense(rows: NDArray[Any], columns: NDArray[Any], counts: NDArray[Any]) -> float:
    from scipy.optimize import linear_sum_assignment

    table = np.zeros((rows.max() + 1, columns.max() + 1))
    table[rows, columns] = counts
    return float(table[linear_sum_assignment(table, maximize=True)].sum())


def _solve_sparse(rows: NDArray[Any], columns: NDArray[Any], counts: NDArray[Any]) -> float:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Each row may take a spare column of its own instead. The solver reads 0 as no link, so every
    # weight is raised by the same amount.
    spare = np.arange(rows.max() + 1, dtype=np.int32)
    weights = np.append(counts, np.zeros(len(spare))) + counts.min()
    links = np.append(rows, spare), np.append(columns, columns.max() + 1 + spare)
    partners = min_weight_full_bipartite_matching(csr_array((weights, links)), maximize=True)[1]
    return float(counts[partners[rows] == columns].sum())


def _solve_by_levels(rows: NDArray[Any], columns: NDArray[Any], counts: NDArray[Any]) -> float:
    """For small whole counts, as a series of matchings without weights.

    Cover the largest cells with the fewest rows and columns, and lower each of those by the step
    to the next count. The best total falls by just that step for each.
    """
    total = 0.0
    while len(counts):
        top = counts == counts.max()
        step = counts.max() - counts[~top].max(initial=0)
        covered_rows, covered_columns = _least_cover(rows[top], columns[top])
        total += step * (len(covered_rows) + len(covered_columns))
        counts = counts - step * np.isin(rows, covered_rows)
        counts -= step * np.isin(columns, covered_columns)
        left = counts > 0
        rows, columns, counts = rows[left], columns[left], counts[left]
    return float(total)


def _least_cover(rows: NDArray[Any], columns: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The fewest rows and columns that hold all these cells, by König's theorem."""
    # This is a least cut. SciPy's maximum_bipartite_matching stalls on some regular graphs.
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    offset = int(rows.max()) + 1
    ends = columns + offset
    source = int(ends.max()) + 1
    sink = source + 1
    firsts, lasts = np.unique(rows), np.unique(ends)
    tails = np.concatenate([np.full(len(firsts), source), rows, lasts])
    heads = np.concatenate([firsts, ends, np.full(len(lasts), sink)])
    network = _graph(tails, heads, (sink + 1, sink + 1)).astype(np.int32)
    spare = (network - maximum_flow(network, source, sink).flow) > 0
    reached = np.zeros(sink + 1, bool)
    reached[breadth_first_order(spare, source, return_predecessors=False)] = True
    return firsts[~reached[firsts]], lasts[reached[lasts]] - offset
