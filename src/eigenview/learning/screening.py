"""Screening: find the learning views that are spoiled, by comparing each with its neighbours."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigenview.core.axes import embed, neighbours
from eigenview.core.errors import listed
from eigenview.core.manifold import is_grid
from eigenview.core.threads import in_order
from eigenview.imaging.features.builtin import gradients
from eigenview.imaging.quality import fineness, novelty
from eigenview.imaging.regions import Regions
from eigenview.learning.record import MARGIN, Record
from eigenview.learning.training import StanceViews
from eigenview.sources.views import StanceKey

_FEWEST = 8  # views; fewer cannot show what is usual
_MOST_COMPARED = 2000  # views that a doubtful one is compared with
_MOST_SCREENED = 20_000  # views of one stance; among more, a few spoiled ones hardly count
_MOST_LOST = 0.25  # beyond this share, the odd views are more likely how the object is
_REASONS = {
    "unlike": "unlike the views beside it",
    "alone": "unlike the other views",
    "angle": "more like the views at another angle",
    "blurred": "blurred",
}


def screened(record: Record, *, cropped: bool) -> tuple[Record, dict[StanceKey, np.ndarray]]:
    """The record without its spoiled views, with a note that names each and says why.

    Also returns the gradients of the views that are kept, where they had to be taken.
    """
    assumed = {name: list(notes) for name, notes in record.assumed.items()}
    stances, lost, taken = record.stances(), set[int](), {}
    found = in_order(lambda views: _examined(record, views, cropped), stances.values())
    for (key, views), (odd, vectors) in zip(stances.items(), found, strict=True):
        if vectors is None:
            continue
        odd = odd if len(odd) <= _MOST_LOST * len(vectors) else {}
        for reason in dict.fromkeys(odd.values()):
            names = [record.labels[views.start + i].source for i in odd if odd[i] == reason]
            assumed.setdefault(key.object, []).append(
                f"left out {listed(names, 50)}: {_REASONS[reason]}; --no-screen keeps every view"
            )
        lost |= {views.start + i for i in odd}
        taken[key] = np.delete(vectors, list(odd), axis=0) if odd else vectors
    if lost:
        left_out = sorted(record.left_out + [record.labels[i] for i in lost], key=str)
        kept = sorted(set(range(len(record.labels))) - lost)
        record = replace(record, assumed=assumed, left_out=left_out).take(kept)
    return record, taken


def odd_views(record: Record, *, cropped: bool) -> dict[int, str]:
    """The views of a record that stand out, by index, each with one word that says why."""
    return {
        views.start + i: reason
        for views in record.stances().values()
        for i, reason in sorted(_examined(record, views, cropped)[0].items())
    }


def _examined(
    record: Record, views: slice, cropped: bool
) -> tuple[dict[int, str], np.ndarray | None]:
    """The odd views of a stance, by their index there; and all its gradients, if it has enough."""
    if not _FEWEST <= views.stop - views.start <= _MOST_SCREENED:
        return {}, None
    stance = StanceViews.of(record, views, rotations=False)
    regions, axes, places = stance.regions.trimmed(MARGIN), stance.varying, stance.places
    vectors = gradients(regions)
    if axes:
        wide = neighbours(axes, places, min(6 * len(axes), len(places) - 1))
        # Few or scattered views have uneven neighbours; at an open end, they are all on one side.
        ends = [
            np.isin(at, (a.low, a.high)) & (not a.loop)
            for a, at in zip(axes, places.T, strict=True)
        ]
        caution = np.where(
            np.any(ends, axis=0) | (not is_grid(places) or len(places) < 12), 1.5, 1.0
        )
        # Beside a gap, a view is further from its neighbours: the more so, the wider the gap.
        points = embed(axes, places)
        spacing = np.linalg.norm(points[wide[:, : 4 * len(axes)]] - points[:, None], axis=2).mean(1)
        caution *= np.maximum(spacing / (np.median(spacing) + 1e-9), 1) ** 2
        tests = _against_neighbours(regions, vectors, wide, caution, cropped)
    else:
        gaps = np.array([_nearest(vectors, i, 1)[1][0] for i in range(len(vectors))])
        tests = {"alone": gaps > 2.5 * np.quantile(gaps, 0.75) + 0.3}
    return {i: why for why, odd in tests.items() for i in np.flatnonzero(odd).tolist()}, vectors


def _against_neighbours(
    regions: Regions, vectors: np.ndarray, wide: np.ndarray, caution: np.ndarray, cropped: bool
) -> dict[str, np.ndarray]:
    """Which views fail each test. ``wide`` has their neighbours, nearest first."""
    near = wide[:, : -(-2 * wide.shape[1] // 3)]
    residuals = _residuals(vectors, near)
    usual = np.maximum(np.median(residuals[wide], axis=1), np.quantile(residuals, 0.7))
    oddness = residuals / (caution * usual + 0.02)
    unlike, misplaced = (oddness > 4.5) | ((oddness > 2.5) & (residuals > 0.5)), oddness < 0
    # A flat thing seen edge-on is as odd as one behind a hand, but it is smaller.
    areas = _areas(regions)
    smaller = areas < 0.94 * areas[near[:, : near.shape[1] // 2]].mean(axis=1)
    if cropped:
        unlike &= ~smaller | (residuals > 0.5)
    for i in np.flatnonzero(oddness > 1.5).tolist():
        likest = _nearest(vectors, i, near.shape[1])[0]
        # Two odd views that look alike are the two ends of a symmetric thing.
        if oddness[likest[0]] <= 1.5:
            there = _residuals(vectors, likest[None], [i])[0]
            misplaced[i] = residuals[i] > 2.5 * (there + 0.02)
        # A crop to the box may leap in scale from one view to the next, so more must differ.
        if not smaller[i] and (not cropped or oddness[i] > 3.3):
            own, *others = (novelty(regions.patches, k, near[k]) for k in (i, *wide[i]))
            unlike[i] |= own > 3 * caution[i] * np.median(others) + 0.02
    fine = np.log(fineness(regions) + 1e-9)
    blur = np.sort(fine[near], axis=1)[:, near.shape[1] // 4] - fine
    return {
        "unlike": unlike,
        "angle": misplaced,
        "blurred": blur > caution * max(0.26, 4 * np.median(np.abs(blur))) * (1 + smaller),
    }


def _areas(regions: Regions) -> np.ndarray:
    """Of each object. A picture that came cropped has no outline, so its corner's colour serves."""
    patches = regions.patches
    if patches[:, -1].min() < 255:
        return patches[:, -1].sum(axis=(1, 2)) * regions.geometry["side"] ** 2
    gaps = np.abs(patches[:, :-1] - patches[:, :-1, :1, :1].astype(np.int16)).max(axis=1)
    return np.sum(gaps > 20, axis=(1, 2))


def _residuals(vectors: np.ndarray, others: np.ndarray, which: Any = slice(None)) -> np.ndarray:
    """The distance of some vectors from the best mixture of their ``others``, a row for each."""
    first = vectors[others[:, 0]]
    spans, gaps = vectors[others[:, 1:]] - first[:, None], (vectors[which] - first)[:, :, None]
    products = spans @ spans.transpose(0, 2, 1) + 1e-3 * np.eye(spans.shape[1], dtype=np.float32)
    rests = gaps - spans.transpose(0, 2, 1) @ np.linalg.solve(products, spans @ gaps)
    return np.linalg.norm(rests[:, :, 0], axis=1)


def _nearest(vectors: np.ndarray, i: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The views that look most like one, and their distances."""
    step = 1 + len(vectors) // _MOST_COMPARED
    others = np.arange(0, len(vectors), step)
    distances = np.sqrt(np.maximum(2 - 2 * vectors[::step] @ vectors[i], 0)) + 9 * (others == i)
    order = np.argsort(distances, kind="stable")[:count]
    return others[order], distances[order]
