"""Inspection, on planted defects."""

import csv
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest

import eigenview
from benchmarks import inspection
from eigenview.files import images, table
from eigenview.inspection.tiles import STRIDE, TILE, nearest_tiles, strips
from eigenview.rig.backlight import PARTS, Backlight, Placed
from eigenview.rig.solids import TOYS
from eigenview.rig.studio import Studio
from tests.flat_parts import (
    CAMERA,
    FAULTS,
    PLATE,
    anywhere,
    calibrated,
    cell,
    holds,
    learn_parts,
)
from tests.toys import around, has_deep, learn_toys, shoot

NOTCHED = CAMERA.shoot([Placed(FAULTS["notch"][0], 10, 5, 70)], 1)


@pytest.mark.parametrize(("channels", "reach"), [(1, 0), (3, 1), (1, 2)])
def test_tiles_match_a_brute_force_loop(channels, reach):
    random = np.random.default_rng(reach)
    seen, *views = random.integers(0, 256, (4, 16, 24, channels), np.uint8)
    counted = 255 * (random.random((16, 24)) < 0.7).astype(np.uint8)
    counted[:TILE, :TILE] = 0
    stack, proposed = np.array([strips(v, reach) for v in views]), np.arange(3, dtype=np.int32)
    exact = np.zeros((3, 5), np.float32)
    found, _ = nearest_tiles(seen, counted, stack, proposed[None, None], 3, exact)
    padded = np.pad(np.array(views, float), [(0,), (reach,), (reach,), (0,)], "edge")
    for row, column in np.ndindex(3, 5):
        y, x, costs = row * STRIDE, column * STRIDE, []
        tile = np.s_[y : y + TILE, x : x + TILE]
        for view, dy, dx in np.ndindex(3, 2 * reach + 1, 2 * reach + 1):
            misses = (seen[tile] - padded[view, dy:, dx:][tile]) * (counted[tile][..., None] > 0)
            costs.append(np.mean(misses**2) - 0.9 * np.mean(misses) ** 2)
        assert found[row, column]["residual"] == pytest.approx(min(costs) ** 0.5, rel=1e-4)
    assert found[0, 0]["number"] == -1


@pytest.mark.parametrize("name", PARTS)
def test_good_parts_are_ok_under_any_exposure(name):
    for seed, gain in enumerate((1, 0.6, 1.08, 0.85)):
        picture = CAMERA.shoot([anywhere(PARTS[name], seed)], seed + 1)
        (match,) = cell().recognize((gain * picture).clip(0, 255).astype(np.uint8))
        assert (match.status, match.object, match.defects) == ("ok", name, [])
        assert 0 < match.anomaly < 0.7
        assert match.anomaly_map.max() == pytest.approx(match.anomaly)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_defect_is_found_where_it_is(fault):
    part, name, where = FAULTS[fault]
    for seed in range(4):
        placed = anywhere(part, seed)
        (match,) = cell().recognize(CAMERA.shoot([placed], seed + 1))
        assert (match.status, match.reason, match.object) == ("defective", "defective", name)
        (defect,), truth = match.defects, CAMERA.on_part(placed, where)
        assert holds(defect.box, truth) and max(defect.box[2:]) < 30
        assert (defect.score, defect.area_mm2) == (match.anomaly, None)
        assert around(match.parameters["rotation"], placed.rotation) < 3
        scores = match.anomaly_map
        assert scores.shape == (300, 400)
        assert holds(defect.box, np.unravel_index(scores.argmax(), scores.shape)[::-1])


def test_another_part_is_unknown_and_not_a_defective_one():
    for part in (PLATE.flipped(), PARTS["bracket"].flipped(), PARTS["nut"]):
        (match,) = cell().remove("nut").recognize(CAMERA.shoot([anywhere(part, 0)], 1))
        assert (match.status, match.object) == ("unknown", None)


