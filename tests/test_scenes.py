"""Real backdrops, several objects, and what the user knows of the scene."""

import cv2
import numpy as np
import pytest

import eigenview
from eigenview.files import images
from eigenview.learning.screening import odd_views
from eigenview.reporting.preview import contact_sheet
from eigenview.rig.solids import TOYS, prism, union
from eigenview.rig.studio import Studio
from tests.toys import BACKDROP, POSES, assert_is, learn_toys, shoot, views

WIDE = {"size": (320, 240), "zoom": 0.3}


def silhouette(name, pose, **studio):
    light, dark = (shoot(name, pose, backdrop=(v,) * 3, noise=0, **studio) for v in (255, 0))
    return 1 - (light - dark.astype(float))[:, :, 0] / 255


def overlap(mask, opacity):
    return np.sum(mask & (opacity > 0.5)) / np.sum(mask | (opacity > 0.5))


def pasted(*placed):
    frame = np.full((400, 640, 3), BACKDROP, np.uint8)
    for picture, x, y in placed:
        window = frame[y : y + picture.shape[0], x : x + picture.shape[1]]
        np.maximum(window, picture, out=window)
    return frame


@pytest.mark.parametrize(
    "backdrop", [(0, 0, 0), (128, 128, 128), (240, 238, 230), (40, 60, 170), (40, 150, 60)]
)
def test_any_plain_backdrop_with_vignetting_noise_and_shadow(backdrop):
    def photograph(pose):
        opacity = silhouette("duck", pose, **WIDE)
        shadow = cv2.GaussianBlur(np.roll(opacity, (10, 16), (0, 1)), (0, 0), 5) * (1 - opacity)
        y, x = np.mgrid[-1:1:240j, -1:1:320j]
        light = (1 - 0.35 * shadow) * (1 - 0.15 * (x**2 + y**2))
        return (shoot("duck", pose, backdrop=backdrop, noise=2, **WIDE) * light[:, :, None]).astype(
            np.uint8
        )

    learned = eigenview.learn(
        list(map(photograph, POSES)), objects="duck", parameters={"pose": POSES}
    )
    matches = learned.recognize(photograph(52))
    assert_is(matches, "duck", 52)
    assert overlap(matches[0].mask, silhouette("duck", 52, **WIDE)) > 0.94
    assert learned.recognize(Studio(backdrop=backdrop, noise=4).shoot(None)) == []


@pytest.mark.parametrize("backdrop", [(235, 235, 235), (40, 60, 170)])
def test_another_backdrop_than_the_learned_one(model, backdrop):
    assert_is(model.recognize(shoot("duck", 52, backdrop=backdrop, size=(480, 360))), "duck", 52)


def test_the_crop_is_steady_to_a_fraction_of_a_pixel(model):
    offsets = []
    for seed, shift in enumerate(np.linspace(0, 7, 12)):
        move = np.array([[1, 0, shift], [0, 1, -shift]])
        picture = cv2.warpAffine(
            Studio(noise=2).shoot(TOYS["mug"], 97, 0, seed), move, (240, 180), borderValue=BACKDROP
        )
        offsets.append(np.subtract(model.recognize(picture)[0].position, (shift, -shift)))
    assert np.std(offsets, axis=0).max() < 0.1


@pytest.mark.parametrize(
    ("backdrop", "platter"), [((205, 205, 200), (60, 60, 65)), (BACKDROP, (220, 220, 220))]
)
def test_a_platter_is_not_part_of_the_object(backdrop, platter):
    studio = {"backdrop": backdrop, "platter": platter, **WIDE}
    learned = learn_toys(["duck", "mug"], studio=studio)
    assert any("platter" in note for note in learned.advice.assumed)
    for seen in (studio, studio | {"platter": None}):
        matches = learned.recognize(shoot("duck", 52, **seen))
        assert_is(matches, "duck", 52)
        assert overlap(matches[0].mask, silhouette("duck", 52, **WIDE)) > 0.95
    assert all(each.object is None for each in learned.recognize(Studio(**studio).shoot(None)))


def test_a_base_of_the_objects_own_colour_is_no_platter():
    flange = union(prism(1.2, 0.1, (190, 190, 200)), prism(0.3, 1, (190, 190, 200), 5))
    learned = eigenview.learn(
        [Studio(**WIDE).shoot(flange, pose) for pose in POSES], objects="flange"
    )
    assert not learned.advice.assumed


def test_several_objects_largest_first_and_no_specks(model):
    frame = pasted(
        (shoot("duck", 52), 0, 0),
        (shoot("house", 97, size=(320, 240)), 300, 150),
        (shoot("mug", 200, size=(160, 120)), 165, 30),
    )
    frame[350:353, 40:43] = frame[20, 600] = 255
    matches = model.recognize(frame)
    for match, name, pose in zip(matches, ("house", "duck", "mug"), (97, 52, 200), strict=True):
        assert_is([match], name, pose, 2)


