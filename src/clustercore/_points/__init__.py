"""Scores that judge one clustering from the points."""
