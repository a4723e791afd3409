"""A contact sheet of what was cut out of each learned view, with the odd ones marked."""

from math import sqrt

import cv2
import numpy as np

from eigenview.model.model import Model
from eigenview.reporting.drawing import COLOURS, write_text

_TILE, _CAPTION, _TITLE = 64, 22, 24
_MOST_TILES = 40_000


def contact_sheet(model: Model, odd: dict[int, str]) -> np.ndarray:
    """An RGB picture with a block of tiles for each stance. What was cut away is chequered."""
    record = model.record
    columns = max(12, 12 * round(sqrt(min(len(record.labels), _MOST_TILES)) / 12))
    stride = 1 + len(record.labels) // _MOST_TILES
    blocks = []
    for key, views in record.stances().items():
        shown = [i for i in range(views.start, views.stop) if i % stride == 0 or i in odd]
        rows = -(-len(shown) // columns)
        block = np.full(
            (_TITLE + rows * (_TILE + _CAPTION), columns * (_TILE + 2), 3), 20, np.uint8
        )
        write_text(block, " ".join(key), (0, _TITLE), 0.55, (255, 255, 255))
        for place, i in enumerate(shown):
            y, x = _TITLE + place // columns * (_TILE + _CAPTION), place % columns * (_TILE + 2)
            tile = block[y : y + _TILE + _CAPTION, x : x + _TILE]
            colour = COLOURS["unknown"] if i in odd else (190, 190, 190)
            values = " ".join(f"{value:.4g}" for value in record.labels[i].parameters.values())
            write_text(tile, odd.get(i, values), (0, _TILE + 14), 0.36, colour)
            tile[:_TILE] = _cut_out(record.regions.patches[i])
            if i in odd:
                tile[:4] = tile[_TILE - 4 : _TILE] = tile[:_TILE, :4] = tile[:_TILE, -4:] = colour
        blocks.append(block)
    return np.vstack(blocks)


def _cut_out(patch: np.ndarray) -> np.ndarray:
    layers = cv2.resize(patch.transpose(1, 2, 0), (_TILE, _TILE), interpolation=cv2.INTER_AREA)
    rows, columns = np.indices((_TILE, _TILE, 1))[:2]
    chequer, opacity = 95 + 25 * ((rows // 8 + columns // 8) % 2), layers[:, :, -1:] / 255
    return chequer + opacity * (layers[:, :, :-1] - chequer)
