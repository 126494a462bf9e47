"""Cython bindings: they pass pointers, drop the GIL and turn a status into an exception."""
