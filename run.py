"""Set eigenview up in .venv, if that is not done yet, and run something there.

python run.py demo          any eigenview command
python run.py test          the tests
python run.py lint          ruff, mypy and the import layers
python run.py benchmarks    accuracy and speed beside the peers
python run.py docs          the manual, as a site in site/
"""

import hashlib
import os
import subprocess
import sys
import venv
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


def run(command, folder=None):
    """Run a program of the environment, and stop if it fails."""
    if status := subprocess.call([BIN / command[0], *command[1:]], cwd=folder):
        sys.exit(status)


def main(task="--help", *arguments):
    """Run a task, or else an eigenview command."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what tells the user
        sys.exit("eigenview needs Python 3.11 or later.")
    install(task if task in TASKS else "")
    for command in TASKS.get(task, [["eigenview", task]]):
        run([*command, *arguments], ROOT if task in TASKS else None)


if __name__ == "__main__":
    main(*sys.argv[1:])
