"""No output replaces an input, another output, or a file of another kind."""

from eigenview.files import images
from tests.toys import shoot


def test_drawings_never_replace_an_input_or_each_other(run, model_file, tmp_path):
    for place in ("a", "b"):
        images.write(tmp_path / place / "1.png", shoot("duck", 52))
    assert run("recognize", model_file, tmp_path / "a", "--draw", tmp_path / "a")[0] == 1
    assert (
        run("recognize", model_file, tmp_path / "a", tmp_path / "b", "--draw", tmp_path / "c")[0]
        == 0
    )
    assert len(list((tmp_path / "c").iterdir())) == 2
