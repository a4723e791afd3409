"""What learning cut out: a contact sheet of the views, or the picture at which it stopped."""

from math import sqrt

import cv2
import numpy as np

from eigenview.core.errors import SurroundingsError
from eigenview.imaging.rooms.pixels import reduced
from eigenview.learning.record import MARGIN, Record
from eigenview.model.model import Model
from eigenview.reporting.drawing import COLOURS, write_text

_TILE, _CAPTION, _TITLE = 64, 22, 24
_MOST_TILES = 40_000
_LARGE_TILE, _MOST_LARGE = 128, 600  # for a model of few views, drawn from their larger crops
_REFUSED = 960  # pixels along the longer side of a refused picture


def contact_sheet(model: Model, odd: dict[int, str]) -> np.ndarray:
    """An RGB picture with a block of tiles for each stance. What was cut away is chequered."""
    record = model.record
    columns = max(12, 12 * round(sqrt(min(len(record.labels), _MOST_TILES)) / 12))
    stride = 1 + len(record.labels) // _MOST_TILES
    sharp = len(record.labels) <= _MOST_LARGE and any(record.crops) and not model.settings.cropped
    blocks, side = [], _LARGE_TILE if sharp else _TILE
    for key, views in record.stances().items():
        shown = [i for i in range(views.start, views.stop) if i % stride == 0 or i in odd]
        rows = -(-len(shown) // columns)
        block = np.full((_TITLE + rows * (side + _CAPTION), columns * (side + 2), 3), 20, np.uint8)
        write_text(block, " ".join(key), (0, _TITLE), 0.55, (255, 255, 255))
        for place, i in enumerate(shown):
            y, x = _TITLE + place // columns * (side + _CAPTION), place % columns * (side + 2)
            tile = block[y : y + side + _CAPTION, x : x + side]
            colour = COLOURS["unknown"] if i in odd else (190, 190, 190)
            values = " ".join(f"{value:.4g}" for value in record.labels[i].parameters.values())
            write_text(tile, odd.get(i, values), (0, side + 14), 0.36, colour)
            tile[:side] = _cut_out(record, i, side)
            if i in odd:
                tile[:4] = tile[side - 4 : side] = tile[:side, :4] = tile[:side, -4:] = colour
        blocks.append(block)
    return np.vstack(blocks)


def _cut_out(record: Record, view: int, side: int) -> np.ndarray:
    patch, crop = record.regions.patches[view], record.crops[view] if record.crops else None
    how = cv2.INTER_AREA if side <= patch.shape[-1] else cv2.INTER_LINEAR
    layers = cv2.resize(patch.transpose(1, 2, 0), (side, side), interpolation=how)
    pixels, matte = layers[:, :, :-1], layers[:, :, -1:]
    if crop is not None and side == _LARGE_TILE:
        geometry, full = record.regions.geometry[view], patch.shape[-1]
        step = geometry["side"] * full / (full - 2 * MARGIN) / side
        to_tile = crop.to_frame() / step
        to_tile[:, 2] += (side - 1) / 2 - geometry["centre"] / step
        layers = np.dstack([crop.pixels(len(patch) - 1), crop.matte()])
        layers = cv2.GaussianBlur(layers, (0, 0), float(np.clip(0.4 / to_tile[0, 0], 0.1, 9)))
        layers = cv2.warpAffine(layers, to_tile, (side, side))
        # The crop has the sharp outline, and the patch has what was learned faintly, like a shadow.
        faint = np.atleast_3d(cv2.erode(matte, np.ones((5, 5), np.uint8)))
        pixels, matte = layers[:, :, :-1], np.maximum(layers[:, :, -1:], faint)
    return _on_chequer(pixels, matte / 255)


def _on_chequer(pixels: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    rows, columns = np.indices(opacity.shape)[:2]
    chequer = 95 + 25 * ((rows // 8 + columns // 8) % 2)
    return chequer + opacity * (pixels - chequer)


def refused_picture(error: SurroundingsError) -> np.ndarray:
    """An RGB picture: the one that an error is about, beside what would have been learned of it."""
    pixels, matte = (reduced(each, _REFUSED) for each in (error.pixels, error.matte))
    pixels = np.repeat(pixels, 3 // pixels.shape[2], axis=2)
    canvas = np.hstack([pixels, _on_chequer(pixels, matte / 255).astype(np.uint8)])
    caption = "taken for the object" if matte.any() else "nothing stands out"
    write_text(canvas, caption, (pixels.shape[1], _TITLE), 0.5, COLOURS["unknown"])
    return canvas
