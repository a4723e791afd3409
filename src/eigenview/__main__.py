"""``python -m eigenview`` is the ``eigenview`` command."""

from eigenview.cli.main import main

raise SystemExit(main())
