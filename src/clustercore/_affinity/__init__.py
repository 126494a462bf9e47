"""Clustering by affinity propagation."""
