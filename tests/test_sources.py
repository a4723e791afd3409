import itertools
import shutil

import numpy as np
import pytest

import eigenview
from eigenview.files import container, images
from eigenview.sources import limits
from eigenview.sources.gather import gather, reading_of
from eigenview.sources.views import View
from tests.toys import LEARNED, POSES, around, assert_is, saved, shoot, views


def understood(source, pattern=None, numbers=None, axes=None):
    found = gather(source, reading_of(pattern, numbers, None, axes))
    return [(view.object, view.parameters or view.frame) for view in found.views]


def named(folder, names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).touch()
    return folder


def film_strip(folder, poses, name="duck"):
    for frame, pose in enumerate(poses, 1):
        images.write(folder / name / f"IMG_{frame:04}.png", shoot(name, pose))
    return folder


CLEAN = "file,object,pose\na/1.png,007,12.5\na/2.png,NA,-3\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "File;Object;Pose\na\\1.png;007;12,5\na\\2.png;NA;-3\n",
        "sep=;\nParts, 2027;;\n;;\n FILE ; object ; Pose (deg)\n"
        "a/1.png;007;12,5°\n;;\na/2.png;NA;\u22123\n\n",
        'file,object,pose,light,,\n"a/1.png","007","12,5",,,\na/2.png, NA, -3e0\n',
        "pose\tnote\tobject\tfile\n12.5\tx\t007\ta/1.png\n-3\t\tNA\ta/2.png",
    ],
)
def test_manifests_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    assert understood(tmp_path / "m.csv") == [("007", {"pose": 12.5}), ("NA", {"pose": -3})]
    assert (
        gather(tmp_path / "m.csv", reading_of(*[None] * 4)).views[0].image
        == tmp_path / "a" / "1.png"
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no header row"),
        (b"file,object\n", "no rows"),
        (CLEAN.replace("-3", "ten").encode(), "m.csv, row 3: pose is 'ten'"),
        (CLEAN.replace("-3", "nan").encode(), "row 3"),
        (CLEAN.replace("-3", "3,5").encode(), "row 3 has more cells"),
        (CLEAN.replace("-3", '"1,234"').encode(), "ambiguous"),
        (CLEAN.replace("NA", "").encode(), "row 3: object is empty"),
        (CLEAN.replace("NA,-3", "007,").encode(), "row 3: no pose"),
        (CLEAN.replace("2.png,NA", "1.png,007").encode(), "row 3: 1.png is labelled otherwise"),
        (b"file,object,pose,Pose\n", "two columns"),
        (b"file,object,pose,light,pan,tilt\na,b,1,2,3,4", "4 axes"),
        (CLEAN.replace("NA", "é").encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_bad_manifests(tmp_path, refused, content, words):
    (tmp_path / "m.csv").write_bytes(content)
    with refused(words):
        understood(tmp_path / "m.csv")


def test_other_columns_are_axes_only_if_named(tmp_path):
    (tmp_path / "m.csv").write_text("file,object,Zoom\n1.png,a,2\n")
    assert understood(tmp_path / "m.csv") == [("a", None)]
    assert understood(tmp_path / "m.csv", axes=["zoom"]) == [("a", {"zoom": 2})]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            ["obj7__0.png", "obj7__120.PNG", "obj7__240.png"],
            [("obj7", {"pose": p}) for p in (0, 120, 240)],
        ),
        (["mug-0.jpg", "mug-180.jpg"], [("mug", {"pose": 0}), ("mug", {"pose": 180})]),
        (["m_-120.png", "m_0.png", "m_120.png"], [("m", {"pose": p}) for p in (0, 120, -120)]),
        (["cafe\u0301 杯/v2_1.png", "cafe\u0301 杯/v2_2.png"], [("café 杯", 1), ("café 杯", 2)]),
        (["a (1).png", "a (2).png"], [("a", 1), ("a", 2)]),
        (["bolt.png", "nut.png", "Thumbs.db", "._nut.png"], [("bolt", None), ("nut", None)]),
    ],
)
def test_folders(tmp_path, names, expected):
    assert understood(named(tmp_path, names)) == expected


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["notes.txt"], "holds no pictures"),
        (["views.csv"], "Give its manifest"),
        ([f"mug_{n}.png" for n in range(0, 181, 10)], "--numbers degrees"),
        ([f"car_light{light}_{n}.png" for light in (-30, 30) for n in range(4)], "--pattern"),
        ([f"car/{n}_{m}.png" for m in (1, 2) for n in range(4)], "--pattern"),
        ([f"car_r{n}_l{m}.png" for m in (1, 2) for n in (0, 180)], "--pattern"),
        (["mug/left/1.png", "mug/right/1.png"], "two folders deep"),
    ],
)
def test_folders_that_need_a_word(tmp_path, refused, names, words):
    with refused(words):
        understood(named(tmp_path, names))


