"""Ways to measure one call."""

import ctypes
import re
import subprocess
import sys
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

SLOW = 1.0  # seconds: a call that takes longer is run once
BATCH = 1e-3  # seconds: quicker calls are timed in batches of this length


class Run(NamedTuple):
    seconds: float
    answer: object = None
    peak: int | None = None


def wait_until_idle():
    """BLAS and OpenMP threads spin on after a call, and would hold the cores for the next."""
    for _ in range(500):
        used = time.process_time()
        time.sleep(0.02)
        if time.process_time() - used < 1e-3:
            return
    raise RuntimeError("this process's threads never go idle; is OMP_WAIT_POLICY active?")


def timed(function, args, budget):
    """The best of at least three runs, and of as many more as fit in `budget` seconds."""
    call = partial(function, *args)
    wait_until_idle()
    with warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        answer = call()
        times = [time.perf_counter() - start]
        timer = timeit.Timer(call)
        while times[0] < SLOW and (len(times) < 3 or time.perf_counter() - start < budget):
            number = 1 + int(BATCH / min(times))
            times.append(timer.timeit(number) / number)
    return Run(min(times), answer)


def timed_with_peak(function, args, budget):
    """Run in a fresh process, and also find the most memory held beyond the input (glibc only)."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(_watch_peak, function, args, budget).result()


def _watch_peak(function, args, budget):
    def peak():
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    ctypes.CDLL(None).malloc_trim(0)  # Freed pages that stay resident would hide new use.
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from the present size.
    before = peak()
    run = timed(function, args, budget)
    return run._replace(peak=peak() - before)


def timed_import(module, args, budget):
    """The best of five imports, each by a fresh interpreter that has loaded NumPy."""
    code = (
        "import numpy, time; time.sleep(0.2); start = time.perf_counter();"
        f"import {module}; print(time.perf_counter() - start)"
    )
    return Run(min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5)))
