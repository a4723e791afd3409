"""What the user sets after learning, to fit a model to its robot cell. It is part of the record."""

from dataclasses import asdict, dataclass, field, replace
from math import isfinite
from typing import Any, NamedTuple, Self

from eigenview.core.camera import TableCamera
from eigenview.core.errors import OptionError

ROUND = 0  # as an order of symmetry


class Zero(NamedTuple):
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


@dataclass(frozen=True)
class Cell:
    """The user's adjustments.

    Attributes:
        zeros: At most one for each stance.
        symmetries: The order that was declared for an object: 1 for none, and 0 for round.
        camera: Where the camera stands over the table.
        reach: Multiplies the thresholds for "unknown"; from tuning.
        widths: For each axis, what multiplies its error bars; from tuning.
    """

    zeros: tuple[Zero, ...] = ()
    symmetries: dict[str, int] = field(default_factory=dict)
    camera: TableCamera | None = None
    reach: float = 1.0
    widths: dict[str, float] = field(default_factory=dict)

    def of_stances(self, stances: set[tuple[str, str]]) -> Self:
        """Without what concerns other objects."""
        names = {name for name, _ in stances}
        return replace(
            self,
            zeros=tuple(zero for zero in self.zeros if zero[:2] in stances),
            symmetries={name: order for name, order in self.symmetries.items() if name in names},
        )

    def to_dict(self) -> dict[str, Any]:
        """As values that JSON can hold."""
        return asdict(self) | {"zeros": [zero._asdict() for zero in self.zeros]}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """The reverse. It raises ValueError, TypeError or KeyError for values that cannot be."""
        zeros = tuple(_zero(**each) for each in values["zeros"])
        widths = {axis: _number(width, 1e-3) for axis, width in values["widths"].items()}
        symmetries = {name: order_of(order) for name, order in values["symmetries"].items()}
        camera = values["camera"] and TableCamera.from_dict(values["camera"])
        return cls(zeros, symmetries, camera, _number(values["reach"], 1e-3), widths)


def _zero(shift: Any, **others: Any) -> Zero:
    x, y = map(_number, shift)
    texts: dict[str, Any] = {key: str(others.pop(key)) for key in Zero._fields[:3]}
    texts |= {key: _number(value) for key, value in others.items()}
    return Zero(**texts, shift=(x, y))


def _number(value: Any, least: float = -1e9) -> float:
    if not (isfinite(value) and least <= value < 1e9):
        raise ValueError(value)
    return float(value)


def order_of(value: object) -> int:
    """An order of symmetry, from how a user may give it."""
    text = str(value).strip().lower()
    text = {"round": str(ROUND), "none": "1"}.get(text, text)
    if not (text.isdecimal() and len(text) < 4 and int(text) <= 360):
        raise OptionError(f"A symmetry is an order such as 2 or 6, round or none; not {value!r}.")
    return int(text)