def test_patterns(tmp_path, refused):
    named(tmp_path, ["top/a_b_r120_l-4.5.png", "top/readme.png"])
    expected = {"pose": 120, "light": -4.5}
    assert understood(tmp_path, "{object}_r{pose}_l{light}.png") == [("a_b", expected)]
    assert understood(tmp_path, "{object}/*_r{pose}_l{light}") == [("top", expected)]
    for pattern, words in (
        ("{object}_{size}", "--axis size"),
        ("{object", "brace"),
        ("x{pose}", "No picture"),
    ):
        with refused(words):
            understood(tmp_path, pattern)


@pytest.mark.parametrize("poses", [POSES, range(0, 361, 15), range(0, 420, 15), range(0, 400, 14)])
def test_frames_of_a_turn_get_their_angles(tmp_path, poses):
    learned = eigenview.learn(film_strip(tmp_path, poses))
    angles = [label.parameters["pose"] for label in learned.record.labels]
    assert around(angles, [pose for pose in poses if pose < 360]).max() < 1
    assert any("inferred" in note for note in learned.advice.assumed)
    assert eigenview.evaluate(learned, tmp_path).errors["pose"].mean < 0.1


@pytest.mark.parametrize("name", LEARNED)
@pytest.mark.parametrize("end", [180, 300])
def test_part_of_a_turn_needs_its_span(tmp_path, refused, name, end):
    film_strip(tmp_path, range(0, end + 1, 15), name)
    with refused("--span"):
        eigenview.learn(tmp_path)
    assert_is(eigenview.learn(tmp_path, span=end).recognize(shoot(name, 97)), name, 97)


def test_order_does_not_matter(folder, tmp_path):
    rows = [f"{folder}/{name}__{pose}.png,{name},{pose}" for name in LEARNED for pose in POSES]
    (tmp_path / "m.csv").write_text(
        "\n".join(["file,object,pose", *np.random.default_rng(0).permutation(rows)])
    )
    assert saved(eigenview.learn(tmp_path / "m.csv"), tmp_path) == saved(
        eigenview.learn(folder), tmp_path
    )


def test_every_broken_picture_is_named(folder, tmp_path, refused):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "duck__15.png").write_bytes(b"")
    (copy / "mug__30.png").write_bytes((copy / "mug__30.png").read_bytes()[:500])
    with refused("2 of 72.*duck__15.png.*mug__30.png"):
        eigenview.learn(copy)


def test_blank_views(refused):
    pictures, labels = views(["duck"])
    pictures[3] = pictures[3] * 0
    assert "left out image 3: no object in it" in eigenview.learn(pictures, **labels).advice.assumed
    with refused("Nothing stands out from the backdrop"):
        eigenview.learn([each * 0 for each in pictures], **labels)


