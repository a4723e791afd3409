"""Eigenfaces: learn people from their pictures. The result is a Model like any other."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
