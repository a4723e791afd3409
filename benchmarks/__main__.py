"""Print every figure that the docs quote, as Markdown tables."""

import argparse
import os
import platform
from importlib.metadata import version

from benchmarks import accuracy, cameras, speed, trust
from eigenview.core.threads import cores

SECTIONS = {
    "accuracy": accuracy.splits,
    "peers": accuracy.beside_peers,
    "axes": accuracy.other_axes,
    "strangers": trust.strangers,
    "intervals": trust.intervals,
    "masks": cameras.masks,
    "frames": cameras.frames,
    "films": cameras.films,
    "tracking": cameras.tracking,
    "speed": speed.recognition,
    "eigenspace": speed.eigenspace,
    "process": speed.whole_process,
}

parser = argparse.ArgumentParser(prog="python run.py benchmarks", description=__doc__)
parser.add_argument("section", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default all")
wanted = parser.parse_args().section or list(SECTIONS)
if unknown := set(wanted) - set(SECTIONS):
    parser.error(f"there is no section {', '.join(unknown)}")
if "EIGENVIEW_DATA" not in os.environ:
    parser.error("set EIGENVIEW_DATA to the folder of data sets: see docs/data.md")

libraries = ("numpy", "numba", "scikit-learn", "faiss-cpu", "opencv-contrib-python-headless")
print(f"{platform.machine()}, {cores()} cores, Python {platform.python_version()}")
print(", ".join(f"{name} {version(name)}" for name in libraries))
for name in wanted:
    print(f"\n## {name}\n")
    SECTIONS[name]()
