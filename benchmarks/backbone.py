"""The same models with a pretrained backbone and without."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import eigenview
from benchmarks import shoots
from benchmarks.common import Split, header, row, sides
from benchmarks.second_shoot import Score, verdict

NETWORK = "facebook/dinov2-small"


@cache
def network():
    return eigenview.Backbone(NETWORK)


def with_backbone(model):
    """The model that learning with the backbone would have given."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.eigenview"))
        return eigenview.load(path, backbone=network())


def beside_plain():
    """Each cell has the figure without a network, and then with `facebook/dinov2-small`.

    The sets and columns are those of [second-shoot](#second-shoot). This needs the extra `deep`.
    The backbone's constants were fitted with the odd objects of COIL-100, the cars and all of these
    second shoots in view.
    """
    try:
        network()
    except eigenview.OptionError as error:
        print(f"Not measured. {error}")
        return
    second_shoots()
    print()
    few_views()


def second_shoots():
    header("Set", "Views", "Named", '"ok"', "Held", "Wrong")
    strangers = {}
    for load in (shoots.lamps, shoots.heights, shoots.fasteners, shoots.screws, shoots.webcam):
        model, _, tests = load()
        models = model, with_backbone(model)
        for label, shots in tests.items():
            scores = [_score([(each, shots)]) for each in models]
            if shots[0].object not in model.objects:
                strangers[label] = scores
                continue
            shares = (_shares(scores, field) for field in ("named", "ok", "held"))
            row(label, len(shots), *shares, " → ".join(str(each.wrong) for each in scores))
        shots = [shot for each in tests.values() for shot in each]
        if len(model.objects) > 1:
            strangers[f"`{load.__name__}`, each left out"] = [
                _score((m.remove(n), [s for s in shots if s.object == n]) for n in m.objects)
                for m in models
            ]
    learned, test = sides("cars")
    shots = _shots(test, 10)
    model = learned.where(learned.parameters["pose"] % 12 == 0).learn()
    models, names = (model, with_backbone(model)), set(model.objects)
    strangers["`cars`, each left out"] = [
        _score((m.remove(n), [s for s in shots if s.object == n]) for n in names) for m in models
    ]
    strangers["`cars`, only one learned"] = [
        _score((m.remove(names - {n}), [s for s in shots if s.object != n]) for n in names)
        for m in models
    ]
    model, _, tests = shoots.coil_camera("even", 3)
    strangers["COIL-100 by a second camera, half of it learned"] = [
        _score([(m, tests["Mixed"])]) for m in (model, with_backbone(model))
    ]
    print()
    header("Strangers", "Views", "Named")
    for label, scores in strangers.items():
        row(label, scores[0].strangers, _shares(scores, "strangers_named"))


def few_views():
    """All of COIL-100 is learned, and every other view of it is tested."""
    header("COIL-100", "Views", "Right", "Of the even objects", "Named", "Mean error")
    learned, test = sides("coil100-8")
    whole = Split(
        learned.images + test.images,
        np.concatenate([learned.objects, test.objects]),
        {"pose": np.concatenate([learned.parameters["pose"], test.parameters["pose"]])},
    )
    for count in (8, 4):
        kept = whole.parameters["pose"] % (360 // count) == 0
        model, test = whole.where(kept).learn(), whole.where(~kept)
        even = np.array([int(name[3:]) % 2 == 0 for name in test.objects])
        cells = []
        for each in (model, with_backbone(model)):
            scores = test.evaluate(each)
            matches = [outcome.match for outcome in scores.outcomes]
            right = np.array([m and m.nearest for m in matches]) == test.objects
            named = np.array([m and m.object for m in matches]) == test.objects
            shares = [f"{share.mean():.2%}" for share in (right, right[even], named)]
            cells.append([*shares, f"{scores.errors['pose'].mean:.2f}°"])
        row(f"From {count} views", len(test.images), *map(" → ".join, zip(*cells, strict=True)))


def _shots(split, every):
    pairs = zip(split.objects[::every].tolist(), split.images[::every], strict=True)
    return [shoots.Shot("", name, None, image.copy) for name, image in pairs]


def _score(trials):
    return Score.of([verdict(model, shot) for model, shots in trials for shot in shots])


def _shares(scores, field):
    values = [getattr(each, field) for each in scores]
    return "" if None in values else " → ".join(f"{each:.1%}" for each in values)
