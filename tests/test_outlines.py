"""Outlines in planted scenes: glare, cloth, shadows, shade, bars and masks."""

import cv2
import numpy as np
import pytest

from eigenview.imaging.detections import detections_of
from eigenview.imaging.scene import Scene
from eigenview.imaging.segmentation.detected import pasted
from eigenview.imaging.segmentation.finders import OnBackdrop
from eigenview.imaging.segmentation.plain import has_plain_backdrop
from eigenview.imaging.segmentation.platter import off_platter

FINDER = OnBackdrop(48)
Y, X = np.mgrid[:240, :320]
RADIUS = np.hypot(X - 160, Y - 120)
DISC, HOLE = RADIUS < 55, RADIUS < 22
WASHER = DISC & ~HOLE
GREEN = (60, 130, 90)


def blurred(mask, sigma):
    return cv2.GaussianBlur(mask.astype(np.float32), (0, 0), sigma)[:, :, None]


def plain(colour):
    return np.full((240, 320, 3), colour, np.float32)


def photograph(backdrop, shape=WASHER, colour=(190, 185, 175), noise=1.5):
    opacity = blurred(shape, 0.6)
    scene = backdrop * (1 - opacity) + opacity * np.asarray(colour)
    scene = scene + np.random.default_rng(0).normal(0, noise, scene.shape)
    return np.rint(scene).clip(0, 255).astype(np.uint8)


def find(pixels, **scene):
    return FINDER(Scene.of(**scene).picture(pixels))


def mask_of(found):
    return pasted(found.outlines[0], (0, 0, *found.picture.size))[:, :, 0] > 127


def assert_outlines(found, shape, least=0.94):
    assert len(found.outlines) == 1
    mask = mask_of(found)
    assert np.sum(mask & shape) / np.sum(mask | shape) > least


def glare(x, y):
    return np.exp(-((X - x) ** 2 + (Y - y) ** 2) / 3000)[:, :, None] * np.array([38, 44, 54])


@pytest.mark.parametrize("place", [(30, 30), (200, 150), (270, 120)])
def test_glare_and_dust_are_backdrop(place):
    backdrop = plain(25) + glare(*place)
    backdrop[np.random.default_rng(1).random((240, 320)) < 0.001] = 140
    assert_outlines(find(photograph(backdrop)), WASHER)


def test_glare_alone_is_nothing():
    assert not find(photograph(plain(25) + glare(200, 150), np.zeros_like(DISC))).outlines


def test_speckled_cloth_is_backdrop():
    speckles = np.random.default_rng(1).uniform(0.4, 1.6, (240, 320, 1))
    cloth = blurred(Y > 150 + X / 16, 1) * speckles * np.array([26, 22, 18])
    assert_outlines(find(photograph(cloth + 2, DISC)), DISC)


def test_a_hard_shadow_on_a_dull_green_belt():
    shadow = blurred(np.roll(WASHER, (9, 12), (0, 1)), 0.7)
    assert_outlines(find(photograph(plain((58, 86, 78)) * (1 - 0.5 * shadow))), WASHER)


def test_grey_metal_keeps_its_body_and_loses_its_soft_shadow():
    rod = (abs(X - 160 - (Y - 120)) < 22) & (abs(X - 160 + (Y - 120)) < 130)
    metal = (125 + 25 * np.cos((X - Y) / 5))[:, :, None]
    backdrop = plain(205) * (1 - 0.3 * blurred(np.roll(rod, 6, 0), 12))
    assert_outlines(find(photograph(backdrop, rod, metal)), rod, 0.9)


def test_a_side_in_shade_is_known_by_its_hue():
    red = np.interp(X, (130, 215), (26, 200))[:, :, None] * np.array([1, 0.12, 0.1])
    backdrop = plain((9, 8, 4)) + 14 * blurred(Y > 160, 2)
    assert_outlines(find(photograph(backdrop, DISC, red, noise=1)), DISC)


def test_a_gap_in_its_edge_does_not_drain_an_object():
    fading = 150 + 60 * np.exp(-((X - 105) ** 2 + (Y - 120) ** 2) / 300)[:, :, None]
    backdrop = plain(210) * (1 - 0.15 * blurred(np.roll(DISC, 25, 1), 12))
    assert_outlines(find(photograph(backdrop, DISC, fading)), DISC, 0.88)


def test_a_dim_object_beside_a_bright_one_in_glare():
    dim = np.hypot(X - 42, Y - 195) < 30
    backdrop = photograph(plain(25) + glare(270, 40), dim, (90, 90, 90), noise=0)
    assert len(find(photograph(backdrop)).outlines) == 2


