"""The ``sample_weight`` argument."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._matrix import as_real_array, contiguous, first_where, position_in


def as_weights(
    sample_weight: Any, shape: tuple[int, ...], *, whole: bool = False
) -> NDArray[np.float64]:
    """Contiguous weights that are finite, not negative and, if asked, whole numbers."""
    weights = as_real_array(sample_weight, "sample_weight")
    if weights.shape != shape:
        raise ValueError(
            f"sample_weight has shape {weights.shape}; pass one weight an item, in shape {shape}"
        )
    weights = contiguous(weights, np.float64)

    def is_bad(block: NDArray[np.float64]) -> NDArray[np.bool_]:
        good = (block >= 0) & (block < np.inf)
        return ~(good & (block == np.floor(block)) if whole else good)

    if (index := first_where(is_bad, weights)) is not None:
        rule = (
            "weights are repeats, so each must be a whole number" if whole else "it must be finite"
        )
        raise ValueError(
            f"sample_weight is {weights.flat[index]} at position {position_in(shape, index)}; "
            f"{rule}, 0 or more"
        )
    return weights