def test_a_defect_has_its_area_in_millimetres():
    (match,) = calibrated().recognize(CAMERA.shoot([anywhere(FAULTS["hole"][0], 3)], 1))
    assert match.defects[0].area_mm2 == pytest.approx(np.pi * 1.5**2, rel=0.25)
    assert match.defects[0].area == pytest.approx(np.pi * 5**2, rel=0.25)


@pytest.mark.parametrize(
    ("least", "count"), [(None, 2), (3, 2), ("8px", 1), ("2,4 mm", 1), (14, 0), ("4.2MM", 0)]
)
def test_defects_under_the_stated_size_do_not_count(least, count):
    part = FAULTS["hole"][0].with_hole(0.6, -2, -4)  # 3 mm across, and 1.2 mm
    (match,) = calibrated().recognize(CAMERA.shoot([anywhere(part, 5)], 1), min_defect=least)
    assert (len(match.defects), match.status) == (count, "defective" if count else "ok")
    assert (match.anomaly > 1) == (match.anomaly_map.max() > 1) == bool(count)


def test_options_that_cannot_work_are_refused(refused):
    old = eigenview.load(Path(__file__).with_name("data") / "format-1.eigenview")
    for model, options, words in (
        (cell(), {"min_defect": "1mm"}, "not calibrated"),
        (cell(), {"min_defect": -2}, "a length"),
        (cell(), {"min_defect": "2 inches"}, "a length"),
        (cell(), {"min_defect": 2, "inspect": False}, "turned off"),
        (cell(), {"inspect": "yes"}, "True or False"),
        (learn_toys(["mug"], method="nearest"), {"inspect": True}, "no crops"),
        (old, {"inspect": True}, "Learn that again"),
    ):
        with refused(words):
            model.recognize(NOTCHED, **options)


def test_it_is_on_by_default_only_for_a_fixed_camera():
    burred, free = CAMERA.shoot([anywhere(FAULTS["burr"][0], 1)], 1), learn_parts()
    for (match,) in (free.recognize(burred), cell().recognize(burred, inspect=False)):
        assert (match.anomaly, match.anomaly_map, match.defects) == (None, None, [])
    for pixel in (0.3, 0.25):
        camera = Backlight(pixel=pixel)
        for part, status in ((PLATE, "ok"), (FAULTS["burr"][0], "defective")):
            picture = camera.shoot([anywhere(part, 1)], 1)
            assert free.recognize(picture, inspect=True)[0].status == status


def test_every_way_of_asking_finds_the_same_defect(tmp_path):
    (plain,), model = cell().recognize(NOTCHED), cell()
    model.save(tmp_path / "cell.eigenview")
    loaded = eigenview.load(tmp_path / "cell.eigenview")
    with ThreadPoolExecutor(4) as pool:  # they all meet a model that is not yet built
        answers = list(pool.map(loaded.recognize, [NOTCHED] * 4))
    answers += [
        *model.recognize_many([NOTCHED] * 2),
        *model.track([NOTCHED] * 3),
        pickle.loads(pickle.dumps(model)).recognize(NOTCHED),
        [pickle.loads(pickle.dumps(plain))],
        model.recognize(NOTCHED, roi=(150, 50, 180, 170)),
        model.recognize(NOTCHED, boxes=[plain.box]),
        model.recognize(NOTCHED, masks=[plain.mask]),
        model.recognize(NOTCHED, background=CAMERA.shoot([], 7)),
        model.recognize(NOTCHED, occlusion=True),
        model.recognize(NOTCHED, search=True),
        model.recognize(np.dstack([NOTCHED] * 3)),
    ]
    for (match,) in answers:
        assert match.status == "defective"
        assert np.allclose(match.defects[0].box, plain.defects[0].box, atol=2)
        assert match.anomaly_map.shape == NOTCHED.shape
        assert match.anomaly_map[match.mask].sum() > 0


