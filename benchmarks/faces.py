"""Faces, and compression."""

import io
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import eigenview
from benchmarks import common, speed
from benchmarks.common import Split, data, header, one_by_one, row, sides
from benchmarks.photographs import CHECKED_ON, patch_of, photograph


def learned(views, **options):
    return eigenview.faces.learn(views.images, objects=views.objects, **options)


def faces():
    """Settings were chosen on every second person, and on the odd objects of COIL-100.

    The threshold for "unknown" is an exception: all the people were in view when its rule was
    chosen.
    """
    header(
        "Cropped",
        "Right",
        "Chosen on, checked on",
        "`paper`",
        "OpenCV's best",
        "Faces kept",
        "COIL-100, patches: not a face",
        "Named",
    )
    random = np.random.default_rng(0)
    sizes = random.integers(64, 300, 600)
    patches = [patch_of(photograph(random.choice(CHECKED_ON)), (s, s), random) for s in sizes]
    for name in ("orl", "yaleb"):
        learn, test = sides(name)
        model = learned(learn, cropped=True)
        scores, paper = (
            test.evaluate(m) for m in (model, learned(learn, cropped=True, method="paper"))
        )
        right = np.array([each.match.nearest == each.object for each in scores.outcomes])
        halves = np.unique(test.objects, return_inverse=True)[1] % 2
        others = [
            [matches[0] for matches in model.recognize_many(pictures)]
            for pictures in (Split.read("coil100-18-learn").images, patches)
        ]
        row(
            f"`{name}`",
            f"{scores.right:.1%}",
            ", ".join(f"{right[halves == half].mean():.1%}" for half in (0, 1)),
            f"{paper.right:.1%}",
            f"{_opencvs_best(learn, test):.1%}",
            f"{1 - scores.statuses.get('not_a_face', 0) / scores.views:.1%}",
            ", ".join(
                f"{np.mean([m.status == 'not_a_face' for m in each]):.1%}" for each in others
            ),
            f"{np.mean([m.object is not None for each in others for m in each]):.2%}",
        )
    print()
    _strangers()
    print()
    _small_models()
    print()
    _photographs()
    print()
    speed.columns()
    for name in ("orl", "yaleb"):
        learn, test = sides(name)
        model, peer = learned(learn, cropped=True), cv2.face.EigenFaceRecognizer_create(80)
        train = partial(peer.train, learn.images, np.arange(len(learn.images)))
        label = "OpenCV EigenFaces, 80 dimensions"
        speed.compare(f"`{name}`: learn", partial(learned, learn, cropped=True), {label: train})
        ours, theirs = (one_by_one(each, test.images) for each in (model.recognize, peer.predict))
        speed.compare(f"`{name}`: one image", ours, {label: theirs}, len(test.images))


