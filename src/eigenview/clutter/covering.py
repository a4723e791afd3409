"""Cover a region with learned views, and share its pixels out between them."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from eigenview.clutter.agreement import Conditions
from eigenview.clutter.fitting import Fitter, Scene
from eigenview.clutter.overlay import warp_of
from eigenview.clutter.proposals import Sizes
from eigenview.clutter.thumbnails import FINE
from eigenview.imaging.registration.pyramid import Pyramid
from eigenview.imaging.scene import Picture

_MOST_PARTS = 64

# These were chosen on the rendered cell.
# Guesses for each pair of parts that a region has room for: in all, and of each appearance.
_GUESSES, _FEWEST_EACH = 60, 3
_SHRUNK = 0.85  # of its size, by the fit of a part that has neighbours all round
_INSIDE = 0.78  # of a view must lie on the region,
_OWN = 0.35  # and so much of it on no view that was laid before
_LEAST_MATCH = 0.5  # the correlation of their edges
_NEARLY_AS_GOOD = 0.75  # of a round's best match; a worse one waits for the next round
_CLEARLY_NEARER = 0.6  # in colour, for a view to be the upper one where two overlap
_FRINGE = 0.05  # of a view's side, by which its outline may be off
_SHARED = 1.0  # pixels by which a part may be further from a stray pixel than the nearest part is
_LEAST_REST = 0.4  # of the smallest learned area; less is a burr or a shadow, and no part


class Piece(NamedTuple):
    """One part of a region. Each array is of the picture's size.

    Attributes:
        own: True on its pixels, hidden ones too,
        hidden: and on those that another part may cover.
        expected: Its learned colours, if it is a learned part.
    """

    own: np.ndarray
    hidden: np.ndarray
    expected: np.ndarray | None


class _Laid(NamedTuple):
    """An overlay at the picture's own size."""

    inside: np.ndarray
    colours: np.ndarray
    side: float


def pieces_of(
    fitter: Fitter, picture: Picture, region: np.ndarray, scales: tuple[float, float]
) -> list[Piece]:
    """The parts that make up a region, which is a mask of a picture, at these sizes."""
    if region.all() or not (laid := _covering(fitter, picture, region, scales)):
        return []
    mattes = [each.inside for each in laid]
    mattes += _rests(region, laid, _least_area(fitter))
    gaps = np.array(
        [cv2.distanceTransform((~each).view(np.uint8), cv2.DIST_L2, 3) for each in mattes]
    )
    # What no view explains may be a burr of any part near it, so none of those may disown it.
    least, pieces = gaps.min(axis=0), []
    reach = least + _SHARED * (least > 0)
    for i, matte in enumerate(mattes):
        own, hidden = region & (gaps[i] <= reach), np.zeros_like(region)
        if i >= len(laid):
            pieces.append(Piece(own, hidden, None))
            continue
        for other in (each for each in laid if each is not laid[i]):
            if (shared := matte & other.inside).any():
                ours, theirs = (_difference(picture, each, shared) for each in (laid[i], other))
                hidden |= shared & (ours >= _CLEARLY_NEARER * theirs)
        pieces.append(Piece(own | hidden, hidden, laid[i].colours))
    return pieces


def _covering(
    fitter: Fitter, picture: Picture, region: np.ndarray, scales: tuple[float, float]
) -> list[_Laid]:
    """Lay the best views first. Edges decide, since one part's outline may well fit in another.

    The parts that are found use up the guesses, so they are painted out for a further round.
    """
    scene = Scene(picture, Pyramid(picture.pixels), Conditions(True, occluded=True), "occlusion")
    laid, taken, rest = list[_Laid](), np.zeros_like(region), picture.pixels.copy()
    backdrop, least = np.median(rest[~region], axis=0), _least_area(fitter)
    while (area := int(np.count_nonzero(region & ~taken))) > least:
        overlays, matches = _guesses(fitter, scene, Pyramid(rest), area, scales), list[float]()
        for i, match in enumerate(overlays["match"].tolist()):
            if match < max(_LEAST_MATCH, _NEARLY_AS_GOOD * max(matches, default=0)):
                break
            if not _fits(_laid(fitter, overlays[i], picture, scales).inside, region, taken):
                continue
            (fine,) = fitter.fitted(scene, overlays[i : i + 1], FINE)
            finished = _laid(fitter, fine, picture, scales)
            sized = Sizes(0, np.inf, scales).allow(fine["side"] / fitter.bank.sides[fine["anchor"]])
            if sized and _fits(finished.inside, region, taken):
                laid.append(finished)
                taken |= finished.inside
                matches.append(match)
        if not matches or len(laid) >= _MOST_PARTS:
            break
        rest[taken] = backdrop
    return _needed(laid, region)


