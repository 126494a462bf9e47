"""Pictures of clusterings. Each function draws on ``ax``, or on a new figure, and returns the axes.

What is drawn is bounded in size, whatever the number of points or clusters.
"""

import math
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ._affinity.exemplars import Exemplars
from ._labels.contingency import Contingency
from ._labels.encode import as_labels, dense_codes
from ._labels.keys import sort_keys
from ._matrix import Matrix, as_matrix, not_finite_error
from ._points.silhouette import silhouette_samples
from ._weights import as_weights

__all__ = ["contingency", "convergence", "exemplars", "silhouette"]

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

FEW_CLUSTERS = 20  # up to this many keep the order of their labels, and are all named
LONGEST_NAME = 24
MOST_STRIPS = 1000
THINNEST_PROFILE = 1 / 80  # of the height: thinner ones would alias
MOST_BLOCKS = 150  # a side, so that a lone cell still covers a few pixels
MOST_POINTS = 20_000
MOST_SPOKES = 5000
MOST_COLOURED_APART = 2000

PALETTE = mpl.colormaps["tab10"](np.arange(10))
SHADES = ListedColormap(mpl.colormaps["Blues"](np.linspace(0.25, 1, 256)))  # none is near white


def silhouette(X: Any, labels: Any, *, ax: Axes | None = None, **options: Any) -> Axes:
    """Each cluster's silhouettes, descending, with their mean and the marks at 0.2 and 0.5.

    Past 20 clusters, the best come first. Points too close to tell apart share a strip, which is
    solid to their mean and pale to their extremes.

    Parameters
    ----------
    X, labels, **options
        As in :func:`clustercore.silhouette_samples`.
    ax : Axes, optional
    """
    samples = silhouette_samples(X, labels, **options).astype(np.float64)
    given = options.get("sample_weight")
    weights = np.ones(len(samples)) if given is None else as_weights(given, samples.shape)
    scored = ~np.isnan(samples)
    names, clusters = _clusters_of(labels, scored)
    samples, weights = samples[scored], weights[scored]
    mean = np.average(samples, weights=weights)
    sizes = np.bincount(clusters, weights)
    few = len(names) <= FEW_CLUSTERS
    if not few:
        best_first = np.argsort(-np.bincount(clusters, weights * samples) / sizes, kind="stable")
        names, sizes, clusters = names[best_first], sizes[best_first], _ranks(best_first)[clusters]

    # Heights are shares of the total weight. A gap follows each of a few clusters.
    gap = 0.015 if few else 0
    shares = sizes / sizes.sum()
    cluster_tops = shares.cumsum() - shares + gap * np.arange(len(names))
    order = np.lexsort((-samples, clusters))
    values, heights, clusters = samples[order], weights[order] / sizes.sum(), clusters[order]
    tops = heights.cumsum() - heights + gap * clusters
    whole = (shares < THINNEST_PROFILE)[clusters]
    strips = (np.where(whole, cluster_tops[clusters], tops + heights / 2) * MOST_STRIPS).astype(int)
    groups = clusters if few else np.zeros_like(clusters)
    profiles, extremes = _outlines(values, tops, heights, strips, groups)
    colours = PALETTE if few else PALETTE[:1]
    ax = _axes(ax)
    ax.add_collection(PolyCollection(extremes, facecolors=colours, linewidths=0, alpha=0.3))
    ax.add_collection(PolyCollection(profiles, facecolors=colours, linewidths=0))
    marks = [
        ax.axvline(mean, color="black", linestyle="--", label=f"mean {mean:.3f}"),
        ax.axvline(0.2, color="0.25", linestyle=":", label="under 0.2: weak"),
        ax.axvline(0.5, color="0.25", linestyle="-.", linewidth=1, label="over 0.5: good"),
    ]
    ax.axvline(0, color="black", linewidth=0.6)

    height = 1 + gap * (len(names) - 1)
    centres = cluster_tops + shares / 2
    shown = _spaced(centres / height, sizes, _room_for_names(ax, ax.yaxis))
    _name_ticks(ax.yaxis, centres[shown], names[shown])
    ax.set_xlim(min(samples.min(), 0) - 0.05, 1)
    ax.set_ylim(height + 0.015, -0.015)
    ax.set_xlabel("silhouette")
    many = f"{len(names):,} clusters, best first\n(solid to the mean, pale to the extremes)"
    ax.set_ylabel("cluster" if few else many)
    _legend_above([ax], marks)
    return ax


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
        rows, row_names = _ranks(order)[rows], row_names[order]
    order = _diagonal_order(rows, columns, counts, n_columns)
    columns, column_names = _ranks(order)[columns], column_names[order]

    tall, wide = math.ceil(n_rows / MOST_BLOCKS), math.ceil(n_columns / MOST_BLOCKS)
    blocks = np.zeros((math.ceil(n_rows / tall), math.ceil(n_columns / wide)))
    np.add.at(blocks, (rows // tall, columns // wide), counts)
    least, most = blocks[blocks > 0].min(), blocks.max()
    norm = LogNorm(least, most) if most > 100 * least else Normalize(0, most)

    ax = _axes(ax)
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
        shown = np.arange(0, len(names), math.ceil(len(names) / _room_for_names(ax, axis)))
        _name_ticks(axis, shown, names[shown])
    ax.set_xlabel("predicted cluster" + (f" ({n_columns:,})" if n_columns > FEW_CLUSTERS else ""))
    ax.set_ylabel("true class" + (f" ({n_rows:,}, largest first)" if n_rows > FEW_CLUSTERS else ""))

    if max(n_rows, n_columns) > FEW_CLUSTERS or not _write_counts(ax, blocks, norm):
        label = "items" if tall == wide == 1 else f"items in a block of {tall:,} by {wide:,} cells"
        ax.figure.colorbar(image, ax=ax, label=label)
    return ax


def exemplars(X: Any, result: Exemplars, *, ax: Axes | None = None) -> Axes:
    """The points, coloured by cluster and joined to their exemplars.

    More than two columns are projected on their first two principal components, as estimated from
    a sample. Past 5,000 points the joins are left out, and past 20,000 a sample is drawn.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_points, n_features)
        The points that were clustered, or any coordinates for them.
    result : Exemplars
        From :func:`clustercore.find_exemplars`.
    ax : Axes, optional
    """
    _require_exemplars(result)
    points = as_matrix(X, "X")
    n, d = points.shape
    if n != len(result.labels):
        raise ValueError(
            f"X has {n} rows and result {len(result.labels)} points; pass one row for each point"
        )
    if error := not_finite_error(points, "X"):
        raise error
    drawn, marked = _sample(n, MOST_POINTS), _sample(len(result.exemplars), MOST_POINTS)
    clusters = result.labels[drawn]
    rows = np.concatenate([drawn, result.exemplars[clusters], result.exemplars[marked]])
    if d > 2:
        places, names = _project(points, rows), ["principal component 1", "principal component 2"]
    else:
        places = points.dense_rows(rows)
        names = [_text(name) for name in getattr(X, "columns", ["column 0", "column 1"])]
    if d == 1:
        places, names = np.column_stack([places, result.labels[rows]]), [names[0], "cluster"]
    members, hubs, centres = np.split(places, [len(drawn), 2 * len(drawn)])
    apart = len(centres) <= MOST_COLOURED_APART
    colours = PALETTE[_colour_apart(centres)[clusters] if apart else clusters % len(PALETTE)]

    ax = _axes(ax)
    if n <= MOST_SPOKES:
        spokes = list(np.stack([members, hubs], axis=1))
        ax.add_collection(LineCollection(spokes, colors=colours, linewidths=0.5, alpha=0.35))
    dots = ax.scatter(
        members[:, 0],
        members[:, 1],
        s=np.clip(8000 / len(drawn), 2, 20),
        c=colours,
        linewidths=0,
        zorder=2,
        label=_share(len(drawn), n, "point"),
    )
    stars = ax.scatter(
        centres[:, 0],
        centres[:, 1],
        s=np.clip(4000 / len(centres), 1, 60),
        c="black",
        marker="D",
        edgecolors="white",
        linewidths=0.5 if apart else 0,
        zorder=3,
        label=_share(len(marked), len(result.exemplars), "exemplar"),
    )
    for handle in _legend_above([ax], [dots, stars]).legend_handles:
        handle.set_sizes([25])
    if d == 1:
        ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_xlabel(names[0], parse_math=False, usetex=False)
    ax.set_ylabel(names[1], parse_math=False, usetex=False)
    return ax


def convergence(result: Exemplars, *, ax: Axes | None = None) -> Axes:
    """By round, the number of exemplars and, on a second scale, how far the messages moved.

    Parameters
    ----------
    result : Exemplars
        From :func:`clustercore.find_exemplars`.
    ax : Axes, optional
    """
    _require_exemplars(result)
    ax = _axes(ax)
    ax.set_xlabel("round")
    ax.set_ylabel("exemplars", color="C0")
    if not result.n_iter:
        note = "no rounds were needed:\nall similarities are equal"
        ax.text(0.5, 0.5, note, ha="center", va="center", transform=ax.transAxes)
        return ax

    history, rounds = result.history, np.arange(1, result.n_iter + 1)
    ending = "converged" if result.converged else "not converged"
    ax.set_xlabel(f"round ({ending} after {result.n_iter:,})")
    marker = "." if result.n_iter < 30 else ""
    final = len(result.exemplars)
    lines = ax.plot(
        rounds, history.n_exemplars, "C0", drawstyle="steps-mid", marker=marker, label="exemplars"
    )
    lines.append(ax.axhline(final, color="C0", linestyle=":", label=f"{final:,} in the result"))
    ax.set_ylim(bottom=0)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))

    rises = np.flatnonzero(np.diff(history.damping)) + 1
    label = f"damping raised, to {result.damping:.3g}"
    lines += [ax.axvline(at, color="grey", linestyle="--", label=label) for at in rounds[rises]][:1]
    scales = [ax]
    if (moved := history.change > 0).any():
        right = ax.twinx()
        right.semilogy(rounds, np.where(moved, history.change, np.nan), "C1", marker=marker, lw=1)
        right.set_ylabel("largest change in r(k,k) or a(k,k)", color="C1")
        right.grid(False)
        scales.append(right)
    _legend_above(scales, lines)
    return ax


