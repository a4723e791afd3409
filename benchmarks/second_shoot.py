"""Pictures from another camera, lamp or height than the learned ones, with SIFT beside them."""

from typing import NamedTuple

import numpy as np

from benchmarks import shoots, speed
from benchmarks.common import header, one_by_one, row
from benchmarks.sift import OPENCV_CONTRAST, Sift

FAR_OFF = 10  # degrees
UNRELATED = 10  # pictures of each other set that a model is shown


class Verdict(NamedTuple):
    """One answer against the truth. It has an error if it gave the right name and an angle."""

    known: bool
    named: bool = False  # rightly
    misnamed: bool = False  # any name, for a stranger
    ok: bool = False
    error: float | None = None
    half_width: float | None = None

    @property
    def wrong(self):
        far = self.ok and self.error is not None and self.error > max(FAR_OFF, 2 * self.half_width)
        return self.misnamed or far


def _apart(first, second, period=360):
    return abs((first - second + period / 2) % period - period / 2)


def verdict(model, shot):
    """On the largest region, as in ``evaluate``. Poses alike by a stated symmetry are one."""
    known, matches = shot.object in model.objects, model.recognize(shot.image)
    if not matches or matches[0].object is None:
        return Verdict(known)
    match = matches[0]
    right = match.object == shot.object
    result = Verdict(known, right, not right, match.status == "ok")
    if not right or shot.angle is None or match.period == 0:
        return result
    axis = "pose" if "pose" in match.parameters else "rotation"
    error = _apart(match.parameters[axis], shot.angle, match.period or 360)
    return result._replace(error=error, half_width=match.uncertainty[axis])


def peer_verdict(sift, shot):
    name, angle = sift.recognize(shot.image)
    right = name == shot.object
    return Verdict(
        known=any(view.object == shot.object for view in sift.views),
        named=right,
        misnamed=name is not None and not right,
        error=_apart(angle, shot.angle) if right and shot.angle is not None else None,
    )


class Score(NamedTuple):
    """Shares from 0 to 1 and errors in degrees; None where there was nothing to count."""

    views: int
    named: float | None
    ok: float | None
    median: float | None
    mean: float | None
    held: float | None
    wrong: int
    strangers: int
    strangers_named: float | None

    @classmethod
    def of(cls, verdicts):
        known = [each for each in verdicts if each.known]
        strangers = [each.misnamed for each in verdicts if not each.known]
        measured = [each for each in known if each.error is not None]
        errors = [each.error for each in measured]
        return cls(
            views=len(known),
            named=_mean([each.named for each in known]),
            ok=_mean([each.ok for each in known]),
            median=float(np.median(errors)) if errors else None,
            mean=_mean(errors),
            held=_mean([each.error <= each.half_width for each in measured if each.ok]),
            wrong=sum(bool(each.wrong) for each in known),
            strangers=len(strangers),
            strangers_named=_mean(strangers),
        )


def score(model, shots):
    return Score.of([verdict(model, shot) for shot in shots])


def _mean(values):
    return float(np.mean(values)) if values else None


def _share(value):
    return "" if value is None else f"{value:.1%}"


def _degrees(value):
    return "" if value is None else f"{value:.2f}°"


def _both(model, sift, shots):
    """Our verdicts and the peer's, if there is one."""
    theirs = [peer_verdict(sift, shot) for shot in shots] if sift else []
    return [verdict(model, shot) for shot in shots], theirs


def _joined(results):
    return [[each for pair in results for each in pair[side]] for side in (0, 1)]


def _print_known(label, results, *, strangers=False):
    ours, theirs = map(Score.of, results)
    row(
        label,
        ours.views,
        _share(ours.named),
        _share(ours.ok),
        _degrees(ours.median),
        _degrees(ours.mean),
        _share(ours.held),
        ours.wrong,
        *[_share(ours.strangers_named)] * strangers,
        _share(theirs.named),
        _degrees(theirs.median),
        theirs.wrong if theirs.views else "",
        *[_share(theirs.strangers_named)] * strangers,
    )


def _print_strangers(label, results):
    ours, theirs = map(Score.of, results)
    row(label, ours.strangers, _share(ours.strangers_named), _share(theirs.strangers_named))


def _print_wrong(results):
    ours = Score.of(_joined(results)[0])
    print(f"\nWrong over these rows: {ours.wrong} of {ours.views}, {ours.wrong / ours.views:.2%}.")


_OURS = ("Views", "Named", '"ok"', "Median error", "Mean error", "Held", "Wrong")
_THEIRS = ("SIFT: named", "Median error", "Misnamed")