def _needed(laid: list[_Laid], region: np.ndarray) -> list[_Laid]:
    """Without the views that later ones have covered: those lay on a piece of another part."""
    layers, needed = np.sum([each.inside for each in laid], axis=0), []
    for each in laid:
        if np.count_nonzero(each.inside & region & (layers == 1)) > _OWN * each.inside.sum():
            needed.append(each)
        else:
            layers -= each.inside
    return needed


def _guesses(
    fitter: Fitter, scene: Scene, rest: Pyramid, area: int, scales: tuple[float, float]
) -> np.ndarray:
    """Overlays for what is left of a region, fitted to the whole of it. The best match is first."""
    bank, sought = fitter.bank, np.arange(len(fitter.bank.appearances))
    sizes = Sizes(scales[0] * bank.sides.min(), scales[1] * bank.sides.max(), scales)
    pairs = max(area / (2 * float(np.median(bank.geometry["area"]))), 1)
    most = round(pairs * max(_GUESSES / len(sought), _FEWEST_EACH))
    guesses = fitter.proposer.anywhere(rest, sizes, sought, most, occluded=True)
    overlays = fitter.fitted(scene, guesses)
    own = overlays["side"] / bank.sides[overlays["anchor"]]
    overlays = overlays[sizes._replace(scales=(_SHRUNK * scales[0], scales[1])).allow(own)]
    return overlays[np.argsort(-overlays["match"], kind="stable")]


def _least_area(fitter: Fitter) -> float:
    return _LEAST_REST * float(fitter.bank.geometry["area"].min())


def _fits(inside: np.ndarray, region: np.ndarray, taken: np.ndarray) -> bool:
    area, on_region = np.count_nonzero(inside), inside & region
    return on_region.sum() > _INSIDE * area and (on_region & ~taken).sum() > _OWN * area


def _laid(fitter: Fitter, overlay: Any, picture: Picture, scales: tuple[float, float]) -> _Laid:
    """A fit shrinks away from its neighbours, so its size is brought back among the ``scales``."""
    side = np.clip(overlay["side"], *np.multiply(scales, fitter.bank.sides[overlay["anchor"]]))
    views = fitter.bank.thumbnails.fine[fitter.bank.mixed[overlay["anchor"]]]
    planes = np.einsum("v,vcp->pc", overlay["weights"], views).astype(np.float32)
    warp = warp_of(overlay)
    warp[:, :2] *= side / overlay["side"] / FINE
    warp[:, 2] -= warp[:, :2].sum(axis=1) * (FINE - 1) / 2
    planes = cv2.warpAffine(
        np.ascontiguousarray(planes).reshape(FINE, FINE, -1), warp, picture.size
    )
    matte = planes[:, :, -1:]
    colours = planes[:, :, :-1] * (np.float32(255 * overlay["gain"]) / np.maximum(matte, 1))
    return _Laid(matte[:, :, 0] > 127, colours, side)


def _rests(region: np.ndarray, laid: list[_Laid], least: float) -> list[np.ndarray]:
    """What is left of a region, where that is large enough to be an object."""
    left = region.copy()
    for each in laid:
        left &= ~grown(each.inside, round(_FRINGE * each.side))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(left.view(np.uint8))
    return [labels == i for i in range(1, count) if stats[i, cv2.CC_STAT_AREA] > least]


def grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    """A mask that reaches so many pixels further."""
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)


def _difference(picture: Picture, laid: _Laid, where: np.ndarray) -> float:
    return float(np.abs(picture.pixels[where] - laid.colours[where]).mean())
