"""A folder of pictures, whose names say what they show."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from eigenview.core.axes import ANGLES, TURN, Axis
from eigenview.core.errors import SourceError, listed
from eigenview.files.images import SUFFIXES
from eigenview.files.video import is_film
from eigenview.sources.pattern import compile_pattern
from eigenview.sources.views import Reading, View, Views, clean_name, natural

# A dash is a minus sign only after another separator: "mug-30" is 30, and "mug_-30" is -30.
_NUMBER = re.compile(r"((?:(?<![^\W_])-)?[0-9]+(?:\.[0-9]+)?)")
_ENDINGS = tuple(SUFFIXES)
_SEPARATORS = "_-. (+"
_AXIS_WORD = re.compile(rf"[_\W](?:{'|'.join(ANGLES)}|lamp|elev|el|rot|angle|cam)[_\W]*$", re.I)
_SETTLE = 'Use a manifest, or --pattern to say what names mean: "{object}_r{pose}_l{light}.png".'


def pictures_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The pictures in and below a folder, in natural order, and the other files."""
    pictures: list[Path] = []
    others: list[Path] = []
    for entry in _walk(folder, frozenset()):
        (pictures if _is_picture(entry.name) else others).append(Path(entry.path))
    return sorted(pictures, key=lambda path: natural(str(path))), others


def count(folder: Path, reading: Reading, most: int) -> int:
    """How many pictures ``read`` would take, but no more than ``most``. It makes no Path."""
    files = (entry.path for entry in _walk(folder, frozenset()) if _is_picture(entry.name))
    wanted = filter(_matcher(reading), files) if reading.pattern else files
    return sum(1 for _ in islice(wanted, most))


def _is_picture(name: str) -> bool:
    return name.lower().endswith(_ENDINGS) and not name.startswith(".")


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[os.DirEntry[str]]:
    if (real := folder.resolve()) in above:  # a link back up
        return
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        raise SourceError(
            f"Cannot read {folder}: {error.strerror}. Check its permissions."
        ) from None
    for entry in entries:
        if not entry.is_dir():
            yield entry
        elif not entry.name.startswith((".", "__MACOSX", "@eaDir")):
            yield from _walk(folder / entry.name, above | {real})


def read(folder: Path, reading: Reading) -> Views:
    """The views in a folder per object, in files named object then number, or in films."""
    pictures, others = pictures_in(folder)
    films = [path for path in others if is_film(path) and not path.name.startswith(".")]
    if films and not pictures:
        views = [View(path, str(path), path.name, clean_name(path.stem)) for path in sorted(films)]
        return Views(views, skipped(folder, set(others) - set(films), "not films"))
    if not pictures:
        manifests = [path for path in others if path.suffix.lower() == ".csv"]
        hint = f"Give its manifest, {manifests[0]}." if manifests else "Give a folder of pictures."
        raise SourceError(f"{folder} holds no pictures. {hint}")
    if reading.pattern:
        views, unmatched = _by_pattern(folder, pictures, reading)
    else:
        groups, unmatched = _by_object(folder, pictures)
        views = [view for name, files in groups.items() for view in _numbered(name, files, reading)]
    return Views(
        views, skipped(folder, others) + skipped(folder, unmatched, "named unlike the rest")
    )


def skipped(folder: Path, files: Collection[Path], why: str = "not pictures") -> list[str]:
    """A note that counts some files of a folder that were not used, if there are any."""
    names = listed(sorted(path.name for path in files), 3)
    return [f"{folder}: skipped {len(files)} file(s), {why}: {names}."] if files else []


def _matcher(reading: Reading) -> Callable[[str], re.Match[str] | None]:
    """What matches the end of a path with the pattern, which may leave the suffix out."""
    assert reading.pattern is not None
    pattern = compile_pattern(clean_name(reading.pattern), reading.periods)
    depth = len(re.split(r"[/\\]", reading.pattern))

    def match(path: str) -> re.Match[str] | None:
        text = clean_name("/".join(path.split(os.sep)[-depth:]))  # noqa: PTH206 - Path is slow
        return pattern.fullmatch(text) or pattern.fullmatch(text.rpartition(".")[0])

    return match


def _by_pattern(
    folder: Path, pictures: list[Path], reading: Reading
) -> tuple[list[View], list[Path]]:
    match, views, unmatched = _matcher(reading), [], []
    for path in pictures:
        if not (found := match(str(path))):
            unmatched.append(path)
            continue
        fields = found.groupdict()
        name = fields.pop("object", None) or clean_name(path.resolve().parent.name)
        stance = fields.pop("stance", "")
        numbers = {axis: float(value.replace(",", ".")) for axis, value in fields.items()}
        frame = numbers.pop("frame", None)
        if reading.numbers == "frames":
            frame = numbers.pop("pose", frame)
        views.append(View(path, str(path), path.name, name, numbers, stance, frame=frame))
    if not views:
        raise SourceError(
            f"No picture in {folder} matches {reading.pattern!r}. One is named {pictures[0].name}."
        )
    return views, unmatched


