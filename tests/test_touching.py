"""Parts that touch or overlap."""

import numpy as np
import pytest

from benchmarks import inspection
from eigenview.rig.backlight import PARTS, FlatPart, Placed, disc
from eigenview.rig.solids import TOYS, union
from eigenview.rig.studio import Studio
from tests.flat_parts import CAMERA, FAULTS, PLATE, calibrated, cell, learn_parts
from tests.toys import around

WASHER = PARTS["washer"]


def against(placed, part, direction, rotation):
    """A part that is slid in from a direction until it touches some others."""
    others, step = CAMERA.shoot(placed) < 128, np.array([np.cos(direction), np.sin(direction)])
    low, high = 0, 45
    while high - low > 0.1:
        middle = (low + high) / 2
        overlaps = (others & (CAMERA.shoot([Placed(part, *middle * step, rotation)]) < 128)).any()
        low, high = (middle, high) if overlaps else (low, middle)
    return Placed(part, *high * step, rotation)


def match_of(matches, placed):
    alone = CAMERA.shoot([placed]) < 128
    (match,) = [each for each in matches if (each.mask & alone).sum() > 0.8 * alone.sum()]
    return match


@pytest.mark.parametrize("seed", range(6))
def test_three_parts_that_touch_are_each_named(seed):
    random, model = np.random.default_rng(seed), cell() if seed % 2 else learn_parts()
    names, turn = ["plate", *random.choice(list(PARTS), 2)], random.uniform(-0.5, 0.5)
    placed = [Placed(PLATE, 0, 0, random.uniform(0, 360))]
    for name, direction in zip(names[1:], (turn, turn + np.pi), strict=True):
        placed.append(against(placed[:1], PARTS[name], direction, random.uniform(0, 360)))
    picture = CAMERA.shoot(placed, seed)
    matches = model.recognize(picture)
    assert (np.diff([each.mask.sum() for each in matches]) < 20).all()  # largest first
    assert len(matches) == 3 > sum(bool(m.object) for m in model.recognize(picture, search=False))
    for name, each in zip(names, placed, strict=True):
        match = match_of(matches, each)
        assert (match.status, match.object) == ("ok", name)
        if match.period == 360:
            assert around(match.parameters["rotation"], each.rotation) < 1.5


@pytest.mark.parametrize("fault", [*FAULTS, "flipped"])
@pytest.mark.parametrize("occlusion", [False, True])
def test_a_faulty_part_that_touches_another_is_not_ok(fault, occlusion):
    part, _, (x, y) = FAULTS.get(fault, (PLATE.flipped(), None, (14, -5)))
    faulty = Placed(part)
    # The neighbour lies right against the fault, where it hides most.
    washer = against([faulty], WASHER, np.arctan2(y, x), 0)
    matches = cell().recognize(CAMERA.shoot([faulty, washer], 1), occlusion=occlusion)
    assert match_of(matches, faulty).status == ("unknown" if fault == "flipped" else "defective")
    assert match_of(matches, washer).object == "washer"


def test_a_covered_part_is_ok_only_if_occlusion_is_allowed():
    placed = [Placed(PLATE, 0, 0, 0), Placed(WASHER, 0, 12, 0)]
    picture = CAMERA.shoot(placed, 1)
    plain, allowed = (cell().recognize(picture, occlusion=each) for each in (False, True))
    assert [(m.object, m.status) for m in allowed] == [("plate", "ok"), ("washer", "ok")]
    assert (plain[1].object, plain[1].status, plain[1].reason) == ("washer", "ambiguous", "covered")
    truth = np.logical_and(*(CAMERA.shoot([each]) < 128 for each in placed))
    assert (allowed[1].hidden & truth).sum() > 0.8 * truth.sum()
    assert allowed[1].visible == pytest.approx(1 - truth.sum() / allowed[1].mask.sum(), abs=0.05)


def test_a_raft_of_twenty_washers():
    placed = [Placed(WASHER, 16 * i - 32, 16 * j - 24) for i in range(5) for j in range(4)]
    matches = cell().recognize(CAMERA.shoot(placed, 1))
    assert [(each.object, each.status) for each in matches] == [("washer", "ok")] * 20


def test_a_stranger_that_holds_a_learned_shape_is_not_taken_apart():
    arm = np.array([(5, -6), (40, -6), (40, 6), (5, 6)])
    spanner = FlatPart((disc(8), arm), WASHER.holes)
    tabbed = PLATE._replace(metal=(*PLATE.metal, np.array([(-8, 0), (4, 0), (4, 16), (-8, 16)])))
    for part in (spanner, tabbed):
        for rotation in (0, 50):
            matches = cell().recognize(CAMERA.shoot([Placed(part, -10, -5, rotation)], 1))
            assert [each.status for each in matches] == ["unknown"]


def test_touching_parts_get_their_places_within_a_roi():
    placed = [Placed(PLATE), against([Placed(PLATE)], WASHER, 0.2, 0)]
    matches = calibrated().recognize(CAMERA.shoot(placed, 1), roi=(90, 60, 280, 200))
    assert [each.status for each in matches] == ["ok", "ok"]
    assert np.allclose(matches[1].place, placed[1][1:3], atol=0.3)


def test_toys_that_stand_side_by_side(model):
    pair = union(
        TOYS["house"].turned(40).moved((-0.7, 0, 0)), TOYS["mug"].turned(100).moved((0.5, 0, 0))
    )
    picture = Studio(size=(360, 180)).shoot(pair)
    assert [each.object for each in model.recognize(picture, search=False)] == [None]
    assert {each.object for each in model.recognize(picture)} == {"house", "mug"}


@pytest.mark.parametrize("setup", list(inspection.CELLS.values())[:2], ids=str)
def test_the_rendered_cell(data, setup):
    touching = inspection.group_counts(setup, "touching")
    overlapping = inspection.group_counts(setup, "overlapping", occlusion=True)
    assert touching["named"] >= 19 and overlapping["named"] >= 16
    assert touching["false"] == overlapping["false"] == 0
