"""The model file: the record, which later releases must read, and the cache, which they need not.

docs/formats.md describes the format.
"""

from dataclasses import asdict
from os import PathLike
from typing import Any

import numpy as np

from eigenview.core.axes import MOST_AXES, Axis
from eigenview.core.eigenspace import Eigenspace
from eigenview.core.errors import EigenviewError, ModelFileError
from eigenview.core.manifold import Manifold
from eigenview.core.spline import Spline
from eigenview.core.whitening import Whitening
from eigenview.files import container
from eigenview.imaging.face_features import EDGES
from eigenview.imaging.regions import COLUMNS, SIDE, Regions
from eigenview.model.appearance import Appearance, describe
from eigenview.model.cache import STAMP, Cache
from eigenview.model.calibration import Calibration
from eigenview.model.cell import Cell, order_of
from eigenview.model.expectation import Expectation
from eigenview.model.face_space import FaceSpace
from eigenview.model.footing import Footing
from eigenview.model.record import MARGIN, Label, Record
from eigenview.model.settings import Settings
from eigenview.model.symmetry import Symmetry

VERSION = 1

Arrays = dict[str, np.ndarray]

_SPACE = ("mean", "basis", "variances")
_TABLES = ("places", "name_points", "sides", "contacts")


def save(path: str | PathLike[str], settings: Settings, record: Record, cache: Cache) -> None:
    """Write a model file."""
    arrays = _named("record", record.regions, Regions._fields)
    arrays |= _named("cache/universal", cache.universal, _SPACE)
    for i, each in enumerate(cache.appearances):
        arrays |= _named(f"cache/{i}", each, _TABLES)
        arrays |= _named(f"cache/{i}/expected", each.expected, Expectation._fields)
        arrays |= _named(f"cache/{i}/footing", each.footing, Footing._fields)
        arrays |= _named(f"cache/{i}/manifold", each.manifold, ("places", "points"))
        if each.manifold.spline is not None:
            arrays |= _named(f"cache/{i}/spline", each.manifold.spline, Spline._fields)
        if each.space is not cache.universal:
            arrays |= _named(f"cache/{i}/space", each.space, _SPACE)
    if faces := cache.face_space:
        arrays |= _named("cache/faces", faces, ("direction", "relief"))
        arrays |= _named("cache/faces", faces.whitening, Whitening._fields)
    header = {
        "record": {
            "settings": asdict(settings),
            "periods": record.periods,
            "assumed": record.assumed,
            "cell": record.cell.to_dict(),
            "views": [label._asdict() for label in record.labels],
            "left_out": [label._asdict() for label in record.left_out],
        },
        "cache": {
            "stamp": STAMP,
            "drift": cache.drift,
            "face_bar": faces and faces.bar,
            "calibration": cache.calibration._asdict(),
            "appearances": [
                {
                    "axes": list(map(asdict, each.axes)),
                    "slack": each.slack,
                    "symmetry": each.symmetry,
                }
                for each in cache.appearances
            ],
        },
    }
    container.write(path, "model", VERSION, header, arrays)


def load(path: str | PathLike[str]) -> tuple[Settings, Record, Cache | None]:
    """Read a model file. A cache with another stamp is dropped, for the caller to rebuild."""
    _, header, arrays = container.read(path, "model", VERSION)
    try:
        # Compiled code then meets no NaN, and no sum that overflows.
        numbers = (each for each in arrays.values() if each.dtype.kind == "f" and each.size)
        _require(all(-1e10 < each.min() <= each.max() < 1e10 for each in numbers))
        settings = Settings(**header["record"]["settings"])
        record = _record(header["record"], arrays, settings)
        if header["cache"]["stamp"] != STAMP:
            return settings, record, None
        return settings, record, _cache(header["cache"], arrays, record, settings)
    except (
        KeyError,
        IndexError,
        TypeError,
        ValueError,
        ArithmeticError,
        AttributeError,
        EigenviewError,
    ):
        raise ModelFileError(
            f"{path} is damaged: its parts do not fit together. Restore it, or learn it again."
        ) from None


def _named(prefix: str, owner: object, names: tuple[str, ...]) -> Arrays:
    return {f"{prefix}/{name}": getattr(owner, name) for name in names}


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _array(arrays: Arrays, name: str, dtype: type, *shape: int | None) -> np.ndarray:
    """An array of just this type and shape: compiled code trusts both. None is any length."""
    array = arrays[name]
    _require(array.dtype == dtype)
    _require(all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)))
    return array


def _record(header: dict[str, Any], arrays: Arrays, settings: Settings) -> Record:
    labels, left_out = ([Label(**view) for view in header[key]] for key in ("views", "left_out"))
    periods = {str(name): float(period) for name, period in header["periods"].items()}
    _require(labels and len(periods) <= MOST_AXES)
    _require(all(name in periods for label in labels for name in label.parameters))
    for *texts, parameters in labels + left_out:
        _require(all(isinstance(text, str) for text in texts))
        _require(all(abs(value) < 1e9 for value in parameters.values()))
    full, planes = settings.size + 2 * MARGIN, 4 if settings.colour else 2
    patches = _array(arrays, "record/patches", np.uint8, len(labels), planes, full, full)
    geometry = _array(arrays, "record/geometry", np.float64, len(labels), COLUMNS)
    _require(geometry[:, SIDE].min() > 0)
    assumed = {name: list(map(str, notes)) for name, notes in header["assumed"].items()}
    cell = Cell.from_dict(header["cell"])
    return Record(Regions(patches, geometry), labels, periods, assumed, left_out, cell)


