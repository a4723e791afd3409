"""Fit a model to its robot cell: a chosen zero, and a calibrated camera."""
