"""Measure every figure of the docs, and print docs/benchmarks.md."""

import argparse
import inspect
import os
import platform
from importlib.metadata import version

from benchmarks import (
    accuracy,
    backbone,
    cameras,
    cell,
    faces,
    inspection,
    interfaces,
    real_clutter,
    robust,
    scale,
    second_shoot,
    speed,
    templates,
    trust,
)
from benchmarks.common import processor
from eigenview.core.threads import cores

SECTIONS = {
    "accuracy": accuracy.splits,
    "peers": accuracy.beside_peers,
    "axes": accuracy.other_axes,
    "strangers": trust.strangers,
    "intervals": trust.intervals,
    "second-camera": second_shoot.second_camera,
    "second-shoot": second_shoot.second_shoot,
    "second-speed": second_shoot.second_speed,
    "backbone": backbone.beside_plain,
    "masks": cameras.masks,
    "frames": cameras.frames,
    "films": cameras.films,
    "tracking": cameras.tracking,
    "occlusion": robust.occlusion,
    "search": robust.search,
    "real-clutter": real_clutter.real_clutter,
    "outliers": robust.outliers,
    "twins": cell.twins,
    "symmetry": cell.symmetry,
    "table": cell.on_the_table,
    "inspection": inspection.faulty_parts,
    "touching": inspection.touching,
    "inspection-speed": inspection.speed,
    "requests": cell.requests,
    "templates": templates.finding,
    "score-maps": templates.score_maps,
    "faces": faces.faces,
    "compression": faces.compression,
    "speed": speed.recognition,
    "eigenspace": speed.eigenspace,
    "process": interfaces.whole_process,
    "interfaces": interfaces.every_feature,
    "scale": scale.thousand_objects,
}

parser = argparse.ArgumentParser(prog="python run.py benchmarks", description=__doc__)
parser.add_argument("section", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
wanted = parser.parse_args().section or list(SECTIONS)
if unknown := set(wanted) - set(SECTIONS):
    parser.error(f"there is no section {', '.join(unknown)}")
if "EIGENVIEW_DATA" not in os.environ:
    parser.error("set EIGENVIEW_DATA to the folder of data sets: see docs/data.md")

libraries = ("numpy", "numba", "scikit-learn", "faiss-cpu", "opencv-contrib-python-headless")
versions = ", ".join(f"{name} {version(name)}" for name in libraries)
print(f"""# Benchmarks

This page is the output of `python run.py benchmarks`. Give a heading's name to run that part alone.
[Data sets](data.md) credits the makers of each set, and says where to get it.

Settings are the defaults unless stated. "Right" is the share of test views whose `nearest` name is
right, and "error" the mean absolute error of those, round the circle. Times are the best of several
rounds in which the contestants take turns. Compare times within a section only: the machine's speed
differs between runs by up to a half.

Measured on {processor()}, {cores()} cores, with Python {platform.python_version()},
{versions}.""")
for name in wanted:
    print(f"\n## {name}\n\n{inspect.getdoc(SECTIONS[name])}\n")
    SECTIONS[name]()
