"""How a run of affinity propagation settled."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._affinity.exemplars import Exemplars
from ._axes import axes_or_new, legend_above
from ._exemplars import require_exemplars


def convergence(result: Exemplars, *, ax: Axes | None = None) -> Axes:
    """By round, the number of exemplars and, on a second scale, how far the messages moved.

    Parameters
    ----------
    result : Exemplars
        From :func:`clustercore.find_exemplars`.
    ax : Axes, optional
    """
    require_exemplars(result)
    ax = axes_or_new(ax)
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
    legend_above(scales, lines)
    return ax