def _opencvs_best(learn, test):
    names, labels = np.unique(learn.objects, return_inverse=True)
    shares, some = [], slice(None, None, 1 + len(test.images) // 600)
    for kind in ("Eigen", "Fisher", "LBPH"):
        peer = getattr(cv2.face, f"{kind}FaceRecognizer_create")()
        peer.train(learn.images, labels)
        found = names[[peer.predict(each)[0] for each in test.images[some]]]
        shares.append(np.mean(found == test.objects[some]))
    return max(shares)


def _strangers():
    header(
        "`orl`, 20 draws",
        "Known faces named: mean, worst",
        "Strangers named: mean, worst",
        "Misnamed",
    )
    learn, test = sides("orl")
    for people, pictures in ((20, 5), (20, 1), (8, 5), (3, 5), (1, 1)):
        draws = []
        for seed in range(20):
            known = np.random.default_rng(seed).permutation(np.unique(learn.objects))[:people]
            kept = np.isin(learn.objects, known) & (np.arange(len(learn.images)) % 5 < pictures)
            draws.append(test.evaluate(learned(learn.where(kept), cropped=True)))
        _row_of_draws(people, pictures, draws)


def _small_models():
    header(
        "`real/yale`, uncropped, 20 draws",
        "Known faces named: mean, worst",
        "Strangers named: mean, worst",
        "Misnamed",
    )
    paths = sorted(data("real", "yale").glob("*.gif"))
    photos = Split(
        list(map(common.picture, paths)), np.array([p.name.split(".")[0] for p in paths]), {}
    )
    for people, pictures in ((5, 5), (5, 1), (3, 3), (3, 1), (2, 3), (1, 3), (1, 1)):
        draws = []
        for seed in range(20):
            random, kept = np.random.default_rng(seed), np.zeros(len(paths), bool)
            for name in random.permutation(np.unique(photos.objects))[:people]:
                kept[random.permutation(np.flatnonzero(photos.objects == name))[:pictures]] = True
            draws.append(photos.where(~kept).evaluate(learned(photos.where(kept))))
        _row_of_draws(people, pictures, draws)


def _row_of_draws(people, pictures, draws):
    named, false, wrong = np.transpose([(s.named, s.strangers_named, s.misnamed) for s in draws])
    figures = f"{named.mean():.1%}, {named.min():.0%}", f"{false.mean():.1%}, {false.max():.0%}"
    row(f"{people} known, {pictures} picture(s) each", *figures, f"{wrong.mean():.1%}")


def _photographs():
    learn, test = (
        side.where(np.all(np.abs(list(side.parameters.values())) <= 30, axis=0))
        for side in sides("heads")
    )
    model = learned(learn)
    scores = test.evaluate(model)
    found = 1 - sum(scores.statuses.get(each, 0) for each in ("empty", "not_a_face")) / scores.views
    empty = [photograph(name, colour=True) for name in CHECKED_ON]
    named = sum(m.object is not None for matches in model.recognize_many(empty) for m in matches)
    print(
        f"`heads`, whole frames within 30° of frontal: of {scores.views} faces, "
        f"{found:.1%} are found, {scores.named:.1%} named rightly and "
        f"{scores.misnamed:.1%} wrongly. "
        f"{len(empty)} photographs without people get {named} name(s)."
    )


def compression():
    """Bytes on disk at equal PSNR over the whole set. JPEG and WebP are a file a picture."""
    header("Set", "PSNR", "eigenview", "Dimensions", "JPEG", "WebP")
    cars, coil = Split.read("cars-learn"), Split.read("coil100-36-learn")
    sets = {
        "`cars`, one car, 450 pictures": cars.where(cars.objects == "car-a").images,
        "COIL-100, one object, 36 pictures": coil.where(coil.objects == "obj4").images,
        "`orl`, 400 pictures": [each for side in sides("orl") for each in side.images],
    }
    with tempfile.TemporaryDirectory() as folder:
        for label, pictures in sets.items():
            curves = [
                np.array([_coded(pictures, kind, q) for q in (5, 20, 45, 70, 85, 93, 98, 100)])
                for kind in ("JPEG", "WEBP")
            ]
            for quality in (30, 35, 40):
                archive = eigenview.compress(pictures, Path(folder, "a.eigenview"), quality=quality)
                sizes = (
                    np.exp(np.interp(archive.psnr, c[:, 0], np.log(c[:, 1]), np.nan, np.nan))
                    for c in curves
                )
                peers = ("out of its range" if np.isnan(s) else f"{s / 1e3:,.0f} kB" for s in sizes)
                row(
                    label,
                    f"{archive.psnr:.1f} dB",
                    f"{archive.size / 1e3:,.0f} kB",
                    archive.dimensions,
                    *peers,
                )


def _coded(pictures, kind, quality):
    errors, size = [], 0
    for picture in pictures:
        image, file = Image.fromarray(picture.squeeze()), io.BytesIO()
        image.save(file, kind, quality=quality, optimize=True, subsampling=0 if quality > 85 else 2)
        size += file.tell()
        errors.append(
            np.mean((np.asarray(Image.open(file).convert(image.mode), float) - image) ** 2)
        )
    return 10 * np.log10(255**2 / np.mean(errors)), size
