"""Whether a picture has a plain backdrop at all, judged by its border."""

import numpy as np

from eigenview.core.compiled import compiled
from eigenview.imaging.scene import Picture
from eigenview.imaging.segmentation.backdrop import contrasts, estimate, strength_of
from eigenview.imaging.segmentation.bars import between_bars

# These part the plain sets of docs/data.md, tight crops included, from its rooms and clutter.
_CELLS = 32  # across and down
_STRAY = (0.4, 12.0)  # a cell is not backdrop beyond this share of the strength, and these levels
_STEP = (0.2, 10.0)  # the same, for a step from one cell to the next
_MOST_STRAY = 0.3  # of the border; an object cropped tightly covers up to a quarter
_MOST_OTHER = 0.55  # of the border, beyond those levels alone: glare and cloth count too
_MOST_STEPS = 18
# Steps of so many grey levels make up under a third of a plain set's border, and most of the border
# of fur or of a stained section. Such scenes have one hue, and so pass for a backdrop.
_ROUGH, _MOST_ROUGH = 4, 0.55


def has_plain_backdrop(picture: Picture) -> bool:
    """Whether objects can be outlined in a picture. With a mask they always can."""
    return _is_masked(picture) or plain_colour(picture.against_plain()) is not None


def has_smooth_backdrop(picture: Picture) -> bool:
    """Whether it is plain beyond doubt, so that a search could find no more than outlines do."""
    if _is_masked(picture):
        return True
    plain, _, cells = _look_round(picture.against_plain())
    border = np.concatenate([cells[:, [0, -1]], cells[:, :, [0, -1]].transpose(0, 2, 1)], axis=1)
    rough = np.abs(np.diff(border.astype(int))).max(axis=0) > _ROUGH
    return plain and float(rough.mean()) <= _MOST_ROUGH


def plain_colour(pixels: np.ndarray) -> np.ndarray | None:
    """The red, green and blue of a plain backdrop, or None if there is none."""
    plain, colour, _ = _look_round(pixels)
    return colour if plain else None


def _is_masked(picture: Picture) -> bool:
    detection = picture.detection
    return picture.mask is not None or (detection is not None and detection.mask is not None)


@compiled
def _look_round(pixels: np.ndarray) -> tuple[bool, np.ndarray, np.ndarray]:
    left, top, width, height = between_bars(pixels)
    cells = np.empty((pixels.shape[2], _CELLS, _CELLS), np.uint8)
    # Nine pixels stand for each cell, so that a large picture takes no longer.
    xs = left + (2 * np.arange(3 * _CELLS) + 1) * width // (6 * _CELLS)
    ys = top + (2 * np.arange(3 * _CELLS) + 1) * height // (6 * _CELLS)
    for c in range(len(cells)):
        for y in range(_CELLS):
            for x in range(_CELLS):
                total = 4
                for j in range(3 * y, 3 * y + 3):
                    for i in range(3 * x, 3 * x + 3):
                        total += pixels[ys[j], xs[i], c]
                cells[c, y, x] = total // 9
    backdrop = estimate(cells)
    standing = contrasts(cells, backdrop)
    strength, others, strays, steps = strength_of(standing, 0.0), 0, 0, 0
    for side in range(4):
        line = standing[-(side % 2)] if side < 2 else standing[:, -(side % 2)]
        for i in range(_CELLS):
            others += line[i] > _STRAY[1]
            strays += line[i] > max(_STRAY[0] * strength, _STRAY[1])
            steps += abs(line[i] - line[max(i - 1, 0)]) > max(_STEP[0] * strength, _STEP[1])
    few = others <= _MOST_OTHER * 4 * _CELLS and strays <= _MOST_STRAY * 4 * _CELLS
    return few and steps <= _MOST_STEPS, backdrop.colour, cells
