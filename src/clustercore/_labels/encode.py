"""Turn the labels that users hold into integer codes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._native.team import Team


def dense_codes(
    labels: Any, name: str, team: Team | None = None
) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """Fresh codes 0..k-1, all used, for 1-D labels, and the k labels that they stand for."""
    array = np.asarray(labels, object if isinstance(labels, list | tuple) else None)
    if array.ndim != 1:
        raise ValueError(f"{name} must be 1D: shape is {array.shape}; pass one label an item")
    missing = np.ma.getmaskarray(labels) | (array != array) | np.equal(array.astype(object), None)
    if missing.any():
        raise ValueError(f"{name} has a missing label at position {missing.argmax()}; drop it")
    if array.dtype != object:
        keys, inverse = np.unique(array, return_inverse=True)
        return inverse.astype(np.int32), keys
    seen: dict[Any, int] = {}
    codes = np.fromiter((seen.setdefault(label, len(seen)) for label in array), np.int32)
    return codes, np.fromiter(seen, object)
