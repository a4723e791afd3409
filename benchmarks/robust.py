"""Occlusion, clutter, and spoiled learning views."""

import time
from functools import partial
from itertools import product

import cv2
import numpy as np

import eigenview
from benchmarks import clutter, speed
from benchmarks.common import Split, around, duration, header, race, row, sides
from eigenview.rig.solids import LOOK_ALIKES
from eigenview.rig.studio import Studio


def even(views):
    return views.where(np.array([int(name[3:]) % 2 == 0 for name in views.objects]))


def altered(views, change):
    random = np.random.default_rng(0)
    return views._replace(images=[change(image, random=random) for image in views.images])


def occlusion():
    """A square of a photograph covers part of each picture, at an exposure of 0.7 to 1.

    Or the object lies in a 640 x 480 frame, with a finger over it. Strangers are the
    other half of the objects, once half are removed. The limits were chosen on COIL-20 and on the
    odd objects of COIL-100, with other photographs. Pose errors are of the answers that are "ok".
    """
    header(
        "`occlusion=True`",
        "Right",
        "Named",
        "Misnamed",
        '"ok"',
        "Pose error: mean, median",
        "Interval held",
        "Strangers named",
        "Time",
        "Defaults: right, misnamed",
    )

    coil100 = [even(side) for side in sides("coil100-36")]
    coil100[1] = coil100[1].where(np.arange(len(coil100[1].images)) % 5 == 0)
    for name, (learn, test) in {
        "`coil20-36`": sides("coil20-36"),
        "COIL-100, even": coil100,
    }.items():
        cropped = learn.learn(cropped=True)
        for share in (0, 0.2, 0.4, 0.5):
            covered = altered(test, partial(clutter.covered, share=share))
            _occluded(f"{name}, cropped, {share:.0%} covered", cropped, covered)
        some = test.where(np.arange(len(test.images)) % 2 == 0)
        _occluded(f"{name}, frames, under a finger", learn.learn(), altered(some, clutter.fingered))


def _occluded(label, model, test):
    plain, start = test.evaluate(model), time.perf_counter()
    scores = test.evaluate(model, occlusion=True)
    taken = (time.perf_counter() - start) / len(test.images)
    half = model.remove(np.random.default_rng(0).permutation(list(model.objects))[::2])
    strangers = test.where(~np.isin(test.objects, list(half.objects))).evaluate(
        half, occlusion=True
    )
    ok = [each for each in scores.outcomes if each.match and each.match.status == "ok"]
    errors = np.array([around(each.match.pose, each.parameters["pose"]) for each in ok])
    row(
        label,
        *(f"{each:.1%}" for each in (scores.right, scores.named, scores.misnamed)),
        f"{len(ok) / scores.views:.1%}",
        f"{errors.mean():.1f}°, {np.median(errors):.1f}°",
        f"{np.mean(errors <= [each.match.uncertainty['pose'] for each in ok]):.0%}",
        f"{strangers.strangers_named:.1%}",
        duration(taken),
        f"{plain.right:.0%}, {plain.misnamed:.1%}",
    )


def search():
    """Three objects pasted on 640 x 480 of a photograph, at scales of 0.7 to 1.4.

    Twenty of the even objects of COIL-100 are learned. One frame in three has no object.
    """
    header("`search=True`", "Found and named", "False names a frame", "Median pose error", "Time")
    learn, test = (even(side) for side in sides("coil100-36"))
    names = np.random.default_rng(0).permutation(np.unique(learn.objects))[:20]
    learn = learn.where(np.isin(learn.objects, names))
    model, known = learn.learn(), np.isin(test.objects, names)
    _searched("Learned objects", model, test.where(known), 150)
    _searched("30% of each cut away, `occlusion=True`", model, test.where(known), 45, hidden=0.3)
    _searched("Strangers", model, test.where(~known), 45)

    _look_alikes()

    print("\nThe peer tries the 720 views at 7 scales, 12% apart. One call in 100 is timed.\n")
    speed.columns()
    frame = clutter.pasted(test.images[:3], np.random.default_rng(0))[0]
    scales = np.geomspace(0.7, 1.4, 7)
    sample = [cv2.resize(v, None, fx=s, fy=s) for v in learn.images[::103] for s in scales]
    times = race(
        {
            "ours": partial(model.recognize, frame, search=True),
            "peer": lambda: [cv2.matchTemplate(frame, t, cv2.TM_CCOEFF_NORMED) for t in sample],
        },
        rounds=2,
    )
    ours, peer = times["ours"], times["peer"] * len(learn.images) * len(scales) / len(sample)
    row("One frame", duration(ours), "`cv2.matchTemplate`", duration(peer), f"{peer / ours:.0f}x")


