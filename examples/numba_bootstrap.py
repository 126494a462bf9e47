"""A bootstrap of the adjusted mutual information, in a Numba loop that calls clustercore."""

from ctypes import CFUNCTYPE, c_int, c_size_t, c_void_p

import numba
import numpy as np
from numba.extending import get_cython_function_address

from clustercore.capi import Score, Status

# The arguments of capi.pxd, with every pointer as c_void_p.
prototype = CFUNCTYPE(
    c_int, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t, c_void_p, c_int
)
score_labels = prototype(get_cython_function_address("clustercore.capi", "score_labels"))

AMI, OK = int(Score.AMI), int(Status.OK)


@numba.njit(nogil=True)
def resampled_amis(labels_true, labels_pred, repeats):
    """The AMI for each row of ``repeats``, which says how often each item is drawn."""
    n = len(labels_true)
    if len(labels_pred) != n or repeats.shape[1] != n:
        raise ValueError("the labelings and each row of repeats must be equally long")
    # The callee sees only addresses, so make sure of each array's type and layout.
    truth, predicted = labels_true.astype(np.int64), labels_pred.astype(np.int64)
    wanted = np.full(1, AMI, np.intc)
    amis = np.empty(len(repeats))
    for i in range(len(repeats)):
        weights = repeats[i].astype(np.float64)
        status = score_labels(
            truth.ctypes, predicted.ctypes, weights.ctypes, n, wanted.ctypes, 1, amis[i:].ctypes, 1
        )
        if status != OK:
            raise ValueError("repeats must be whole numbers, 0 or more")
    return amis


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=500)
    predicted = np.where(rng.random(500) < 0.8, truth, rng.integers(5, size=500))
    amis = resampled_amis(truth, predicted, rng.multinomial(500, np.full(500, 1 / 500), 1000))
    print(
        "95% of resampled AMIs are from {:.3f} to {:.3f}".format(*np.quantile(amis, [0.025, 0.975]))
    )
