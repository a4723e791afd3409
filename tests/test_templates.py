import csv
import json

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.photographs import noisy, plant
from eigenview.files import images
from eigenview.templates import Template, find, score_map
from tests.toys import around

MEASURES = ("ssd", "sad", "cc", "ncc", "max")


def texture(shape, seed, grain=2.0):
    """Noise at several sizes of grain, like a photograph's."""
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    mixed = sum(cv2.GaussianBlur(noise, (0, 0), grain * k) * k for k in (1, 3))
    return np.clip(128 + 35 * mixed / mixed.std(), 0, 255).astype(np.uint8)


def scene(patch, *placements, shape=(300, 400), **options):
    canvas = texture(shape + patch.shape[2:], 99).astype(np.float32)
    for placement in placements:
        plant(canvas, patch, *placement, **{"gain": 0.7, "offset": 20} | options)
    return noisy(canvas, np.random.default_rng(0))


def assert_hit(hit, place, angle=0, scale=1, skew=0, within=0.05):
    assert np.hypot(hit.x - place[0], hit.y - place[1]) < within
    assert around(hit.angle, angle) < 4 * within
    assert (hit.scale, hit.skew / 50) == pytest.approx((scale, skew / 50), abs=within / 5)


def brute_force(template, image, measure, mask):
    template, image = np.atleast_3d(template).astype(float), np.atleast_3d(image).astype(float)
    windows = sliding_window_view(image, template.shape)[:, :, 0][:, :, mask]
    values = template[mask]
    if measure == "ncc":
        windows, values = (a - a.mean(axis=-2, keepdims=True) for a in (windows, values))
        lengths = np.sqrt(np.sum(windows**2, axis=(2, 3)) * np.sum(values**2))
        return np.sum(windows * values, axis=(2, 3)) / np.maximum(lengths, 1e-30)
    gaps = np.abs(windows - values)
    terms = {"ssd": gaps**2, "sad": gaps, "max": gaps, "cc": windows * values}[measure]
    return (np.max if measure == "max" else np.sum)(terms, axis=(2, 3))


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_score_maps_equal_a_brute_force_loop(measure, dtype):
    for seed, (size, shape) in enumerate(
        [((31, 45), (7, 5)), ((20, 19, 3), (4, 9, 3)), ((9, 9), (9, 9)), ((12, 700), (3, 270))]
        + [((450, 460), (2, 3))] * 2
    ):
        random = np.random.default_rng(seed)
        image, template = (random.uniform(0, 255, each).astype(dtype) for each in (size, shape))
        mask = random.random(shape[:2]) > 0.3 * (seed % 2)
        scores = score_map(template, image, measure, mask=mask if seed % 2 else None)
        wanted = brute_force(template, image, measure, mask)
        np.testing.assert_allclose(scores, wanted, rtol=1e-9, atol=1e-7)


@pytest.mark.parametrize("masked", [False, True])
def test_flat_areas_and_a_large_offset(masked):
    image = 1e7 + texture((60, 80), 0) / 1e3
    image[:, 50:] = 1e7
    image[45:] += 300
    template, mask = image[10:26, 20:36], np.tri(16, dtype=bool) | (not masked)
    scores = score_map(template, image, mask=mask)
    assert np.unravel_index(scores.argmax(), scores.shape) == (10, 20)
    assert not scores[:25, 50:].any()
    np.testing.assert_allclose(
        scores[:25], brute_force(template, image, "ncc", mask)[:25], atol=1e-3
    )
    differences = score_map(template, image, "ssd", mask=mask)
    assert differences[10, 20] < 1e-3 * np.partition(differences, 1, None)[1]
    assert_hit(find(template, image[:40], angles=0, scales=1)[0], (27.5, 17.5))


@pytest.mark.parametrize("seed", range(8))
def test_any_angle_scale_and_skew(seed):
    random, patch = np.random.default_rng(seed), texture((96, 96), seed)
    truth = random.uniform(120, 180, 2), *random.uniform((0, 0.8, -15), (360, 1.25, 15))
    truth = truth if seed % 2 else truth[:3]
    (hit,) = find(patch, scene(patch, truth), skews=(-15, 15) if seed % 2 else 0)
    assert_hit(hit, *truth)
    assert hit.score > 0.98


def test_corners_and_directions():
    image = texture((100, 120), 0)
    (hit,) = find(np.rot90(image[20:60, 30:90], -1), image)
    np.testing.assert_allclose(
        hit.corners, [(29.5, 59.5), (29.5, 19.5), (89.5, 19.5), (89.5, 59.5)], atol=0.05
    )
    assert hit.angle == pytest.approx(90, abs=0.05)


