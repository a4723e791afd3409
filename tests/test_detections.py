"""Boxes and masks from a detector outside the package."""

import cv2
import numpy as np
import pytest

import eigenview
from eigenview.files import images
from eigenview.rig.solids import TOYS
from tests.test_cell import SMALL_CELL, learn_solids
from tests.test_faces import photograph
from tests.test_robust import behind_a_finger
from tests.test_scenes import silhouette
from tests.test_templates import texture
from tests.toys import BACKDROP, LEARNED, POSES, around, assert_is, learn_toys, shoot

SHOWN = (("mug", 200), ("house", 97), ("truck", 30), ("duck", 52))


def box_of(mask):
    return cv2.boundingRect(mask.astype(np.uint8))


def on(backdrop, name, pose):
    """A toy before any backdrop, and its mask."""
    opacity = silhouette(name, pose)
    picture = shoot(name, pose, backdrop=(0, 0, 0)) + backdrop * (1 - opacity[:, :, None])
    return picture.clip(0, 255).astype(np.uint8), opacity > 0.5


def in_a_row(backdrop=BACKDROP, shown=SHOWN):
    """One frame of some toys, and a stack of their masks."""
    pictures, own = zip(*(on(np.array(backdrop), *each) for each in shown), strict=True)
    masks = [np.hstack([mask & (j == i) for j, mask in enumerate(own)]) for i in range(len(own))]
    return np.hstack(pictures), np.array(masks)


def assert_are(matches, shown, within=1.5):
    assert len(matches) == len(shown)
    for match, (name, pose) in zip(matches, shown, strict=True):
        if name in LEARNED:
            assert_is([match], name, pose, within)
        else:
            assert (match.status, match.object) == ("unknown", None)


@pytest.mark.parametrize("room", [-2, 0, 0.4, 25])
def test_a_match_for_each_box_in_order(model, room):
    frame, masks = in_a_row()
    boxes = np.array([box_of(each) for each in masks]) + room * np.array([-1, -1, 2, 2])
    matches = model.recognize(frame, boxes=boxes)
    assert_are(matches, SHOWN)
    assert_are(
        model.recognize(frame, boxes=boxes[[3, 0, 3]].tolist()), [SHOWN[i] for i in (3, 0, 3)]
    )
    plain = next(each for each in model.recognize(frame) if each.object == "duck")
    assert (matches[3].pose, *matches[3].position) == pytest.approx(
        (plain.pose, *plain.position), abs=0.1
    )
    assert np.sum(matches[3].mask & masks[3]) > 0.96 * np.sum(matches[3].mask | masks[3])


def test_a_box_may_overhang_and_only_the_frame_cuts(model):
    picture = shoot("house", 97)
    x, y, width, height = box_of(silhouette("house", 97) > 0.5)
    for box in ((-50, -40, 400, 300), (-1e6, -1e6, 3e6, 3e6), (x, y, 999, 999)):
        assert_is(model.recognize(picture, boxes=[box]), "house", 97)
    (cut,) = model.recognize(picture[:, x + 15 :], boxes=[(-15, y, width, height)])
    assert cut.status == "cut"


@pytest.mark.parametrize("options", [{}, {"occlusion": True}, {"search": True}, {"cropped": True}])
def test_where_there_is_nothing_the_match_is_unknown(model, options):
    boxes = [(0, 0, 30, 30), (500, 500, 50, 50), (-90, 10, 20, 20), (100, 100, 0, 0)]
    matches = model.recognize(shoot("duck", 52), boxes=boxes, **options)
    matches += model.recognize(shoot("duck", 52), masks=np.zeros((1, 180, 240)), **options)
    assert [(match.status, match.object) for match in matches] == [("unknown", None)] * 5
    assert eigenview.draw(shoot("duck", 52), matches).ndim == 3
    assert model.recognize(shoot("duck", 52), boxes=[], **options) == []
    assert model.recognize(shoot("duck", 52), masks=np.zeros((180, 240), int), **options) == []


