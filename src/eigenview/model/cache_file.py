"""The cache in a model file. Compiled code checks no bounds, so what is read is checked here."""

from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta, Struct

from eigenview.core.axes import MOST_AXES, Axis
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.manifold import Manifold
from eigenview.core.spline import Spline
from eigenview.imaging.features.structure import LENGTH
from eigenview.learning.adjustments import MOST_ORDER
from eigenview.learning.appearance import Appearance
from eigenview.learning.cache import Cache, index_of
from eigenview.learning.calibration import Calibration, Likeness
from eigenview.learning.expectation import Expectation
from eigenview.learning.pivot import Pivot
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.learning.structure_space import StructureSpace
from eigenview.learning.symmetry import Symmetry
from eigenview.sources.views import StanceKey

# Raise this whenever the same record would give another cache; saved ones are then rebuilt.
STAMP = 6

Number = Annotated[float, Meta(gt=-1e10, lt=1e10)]
_Side = Annotated[int, Meta(gt=0, lt=1 << 31)]
_Order = Annotated[int, Meta(ge=0, le=MOST_ORDER)]
_LONGEST_STRUCTURE = 100.0  # far above any real vector; all others have length 1
_SPACE = ("mean", "basis", "variances")


class Stored(NamedTuple):
    """Part of a model file: values that JSON can hold, and arrays by name."""

    header: dict[str, Any]
    arrays: dict[str, np.ndarray]

    def put(self, at: str, owner: object, names: Iterable[str]) -> None:
        """Add some attributes of an object to the arrays."""
        self.arrays.update({f"{at}/{name}": getattr(owner, name) for name in names})

    def array(self, name: str, dtype: type, *shape: int | None) -> np.ndarray:
        """An array of just this type and shape. None is any length."""
        array = self.arrays[name]
        require(array.dtype == dtype)
        require(
            all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True))
        )
        return array


def require(condition: object) -> None:
    """Raise the ValueError that stands for a damaged file, unless something holds."""
    if not condition:
        raise ValueError


class _AppearanceHeader(Struct):
    axes: tuple[Axis, ...]
    sampling_radius: Annotated[float, Meta(ge=0, le=1e3)]
    symmetry: tuple[_Order, _Order]
    pivot: tuple[tuple[_Side, _Side], tuple[Number, Number]] | None  # its frame and its pixel


class _CalibrationHeader(Struct):
    ceiling: Number
    alike: list[Likeness]
    drift: Annotated[int, Meta(ge=0)]
    structure_ceilings: list[Number]


def store_spaces(universal: Eigenspace, appearances: list[Appearance]) -> Stored:
    """What the cache of every domain has."""
    headers = [
        _AppearanceHeader(a.axes, a.sampling_radius, a.symmetry, a.pivot and a.pivot[:2])
        for a in appearances
    ]
    stored = Stored({"stamp": STAMP, "appearances": msgspec.to_builtins(headers)}, {})
    stored.put("cache/universal", universal, _SPACE)
    for i, each in enumerate(appearances):
        stored.put(f"cache/{i}", each, ("samples", "name_points", "sides", "contacts"))
        _put_manifold(stored, f"cache/{i}", each.manifold)
        if each.pivot and each.pivot.offsets is not None:
            stored.put(f"cache/{i}/pivot", each.pivot, ["offsets"])
        if each.space is not universal:
            stored.put(f"cache/{i}/space", each.space, _SPACE)
    return stored


def _put_manifold(stored: Stored, at: str, manifold: Manifold) -> None:
    stored.put(f"{at}/manifold", manifold, ("places", "points"))
    if manifold.spline is not None:
        stored.put(f"{at}/spline", manifold.spline, Spline._fields)


def restore_spaces(
    stored: Stored, record: Record, settings: Settings, lengths: tuple[int, int]
) -> tuple[Eigenspace, list[Appearance]]:
    """The reverse, for vectors of these lengths: for the name, and for the pose."""
    universal, appearances = _space(stored, "cache/universal", lengths[0]), []
    headers = msgspec.convert(stored.header["appearances"], list[_AppearanceHeader])
    for i, (key, header) in enumerate(zip(record.stances(), headers, strict=True)):
        own = settings.object_dimensions
        space = _space(stored, f"cache/{i}/space", lengths[1]) if own else universal
        appearances.append(_appearance(stored, f"cache/{i}", key, header, space, universal))
    return universal, appearances


def store(cache: Cache) -> Stored:
    """The cache of rigid objects."""
    stored, calibration = store_spaces(cache.universal, cache.appearances), cache.calibration
    ceilings = [each.ceiling for each in cache.structures]
    header = _CalibrationHeader(calibration.ceiling, list(calibration.alike), cache.drift, ceilings)
    stored.header["calibration"] = msgspec.to_builtins(header)
    for i, expected in enumerate(calibration.expectations):
        stored.put(f"cache/{i}/expected", expected, Expectation._fields)
    for i, each in enumerate(cache.structures):
        stored.put(f"cache/{i}/structure/space", each.space, _SPACE)
        _put_manifold(stored, f"cache/{i}/structure", each.manifold)
    return stored


