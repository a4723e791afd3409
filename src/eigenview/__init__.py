"""Learn rigid objects from turntable pictures, then name one and give its pose.

Start with ``eigenview.learn`` and ``Model.recognize``.
"""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi load on first use, so that `eigenview --help` need not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
