"""The figures that the project promises, on the public data sets."""

import cv2
import numpy as np
import pytest

import eigenview
from benchmarks import second_shoot, shoots
from eigenview.files import images


@pytest.mark.parametrize(
    ("split", "method", "right", "errors"),
    [
        ("cars", "paper", 0.995, {"pose": 0.5, "light": 5}),
        ("coil100-36", "paper", 0.999, {"pose": 2.8}),
        ("coil20-raw-36", "default", 1, {"pose": 0.4}),
        ("coil100-36", "default", 1, {"pose": 0.3}),
        ("coil100-18", "default", 0.999, {"pose": 0.65}),
        ("coil100-8", "default", 0.988, {"pose": 3.5}),
        ("coil20-36", "default", 1, {"pose": 0.25}),
        ("cars", "default", 1, {"pose": 0.15, "light": 2}),
        ("heads", "default", 1, {"pan": 5}),
    ],
)
def test_accuracy(data, split, method, right, errors):
    model = eigenview.learn(data / "splits" / f"{split}-learn.csv", method=method)
    scores = eigenview.evaluate(model, data / "splits" / f"{split}-test.csv")
    assert scores.right >= right
    for axis, most in errors.items():
        assert scores.errors[axis].mean <= most
    if method == "default":
        assert scores.misnamed == 0
    if method == "default" and split.startswith("coil"):
        # Bars for views 45° apart are as wide as ETH-80 needs, which is more than COIL does.
        assert 0.85 <= scores.errors["pose"].coverage <= (0.99 if split == "coil100-8" else 0.97)


@pytest.mark.parametrize(
    ("load", "named"),
    [
        (shoots.lamps, [0.85]),
        (shoots.heights, [0.95, 0.85, 0.4]),
        (shoots.fasteners, [0.85]),
        (shoots.screws, [0.97]),
        (shoots.webcam, [0.95, 0.85]),
        (shoots.eth80, [0.7]),
    ],
)
def test_a_second_shoot(data, load, named):
    model, _, tests = load()
    scores = [second_shoot.score(model, shots) for shots in tests.values()]
    for score, least in zip(scores, named, strict=False):
        assert (score.named >= least, score.wrong) == (True, 0)
        assert score.held is None or score.held >= 0.8
    assert all(each.strangers_named <= 0.1 for each in scores[len(named) :])


def test_strangers(data):
    model = eigenview.learn(data / "splits/coil100-36-learn.csv").remove(
        f"obj{n}" for n in range(51, 101)
    )
    scores = eigenview.evaluate(model, data / "splits/coil100-36-test.csv")
    assert scores.named >= 0.99
    assert scores.strangers_named <= 0.01


@pytest.mark.parametrize(("name", "objects", "pose"), [("coil100", 100, 35), ("coil20", 20, 175)])
def test_coil_as_downloaded(data, name, objects, pose):
    model = eigenview.learn(data / name)
    assert [each.views for each in model.objects.values()] == [72] * objects
    (match,) = model.recognize(data / name / "obj7__35.png")
    assert (match.status, match.object, match.pose) == ("ok", "obj7", pytest.approx(pose, abs=0.1))


def test_a_second_parameter_in_the_names_is_noticed(data, refused):
    with refused("--pattern"):
        eigenview.learn(data / "cars" / "learn")


@pytest.mark.parametrize(("split", "right"), [("orl", 0.97), ("yaleb", 0.96)])
def test_faces(data, split, right):
    model = eigenview.faces.learn(data / "splits" / f"{split}-learn.csv", cropped=True)
    scores = eigenview.evaluate(model, data / "splits" / f"{split}-test.csv")
    assert scores.right >= right
    assert scores.statuses.get("not_a_face", 0) <= 0.02 * scores.views


@pytest.mark.parametrize(
    ("people", "pictures", "named"), [(1, 1, 0.6), (2, 1, 0.5), (3, 3, 0.8), (5, 5, 0.9)]
)
def test_a_small_model_of_photographs_names_few_strangers(data, people, pictures, named):
    photos = np.array(sorted(data.glob("real/yale/*.gif"))).reshape(8, 7)
    random, shares = np.random.default_rng(0), []
    for _ in range(4):
        drawn = random.permuted(random.permutation(photos), axis=1)
        learned = drawn[:people, :pictures].ravel().tolist()
        tried = [each for each in photos.ravel() if each not in learned]
        model = eigenview.faces.learn(learned, objects=[each.name[:9] for each in learned])
        scores = eigenview.evaluate(model, tried, objects=[each.name[:9] for each in tried])
        shares.append((scores.named, scores.strangers_named, scores.misnamed))
    right, strangers, misnamed = np.mean(shares, axis=0)
    assert right >= named and strangers <= 0.05 and misnamed == 0


@pytest.mark.parametrize(("people", "pictures"), [(1, 1), (3, 1), (3, 3), (12, 1), (20, 3)])
def test_strangers_under_the_same_lamp_are_not_named(data, people, pictures):
    paths = sorted(data.glob("yaleb/*/*A[+-]0[01]?E[+-][01]0.png"))
    names, faces = np.array([each.parent.name for each in paths]), list(map(images.read, paths))
    random, shares = np.random.default_rng(0), []
    for _ in range(10):
        known = random.permutation(np.unique(names))[:people]
        kept = [i for n in known for i in random.permutation(np.flatnonzero(names == n))[:pictures]]
        model = eigenview.faces.learn([faces[i] for i in kept], objects=names[kept], cropped=True)
        shares.append(eigenview.evaluate(model, faces, objects=names).strangers_named)
    assert np.mean(shares) <= 0.05


def test_mirror_images_may_be_learned_too(data):
    faces = [images.read(data / f"orl/s{n}/{i}.pgm") for n in (1, 2, 3) for i in range(1, 6)]
    both, names = faces + [each[:, ::-1] for each in faces], ["s1", "s2", "s3"]
    model = eigenview.faces.learn(both, objects=np.tile(np.repeat(names, 5), 2), cropped=True)
    scores = eigenview.evaluate(model, data / "splits/orl-test.csv")
    assert scores.named >= 0.8 and scores.strangers_named <= 0.05


def test_every_sample_file_is_read_in_its_true_colours_or_refused(data):
    """OpenCV's own decoders are the independent answer."""
    read = 0
    for path in sorted(data.glob("formats/*/*")):
        try:
            pixels = images.read_bytes(path)[0]
        except eigenview.ImageError as error:
            assert path.name in str(error)
            continue
        read += 1
        theirs = cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
        if theirs is not None and theirs.std() > 0:
            ours = np.broadcast_to(pixels, theirs.shape)[:, :, ::-1]
            assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.98, path.name
    assert read > 20
