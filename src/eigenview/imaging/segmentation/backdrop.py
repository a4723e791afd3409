"""Model a plain backdrop, and measure how far a colour stands out from it.

The backdrop is one hue whose brightness may drift across the frame. All of it is estimated on
*cells*, the picture shrunk to about a hundred across, shape ``(channels, rows, columns)``.
"""

from typing import NamedTuple

import numpy as np

from eigenview.core.compiled import f32, inner

_BORDER_SAMPLES = 64
_DEEPEST_SHADOW = 0.4  # of a coloured backdrop's brightness
HIGHEST_FOLD = 1.5  # and how much may be added to that
_BLACK = (10.0, 16.0)  # a backdrop is black up to the first level, and not at all from the second
_TINT_OF_BLACK = 0.6  # in deep shade only its hue shows an object; chosen on ALOI's pig
_SATURATION = (0.66, 1.7)  # the backdrop's chroma may be these multiples of its typical one

Colour = tuple[float, float, float]


class Hue(NamedTuple):
    """Chroma axes along and across the backdrop's own, as weights of R - G and B - G."""

    along_red: float
    along_blue: float
    across_red: float
    across_blue: float
    chroma: float  # the backdrop's own, along the first axis


class Backdrop(NamedTuple):
    """In each cell the backdrop has ``hue``, at any level from ``darkest`` to ``brightest``."""

    colour: np.ndarray  # (3,) its typical colour
    hue: Hue
    darkest: np.ndarray
    brightest: np.ndarray
    cast: np.ndarray  # (2, rows, columns) added to its chroma, along and across
    roughness: float  # how far its own cells typically stand out, in grey levels
    tint: float  # 0 for grey or dark, up to 1 for a colour that tells it from any object


@inner
def level(red: float, green: float, blue: float) -> float:
    """The brightness of a colour."""
    return (red + green + blue) * f32(1 / 3)


@inner
def typical(backdrop: Backdrop) -> Colour:
    """Its typical colour."""
    return backdrop.colour[0], backdrop.colour[1], backdrop.colour[2]


@inner
def chroma_of(red: float, green: float, blue: float, hue: Hue) -> tuple[float, float]:
    """The chroma of a colour, along a hue and across it."""
    along = (red - green) * hue.along_red + (blue - green) * hue.along_blue
    return along, (red - green) * hue.across_red + (blue - green) * hue.across_blue


@inner
def contrast(
    red: float,
    green: float,
    blue: float,
    hue: Hue,
    low: float,
    high: float,
    cast: tuple[float, float],
) -> float:
    """The distance, in grey levels, to the nearest colour that the backdrop may have."""
    brightness = level(red, green, blue)
    along, across = chroma_of(red, green, blue, hue)
    along, across = along - cast[0], across - cast[1]
    brightness -= min(max(brightness, low), high)
    along -= min(max(along, f32(_SATURATION[0]) * hue.chroma), f32(_SATURATION[1]) * hue.chroma)
    return np.sqrt(brightness * brightness + along * along + across * across)


@inner
def _hue(colour: np.ndarray) -> tuple[Hue, float]:
    """The hue and the tint of a backdrop. The more tint, the more a change of chroma counts."""
    red, green, blue = colour[0], colour[1], colour[2]
    # Two orthogonal chroma axes, on the scale of a change of brightness.
    first, second = (red - blue) / np.sqrt(6) + 1e-6, (red + blue - 2 * green) / np.sqrt(18)
    chroma = np.sqrt(first * first + second * second)
    tint = min(max((chroma - 6) / (0.1 * level(red, green, blue) + 4) - 0.3, 0.0), 1.0)
    blackness = min((_BLACK[1] - level(red, green, blue)) / (_BLACK[1] - _BLACK[0]), 1.0)
    gain = 1 + 2 * max(tint, _TINT_OF_BLACK * blackness)
    cos, sin = gain * first / chroma, gain * second / chroma
    a, b = 1 / np.sqrt(6), 1 / np.sqrt(18)
    along, across = (a * cos + b * sin, b * sin - a * cos), (b * cos - a * sin, b * cos + a * sin)
    return Hue(
        f32(along[0]), f32(along[1]), f32(across[0]), f32(across[1]), f32(gain * chroma)
    ), tint


