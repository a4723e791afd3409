"""Why a match is not "ok": each code is planted, and followed through every interface."""

import csv
import io
import json
import re
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import eigenview
from eigenview.cli.main import main
from eigenview.files import images, table, video
from eigenview.recognition.reasons import REMEDIES, Reason, remedy
from eigenview.reporting import drawing
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import Studio
from tests.test_faces import crop, learn_crops
from tests.test_templates import texture
from tests.toys import POSES, assert_is, learn_toys, shoot, views

EMPTY = Studio().shoot(None)


def clipped(name):
    """A toy that just runs over the left edge of the frame."""
    picture = shoot(name, 52)
    first = np.flatnonzero((np.abs(picture - EMPTY.astype(int)) > 30).any(axis=(0, 2)))[0]
    return picture[:, first + 2 :]


def verdict(model, picture, **options):
    (match,) = model.recognize(picture, **options)
    return match.status, match.reason, match.object


def write(folder, **pictures):
    for name, picture in pictures.items():
        images.write(folder / f"{name}.png", picture)
    return [folder / f"{name}.png" for name in pictures]


def said(err):
    """The reasons whose remedies were printed, in order."""
    return re.findall(rf"^({'|'.join(REMEDIES)}): ", err, re.M)


@pytest.fixture(scope="module")
def people():
    return learn_crops(range(12))


def test_ok_has_no_reason(model):
    assert verdict(model, shoot("duck", 52)) == ("ok", None, "duck")


def test_too_far_and_borderline(model):
    stranger = shoot("truck", 52)
    assert verdict(model, stranger) == ("unknown", "too_far", None)
    tolerance = model.recognize(stranger)[0].normalised_distance / 1.05
    assert verdict(model, stranger, tolerance=tolerance) == ("unknown", "borderline", None)


def test_cut_is_the_reason_whether_or_not_it_is_known(model):
    assert verdict(model, clipped("duck")) == ("cut", "cut", "duck")
    assert verdict(model, clipped("truck")) == ("unknown", "cut", None)


def test_empty(model):
    nothing = np.zeros(EMPTY.shape[:2], bool)
    assert verdict(model, EMPTY, masks=[nothing]) == ("unknown", "empty", None)


def test_wrong_size():
    fixed = learn_toys(["duck"], fixed=True)
    assert verdict(fixed, shoot("duck", 33, zoom=0.35)) == ("unknown", "wrong_size", None)


def test_look_alike(model):
    pictures, labels = views(["duck"], range(5, 360, 15))
    twins = model.add(pictures, objects="twin", parameters=labels["parameters"])
    assert verdict(twins, shoot("duck", 62.5)) == ("ambiguous", "look_alike", None)


def test_pose_unsure_and_its_remedy():
    pawn = learn_toys(["pawn"], symmetry={"pawn": "none"})
    assert verdict(pawn, shoot("pawn", 52)) == ("ambiguous", "pose_unsure", "pawn")
    assert verdict(pawn.symmetric({"pawn": "round"}), shoot("pawn", 52)) == ("ok", None, "pawn")


def test_past_arc_and_its_remedy():
    arc, beyond = learn_toys(["duck"], range(0, 181, 15)), shoot("duck", 185)
    assert verdict(arc, beyond) == ("ambiguous", "past_arc", "duck")
    pictures, labels = views(["duck"], range(195, 360, 15))
    assert_is(arc.add(pictures, **labels, repeated="extend").recognize(beyond), "duck", 185)


def test_no_backdrop(model):
    desk, duck = np.atleast_3d(texture((180, 240), 1)) * np.ones(3, np.uint8), shoot("duck", 52)
    on_desk = np.where(np.abs(duck - EMPTY.astype(int)).max(axis=2, keepdims=True) > 20, duck, desk)
    assert [match.object for match in model.recognize(on_desk)] == ["duck"]
    unsearched = model.recognize(on_desk, search=False)
    assert {(m.status, m.reason) for m in unsearched} == {("unknown", "no_backdrop")}