def _with_print(placed, seed, shift, mark=0):
    """A plate with a bright stamp that may wander along it, and a faint mark elsewhere."""
    picture = CAMERA.shoot([placed], seed)
    for point, level in (((shift, 3), 200), ((0, -4), 15 + mark)):
        if level > 15:
            cv2.circle(picture, np.rint(CAMERA.on_part(placed, point)).astype(int), 4, level, -1)
    return picture


@pytest.mark.parametrize("sense", [1, -1], ids=["counter-clockwise", "clockwise"])
def test_what_good_parts_differ_in_is_no_defect(sense):
    random, rotations = np.random.default_rng(0), np.arange(0, 360, 10)
    pictures = [_with_print(Placed(PLATE, 0, 0, r), r, random.uniform(-2, 4)) for r in rotations]
    labels = {"objects": "plate", "parameters": {"rotation": sense * rotations}}
    many = eigenview.learn(pictures, **labels, fixed=True, screen=False)
    one = eigenview.learn(
        [_with_print(Placed(PLATE), 0, -2)], objects="plate", rotations=True, fixed=True
    )
    for seed in range(3):
        good, marked = (_with_print(anywhere(PLATE, seed), 500, 2.7, mark) for mark in (0, 60))
        assert one.recognize(good)[0].status == "defective"
        assert many.recognize(good)[0].status == "ok"
        assert many.recognize(marked)[0].status == "defective"


def test_a_part_larger_than_the_crops_is_still_inspected():
    camera = Backlight(size=(1500, 1300), pixel=0.03)
    model = learn_parts({"plate": PLATE}, camera, fixed=True)
    assert model.recognize(camera.shoot([Placed(PLATE, 1, 2, 33)], 1))[0].status == "ok"
    placed = Placed(PLATE.with_hole(0.15, 3, 3), 1, 2, 33)
    (defect,) = model.recognize(camera.shoot([placed], 1))[0].defects
    assert holds(defect.box, camera.on_part(placed, (3, 3))) and max(defect.box[2:]) < 25


def test_a_turntable_model_is_inspected_at_any_pose():
    model = learn_toys(poses=range(0, 360, 10), fixed=True)
    for name, pose in zip(["duck", "house", "mug"] * 4, range(3, 360, 31), strict=True):
        picture = shoot(name, pose).copy()
        (good,) = model.recognize(picture)
        assert (good.status, good.object) == ("ok", name)
        depths = cv2.distanceTransform(good.mask.view(np.uint8), cv2.DIST_L2, 3)
        y, x = np.unravel_index(depths.argmax(), depths.shape)
        picture[y - 5 : y + 5, x - 5 : x + 5] = (40, 230, 90)
        (stained,) = model.recognize(picture)
        assert (stained.status, stained.object) == ("defective", name)
        assert holds(stained.defects[0].box, (x, y))


@pytest.mark.parametrize("offset", [0, 1, 359])
def test_a_second_turn_raises_no_false_alarms(offset):
    poses = [start + pose for start in (0, offset) for pose in range(0, 360, 15)]
    model = learn_toys(["duck", "house"], poses, fixed=True)
    for name, pose in zip(["duck", "house"] * 4, range(7, 360, 45), strict=True):
        assert model.recognize(shoot(name, pose))[0].status == "ok"


def test_without_inspection_a_missing_part_makes_it_unknown():
    model, duck = learn_toys(poses=range(0, 360, 10)), TOYS["duck"]
    kept = ~(duck.colours == (240, 110, 30)).all(axis=1)
    beakless = type(duck)(duck.triangles[kept], duck.colours[kept])
    for pose in (255, 267, 279, 291):  # from the front, where the outline is the same
        assert model.recognize(Studio().shoot(beakless, pose))[0].status == "unknown"


