"""How well faulty parts are told from good ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenview.recognition.match import Match

# These are margins of safety, and were not fitted.
_GOOD_LET_IN, _ROOM = 0.99, 1.1  # the threshold lies beyond this share of good parts, so far;
_MARGIN = 0.95  # and this much short of the faulty ones,
_FEWEST_LET_IN = 0.95  # but for those that look no worse than this share of the good ones do
_LEAST_REACH, _MOST_REACH, _MOST_UNCHECKED = 0.2, 4.0, 1.5  # the last, without faulty parts


@dataclass(frozen=True)
class FaultScores:
    """Shares from 0 to 1, or None where there was nothing to count.

    Attributes:
        faulty: The test views that are labelled faulty.
        misses: The share of them that were "ok".
        false_alarms: The share of the good views of learned objects that were "defective".
        auroc: The area under the ROC curve: the chance that a faulty view has a higher anomaly
            than a good one. Without inspection, the distance stands in for the anomaly.
    """

    faulty: int
    misses: float | None
    false_alarms: float | None
    auroc: float | None

    @classmethod
    def of(cls, good: Sequence[Match | None], faulty: Sequence[Match | None]) -> Self:
        """From the match of each view, or None where no object was found."""

        def share(matches: Sequence[Match | None], status: str) -> float | None:
            count = sum(each is not None and each.status == status for each in matches)
            return count / len(matches) if matches else None

        area = auroc(*(list(map(_score, each)) for each in (good, faulty)))
        return cls(len(faulty), share(faulty, "ok"), share(good, "defective"), area)


def _score(match: Match | None) -> float:
    if match is None:
        return np.inf
    return match.normalised_distance if match.anomaly is None else match.anomaly


def auroc(good: Sequence[float], faulty: Sequence[float]) -> float | None:
    """The share of the pairs in which the faulty one scores higher. A tie counts for half.

    Example:
        >>> auroc([0.1, 0.4], [0.4, 0.9])
        0.875
    """
    if not good or not faulty:
        return None
    ordered = np.sort(good)
    beaten = np.searchsorted(ordered, faulty, "left") + np.searchsorted(ordered, faulty, "right")
    return float(beaten.mean() / (2 * len(good)))


def anomaly_reach(good: Sequence[float], faulty: Sequence[float]) -> float:
    """The anomaly that lets good parts in, as far as it keeps the faulty ones out."""
    least, most = np.quantile(good, [_FEWEST_LET_IN, _GOOD_LET_IN]).tolist()
    safe = min((_MARGIN * each for each in faulty if _MARGIN * each > least), default=np.inf)
    reach = min(max(_ROOM * most, 1.0), safe)
    return float(np.clip(reach, _LEAST_REACH, _MOST_REACH if faulty else _MOST_UNCHECKED))
