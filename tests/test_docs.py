"""Run every `sh` and `python` block of the docs. Blocks that need hardware are marked `console`."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import eigenview
from eigenview.cli.main import app, main
from tests.toys import has_deep

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "eigenview-demo"
    assert main(["demo", str(folder)]) == 0
    return folder


@pytest.fixture
def beside_the_demo(demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / demo.name)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, beside_the_demo, run):
    if page.name == "backbone.md" and not has_deep():
        pytest.skip('install the extra "deep" to test the backbone')
    names = {}
    for language, text in blocks(page):
        if language == "python":
            exec(text, names)
            continue
        for line in text.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            status, _, err = run(*arguments)
            assert (program, status) == ("eigenview", 0), f"{line}\n{err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs(script, beside_the_demo, capfd):
    runpy.run_path(str(script), run_name="__main__")
    assert capfd.readouterr().out


def test_the_reference_lists_every_command_and_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    commands = [f"`{name}" for name in app if not name.startswith("-")]
    assert [name for name in (*commands, *eigenview.__all__) if name not in reference] == []
