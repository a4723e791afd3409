"""A set of like pictures as one file: a basis, and a few coefficients for each picture."""
