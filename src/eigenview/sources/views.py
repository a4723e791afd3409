"""Labelled views, before any picture has been read."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from eigenview.files.images import Image


class StanceKey(NamedTuple):
    """Which object, and which way it lies. The stance is "" if that was not stated."""

    object: str
    stance: str


@dataclass(frozen=True, eq=False)
class View:
    """One picture of one object.

    Attributes:
        image: A path or an array.
        where: How a message names it: its file, and its row if it came from a manifest.
        name: Its short name, which the model keeps.
        object: What it shows.
        parameters: Its value on each axis that is known.
        stance: Which way the object lies, or "".
        mask: A picture that marks the object.
        marks: The box or mask of the user's detector, if there is one: ``{"boxes": [box]}``.
        landmarks: Of a face: x and y of each eye and of the mouth.
        frame: Its place in a turn whose angles are still to be worked out.
        turn: Which source that turn came from.
        doubt: The degrees by which its pose may be off, if that was worked out from a film.
        faulty: It shows a part that is to be rejected.
    """

    image: Image
    where: str
    name: str
    object: str
    parameters: dict[str, float] = field(default_factory=dict)
    stance: str = ""
    mask: Image | None = None
    frame: float | None = None
    turn: int = 0
    doubt: float = 0.0
    landmarks: tuple[float, ...] = ()
    marks: dict[str, Any] | None = None
    faulty: bool = False

    @property
    def key(self) -> StanceKey:
        """The stance that it shows."""
        return StanceKey(self.object, self.stance)

    @property
    def nbytes(self) -> int:
        """How much work it is, for batches: an array's size, or a guess for a file."""
        return getattr(self.image, "nbytes", 1 << 19)

    def blamed(self, error: Exception) -> str:
        """An error's message, saying which view it is about."""
        return str(error) if self.where in str(error) else f"{self.where}: {error}"


@dataclass
class Views:
    """The views of one or more sources, and what was noticed in reading them."""

    views: list[View] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to understand a source. See ``eigenview.learn``."""

    pattern: str | None = None
    numbers: str | None = None
    span: float | None = None
    periods: dict[str, float] = field(default_factory=dict)  # the axes that the user declared


def clean_name(text: object) -> str:
    """A name in one spelling: macOS stores accents in file names apart from their letters."""
    return unicodedata.normalize("NFC", str(text)).replace("\N{NO-BREAK SPACE}", " ").strip()


def natural(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts obj2 before obj10."""
    parts = re.split(r"([0-9]{1,18})", text)
    return [int(part) if i % 2 else part.lower() for i, part in enumerate(parts)], text
