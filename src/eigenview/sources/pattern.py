"""A file-name pattern, such as ``{object}_r{pose}_l{light}.png``."""

import re
from collections.abc import Collection

from eigenview.core.axes import ANGLES
from eigenview.core.errors import OptionError

_TEXT_FIELDS = ("object", "stance")
_NUMBER = r"[+-]?[0-9]+(?:[.,][0-9]+)?"
_MOST_WILDCARDS = 4  # each more multiplies the time that a failing match can take


def compile_pattern(pattern: str, axes: Collection[str]) -> re.Pattern[str]:
    """A regular expression with a group for each field. ``*`` matches text that is ignored."""
    allowed = dict.fromkeys((*_TEXT_FIELDS, "frame", *ANGLES, *axes))
    parts, seen, wildcards = [], set(), 0
    for i, part in enumerate(re.split(r"(\{[^{}]*\}|\*+)", pattern.replace("\\", "/"))):
        name = part[1:-1].split(":")[0].strip().lower()
        if i % 2 == 0:
            if "{" in part or "}" in part:
                raise OptionError(f"The pattern {pattern!r} has an unmatched brace.")
            parts.append(re.escape(part))
        elif part.startswith("*") or not name:
            parts.append("[^/]*?")
            wildcards += 1
        elif name not in allowed:
            raise OptionError(
                f"The pattern has the field {part}: use {', '.join(allowed)}, * for text to "
                f"ignore, or declare it with --axis {name}."
            )
        elif name in seen:
            parts.append(f"(?P={name})")
        else:
            # A number starts at its first digit: "mug120" is not "mug1" at 20.
            number = f"(?<![0-9])(?>{_NUMBER})"
            parts.append(f"(?P<{name}>{'[^/]+?' if name in _TEXT_FIELDS else number})")
            wildcards += name in _TEXT_FIELDS
            seen.add(name)
    if not seen or wildcards > _MOST_WILDCARDS:
        raise OptionError(
            f"The pattern {pattern!r} needs a field, and at most {_MOST_WILDCARDS} texts. "
            'For example: "{object}_r{pose}.png".'
        )
    if {"frame", "pose"} <= seen:
        raise OptionError(
            "A pattern has {frame} or {pose}, not both: frames are turned into poses."
        )
    return re.compile("".join(parts), re.IGNORECASE)
