"""The optional parts of the record in a model file: its views' crops, and its rooms."""

import zlib
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from eigenview.imaging.crops import GENEROUS, Crop
from eigenview.imaging.rooms.pixels import BINS
from eigenview.imaging.rooms.room import CLEAR, HIDDEN, LARGEST_PLATE, PROBES, Room
from eigenview.model.cache_file import Stored, require

_Side = Annotated[int, Meta(gt=0, lt=10**9)]
_Place = Annotated[int, Meta(ge=0, lt=10**9)]
_ROOM_ARRAYS = ("plate", "states", "colours", "probes")


class RoomHeader(Struct):
    """A room without its arrays, and the numbers of the views that were taken in it."""

    frame: tuple[_Side, _Side]
    window: tuple[_Place, _Place, _Side, _Side]
    noise: Annotated[float, Meta(ge=0.5, le=256)]
    views: Annotated[list[_Place], Meta(min_length=1)]


def store_rooms(rooms: Sequence[Room | None], stored: Stored) -> list[RoomHeader]:
    """Add the arrays of each view's room, once for all the views that share it."""
    headers: dict[Room, RoomHeader] = {}
    for i, room in enumerate(rooms):
        if room is not None:
            if room not in headers:
                stored.put(f"record/rooms/{len(headers)}", room, _ROOM_ARRAYS)
                headers[room] = RoomHeader(room.frame, room.window, room.noise, [])
            headers[room].views.append(i)
    return list(headers.values())


def restore_rooms(headers: list[RoomHeader], stored: Stored, count: int) -> list[Room | None]:
    """The room of each of so many views."""
    rooms: list[Room | None] = [None] * count if headers else []
    for number, header in enumerate(headers):
        at, (left, top, across, down) = f"record/rooms/{number}", header.window
        plate = stored.array(f"{at}/plate", np.uint8, None, None, None)
        height, width, channels = plate.shape
        require(channels in (1, 3) and max(height, width) <= LARGEST_PLATE)
        require(left + across <= header.frame[0] and top + down <= header.frame[1])
        states = stored.array(f"{at}/states", np.uint8, height, width)
        require(CLEAR < states.max() <= HIDDEN)
        colours = stored.array(f"{at}/colours", np.uint8, BINS**channels)
        probes = stored.array(f"{at}/probes", np.float32, PROBES, 5)
        require(probes.min() >= 0 and probes[:, :2].max() < 0.9999 and probes.max() <= 255)
        room = Room(header.frame, header.window, header.noise, plate, states, colours, probes)
        for i in header.views:
            require(rooms[i] is None)
            rooms[i] = room
    return rooms


def store_crops(crops: Sequence[Crop | None], stored: Stored) -> None:
    """Add the arrays of the views' crops, if any has one."""
    if kept := [each for each in crops if each is not None]:
        rows = [(*each.box, *each.size, len(each.jpeg)) if each else (0,) * 7 for each in crops]
        mattes = zlib.compress(b"".join(each.bits for each in kept), 1)
        stored.arrays.update(
            {
                "record/crops/table": np.array(rows, np.int64),
                "record/crops/pixels": np.frombuffer(b"".join(c.jpeg for c in kept), np.uint8),
                "record/crops/mattes": np.frombuffer(mattes, np.uint8),
            }
        )


def restore_crops(stored: Stored, count: int) -> list[Crop | None]:
    """The crop of each of so many views. Their pixels are decoded only when they are used."""
    if not any(name.startswith("record/crops/") for name in stored.arrays):
        return []
    table = stored.array("record/crops/table", np.int64, count, 7)
    require(0 <= table.min() <= table.max() < 10**9)
    kept, areas, sizes = table.any(axis=1), table[:, 4] * table[:, 5], table[:, 6]
    require(table[kept, 2:].min() > 0 and areas.max() <= GENEROUS.pixels)
    # JPEG takes at least two bits for 64 pixels, so what the mattes unpack to is bounded too.
    jpegs, lengths = stored.array("record/crops/pixels", np.uint8, sizes.sum()), (areas + 7) // 8
    require((areas <= 256 * sizes).all())
    unpacker = zlib.decompressobj()
    try:
        packed = stored.array("record/crops/mattes", np.uint8, None)
        bits = unpacker.decompress(packed.data, int(lengths.sum()) + 1)
    except zlib.error:
        raise ValueError from None
    require(unpacker.eof and len(bits) == lengths.sum())
    rows = np.column_stack([table, sizes.cumsum(), lengths, lengths.cumsum()]).tolist()
    pixels = jpegs.data
    return [
        Crop((x, y, across, down), (w, h), bytes(pixels[end - size : end]), bits[last - n : last])
        if size
        else None
        for x, y, across, down, w, h, size, end, n, last in rows
    ]
