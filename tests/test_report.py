import numpy as np
import pytest

import eigenview
from benchmarks import browser
from eigenview import figures
from eigenview.figures.scored import shares_right
from eigenview.files import images
from tests.test_faces import crop, learn_crops
from tests.test_robust import in_clutter
from tests.toys import learn_toys, shoot, views

SCRIPT = "<script>alert(1)</script>"
ODD = "</script>$\\x$ 猫"


@pytest.fixture(scope="module")
def named():
    """A model with awkward names, and test views with a stranger and a wrong label."""
    rename = {"duck": SCRIPT, "house": ODD}

    def renamed(*arguments):
        pictures, labels = views(*arguments)
        return pictures, labels | {"objects": [rename.get(n, n) for n in labels["objects"]]}

    pictures, labels = renamed(("duck", "house"))
    tests, truths = renamed(("duck", "house", "truck"), range(7, 360, 40))
    tests[0] = shoot("house", 7)
    return eigenview.learn(pictures, **labels), tests, truths


@pytest.mark.skipif(not browser.CHROMIUM, reason="Chromium is not installed")
def test_the_report_in_a_browser(named, tmp_path):
    model, tests, truths = named
    eigenview.report(model, tests, tmp_path / "report.html", **truths)
    with browser.opened(tmp_path / "report.html", 375) as (page, faults):

        def state():
            page.wait_for_function("() => pictures.complete")
            return [
                page.evaluate(f"{each}.toDataURL()") for each in ("space", "learned", "rebuilt")
            ]

        assert "wrong names" in page.inner_text("h1")
        assert sorted(page.locator("option").all_inner_texts()) == sorted([SCRIPT, ODD])
        first = state()
        page.fill("#pose", "6")
        moved = state()
        assert page.inner_text("#caption") == "pose 90°"
        page.select_option("#object", index=1)
        page.wait_for_timeout(100)
        changed = state()
        assert all(len(set(each)) == 3 for each in zip(first, moved, changed, strict=True))
        page.press("#space", "ArrowLeft")
        assert state()[0] != changed[0]
        assert page.evaluate("[...document.images].every((each) => each.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert faults == []


def test_the_verdict_follows_the_test(model):
    pictures, labels = views(poses=range(7, 360, 40))
    assert "did well" in eigenview.report(model, pictures, **labels).html
    assert "not been tested" in eigenview.report(model).html
    pictures, labels = views(poses=range(7, 360, 40), elevation=50)
    assert "misses too many" in eigenview.report(model, pictures, **labels).html


@pytest.mark.parametrize("kind", ["faces", "one view", "nearest", "rotations"])
def test_every_kind_of_model_is_shown(kind):
    picture, labels = shoot("duck", 30), {"objects": "duck"}
    if kind == "faces":
        model, picture, labels = learn_crops(range(3)), crop(0, 9), {"objects": "p0"}
    elif kind == "nearest":
        model = learn_toys(method="nearest", size=16)
    else:
        model = eigenview.learn([picture], objects="duck", rotations=kind == "rotations")
    assert "The worst cases" in eigenview.report(model, [picture, picture * 0], **labels).html
    assert figures.explain(model, picture).get_suptitle().startswith("ok: ")
    assert figures.manifold(model, labels["objects"]).pixels().std() > 0


def test_names_stay_text_in_a_notebook(named):
    model, tests, truths = named
    for shown in (model, model.recognize(tests[1])[0], eigenview.report(model)):
        assert "<script" not in shown._repr_html_() and "alert(1)" in shown._repr_html_()
    scores = eigenview.evaluate(model, tests, **truths)
    for figure in (
        figures.worst_cases(model, scores),
        figures.confusions(scores),
        figures.manifolds(model),
    ):
        assert figure._repr_png_().startswith(b"\x89PNG")


def test_accuracy_by_dimensions_equals_a_brute_force_search():
    model, (pictures, labels) = (
        learn_toys(method="nearest", size=16, colour=False),
        views(poses=range(7, 360, 20)),
    )
    shares = shares_right(model, eigenview.evaluate(model, pictures, **labels))
    learned, tested = (
        model.universal.project([model.describe(model.regions(each))[0][0] for each in side])
        for side in (views()[0], pictures)
    )
    for count in (1, 2, 5):
        nearest = [np.linalg.norm((learned - each)[:, :count], axis=1).argmin() for each in tested]
        right = np.array(views()[1]["objects"])[nearest] == labels["objects"]
        assert shares[count - 1] == pytest.approx(right.mean())
    assert shares[0] < shares[-1]


def test_explain(model, model_file, run, tmp_path):
    (line, _) = figures.explain(model, shoot("duck", 52)).subfigs[1].axes[0].lines
    assert line.get_xdata()[np.argmin(line.get_ydata())] == pytest.approx(52, abs=1)
    searched = figures.explain(model, in_clutter((shoot("duck", 210), 200, 200, 1)), search=True)
    assert searched.get_suptitle().startswith("ok: duck")
    for name, picture in (("a", shoot("truck", 0)), ("b", shoot("duck", 0) * 0)):
        images.write(tmp_path / "in" / f"{name}.png", picture)
    assert run("recognize", model_file, tmp_path / "in", "--explain", tmp_path / "out")[0] == 0
    assert len(list((tmp_path / "out").iterdir())) == 2
    assert run("report", model_file, "-o", model_file)[0] == 1
