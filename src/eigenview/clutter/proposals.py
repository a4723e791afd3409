"""First guesses for the robust fit: which views might lie where, and how large."""

from functools import cached_property

import numpy as np

from eigenview.clutter.overlay import OVERLAY, overlays_of
from eigenview.clutter.scan import scan
from eigenview.clutter.thumbnails import BLURS, COARSE, grid
from eigenview.clutter.view_bank import ViewBank
from eigenview.imaging.registration.pyramid import Pyramid
from eigenview.imaging.registration.sweep import Bank

_SIZE_STEP = 1.13
_SMALLEST_SIDE = 24  # pixels
_SCANNED, _PEAKS_EACH = 80, 5  # views kept from a scan: in all, and of one appearance
_SWEPT_EACH = 12  # peaks kept of an appearance, for each 300,000 pixels
_LEAST_PEAK = 0.6
_MARGIN = 5  # cells of a square that may hang over the frame's edge


def first_of_each(groups: np.ndarray, most: int) -> np.ndarray:
    """A mask of the first ``most`` members of each group."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks < most


class Proposer:
    """Makes overlays of a bank's views."""

    def __init__(self, learned: ViewBank) -> None:
        self._learned = learned

    def for_square(self, picture: Pyramid, square: np.ndarray, reach: int) -> np.ndarray:
        """Overlays within ``reach`` steps of a square's place and size.

        The picture may be premultiplied, with a matte as one more channel.
        """
        shifts = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
        shifts = shifts[np.hypot(*shifts.T) < reach + 0.2]
        squares, seen, learned = [], [], self._learned
        for side in square[2] * _SIZE_STEP ** np.arange(-reach, max(reach, 1)):
            layer = picture.blurred(
                BLURS[COARSE] * side / COARSE, np.add.outer((-side, side), square[:2])
            )
            for x, y in square[:2] + shifts * side / COARSE:
                squares.append((x, y, side))
                seen.append(layer.sampled(np.array([[side, 0, x], [0, side, y]]), grid(COARSE)))
        planes = np.full((len(seen), *learned.thumbnails.coarse.shape[1:]), 255, np.float32)
        planes[:, : len(seen[0])] = seen
        shares, gains = scan(learned.thumbnails.coarse, planes)
        areas = shares * np.array(squares)[:, 2:] ** 2
        scores = areas.max(axis=0)
        # A fit walks to a better neighbour by itself, so the places go to other poses first.
        beaten = np.sum(scores[learned.mixed] > scores[:, None], axis=1)
        views = np.lexsort([-scores, beaten > 0])
        views = np.union1d(
            views[first_of_each(learned.owners[views], _PEAKS_EACH)],
            np.argsort(-scores)[: _SCANNED // 4],
        )
        views = views[np.argsort(-scores[views], kind="stable")][:_SCANNED]
        best = areas.argmax(axis=0)[views]
        return overlays_of(views, np.array(squares)[best], gains[best, views])

    def for_frame(
        self, picture: Pyramid, shape: tuple[int, ...], scales: tuple[float, float], *, halves: bool
    ) -> np.ndarray:
        """Overlays anywhere in a picture. With ``halves``, half of an object is enough."""
        learned, (bank, views) = self._learned, self._halves if halves else self._wholes
        low, high = np.quantile(learned.sides, [0.03, 0.97]) * scales
        low, high = max(low, _SMALLEST_SIDE), min(high, 1.5 * max(shape[:2]))
        found, scores = [np.empty(0, OVERLAY)], [np.empty(0)]
        for side in np.exp(np.arange(np.log(low), np.log(high) + 0.05, np.log(_SIZE_STEP))):
            cell = side / COARSE
            planes = picture.blurred(BLURS[COARSE] * cell).on_grid(cell, _MARGIN)
            if min(planes.shape[1:]) < COARSE:
                break
            peaks = bank.peaks(planes, _LEAST_PEAK)
            ratios = side / learned.sides[views[peaks["entry"]]]
            peaks = peaks[(ratios * _SIZE_STEP > scales[0]) & (ratios < scales[1] * _SIZE_STEP)]
            centres = (peaks["corner"] - _MARGIN + (COARSE - 1) / 2) * cell
            squares = np.column_stack([centres, np.full(len(peaks), side)])
            found.append(overlays_of(views[peaks["entry"]], squares, 0.9))
            scores.append(peaks["score"])
        rows = np.concatenate(found)[np.argsort(-np.concatenate(scores), kind="stable")]
        most = _SWEPT_EACH * (1 + 2 * halves) * max(1, shape[0] * shape[1] / 300_000)
        # With few objects there is time for more, and there may be many of each.
        most = max(most, 600 / len(learned.appearances))
        return rows[first_of_each(learned.owners[rows["anchor"]], int(most))]

    @cached_property
    def _wholes(self) -> tuple[Bank, np.ndarray]:
        return self._bank(np.ones((1, COARSE, COARSE), bool))

    @cached_property
    def _halves(self) -> tuple[Bank, np.ndarray]:
        before = np.indices((COARSE, COARSE)) <= COARSE // 2
        parts = np.concatenate([np.ones_like(before[:1]), before, before[:, ::-1, ::-1]])
        return self._bank(parts)

    def _bank(self, parts: np.ndarray) -> tuple[Bank, np.ndarray]:
        """Each part of every view, or of every second one where they are dense; and its view."""
        learned = self._learned
        counts = np.diff(learned.starts)[learned.owners]
        views = np.flatnonzero((np.arange(len(counts)) % 2 == 0) | (counts < 30)).repeat(len(parts))
        planes = learned.thumbnails.coarse[views].reshape(len(views), -1, COARSE, COARSE)
        mattes = planes[:, -1].astype(np.float32)
        # A thin object is nowhere opaque at this size.
        masks = mattes > 0.8 * mattes.max(axis=(1, 2), keepdims=True)
        masks &= np.tile(parts, (len(views) // len(parts), 1, 1))
        colours = planes[:, :-1] / np.maximum(mattes[:, None], 1)
        return Bank.of(colours, masks, np.searchsorted(views, learned.starts)), views
