"""The search for one template in one image.

A coarse probe is swept over the shrunken image, its best peaks are aligned, and the best of those
are followed down to full resolution for as long as their detail agrees.
"""

from collections.abc import Iterator
from math import exp
from typing import Any

import numpy as np

from eigenview.core.records import concatenated
from eigenview.imaging.registration.align import PLACEMENT, SCALE, X, Y, align, placed
from eigenview.imaging.registration.pyramid import Layer, Pyramid
from eigenview.templates.evidence import Evidence
from eigenview.templates.ranges import stops
from eigenview.templates.stages import BLUR, Stages

_SLACK = 0.15  # a coarse stage may fall short of the least score by so much
_LEAST_PEAK = 0.45
_BATCH, _BATCH_CELLS = 200, 12_000  # peaks aligned at a time, for a sweep of so many cells
_PATIENCE = 12  # failures in a row, after which the rest of such a batch is not followed


class Search:
    """``corners`` are the template's, from its centre, and ``limits`` those of each freedom."""

    def __init__(
        self, stages: Stages, corners: np.ndarray, image: Pyramid, limits: np.ndarray
    ) -> None:
        self._corners = corners
        self._stages, self._image, self._limits = stages, image, limits
        self._evidence = Evidence(stages.patterns[1:])
        self._layers: list[Layer] = []

    def placements(self, score: float, detail: bool) -> Iterator[Any]:
        """Follow the peaks, best first, until a batch of them has had no hit far down the list."""
        peaks, layers, batch = self._peaks(min(_LEAST_PEAK, max(score - 0.2, 0.1)))
        probe, followed = self._stages.patterns[0], np.empty((0, 3), complex)
        for start in range(0, len(peaks), batch):
            rows, owners = peaks[start : start + batch], layers[start : start + batch]
            for i, layer in enumerate(self._layers):
                own = rows[owners == i]
                align(probe, layer, own, self._limits, 0.05)
                rows[owners == i] = own
            failures, fruitful = 0, False
            for rank in np.argsort(-rows["score"], kind="stable").tolist():
                row = rows[rank]
                if failures > _PATIENCE * batch / _BATCH or row["score"] < score - _SLACK:
                    break
                outline = placed(self._corners, row["freedoms"])
                place = outline[:3] @ (1, 1j)
                if np.abs(followed - place).max(axis=1).min(initial=np.inf) < 0.7 * probe.cell:
                    continue
                followed = np.vstack([followed, place])
                failures += 1
                if self._follow(rows[rank : rank + 1], outline, score, detail):
                    failures, fruitful = 0, fruitful or start + rank > batch / 10
                    yield row
            if not fruitful:
                return

    def _peaks(self, least: float) -> tuple[np.ndarray, np.ndarray, int]:
        """The placement of each peak, best first; the layer that it is on; and a batch's size."""
        (probe, *_), bank, entries, scale_step = self._stages
        margin, found, cells = bank.side // 2, [], 0
        for scale in stops(self._limits[SCALE], scale_step).tolist():
            cell = probe.cell * exp(scale)
            self._layers.append(self._image.blurred(BLUR * cell))
            planes = self._layers[-1].on_grid(cell, margin)
            peaks = bank.peaks(planes, least)
            rows = np.zeros(len(peaks), PLACEMENT)
            freedoms, rows["score"] = entries[peaks["entry"]], peaks["score"]
            freedoms[:, [X, Y]] *= exp(scale)
            freedoms[:, [X, Y]] += (peaks["corner"] - margin) * cell
            freedoms[:, SCALE] = scale
            rows["freedoms"] = freedoms
            found.append(rows)
            cells += planes.size
        rows, layers = concatenated(found), np.repeat(np.arange(len(found)), list(map(len, found)))
        order = np.argsort(-rows["score"], kind="stable")
        return rows.take(order), layers[order], int(_BATCH * max(1, cells / _BATCH_CELLS) ** 0.75)

    def _follow(self, one: np.ndarray, outline: np.ndarray, score: float, detail: bool) -> bool:
        """Align ``one`` placement at each finer stage. Returns whether it held to the last."""
        (_, *patterns), scores, details = self._stages.patterns, [], []
        (row,) = one
        for pattern in patterns:
            cell, last = pattern.cell * exp(row["freedoms"][SCALE]), pattern is patterns[-1]
            layer = self._image.blurred(BLUR * cell, outline)
            align(pattern, layer, one, self._limits, 1e-3 if last else 0.02)
            scores.append(row["score"])
            details.append(row["detail"])
            if row["score"] < score - _SLACK * (not last):
                return False
            if detail and not self._evidence.holds(scores, details):
                return False
            outline = placed(self._corners, row["freedoms"])
        return True
