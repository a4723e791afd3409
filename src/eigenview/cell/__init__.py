"""A robot cell: sizes, a chosen zero, and a calibrated camera; how each is set, and applied."""
