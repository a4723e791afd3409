"""From any depth to 8 bits. Sensors store 10, 12 or 14 bits in 16 without saying so."""

import numpy as np

_DEPTHS = (8, 10, 12, 14, 16, 24, 32, 64)
_OVERSHOOT = 1.25  # noise that was added to floats may take them so far beyond white
# Floats from 0 to 1 may have highlights: so bright, and so many for each pixel that is not dark.
_BRIGHTEST_UNIT, _HIGHLIGHTS, _DARK = 64, 0.05, 0.02
_FEWEST_ACROSS = 8  # pixels; in a smaller picture, none is taken for hot
_ANOTHER_CAMERA = 4  # bits; a picture that uses so many fewer than usual is not just dark


def bits_of(array: np.ndarray, usual: int = 0) -> int:
    """How many bits a picture seems to use; 0 for floats or booleans that run from 0 to 1.

    ``usual`` is the depth of other pictures by the same camera, if that is known. It settles the
    matter for a picture that is merely darker than they are.
    """
    floats = array.dtype.kind == "f"
    if array.dtype.kind == "b" or (floats and _runs_to_one(array)):
        return 0
    high = _brightest(array) / (_OVERSHOOT if floats else 1)
    own = next((bits for bits in _DEPTHS if high < 2**bits), _DEPTHS[-1])
    # A cast to 16 bits leaves 8, as does a black frame of a camera that has 10, 12 or 14.
    dark = own < usual and (own > usual - _ANOTHER_CAMERA or (own == 8 and usual < 16))
    return usual if dark else own


def _runs_to_one(array: np.ndarray) -> bool:
    if array.max() <= 2:
        return True
    # A render has highlights beyond white. A dark picture from 0 to 255 has little below 1 but 0.
    shaded = np.count_nonzero((array > _DARK) & (array < 1))
    return bool(
        np.count_nonzero(array > 2) < _HIGHLIGHTS * shaded and _brightest(array) < _BRIGHTEST_UNIT
    )


def _brightest(array: np.ndarray) -> float:
    """The highest value that two by two pixels all reach. That leaves hot pixels out."""
    if min(array.shape[:2]) < _FEWEST_ACROSS:
        return float(array.max())
    pairs = np.minimum(array[1:], array[:-1])
    return float(np.minimum(pairs[:, 1:], pairs[:, :-1]).max())


def to_bytes(array: np.ndarray, bits: int) -> np.ndarray:
    """Contiguous uint8 pixels of a picture of this depth."""
    scaled = array.astype(np.float32, order="C")
    scaled *= 255 / (2.0**bits - 1 if bits else 1)
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
