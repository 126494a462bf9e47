"""Cython finds capi.pxd in the installed clustercore. There is no header or library to name."""

from Cython.Build import cythonize
from setuptools import setup

setup(ext_modules=cythonize("stability.pyx", build_dir="build"))
