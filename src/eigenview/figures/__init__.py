"""Figures of what a model learned and how it did. Each function returns a Matplotlib figure."""

from eigenview.figures.explanation import explain
from eigenview.figures.learned import eigenimages, manifold, manifolds, variances
from eigenview.figures.scored import (
    accuracy_by_dimensions,
    confusions,
    distances,
    error_by_pose,
    error_histogram,
    worst_cases,
)
from eigenview.figures.teaching import distance_kept, one_outlier

__all__ = [
    "accuracy_by_dimensions",
    "confusions",
    "distance_kept",
    "distances",
    "eigenimages",
    "error_by_pose",
    "error_histogram",
    "explain",
    "manifold",
    "manifolds",
    "one_outlier",
    "variances",
    "worst_cases",
]
