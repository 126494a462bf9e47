"""The axes, names and legends that the pictures share."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

FEW_CLUSTERS = 20  # up to this many keep the order of their labels, and are all named
LONGEST_NAME = 24
PALETTE = mpl.colormaps["tab10"](np.arange(10))


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # only now, as it chooses a backend

    return pyplot.figure(layout="constrained").add_subplot()


def size_in_ems(ax: Axes) -> tuple[float, float]:
    em = mpl.rcParams["font.size"] * ax.figure.dpi / 72
    return ax.bbox.width / em, ax.bbox.height / em


def room_for_names(ax: Axes, axis: Axis) -> int:
    width, height = size_in_ems(ax)
    return max(2, int((width / 1.6) if axis is ax.xaxis else (height / 1.3)))


def legend_above(scales: list[Axes], handles: list[Any]) -> Any:
    """A legend in room made for it at the top of twin axes, clear of the data and of any title."""
    width, height = size_in_ems(scales[0])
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


def short_text(label: Any) -> str:
    """A label on one line, shortened in the middle, since long names often differ at one end."""
    text = label.decode(errors="replace") if isinstance(label, bytes) else str(label)
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    half = LONGEST_NAME // 2
    return text if len(text) <= LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def name_ticks(axis: Axis, places: NDArray[Any], names: NDArray[Any]) -> None:
    texts = [short_text(name) for name in names]
    crowded = 0.7 * max(map(len, texts)) * len(texts) > size_in_ems(axis.axes)[0]
    rotation = 90 if crowded and axis is axis.axes.xaxis else 0
    axis.set_ticks(places, texts, parse_math=False, usetex=False, rotation=rotation)