def _cache(header: dict[str, Any], arrays: Arrays, record: Record, settings: Settings) -> Cache:
    for_name, for_pose = describe(record.regions.take(slice(1)).trimmed(MARGIN), settings)
    faces = _face_space(header, arrays, for_name.shape[1], settings) if settings.faces else None
    for_name = faces.whitening(for_name) if faces else for_name
    universal = _space(arrays, "cache/universal", for_name.shape[1])
    appearances = []
    for i, (views, entry) in enumerate(zip(record.stances(), header["appearances"], strict=True)):
        at, label = f"cache/{i}", record.labels[views.start]
        axes = tuple(_axis(**axis) for axis in entry["axes"])
        varying = tuple(axis for axis in axes if axis.varies)
        own = settings.object_dimensions
        space = _space(arrays, f"{at}/space", for_pose.shape[1]) if own else universal
        manifold = _manifold(arrays, at, varying, space.dimensions)
        places = _array(arrays, f"{at}/places", np.float64, None, len(varying))
        _require(
            len(places) and (manifold.spline is not None or len(places) == len(manifold.points))
        )
        lengths = (len(places),) * 3 + (len(varying),) * 3
        expected = (
            _array(arrays, f"{at}/expected/{name}", np.float64, length)
            for name, length in zip(Expectation._fields, lengths, strict=True)
        )
        appearances.append(
            Appearance(
                object=label.object,
                stance=label.stance or None,
                axes=axes,
                space=space,
                manifold=manifold,
                places=places,
                slack=min(abs(float(entry["slack"])), 1e3),
                name_points=_array(
                    arrays, f"{at}/name_points", np.float32, len(places), universal.dimensions
                ),
                sides=_array(arrays, f"{at}/sides", np.float64, len(places)),
                contacts=_array(arrays, f"{at}/contacts", np.float64, 4),
                expected=Expectation(*expected),
                footing=_footing(arrays, f"{at}/footing", *places.shape),
                symmetry=Symmetry(*map(order_of, entry["symmetry"])),
            )
        )
    alike = [
        (int(a), int(b), float(share), float(r))
        for a, b, share, r in header["calibration"]["alike"]
    ]
    _require(all(0 <= i < len(appearances) for pair in alike for i in pair[:2]))
    _require(all(each.sides.min() > 0 for each in appearances))
    ceiling = float(header["calibration"]["ceiling"])
    return Cache(
        universal,
        appearances,
        Calibration(ceiling, alike, settings.faces),
        faces,
        int(header["drift"]),
    )


def _face_space(
    header: dict[str, Any], arrays: Arrays, length: int, settings: Settings
) -> FaceSpace:
    def array(name: str, *shape: int | None) -> np.ndarray:
        return _array(arrays, f"cache/faces/{name}", np.float32, *shape)

    full, fisher = settings.size + 2 * MARGIN, settings.name_features == "faces"
    return FaceSpace(
        Whitening(array("mean", length), array("matrix", None, length)),
        array("direction", EDGES * fisher),
        float(header["face_bar"]),
        array("relief", full, full),
    )


def _axis(name: str, loop: bool, origin: float | None, **numbers: float) -> Axis:
    low, high, period = (float(numbers[key]) for key in ("low", "high", "period"))
    _require(isinstance(name, str) and -1e10 < low <= high < 1e10 and 0 <= period < 1e10)
    _require((period > 1e-6 or not loop) and (origin is None or (period and abs(origin) < 1e10)))
    return Axis(name, low, high, period, bool(loop), origin)


def _footing(arrays: Arrays, at: str, samples: int, axes: int) -> Footing:
    frame, pivot = (_array(arrays, f"{at}/{name}", np.float64, 2) for name in ("frame", "pivot"))
    placing = _array(arrays, f"{at}/placing", np.float64, None, 1 + axes, 3)
    _require(len(placing) in (0, samples) and np.all(placing[:, 0, 2] > 0))
    return Footing(frame, pivot, placing)


def _space(arrays: Arrays, at: str, length: int) -> Eigenspace:
    basis = _array(arrays, f"{at}/basis", np.float32, None, length)
    mean = _array(arrays, f"{at}/mean", np.float32, length)
    _require(max(np.abs(basis).max(initial=0), np.linalg.norm(mean)) < 1.001)
    return Eigenspace(mean, basis, _array(arrays, f"{at}/variances", np.float32, len(basis)))


def _manifold(arrays: Arrays, at: str, axes: tuple[Axis, ...], dimensions: int) -> Manifold:
    _require(len(axes) <= MOST_AXES)
    places = _array(arrays, f"{at}/manifold/places", np.float64, None, len(axes))
    points = _array(arrays, f"{at}/manifold/points", np.float32, len(places), dimensions)
    if f"{at}/spline/knots" not in arrays:
        return Manifold(axes, places, points, None)
    spline = Spline(
        _array(arrays, f"{at}/spline/knots", np.float64, MOST_AXES, None),
        _array(arrays, f"{at}/spline/degrees", np.int64, MOST_AXES),
        _array(arrays, f"{at}/spline/control", np.float32, None, None, None, dimensions),
    )
    for knots, degree, count in zip(
        spline.knots, spline.degrees, spline.control.shape, strict=False
    ):
        _require(degree in (0, 3) and degree < count <= len(knots) - degree - 1)
        _require(not degree or np.all(np.diff(knots[degree : count + 1]) > 0))
    return Manifold(axes, places, points, spline)
