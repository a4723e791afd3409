"""Describe regions as vectors of length 1, by built-in features or by the user's own."""
