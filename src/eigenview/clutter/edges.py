"""Edge fields: the direction of each pixel's edge, whatever its contrast or the light.

Views are laid over a picture by these, since a moved lamp shifts shading but leaves edges be. The
angle is doubled, so an outline reads the same on a darker and on a lighter background.
"""

import numpy as np

from eigenview.clutter.planes import smoothed
from eigenview.core.compiled import compiled, f32

# These were chosen on the odd objects of COIL-100 over photographs, and on the real sets.
_FAINT, _FAINT_SHARE = 2.0, 0.03  # an edge counts half at so many grey levels a pixel
_CHROMA_GAIN = 2.5  # shade and gloss change brightness, and hardly change colour
_ROUGH = 0.8  # times the square of the faint slope, for a pixel to be half flat
_OUTLINE_CONTRAST = 160.0  # grey levels, which an outline is taken to have


@compiled
def edges_of(planes: np.ndarray) -> np.ndarray:
    """Di Zenzo's edges of float32 planes, shape ``(3, rows, columns)``.

    These are the cosine and sine of twice the direction, times a strength that saturates at 1;
    and how flat the picture is.
    """
    channels, rows, columns = planes.shape
    # The planes are read as single rows, since long loops vectorise.
    length, flat = (rows - 2) * columns - 2, planes.reshape(channels, rows * columns)
    out, sums = np.zeros((3, rows * columns), np.float32), np.zeros((2, rows * columns), np.float32)
    grey, vivid, levels = sums[0], sums[1], sums[0, columns + 1 :]
    xx, yy, xy = out[0, columns + 1 :], out[1, columns + 1 :], out[2, columns + 1 :]
    for c in range(channels):
        for i in range(len(grey)):
            grey[i] += flat[c, i] * f32(1 / channels)
    for c in range(channels):
        for i in range(len(grey)):
            vivid[i] = grey[i] + f32(_CHROMA_GAIN) * (flat[c, i] - grey[i])
        above, left, right, below = (
            vivid[1:],
            vivid[columns:],
            vivid[columns + 2 :],
            vivid[2 * columns + 1 :],
        )
        for i in range(length):
            dx, dy = right[i] - left[i], below[i] - above[i]
            xx[i], yy[i], xy[i] = xx[i] + dx * dx, yy[i] + dy * dy, xy[i] + dx * dy
    for i in range(length):
        energy, faint = (
            xx[i] + yy[i],
            f32(4 * channels) * (f32(_FAINT) + f32(_FAINT_SHARE) * levels[i]) ** 2,
        )
        gain = f32(1) / (energy + faint)
        xx[i], yy[i] = gain * (xx[i] - yy[i]), gain * (xy[i] + xy[i])
        xy[i] = faint / (f32(_ROUGH) * energy + faint)
    for k in range(3):
        for y in range(rows):
            out[k, y * columns] = out[k, y * columns + columns - 1] = 0
    return out.reshape(3, rows, columns)


@compiled
def view_edges(thumbnail: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A thumbnail's edges with its outline among them, ``(3, pixels)``; and its own colours."""
    channels, count = len(thumbnail) - 1, thumbnail.shape[1]
    size, planes = round(np.sqrt(count)), thumbnail.astype(np.float32)
    matte, colours = planes[channels], planes[:channels]
    outline, cover = np.empty(count, np.float32), smoothed(matte, size, 1)
    for c in range(channels):  # past the outline the nearest colour goes on, so that it has no edge
        around = smoothed(colours[c], size, 1)
        for i in range(count):
            own = min(max(matte[i] * f32(4 / 255) - f32(3), f32(0)), f32(1))
            near = around[i] / max(cover[i], f32(1))
            colours[c, i] = f32(255) * (near + own * (colours[c, i] / max(matte[i], f32(1)) - near))
    for i in range(count):
        outline[i] = f32(128) + matte[i] * f32(_OUTLINE_CONTRAST / 255)
    edges = edges_of(colours.reshape(channels, size, size)).reshape(3, count)
    rim = edges_of(outline.reshape(1, size, size)).reshape(3, count)
    for i in range(count):
        inside = max(matte[i] * f32(2 / 255) - f32(1), f32(0)) ** 2
        for k in range(2):
            edges[k, i] = inside * edges[k, i] + (f32(1) - f32(0.8) * inside) * rim[k, i]
        edges[2, i] *= inside * rim[2, i]
    return edges, colours


@compiled
def fields_of(thumbnails: np.ndarray) -> np.ndarray:
    """For each thumbnail, its smoothed edges and where they count: int8 ``(views, 3, pixels)``."""
    count = thumbnails.shape[2]
    size, fields = round(np.sqrt(count)), np.empty((len(thumbnails), 3, count), np.int8)
    for n in range(len(thumbnails)):
        edges, _ = view_edges(thumbnails[n])
        for i in range(count):
            edges[2, i] = thumbnails[n, -1, i] * f32(4 / 255)
        for k in range(3):
            sums = smoothed(edges[k], size, 1)
            for i in range(count):
                fields[n, k, i] = np.rint(127 * min(max(sums[i] / 9, -1), 1))
    return fields