def _by_object(folder: Path, pictures: list[Path]) -> tuple[dict[str, list[Path]], list[Path]]:
    """Group the pictures by object; also return those that belong to none."""
    groups: dict[str, list[Path]] = defaultdict(list)
    depth = len(folder.parts)
    loose = [path for path in pictures if len(path.parts) == depth + 1]
    if len(loose) < len(pictures) / 2:
        for path in pictures:
            if len(path.parts) > depth + 2:
                raise SourceError(f"{path} lies two folders deep. {_SETTLE}")
            if len(path.parts) == depth + 2:
                groups[clean_name(path.parent.name)].append(path)
        return groups, loose
    if len(loose) < len(pictures):
        inner = next(path.parent for path in pictures if len(path.parts) > depth + 1)
        raise SourceError(
            f"{folder} holds pictures, and so does {inner}. Move one kind away. Or: {_SETTLE}"
        )

    plain = [path for path in pictures if not _NUMBER.search(path.stem)]
    if len(plain) >= len(pictures) / 2:  # one picture of each object
        for path in pictures:
            groups[clean_name(path.stem)].append(path)
        return groups, []
    for path in pictures:
        if parts := _NUMBER.split(path.stem)[:-2]:
            name = "".join(parts).rstrip(_SEPARATORS)
            groups[clean_name(name or folder.resolve().name)].append(path)
    _refuse_second_parameter(groups)
    return groups, plain


def _refuse_second_parameter(groups: dict[str, list[Path]]) -> None:
    """Stop if what passed for objects are more likely the lights or elevations of fewer."""
    families: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in groups:
        parts = _NUMBER.split(name)
        for i in range(1, len(parts), 2):
            families["".join(parts[:i]).rstrip("-"), "".join(parts[i + 1 :])].append(name)
    varied = {key: names for key, names in families.items() if len(names) > 1}
    for (before, _), names in varied.items():
        labelled = _AXIS_WORD.search(before) or re.search(r"[_\W][lerpt]$", before, re.I)
        crossed = len(varied) > 1 and sum(map(len, varied.values())) >= len(groups)
        if labelled or (crossed and re.search(r"[_\W]", before)) or not before:
            example = groups[names[0]][0]
            raise SourceError(f"Names such as {example} seem to hold two numbers. {_SETTLE}")


def _numbered(name: str, files: list[Path], reading: Reading) -> list[View]:
    """One object's views, with the number in each name read as degrees or as a frame."""
    numbers = None if reading.numbers == "none" else _varying_number(name, files)
    kind = reading.numbers or ("frames" if reading.span else None)
    if numbers is None and kind == "frames":
        numbers = np.arange(len(files), dtype=float)
    if numbers is None or (len(files) == 1 and not kind):
        if kind == "degrees":
            raise SourceError(f"{files[0]} has no number to read as degrees. {_SETTLE}")
        return [View(path, str(path), path.name, name) for path in files]
    if not (kind := kind or _meaning(numbers)):
        some = listed([f"{number:g}" for number in sorted(numbers)])
        raise SourceError(
            f"The numbers of {name} in {files[0].parent} ({some}) "
            "are neither a full turn in degrees nor consecutive frames. Say which with "
            "--numbers degrees, --numbers frames, or --numbers none for no pose."
        )
    return [
        View(path, str(path), path.name, name, {"pose": number})
        if kind == "degrees"
        else View(path, str(path), path.name, name, frame=number)
        for path, number in zip(files, numbers.tolist(), strict=True)
    ]


def _varying_number(name: str, files: list[Path]) -> np.ndarray | None:
    """The one number that differs among the names, or the last if none does."""
    parts = [_NUMBER.split(path.stem.lower()) for path in files]
    if all(len(each) == 1 for each in parts):
        return None
    words = [tuple(word.strip(_SEPARATORS) for word in each[::2]) for each in parts]
    for path, each in zip(files, words, strict=True):
        if each != words[0]:
            raise SourceError(
                f"{files[0]} and {path.name} both seem to show {name}, but are named differently. "
                f"Remove one, or use --numbers none for no pose. Or: {_SETTLE}"
            )
    numbers = np.array([each[1::2] for each in parts], dtype=float)
    varying = np.flatnonzero(np.ptp(numbers, axis=0))
    if len(varying) > 1:
        raise SourceError(f"Names such as {files[0]} seem to hold two numbers. {_SETTLE}")
    return numbers[:, varying[0] if len(varying) else -1]


def _meaning(numbers: np.ndarray) -> str | None:
    values = np.unique(numbers)
    steps = np.diff(values)
    if len(values) < 2:
        return None
    if np.all(steps == 1) and not (values[0] in (0, -180) and len(values) in (360, 361)):
        return "frames" if len(values) == len(numbers) else None
    # Rounded angles, such as 0, 22, 45, 68, and a missing view or two still fill the turn evenly.
    usual = np.median(steps)
    even = np.abs(steps - usual * np.round(steps / usual)).max() <= 1
    within = values[0] >= -TURN / 2 and values[-1] <= TURN and np.ptp(values) <= TURN
    return "degrees" if even and within and Axis.spanning("pose", values, TURN).loop else None
