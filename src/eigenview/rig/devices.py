"""What a rig is made of, and two kinds that need no hardware: a person, and the virtual studio."""

import sys
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from eigenview.core.errors import DeviceError
from eigenview.rig.solids import Solid
from eigenview.rig.studio import Studio


class Camera(Protocol):
    """Takes pictures. ``eigenview.files.camera.LiveCamera`` is one."""

    def shoot(self) -> np.ndarray:
        """A uint8 grey or RGB picture, exposed after this call."""


class Turntable(Protocol):
    """Turns the object."""

    def turn_to(self, pose: float) -> None:
        """Go to this many degrees from the start, and return once there."""


class Lamp(Protocol):
    """Moves the light."""

    def move_to(self, light: float) -> None:
        """Go to this many degrees, and return once there."""


@runtime_checkable
class Parking(Protocol):
    """A turntable or lamp that takes 0 to be where it stands when it is switched on."""

    def park(self) -> None:
        """Go back to 0, and return once there. Raise a DeviceError if its position is lost."""


class Keyboard:
    """A person who moves the turntable or the lamp, and presses Enter."""

    def turn_to(self, pose: float) -> None:
        """Ask for a pose."""
        self._ask(f"Turn the table to {pose:g} degrees")

    def move_to(self, light: float) -> None:
        """Ask for a light."""
        self._ask(f"Move the lamp to {light:g} degrees")

    def _ask(self, request: str) -> None:
        print(f"{request}, then press Enter. ", end="", file=sys.stderr, flush=True)
        if not sys.stdin.readline():
            raise DeviceError("There is no keyboard to wait for. Run this in a terminal.")


@dataclass
class VirtualRig:
    """Camera, turntable and lamp in one, for a solid on a platter in the virtual studio."""

    solid: Solid
    studio: Studio = field(
        default_factory=lambda: Studio(
            size=(320, 240), zoom=0.33, backdrop=(205, 205, 200), platter=(60, 60, 65)
        )
    )
    pose: float = 0.0
    light: float = 0.0
    shots: int = 0

    def turn_to(self, pose: float) -> None:
        """Turn at once."""
        self.pose = pose

    def move_to(self, light: float) -> None:
        """Move the lamp at once."""
        self.light = light

    def shoot(self) -> np.ndarray:
        """Render the scene as it stands, with fresh noise."""
        self.shots += 1
        return self.studio.shoot(self.solid, self.pose, self.light, self.shots)
