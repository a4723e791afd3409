"""Names and poses on the named splits."""

import numpy as np

import eigenview
from benchmarks import parts
from benchmarks.common import Split, around, header, row, sides


def summary(scores):
    errors = ", ".join(f"{axis} {error.mean:.2f}°" for axis, error in scores.errors.items())
    return f"{scores.right:.2%}; {errors}"


def splits():
    """Right and mean error of each preset. `cars` is rendered; the rest are photographs.

    `cars`, COIL-20 and `heads` were in view, whole, while the defaults were chosen.
    """
    header("Split", "default", "`paper`", "`nearest`")
    for name in (
        "coil100-36",
        "coil100-18",
        "coil100-8",
        "coil20-36",
        "coil20-raw-36",
        "cars",
        "heads",
    ):
        learn, test = sides(name)
        methods = ("default", "paper", "nearest")
        row(f"`{name}`", *(summary(test.evaluate(learn.learn(method=m))) for m in methods))

    print("\nThe defaults were chosen on the odd-numbered objects of COIL-100. Each half alone:\n")
    header("Split", "odd objects", "even objects")
    for name in ("coil100-36", "coil100-18", "coil100-8"):
        learn, test = sides(name)
        model, odd = learn.learn(), np.array([int(each[3:]) % 2 == 1 for each in test.objects])
        row(f"`{name}`", *(summary(test.where(half).evaluate(model)) for half in (odd, ~odd)))


def beside_peers():
    """The peers are PCA to 30 dimensions and the nearest learned view."""
    from benchmarks.peers import EigenFaces, Faiss, ScikitLearn

    header("Split", "Method", "Right", "Pose error", "Times the default's error")
    for name in ("coil100-36", "coil100-8", "coil20-36"):
        learn, test = sides(name)
        ours = test.evaluate(learn.learn())
        best = ours.errors["pose"].mean
        row(f"`{name}`", "eigenview", f"{ours.right:.2%}", f"{best:.2f}°", 1)
        fast = test.evaluate(learn.learn(features="pixels", size=32, cropped=True))
        results = {"eigenview, pixels at 32 px": (fast.right, fast.errors["pose"].mean)}
        peers = {
            "scikit-learn": ScikitLearn,
            "NumPy + FAISS": Faiss,
            "OpenCV EigenFaces": EigenFaces,
        }
        for label, peer in peers.items():
            if peer is not EigenFaces or learn.images[0].shape[2] == 1:
                nearest = peer(learn.images, 32).many(test.images)
                right = learn.objects[nearest] == test.objects
                errors = around(learn.parameters["pose"][nearest], test.parameters["pose"])
                results[f"{label}, 32 px"] = right.mean(), errors[right].mean()
        for label, (right, error) in results.items():
            row("", label, f"{right:.2%}", f"{error:.2f}°", f"{error / best:.1f}")


def other_axes():
    """Rotation in the image plane, on drawn parts; and views scattered over a hemisphere."""
    header("Work", "Right", "Error")
    row("Ten flat parts, one picture each, `rotations=True`", *flat_parts())
    views = Split.read("eth80-all")
    left_out = np.arange(len(views.images)) % 5 == 4
    for method in ("default", "nearest"):
        scores = views.where(left_out).evaluate(views.where(~left_out).learn(method=method))
        right = [each for each in scores.outcomes if each.match.nearest == each.object]
        errors = [great_circle(each.parameters, each.match.parameters) for each in right]
        text = f"great circle: mean {np.mean(errors):.1f}°, median {np.median(errors):.1f}°"
        row(f"`eth80-all`, every fifth view left out, `{method}`", f"{scores.right:.1%}", text)


def flat_parts(seeds=range(100, 110), shots=40):
    names = [f"part {seed}" for seed in seeds]
    model = eigenview.learn([parts.shoot(seed) for seed in seeds], objects=names, rotations=True)
    random = np.random.default_rng(0)
    right, ok, errors, flipped_ok = [], [], [], []
    for name, seed in zip(names, seeds, strict=True):
        for shot in range(1, shots + 1):
            rotation, place = random.uniform(0, 360), random.uniform((85, 85), (235, 155))
            (match,) = model.recognize(parts.shoot(seed, rotation, place, shot=shot))
            (flipped,) = model.recognize(
                parts.shoot(seed, rotation, place, upside_down=True, shot=shot)
            )
            right.append(match.nearest == name)
            ok.append(match.status == "ok")
            errors.append(around(match.parameters["rotation"], rotation))
            flipped_ok.append(flipped.status == "ok")
    shares = (
        f'{np.mean(right):.1%}; "ok": {np.mean(ok):.1%}, and {np.mean(flipped_ok):.1%} upside down'
    )
    return shares, f"rotation {np.mean(errors):.3f}°"


def great_circle(first, second):
    def direction(parameters):
        pose, elevation = np.radians([parameters["pose"], parameters["elevation"]])
        return np.array(
            [np.cos(pose) * np.cos(elevation), np.sin(pose) * np.cos(elevation), np.sin(elevation)]
        )

    return np.degrees(np.arccos(np.clip(direction(first) @ direction(second), -1, 1)))