def test_many_instances_best_first_and_none_when_absent():
    patch = texture((40, 40), 1)
    truths = [((40 + 63.3 * (i % 6), 40 + 70.7 * (i // 6)), 37.0 * i) for i in range(24)]
    prepared = Template(patch)
    hits = prepared.find(scene(patch, *truths))
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    hits.sort(key=lambda hit: (round((hit.y - 40) / 70.7), hit.x))
    for hit, truth in zip(hits, truths, strict=True):
        assert_hit(hit, *truth, within=0.15)
    for absent in (scene(patch), np.zeros((90, 90)), np.tile(np.arange(200.0), (200, 1))):
        assert prepared.find(absent) == []
    assert prepared.find(scene(patch), threshold=0.3)


@pytest.mark.parametrize(
    ("patch", "place", "angle"),
    [
        (texture((14, 220), 2), (200, 150), 45),
        (texture((64, 64), 3), (31.5, 31.5), 0),
        (texture((64, 64), 4), (200.3, 150.6), 359.9),
        (texture((64, 64), 5, grain=0.4), (200, 150), 123),
        (texture((96, 96), 6, grain=3) // 5 + 100, (200, 150), 200),
        (np.pad(texture((30, 30), 7), 25, constant_values=128), (200, 150), 77),
    ],
    ids=["long", "border", "359.9", "fine", "faint", "plateau"],
)
def test_awkward_templates(patch, place, angle):
    (hit,) = find(patch, scene(patch, (place, angle)))
    assert_hit(hit, place, angle, within=0.15)
    assert 0 <= hit.angle < 360


def test_alpha_is_the_mask():
    patch, ring = texture((80, 80, 3), 1), np.zeros((80, 80), np.uint8)
    cv2.circle(ring, (40, 40), 30, 255, 14)
    shown = np.where(ring[:, :, None], patch, texture((80, 80, 3), 2))
    (hit,) = find(np.dstack([patch, ring]), scene(shown, ((200, 150), 250)))
    assert_hit(hit, (200, 150), 250, within=0.1)


def test_colours():
    pattern = texture((64, 64), 1).astype(int) - 128
    patch = np.dstack([128 + pattern, 128 - pattern * 0.509, 128 + 0 * pattern]).astype(np.uint8)
    image = scene(patch, ((100, 100), 30))  # in grey, there is nothing to see
    plant(canvas := image.astype(np.float32), patch[:, :, [0, 2, 0]], (300, 200))
    (hit,) = find(patch[:, :, ::-1], canvas[:, :, ::-1], bgr=True, threshold=0.8)
    assert_hit(hit, (100, 100), 30)
    colourful = texture((64, 64, 3), 2)
    grey = cv2.cvtColor(scene(colourful, ((100, 100), 30)), cv2.COLOR_RGB2GRAY)
    assert_hit(find(colourful, grey)[0], (100, 100), 30, within=0.1)


def test_ranges_are_kept_and_impossible_scales_skipped():
    patch = texture((64, 64), 1)
    image = scene(patch, ((100, 100), -8, 0.5), ((250, 150), 90, 2))
    (hit,) = find(patch, image, angles=(-10, 10), scales=(0.4, 40))
    assert hit.angle == pytest.approx(-8, abs=0.5)
    (hit,) = find(patch, image, angles=90, scales=2)
    assert (hit.angle, hit.scale) == pytest.approx((90, 2), abs=1e-12)


@pytest.mark.parametrize("shape", [(1, 40), (3, 40), (6, 6), (8, 8)])
def test_tiny_templates_give_finite_answers(shape):
    image = texture((50, 60), 0, grain=0.7)
    for hit in find(image[9 : 9 + shape[0], 9 : 9 + shape[1]], image):
        assert np.isfinite(hit.corners).all()


def test_bad_input(refused):
    image = texture((50, 60), 0)
    for call in (find, score_map):
        with refused("flat"):
            call(np.full((9, 9), 7), image)
        with refused("larger than the image"):
            call(texture((90, 90), 1), image)
        with refused("mask is empty"):
            call(image[:9, :9], image, mask=np.zeros((9, 9)))
        with refused("its mask is 4 x 9"):
            call(image[:9, :9], image, mask=np.ones((9, 4)))
        with refused("NaN"):
            call(image[:9, :9], image * np.nan)
    with refused(r"reversed.*\(-10, 10\)"):
        find(image[:9, :9], image, angles=(350, 10))
    for options in ({"scales": (0, 1)}, {"skews": "a"}, {"angles": np.nan}, {"threshold": 80}):
        with refused(next(iter(options))):
            find(image[:9, :9], image, **options)
    with refused("under 36 pixels"):
        find(image[:5, :5], image)
    with refused("Unknown measure"):
        score_map(image, image, "mse")


def test_the_command(run, tmp_path):
    patch = texture((64, 64), 1)
    template, image = tmp_path / "template.png", tmp_path / "in" / "image.png"
    images.write(template, patch)
    images.write(image, scene(patch, ((100, 120), -5)))
    status, out, err = run("match", template, image, "gone.png", "--angles", -10, 10, "--json")
    found, failed = map(json.loads, out.splitlines())
    assert (status, round(found["matches"][0]["angle"])) == (1, -5)
    assert "gone.png" in failed["error"] in err
    status, out, _ = run("match", template, image, "--csv", "--draw", tmp_path / "drawn.png")
    (row,) = csv.DictReader(out.splitlines())
    assert (status, round(float(row["y"]))) == (0, 120)
    assert images.read(tmp_path / "drawn.png").shape == (300, 400, 3)
    assert run("match", template, image, "--draw", template)[0] == 1
    assert run("match", template, image, "--scales", 2, 1)[0] == 2
