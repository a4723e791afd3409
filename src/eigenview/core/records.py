"""Named records that cost next to nothing: in arrays for compiled code, and singly in Python."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from struct import Struct
from typing import Any, Self

import msgspec
import numpy as np


class Value(msgspec.Struct, frozen=True, eq=False, gc=False):
    """The base of the records that are made for every picture. They must not refer to themselves.

    One is made in a fifth of a NamedTuple's time, and the garbage collector never visits it.
    """

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return msgspec.structs.replace(self, **changes)


def reader(dtype: np.dtype) -> Callable[[np.ndarray], Iterator[Any]]:
    """A function that turns contiguous records into tuples of plain Python values.

    The fields are float64 or int64. ``tolist`` would leave each vector an array, slow to read.

    Example:
        >>> dtype = np.dtype([("centre", "f8", 2), ("area", "i8")])
        >>> list(reader(dtype)(np.ones(1, dtype)))
        [((1.0, 1.0), 1)]
    """
    codes, fields = "", list[int | slice]()
    for kind in (dtype[name] for name in dtype.names or ()):
        start, codes = (
            len(codes),
            codes + {"f": "d", "i": "q"}[kind.base.kind] * (kind.itemsize // 8),
        )
        fields.append(slice(start, len(codes)) if kind.shape else start)
    unpack, grouped = Struct(codes).iter_unpack, itemgetter(*fields)
    return lambda records: map(grouped, unpack(records))


def concatenated(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Contiguous arrays of one dtype, joined. NumPy would compare their fields for each part."""
    return np.frombuffer(bytearray().join(parts), parts[0].dtype)