def _look_alikes():
    print("\nOne of four virtual cars of one colour is learned, and the others are shown.\n")
    header("Look-alikes named", "No option", "`search=True`", "`occlusion=True`")
    studio, random, poses = Studio(), np.random.default_rng(0), range(0, 360, 10)
    named = {"On a plain backdrop": [], "On a photograph": []}
    for name, solid in LOOK_ALIKES.items():
        views = [studio.shoot(solid, pose, 10) for pose in poses]
        model = eigenview.learn(views, objects=[name] * len(poses), parameters={"pose": poses})
        for other, pose in product(sorted(set(LOOK_ALIKES) - {name}), range(3, 360, 24)):
            plain = studio.shoot(LOOK_ALIKES[other], pose, 10)
            frames = plain, clutter.pasted([plain], random)[0]
            for rows, frame in zip(named.values(), frames, strict=True):
                ways = ({}, {"search": True}, {"occlusion": True})
                rows.append([any(m.object for m in model.recognize(frame, **way)) for way in ways])
    for label, rows in named.items():
        row(label, *(f"{share:.0%}" for share in np.mean(rows, axis=0)))


def _searched(label, model, test: Split, frames, hidden=0.0):
    random, errors, times, false, total = np.random.default_rng(0), [], [], 0, 0
    for number in range(frames):
        chosen = random.choice(len(test.images), 3 if number % 3 else 0)
        frame, centres = clutter.pasted([test.images[i] for i in chosen], random, hidden=hidden)
        start = time.perf_counter()
        matches = model.recognize(frame, search=True, occlusion=hidden > 0)
        times.append(time.perf_counter() - start)
        found = {
            k: around(match.pose, test.parameters["pose"][i])
            for k, (i, centre) in enumerate(zip(chosen, centres, strict=True))
            for match in matches
            if match.object == test.objects[i] and np.hypot(*(centre - match.position)) < 45
        }
        errors, total = errors + list(found.values()), total + len(chosen)
        false += sum(match.object is not None for match in matches) - len(found)
    figures = (f"{len(errors) / total:.1%}", f"{np.median(errors):.2f}°") if errors else ("-", "-")
    row(label, figures[0], f"{false / frames:.3f}", figures[1], duration(np.median(times)))


def outliers():
    """One learning view in twenty is spoiled. All of COIL was in view while the tests were chosen.

    A wrong angle is 40° or more off; on an object that looks the same there, it cannot be seen.
    """
    header(
        "Split",
        "Spoiled by",
        "Found",
        "Sound views lost",
        "Pose error over the clean set's",
        "Unscreened",
    )
    for name in ("coil100-36", "coil20-36"):
        learn, test = sides(name)
        clean = test.evaluate(learn.learn()).errors["pose"].mean
        for kind in ("mixed", *clutter.SPOILS):
            views, chosen = clutter.spoiled(learn, kind, np.random.default_rng(1))
            model = views.learn()
            kept = [int(label.source.split()[1]) for label in model.record.labels]
            lost = ~np.isin(np.arange(len(learn.images)), kept)
            errors = [
                test.evaluate(m).errors["pose"].mean for m in (model, views.learn(screen=False))
            ]
            figures = f"{lost[chosen].mean():.1%}", lost.sum() - lost[chosen].sum()
            row(f"`{name}`", kind, *figures, *(f"{each / clean:.2f}" for each in errors))
    splits = [f"coil100-{n}" for n in (36, 18, 8)] + ["coil20-36", "coil20-raw-36", "cars", "heads"]
    sets = [sides(name)[0] for name in splits] + [Split.read("eth80-all")]
    lost = [sum(len(s.learn(cropped=c).record.left_out) for s in sets) for c in (False, True)]
    print("\nThe clean learning sets lose {} view(s) in all; learned as cropped, {}.".format(*lost))
