"""How far off an aligned region may be: as far as the change that was measured explains.

A look-alike under the learned camera is as far off as the object itself under a higher one. What
tells them apart is that only the second shows parallax, or the shading of a moved lamp.
"""

from math import hypot
from typing import NamedTuple, Self

from eigenview.learning.changes import Change
from eigenview.learning.misfit import Misfit
from eigenview.learning.structure_space import StructureSpace


class Limit(NamedTuple):
    """What one part of a residual may be: with no change, and more for each unit of change."""

    steady: float
    height: float
    lamp: float

    def at(self, height: float, lamp: float, other: float = 0.0) -> float:
        """The limit under a change."""
        return hypot(self.steady, self.height * height, self.lamp * lamp, other)


# These were fitted on the odd objects of COIL-100, on the cars and on the second shoots: first on
# half of each set's objects, and then adjusted with all of them in view.
_DISTANCE, _CHROMA = Limit(0.14, 0.26, 1.7), Limit(0.035, 0.035, 0.1)
_DETAIL, _DETAIL_IN_GAPS = Limit(0.17, 0.14, 0.15), 2.5
_DETAIL_OF_ONE_SIDE = Limit(0.17, 0.14, 2.0)  # it may be no more than one lamp's gloss and shade
_SPOT, _FLAT_SPOT = Limit(0.25, 0.3, 0.5), Limit(0.03, 0, 0.15)  # a flat outline cannot change
_STANDS_OUT = 2.9  # times the usual spot
# The same for a view that fits as a whole. Under one good view in a hundred goes beyond it.
_LEAST_LOCAL, _LOCAL, _LOCAL_IN_GAPS = 0.25, 5.0, 3.0
_TURNED_IN_LIGHT = 0.14  # of distance: the lamp does not turn with a flat part, as its views did
_RECOLOURED, _RESHAPED = 0.09, 0.05  # how much nearer to the strangers a unit of each brings it
_MOST_CHROMA = 0.09  # no lamp alters colours by more
# Any one colour is another under some balance. Second shoots reach 0.074; grey is 0.13 from pink.
_MOST_TINT = 0.1
# A moved lamp shows in the slope, the contrast and the rest of the shading. Another shape shades
# otherwise too, but it also needs a squash or a shear, and that counts against it.
_CONTRAST, _SHADING, _RESHAPING = 0.8, 8.0, 0.4


class Allowance(NamedTuple):
    """What one appearance allows for.

    Attributes:
        ceiling: The distance at which strangers begin.
        lit: It was learned under moving light, so its manifold allows for a lamp already.
        flat: It was learned from pictures that were rotated.
        turned: It was learned from more than one side.
    """

    ceiling: float
    lit: bool
    flat: bool
    turned: bool

    @classmethod
    def of(cls, structure: StructureSpace, *, flat: bool) -> Self:
        """That of one stance. Twins bring its ceiling down to nothing, but they are its rivals."""
        axes = {axis.name for axis in structure.manifold.axes}
        ceiling = max(structure.ceiling, _DISTANCE.steady)
        return cls(ceiling, "light" in axes, flat, bool(axes - {"light", "rotation"}))

    def excess(
        self, distance: float, change: Change, misfit: Misfit, gap: float
    ) -> tuple[float, float]:
        """An aligned fit over its limits: the worst for the whole view, and that for its detail.

        ``gap`` is the distance that lying between the learned views adds.
        """
        height, lamp = abs(change.height), 0.0 if self.lit else _lamp(change, misfit)
        limit = _DISTANCE.at(_beyond_chance(height), lamp, hypot(gap, _TURNED_IN_LIGHT * self.flat))
        colour = hypot(change.red_gain, change.blue_gain, change.saturation)
        shape = hypot(change.squash, change.shear)
        # Shade alters colours and outlines too.
        disguise = hypot(_RECOLOURED * colour, _RESHAPED * shape) / (1 + lamp**2)
        spot = (_FLAT_SPOT if self.flat else _SPOT).at(height, lamp, _STANDS_OUT * misfit.usual)
        whole = max(
            distance / limit,
            hypot(distance, disguise) / self.ceiling,
            misfit.chroma / min(_CHROMA.at(height, lamp), _MOST_CHROMA),
            misfit.tint / _MOST_TINT,
            misfit.worst / spot,
        )
        detail = _DETAIL if self.turned else _DETAIL_OF_ONE_SIDE
        return whole, misfit.detail / detail.at(height, _beyond_chance(lamp), _DETAIL_IN_GAPS * gap)


def local_excess(misfit: Misfit, gap: float) -> float:
    """The worst spot of a residual, over how far one may stand out from the rest."""
    return misfit.worst / hypot(_LEAST_LOCAL, _LOCAL * misfit.usual, _LOCAL_IN_GAPS * gap)


def _lamp(change: Change, misfit: Misfit) -> float:
    """How much the lamp seems to have moved."""
    slope = hypot(change.slope_across, change.slope_down)
    shading = hypot(slope, _CONTRAST * change.contrast, _SHADING * misfit.shading)
    return max(shading - _RESHAPING * hypot(change.squash, change.shear), 0)


def _beyond_chance(amount: float) -> float:
    """A stranger shows a little of any change, so less than one unit counts for less."""
    return amount * min(amount, 1)
