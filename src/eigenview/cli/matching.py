"""The command that finds a template."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import eigenview
from eigenview.cli.options import Format
from eigenview.cli.results import Printer, Result, print_json, write_row
from eigenview.cli.saving import outputs_beside
from eigenview.cli.terminal import aligned, complain, progress_bar, say, until_interrupted
from eigenview.core.errors import ImageError

if TYPE_CHECKING:
    from eigenview.templates import Template

Range = Annotated[list[float] | None, Parameter(consume_multiple=True)]

_FIELDS = ("x", "y", "angle", "scale", "skew", "score")


def match(
    template: Path,
    image: list[Path],
    /,
    *,
    angles: Range = None,
    scales: Range = None,
    skews: Range = None,
    mask: Path | None = None,
    threshold: float | None = None,
    overlap: float = 0.5,
    json: Format = False,
    csv: Format = False,
    draw: Path | None = None,
) -> int:
    """Find every instance of a template, at any angle and size.

    Args:
        template: The picture to look for.
        image: Pictures, folders of pictures or manifests to look in.
        angles: LOW HIGH in degrees, counter-clockwise; or one number. By default, 0 360.
        scales: The same, for its size in the picture over its own. By default, 0.8 1.25.
        skews: The same, in degrees. By default, 0.
        mask: A picture that is bright where the template counts. By default, its alpha channel.
        threshold: The least correlation of a hit. By default, its fine detail must agree too.
        overlap: Of two hits that share more than this of their area, keep the better.
        json: Print a line of JSON for each picture.
        csv: Print a row of CSV for each hit.
        draw: Draw the hits into this picture, or this folder.
    """
    from eigenview.files.images import read_bytes
    from eigenview.sources.inputs import expand

    ranges: dict[str, Any] = {"angles": angles, "scales": scales, "skews": skews}
    failed = False
    with ExitStack() as stack:
        stack.enter_context(progress_bar(False))
        prepared = eigenview.templates.Template(
            template, mask=mask, **{name: value for name, value in ranges.items() if value}
        )
        inputs = expand(image, say)
        if draw is not None:
            from eigenview.cli.drawings import drawing_to

            save = stack.enter_context(
                drawing_to(
                    draw,
                    inputs,
                    lambda r, pixels: eigenview.draw(pixels, r.matches),
                    outputs_beside(template, mask, image),
                )
            )
        paths = list(map(str, inputs))
        show = print_json if json else _csv_printer() if csv else _table_printer(paths)
        for result in until_interrupted(_results(prepared, paths, threshold, overlap)):
            show(result)
            if result.error:
                complain(result.error)
                failed = True
            elif draw is not None:
                save(result, read_bytes(result.source)[0])
    return int(failed)


def _results(
    template: Template, paths: list[str], threshold: float | None, overlap: float
) -> Iterator[Result]:
    from eigenview.core.threads import in_order

    def search(path: str) -> Result:
        try:
            return Result(path, None, template.find(path, threshold=threshold, overlap=overlap))
        except ImageError as error:
            return Result(path, None, [], str(error) if path in str(error) else f"{path}: {error}")

    return in_order(search, paths)


def _csv_printer() -> Printer:
    corners = [f"{axis}{corner}" for corner in range(1, 5) for axis in "xy"]
    write_row(["source", *_FIELDS, *corners, "error"])

    def print_rows(result: Result) -> None:
        for hit in result.matches:
            values = (getattr(hit, name) for name in _FIELDS)
            write_row([result.source, *values, *sum(hit.corners, ()), None])
        if not result.matches:
            write_row([result.source, *[None] * (len(_FIELDS) + len(corners)), result.error])

    return print_rows


def _table_printer(paths: list[str]) -> Printer:
    widths = [max(map(len, [*paths, "source"])), *[8] * len(_FIELDS)]
    print(aligned(["source", *(name.rjust(8) for name in _FIELDS)], widths))
    print(aligned(["-" * width for width in widths], widths))

    def print_rows(result: Result) -> None:
        for hit in result.matches:
            values = (f"{getattr(hit, name):z8.3f}" for name in _FIELDS)
            print(aligned([result.source, *values], widths), flush=True)
        if not result.matches:
            print(aligned([result.source, "error" if result.error else "no hit"], widths))

    return print_rows
