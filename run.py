"""Set eigenview up in .venv, if that is not done yet, and run something there.

python run.py demo          any eigenview command
python run.py install       instead, into this Python's own environment, sparing its OpenCV
python run.py test          the tests; those of the backbone skip unless .venv has the extra "deep"
python run.py lint          ruff, mypy and the import layers
python run.py benchmarks    accuracy and speed beside the peers
python run.py docs          the manual, as a site in site/
"""

import hashlib
import os
import re
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("EIGENVIEW_VENV", ROOT / ".venv"))
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
TASKS = {
    "test": [["python", "-m", "pytest"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
    "docs": [["mkdocs", "build", "--strict", "--quiet"]],
    "benchmarks": [["python", "-m", "benchmarks"]],
}


def install(extra):
    """Install the checkout with one extra, unless that was done since pyproject.toml changed."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamp = VENV / f"installed-{extra or 'plain'}-{digest}"
    if stamp.exists():
        return
    print(f"Installing into {VENV} ...", file=sys.stderr)
    if not any(BIN.glob("pip*")):
        venv.create(VENV, with_pip=True)
    target = f"{ROOT}[{extra}]" if extra else ROOT
    run(["python", "-m", "pip", "install", "--quiet", "--editable", target])
    stamp.touch()


def install_here(*extras):
    """Install beside any OpenCV that is there. Its wheels all write to cv2/, so two would clash."""
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    if unknown := set(extras) - project["optional-dependencies"].keys():
        sys.exit(f"There is no extra {', '.join(unknown)}.")
    wanted = [
        *project["dependencies"],
        *(n for e in extras for n in project["optional-dependencies"][e]),
    ]
    (opencv,) = (each for each in wanted if each.startswith("opencv"))
    if own := own_opencv():
        least = opencv.partition(">=")[2].rpartition(".")[0]  # the last number is the wheel's own
        if numbers(own) < numbers(least):
            sys.exit(f"Your OpenCV is {own}. Upgrade it to {least}, or use a new environment.")
        wanted.remove(opencv)
    for arguments in (wanted, ["--no-deps", ROOT]):
        if status := subprocess.call(
            [sys.executable, "-m", "pip", "install", "--quiet", *arguments]
        ):
            sys.exit(status)


def own_opencv():
    """The version of the OpenCV that this Python has, however it was installed; or None."""
    if find_spec("cv2") is None:
        return None
    import cv2

    return cv2.__version__


def numbers(version):
    """A version, as something to compare."""
    return [int(each) for each in re.findall("[0-9]+", version)]


def run(command, folder=None):
    """Run a program of the environment, and stop if it fails."""
    if status := subprocess.call([BIN / command[0], *command[1:]], cwd=folder):
        sys.exit(status)


def main(task="--help", *arguments):
    """Run a task, or else an eigenview command."""
    if sys.version_info < (3, 14):  # noqa: UP036 - this script is what tells the user
        sys.exit("eigenview needs Python 3.14 or later.")
    if task == "install":
        return install_here(*arguments)
    install(task if task in TASKS else "")
    for command in TASKS.get(task, [["eigenview", task]]):
        run([*command, *arguments], ROOT if task in TASKS else None)


if __name__ == "__main__":
    main(*sys.argv[1:])
