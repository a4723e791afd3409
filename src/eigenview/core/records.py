"""Arrays of named records, at the speed of plain arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def reader(dtype: np.dtype) -> Callable[[np.ndarray], list[Any]]:
    """A function that turns contiguous records into tuples of plain Python values.

    ``tolist`` alone would leave each vector field an array, which is slow to read.

    Example:
        >>> dtype = np.dtype([("centre", "f8", 2), ("area", "i8")])
        >>> reader(dtype)(np.ones(1, dtype))
        [((1.0, 1.0), 1)]
    """
    fields = [(name, dtype[name]) for name in dtype.names or ()]
    nested = np.dtype(
        [(name, [("", kind.base)] * kind.shape[0] if kind.shape else kind) for name, kind in fields]
    )
    return lambda records: np.frombuffer(records, nested).tolist()


def concatenated(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Contiguous arrays of one dtype, joined. NumPy would compare their fields for each part."""
    return np.frombuffer(bytearray().join(parts), parts[0].dtype)  # type: ignore[arg-type]