def test_differs(model):
    stained = shoot("house", 52).copy()
    x, y, width, height = model.recognize(stained)[0].box
    stained[y + height // 2 :, x + width // 3 :][:22, :22] = 40, 200, 60
    assert verdict(model, stained) == ("unknown", "differs", None)


def test_camera_height_and_its_remedy(model):
    higher = shoot("house", 52, elevation=38)
    assert verdict(model, higher) == ("unknown", "camera_height", None)
    pictures, labels = views(["house"], POSES, elevation=38)
    both = model.add(pictures, **labels, repeated="stance")
    assert_is(both.recognize(higher), "house", 52)
    assert_is(both.recognize(shoot("house", 52)), "house", 52)


def test_faces(people, run, tmp_path):
    people.save(tmp_path / "people")
    paths = write(tmp_path, wall=texture((120, 120), 1), stranger=crop(40), known=crop(3, 9))
    _, out, err = run("faces", "recognize", tmp_path / "people", *paths, "--csv")
    wall, stranger, known = (row["reason"] for row in csv.DictReader(out.splitlines()))
    assert (wall, known) == ("not_a_face", "")
    assert said(err) == [wall, stranger]
    assert "person" in err
    assert not re.search("object|--occlusion|--search", err)


def test_the_remedies_for_faces_can_be_followed(people):
    more = people.add([crop(3, 9), crop(40)], objects=["p3", "p40"], repeated="extend")
    assert verdict(more, crop(40)) == ("ok", None, "p40")
    pairs = [(person, shot) for person in range(12) for shot in range(5, 9)]
    names = [f"p{person}" for person, _ in pairs]
    assert eigenview.tune(people, [crop(*pair) for pair in pairs], objects=names).after.misses < 0.2


@pytest.mark.parametrize("reason", get_args(Reason))
def test_a_remedy_names_what_exists(reason, model, people, run):
    def options(command):
        status, out, _ = run(command, "--help")
        assert status == 0
        assert f"eigenview {command}" in out
        return set(re.findall(r"--[a-z-]+", out))

    for settings in (model.settings, model.settings.but(cropped=True), people.settings):
        text = remedy(reason, settings)
        for command, rest in re.findall(r"`eigenview (\w+)(.*?)`", text):
            assert set(re.findall(r"--[a-z-]+", rest)) <= options(command)
        bare = set(re.findall(r"--[a-z-]+", re.sub("`.*?`", "", text)))
        assert bare <= options("recognize") & options("evaluate")
        assert not (settings.cropped and "--search" in text)
        assert not (settings.faces and bare & {"--search", "--occlusion"})


def test_the_manual_lists_every_reason():
    page = (Path(__file__).parent.parent / "docs" / "recognising.md").read_text("utf-8")
    listed = re.findall(r'^\| `"(\w+)"`', page.partition("| `reason`, ")[2], re.M)
    assert sorted(listed) == sorted(get_args(Reason))


@pytest.fixture
def mixed(tmp_path):
    far, cut = shoot("truck", 52), clipped("duck")
    return write(tmp_path, a=far, b=shoot("duck", 52), c=cut, d=far, e=EMPTY, f=cut)


def test_each_format_has_the_reason_and_each_remedy_is_said_once(run, model_file, mixed):
    expected = ["too_far", None, "cut", "too_far", None, "cut"]
    outs = {}
    for form in ("--json", "--csv", "--track"):
        status, outs[form], err = run("recognize", model_file, *mixed, form)
        assert (status, said(err)) == (0, ["too_far", "cut"])
        assert REMEDIES["cut"] in err
        assert REMEDIES["cut"] not in outs[form]
    lines = map(json.loads, outs["--json"].splitlines())
    assert [each["matches"][0]["reason"] if each["matches"] else None for each in lines] == expected
    rows = outs["--track"].splitlines()
    assert [row[rows[0].index("note") :].split(",")[0] or None for row in rows[2:]] == expected
    assert [row["reason"] or None for row in csv.DictReader(outs["--csv"].splitlines())] == expected


def test_the_reason_follows_the_error_in_every_kind_of_row(run, model_file, mixed):
    out = run("recognize", model_file, mixed[0], mixed[4], "absent.png", "--csv")[1]
    header, unknown, empty, failed = csv.reader(out.splitlines())
    assert {len(header)} == set(map(len, (unknown, empty, failed)))
    own = slice(at := header.index("error"), at + 2)
    assert [header[own], unknown[own], empty[own]] == [
        ["error", "reason"],
        ["", "too_far"],
        [""] * 2,
    ]
    assert ("absent.png" in failed[at], failed[at + 1]) == (True, "")


def test_nothing_is_said_where_all_is_well(run, model_file, mixed):
    assert run("recognize", model_file, mixed[1], mixed[4])[2] == ""


@pytest.mark.parametrize(("terminal", "rows_before"), [(False, 1), (True, 20)])
def test_a_film_does_not_flood(model_file, tmp_path, monkeypatch, terminal, rows_before):
    with video.writing(tmp_path / "truck.webm", 10) as add_frame:
        for pose in range(40, 60):
            add_frame(shoot("truck", pose))
    both = io.TextIOWrapper(io.BytesIO(), write_through=True)
    monkeypatch.setattr(both, "isatty", lambda: terminal)
    monkeypatch.setattr(sys, "stdout", both)
    monkeypatch.setattr(sys, "stderr", both)
    assert main(["recognize", str(model_file), str(tmp_path / "truck.webm")]) == 0
    text = both.buffer.getvalue().decode()
    assert (said(text), text.count("too_far, ")) == (["too_far"], 20)
    assert text.partition("too_far: ")[0].count("too_far, ") == rows_before


def test_ctrl_c_on_a_terminal_still_gives_the_remedy(run, model_file, mixed, monkeypatch, capsys):
    def interrupted(results):
        yield next(results)
        raise KeyboardInterrupt

    monkeypatch.setattr("eigenview.cli.recognising.until_interrupted", interrupted)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with pytest.raises(SystemExit, match="130"):
        run("recognize", model_file, *mixed)
    assert said(capsys.readouterr().err) == ["too_far"]


def test_requests(run, model_file, mixed, monkeypatch):
    lines = "".join(f"{path}\n" for path in mixed).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    _, out, err = run("recognize", model_file, "-")
    assert json.loads(out.splitlines()[0])["matches"][0]["reason"] == "too_far"
    assert said(err) == ["too_far", "cut"]


def test_evaluate_counts_the_reasons_of_known_views(run, model_file, mixed, tmp_path):
    names = ["duck", "duck", "duck", "truck", "duck", "duck"]  # the second truck is a stranger
    rows = [(path.name, name) for path, name in zip(mixed, names, strict=True)]
    table.write(tmp_path / "test.csv", [("file", "object"), *rows])
    command = "evaluate", model_file, tmp_path / "test.csv"
    reasons = json.loads(run(*command, "--json")[1])["reasons"]
    assert list(reasons.items()) == [("cut", 2), ("too_far", 1), ("empty", 1)]
    _, out, err = run(*command)
    assert re.search(r"^cut +2\ntoo_far +1\nempty +1$", out, re.M)
    assert said(err) == ["cut"]
    column = [row["reason"] for row in csv.DictReader(run(*command, "--csv")[1].splitlines())]
    assert column == ["too_far", "", "cut", "too_far", "", "cut"]


def test_evaluate_says_nothing_where_all_is_well(run, model_file, folder):
    _, out, err = run("evaluate", model_file, folder)
    assert ("because" in out, said(err)) == (False, [])


def test_cards_and_pictures(model, monkeypatch):
    labels = []
    monkeypatch.setattr(drawing, "write_text", lambda _, text, *rest: labels.append(text))
    pictures = shoot("truck", 52), clipped("duck"), Studio().shoot(TOYS["duck"], 52)
    for picture in pictures:
        eigenview.draw(picture, model.recognize(picture))
    assert [re.sub(r"[\d.]+", "N", each) for each in labels] == [
        "unknown (too_far)",
        "duck N cut",
        "duck N",
    ]
    far, _, good = (model.recognize(each)[0]._repr_html_() for each in pictures)
    assert ("too_far" in far, "reason" in good) == (True, False)
    title = eigenview.figures.explain(model, pictures[0]).get_suptitle()
    assert title.startswith("unknown (too_far): nearest is")
