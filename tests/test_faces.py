"""Drawn faces, with planted identities. Real ones are in test_public_data.py."""

import json

import cv2
import numpy as np
import pytest

import eigenview
from eigenview.faces import finder
from eigenview.files import images, table
from tests.test_templates import texture
from tests.toys import saved

EYES_AND_MOUTH = np.array([(77, 86), (123, 86), (100, 133)])


def face(person, shot=0):
    """A face that fills the middle 120 pixels of 200."""
    own, random = np.random.default_rng(person), np.random.default_rng([person, shot])
    picture = np.full((200, 200), 90, np.uint8)
    cv2.ellipse(picture, (100, 100), (int(own.uniform(48, 56)), 70), 0, 0, 360, 190, -1)
    brow, slant, nose, lips = own.integers((70, -12, 7, 14), (77, 12, 13, 22)).tolist()
    for x, side in ((77, 1), (123, -1)):
        cv2.ellipse(picture, (x, 86), (15, 10), 0, 0, 360, 140, -1)
        cv2.ellipse(picture, (x, 86), (9, 4), 0, 0, 360, 50, -1)
        cv2.ellipse(picture, (x, brow), (14, 2), side * slant, 0, 360, 70, -1)
    cv2.ellipse(picture, (100, 115), (nose, 4), 0, 0, 360, 115, -1)
    cv2.ellipse(picture, (100, 133), (lips, 4), 0, 0, 360, 85, -1)
    skin = 1 + (texture((200, 200), person, grain=1.5) - 128.0) / 700
    light = 1 + random.uniform(-0.004, 0.004) * np.arange(-100, 100)
    lit = cv2.GaussianBlur(picture * skin * light, (0, 0), 1.3) * random.uniform(0.6, 0.9)
    return (lit + random.normal(0, 1, lit.shape)).clip(0, 255).astype(np.uint8)


def crop(person, shot=0):
    x, y = np.random.default_rng([shot, person]).integers(39, 42, 2)
    return face(person, shot)[y : y + 120, x : x + 120]


