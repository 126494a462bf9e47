"""The distinct labels that name a table's rows or columns."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native.objects import is_missing
from .encode import as_column, as_keys, dense_codes


def sorting_order(keys: NDArray[Any]) -> NDArray[np.intp]:
    """Ascending, and by type first for labels that Python cannot compare."""
    try:
        return keys.argsort(kind="stable")
    except TypeError:
        ranks = [(type(key).__name__, repr(key)) for key in keys]
        return np.array(sorted(range(len(keys)), key=ranks.__getitem__), np.intp)


def _as_list(keys: NDArray[Any]) -> list[Any]:
    return list(keys) if keys.dtype.kind in "mM" else keys.tolist()  # which turns times to ints


def unite(parts: Sequence[NDArray[Any]]) -> tuple[NDArray[Any], list[NDArray[np.int32]]]:
    """The distinct labels of all the parts, and each part's places among them."""
    filled = [part for part in parts if len(part)] or parts
    kinds = {part.dtype.kind for part in filled}
    if len(kinds) == 1 and kinds != {"V"}:
        joined = np.concatenate(filled)
    else:  # NumPy would round large integers, or make numbers text
        joined = as_keys([key for part in filled for key in _as_list(part)])
    labels = as_column(joined, "labels")
    codes, ids = dense_codes(labels)
    return labels.named(ids), np.split(codes, np.cumsum([len(part) for part in parts[:-1]]))


def as_label_list(chosen: Any) -> list[Any]:
    """The labels of an argument that takes one or several."""
    if isinstance(chosen, np.ndarray):
        return _as_list(chosen.reshape(-1))
    several = isinstance(chosen, Iterable) and not isinstance(chosen, str | bytes)
    return list(chosen) if several else [chosen]


def are_among(keys: NDArray[Any], chosen: list[Any]) -> NDArray[np.bool_]:
    """Which of the keys equal any chosen label, by the rule that tells labels apart."""
    usable = [label for label in chosen if not is_missing(label)]
    if not usable:
        return np.zeros(len(keys), bool)
    if keys.dtype.kind in "mM":
        return np.array([any(key == label for label in usable) for key in keys], bool)
    wanted = as_keys([label.item() if isinstance(label, np.integer) else label for label in usable])
    places, chosen_places = unite([keys, wanted])[1]
    return np.isin(places, chosen_places)
