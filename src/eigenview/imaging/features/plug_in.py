"""The user's own features, made fit for the search, which needs vectors of length 1."""

import threading
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from eigenview.core.errors import OptionError
from eigenview.core.vectors import unit
from eigenview.imaging.regions import GEOMETRY, Regions

_MOST_AT_ONCE = 256  # crops, which bounds the memory that a network takes
_PROBES = 32
# What unrelated things have in common, over what sets them apart. The fixed distances of the search
# and of the thresholds suit the built-in features, for which this is about 1.
_MOST_IN_COMMON = 2.0
_LEAST_APART = 1e-6  # float32 features that differ by less differ only by rounding
_one_at_a_time = threading.RLock()  # a user's features need not be safe for threads


class Features(Protocol):
    """Features of your own, for ``eigenview.learn(source, features=...)``.

    Attributes:
        name: A model file keeps this and the version, and opens only with features that have both.
        version: Change it whenever the same crop would give another vector.
        size: The side of the crops, in pixels.
    """

    @property
    def name(self) -> str: ...  # noqa: D102
    @property
    def version(self) -> int | str: ...  # noqa: D102
    @property
    def size(self) -> int: ...  # noqa: D102

    def __call__(self, crops: np.ndarray, masks: np.ndarray) -> Any:
        """Describe some objects.

        Args:
            crops: uint8, shape ``(n, size, size, channels)``: RGB, or grey for a grey model.
            masks: uint8, shape ``(n, size, size)``: 255 on the object and 0 off it.

        Returns:
            Real numbers of shape ``(n, length)``, of any dtype and scale. Only the direction of
            each row counts.
        """


def label_of(features: Any) -> str:
    """How settings and files name a user's features: ``name@version``."""
    name, version, size = (getattr(features, each, None) for each in ("name", "version", "size"))
    described = isinstance(name, str) and isinstance(version, Integral | float | str)
    if isinstance(features, type) or not (
        described and isinstance(size, Integral) and 8 <= int(size) <= 512 and callable(features)
    ):
        raise OptionError(
            "Your own features are an object that has a name, a version and a size from 8 to 512, "
            f"and is called with crops and masks. {features!r} is not."
        )
    return f"{name}@{version}"


def is_label(name: str) -> bool:
    """Whether a setting names a user's features, and not built-in ones."""
    return "@" in name


class PlugIn:
    """A user's features, as a function from regions to float32 vectors of length 1.

    A large offset, such as the zero point of a quantised network, would make all things look
    alike. So the features are tried on drawn shapes, and most of any such offset is taken out.
    """

    def __init__(self, features: Features, channels: int) -> None:
        self._features, self._name = features, f"The features {features.name!r}"
        probes = self._directions(_drawn_shapes(int(features.size), channels), None)
        common = probes.mean(axis=0)
        shared, apart = np.linalg.norm(common), np.sqrt(probes.var(axis=0).sum())
        if apart < _LEAST_APART:
            raise OptionError(
                f"{self._name} point the same way for every picture, so they cannot tell objects "
                "apart. Only the direction of a vector counts, and not its length."
            )
        self._offset = common * max(1 - _MOST_IN_COMMON * apart / max(shared, 1e-9), 0)

    def __call__(self, regions: Regions) -> np.ndarray:
        """A row for each region."""
        vectors = np.empty((len(regions.patches), len(self._offset)), np.float32)
        for start in range(0, len(vectors), _MOST_AT_ONCE):
            some = slice(start, start + _MOST_AT_ONCE)
            rows = self._directions(regions.take(some), len(self._offset))
            vectors[some] = unit(rows - self._offset * rows.any(axis=1, keepdims=True))
        return vectors

    def _directions(self, regions: Regions, length: int | None) -> np.ndarray:
        layers = _resized(regions.patches.transpose(0, 2, 3, 1), int(self._features.size))
        with _one_at_a_time:
            given = self._features(layers[..., :-1].copy(), layers[..., -1].copy())
            try:
                rows = np.array(given)
            except (TypeError, ValueError, RuntimeError) as error:
                raise OptionError(f"{self._name} gave no array of numbers: {error}") from None
        shaped = (
            rows.ndim == 2 and rows.size and rows.shape == (len(layers), length or rows.shape[1])
        )
        if not shaped or rows.dtype.kind not in "biuf":
            raise OptionError(
                f"{self._name} gave {rows.dtype} of shape {rows.shape} for {len(layers)} crop(s). "
                f"Return real numbers of shape ({len(layers)}, {length or 'length'})."
            )
        rows = rows.astype(np.float64)
        if not np.isfinite(rows).all():
            raise OptionError(f"{self._name} gave NaN or infinity. Return finite numbers.")
        # Squares of very large or very small numbers would overflow, or vanish.
        largest = np.abs(rows).max(axis=1, keepdims=True)
        return unit(rows / np.where(largest > 0, largest, 1))


def _resized(layers: np.ndarray, size: int) -> np.ndarray:
    if layers.shape[1] == size:
        return layers
    import cv2

    how = cv2.INTER_AREA if size < layers.shape[1] else cv2.INTER_CUBIC
    return np.array([cv2.resize(each, (size, size), interpolation=how) for each in layers])


def _drawn_shapes(size: int, channels: int) -> Regions:
    """Ellipses on black, each with its own patches of colour."""
    random, steps = np.random.default_rng(0), np.linspace(-1, 1, size)
    patches = np.empty((_PROBES, channels + 1, size, size), np.uint8)
    for patch in patches:
        width, height = random.uniform(0.3, 0.9, 2)
        inside = np.hypot(steps / width, steps[:, None] / height) < 1
        down, across = (np.arange(size) * count // size for count in random.integers(2, 7, 2))
        colours = random.integers(20, 256, (channels, 6, 6))
        patch[:-1], patch[-1] = colours[:, down[:, None], across] * inside, 255 * inside
    return Regions(patches, np.zeros(_PROBES, GEOMETRY))
