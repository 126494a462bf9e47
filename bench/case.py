"""One line of the table: a piece of work, who does it, and what counts as good enough."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from .measure import timed


def close(args, ours, theirs):
    """The tolerance is the peers': they compute float32 input in float32."""
    tolerance = 1e-4 if getattr(args[0], "dtype", None) == np.float32 else 1e-6
    return np.allclose(ours, theirs, rtol=tolerance, atol=tolerance / 100)


@dataclass(frozen=True)
class Case:
    row: str
    work: str
    data: Callable[[], tuple]  # makes the arguments that every side gets
    ours: Callable
    peers: dict[str, Callable]  # the fastest of them counts
    target: float | None = None  # the peer's time over ours; None for the general rule
    _: KW_ONLY
    agree: Callable | None = close  # of (arguments, our answer, theirs); None if the work differs
    part: int | None = None  # the peers get, and the answers are compared on, this many items
    measure: Callable = timed
    most_bytes: Callable = lambda args, peer_peak: math.inf

    def goal(self, peer_seconds):
        """The most seconds that we may take, and the target in words."""
        if self.target is None and peer_seconds < 20e-6:
            return peer_seconds + 2e-6, "+2 µs"
        target = self.target or 2
        return peer_seconds / target, f"{target:,g}x" if target >= 1 else f"1/{1 / target:g}"