def second_camera(halves=("odd", "even"), views=5, *, peer=True):
    """A second camera, made from COIL-100.

    Fifty objects are learned at 36 views, and the other fifty play the stranger. Five other views
    of each are put into frames as in [frames](#frames), and changed. Roll goes either way. Red and
    blue gains go opposite ways. The light slopes in any direction, by that share from the middle of
    the view to its edge. *Mixed* draws a roll to 5°, a squash to 5%, gains to 15%, a gamma of 0.8
    to 1.25 and a blur of 0.5 to 1.5 pixels, with light sloping by 20% and JPEG at quality 70.

    The largest region is scored. *Named* means that `object` is the right name, and errors are of
    those answers, within any symmetry that they state. *Held* is the share of the "ok" answers
    whose 90% interval holds the truth. *Wrong* counts another name, or "ok" with an error over both
    10° and twice the interval.

    The peer is OpenCV's SIFT, with one FLANN index over the learned views and a ratio test. The
    five views with the most votes are checked by RANSAC for an affine map, and six inliers give a
    name. Its pose is the best view's, so it can be no finer than their spacing. Its threshold of
    contrast is half of OpenCV's default, with which it names fewer.
    """
    header("Change, objects learned", *_OURS, "Strangers named", *_THEIRS, "Strangers named")
    results = []
    for half in halves:
        model, learned, tests = shoots.coil_camera(half, views)
        sift = Sift.learn(learned) if peer else None
        for label, shots in tests.items():
            results.append(_both(model, sift, shots))
            _print_known(f"{label}, {half}", results[-1], strangers=True)
    _print_wrong(results)


def second_shoot(sets=shoots.SETS, *, peer=True):
    """Test pictures that differ from the learned ones as they do in life.

    The columns and the peer are those of [second-camera](#second-camera). `fasteners` and `screws`
    are learned from one picture a part, with `rotations=True`; there the peer's angle is the turn
    of its affine map. The peer is given whole pictures, so in `home-rig` it matches the room too.
    The other shoot of `home-rig` has no known zero, so only its names are scored. From behind a
    half turn, no answer should be "ok".

    `webcam` is rendered. Its small changes are `same`, `lens`, `balance`, `roll5`, `up5` and
    `careful`; its large ones `up10`, `down15`, `lamp` and `all_on_cloth`. It is learned from films,
    whose angles start at their first frame. That is the test frames' zero too, and they turn the
    same way, so no offset is removed. The peer gets the frames and angles that eigenview took from
    the films.

    Each object of a set that has several is also left out in turn, and shown. Unrelated strangers
    are ten pictures from each of the other sets.

    The limits of alignment and the outlines' constants were adjusted with all of these sets
    in view.
    """
    header("Set", *_OURS, *_THEIRS)
    loaded, results, strangers = {}, [], {}
    for load in sets:
        model, learned, tests = load()
        sift, name = Sift.learn(learned) if peer else None, _NAMES.get(load, f"`{load.__name__}`")
        shown = [shot for shots in tests.values() for shot in shots]
        loaded[name] = model, sift, shown
        for label, shots in tests.items():
            if shots[0].object in model.objects:
                results.append(_both(model, sift, shots))
                _print_known(label, results[-1])
            else:
                strangers[label] = _both(model, sift, shots)
        if len(model.objects) > 1:
            strangers[f"{name}, each left out"] = _left_out(model, sift, shown)
    _print_wrong(results)

    print()
    header("Strangers", "Views", "Named", "SIFT: named")
    for label, result in strangers.items():
        _print_strangers(label, result)
    unrelated = []
    for name, (model, sift, _) in loaded.items():
        others = [shown for other, (_, _, shown) in loaded.items() if other != name]
        shots = [shot.in_colour() for each in others for shot in _some(each, UNRELATED)]
        unrelated.append(_both(model, sift, shots))
        _print_strangers(f"Unrelated, shown to {name}", unrelated[-1])
    _print_strangers("Unrelated, in all", _joined(unrelated))


_NAMES = {shoots.home_rig: "`home-rig`", shoots.coil_arc: "`coil100` over a half turn"}


def _left_out(model, sift, shots):
    results = []
    for name in model.objects:
        own = [shot for shot in shots if shot.object == name]
        results.append(_both(model.remove(name), sift and sift.without(name), own))
    return _joined(results)


def _some(shots, count):
    return [shots[i] for i in np.random.default_rng(0).permutation(len(shots))[:count]]


def second_speed(count=40):
    """One changed picture of a learned object, decoded, against SIFT + RANSAC over the same views.

    The peer's descriptors and index are prepared beforehand. It may use every core. Here it has
    OpenCV's default threshold of contrast, which is faster than the one that names more.
    """
    speed.columns()
    for (model, learned, tests), prefix, labels in (
        (shoots.webcam(), "", ("`webcam`, small changes", "`webcam`, large changes")),
        (shoots.coil_camera(), "COIL-100 in 640 x 480: ", ("Roll of 2 to 5°", "Mixed")),
    ):
        sift = Sift.learn(learned, OPENCV_CONTRAST)
        for label in labels:
            known = [shot for shot in tests[label] if shot.object in model.objects]
            images = [shot.image for shot in _some(known, count)]
            peers = {"SIFT + RANSAC": one_by_one(sift.recognize, images)}
            speed.compare(prefix + label, one_by_one(model.recognize, images), peers, len(images))
