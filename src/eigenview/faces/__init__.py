"""Eigenfaces: learn people from their pictures. The result is a Model like any other."""

from eigenview.faces.learn import learn

__all__ = ["learn"]
