"""Exact clustering scores and affinity propagation, under scikit-learn's names."""

import sys

from ._affinity import *  # noqa: F403
from ._config import __version__, show_config  # noqa: F401
from ._labels import *  # noqa: F403
from ._points import *  # noqa: F403

if "threadpoolctl" in sys.modules:
    from . import threadpool  # noqa: F401
