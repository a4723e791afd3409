"""Template matching: precision on planted patches, and speed beside OpenCV."""

import time
from functools import partial
from itertools import product

import cv2
import numpy as np

from benchmarks import speed
from benchmarks.common import around, data, duration, header, picture, race, row
from benchmarks.photographs import CHECKED_ON, noisy, patch_of, photograph, plant
from eigenview.templates import Template, find, score_map

SCALES = (0.8, 1.25)


def trial(seed, shape=(128, 128), scales=SCALES, skew=0, size=(1280, 960), grid=(1, 1), **options):
    """A patch; a photograph without it; the same with it; and each place and angle."""
    random = np.random.default_rng(seed)
    source, target = random.choice(CHECKED_ON, 2, replace=False)
    whole = photograph(options.get("source", source), (1280, 960) if max(shape) > 250 else None)
    patch = patch_of(whole, shape, random)
    while patch.std() < 5:
        patch = patch_of(whole, shape, random)
    if "contrast" in options:
        soft = cv2.GaussianBlur(patch.astype(np.float32), (0, 0), 2)
        patch = noisy(128 + (soft - soft.mean()) * options["contrast"] / soft.std(), random, 0)
    canvas = photograph(target, size).astype(np.float32)
    absent, truths = noisy(canvas, random), []
    room, reach = np.divide(size, grid), np.hypot(*shape) * scales[1] * (0.5 + skew / 150)
    for cell in product(*map(range, grid)):
        place = room * cell + random.uniform(reach, room - reach)
        angle, scale, lean, gain, offset = random.uniform(
            (0, scales[0], -skew, 0.6, 0), (360, scales[1], skew, 0.9, 25)
        )
        plant(canvas, patch, place, angle, scale, lean, gain, offset)
        truths.append((place, angle))
    return patch, absent, noisy(canvas, random), truths


def planted(label, count, **options):
    skew = options.get("skew", 0)
    ranges = {"scales": options.get("scales", SCALES), "skews": (-skew, skew)}
    errors, times, false, total = [], [], 0, 0
    for seed in range(count):
        patch, absent, image, truths = trial(seed, **options)
        false += len(find(patch, absent, **ranges))
        start = time.perf_counter()
        hits = find(patch, image, **ranges)
        times.append(time.perf_counter() - start)
        found = [
            (gap, around(hit.angle, angle))
            for hit, (place, angle) in product(hits, truths)
            if (gap := np.hypot(hit.x - place[0], hit.y - place[1])) < 2
        ]
        errors, false, total = errors + found, false + len(hits) - len(found), total + len(truths)
    place, angle = np.mean(errors, axis=0)
    figures = f"{place:.3f} px, {angle:.3f}°", false, duration(np.median(times))
    row(label, f"{len(errors)} of {total}", *figures)


def finding():
    """A 128 px patch of one photograph, planted in another of 1280 x 960.

    It has any angle, a scale of 0.8 to 1.25, another gain and offset, and noise of 3 grey levels.
    Patches are drawn at random, if their contrast is at least 5 grey levels. False hits are counted
    with the patch and without it. Times include preparation. The photographs come with
    scikit-image and scikit-learn; the defaults were chosen on six others.
    """
    header("Work", "Found", "Mean error", "False hits", "Median time")
    planted("As above", 200)
    planted("Skew up to 15°", 200, skew=15)
    planted("20 instances", 10, grid=(5, 4), size=(1280, 960), scales=(0.8, 1.25))
    planted("32 px", 40, shape=(32, 32))
    planted("400 px", 40, shape=(400, 400))
    planted("Thin: 200 x 12", 40, shape=(12, 200))
    planted("Fine-grained: grass", 40, source="grass.png")
    planted("Low texture: blurred, contrast 6", 40, contrast=6)
    planted("12 megapixels", 10, size=(4000, 3000))

    print()
    speed.columns()
    trials = [trial(seed, scales=(1, 1)) for seed in range(1000, 1020)]
    prepared = [Template(patch, scales=1) for patch, *_ in trials]
    calls = {
        "with preparation": lambda: [find(each[0], each[2], scales=1) for each in trials],
        "prepared": lambda: [a.find(b[2]) for a, b in zip(prepared, trials, strict=True)],
        "peer": lambda: [cv2.matchTemplate(t[2], t[0], cv2.TM_CCOEFF_NORMED) for t in trials],
    }
    times = {name: each / len(trials) for name, each in race(calls).items()}
    sweep = 360 * times.pop("peer")
    for name, each in times.items():
        peer = "360 calls of `cv2.matchTemplate`", duration(sweep), f"{sweep / each:.0f}x"
        row(f"Any angle, one scale, {name}", duration(each), *peer)
    print(f"\n{next_frames()}")


def next_frames():
    gaps = []
    for name, frame in product(("obj1", "obj2"), range(0, 70, 7)):
        first, second = (
            picture(data("coil20-raw", f"{name}__{each}.png"))[:, :, 0]
            for each in (frame, frame + 1)
        )
        moments = cv2.moments((first > 60).view(np.uint8))
        x, y = (round(moments[each] / moments["m00"]) for each in ("m10", "m01"))
        patch = first[y - 48 : y + 48, x - 48 : x + 48]
        hits = find(patch, second, scales=1)
        gaps.append(np.hypot(*swept(patch, second) - (hits[0].x, hits[0].y)) if hits else np.inf)
    return (
        f"A 96 px patch of a `coil20-raw` frame, sought in the next, 5° on: of {len(gaps)}, "
        f"{np.sum(np.less(gaps, 1.5))} are within 1.5 px of the place that a brute-force sweep of "
        f"whole degrees picks. The furthest is {max(gaps):.1f} px from it."
    )


def swept(patch, image):
    """Where the centre of a patch correlates best, over every whole degree."""
    middle, best = (np.array(image.shape[::-1]) - 1) / 2, (-1,)
    for angle in range(360):
        turn = cv2.getRotationMatrix2D(middle, angle, 1)
        turned = cv2.warpAffine(image, turn, image.shape[::-1])
        _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(turned, patch, cv2.TM_CCOEFF_NORMED))
        if score > best[0]:
            best = score, cv2.invertAffineTransform(turn) @ (*np.add(corner, 47.5), 1)
    return best[1]


def score_maps():
    """`score_map` of a 128 px template in 1280 x 960. It works in double precision.

    NumPy's quickest form of SAD and of the maximum is a loop over the template's pixels; one row
    of that is timed, and multiplied by 128.
    """
    speed.columns()
    patch, _, image, _ = trial(0)
    methods = {"ssd": cv2.TM_SQDIFF, "cc": cv2.TM_CCORR, "ncc": cv2.TM_CCOEFF_NORMED}
    for measure, method in methods.items():
        ours, peer = (
            partial(score_map, patch, image, measure),
            partial(cv2.matchTemplate, image, patch, method),
        )
        speed.compare(f"`{measure}`", ours, {"`cv2.matchTemplate`": peer}, rounds=10)
    for measure, (fold, dtype) in {
        "sad": (np.add, np.uint16),
        "max": (np.maximum, np.uint8),
    }.items():

        def one_row(fold=fold, dtype=dtype):
            total = np.zeros((833, 1153), dtype)
            for x, value in enumerate(patch[0]):
                window = image[:833, x : x + 1153]
                fold(total, np.maximum(window, value) - np.minimum(window, value), out=total)

        times = race({"ours": partial(score_map, patch, image, measure), "peer": one_row}, 3)
        ours, peer = times["ours"], 128 * times["peer"]
        row(f"`{measure}`", duration(ours), "NumPy", duration(peer), f"{peer / ours:.1f}x")
