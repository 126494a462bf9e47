"""Time clustercore beside its peers. See ``python -m bench --help``."""