def test_close_objects_are_two_and_a_banded_object_is_one(model):
    (duck,), (mug,) = model.recognize(shoot("duck", 0)), model.recognize(shoot("mug", 180))
    beside = duck.box[0] + duck.box[2] + 12 - mug.box[0]
    matches = model.recognize(pasted((shoot("duck", 0), 0, 0), (shoot("mug", 180), beside, 0)))
    assert {each.object for each in matches} == {"duck", "mug"}

    def banded(pose):
        picture = shoot("mug", pose).copy()
        picture[84:94] = BACKDROP
        return picture

    learned = eigenview.learn(list(map(banded, POSES)), objects="mug", parameters={"pose": POSES})
    assert_is(learned.recognize(banded(97)), "mug", 97)


@pytest.mark.parametrize(("hidden", "status"), [(2, "cut"), (15, "cut"), (45, "unknown")])
def test_an_object_cut_by_the_frame(model, hidden, status):
    x = model.recognize(shoot("house", 97))[0].box[0]
    (match,) = model.recognize(shoot("house", 97)[:, x + hidden :])
    assert (match.status, match.reason) == (status, "cut")
    assert match.object in ("house", None)


def test_a_thin_rod_has_a_stable_crop():
    def rod(angle):
        fine = np.zeros((1920, 2560), np.uint8)
        end = np.array([np.cos(np.radians(angle)), -np.sin(np.radians(angle))]) * 600
        cv2.line(
            fine, *(np.rint((1280, 960) + s * end).astype(int).tolist() for s in (1, -1)), 200, 10
        )
        return cv2.resize(fine, (640, 480), interpolation=cv2.INTER_AREA)

    learned = eigenview.learn([rod(30)], objects="rod", rotations=True)
    for angle in (0, 47, 90):
        (match,) = learned.recognize(rod(angle))
        assert (match.object, match.scale) == ("rod", pytest.approx(1, abs=0.01))


def test_clutter_with_a_background_a_mask_an_alpha_channel_or_a_roi(model):
    noise = np.random.default_rng(0).integers(0, 256, (9, 12, 3), dtype=np.uint8)
    clutter, opacity = cv2.resize(noise // 3, (240, 180)), silhouette("duck", 52)
    duck = shoot("duck", 52, backdrop=(0, 0, 0))
    picture = np.clip(duck + clutter * (1 - opacity[:, :, None]), 0, 255).astype(np.uint8)
    assert_is(model.recognize(picture, background=clutter), "duck", 52)
    assert_is(model.recognize((picture * 0.7).astype(np.uint8), background=clutter), "duck", 52)
    assert model.recognize(clutter, background=clutter) == []
    for mask in (opacity, opacity > 0.5, (opacity > 0.5).astype(np.uint8)):
        assert_is(model.recognize(picture, mask=mask), "duck", 52)
    assert_is(model.recognize(np.dstack([picture, (opacity * 255).astype(np.uint8)])), "duck", 52)

    frame = pasted((shoot("duck", 52), 0, 0), (shoot("mug", 97), 300, 150))
    matches = model.recognize(frame, roi=(300, 150, 240, 180))
    assert_is(matches, "mug", 97)
    assert overlap(matches[0].mask[150:330, 300:540], silhouette("mug", 97)) > 0.95
    assert matches[0].box[0] == model.recognize(shoot("mug", 97))[0].box[0] + 300


def test_masks_in_a_manifest(tmp_path):
    rows = ["file,object,pose,mask"]
    for pose in POSES:
        picture = shoot("duck", pose).copy()
        picture[:, :50] = 255  # larger than the duck
        images.write(tmp_path / f"{pose}.png", picture)
        images.write(tmp_path / f"m{pose}.png", (silhouette("duck", pose) * 255).astype(np.uint8))
        rows.append(f"{pose}.png,duck,{pose},m{pose}.png")
    (tmp_path / "m.csv").write_text("\n".join(rows))
    learned = eigenview.learn(tmp_path / "m.csv")
    assert_is(learned.recognize(shoot("duck", 52)), "duck", 52)
    assert eigenview.evaluate(learned, tmp_path / "m.csv").named == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"background": np.zeros((5, 5))}, "background is 5 x 5"),
        ({"mask": np.ones((5, 6))}, "mask is 6 x 5"),
        ({"roi": (200, 0, 100, 100)}, "past its edge"),
        ({"roi": (0, 0, 0, 5)}, "x, y, width, height"),
        ({"roi": (0, 0, np.inf, 5)}, "x, y, width, height"),
        ({"search": True, "scales": ("a", "b")}, "scales is"),
    ],
)
def test_bad_scenes(model, refused, options, words):
    with refused(words):
        model.recognize(shoot("duck", 52), **options)


def test_the_preview_marks_the_odd_view(model):
    pictures, labels = views(["duck"])
    pictures[5] = shoot("truck", 0)
    learned = eigenview.learn(pictures, **labels, screen=False)
    odd = odd_views(learned.record, cropped=False)
    assert (list(odd), odd_views(model.record, cropped=False)) == ([5], {})
    changed = np.argwhere(contact_sheet(learned, odd) != contact_sheet(learned, {}))
    assert set(changed[:, 1] // 130) == {5}


def test_drawing_marks_the_outline_and_leaves_the_picture(model):
    picture = shoot("duck", 52, **WIDE)
    (match,) = model.recognize(picture)
    changed = np.any(eigenview.draw(picture, [match]) != picture, axis=2)
    inside = cv2.erode(match.mask.view(np.uint8), np.ones((3, 3))) > 0
    assert changed[match.mask & ~inside].mean() > 0.9
    assert changed.mean() < 0.1
