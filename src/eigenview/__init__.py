"""Learn rigid objects from turntable pictures, then name one and give its pose.

Start with ``eigenview.learn`` and ``Model.recognize``.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenview import faces, figures, templates
    from eigenview.cell.adjust import calibrate, zero
    from eigenview.compression.archive import Archive, decompress
    from eigenview.compression.compress import compress
    from eigenview.core.eigenspace import Eigenspace
    from eigenview.core.errors import (
        DeviceError,
        EigenviewError,
        ImageError,
        ModelFileError,
        OptionError,
        SourceError,
    )
    from eigenview.evaluation.scores import Evaluation, evaluate
    from eigenview.evaluation.tuning import Tuning, tune
    from eigenview.model.match import Match
    from eigenview.model.model import Model, load
    from eigenview.model.settings import Settings
    from eigenview.objects.learn import learn
    from eigenview.reporting.drawing import draw
    from eigenview.reporting.report import Report, report
    from eigenview.rig.capture import capture

__version__ = "0.1.0"

__all__ = [
    "Archive",
    "DeviceError",
    "Eigenspace",
    "EigenviewError",
    "Evaluation",
    "ImageError",
    "Match",
    "Model",
    "ModelFileError",
    "OptionError",
    "Report",
    "Settings",
    "SourceError",
    "Tuning",
    "calibrate",
    "capture",
    "compress",
    "decompress",
    "draw",
    "evaluate",
    "faces",
    "figures",
    "learn",
    "load",
    "report",
    "templates",
    "tune",
    "zero",
]

# Names load on first use, so that `eigenview --help` need not wait for NumPy and Numba.
_PACKAGES = ("faces", "figures", "templates")
_HOMES = {
    "reporting.report": ("Report", "report"),
    "cell.adjust": ("calibrate", "zero"),
    "evaluation.tuning": ("Tuning", "tune"),
    "compression.archive": ("Archive", "decompress"),
    "compression.compress": ("compress",),
    "core.eigenspace": ("Eigenspace",),
    "core.errors": (
        "DeviceError",
        "EigenviewError",
        "ImageError",
        "ModelFileError",
        "OptionError",
        "SourceError",
    ),
    "evaluation.scores": ("Evaluation", "evaluate"),
    "model.match": ("Match",),
    "model.model": ("Model", "load"),
    "model.settings": ("Settings",),
    "objects.learn": ("learn",),
    "reporting.drawing": ("draw",),
    "rig.capture": ("capture",),
}


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
