"""The sets of a second shoot: what is learned, and the test pictures with their truth.

Each function returns a ``Shoot``. Nothing is scored here.
"""

import csv
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import eigenview
from benchmarks import scenes
from benchmarks.common import Split, data, picture
from eigenview.files.video import Film
from eigenview.rig.sensor import Sensor, roll_matrix

SMALL_CHANGES = ("same", "lens", "balance", "roll5", "up5", "careful")
LARGE_CHANGES = ("up10", "down15", "lamp", "all_on_cloth")


class Shot(NamedTuple):
    """A test picture. Its angle is the true pose, or a flat part's rotation, where one is known."""

    source: str
    object: str
    angle: float | None
    load: Callable[[], np.ndarray]  # frames are made when asked for, to spare memory

    @classmethod
    def of(cls, path, name, angle=None):
        return cls(str(path), name, angle, partial(picture, path))

    @property
    def image(self):
        return self.load()

    def in_colour(self):
        """With three channels, since a model of colour pictures refuses a grey one."""
        return self._replace(load=lambda: self.image * np.ones(3, np.uint8))


class Shoot(NamedTuple):
    """A model, the views that it learned, and the test pictures of each row.

    A picture of an object that is not in ``model.objects`` shows a stranger.
    """

    model: eigenview.Model
    learned: Split
    tests: dict[str, list[Shot]]


def listed(manifest, **wanted):
    """The rows of a manifest that have these values."""
    with manifest.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if wanted.items() <= row.items()]
    angles = (row.get("pose", row.get("rotation")) for row in rows)
    return [
        Shot.of(manifest.parent / row["file"], row["object"], angle and float(angle))
        for row, angle in zip(rows, angles, strict=True)
    ]


def _split(shots):
    poses = {} if shots[0].angle is None else {"pose": np.array([each.angle for each in shots])}
    return Split([each.image for each in shots], np.array([each.object for each in shots]), poses)


def _shoot(shots, tests, **options):
    learned = _split(shots)
    return Shoot(learned.learn(**options), learned, tests)


def _real(name, side, **wanted):
    return listed(data("real", name, f"{side}.csv"), **wanted)


def lamps():
    return _shoot(_real("lamps", "learn"), {"`lamps`": _real("lamps", "test")})


def heights():
    tests = {f"`heights`, {n}°": _real("heights", "test", moved=n) for n in ("8", "16", "23")}
    return _shoot(_real("heights", "learn"), tests)


def fasteners():
    tests = {"`fasteners`": _real("fasteners", "test")}
    return _shoot(_real("fasteners", "learn"), tests, rotations=True)


def screws():
    return _shoot(_real("screws", "learn"), {"`screws`": _real("screws", "test")}, rotations=True)


def home_rig():
    same, other = (_real("home-rig", "test", shoot=shoot) for shoot in ("same", "other"))
    tests = {
        "`home-rig`, the same shoot": same,
        "`home-rig`, the other": [each._replace(angle=None) for each in other],  # no known zero
    }
    return _shoot(_real("home-rig", "learn"), tests)


def webcam():
    """Four films, and frames from another camera. The films' zero and direction are the frames'."""
    folder = data("rendered", "webcam")
    films = sorted(folder.glob("films/*.mp4"))
    model = eigenview.learn(films)
    frames = {(film.stem, each.number): each.pixels for film in films for each in Film(film)}
    labels = model.record.labels
    learned = Split(
        [frames[each.object, int(each.source.rpartition("#")[2])] for each in labels],
        np.array([each.object for each in labels]),
        {"pose": np.array([each.parameters["pose"] for each in labels])},
    )
    small, large = (
        [shot for change in changes for shot in listed(folder / f"{change}.csv")]
        for changes in (SMALL_CHANGES, LARGE_CHANGES)
    )
    tests = {
        "`webcam`, small changes": [each for each in small if each.object != "stranger"],
        "`webcam`, large changes": [each for each in large if each.object != "stranger"],
        "`webcam`, the look-alike mug": [s for s in small + large if s.object == "stranger"],
    }
    return Shoot(model, learned, tests)


def eth80():
    """The ring of views at the objects' own height: every 45° learned, and those between tested."""
    ring = [
        Shot.of(path, path.stem.split("-")[0], round(int(path.stem[-3:]) / 22.5) * 22.5)
        for path in sorted(data("eth80", "images").glob("*-090-???.jpg"))
    ]
    tests = {"`eth80`, learned every 45°": [each for each in ring if each.angle % 45]}
    return _shoot([each for each in ring if each.angle % 45 == 0], tests)


def _coil(numbers, poses):
    return [
        Shot.of(data("coil100", f"obj{number}__{pose}.png"), f"obj{number}", float(pose))
        for number in numbers
        for pose in poses
    ]


def coil_arc():
    """A quarter of COIL-100, learned from 0 to 180° and shown from behind."""
    numbers = range(1, 101, 4)
    tests = {"`coil100`, from behind a half turn": _coil(numbers, range(205, 340, 20))}
    return _shoot(_coil(numbers, range(0, 181, 10)), tests)


SETS = (lamps, heights, fasteners, screws, home_rig, webcam, eth80, coil_arc)


class Change(NamedTuple):
    """How a second camera differs."""

    roll: float = 0.0
    squash: float = 0.0
    sensor: Sensor = Sensor()


def _either_way(random, size):
    return size * random.choice((-1, 1))


def _warmer(share):
    return 1 + share, 1.0, 1 - share


def _sloping(random, share):
    direction = random.uniform(0, 2 * np.pi)
    return share * np.cos(direction), share * np.sin(direction)


def _mixed(random):
    sensor = Sensor(
        gains=(random.uniform(0.85, 1.15), 1.0, random.uniform(0.85, 1.15)),
        slope=_sloping(random, 0.2),
        gamma=1.25 ** random.uniform(-1, 1),
        blur=random.uniform(0.5, 1.5),
        jpeg=70,
    )
    return Change(random.uniform(-5, 5), random.uniform(-0.05, 0.05), sensor)


# Each draws a change from a random generator.
CHANGES = {
    "None": lambda random: Change(),
    "Roll of 2 to 5°": lambda random: Change(roll=_either_way(random, random.uniform(2, 5))),
    "Squashed by 10%": lambda random: Change(squash=0.1),
    "Gains off by 10%": lambda random: Change(
        sensor=Sensor(gains=_warmer(_either_way(random, 0.1)))
    ),
    "Light sloping by 30%": lambda random: Change(sensor=Sensor(slope=_sloping(random, 0.3))),
    "Mixed": _mixed,
}


def _changed(shot, draw, seed):
    random = np.random.default_rng(seed)
    roll, squash, sensor = draw(random)
    frame, (box,) = scenes.frame_and_boxes([shot.image], random, linear=roll_matrix(roll, squash))
    return sensor.record(frame, box)


def coil_camera(half="odd", views=5):
    """The "odd" or "even" objects of COIL-100 at 36 views, and frames of all 100 under each change.

    Each object is shown at ``views`` poses, up to 36. Fewer views are a subset of more.
    """
    random = np.random.default_rng(0)
    shots = [
        (shot, (number, int(shot.angle)))
        for number in range(1, 101)
        for shot in _coil([number], random.permutation(range(5, 360, 10))[:views])
    ]
    tests = {
        label: [shot._replace(load=partial(_changed, shot, draw, seed)) for shot, seed in shots]
        for label, draw in CHANGES.items()
    }
    return _shoot(_coil(range({"odd": 1, "even": 2}[half], 101, 2), range(0, 360, 10)), tests)
