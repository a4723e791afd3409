"""Refuse a source that is too large for a model, before the work of reading it."""

import json
from collections.abc import Sequence
from pathlib import Path

from eigenview.core.errors import SourceError
from eigenview.files import container, table
from eigenview.files.images import SUFFIXES
from eigenview.files.video import is_film
from eigenview.sources import folder, manifest
from eigenview.sources.views import Reading, View

MOST_VIEWS = 250_000  # so many fit in a model file's header, with three axes and usual names

# Bytes of that header, measured on saved models and rounded up.
_VIEW_BYTES, _VALUE_BYTES = 110, 36  # besides the names
_STANCE_BYTES = 4000  # the list of its arrays


def check_count(views: int) -> None:
    """Refuse more views than a model may have."""
    if views > MOST_VIEWS:
        raise SourceError(f"There are over {MOST_VIEWS:,} views, which is the limit. Give fewer.")


def check_sources(paths: Sequence[Path], reading: Reading, *, add_up: bool) -> None:
    """The same for sources that have not been read. Counting stops at the limit."""
    total = 0
    for path in paths:
        total = total if add_up else 0
        total += _count(path, reading, MOST_VIEWS + 1 - total)
        check_count(total)


def check_labels(views: Sequence[View]) -> None:
    """Refuse views whose labels a model file could not hold."""
    if (size := header_bytes(views)) > container.MOST_HEADER_BYTES:
        raise SourceError(
            f"The labels of these views would take {size / 1e6:,.0f} MB, and a model holds "
            f"{container.MOST_HEADER_BYTES / 1e6:,.0f} MB. Give fewer views or objects, "
            "or shorter names."
        )


def header_bytes(views: Sequence[View]) -> int:
    """What these views add to a model file's header, at the most."""
    names = "".join(f"{v.object}{v.stance}{v.name}{''.join(v.parameters)}" for v in views)
    stances = {view.key for view in views}
    names += "".join(key.object for key in stances)  # each may head a note of what was assumed
    values = sum(len(view.parameters) + (view.frame is not None) for view in views)
    return (
        len(json.dumps(json.dumps(json.dumps(names))))  # the header is JSON, three deep
        + _VIEW_BYTES * len(views)
        + _VALUE_BYTES * values
        + _STANCE_BYTES * len(stances)
    )


def _count(path: Path, reading: Reading, most: int) -> int:
    if path.is_dir():
        return folder.count(path, reading, most)
    if path.suffix.lower() in SUFFIXES or is_film(path) or not path.is_file():
        return 1
    return table.count(path, manifest.REQUIRED, most)