def test_boxes_part_objects_that_touch(model):
    (duck, duck_mask), (house, house_mask) = (
        on(np.array(BACKDROP), n, 0) for n in ("duck", "house")
    )
    (x, _, width, _), (start, *_) = box_of(duck_mask), box_of(house_mask)
    frame = np.hstack([duck[:, : x + width], house[:, start:]])
    assert [match.status for match in model.recognize(frame, search=False)] == ["unknown"]
    boxes = [box_of(duck_mask), np.add(box_of(house_mask), (x + width - start, 0, 0, 0))]
    assert_are(model.recognize(frame, boxes=boxes), [("duck", 0), ("house", 0)])


@pytest.mark.parametrize(
    "backdrop",
    [BACKDROP, (235, 235, 235), texture((180, 240, 3), 0, grain=4)],
    ids=["dark", "white", "clutter"],
)
def test_masks_in_every_form_on_any_backdrop(model, backdrop, tmp_path):
    frame, masks = in_a_row(backdrop)
    labels = np.tensordot([3, 4, 200, 255], masks, 1)
    images.write(tmp_path / "labels.png", labels.astype(np.uint8))
    soft = np.array([cv2.GaussianBlur(each * 0.9, (0, 0), 0.7) + 0.02 for each in masks])
    for given in (
        masks,
        list(masks * np.uint8(255)),
        soft[:, None],
        labels * 10**9,
        tmp_path / "labels.png",
    ):
        assert_are(model.recognize(frame, masks=given), SHOWN)
    assert_are(model.recognize(frame, masks=masks[3]), SHOWN[3:])


def test_a_mask_in_pieces_is_one_object(model):
    frame, masks = in_a_row(shown=[("duck", 52), ("duck", 52)])
    assert [match.status for match in model.recognize(frame, masks=[masks.any(axis=0)])] == [
        "unknown"
    ]


def test_they_are_in_the_frames_pixels_with_a_roi(model):
    frame, masks = in_a_row()
    for given in ({"masks": masks[[3, 0]]}, {"boxes": [box_of(masks[3]), box_of(masks[0])]}):
        duck, outside = model.recognize(frame, roi=(700, 5, 250, 170), **given)
        assert_is([duck], "duck", 52)
        assert (duck.box, outside.status) == (pytest.approx(box_of(masks[3]), abs=1), "unknown")


def test_a_box_with_occlusion_or_in_clutter():
    model, box = learn_toys(poses=range(0, 360, 10)), box_of(silhouette("house", 33) > 0.5)
    (hidden,) = model.recognize(behind_a_finger(shoot("house", 33)), boxes=[box], occlusion=True)
    assert (hidden.object, around(hidden.pose, 33) < 3, hidden.visible < 0.95) == (
        "house",
        True,
        True,
    )
    frame, masks = in_a_row(texture((180, 240, 3), 0, grain=4))
    assert_are(model.recognize(frame, boxes=list(map(box_of, masks)), search=True), SHOWN, 3)


def test_many_pictures_each_with_their_own_or_all_with_the_same(model, refused):
    frame, masks = in_a_row()
    boxes, chosen = np.array([box_of(each) for each in masks]), [[0, 1], [], [3]]
    for own in ({"boxes": [boxes[i] for i in chosen]}, {"masks": (masks[i] for i in chosen)}):
        for matches, which in zip(model.recognize_many([frame] * 3, **own), chosen, strict=True):
            assert_are(matches, [SHOWN[i] for i in which])
    labels = np.tensordot([1, 2, 3, 4], masks, 1)
    for call, shared in (
        (model.recognize_many, {"boxes": boxes}),
        (model.track, {"masks": labels}),
    ):
        first, second = call([frame] * 2, **shared)
        assert_are(first + second, SHOWN * 2)
    with refused("boxes for only 1 picture"):
        list(model.recognize_many([frame] * 2, boxes=[boxes]))
    with refused("boxes for more pictures"):
        list(model.recognize_many([frame], boxes=[boxes, boxes]))