def restore(stored: Stored, record: Record, settings: Settings, lengths: tuple[int, int]) -> Cache:
    """The reverse."""
    universal, appearances = restore_spaces(stored, record, settings, lengths)
    header, expectations = msgspec.convert(stored.header["calibration"], _CalibrationHeader), []
    require(all(0 <= i < len(appearances) for pair in header.alike for i in pair[:2]))
    for i, each in enumerate(appearances):
        counts = np.repeat(
            each.samples.shape, 3
        ).tolist()  # three for each sample, and for each axis
        tables = (
            stored.array(f"cache/{i}/expected/{name}", np.float64, count)
            for name, count in zip(Expectation._fields, counts, strict=True)
        )
        expectations.append(Expectation(*tables))
    index = index_of(universal, appearances, expectations, settings)
    calibration = Calibration(expectations, header.ceiling, header.alike)
    pairs = zip(appearances, header.structure_ceilings, strict=True) if settings.aligns else ()
    structures = [_structure(stored, f"cache/{i}/structure", *pair) for i, pair in enumerate(pairs)]
    return Cache(universal, appearances, index, calibration, structures, header.drift)


def _structure(stored: Stored, at: str, appearance: Appearance, ceiling: float) -> StructureSpace:
    space, plain = _space(stored, f"{at}/space", LENGTH, _LONGEST_STRUCTURE), appearance.manifold
    manifold = _manifold(stored, at, plain.axes, space.dimensions)
    require(len(manifold.points) == len(plain.points))
    require((manifold.spline is None) == (plain.spline is None))
    return StructureSpace(space, manifold, ceiling)


def _appearance(
    stored: Stored,
    at: str,
    key: StanceKey,
    header: _AppearanceHeader,
    space: Eigenspace,
    universal: Eigenspace,
) -> Appearance:
    require(all(map(_is_sound, header.axes)))
    varying = tuple(axis for axis in header.axes if axis.varies)
    manifold = _manifold(stored, at, varying, space.dimensions)
    count = len(samples := stored.array(f"{at}/samples", np.float64, None, len(varying)))
    require(count and (manifold.spline is not None or count == len(manifold.points)))
    sides, offsets = stored.array(f"{at}/sides", np.float64, count), None
    if f"{at}/pivot/offsets" in stored.arrays:
        offsets = stored.array(f"{at}/pivot/offsets", np.float64, count, 1 + len(varying), 3)
    require(sides.min() > 0 and (offsets is None or offsets[:, 0, 2].min() > 0))
    return Appearance(
        key=key,
        axes=header.axes,
        space=space,
        manifold=manifold,
        samples=samples,
        name_points=stored.array(f"{at}/name_points", np.float32, count, universal.dimensions),
        sides=sides,
        contacts=stored.array(f"{at}/contacts", np.float64, 4),
        sampling_radius=header.sampling_radius,
        pivot=header.pivot and Pivot(*header.pivot, offsets),
        symmetry=Symmetry(*header.symmetry),
    )


def _is_sound(axis: Axis) -> bool:
    return bool(
        -1e10 < axis.low <= axis.high < 1e10
        and 0 <= axis.period < 1e10
        and (axis.period > 1e-6 or not axis.loop)
        and (axis.origin is None or (axis.period and abs(axis.origin) < 1e10))
    )


def _space(stored: Stored, at: str, length: int, longest: float = 1.0) -> Eigenspace:
    basis = stored.array(f"{at}/basis", np.float32, None, length)
    mean = stored.array(f"{at}/mean", np.float32, length)
    require(max(np.abs(basis).max(initial=0), np.linalg.norm(mean) / longest) < 1.001)
    return Eigenspace(mean, basis, stored.array(f"{at}/variances", np.float32, len(basis)))


def _manifold(stored: Stored, at: str, axes: tuple[Axis, ...], dimensions: int) -> Manifold:
    require(len(axes) <= MOST_AXES)
    places = stored.array(f"{at}/manifold/places", np.float64, None, len(axes))
    points = stored.array(f"{at}/manifold/points", np.float32, len(places), dimensions)
    if f"{at}/spline/knots" not in stored.arrays:
        return Manifold(axes, places, points, None)
    spline = Spline(
        stored.array(f"{at}/spline/knots", np.float64, MOST_AXES, None),
        stored.array(f"{at}/spline/degrees", np.int64, MOST_AXES),
        stored.array(f"{at}/spline/control", np.float32, None, None, None, dimensions),
    )
    for knots, degree, count in zip(
        spline.knots, spline.degrees, spline.control.shape, strict=False
    ):
        require(degree in (0, 3) and degree < count <= len(knots) - degree - 1)
        require(not degree or np.all(np.diff(knots[degree : count + 1]) > 0))
    return Manifold(axes, places, points, spline)
