"""What a user's box or mask holds of a picture, and of its outlines."""

from collections.abc import Sequence

import numpy as np

from eigenview.imaging.regions import Box, Outline, clipped

_ROOM = 0.3  # round a box, against its longer side, to see the backdrop in
_LEAST_SIDE = 30  # pixels; a smaller box gets the room of one so large
_TOO_TIGHT = 0.1  # a piece that ends so near a box was boxed too tightly, and is kept whole
_PART = 0.5  # a piece with less of it inside is a neighbour, unless the box holds nothing larger
_LEAST_IN_VIEW = 0.25  # of a box; with less of it in the picture, it shows nothing


def is_in_view(box: Box, frame: tuple[int, int]) -> bool:
    """Whether enough of a box lies in a frame for it to show anything."""
    _, _, width, height = clipped(box, frame)
    return width * height > _LEAST_IN_VIEW * box[2] * box[3]


def window(pixels: np.ndarray, box: Box) -> np.ndarray:
    """The pixels of a box. Where it overhangs the picture, the edge is repeated."""
    left, top, width, height = box
    rows, columns = np.arange(top, top + height), np.arange(left, left + width)
    x, y, across, down = clipped(box, pixels.shape[1::-1])
    inside = pixels[y : y + down, x : x + across]
    return inside.take(rows - y, 0, mode="clip").take(columns - x, 1, mode="clip")


def surroundings(box: Box, frame: tuple[int, int], share: float = _ROOM) -> Box:
    """The part of a frame that shows a box, and a share of its longer side all round it."""
    left, top, width, height = clipped(box, frame)
    room = round(share * max(width, height, _LEAST_SIDE))
    return clipped((left - room, top - room, width + 2 * room, height + 2 * room), frame)


def in_box(segments: Sequence[Outline], box: Box, frame: tuple[int, int]) -> Outline | None:
    """What a box holds of some segments: its largest piece, and the pieces that go with that."""
    clusters = {each.cluster for each in segments}
    pieces = [(_cut_to(each, box), each) for i, each in enumerate(segments) if i not in clusters]
    main = max(pieces, key=lambda pair: _mass(pair[0]), default=None)
    if main is None or not _mass(main[0]):
        return None
    kept, loosened = [], surroundings(box, frame, _TOO_TIGHT)
    for inside, piece in pieces:
        share = _mass(inside) / max(_mass(piece), 1)
        if piece is main[1] or (share >= _PART and piece.cluster == main[1].cluster >= 0):
            ends_near = _mass(_cut_to(piece, loosened)) == _mass(piece)
            kept.append(piece if ends_near else inside)
    return union(kept)


def _mass(outline: Outline) -> int:
    return 0 if outline.matte is None else int(outline.matte.sum())


def pasted(outline: Outline, box: Box) -> np.ndarray:
    """An outline's matte as it shows in a box."""
    assert outline.matte is not None
    left, top, width, height = box
    dx, dy, matte = outline.left - left, outline.top - top, np.zeros((height, width, 1), np.uint8)
    rows, columns, _ = outline.matte.shape
    x, y, across, down = clipped((dx, dy, columns, rows), (width, height))
    if across and down:
        matte[y : y + down, x : x + across] = outline.matte[y - dy :, x - dx :][:down, :across]
    return matte


def _cut_to(outline: Outline, box: Box) -> Outline:
    return Outline(pasted(outline, box), *box[:2])


def union(outlines: list[Outline]) -> Outline:
    """One outline of all that these cover."""
    starts = np.array([(each.left, each.top) for each in outlines])
    ends = starts + [np.shape(each.matte)[1::-1] for each in outlines]  # type: ignore[arg-type]
    box = *starts.min(axis=0).tolist(), *(ends.max(axis=0) - starts.min(axis=0)).tolist()
    matte = pasted(outlines[0], box)
    for each in outlines[1:]:
        np.maximum(matte, pasted(each, box), out=matte)
    return Outline(matte, *box[:2])
