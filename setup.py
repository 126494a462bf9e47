"""Build the C core as a static library, and link each Cython binding against it."""

import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup


def files(folder: str, *patterns: str) -> list[str]:
    return sorted(path.as_posix() for pattern in patterns for path in Path(folder).rglob(pattern))


# The compensated sums need each operation rounded as written, so nothing may be contracted.
if sys.platform == "win32":
    FLAGS = ["/std:c11", "/fp:precise"]
else:
    FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
    FLAGS += ["-fvisibility=hidden"]

STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
SOURCES = files("csrc", "*.c")
HEADERS = files("csrc", "*.h", "*.inc")

core = {"sources": SOURCES, "include_dirs": ["csrc"], "cflags": FLAGS, "obj_deps": {"": HEADERS}}
bindings = Extension(
    "*",
    ["src/clustercore/**/*.pyx"],
    include_dirs=["csrc"],
    depends=SOURCES + HEADERS,
    libraries=[] if sys.platform == "win32" else ["m"],
    extra_compile_args=FLAGS,
    define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
    py_limited_api=STABLE_ABI,
)

setup(
    libraries=[("clustercore", core)],
    ext_modules=cythonize(
        bindings,
        build_dir="build",
        include_path=["src"],
        compiler_directives={
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "freethreading_compatible": True,
        },
    ),
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
)