def test_a_grain_is_no_mark_but_a_hole_is():
    parts = {name: PARTS[name] for name in ("nut", "washer", "plate")}
    parts["marked"] = PARTS["washer"].with_hole(0.6, 6, 0)
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 18, (300, 400)), (9, 3), 0)
    pictures = [
        (CAMERA.shoot([Placed(part)]) * 0.8 + 30 + grain).astype(np.uint8)
        for part in parts.values()
    ]
    model = eigenview.learn(pictures, objects=list(parts), rotations=True, fixed=True)
    assert model.advice.symmetric == {"nut": 6, "washer": 0}
    assert model.symmetric({"nut": "none"}).advice.symmetric == {"washer": 0}


def test_the_stated_sensitivity_holds_for_new_pictures():
    (side, millimetres), free = eigenview.sensitivity(calibrated())["plate"], learn_parts()
    assert millimetres == pytest.approx(0.3 * side, rel=0.01)
    assert side < eigenview.sensitivity(free, ["plate"])["plate"].pixels
    for size, status in ((side + 1, "defective"), (side // 2, "ok")):
        picture = CAMERA.shoot([placed := anywhere(PLATE, 2)], 1)
        x, y = np.rint(CAMERA.on_part(placed, (1, 1))).astype(int)
        picture[y : y + size, x : x + size] += 85
        assert cell().recognize(picture)[0].status == status


def test_the_commands_show_defects(run, tmp_path):
    images.write(picture := tmp_path / "part.png", NOTCHED)
    calibrated().save(model := tmp_path / "cell.eigenview")
    (match,) = calibrated().recognize(picture)
    (defect,), ask = match.defects, ("recognize", model, picture)
    printed = json.loads(run(*ask, "--json")[1])["matches"][0]
    assert printed["defects"] == [defect._asdict() | {"box": list(defect.box)}]
    (line,) = csv.DictReader(run(*ask, "--csv")[1].splitlines())
    assert (line["defects"], line["defect_x"]) == ("1", str(defect.box[0]))
    assert float(line["anomaly"]) == pytest.approx(printed["anomaly"], abs=1e-3)
    status, out, err = run(*ask, "--draw", tmp_path / "a.png", "--explain", tmp_path / "b.png")
    assert (status, "anomaly" in out, "defective:" in err) == (0, True, True)
    yellow = np.argwhere(np.all(images.read(tmp_path / "a.png") == (255, 235, 0), axis=2))
    assert holds(defect.box, yellow.mean(axis=0)[::-1])
    assert " ok " in run(*ask, "--min-defect", "4mm")[1]
    assert "mm on plate" in run("info", model)[1]


def _line(shake=0):
    """Good parts and then faulty ones. ``shake`` blurs them, as a moving belt would."""
    parts = [(name, part, False) for name, part in PARTS.items()] * 6
    parts += [(name, part, True) for part, name, _ in FAULTS.values()]
    pictures = [CAMERA.shoot([anywhere(part, i)], i + 1) for i, (_, part, _) in enumerate(parts)]
    if shake:
        pictures = [cv2.GaussianBlur(each, (0, 0), shake) for each in pictures]
    names, _, faulty = zip(*parts, strict=True)
    return pictures, list(names), list(faulty)


def test_evaluate_counts_misses_and_false_alarms(tmp_path, run, refused):
    pictures, names, faulty = _line()
    faulty[0], faulty[-1] = True, False  # so that there is one of each to count
    scores = eigenview.evaluate(cell(), pictures, objects=names, faulty=faulty)
    anomalies = np.array([each.match.anomaly for each in scores.outcomes])
    pairs = anomalies[faulty][:, None] > anomalies[np.logical_not(faulty)]
    expected = {"faulty": 5, "misses": 1 / 5, "false_alarms": 1 / 24, "auroc": pairs.mean()}
    assert (scores.views, scores.to_dict()["faults"]) == (24, pytest.approx(expected))

    rows = [("file", "object", "Faulty")]
    for i, (picture, name, flag) in enumerate(zip(pictures, names, faulty, strict=True)):
        images.write(tmp_path / ("bad" if flag else name) / f"{i}.png", picture)
        rows.append((f"{'bad' if flag else name}/{i}.png", name, "TRUE" if flag else ""))
    table.write(labelled := tmp_path / "all.csv", rows)
    table.write(unlabelled := tmp_path / "unlabelled.csv", [each[:2] for each in rows])
    cell().save(model := tmp_path / "cell.eigenview")
    for source in ([labelled], [unlabelled, "--faulty", tmp_path / "bad"]):
        printed = json.loads(run("evaluate", model, *source, "--json")[1])
        assert printed["faults"] == pytest.approx(expected)
    assert "20.00%" in run("evaluate", model, labelled)[1]
    assert run("report", model, labelled, "-o", tmp_path / "report.html")[0] == 0
    assert "passes faulty parts" in (tmp_path / "report.html").read_text("utf-8")

    learned = eigenview.learn(labelled, screen=False)
    assert len(learned.record.labels) == 24 and "labelled faulty" in learned.notes[0]
    table.write(labelled, [rows[0], (*rows[1][:2], "perhaps")])
    with refused("faulty is 'perhaps'"):
        eigenview.evaluate(cell(), labelled)
    with refused("2 values of faulty"):
        eigenview.evaluate(cell(), pictures, objects=names, faulty=[True, False])


def test_tuning_lowers_the_threshold_for_a_faint_fault(tmp_path):
    pictures, names, faulty = _line()
    slight = [CAMERA.shoot([anywhere(PLATE.with_hole(2.75, 9, -3), i)], i) for i in range(9)]
    assert cell().recognize(slight[-1])[0].status == "ok"
    tuning = eigenview.tune(cell(), pictures[:24], objects=names[:24], faulty=slight[:-1])
    assert tuning.before.faults.misses == 1 and tuning.after.faults.misses < 0.3
    assert tuning.after.faults.false_alarms == 0
    tuning.model.save(tmp_path / "tuned.eigenview")
    tuned = eigenview.load(tmp_path / "tuned.eigenview")
    scores = eigenview.evaluate(tuned, pictures, objects=names, faulty=faulty)
    assert (scores.statuses, scores.faults.misses) == ({"ok": 24}, 0)
    assert tuned.recognize(slight[-1])[0].anomaly > 1.1 * cell().recognize(slight[-1])[0].anomaly


def test_tuning_raises_the_threshold_for_a_line_that_blurs():
    pictures, names, faulty = _line(shake=1.9)
    tuning = eigenview.tune(cell(), pictures, objects=names, faulty=faulty)
    assert tuning.before.faults.false_alarms > 0.2 and tuning.after.faults.false_alarms < 0.1
    assert tuning.after.faults.misses == 0


@pytest.mark.parametrize(
    ("cell", "ok"), list(zip(inspection.CELLS.values(), (40, 39, 25), strict=True)), ids=str
)
def test_the_rendered_cell(data, cell, ok):
    counts = inspection.cell_counts(*cell)
    assert counts["good", "ok"] >= ok and counts["good", "named"] >= 36
    assert counts["faulty", "ok"] == 0
    assert counts["covered"] >= 0.9 * counts["local"] > 0


@pytest.mark.parametrize(("backbone", "area"), [(None, 0.92), ("facebook/dinov2-small", 0.97)])
def test_the_real_screws(data, backbone, area):
    if backbone and not has_deep():
        pytest.skip('install the extra "deep" to test the backbone')
    faults = inspection.screw_scores(rotations=True, backbone=backbone).faults
    assert faults.auroc >= area and faults.false_alarms <= 0.025


@pytest.mark.parametrize("split", ["coil20-raw-36", "cars"])
def test_good_views_on_a_turntable_are_seldom_defective(data, split):
    model = eigenview.learn(data / "splits" / f"{split}-learn.csv", fixed=True)
    scores = eigenview.evaluate(model, data / "splits" / f"{split}-test.csv")
    assert scores.faults.false_alarms <= 0.01
