"""Scores that judge one clustering from the points."""

from .dispersion import calinski_harabasz_score, davies_bouldin_score
from .evaluate import Evaluation, evaluate
from .silhouette import silhouette_samples, silhouette_score

__all__ = [
    "Evaluation",
    "calinski_harabasz_score",
    "davies_bouldin_score",
    "evaluate",
    "silhouette_samples",
    "silhouette_score",
]