@pytest.mark.parametrize("quality", [None, 60])
@pytest.mark.parametrize("backdrop", [GREEN, (235, 235, 235), (40, 40, 40)])
@pytest.mark.parametrize(
    "bars", [((0, 0), (53, 53)), ((0, 0), (3, 3)), ((0, 0), (300, 301)), ((37, 37), (0, 0))]
)
def test_black_bars_are_not_part_of_the_picture(bars, backdrop, quality):
    picture = photograph(plain(backdrop), colour=(200, 60, 50))
    barred = np.pad(picture, (*bars, (0, 0)))
    if quality:
        barred = cv2.imdecode(
            cv2.imencode(".jpg", barred, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1
        )
    found = find(barred)
    assert_outlines(found, np.pad(WASHER, bars), 0.88 if quality else 0.94)
    (geometry,) = found.regions.geometry
    assert geometry["centre"] == pytest.approx((160 + bars[1][0], 120 + bars[0][0]), abs=0.5)
    assert tuple(geometry["frame"]) == barred.shape[1::-1]
    assert has_plain_backdrop(found.picture)


def test_a_bar_cuts_an_object_as_the_frame_does():
    picture = np.pad(photograph(plain(GREEN), DISC)[:, 130:], ((0, 0), (40, 40), (0, 0)))
    assert find(picture).regions.geometry["contacts"][0, 0] > 0.3


@pytest.mark.parametrize(
    "shape", [(abs(X - 160) < 60) & (abs(Y - 120) < 112), abs(X - 160) < 40 + Y / 12, X + Y < 200]
)
def test_a_black_backdrop_is_no_bar(shape):
    assert_outlines(find(photograph(plain(0), shape)), shape)


def marked(picture, mask, how):
    if how == "alpha":
        return find(np.dstack([picture, mask * np.uint8(255)]))
    if how == "mask":
        return find(picture, mask=mask)
    return FINDER(Scene().picture(picture).showing(detections_of(masks=[mask])[0], "picture"))


@pytest.mark.parametrize("how", ["mask", "masks", "alpha"])
@pytest.mark.parametrize("backdrop", [GREEN, (235, 235, 235), (0, 0, 0)])
def test_a_true_mask_gives_the_region_that_none_does(how, backdrop):
    picture = photograph(plain(backdrop), colour=(200, 60, 50))
    bare, masked = find(picture).regions, marked(picture, WASHER, how).regions
    for field in ("centre", "side", "backdrop"):
        assert masked.geometry[field] == pytest.approx(bare.geometry[field], abs=1)
    assert np.abs(masked.patches.astype(int) - bare.patches).mean() < 1


@pytest.mark.parametrize("how", ["mask", "masks", "alpha"])
def test_a_mask_parts_neighbours_and_shows_what_contrast_cannot(how):
    assert_outlines(marked(photograph(plain(GREEN), DISC | (X > 200)), DISC, how), DISC, 0.95)
    assert_outlines(marked(photograph(plain(230), DISC, 230), DISC, how), DISC, 0.99)


def test_a_platter_under_a_handle_and_a_label_of_its_colour():
    disc = np.hypot((X - 160) / 100, (Y - 160) / 40) < 1
    body = (abs(X - 160) < 35) & (Y > 40) & (Y < 175)
    mug = body | ((abs(Y - 70) < 8) & (X > 160) & (X < 256))
    label = ((abs(X - 160) < 20) & (abs(Y - 145) < 15))[:, :, None]
    picture = photograph(photograph(plain(GREEN), disc, 35, 0), mug, np.where(label, 35, 220))
    assert_outlines(off_platter(find(picture), FINDER), mug)


def test_what_counts_as_a_plain_backdrop():
    clutter = cv2.resize(np.random.default_rng(0).uniform(0, 255, (18, 24, 3)), (320, 240))
    desk = np.where((Y < 70)[:, :, None], plain(170), plain((140, 95, 55)))
    for backdrop in (plain(0), plain(GREEN), plain(25) + glare(30, 30)):
        assert has_plain_backdrop(Scene().picture(photograph(backdrop)))
    for backdrop in (clutter, desk):
        picture, empty = photograph(backdrop), backdrop.astype(np.uint8)
        assert not has_plain_backdrop(Scene().picture(picture))
        assert has_plain_backdrop(Scene.of(background=empty).picture(picture))
        assert has_plain_backdrop(Scene.of(mask=WASHER).picture(picture))


@pytest.mark.parametrize("shape", [(1, 1), (2, 50), (50, 2), (5, 5), (17, 19), (40, 700)])
@pytest.mark.parametrize("channels", [1, 3])
def test_tiny_and_narrow_pictures(shape, channels):
    random = np.random.default_rng(0)
    picture = (random.random((*shape, channels)) ** 4 * 255).astype(np.uint8)
    for scene in ({}, {"mask": random.random(shape) < 0.7}, {"mask": np.zeros(shape)}):
        assert np.isfinite(find(picture, **scene).regions.geometry["side"]).all()
    assert has_plain_backdrop(Scene().picture(picture)) in (True, False)
