"""Another thread changes the caller's arrays during a call, which may then return or refuse.

A stray write shows under the sanitizers. The C driver in native/ makes such changes at each poll.
"""

import threading
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from safety.calls import CALLS, each_call, threaded_size
from scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore")  # of what is computed from torn input


@contextmanager
def scribbling_on(arrays):
    originals, done = [array.copy() for array in arrays], threading.Event()

    def scribble():
        rng = np.random.default_rng(5)
        while not done.is_set():
            for array, original in zip(arrays, originals, strict=True):
                junk = [np.nan, np.inf, -1e300, 0] if array.dtype.kind == "f" else [-1, 2**30, 0]
                array.reshape(-1)[rng.integers(5) :: rng.integers(1, 200)] = rng.choice(junk)
                done.wait(rng.uniform(0, 1e-3))
                array[...] = original
                done.wait(rng.uniform(0, 1e-3))

    thread = threading.Thread(target=scribble)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def survive(name, arguments, arrays):
    expected = CALLS[name](*arguments)
    for array in arrays:
        with scribbling_on([array]):
            for n_threads in (1, 3):
                with suppress(ValueError):
                    CALLS[name](*arguments, n_threads=n_threads)
    np.testing.assert_array_equal(CALLS[name](*arguments), expected)


@each_call(
    [
        "compare",
        "compare-weighted",
        "contingency_matrix",
        "pairwise_scores",
        "evaluate",
        "silhouette_score-weighted",
        "silhouette_samples-precomputed",
        "find_exemplars",
        "affinity_propagation",
    ]
)
def test_dense_arrays(name):
    arguments = CALLS[name].arguments(threaded_size(name) // 2)
    survive(name, arguments, arguments)


@each_call(["evaluate", "affinity_propagation", "Contingency-from_counts"])
def test_sparse_arrays(name):
    dense, *rest = CALLS[name].arguments(threaded_size(name) // 3)
    matrix = sparse.csr_array(dense)
    survive(name, [matrix, *rest], [matrix.data, matrix.indices, matrix.indptr])
