"""Commands that compress pictures and get them back."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import eigenview
from eigenview.cli.options import Output
from eigenview.cli.terminal import printable, progress_bar, say


def compress(
    source: list[Path],
    /,
    *,
    output: Annotated[Path, Output],
    dimensions: int | None = None,
    quality: float | None = None,
) -> None:
    """Store a set of like pictures as a basis and coefficients.

    Args:
        source: Pictures, folders of pictures, or manifests.
        output: The archive to write.
        dimensions: How many basis pictures to keep.
        quality: Instead, the PSNR to reach, in dB. By default, 40.
    """
    with progress_bar() as progress:
        archive = eigenview.compress(
            source, output, dimensions=dimensions, quality=quality, progress=progress
        )
    for note in archive.notes:
        say(note)
    print(
        f"{printable(output)}: {len(archive)} picture(s) in {archive.dimensions} dimension(s), "
        f"{archive.size:,} bytes on disk, PSNR {archive.psnr:.2f} dB"
    )


def decompress(
    archive: Path,
    folder: Annotated[Path, Parameter(name=["--output", "-o"])],
    *,
    name: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    overwrite: bool = False,
) -> None:
    """Write the pictures of an archive into a folder, under their own names.

    Args:
        archive: The archive.
        folder: Where they go. Nothing is written outside it.
        name: Write only these pictures.
        overwrite: Replace files that are there already.
    """
    opened = eigenview.decompress(archive, folder, names=name, overwrite=overwrite)
    print(f"Wrote {len(name or opened)} picture(s) to {printable(folder)}")
