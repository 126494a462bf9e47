"""A contingency table as an image."""

import math
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from numpy.typing import NDArray

from .._labels.contingency import Contingency
from ._axes import (
    FEW_CLUSTERS,
    Floats,
    Indices,
    axes_or_new,
    name_ticks,
    room_for_names,
    size_in_ems,
)

MOST_BLOCKS = 150  # a side, so that a lone cell still covers a few pixels
SHADES = ListedColormap(mpl.colormaps["Blues"](np.linspace(0.25, 1, 256)))  # none is near white


def contingency(
    table: Any, labels_pred: Any = None, /, *, ax: Axes | None = None, **options: Any
) -> Axes:
    """The overlap of true classes, as rows, with predicted clusters.

    Each cluster is placed by the class that it shares most with, so agreement is a diagonal. Past
    20 classes, the largest come first. Past 150 a side, cells are summed in blocks.

    Parameters
    ----------
    table : Contingency, matrix of counts, or array-like
        With ``labels_pred``, the true labels.
    labels_pred : array-like, optional
    ax : Axes, optional
    **options
        As in :class:`clustercore.Contingency`, for two labelings.
    """
    (rows, columns, counts), row_names, column_names = _cells_of(table, labels_pred, options)
    if not len(counts):
        raise ValueError("the table has no items, so there is nothing to draw")
    n_rows, n_columns = len(row_names), len(column_names)
    if n_rows > FEW_CLUSTERS:
        order = np.argsort(-np.bincount(rows, counts, n_rows), kind="stable")
        rows, row_names = order.argsort()[rows], row_names[order]
    order = _diagonal_order(rows, columns, counts, n_columns)
    columns, column_names = order.argsort()[columns], column_names[order]

    tall, wide = math.ceil(n_rows / MOST_BLOCKS), math.ceil(n_columns / MOST_BLOCKS)
    blocks = np.zeros((math.ceil(n_rows / tall), math.ceil(n_columns / wide)))
    np.add.at(blocks, (rows // tall, columns // wide), counts)
    least, most = blocks[blocks > 0].min(), blocks.max()
    norm = LogNorm(least, most) if most > 100 * least else Normalize(0, most)

    ax = axes_or_new(ax)
    image = ax.imshow(
        np.ma.masked_equal(blocks, 0),
        cmap=SHADES,
        norm=norm,
        aspect="auto",
        origin="upper",
        interpolation="nearest",
        extent=(-0.5, blocks.shape[1] * wide - 0.5, blocks.shape[0] * tall - 0.5, -0.5),
    )
    ax.grid(False)
    ax.set_xlim(-0.5, n_columns - 0.5)
    ax.set_ylim(n_rows - 0.5, -0.5)
    for axis, names in (ax.xaxis, column_names), (ax.yaxis, row_names):
        shown = np.arange(0, len(names), math.ceil(len(names) / room_for_names(ax, axis)))
        name_ticks(axis, shown, names[shown])
    ax.set_xlabel("predicted cluster" + (f" ({n_columns:,})" if n_columns > FEW_CLUSTERS else ""))
    ax.set_ylabel("true class" + (f" ({n_rows:,}, largest first)" if n_rows > FEW_CLUSTERS else ""))

    if max(n_rows, n_columns) > FEW_CLUSTERS or not _write_counts(ax, blocks, norm):
        label = "items" if tall == wide == 1 else f"items in a block of {tall:,} by {wide:,} cells"
        ax.figure.colorbar(image, ax=ax, label=label)
    return ax


def _cells_of(
    table: Any, labels_pred: Any, options: dict[str, Any]
) -> tuple[tuple[Indices, Indices, Floats], NDArray[Any], NDArray[Any]]:
    """The cells that are not zero, and the names of the rows and of the columns."""
    if labels_pred is not None:
        table = Contingency(table, labels_pred, **options)
    elif options:
        raise TypeError(f"{', '.join(options)} can be given only with two labelings, not a table")
    if isinstance(table, Contingency):
        return table._cells(), table.row_labels, table.column_labels
    counted = Contingency.from_counts(table)
    if hasattr(table, "index") and hasattr(table, "columns"):  # such as pandas.crosstab's
        return counted._cells(), np.asarray(table.index), np.asarray(table.columns)
    return counted._cells(), counted.row_labels, counted.column_labels


def _diagonal_order(rows: Indices, columns: Indices, counts: Floats, n_columns: int) -> Indices:
    """The columns by the row of their largest cell, and then largest first. Empty ones are last."""
    largest = np.zeros(n_columns)
    np.maximum.at(largest, columns, counts)
    leads = counts == largest[columns]
    homes = np.full(n_columns, rows.max() + 1)
    np.minimum.at(homes, columns[leads], rows[leads])
    return np.lexsort((-largest, homes))


def _write_counts(ax: Axes, counts: Floats, norm: Normalize) -> bool:
    """Write each count in its cell, if all fit."""
    texts = {
        (row, column): f"{count:,.0f}" if count.is_integer() or count >= 100 else f"{count:.3g}"
        for (row, column), count in np.ndenumerate(counts)
        if count
    }
    width, height = size_in_ems(ax)
    longest = max(map(len, texts.values()))
    if 0.7 * longest * counts.shape[1] > width or 1.2 * counts.shape[0] > height:
        return False
    for (row, column), text in texts.items():
        colour = "white" if norm(counts[row, column]) > 0.5 else "black"
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize="small")
    return True
