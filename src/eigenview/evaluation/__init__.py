"""Scores of a model on labelled views that it has not learned."""
