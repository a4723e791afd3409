"""Features that are defined outside the package."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np
import pytest

import eigenview
from tests.test_faces import crop, learn_crops
from tests.toys import LEARNED, assert_is, learn_toys, shoot, views

NEW = (3.7, 97.0, 232.5)


class Blurred:
    """The object's blurred colours, as ``convert`` leaves them."""

    name, version, size = "blurred", 1, 32

    def __init__(self, convert=np.asarray):
        self.convert, self.described = convert, 0

    def __call__(self, crops, masks):
        assert crops.dtype == masks.dtype == np.uint8
        assert crops.shape[:3] == masks.shape == (len(crops), self.size, self.size)
        self.described += len(crops)
        pictures = crops * (masks[..., None] / 255)
        return self.convert(
            np.array([cv2.GaussianBlur(each, (0, 0), 1).ravel() for each in pictures])
        )


def assert_knows_the_toys(model):
    for pose in NEW:
        for name in LEARNED:
            assert_is(model.recognize(shoot(name, pose)), name, pose, 2)
        for stranger in ("truck", "pawn"):
            assert [match.status for match in model.recognize(shoot(stranger, pose))] == ["unknown"]


def test_learn_save_load_and_recognise_with_own_features_and_a_detector(tmp_path):
    def detect(picture):
        mask = cv2.morphologyEx(np.uint8(picture.max(axis=2) > 40), cv2.MORPH_OPEN, np.ones((3, 3)))
        return cv2.connectedComponentsWithStats(mask)[2][1:, :4]

    pictures, labels = views()
    boxes = [detect(each)[0] for each in pictures]
    eigenview.learn(pictures, **labels, boxes=boxes, features=Blurred()).save(tmp_path / "m")
    model = eigenview.load(tmp_path / "m", features=Blurred())
    assert (model.settings.name_features, model.settings.size) == ("blurred@1", 32)
    assert_knows_the_toys(model)
    frame = np.vstack([shoot("mug", 97), shoot("truck", 10), shoot("duck", 52)])
    mug, truck, duck = model.recognize(frame, boxes=detect(frame))
    assert_is([mug], "mug", 97)
    assert_is([duck], "duck", 52)
    assert truck.status == "unknown"
    pictures, labels = views(["truck"])
    assert_is(
        model.remove("mug").add(pictures, **labels).recognize(shoot("truck", 50)), "truck", 50, 2
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: rows * 1e200,
        lambda rows: rows * 1e-200,
        lambda rows: rows.astype(np.uint8),
        lambda rows: (rows * -1e15).astype(np.int64),
        lambda rows: rows.astype(np.float16),
        lambda rows: np.asfortranarray(rows, ">f4"),
        lambda rows: rows.tolist(),
    ],
    ids=["huge", "tiny", "uint8", "int64", "float16", "odd layout", "lists"],
)
def test_dtype_and_scale_do_not_matter(convert):
    model, plain = learn_toys(features=Blurred(convert)), learn_toys(features=Blurred())
    assert_knows_the_toys(model)
    (ours,), (theirs,) = (each.recognize(shoot("duck", 52)) for each in (model, plain))
    assert ours.distance == pytest.approx(theirs.distance, abs=0.003)


def test_a_large_offset_does_not_make_all_things_alike():
    offset = Blurred(lambda rows: rows + 50_000)
    assert_knows_the_toys(learn_toys(features=offset))
    alone = learn_toys(["mug"], features=offset)
    assert [match.status for match in alone.recognize(shoot("duck", 52))] == ["unknown"]


def test_own_features_for_the_name_and_gradients_for_the_pose(model, tmp_path):
    learn_toys(name_features=Blurred()).save(tmp_path / "m")
    mixed = eigenview.load(tmp_path / "m", features=Blurred())
    assert mixed.universal.basis.shape[1] == 3 * 32 * 32
    for name in LEARNED:
        assert mixed.recognize(shoot(name, 97))[0].pose == model.recognize(shoot(name, 97))[0].pose


def test_own_features_for_faces(tmp_path):
    learn_crops(range(4), features=Blurred()).save(tmp_path / "m")
    people = eigenview.load(tmp_path / "m", features=Blurred())
    assert [people.recognize(crop(i, 1))[0].object for i in range(4)] == ["p0", "p1", "p2", "p3"]


def test_a_file_opens_only_with_its_own_features(model_file, run, tmp_path, refused):
    learn_toys(["duck"], features=Blurred()).save(path := tmp_path / "m")
    newer, changed = Blurred(), Blurred(lambda rows: rows[:, ::2])
    newer.version = 2
    with refused("'blurred', version 1. The file holds no code"):
        eigenview.load(path)
    with refused("'blurred', version 1, not with 'blurred', version 2"):
        eigenview.load(path, features=newer)
    with refused("your features have changed"):
        eigenview.load(path, features=changed)
    with refused("was not learned with"):
        eigenview.load(model_file, features=Blurred())
    status, _, err = run("info", path)
    assert (status, "features=" in err) == (1, True)


@pytest.mark.parametrize(
    ("features", "words"),
    [
        (Blurred, "an object that has a name"),
        (len, "an object that has a name"),
        (Blurred(lambda rows: rows[1:]), "of shape"),
        (Blurred(lambda rows: rows[:, :0]), "of shape"),
        (Blurred(lambda rows: rows[:, : len(rows)]), "of shape"),
        (Blurred(lambda rows: rows * 1j), "complex"),
        (Blurred(lambda rows: [row[:i] for i, row in enumerate(rows)]), "no array"),
        (Blurred(lambda rows: rows + np.inf), "NaN or infinity"),
        (Blurred(lambda rows: rows.sum(axis=1, keepdims=True)), "point the same way"),
    ],
)
def test_bad_features_are_refused(features, words):
    with pytest.raises(eigenview.OptionError, match=words):
        learn_toys(["duck"], features=features)


def test_features_are_never_called_from_two_threads_at_once():
    busy, overlaps = [], []

    def slowly(rows):
        busy.append(None)
        time.sleep(0.01)
        overlaps.append(len(busy) > 1)
        busy.pop()
        return rows

    list(learn_toys(features=Blurred(slowly)).recognize_many([shoot("duck", 52)] * 300))
    assert len(overlaps) > 5 and not any(overlaps)


def test_own_features_on_other_processes(refused):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        model = learn_toys(features=Blurred(), executor=executor)
        assert_is(next(model.recognize_many([shoot("mug", 97)], executor=executor)), "mug", 97)
        with refused("cannot be sent to another process"):
            learn_toys(features=Blurred(lambda rows: rows), executor=executor)
