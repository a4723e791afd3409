"""Learning where there is no plain backdrop."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import cv2
import numpy as np
import pytest

import eigenview
from benchmarks.scenes import write_film
from eigenview.files import images
from tests.rooms import POSES, SIZE, in_room, learn_in_room, room_views, true_mask
from tests.toys import assert_is, saved, shoot


@pytest.fixture(scope="module")
def toys():
    return learn_in_room(["duck", "house", "mug"])


def overlaps(model, name):
    """Of each learned outline with the true one."""
    shares = []
    for label, crop in zip(model.record.labels, model.record.crops, strict=True):
        (left, top, width, height), found = crop.box, np.zeros(SIZE[::-1], bool)
        found[top : top + height, left : left + width] = crop.matte()[:, :, 0]
        true = true_mask(name, label.parameters["pose"])
        shares.append((found & true).sum() / (found | true).sum())
    return np.array(shares)


@pytest.mark.parametrize("how", [{}, {"room": 1, "platter": None}], ids=["platter", "none"])
@pytest.mark.parametrize("name", ["duck", "house", "mug", "bottle"])
def test_the_outlines_are_the_object(name, how):
    shares = overlaps(learn_in_room([name], **how), name)
    assert len(shares) == len(POSES) and shares.min() > 0.9


@pytest.mark.parametrize(("name", "step"), [("mug", 30), ("mug", 60), ("bottle", 45)])
@pytest.mark.parametrize("how", [{}, {"room": 2, "platter": None}], ids=["platter", "none"])
def test_a_plain_body_is_kept_between_sparse_views(name, step, how):
    assert overlaps(learn_in_room([name], range(0, 360, step), **how), name).min() > 0.9


@pytest.mark.parametrize("count", [1, 8])
@pytest.mark.parametrize("kind", ["slope", "mottled"])
def test_an_object_that_stands_clear_of_an_uneven_backdrop_needs_no_room(kind, count):
    mottle = cv2.GaussianBlur(np.random.default_rng(0).normal(size=SIZE[::-1]), (0, 0), 10)
    levels = {"slope": np.linspace(60, 180, SIZE[0]), "mottled": 120 + 15 * mottle / mottle.std()}

    def picture(pose, shift=0):
        toy, mask = (np.roll(f("duck", pose), shift, 1) for f in (in_room, true_mask))
        return np.where(mask[:, :, None], toy, levels[kind][..., None]).astype(np.uint8)

    poses = range(0, 45 * count, 45)
    learned = eigenview.learn(list(map(picture, poses)), objects="duck", parameters={"pose": poses})
    assert learned.record.rooms == []
    assert learned.recognize(picture(0, shift=-40))[0].object == "duck"


def test_a_box_in_a_remembered_room(toys):
    picture = in_room("duck", 52)
    x, y, width, height = cv2.boundingRect(true_mask("duck", 52).astype(np.uint8))
    boxes = [(x, y, width, height), (5, 5, 40, 40), (x - 20, y - 20, width + 40, height + 40)]
    tight, elsewhere, loose = toys.recognize(picture, boxes=boxes)
    assert_is([tight], "duck", 52)
    assert elsewhere.object is None and loose == tight


def test_a_platter_with_a_grain_is_left_out_unless_it_is_wanted():
    assert overlaps(learn_in_room(["house on wood"], platter=None), "house").min() > 0.9
    for room in (0, 1):
        kept = learn_in_room(["house on wood"], options={"platter": False}, platter=None, room=room)
        assert overlaps(kept, "house").max() < 0.7


def test_a_bystander_and_a_passing_hand_are_not_the_object():
    pictures, labels = room_views(["duck"])
    for i, picture in enumerate(pictures):
        cv2.circle(picture, (225 - 9 * (i % 3), 10 + 7 * (i % 4)), 28, (200, 150, 120), cv2.FILLED)
    pictures[0][:45, 60:130] = (210, 160, 130)
    assert np.median(overlaps(eigenview.learn(pictures, **labels), "duck")) > 0.93


@pytest.mark.parametrize("thing", [np.s_[150:], np.s_[12:120, 8:58]], ids=["desk", "poster"])
def test_one_still_thing_on_a_plain_wall_is_not_the_object(thing):
    pictures = [shoot("duck", pose, zoom=0.3).copy() for pose in POSES]
    for picture, pose in zip(pictures, POSES, strict=True):
        picture[thing][~true_mask("duck", pose)[thing]] += np.uint8([70, 50, 30])
    learned = eigenview.learn(pictures, objects="duck", parameters={"pose": POSES})
    assert overlaps(learned, "duck").min() > 0.9


def test_objects_in_one_room_are_told_apart(toys, monkeypatch):
    for most_tried in (4, 1):
        monkeypatch.setattr("eigenview.recognition.remembered._MOST_TRIED", most_tried)
        for name in toys.objects:
            for pose in (52, 187, 293):
                assert_is(toys.recognize(in_room(name, pose)), name, pose, 2.5)
    assert "remembers" in next(iter(toys.advice.assumed))


def test_the_empty_room_and_a_stranger_get_no_name(toys):
    assert learn_in_room(["duck"]).recognize(in_room(None, 0)) == []
    assert [match.object for match in toys.recognize(in_room(None, 0))] in ([], [None])
    assert [match.object for match in toys.recognize(in_room("truck", 40))] == [None]


def test_the_room_at_another_size_and_exposure(toys):
    picture = in_room("house", 52)
    assert_is(toys.recognize(cv2.resize(picture, (480, 360))), "house", 52)
    assert_is(toys.recognize((0.7 * picture).astype(np.uint8)), "house", 52)


def test_other_pictures_go_the_usual_way(toys, monkeypatch):
    monkeypatch.delattr("eigenview.recognition.remembered.marked")
    assert_is(toys.recognize(shoot("duck", 52, zoom=0.3)), "duck", 52)
    elsewhere = in_room("duck", 52, room=1)
    assert not any(match.object for match in toys.recognize(elsewhere, search=False))
    assert [match.object for match in toys.recognize(elsewhere)] == ["duck"]
    masked = toys.recognize(in_room("duck", 52), mask=true_mask("duck", 52))
    assert_is(masked, "duck", 52)


def test_a_roi_when_learning_or_recognising(toys):
    roi, picture = (30, 20, 190, 150), in_room("duck", 52)
    within, (whole,) = learn_in_room(["duck"], options={"roi": roi}), toys.recognize(picture)
    assert overlaps(within, "duck").min() > 0.9
    for model, options in ((toys, {"roi": roi}), (within, {"roi": roi}), (within, {})):
        assert_is(matches := model.recognize(picture, **options), "duck", 52)
        assert matches[0].box == pytest.approx(whole.box, abs=2)


def test_in_grey():
    learned = learn_in_room(["duck"], options={"colour": False})
    assert np.median(overlaps(learned, "duck")) > 0.8
    assert_is(learned.recognize(in_room("duck", 52)), "duck", 52, 3)


def test_each_light_has_its_own_room():
    def lit(picture, light):
        return (picture * np.linspace(1, 1 - light / 100, SIZE[0])[:, None]).astype(np.uint8)

    pairs = [(pose, light) for light in (0, 50) for pose in POSES]
    learned = eigenview.learn(
        [lit(in_room("duck", pose), light) for pose, light in pairs],
        objects="duck",
        parameters=dict(zip(("pose", "light"), zip(*pairs, strict=True), strict=True)),
    )
    assert len(set(learned.record.rooms)) == 2
    assert_is(learned.recognize(lit(in_room("duck", 52), 50)), "duck", 52)


def test_rooms_are_added_removed_and_saved(toys, model, tmp_path):
    learn_in_room(["duck", "mug"]).save(tmp_path / "two")
    two = eigenview.load(tmp_path / "two")
    pictures, labels = room_views(["house"])
    grown = two.add(pictures, **labels)
    assert grown.record.crops == toys.record.crops
    for name in grown.objects:
        assert grown.recognize(in_room(name, 97)) == toys.recognize(in_room(name, 97))
    assert saved(grown.remove("house"), tmp_path) == saved(two, tmp_path)

    pictures, labels = room_views(["truck"], room=1)
    for mixed in (two.add(pictures, **labels), model.add(pictures, **labels)):
        copy = pickle.loads(pickle.dumps(mixed))
        assert_is(copy.recognize(in_room("truck", 52, room=1)), "truck", 52)
    assert_is(mixed.recognize(shoot("duck", 52)), "duck", 52)
    assert saved(mixed.remove("truck"), tmp_path) == saved(model, tmp_path)


def test_another_process_cuts_the_same(tmp_path):
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        remote = learn_in_room(["duck"], options={"executor": executor})
    assert saved(remote, tmp_path) == saved(learn_in_room(["duck"]), tmp_path)


def test_a_film_with_a_long_pause(tmp_path):
    angles = [*[0] * 120, *range(0, 470, 5)]
    film = write_film(tmp_path / "duck.mp4", (in_room("duck", angle) for angle in angles))
    learned = eigenview.learn(film)
    assert_is(learned.recognize(in_room("duck", 52)), "duck", 52, 3)
    assert np.median(overlaps(learned, "duck")) > 0.85


def test_a_plain_backdrop_and_the_presets_have_no_room(model):
    assert model.record.rooms == []
    assert learn_in_room(["duck"], options={"method": "nearest", "size": 16}).record.rooms == []


@pytest.mark.parametrize(
    ("cause", "pictures"),
    [
        ("4 pictures or more", lambda: [in_room("duck", 0)]),
        ("nothing turns", lambda: [in_room("duck", i / 10) for i in range(8)]),
        ("camera moves", lambda: [np.roll(in_room("duck", p), p // 2, 1) for p in POSES]),
        ("differ in size", lambda: [in_room("duck", p)[p % 2 :] for p in POSES]),
    ],
)
def test_learning_stops_where_the_object_cannot_be_told(cause, pictures):
    with pytest.raises(eigenview.SurroundingsError, match=cause) as caught:
        eigenview.learn(pictures(), objects="duck")
    for remedy in ("mask", "background", "roi", "boxes", "cropped"):
        assert remedy in str(caught.value)
    assert caught.value.matte.shape == (*caught.value.pixels.shape[:2], 1)


def test_each_remedy_lets_one_picture_be_learned():
    picture, mask = in_room("duck", 0, platter=None), true_mask("duck", 0)
    for remedy in (
        {"mask": mask},
        {"background": in_room(None, 0, platter=None)},
        {"boxes": [cv2.boundingRect(mask.astype(np.uint8))]},
        {"cropped": True},
    ):
        assert eigenview.learn([picture], objects="duck", **remedy).record.rooms == []


def test_an_unreadable_picture_is_named_first(tmp_path, refused):
    for pose in POSES:
        images.write(tmp_path / f"duck__{pose}.png", in_room("duck", pose))
    (tmp_path / "duck__30.png").write_bytes(b"no picture")
    with refused("duck__30.png is not a picture"):
        eigenview.learn(tmp_path)


def test_the_command_shows_what_it_took_for_the_object(run, model_file, tmp_path):
    images.write(tmp_path / "cup.png", in_room("mug", 0))
    (source := tmp_path / "views.csv").write_text("file,object\ncup.png,cup\n")
    output, drawn = tmp_path / "m.eigenview", tmp_path / "m-refused.png"
    for command in (("learn", source), ("add", model_file, source)):
        status, _, err = run(*command, "-o", output)
        assert status == 1 and "not plain" in err and f"{drawn} shows" in err
        assert images.read(drawn).shape == (SIZE[1], 2 * SIZE[0], 3) and not output.exists()
    assert "p.png shows" in run("learn", source, "-o", output, "--preview", tmp_path / "p.png")[2]

    images.write(drawn, in_room("duck", 0))  # a photograph of that name is never replaced
    before = drawn.read_bytes()
    status, _, err = run("learn", source, "-o", output)
    assert (status, drawn.read_bytes()) == (1, before) and "No picture of this was drawn" in err
