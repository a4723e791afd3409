"""What the user sets after learning, as the record keeps it. The package ``cell`` applies it."""

from collections.abc import Container
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from eigenview.core.camera import TableCamera
from eigenview.core.errors import OptionError
from eigenview.sources.views import StanceKey

ROUND = 0  # as an order of symmetry
MOST_ORDER = 360

# How a region was fitted: by the manifolds, or by overlays under these options.
Fitting = Literal["plain", "occlusion", "search", "search with occlusion"]
Tuned = Literal[Fitting, "inspection"]


@dataclass(frozen=True)
class Zero:
    """Where one stance's angle is reported from.

    Attributes:
        axis: The axis that it concerns.
        learned: A value on it, as it was learned,
        stated: and what is reported for that.
        direction: 1, or -1 if reported angles grow the other way.
        shift: What is added to the position at that value, in pixels of the learned pictures.
    """

    object: str
    stance: str
    axis: str
    learned: float
    stated: float
    direction: float
    shift: tuple[float, float]

    @property
    def key(self) -> StanceKey:
        """The stance that it is for."""
        return StanceKey(self.object, self.stance)


@dataclass(frozen=True)
class Factors:
    """What tuning found for one way of fitting.

    Attributes:
        reach: Multiplies the thresholds for "unknown".
        widths: For each axis, what multiplies its error bars.
        objects: Those that they were checked on. Any other keeps what it learned.
    """

    reach: float = 1.0
    widths: dict[str, float] = field(default_factory=dict)
    objects: tuple[str, ...] = ()

    def cautious(self) -> Factors:
        """Only what they say of doubt, which holds for another way of fitting too."""
        return Factors(
            min(self.reach, 1), {axis: max(each, 1) for axis, each in self.widths.items()}
        )


@dataclass(frozen=True)
class Cell:
    """The user's adjustments.

    Attributes:
        zeros: At most one for each stance.
        symmetries: The order that was declared for an object: 1 for none, and 0 for round.
        camera: Where the camera stands over the table.
        tuned: For each way of fitting that was tuned, its factors; and those of inspection.
    """

    zeros: tuple[Zero, ...] = ()
    symmetries: dict[str, int] = field(default_factory=dict)
    camera: TableCamera | None = None
    tuned: dict[Tuned, Factors] = field(default_factory=dict)

    @property
    def reach(self) -> float:
        """What tuning multiplies the plain thresholds for "unknown" by."""
        return self.tuned.get("plain", Factors()).reach

    def factors(self, fitting: Fitting, name: str) -> Factors:
        """What tuning does to the fits of one object."""
        own, plain = (self.tuned.get(each, Factors()) for each in (fitting, "plain"))
        if name in own.objects:
            return own
        return plain.cautious() if name in plain.objects else Factors()

    def anomaly_reach(self, name: str) -> float:
        """What tuning multiplies one object's threshold for "defective" by."""
        tuned = self.tuned.get("inspection", Factors())
        return tuned.reach if name in tuned.objects else 1.0

    def of_stances(self, stances: set[StanceKey]) -> Self:
        """Without what concerns other objects."""
        names = {key.object for key in stances}
        return replace(
            self.tuned_for(names),
            zeros=tuple(zero for zero in self.zeros if zero.key in stances),
            symmetries={name: order for name, order in self.symmetries.items() if name in names},
        )

    def tuned_for(self, names: Container[str]) -> Self:
        """Without the tuning of any other object."""
        kept = {
            fitting: replace(each, objects=tuple(name for name in each.objects if name in names))
            for fitting, each in self.tuned.items()
        }
        return replace(
            self, tuned={fitting: each for fitting, each in kept.items() if each.objects}
        )

    def to_dict(self) -> dict[str, Any]:
        """As values that JSON can hold."""
        return asdict(self)

    def is_sound(self) -> bool:
        """Whether these values could have been set. Those of a damaged file could not."""
        factors = [n for each in self.tuned.values() for n in (each.reach, *each.widths.values())]
        numbers = [n for z in self.zeros for n in (z.learned, z.stated, z.direction, *z.shift)]
        return (
            all(1e-3 <= factor < 1e9 for factor in factors)
            and all(abs(number) < 1e9 for number in numbers)
            and all(ROUND <= order <= MOST_ORDER for order in self.symmetries.values())
            and (self.camera is None or self.camera.is_sound())
        )


def order_of(value: object) -> int:
    """An order of symmetry, from how a user may give it."""
    text = str(value).strip().lower()
    text = {"round": str(ROUND), "none": "1"}.get(text, text)
    if not (text.isdecimal() and len(text) < 4 and int(text) <= MOST_ORDER):
        raise OptionError(f"A symmetry is an order such as 2 or 6, round or none; not {value!r}.")
    return int(text)