# ---- Axes and text


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # only now, as it chooses a backend

    return pyplot.figure(layout="constrained").add_subplot()


def _size_in_ems(ax: Axes) -> tuple[float, float]:
    em = mpl.rcParams["font.size"] * ax.figure.dpi / 72
    return ax.bbox.width / em, ax.bbox.height / em


def _room_for_names(ax: Axes, axis: Axis) -> int:
    width, height = _size_in_ems(ax)
    return max(2, int((width / 1.6) if axis is ax.xaxis else (height / 1.3)))


def _legend_above(scales: list[Axes], handles: list[Any]) -> Any:
    """A legend in room made for it at the top of twin axes, clear of the data and of any title."""
    width, height = _size_in_ems(scales[0])
    in_a_row = sum(0.42 * len(handle.get_label()) + 2.5 for handle in handles) < width
    share = min((0.9 + 1.2 * (1 if in_a_row else len(handles))) / height, 0.5)
    for ax in scales:
        scale = ax.yaxis.get_transform()
        bottom, top = scale.transform(np.array(ax.get_ylim()))
        limits = np.array([bottom, bottom + (top - bottom) / (1 - share)])
        ax.set_ylim(*scale.inverted().transform(limits))
    return scales[0].legend(
        handles=handles,
        loc="upper center",
        ncols=len(handles) if in_a_row else 1,
        fontsize="small",
        framealpha=1,
        borderaxespad=0.3,
        columnspacing=1,
        handlelength=1.6,
        handletextpad=0.4,
    )


