"""Give angles to the consecutive frames of one turn, from what the frames show."""

import numpy as np

from eigenview.core.axes import TURN
from eigenview.core.errors import SourceError
from eigenview.sources.motion.measure import Motion, measurements
from eigenview.sources.motion.verdict import ROUGH, Trial, check_total

_REPEAT = 0.55  # frames nearer than this share of a step show the same part of the turn
_CLOSED = 1.45  # the last frame leads back to the first if it is within this many steps
_FEWEST = 4
_MOST_MEASURED = 40  # frames


def angles_of(
    name: str,
    frames: np.ndarray,
    vectors: np.ndarray,
    hulls: np.ndarray | None,
    *,
    span: float | None,
    trusted: bool,
) -> tuple[np.ndarray, str]:
    """The angle of each frame, NaN for one that repeats the start; and a note of what was assumed.

    Args:
        name: The object, for messages.
        frames: The frames' numbers, in rising order.
        vectors: What each frame looks like.
        hulls: The object's convex hull in each frame, as x + iy, if it was cut from a backdrop.
        span: The degrees from the first frame to the last, if the user stated them.
        trusted: The user says that this is one turn, so do not check that it closes.
    """
    steps = frames - frames[0]
    assumed = "0 is the first frame, and the turn is taken to be steady"
    if span is not None:
        return steps * span / max(steps[-1], 1), f"angles spread over {span:g} degrees: {assumed}"
    gaps = np.diff(np.unique(steps))
    period = steps[-1] + (np.median(gaps) if len(gaps) else 1)
    if len(frames) >= _FEWEST and (overlap := _overlapping_period(vectors)):
        period = np.interp(overlap, np.arange(len(steps)), steps)
    elif not trusted and not _closes(vectors):
        raise SourceError(
            f"The {len(frames)} frames of {name} do not seem to make one full turn. Give the "
            "degrees from the first to the last with --span; or --numbers frames if it is one "
            "turn, --numbers degrees if the numbers are angles, --numbers none for no pose."
        )
    angles = steps * TURN / period
    if hulls is not None and not trusted:
        _check_turn(name, hulls, angles)
    angles[angles > TURN * (1 - 0.3 / len(frames))] = np.nan
    repeats = np.isnan(angles).sum()
    dropped = f"; dropped {repeats} closing frame(s) that repeat the start" if repeats else ""
    return angles, f"angles inferred from the frames of one turn: {assumed}{dropped}"


def _check_turn(name: str, hulls: np.ndarray, angles: np.ndarray) -> None:
    """Refuse frames that close only because the object is symmetric."""
    keys = np.arange(0, len(angles), 1 + len(angles) // _MOST_MEASURED)
    hulls = hulls[keys] - hulls.mean()
    motion = Motion(keys, np.zeros(0, int), np.zeros((0, 2), complex), hulls / np.abs(hulls).max())
    for degrees, deviation, gain in measurements(motion, angles[keys]):
        if (scale := degrees[-1] / angles[keys[-1]]) and deviation < ROUGH * scale:
            check_total(name, [Trial(degrees, scale, deviation / scale, gain, 0)], None)


def _chords(vectors: np.ndarray, lag: int) -> np.ndarray:
    return np.linalg.norm(vectors[lag:] - vectors[:-lag], axis=1)


def _closes(vectors: np.ndarray) -> bool:
    if len(vectors) < _FEWEST:
        return False
    steps = _chords(vectors, 1)
    usual = max(steps[0], steps[-1])
    return bool(np.linalg.norm(vectors[-1] - vectors[0]) <= _CLOSED * usual + 1e-3)


def _overlapping_period(vectors: np.ndarray) -> float | None:
    """After how many frames the pictures repeat, if the last ones pass the start again."""
    count, steps = len(vectors), _chords(vectors, 1)
    # Half a turn is left out: an object that looks the same from behind repeats there too.
    lags = range(int(0.55 * count) + 1, count)
    ratios = [_chords(vectors, lag).mean() / (steps[: count - lag].mean() + 1e-9) for lag in lags]
    lag = lags[int(np.argmin(ratios))]
    if min(ratios) > _REPEAT or steps.max() < 1e-3:
        return None
    # Each frame of the overlap lies a fraction of a step from its twin in the first turn.
    ahead = vectors[1 : count - lag + 1] - vectors[: count - lag]
    behind = vectors[lag:] - vectors[lag - 1 : -1]
    offsets = vectors[lag:] - vectors[: count - lag]
    fraction = np.sum(offsets * (ahead + behind)) / np.sum(ahead * (ahead + behind))
    return float(lag - fraction) if abs(fraction) > 0.1 else lag
