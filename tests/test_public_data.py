"""The figures that the project promises, on the public data sets."""

import cv2
import numpy as np
import pytest

import eigenview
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
        assert 0.85 <= scores.errors["pose"].coverage <= 0.97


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