def _text(label: Any) -> str:
    """A label on one line, shortened in the middle, since long names often differ at one end."""
    text = label.decode(errors="replace") if isinstance(label, bytes) else str(label)
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    half = LONGEST_NAME // 2
    return text if len(text) <= LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def _name_ticks(axis: Axis, places: NDArray[Any], names: NDArray[Any]) -> None:
    texts = [_text(name) for name in names]
    crowded = 0.7 * max(map(len, texts)) * len(texts) > _size_in_ems(axis.axes)[0]
    rotation = 90 if crowded and axis is axis.axes.xaxis else 0
    axis.set_ticks(places, texts, parse_math=False, usetex=False, rotation=rotation)


def _spaced(places: Floats, sizes: NDArray[Any], room: int) -> Indices:
    """The largest clusters whose places, from 0 to 1, leave their names apart."""
    free, shown = np.ones(len(places), bool), []
    while free.any():
        shown.append(np.where(free, sizes, -1).argmax())
        free &= abs(places - places[shown[-1]]) >= 0.8 / room
    return np.sort(np.array(shown))


def _share(shown: int, total: int, noun: str) -> str:
    whole = f"{total:,} {noun}{'s' * (total != 1)}"
    return whole if shown == total else f"{shown:,} of {whole}"


def _ranks(order: Indices) -> Indices:
    return np.argsort(order)


