"""What becomes of the user's adjustments when objects are added, extended or replaced."""

from dataclasses import replace

import numpy as np

from eigenview.core.errors import SourceError, listed
from eigenview.learning.adjustments import Cell, Zero
from eigenview.learning.record import Record


def carried_over(old: Record, new: Record, changed: set[str]) -> tuple[Cell, list[str]]:
    """The old record's cell as it holds for the new one, and notes on what no longer does.

    Tuning is relative to thresholds that have now been found afresh, so it is dropped.
    """
    zeros = tuple(_kept(z, old, new) if z.object in changed else z for z in old.cell.zeros)
    cell = replace(
        old.cell.tuned_for({label.object for label in old.labels} - changed), zeros=zeros
    )
    note = f"The tuning does not cover {listed(sorted(changed))}. Run eigenview tune again."
    return cell, [note] if old.cell.tuned else []


def _kept(zero: Zero, old: Record, new: Record) -> Zero:
    """The zero for views that have been lined up with the old ones, but may be of another size."""
    before, after = (
        each.take(range(len(each.labels))[each.stances()[zero.key]]) for each in (old, new)
    )
    if zero.axis not in after.periods and zero.axis in before.periods:
        raise SourceError(
            f"The zero of {zero.object!r} is set on its {zero.axis}, which the new views lack. "
            "Remove the object first, and then add it."
        )
    growth = np.median(after.regions.geometry["side"]) / np.median(before.regions.geometry["side"])
    x, y = zero.shift
    return replace(zero, shift=(x * float(growth), y * float(growth)))
