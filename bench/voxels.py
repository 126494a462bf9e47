"""Score two generated segmentations of a volume that the workers could never hold.

python -m bench.voxels [--voxels 2e9] [--memory-limit 1GB]
"""

import argparse
import math
import resource
import sys
import time

import dask.array as da
import numpy as np
from dask.utils import parse_bytes
from distributed import Client, LocalCluster

import clustercore.dask

# Each segmentation tiles the volume with boxes, whose sides along z, y and x these are.
TRUE_BOX, PREDICTED_BOX = (50, 60, 70), (64, 45, 81)
TRUE_CHUNKS, PREDICTED_CHUNKS = (128, 128, 256), (128, 192, 256)
FIRST_ID = 2**60


def box_counts(shape, box):
    return [-(-length // side) for length, side in zip(shape, box, strict=True)]


def segmentation(shape, box, chunks):
    """uint64 ids that number the boxes in row-major order."""
    _, n_y, n_x = box_counts(shape, box)

    def fill(block_info=None):
        spans = zip(block_info[None]["array-location"], box, strict=True)
        z, y, x = np.ix_(*(np.arange(*span, dtype=np.uint64) // side for span, side in spans))
        return FIRST_ID + (z * n_y + y) * n_x + x

    chunks = da.core.normalize_chunks(chunks, shape)
    return da.map_blocks(fill, chunks=chunks, meta=np.empty((0, 0, 0), np.uint64))


def closed_form(shape):
    """Two boxes share the product of their overlaps along the axes: a Kronecker product."""
    from scipy.sparse import csr_array, kron

    table = csr_array([[1]])
    for length, true_side, predicted_side in zip(shape, TRUE_BOX, PREDICTED_BOX, strict=True):
        at = np.arange(length)
        overlaps = csr_array((np.ones(length, np.int64), (at // true_side, at // predicted_side)))
        table = kron(table, overlaps, "csr")
    return table


def peak_memory():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--voxels", type=float, default=2e9, help="at least this many")
    parser.add_argument("--memory-limit", default="1GB", help="for each of the two workers")
    options = parser.parse_args()
    shape = (math.ceil(options.voxels ** (1 / 3)),) * 3
    truth = segmentation(shape, TRUE_BOX, TRUE_CHUNKS)
    predicted = segmentation(shape, PREDICTED_BOX, PREDICTED_CHUNKS)

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=options.memory_limit,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        workers = client.nthreads().keys()
        start = time.perf_counter()
        table = clustercore.dask.contingency(truth, predicted)
        scores = table.scores().as_dict()
        seconds = time.perf_counter() - start
        peaks = client.run(peak_memory)

    print(f"{table!r}, from {(truth.nbytes + predicted.nbytes) / 1e9:.1f} GB of labels")
    print(", ".join(f"{name} {scores[name]:.6f}" for name in ("ari", "ami", "vi")))
    print(f"{seconds:.1f} s, generating included")
    print("workers' peak memory:", ", ".join(f"{peak / 1e6:.0f} MB" for peak in peaks.values()))
    expected = closed_form(shape)
    if table.shape != expected.shape or (table.to_scipy() != expected).nnz:
        sys.exit("the table differs from its closed form")
    print("the table equals its closed form")
    if peaks.keys() != workers or max(peaks.values()) > parse_bytes(options.memory_limit):
        sys.exit(f"a worker passed its limit of {options.memory_limit}, or was restarted")


if __name__ == "__main__":
    main()