# ---- Silhouettes


def _clusters_of(labels: Any, kept: NDArray[np.bool_]) -> tuple[NDArray[Any], Indices]:
    """The labels of the kept points, ascending, and each such point's place among them."""
    found = as_labels(labels, "labels")
    found.ids = found.ids.reshape(-1)[kept]
    codes, ids = dense_codes(found)
    names, ranks = sort_keys(found.named(ids))
    return names, ranks[codes]


def _outlines(
    values: Floats, tops: Floats, heights: Floats, strips: Indices, groups: Indices
) -> tuple[list[Floats], list[Floats]]:
    """For each group of consecutive bars, the outlines of its strips' means and extremes."""
    starts = np.flatnonzero(np.diff(strips + groups, prepend=-1))
    spans = np.add.reduceat(heights, starts)
    edges = np.column_stack([tops[starts], tops[starts] + spans])
    means = np.add.reduceat(values * heights, starts) / spans
    lows = np.minimum.reduceat(values, starts).clip(max=0)
    highs = np.maximum.reduceat(values, starts).clip(min=0)

    def outline(left: Floats, right: Floats, part: Indices) -> Floats:
        y = edges[part].ravel()
        down, up = (np.column_stack([x[part].repeat(2), y]) for x in (right, left))
        return np.concatenate([down, up[::-1]])

    parts = np.split(np.arange(len(starts)), np.flatnonzero(np.diff(groups[starts])) + 1)
    zeros = np.zeros_like(means)
    return [outline(zeros, means, p) for p in parts], [outline(lows, highs, p) for p in parts]


# ---- Tables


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
    width, height = _size_in_ems(ax)
    longest = max(map(len, texts.values()))
    if 0.7 * longest * counts.shape[1] > width or 1.2 * counts.shape[0] > height:
        return False
    for (row, column), text in texts.items():
        colour = "white" if norm(counts[row, column]) > 0.5 else "black"
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize="small")
    return True


# ---- Exemplars


def _require_exemplars(result: Any) -> None:
    if not isinstance(result, Exemplars):
        raise TypeError(f"result must be what find_exemplars returns, not {type(result).__name__}")


def _sample(n: int, most: int) -> Indices:
    """All of range(n), or the same random ``most`` of it on every call."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def _project(points: Matrix, rows: Indices) -> Floats:
    """These rows on the two leading principal axes of a sample, found by subspace iteration.

    The mean is taken from the products, so that sparse points stay sparse.
    """

    def take(some: Indices) -> Any:
        part = points.take(some)
        return part.values if part.row_starts is None else part.to_scipy()

    n, d = points.shape
    sample = take(_sample(n, 2000)).astype(np.float64)
    mean = np.asarray(sample.mean(axis=0)).ravel()
    basis = np.random.default_rng(0).normal(size=(d, min(d, 8)))
    for _ in range(10):
        scores = np.linalg.qr(sample @ basis - mean @ basis)[0]
        basis = np.linalg.qr(sample.T @ scores - np.outer(mean, scores.sum(axis=0)))[0]
    turn = np.linalg.svd(sample @ basis - mean @ basis, full_matrices=False)[2][:2]
    axes = np.zeros((d, 2))  # a lone point has no second axis
    axes[:, : len(turn)] = basis @ turn.T
    distinct, places = np.unique(rows, return_inverse=True)
    return np.asarray(take(distinct) @ axes - mean @ axes)[places]


def _colour_apart(centres: Floats) -> Indices:
    """For each centre in turn, the colour whose nearest use so far is furthest away."""
    nearest_use = np.full((len(PALETTE), len(centres)), np.inf)
    colours = np.empty(len(centres), np.intp)
    for i, centre in enumerate(centres):
        colour = colours[i] = nearest_use[:, i].argmax()
        nearest_use[colour] = np.minimum(nearest_use[colour], np.hypot(*(centres - centre).T))
    return colours
