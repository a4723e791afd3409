import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import cv2
import numpy as np
import pytest

import eigenview
from eigenview.rig.studio import Studio
from tests.toys import BACKDROP, LEARNED, around, assert_is, learn_toys, shoot, views

NEW = (3.7, 97.0, 141.3, 232.5, 359.9)


@pytest.mark.parametrize("name", LEARNED)
def test_names_and_poses_of_new_views(model, name):
    for pose in NEW:
        matches = model.recognize(shoot(name, pose))
        assert_is(matches, name, pose)
        assert 0 <= matches[0].pose < 360
        assert matches[0].confidence > 0.95


@pytest.mark.parametrize(
    ("options", "within"),
    [
        ({"method": "paper"}, 4),
        ({"method": "paper", "colour": False, "size": 48, "threshold": 20}, 7),
        ({"method": "nearest"}, 8),
        ({"features": "pixels", "size": 32, "cropped": True}, 3),
        ({"name_features": "pixels", "size": 33, "crop": "box"}, 3),
    ],
)
def test_presets_and_overrides(options, within):
    learned = learn_toys(**options)
    for name in LEARNED:
        for pose in NEW:
            (match,) = learned.recognize(shoot(name, pose))
            assert match.nearest == name
            assert around(match.pose, pose) < within
    assert learned.recognize(shoot("pawn", 0))[0].status == "unknown"


def test_paper_has_the_published_sizes():
    paper = learn_toys(method="paper")
    mug = paper.objects["mug"]
    assert paper.universal.basis.shape == (10, 3 * 128 * 128)
    assert mug.space.dimensions == len(mug.manifold(pose=30)) == 8
    assert np.linalg.norm(mug.space.reconstruct(mug.manifold(pose=30))) == pytest.approx(
        1, abs=0.02
    )


def test_nearest_is_the_nearest_learned_image():
    learned = learn_toys(method="nearest", cropped=True, size=20, dimensions=100)
    pictures, labels = views()

    def vector(picture):
        small = cv2.resize(picture, (20, 20), interpolation=cv2.INTER_AREA).ravel()
        return small / np.linalg.norm(small)

    for pose in NEW:
        query = shoot("house", pose)
        best = np.argmin([np.linalg.norm(vector(each) - vector(query)) for each in pictures])
        (match,) = learned.recognize(query)
        assert (match.nearest, match.pose) == (
            labels["objects"][best],
            labels["parameters"]["pose"][best],
        )


@pytest.mark.parametrize(
    ("size", "zoom"), [((101, 67), 0.4), ((640, 480), 0.2), ((1600, 1200), 0.4)]
)
def test_magnification_and_exposure_do_not_matter(model, size, zoom):
    picture = (shoot("duck", 52, size=size, zoom=zoom) * 0.6).astype(np.uint8)
    matches = model.recognize(picture)
    assert_is(matches, "duck", 52, 2)
    assert matches[0].scale == pytest.approx(size[1] * zoom / (180 * 0.4), rel=0.06)


def test_a_24_megapixel_photograph(model):
    photo = cv2.resize(shoot("mug", 97, size=(600, 400)), (6000, 4000))
    assert_is(model.recognize(photo), "mug", 97, 2)


def test_box_mask_and_position_are_the_objects(model):
    truth = np.any(shoot("house", 97, noise=0) != BACKDROP, axis=2)
    (match,) = model.recognize(shoot("house", 97))
    assert np.sum(match.mask & truth) / np.sum(match.mask | truth) > 0.97
    assert match.box == pytest.approx(cv2.boundingRect(truth.astype(np.uint8)), abs=2)
    assert match.position == pytest.approx(tuple(Studio().pixels([(0, 0)])[0]), abs=3)
    assert json.loads(json.dumps(match.to_dict()))["pose"] == match.pose


@pytest.mark.parametrize("cropped", [False, True])
def test_blank_and_noise_frames_get_no_name(model, cropped):
    noise = np.random.default_rng(0).integers(0, 256, (120, 160, 3), dtype=np.uint8)
    tiny = [noise[:1, :1], noise[:2, :50], noise[:7, :5], noise[:30, :30]]
    for frame in (0 * noise, 0 * noise + 255, noise, noise // 128 * 255, *tiny):
        for match in model.recognize(frame, cropped=cropped):
            assert match.object is None
            json.dumps(match.to_dict(), allow_nan=False)


def test_a_hot_pixel_changes_nothing(model):
    picture = shoot("mug", 97).copy()
    picture[9, 200] = 255
    assert_is(model.recognize(picture), "mug", model.recognize(shoot("mug", 97))[0].pose, 0.02)


def test_bgr(model):
    swapped = shoot("duck", 52)[:, :, ::-1]
    assert_is(model.recognize(swapped, bgr=True), "duck", 52)
    assert model.recognize(swapped)[0].status == "unknown"


def test_grey_and_colour(model, refused):
    pictures, labels = views()
    grey = eigenview.learn([cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in pictures], **labels)
    assert not grey.settings.colour
    assert_is(grey.recognize(shoot("duck", 52)), "duck", 52)
    with refused("is grey, but the model was learned in colour"):
        model.recognize(shoot("duck", 52)[:, :, 0])


def test_many_is_one_by_one(model):
    pictures = [shoot(name, pose) for name in (*LEARNED, "pawn") for pose in NEW] * 4
    pictures[7] = pictures[7] * 0
    expected = [model.recognize(each) for each in pictures]
    assert list(model.recognize_many(pictures)) == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.recognize, pictures)) == expected
    assert pickle.loads(pickle.dumps(model)).recognize(pictures[0]) == expected[0]


def test_many_is_lazy_and_survives_a_reused_buffer(model):
    def camera():
        buffer = np.empty_like(shoot("duck", 0))
        for i in count():
            buffer[:] = shoot("duck", NEW[i % 5])
            yield buffer

    for matches, pose in zip(islice(model.recognize_many(camera()), 5), NEW, strict=True):
        assert_is(matches, "duck", pose)


def test_a_bad_picture_among_many(model, refused):
    pictures, errors = [shoot("duck", 52), "absent.png", shoot("mug", 97)], []
    answers = list(model.recognize_many(pictures, on_error=lambda image, _: errors.append(image)))
    assert ([len(each) for each in answers], errors) == ([1, 0, 1], ["absent.png"])
    answers = model.recognize_many(pictures)
    assert_is(next(answers), "duck", 52)
    with refused("absent.png"):
        next(answers)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "best"}, "paper"),
        ({"features": "sift"}, "gradients"),
        ({"size": 2.5}, "whole number"),
        ({"dimentions": 3}, "Did you mean 'dimensions'"),
        ({"tolerance": float("nan")}, "above 0"),
        ({"cropped": "no"}, "True or False"),
    ],
)
def test_bad_settings(refused, options, words):
    with refused(words):
        learn_toys(**options)
