"""Turn whatever the user gave as a source into one list of views."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from eigenview.core.axes import ANGLES, MOST_AXES, TURN
from eigenview.core.errors import OptionError, SourceError
from eigenview.files.images import SUFFIXES, Image
from eigenview.files.video import is_film
from eigenview.sources import folder, limits, manifest
from eigenview.sources.views import Reading, StanceKey, View, Views, clean_name

type Source = str | PathLike[str] | np.ndarray | Iterable[Image]
type Axes = str | Iterable[str] | Mapping[str, float]

_RESERVED = ("file", "object", "stance", "mask", "frame", "faulty")


def reading_of(
    pattern: str | None, numbers: str | None, span: float | None, axes: Axes | None
) -> Reading:
    """Check the options that say how to read a source. An axis is ``name`` or ``name=period``."""
    if numbers not in (None, "degrees", "frames", "none"):
        raise OptionError(f"numbers must be degrees, frames or none, not {numbers!r}.")
    if span is not None and not (0 < abs(span) < 1e6 and numbers in (None, "frames")):
        raise OptionError("span is the degrees from the first frame to the last, and is not 0.")
    if isinstance(axes, Mapping):
        axes = [f"{name}={period or 0}" for name, period in axes.items()]
    periods = {}
    for text in [axes] if isinstance(axes, str) else axes or ():
        name, _, period = (part.strip().lower() for part in text.partition("="))
        usual = TURN if name in ANGLES else 0.0
        if not period.replace(".", "", 1).isdecimal() and period:
            raise OptionError(f"The axis {text!r} should be NAME, or NAME=PERIOD if it repeats.")
        periods[_axis_name(name)] = float(period) if period else usual
    return Reading(pattern=pattern, numbers=numbers, span=span, periods=periods)


def gather(
    source: Source,
    reading: Reading,
    *,
    objects: str | Sequence[Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    stances: str | Sequence[Any] | None = None,
    repeated: str | None = None,
    boxes: Iterable[Any] | None = None,
    masks: Iterable[Any] | None = None,
) -> Views:
    """The views of a source, or of a list of sources, or of pictures with their labels.

    ``repeated`` says what a name from two sources means: "replace", "extend" or "stance".
    """
    if repeated not in (None, "replace", "extend", "stance"):
        raise OptionError(f"repeated must be replace, extend or stance, not {repeated!r}.")
    single = isinstance(source, str | PathLike)
    if not single and not isinstance(source, Iterable):
        raise SourceError(f"A source is a path or a list, not {type(source).__name__}.")
    items: list[Any] = [source] if single else list(islice(source, limits.MOST_VIEWS + 1))  # type: ignore[arg-type]
    limits.check_count(len(items))
    if not items:
        raise SourceError("The source is empty. Give a folder, a manifest or some pictures.")
    if objects is not None and not all(map(_is_collection, items)):
        found = _labelled(items, objects, parameters or {}, stances)
    elif parameters is not None or not all(isinstance(item, str | PathLike) for item in items):
        raise SourceError("Say what the pictures show: pass objects=, a name or one for each.")
    else:
        limits.check_sources(list(map(Path, items)), reading, add_up=repeated != "replace")
        found = _merged(
            [(item, _read(Path(item), reading, objects, stances)) for item in items], repeated
        )
    if boxes is not None or masks is not None:
        found.views = _marked(found.views, items, {"boxes": boxes, "masks": masks})
    _check(found.views)
    return found


def _is_collection(item: object) -> bool:
    return isinstance(item, str | PathLike) and (
        Path(item).is_dir() or (Path(item).is_file() and Path(item).suffix.lower() == ".csv")
    )


def _read(path: Path, reading: Reading, name: Any, stance: Any) -> Views:
    if not path.exists():
        raise SourceError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        found = folder.read(path, reading)
    elif path.suffix.lower() in SUFFIXES or is_film(path):
        found = Views([View(path, str(path), path.name, clean_name(path.stem))])
    else:
        found = manifest.read(path, reading)
    for label, value in (("object", name), ("stance", stance)):
        if value is not None:
            if not isinstance(value, str) or len({view.object for view in found.views}) > 1:
                raise SourceError(
                    f"{path} can be given one {label} name only if it shows one object."
                )
            found.views = [replace(view, **{label: clean_name(value)}) for view in found.views]  # type: ignore[arg-type]
    return found


def _merged(parts: list[tuple[Any, Views]], repeated: str | None) -> Views:
    merged = Views()
    seen: set[StanceKey] = set()
    for turn, (path, part) in enumerate(parts):
        keys = {view.key for view in part.views}
        renamed = resolve_repeats(keys, seen, repeated, f"in {path} and in an earlier source")
        if repeated == "replace":
            merged.views = [view for view in merged.views if view.key not in keys]
        merged.views += [replace(view, stance=renamed[view.key], turn=turn) for view in part.views]
        merged.notes += part.notes
        seen |= {key._replace(stance=stance) for key, stance in renamed.items()}
    return merged


def resolve_repeats(
    new: set[StanceKey], old: set[StanceKey], repeated: str | None, where: str
) -> dict[StanceKey, str]:
    """The stance under which each new (object, stance) is learned. A repeat needs a word."""
    stances = {}
    for key in sorted(new):
        name, stance = key
        if key in old and repeated is None:
            raise SourceError(
                f"{name!r} comes twice: {where}. Say what you mean with --repeated replace, "
                "--repeated extend (more views of it) or --repeated stance (it lies another way)."
            )
        free, number = stance, 1
        while repeated == "stance" and (
            (name, free) in old or (number > 1 and (name, free) in new)
        ):
            number += 1
            free = f"{stance} {number}".strip()
        stances[key] = free
    return stances


def _labelled(
    images: list[Any], objects: Any, parameters: Mapping[str, Any], stances: Any
) -> Views:
    def each(values: Any, what: str) -> list[Any]:
        values = [values] * len(images) if np.isscalar(values) else list(values)
        if len(values) != len(images):
            raise SourceError(f"There are {len(images)} images but {len(values)} values of {what}.")
        return values

    axes = {}
    for name, values in parameters.items():
        try:
            axes[_axis_name(name)] = np.array(each(values, name), dtype=float).reshape(len(images))
        except (TypeError, ValueError) as error:
            raise SourceError(f"The parameter {name!r} needs one number a view: {error}") from None
    names, lying = each(objects, "objects"), each("" if stances is None else stances, "stances")
    views = []
    for i, image in enumerate(images):
        is_path = isinstance(image, str | PathLike)
        where = str(image) if is_path else f"image {i}"
        values = {
            name: float(column[i]) for name, column in axes.items() if not np.isnan(column[i])
        }
        name, turn = Path(image).name if is_path else where, i if is_film(image) else 0
        views.append(
            View(image, where, name, clean_name(names[i]), values, clean_name(lying[i]), turn=turn)
        )
    return Views(views)


def _marked(views: list[View], items: list[Any], marks: dict[str, Any]) -> list[View]:
    """The views, each with its own box or mask."""
    (name, values), *others = ((name, each) for name, each in marks.items() if each is not None)
    if others:
        raise OptionError("Give boxes or masks, not both.")
    if any(_is_collection(item) or is_film(item) for item in items) or len(items) != len(views):
        raise OptionError(
            f"{name} go with a list of pictures, and not with folders, manifests or films."
        )
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise OptionError(f"{name} is a list, with one for each picture.")
    if len(values := list(values)) != len(views):
        raise SourceError(
            f"There are {len(views)} images but {len(values)} {name}. Give one for each."
        )
    return [replace(view, marks={name: [each]}) for view, each in zip(views, values, strict=True)]


def _axis_name(text: str) -> str:
    name = str(text).strip().lower()
    if not name.isidentifier() or name in _RESERVED:
        raise OptionError(f"{text!r} cannot name an axis. Use one word, such as zoom.")
    return name


def _check(views: list[View]) -> None:
    """Every view of an object has the same axes, with sane values, and no picture two labels."""
    limits.check_count(len(views))
    limits.check_labels(views)
    firsts: dict[StanceKey, View] = {}
    labels: dict[Any, View] = {}
    for view in views:
        if not view.object:
            raise SourceError(f"{view.where}: the object's name is empty. Give it one.")
        for name, value in view.parameters.items():
            if not abs(value) < 1e9:
                raise SourceError(f"{view.where}: {name} is {value}. Give a number below 1e9.")
        first = view if view.faulty else firsts.setdefault(view.key, view)
        if differing := first.parameters.keys() ^ view.parameters.keys():
            axis = min(differing)
            lacking, other = (view, first) if axis in first.parameters else (first, view)
            raise SourceError(
                f"{lacking.where}: no {axis} is given, but {other.where} has one. Fill it in."
            )
        if isinstance(view.image, Path) and view.marks is None:
            twin = labels.setdefault((view.image, str(view.mask)), view)
            values = [
                (twin.parameters.get(name, np.nan), value)
                for name, value in view.parameters.items()
            ]
            same = (twin.object, twin.faulty) == (view.object, view.faulty)
            if not same or not all((a - b) % TURN == 0 for a, b in values):
                raise SourceError(
                    f"{view.where}: {view.name} is labelled otherwise in {twin.where}. Keep one."
                )
    if len(axes := {name for view in firsts.values() for name in view.parameters}) > MOST_AXES:
        raise SourceError(
            f"There are {len(axes)} axes ({', '.join(sorted(axes))}); keep {MOST_AXES}."
        )
