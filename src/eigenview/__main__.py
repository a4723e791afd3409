"""``python -m eigenview`` is the ``eigenview`` command."""

from eigenview.cli.main import run

raise SystemExit(run())
