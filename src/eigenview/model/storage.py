"""The model file: the record, which later releases must read, and the cache, which they need not.

docs/formats.md describes the format.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from eigenview.core.axes import MOST_AXES
from eigenview.core.errors import EigenviewError, ModelFileError
from eigenview.files import container
from eigenview.imaging.regions import GEOMETRY, Regions
from eigenview.learning.adjustments import Cell
from eigenview.learning.record import MARGIN, Label, Record
from eigenview.learning.settings import Settings
from eigenview.model.cache_file import STAMP, Stored, require
from eigenview.model.extras_file import (
    RoomHeader,
    restore_crops,
    restore_rooms,
    store_crops,
    store_rooms,
)

VERSION = 2

# The file holds each geometry record as a row of floats.
_GEOMETRY_ROW = np.dtype([(name, "f8", GEOMETRY[name].shape) for name in GEOMETRY.names or ()])


class _View(Struct, omit_defaults=True):
    object: str
    stance: str
    source: str
    parameters: dict[str, Annotated[float, Meta(gt=-1e9, lt=1e9)]]
    doubt: Annotated[float, Meta(ge=0, lt=1e9)] = 0.0


class _RecordHeader(Struct, omit_defaults=True):
    settings: Settings
    periods: Annotated[dict[str, Annotated[float, Meta(ge=0)]], Meta(max_length=MOST_AXES)]
    assumed: dict[str, list[str]]
    cell: Cell
    views: Annotated[list[_View], Meta(min_length=1)]
    left_out: list[_View]
    bits: Annotated[int, Meta(ge=0, le=64)]
    rooms: list[RoomHeader] = []


def write(path: str | PathLike[str], settings: Settings, record: Record, cache: Stored) -> None:
    """Write a model file."""
    views, left_out = (
        [_View(*label) for label in each] for each in (record.labels, record.left_out)
    )
    extras = Stored({}, {})
    store_crops(record.crops, extras)
    rooms = store_rooms(record.rooms, extras)
    header = _RecordHeader(
        settings, record.periods, record.assumed, record.cell, views, left_out, record.bits, rooms
    )
    rows = record.regions.geometry.astype(_GEOMETRY_ROW).view(np.float64).reshape(len(views), -1)
    arrays = {"record/patches": record.regions.patches, "record/geometry": rows}
    both = {"record": msgspec.to_builtins(header), "cache": cache.header}
    container.write(path, "model", VERSION, both, arrays | extras.arrays | cache.arrays)


def read(path: str | PathLike[str]) -> tuple[Settings, Record, Stored | None]:
    """Read a model file. A cache with another stamp is dropped, for the caller to rebuild."""
    version, both, arrays = container.read(path, "model", VERSION)
    with refusing_damage(path):
        if version < 2:
            _from_format_1(both["record"])
        # Compiled code then meets no NaN, and no sum that overflows.
        numbers = (each for each in arrays.values() if each.dtype.kind == "f" and each.size)
        require(all(-1e10 < each.min() <= each.max() < 1e10 for each in numbers))
        header, stored = (
            msgspec.convert(both["record"], _RecordHeader),
            Stored(both["cache"], arrays),
        )
        current = stored.header["stamp"] == STAMP
        return header.settings, _record(header, stored), stored if current else None


@contextmanager
def refusing_damage(path: str | PathLike[str], otherwise: str = "") -> Iterator[None]:
    """Report whatever goes wrong in making sense of a file as damage to it."""
    try:
        yield
    except (
        LookupError,
        AttributeError,
        TypeError,
        ValueError,
        ArithmeticError,
        msgspec.MsgspecError,
        EigenviewError,
    ):
        raise ModelFileError(
            f"{path} is damaged: its parts do not fit together. Restore it, or learn it again."
            + otherwise
        ) from None


def _record(header: _RecordHeader, stored: Stored) -> Record:
    labels, left_out = (
        [Label(*msgspec.structs.astuple(view)) for view in each]
        for each in (header.views, header.left_out)
    )
    require(all(name in header.periods for label in labels for name in label.parameters))
    full, planes = header.settings.size + 2 * MARGIN, 4 if header.settings.colour else 2
    patches = stored.array("record/patches", np.uint8, len(labels), planes, full, full)
    rows = stored.array("record/geometry", np.float64, len(labels), _GEOMETRY_ROW.itemsize // 8)
    geometry = rows.view(_GEOMETRY_ROW)[:, 0].astype(GEOMETRY)
    require(geometry["side"].min() > 0 and header.cell.is_sound())
    regions = Regions(patches, geometry)
    extras = restore_crops(stored, len(labels)), restore_rooms(header.rooms, stored, len(labels))
    record = Record(
        regions, labels, header.periods, header.assumed, left_out, header.cell, header.bits, *extras
    )
    require(sum(views.stop - views.start for views in record.stances().values()) == len(labels))
    return record


def _from_format_1(record: dict[str, Any]) -> None:
    """Restate a header in place. It had one tuning for all objects, and one term for a lens."""
    cell, record["bits"] = record["cell"], 0
    tuned = {"reach": cell.pop("reach"), "widths": cell.pop("widths")}
    objects = list(dict.fromkeys(view["object"] for view in record["views"]))
    cell["tuned"] = (
        {} if tuned == {"reach": 1, "widths": {}} else {"plain": tuned | {"objects": objects}}
    )
    # A threshold that was raised to let a second shoot in would be too wide for aligned fits.
    record["settings"]["align"] = tuned["reach"] <= 1
    if camera := cell["camera"]:
        camera["centre"] = [(side - 1) / 2 for side in camera["frame"]]
        camera["distortion"] = [camera["distortion"], *[0] * 7]