def test_bad_arrays_and_lists(folder, refused):
    pictures, _ = views(["duck"], (0, 90))
    for source, options, words in [
        ([], {}, "empty"),
        ("no/such/place", {}, "does not exist"),
        (pictures, {}, "objects="),
        (pictures, {"objects": ["a"]}, "2 images but 1"),
        (pictures, {"objects": "a", "parameters": {"pose": ["x", "y"]}}, "one number a view"),
        (pictures, {"objects": "a", "parameters": {"pose": [0, np.inf]}}, "image 1: pose is inf"),
        ([folder, folder], {}, "comes twice.*--repeated"),
    ]:
        with refused(words):
            eigenview.learn(source, **options)


def test_too_many_views_are_refused_before_any_source_is_read(tmp_path, monkeypatch, refused):
    monkeypatch.setattr(limits, "MOST_VIEWS", 6)
    listing = tmp_path / "m.csv"
    rows = [f"{i}.png,a,{i}\n\nfile,object,pose\n" for i in range(7)]
    listing.write_text("".join(["file,object,pose\n", *rows[:6]]))
    six = named(tmp_path / "six", [f"b/{i}.png" for i in range(6)] + ["b/.7.png", ".git/8.png"])
    (six / "b" / "up").symlink_to(six)
    more = named(tmp_path / "more", [f"c/{word}{i}.png" for word in "xy" for i in range(4)])
    assert [len(understood(each)) for each in (listing, six)] == [6, 6]
    assert len(understood(more, "{object}/x{pose}.png")) == 4
    twice = gather([six, six], reading_of(None, None, None, None), repeated="replace")
    assert len(twice.views) == 6

    monkeypatch.setattr("eigenview.sources.gather._read", None)
    (tmp_path / "long.csv").write_text("".join(["file,object,pose\n", *rows]))
    for source in (tmp_path / "long.csv", more, [listing, six], itertools.repeat("a.png")):
        with refused("over 6 views"):
            eigenview.learn(source)


@pytest.mark.parametrize("name", ["a", 'é"鴨' * 30])
@pytest.mark.parametrize("objects", [1, 12])
def test_the_header_that_labels_need_is_known_beforehand(tmp_path, name, objects):
    random, sizes, bounds = np.random.default_rng(0), [], []
    for count in (1, 2):
        labels = {
            "objects": [f"{name}{i % (objects * count)}" for i in range(48 * count)],
            "parameters": {"pose": random.uniform(0, 360, 48 * count)},
        }
        pictures = [shoot("duck", pose) for pose in labels["parameters"]["pose"]]
        sizes.append(
            int.from_bytes(saved(eigenview.learn(pictures, **labels), tmp_path)[:8], "little")
        )
        found = gather(pictures, reading_of(None, None, None, None), **labels)
        bounds.append(limits.header_bytes(found.views))
    assert 0.7 < (sizes[1] - sizes[0]) / (bounds[1] - bounds[0]) <= 1


def test_the_most_views_fit_in_the_header_and_longer_labels_are_refused(refused):
    axes = dict.fromkeys(("pose", "light", "tilt"), 1.0)
    view = View("", "", "n" * 60, "o" * 40, axes)
    limits.check_labels([view] * limits.MOST_VIEWS)
    with refused("shorter names"):
        eigenview.learn(["gone.png"] * 1000, objects="o" * 100_000)


@pytest.mark.parametrize("limit", ["header", "file"])
def test_a_file_that_could_not_be_opened_is_not_written(tmp_path, monkeypatch, refused, limit):
    container.write(tmp_path / "m", "model", 1, "old", {})
    monkeypatch.setattr(container, "MOST_BYTES", 1 << 30 if limit == "header" else 1000)
    header = '"' * (container.MOST_HEADER_BYTES // 8) if limit == "header" else ""
    with refused("labels take over 100 MB" if limit == "header" else "GB, which is the limit"):
        container.write(tmp_path / "m", "model", 1, header, {"a": np.zeros(1000)})
    assert container.read(tmp_path / "m", "model", 1)[1] == "old"