@inner
def colour_at(cells: np.ndarray, y: int, x: int) -> Colour:
    """Red, green and blue of a cell, of a grey picture too."""
    last = len(cells) - 1
    return f32(cells[0, y, x]), f32(cells[last // 2, y, x]), f32(cells[last, y, x])


@inner
def _border(cells: np.ndarray) -> np.ndarray:
    """Colours round the edge, shape (3, samples), closer together at the corners."""
    _, rows, columns = cells.shape
    samples = np.empty((3, _BORDER_SAMPLES), np.float32)
    for i in range(_BORDER_SAMPLES):
        along = (i // 4 + 0.5) / (_BORDER_SAMPLES // 4)
        along = along * along * (3 - 2 * along)
        y, x = int(along * rows), int(along * columns)
        if i % 2:
            y = 0 if i % 4 == 1 else rows - 1
        else:
            x = 0 if i % 4 == 0 else columns - 1
        samples[0, i], samples[1, i], samples[2, i] = colour_at(cells, y, x)
    return samples


@inner
def _commonest(samples: np.ndarray) -> np.ndarray:
    """The middle of the largest cluster of colours: an object may cover half of the border."""
    count = samples.shape[1]
    colour, most = np.empty(3, np.float32), f32(0)
    for i in range(count):
        red, green, blue = samples[0, i], samples[1, i], samples[2, i]
        reach = f32(200) + f32(0.04) * (red * red + green * green + blue * blue)
        votes = reds = greens = blues = f32(0)
        for j in range(count):
            r, g, b = samples[0, j] - red, samples[1, j] - green, samples[2, j] - blue
            vote = max(f32(0), f32(1) - (r * r + g * g + b * b) / reach)
            votes, reds, greens, blues = (
                votes + vote,
                reds + vote * r,
                greens + vote * g,
                blues + vote * b,
            )
        if votes > most:
            most = votes
            colour[0], colour[1] = red + reds / votes, green + greens / votes
            colour[2] = blue + blues / votes
    return colour


@inner
def _vignetting(cells: np.ndarray, hue: Hue, typical: float) -> tuple[np.ndarray, float]:
    """The backdrop's level in each cell, a tilted bowl fitted robustly, and its roughness."""
    _, rows, columns = cells.shape
    side = 12
    terms, levels = np.empty((5, side * side), np.float32), np.empty(side * side, np.float32)
    stray, weights = np.empty(side * side, np.float32), np.empty(side * side, np.float32)
    for i in range(side * side):
        u, v = i % side / (side - 1), i // side / (side - 1)
        red, green, blue = colour_at(cells, round(v * (rows - 1)), round(u * (columns - 1)))
        levels[i] = level(red, green, blue) - typical
        stray[i] = contrast(red, green, blue, hue, f32(0), f32(255), (f32(0), f32(0)))
        u, v = 2 * u - 1, 2 * v - 1
        terms[0, i], terms[1, i], terms[2, i] = 1, u, v
        terms[3, i], terms[4, i] = u * u - 0.7, v * v - 0.7
    fit, tolerance, roughness = np.zeros(5, np.float32), f32(4 + 0.15 * typical), f32(0)
    for sweep in range(6):
        total = spread = f32(1e-3)
        for i in range(len(levels)):
            miss = (levels[i] * levels[i] + stray[i] * stray[i]) / (tolerance * tolerance)
            weights[i] = max(f32(0), f32(1) - miss) ** 2
            if sweep < 3 and max(terms[3, i], terms[4, i]) < -0.1:
                weights[i] = 0  # the middle joins in once the rim has shown the trend
            total, spread = total + weights[i], spread + weights[i] * miss
        roughness = tolerance * np.sqrt(spread / total)
        tolerance = min(tolerance, max(f32(5) * roughness, f32(4 + 0.05 * typical)))
        for _ in range(3):  # Gauss-Seidel; ``levels`` holds the residuals
            for k in range(5):
                pull, stiffness = -fit[k], f32(1)
                for i in range(len(levels)):
                    pull += weights[i] * terms[k, i] * levels[i]
                    stiffness += weights[i] * terms[k, i] * terms[k, i]
                change = pull / stiffness
                fit[k] += change
                for i in range(len(levels)):
                    levels[i] -= change * terms[k, i]
    surface = np.empty((rows, columns), np.float32)
    for y in range(rows):
        v = 2 * y / max(rows - 1, 1) - 1
        base = f32(typical + fit[0] + fit[2] * v + fit[4] * (v * v - 0.7) - 0.7 * fit[3])
        for x in range(columns):
            u = f32(x) * f32(2 / max(columns - 1, 1)) - f32(1)
            surface[y, x] = max(f32(0), base + u * (fit[1] + u * fit[3]))
    return surface, roughness


@inner
def estimate(cells: np.ndarray) -> Backdrop:
    """The backdrop that the border of the picture shows."""
    colour = _commonest(_border(cells))
    hue, tint = _hue(colour)
    brightest, roughness = _vignetting(cells, hue, level(colour[0], colour[1], colour[2]))
    # A coloured backdrop is known by its hue, so its brightness may vary freely: folds, shadows.
    darkest = np.empty_like(brightest)
    for y in range(len(darkest)):
        for x in range(darkest.shape[1]):
            darkest[y, x] = brightest[y, x] * f32(1 - tint * (1 - _DEEPEST_SHADOW))
            brightest[y, x] *= f32(1 + HIGHEST_FOLD * tint)
    cast = np.zeros((2, *darkest.shape), np.float32)
    return Backdrop(colour, hue, darkest, brightest, cast, roughness, tint)


@inner
def contrasts(cells: np.ndarray, backdrop: Backdrop) -> np.ndarray:
    """How far each cell stands out from the backdrop."""
    out = np.empty_like(backdrop.darkest)
    for y in range(len(out)):
        for x in range(out.shape[1]):
            red, green, blue = colour_at(cells, y, x)
            low, high = backdrop.darkest[y, x], backdrop.brightest[y, x]
            cast = backdrop.cast[0, y, x], backdrop.cast[1, y, x]
            out[y, x] = contrast(red, green, blue, backdrop.hue, low, high, cast)
    # Cameras leave lines along the frame's edge. An object there reaches further in.
    rows, columns = out.shape
    for y in range(rows if columns > 2 else 0):
        out[y, 0], out[y, -1] = min(out[y, 0], out[y, 1]), min(out[y, -1], out[y, -2])
    for x in range(columns if rows > 2 else 0):
        out[0, x], out[-1, x] = min(out[0, x], out[1, x]), min(out[-1, x], out[-2, x])
    return out


@inner
def strength_of(standing: np.ndarray, floor: float) -> float:
    """The contrast of the stronger cells above a floor. Thresholds follow it to ignore exposure."""
    flat, squares, cubes = standing.reshape(standing.size), f32(1e-9), f32(1e-9)
    for i in range(len(flat)):
        value = flat[i] if flat[i] > f32(floor) else f32(0)
        squares, cubes = squares + value * value, cubes + value * value * value
    return cubes / squares
