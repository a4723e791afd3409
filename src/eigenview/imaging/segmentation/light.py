"""What light can make of a backdrop's colour. ``usual`` is that colour where the light is even.

The constants were chosen by eye on ALOI toys, the Middlebury dinosaur and a rendered belt.
"""

from eigenview.core.compiled import f32, inner
from eigenview.imaging.segmentation.backdrop import Colour, level

_BRIGHTEST_GLARE = 0.4  # of the objects' contrast
_CAST_NOISE = 2.0  # grey levels
_CAST_OF_LEVEL = 0.12  # light that bounces off the object has its colour
_CAST_OF_GLARE = 0.3  # and glare has the lamp's
_STRONGEST_CAST = 0.06  # of the objects' contrast, beyond the share of the level
_LEAST_CHROMA = 5.0  # grey levels; with less, a backdrop's shadow looks like a grey object
_SAME_HUE = 0.4  # of the chroma that a shadow should have
_SHADES = (0.3, 0.9)  # of a hard shadow


@inner
def _squared_cast(colour: Colour, usual: Colour, shade: float) -> float:
    """How much the chroma of a colour differs from that of a shade of the usual one."""
    red, green = colour[0] - shade * usual[0], colour[1] - shade * usual[1]
    blue = colour[2] - shade * usual[2]
    grey = level(red, green, blue)
    return level(red * red, green * green, blue * blue) - grey * grey


@inner
def may_be_backdrop(colour: Colour, usual: Colour, strength: float, flat: bool) -> bool:
    """Whether shade or glare could give a colour, beside objects of contrast ``strength``.

    Where the picture is ``flat``, with no more detail than its grain, glare may have any level.
    """
    grey, lit = level(*colour), level(*usual)
    by_glare = f32(_CAST_NOISE) + f32(_CAST_OF_GLARE) * max(grey - lit, f32(0))
    most = f32(_CAST_OF_LEVEL) * grey + min(by_glare, f32(_STRONGEST_CAST) * strength)
    near = _squared_cast(colour, usual, min(grey / (lit + f32(1)), f32(1))) < most * most
    return near & (flat | (grey < lit + f32(_BRIGHTEST_GLARE) * strength))


@inner
def is_shadow(colour: Colour, usual: Colour) -> bool:
    """Whether a colour is a darker shade of the usual one, and that has hue enough to tell."""
    shade, chroma = level(*colour) / (level(*usual) + f32(1)), _squared_cast(usual, usual, f32(0))
    same = _squared_cast(colour, usual, shade) < f32(_SAME_HUE**2) * shade * shade * chroma
    darker = (shade > f32(_SHADES[0])) & (shade < f32(_SHADES[1]))
    return same & darker & (chroma > f32(_LEAST_CHROMA**2))
