"""Response maps: how strongly each cell of a picture shows each cue, as a small whole number.

A *cue* is an edge in one of eight directions, the lack of any edge, or a colour. A template is a
list of cues at their places, and its score is the sum of their responses. This is LINE-MOD
(Hinterstoisser and others, 2012), with colours in place of depth.
"""

import numpy as np

from eigenview.core.compiled import compiled, f32, i32, inner, leaf

DIRECTIONS = 8
FLAT, FIRST_COLOUR = DIRECTIONS, DIRECTIONS + 1  # planes
STRONGEST = 15  # so that sixteen responses add up within a byte

# These were chosen on the odd objects of COIL-100 over photographs, and on half of each real set.
_CHANCE = 0.5  # of the mean over all directions, which is taken off: texture shows every one
_CHROMA_STEP, _BRIGHTNESS_STEP = 0.1, 0.6  # from one colour to the next; the second is a logarithm
_DIM = 40.0  # grey levels that are added to the sum of the channels, to quieten shadows
_COLOUR_REACH = 2.5  # steps, at which a colour's response ends


def colours_of(planes: np.ndarray) -> np.ndarray:
    """Two chromaticities and a log brightness, in steps. The first axis is the channels."""
    red, green, blue = planes[0], planes[len(planes) // 2], planes[-1]
    total = red + green + blue + np.float32(_DIM)
    chroma = np.float32(1 / _CHROMA_STEP) / total
    return np.array(
        [
            (red - green) * chroma * np.float32(2**-0.5),
            (2 * blue - red - green) * chroma * np.float32(6**-0.5),
            np.log(total) * np.float32(1 / _BRIGHTNESS_STEP),
        ]
    )


@compiled
def responses(
    edges: np.ndarray, colours: np.ndarray, palette: np.ndarray, margin: int
) -> np.ndarray:
    """uint8 planes of cells, with ``margin`` blank ones above, below and to the left.

    ``colours`` has a pixel for each cell, and ``edges`` two by two, and two more all round.
    """
    _, rows, columns = colours.shape
    out = np.zeros((FIRST_COLOUR + len(palette), rows + 2 * margin + 1, columns + margin), np.uint8)
    pooled = np.empty((DIRECTIONS + 1, columns), np.float32)
    line = np.empty(edges.shape[2], np.float32)
    for y in range(rows):
        _pool(edges, 2 * y + 1, line, pooled)
        for k in range(DIRECTIONS):
            cells = out[k, margin + y, margin:]
            for x in range(columns):
                cells[x] = _rounded(pooled[k, x] - f32(_CHANCE / DIRECTIONS) * pooled[-1, x])
        cells, flat = out[FLAT, margin + y, margin:], edges[2, 2 * y + 2, 2:]
        for x in range(columns):
            cells[x] = _rounded(flat[2 * x])
        for k in range(len(palette)):
            cells, (a, b, c) = out[FIRST_COLOUR + k, margin + y, margin:], palette[k]
            first, second, third = colours[0, y], colours[1, y], colours[2, y]
            for x in range(columns):
                apart = (first[x] - a) ** 2 + (second[x] - b) ** 2 + (third[x] - c) ** 2
                cells[x] = _rounded(f32(1) - apart * f32(_COLOUR_REACH**-2))
    return out


@leaf
def _rounded(share: float) -> int:
    return i32(max(share, f32(0)) * f32(STRONGEST) + f32(0.5))


@inner
def _pool(edges: np.ndarray, top: int, line: np.ndarray, out: np.ndarray) -> None:
    """The strongest edge of each direction in three by three pixels round each cell; their sum."""
    for x in range(out.shape[1]):
        out[-1, x] = 0
    for k in range(DIRECTIONS):
        cosine, sine = (
            f32(np.cos(2 * np.pi * k / DIRECTIONS)),
            f32(np.sin(2 * np.pi * k / DIRECTIONS)),
        )
        for x in range(len(line)):
            line[x] = 0
        for y in range(top, top + 3):
            cosines, sines = edges[0, y], edges[1, y]
            for x in range(len(line)):
                line[x] = max(line[x], cosine * cosines[x] + sine * sines[x])
        for x in range(out.shape[1]):
            out[k, x] = max(line[2 * x + 1], max(line[2 * x + 2], line[2 * x + 3])) ** 2
            out[-1, x] += out[k, x]
