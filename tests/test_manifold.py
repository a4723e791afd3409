import numpy as np
import pytest
import scipy.interpolate
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from eigenview import Eigenspace
from eigenview.core.axes import Axis
from eigenview.core.manifold import Manifold
from eigenview.core.packed import PackedManifold, PackedSpace, nearest_points
from tests.toys import around


@pytest.mark.parametrize(
    ("values", "described"),
    [
        (range(0, 361, 30), "full turn"),
        (range(-180, 180, 45), "full turn"),
        ([0, 10, 20, 40, *range(50, 360, 10)], "full turn"),
        ([0, 120, 240], "full turn"),
        (range(-45, 46, 15), "-45 to 45"),
        ([315, 330, 345, 0, 15, 30, 45], "315 to 45"),
        ([160, 170, 180, -170], "160 to -170"),
        ([300, 330, 360], "300 to 360"),
        (range(0, 181, 10), "0 to 180"),
        ([-90, 0, 90], "-90 to 90"),
        ([0, 90], "0 to 90"),
        ([7, 7], "7"),
    ],
)
def test_loop_or_arc(values, described):
    axis = Axis.spanning("pose", np.array(values), 360)
    assert str(axis) == f"pose: {described}"
    places = axis.unwrap(np.array(values, float))
    assert np.all((axis.low <= places) & (places <= axis.high))
    assert around([axis.report(place) for place in places], values).max() < 1e-6


def fitted(function, **values):
    axes = tuple(Axis.spanning(name, each, 360) for name, each in values.items())
    places = np.column_stack([axis.unwrap(values[axis.name]) for axis in axes])
    return Manifold.fit(axes, places, function(*values.values()))


def wavy(pose, light=0.0, tilt=0.0):
    a, b, c = np.radians(np.broadcast_arrays(pose, light, tilt))
    waves = [np.cos(a), np.sin(a), np.sin(2 * a + b), np.cos(a) * b, b, c, c * np.sin(a), 2 + 0 * a]
    return np.stack(waves, -1) / np.linalg.norm(waves, axis=0)[..., None]


def grid(**ranges):
    return dict(zip(ranges, (m.ravel() for m in np.meshgrid(*ranges.values())), strict=True))


@pytest.mark.parametrize("seed", range(4))
def test_is_the_cubic_spline_through_uneven_views(seed):
    random = np.random.default_rng(seed)
    poses, points = (
        np.arange(10, 360, 30) + random.uniform(-8, 8, 12).round(2),
        random.normal(size=(12, 3)),
    )
    at = np.linspace(poses[0], poses[5], 50)
    loop = CubicSpline([*poses, poses[0] + 360], [*points, points[0]], bc_type="periodic")
    assert_allclose(fitted(lambda _: points, pose=poses)(pose=at - 100), loop(at - 100), atol=1e-4)
    arc = CubicSpline(poses[:6], points[:6], bc_type="natural")
    assert_allclose(fitted(lambda _: points[:6], pose=poses[:6])(pose=at), arc(at), atol=1e-4)


def test_holes_and_scattered_views():
    random = np.random.default_rng(0)
    full = grid(pose=np.arange(0, 360, 15.0), light=np.arange(-40, 41, 20.0))
    kept = random.random(120) > 0.15
    holed = {name: values[kept] for name, values in full.items()}
    scattered = {"pose": random.uniform(0, 360, 200), "light": random.uniform(-45, 45, 200)}
    at = {"pose": random.uniform(20, 340, 30), "light": random.uniform(-30, 30, 30)}
    for values in (holed, scattered):
        assert_allclose(fitted(wavy, **values)(**at), wavy(**at), atol=0.02)


def test_refuses_a_place_off_the_manifold(refused):
    manifold = fitted(wavy, pose=np.arange(0, 91, 15.0))
    with refused("outside"):
        manifold(pose=200)
    with refused("axes are"):
        manifold(light=0)


@pytest.mark.parametrize("spherical", [True, False])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_search_is_at_least_as_good_as_brute_force(spherical, count):
    random = np.random.default_rng(count)
    ranges = {"pose": (0, 360), "light": (-40, 40), "tilt": (-30, 30)}
    ranges = dict(list(ranges.items())[:count])
    values = grid(
        **{name: np.linspace(*ends, 13 if name == "pose" else 4) for name, ends in ranges.items()}
    )
    space = Eigenspace.fit(wavy(**values).astype(np.float32))
    manifold = fitted(lambda *v: space.project(wavy(*v)), **values)
    packed = PackedManifold.of(
        PackedSpace.of(space), manifold, *manifold.sample(0.1), spherical=spherical
    )

    queries = wavy(*(random.uniform(1.2 * a, 1.2 * b, 20) for a, b in ranges.values()))
    queries += random.normal(0, 0.03, queries.shape)
    queries /= np.linalg.norm(queries, axis=1, keepdims=True)
    fits = nearest_points(packed, queries.astype(np.float32))

    def vectors(**at):
        points = space.reconstruct(manifold(**at))
        return points / np.linalg.norm(points, axis=1, keepdims=True) if spherical else points

    dense = vectors(
        **grid(
            **{
                name: np.linspace(*ends, 360 if name == "pose" else 15)
                for name, ends in ranges.items()
            }
        )
    )
    reached = np.linalg.norm(
        vectors(**dict(zip(ranges, fits["place"].T, strict=False))) - queries, axis=1
    )
    assert_allclose(fits["distance"], reached, atol=2e-3)
    assert np.all(
        reached <= [np.linalg.norm(dense - query, axis=1).min() + 3e-4 for query in queries]
    )


@pytest.mark.parametrize("layout", ["even", "three axes", "rings", "gap"])
def test_many_scattered_views_take_few_small_systems(layout, monkeypatch):
    random, sizes, solver = np.random.default_rng(0), [], scipy.interpolate.RBFInterpolator
    monkeypatch.setattr(
        scipy.interpolate,
        "RBFInterpolator",
        lambda known, *rest, **options: sizes.append(len(known)) or solver(known, *rest, **options),
    )
    values = {"pose": random.uniform(0, 360, 2000), "light": random.uniform(-45, 45, 2000)}
    at = {"pose": random.uniform(20, 340, 300), "light": random.uniform(-30, 30, 300)}
    if layout == "three axes":
        values["tilt"], at["tilt"] = random.uniform(-30, 30, 2000), random.uniform(-20, 20, 300)
    elif layout == "rings":
        values["light"], at["light"] = (30 * np.round(each["light"] / 30) for each in (values, at))
    elif layout == "gap":
        values["light"] += 8 * np.sign(values["light"])
    assert_allclose(fitted(wavy, **values)(**at), wavy(**at), atol=1e-3)
    assert max(sizes) <= 500 and sum(sizes) < 10 * 2000


@pytest.mark.parametrize("span", [100, 360])
def test_many_stops_along_one_axis(span):
    poses, at = np.random.default_rng(0).uniform(0, span, 3000), np.linspace(5, span - 5, 200)
    assert_allclose(fitted(wavy, pose=poses)(pose=at), wavy(at), atol=1e-4)


def test_the_samples_of_scattered_views_stop_growing():
    random = np.random.default_rng(0)
    ranges = {"pose": (0, 360), "light": (-40, 40), "tilt": (-30, 30)}
    values = {name: random.uniform(*ends, 2500) for name, ends in ranges.items()}
    manifold = fitted(wavy, **values)
    samples, radius = manifold.sample(0.1)
    gaps = KDTree(manifold.at(samples)).query(manifold.points)[0]
    assert 15_000 < len(samples) <= 20_000 and gaps.max() <= radius