@pytest.mark.parametrize("kind", ["boxes", "masks", "cropped boxes"])
def test_learning_the_object_that_is_pointed_out(kind):
    """The largest thing in each picture is another."""
    name, *_ = reversed(kind.split())

    def pictures(poses):
        rows = [in_a_row(shown=[("house", 0), ("mug", pose)]) for pose in poses]
        marks = [masks[1] if name == "masks" else box_of(masks[1]) for _, masks in rows]
        return {
            "source": [frame for frame, _ in rows],
            "objects": "mug",
            "parameters": {"pose": poses},
            name: marks,
        }

    model = eigenview.learn(**pictures(POSES), cropped="cropped" in kind)
    scores = eigenview.evaluate(model, **pictures([4, 97, 200]))
    assert (scores.statuses, scores.errors["pose"].mean < 1.5) == ({"ok": 3}, True)
    frame, masks = in_a_row(shown=[("mug", 97), ("house", 0)])
    mug, house = model.recognize(frame, **{name: masks if name == "masks" else map(box_of, masks)})
    assert (mug.status, around(mug.pose, 97) < 2, house.status) == ("ok", True, "unknown")


def test_learning_with_boxes_leaves_a_platter_out():
    studio = {"backdrop": (205, 205, 200), "platter": (60, 60, 65), "size": (320, 240), "zoom": 0.3}

    def box(pose):
        return box_of(silhouette("duck", pose, size=(320, 240), zoom=0.3) > 0.5)

    model = learn_toys(["duck"], studio=studio, boxes=map(box, POSES))
    assert_is(model.recognize(shoot("duck", 52, **studio), boxes=[box(52)]), "duck", 52)
    assert_is(model.recognize(shoot("duck", 52, **studio | {"platter": None})), "duck", 52)


@pytest.mark.parametrize("kind", ["boxes", "masks"])
def test_a_fixed_or_calibrated_camera(kind):
    corners = np.array([(-2, -2), (2, -2), (2, 2), (-2, 1.5)])
    fixed = learn_solids({"house": TOYS["house"]}, SMALL_CELL, fixed=True)
    calibrated = eigenview.calibrate(
        fixed, points=np.hstack([SMALL_CELL.pixels(corners), 50 * corners])
    )
    for model, at in ((fixed, (0, 0)), (calibrated, (1.5, -0.5))):
        for scale, status in ((1, "ok"), (1.2, "unknown")):
            picture = SMALL_CELL.shoot(TOYS["house"].stretched((scale,) * 3), 77, at=at)
            (plain,) = model.recognize(picture)
            (match,) = model.recognize(
                picture, **{kind: [plain.box if kind == "boxes" else plain.mask]}
            )
            assert match.status == plain.status == status
            assert (match.pose, *match.position) == pytest.approx(
                (plain.pose, *plain.position), abs=1
            )
    assert match.place == pytest.approx(plain.place, abs=1)


def test_boxes_of_faces():
    def boxed(person, x):
        return photograph((person, x, 150, 1, 0))[0], (x - 60, 90, 120, 120)

    pictures, boxes = zip(
        *(boxed(person, x) for person in range(3) for x in (200, 201, 202)), strict=True
    )
    people = eigenview.faces.learn(pictures, objects=np.repeat(["a", "b", "c"], 3), boxes=boxes)
    group = photograph((2, 130, 150, 1, 0), (1, 380, 150, 1, 0))[0]
    matches = people.recognize(
        group, boxes=[(322, 88, 118, 122), (900, 0, 9, 9), (70, 90, 120, 120)]
    )
    assert [match.object for match in matches] == ["b", None, "c"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"boxes": (1, 2, 3, 4)}, "a list with"),
        ({"boxes": [(1, 2, 3)]}, "a list with"),
        ({"boxes": [(50, 50, -3, 9)]}, "a list with"),
        ({"boxes": [(np.nan, 0, 9, 9)]}, "a list with"),
        ({"boxes": 4}, "are lists"),
        ({"boxes": np.ones((10_001, 4))}, "limit"),
        ({"boxes": [], "masks": []}, "not both"),
        ({"masks": np.ones((2, 5, 6))}, "mask is 6 x 5"),
        ({"masks": np.full((180, 240), 0.5)}, "whole number"),
    ],
)
def test_bad_boxes_and_masks(model, refused, options, words):
    with refused(words):
        model.recognize(shoot("duck", 52), **options)


def test_learning_needs_one_for_each_picture(folder, refused):
    with refused("24 images but 1 boxes"):
        learn_toys(["duck"], boxes=[(0, 0, 9, 9)])
    with refused("not with folders"):
        eigenview.learn(folder, boxes=[(0, 0, 9, 9)] * 72)
