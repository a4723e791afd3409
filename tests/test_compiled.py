"""The cache of machine code, on a small package that is laid out as eigenview is."""

import shutil
import subprocess
import sys

import pytest

from eigenview.core import compiled

CALLEE = "from eigenview.core.compiled import inner\n@inner\ndef value():\n    return {}\n"
CALLER = """
from eigenview.callee import value
from eigenview.core.compiled import compiled
@compiled
def twice():
    return 2 * value()
print(twice(), len(twice.stats.cache_hits))
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)  # the tests look beside the source
    root = tmp_path / "eigenview"
    (root / "core").mkdir(parents=True)
    shutil.copy(compiled.__file__, root / "core")
    for name, text in (("__init__", ""), ("callee", CALLEE.format(1)), ("caller", CALLER)):
        (root / f"{name}.py").write_text(text)
    return root


def answer_and_hits(package):
    command = [sys.executable, "-B", "-m", "eigenview.caller"]
    return subprocess.check_output(command, cwd=package.parent, text=True).split()


def test_an_upgrade_of_a_called_function_is_noticed(package):
    assert [answer_and_hits(package) for _ in range(2)] == [["2", "0"], ["2", "1"]]
    (old,) = package.rglob("*.nbc")
    code = old.read_bytes()
    (package / "callee.py").write_text(CALLEE.format(5))
    assert answer_and_hits(package) == ["10", "0"]
    old.write_bytes(code)  # as if killed between writing the index and the code
    assert answer_and_hits(package) == ["10", "0"]


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
def test_a_damaged_cache_is_made_again(package, kind):
    answer_and_hits(package)
    (path,) = package.rglob(f"*.{kind}")
    whole = path.read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:middle], whole[:middle] + bytes(200) + whole[middle + 200 :]):
        path.write_bytes(damaged)
        assert answer_and_hits(package) == ["2", "0"]
    assert answer_and_hits(package) == ["2", "1"]
