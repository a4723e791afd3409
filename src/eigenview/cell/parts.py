"""The parts that a robot cell adds to a pipeline."""

from dataclasses import replace

from eigenview.cell.sizes import SizeCheck, twins_of
from eigenview.cell.zeros import Zeros
from eigenview.learning.cache import Cache
from eigenview.learning.record import Record
from eigenview.learning.settings import Settings
from eigenview.recognition.entry import Entry
from eigenview.recognition.pipeline import Pipeline


def in_cell(
    pipeline: Pipeline, record: Record, cache: Cache, entries: list[Entry], settings: Settings
) -> Pipeline:
    """A pipeline with what its model's twins, camera and zeros call for, and nothing more."""
    guards, aligners, checks, refiners = [], [], [], []
    if (twins := twins_of(cache)) or settings.fixed:
        checks.append(SizeCheck(entries, twins, fixed=settings.fixed))
    if record.cell.camera:
        from eigenview.cell.table import Table  # it loads OpenCV, which other models can spare

        table = Table(record.cell.camera, record, cache, entries, settings)
        guards.append(table.guard)
        aligners.append(table.align)
        refiners.append(table.refine)
    if record.cell.zeros:
        zeros = Zeros(record.cell.zeros)
        refiners = [zeros.position, *refiners, zeros.angles]
    return replace(
        pipeline,
        find=pipeline.find.guarded_by(guards),
        aligners=[*pipeline.aligners, *aligners],
        checks=[*pipeline.checks, *checks],
        refiners=[*pipeline.refiners, *refiners],
    )