def photograph(*placed, size=(500, 300)):
    """Faces, each (person, x, y, scale, tilt), on a plain ground; and the last one's landmarks."""
    canvas = np.full(size[::-1], 70, np.uint8)
    for person, x, y, scale, tilt in placed:
        warp = cv2.getRotationMatrix2D((100, 100), tilt, scale)
        warp[:, 2] += x - 100, y - 100
        cv2.warpAffine(face(person, x), warp, size, canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return canvas, (EYES_AND_MOUTH @ warp[:, :2].T + warp[:, 2]).ravel()


def learn_crops(people, shots=4, **options):
    pairs = [(person, shot) for person in people for shot in range(shots)]
    names = [f"p{person}" for person, _ in pairs]
    return eigenview.faces.learn(
        [crop(*pair) for pair in pairs], objects=names, cropped=True, **options
    )


@pytest.mark.parametrize(
    ("people", "shots"), [(32, 4), (12, 4), (12, 1), (3, 4), (3, 1), (1, 4), (1, 3), (1, 1)]
)
def test_people_are_named_and_strangers_are_not(people, shots, tmp_path):
    learn_crops(range(people), shots).save(tmp_path / "m")
    model = eigenview.load(tmp_path / "m")
    for person in range(people):
        (match,) = model.recognize(crop(person, 9))
        assert (match.status, match.object, match.pose) == ("ok", f"p{person}", None)
    strangers = [model.recognize(crop(person))[0] for person in range(100, 140)]
    assert sum(match.object is not None for match in strangers) <= 2
    for other in (texture((90, 90), 0), np.zeros((90, 90)), np.full((90, 90), 255, np.uint8)):
        (match,) = model.recognize(other)
        assert (match.status, match.object, np.isfinite(match.distance)) == (
            "not_a_face",
            None,
            True,
        )


def test_the_published_method_is_the_nearest_face_in_face_space():
    model = learn_crops(range(8), method="paper", dimensions=10)
    stored = model.record.regions.trimmed(8).patches[:, 0].reshape(32, -1).astype(float)
    stored /= np.linalg.norm(stored, axis=1, keepdims=True)
    axes = np.linalg.svd(stored - stored.mean(axis=0), full_matrices=False)[2][:10]
    for person in range(20):
        probe = model.regions(crop(person, 9)).patches[0, 0].ravel().astype(float)
        nearest = np.linalg.norm((stored - probe / np.linalg.norm(probe)) @ axes.T, axis=1).argmin()
        assert model.recognize(crop(person, 9))[0].nearest == model.record.labels[nearest].object
    assert model.recognize(texture((90, 90), 0))[0].status == "not_a_face"


def test_add_and_remove_equal_learning_afresh(tmp_path):
    for shot in range(4):
        images.write(tmp_path / "new" / "p9" / f"{shot + 1}.png", crop(9, shot))
    nine = learn_crops(range(9))
    ten = nine.add(tmp_path / "new")
    assert ten.recognize(crop(9, 7)) == learn_crops(range(10)).recognize(crop(9, 7))
    assert saved(ten.remove("p9"), tmp_path) == saved(nine, tmp_path)


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    folder = tmp_path_factory.mktemp("album")
    for person in range(3):
        for shot, tilt in enumerate((-6, 0, 6)):
            picture = photograph((person, 200 + shot, 150, 1 + shot / 10, tilt))[0]
            images.write(folder / f"p{person}" / f"{shot}.png", picture)
    images.write(folder / "p0" / "two.png", photograph((0, 120, 150, 1, 0), (5, 370, 150, 1, 0))[0])
    images.write(folder / "p1" / "none.png", np.full((99, 99), 70, np.uint8))
    return folder


def test_photographs(album):
    model = eigenview.faces.learn(album)
    assert "two.png" in model.notes[0] and "none.png" in model.notes[0]
    group = photograph((2, 130, 150, 1.2, 8), (1, 380, 140, 0.8, -8))[0]
    matches = model.recognize(group)
    assert [match.object for match in matches] == ["p2", "p1"]
    assert matches[1].position == pytest.approx((380, 140), abs=8)
    assert eigenview.draw(group, matches).shape == (300, 500, 3)
    huge = cv2.resize(face(0, 9)[30:170, 25:175], (5100, 4760))
    assert [match.nearest for match in model.recognize(huge)] == ["p0"]
    assert model.recognize(np.zeros((200, 200))) == []


def test_landmarks_line_up_what_the_cascade_cannot(tmp_path, refused):
    columns = [f"{part}_{axis}" for part in ("right_eye", "left_eye", "mouth") for axis in "xy"]
    rows = [("file", "object", *columns)]
    for person in range(3):
        picture, landmarks = photograph((person, 250, 150, 1.1, 70 * person + 60))
        images.write(tmp_path / f"{person}.png", picture)
        rows.append((f"{person}.png", f"p{person}", *landmarks.tolist()))
    table.write(tmp_path / "faces.csv", rows)
    model = eigenview.faces.learn(tmp_path / "faces.csv")
    assert model.recognize(photograph((1, 200, 150, 1, 0))[0])[0].object == "p1"
    table.write(tmp_path / "faces.csv", [rows[0], rows[1][:-1]])
    with refused("row 2: give all of left_eye_x"):
        eigenview.faces.learn(tmp_path / "faces.csv")


def test_an_opencv_without_cascades(monkeypatch, refused):
    monkeypatch.setattr(cv2.data, "haarcascades", "nowhere")
    monkeypatch.setattr(finder, "_cascades", type(finder._cascades)())
    with refused("opencv-contrib-python-headless"):
        eigenview.faces.learn([face(0)], objects="p0")


def test_the_commands(album, run, tmp_path):
    model = tmp_path / "people.eigenview"
    status, _, err = run("faces", "learn", album, "-o", model)
    assert status == 0 and "two.png" in err
    (match,) = json.loads(run("recognize", model, album / "p1" / "1.png", "--json")[1])["matches"]
    assert match["object"] == "p1"
    assert (
        json.loads(run("faces", "evaluate", model, album / "p2", "--object", "p2", "--json")[1])[
            "named"
        ]
        == 1
    )
    assert run("faces", "export", model, tmp_path / "out")[0] == 0
    first, *rebuilt = (
        images.read(tmp_path / "out" / f"{name}.png").astype(float)
        for name in ("face", "mean", "rebuilt-008")
    )
    assert np.abs(first - rebuilt[1]).max() <= 1 < np.abs(first - rebuilt[0]).mean()
    assert run("faces", "export", model, tmp_path / "out")[0] == 1
