"""Replace a file in one step, so that a kill or a full disk leaves the old one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eigenview.core.errors import EigenviewError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write; if the block ends well, that file becomes ``path``."""
    target = Path(path).resolve()  # write through a link, not over it
    temporary = target.with_name(f".{os.urandom(6).hex()}.part{target.suffix}")
    try:
        if target.exists() and not target.is_file():
            raise EigenviewError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
        temporary.chmod(mode := (target if target.exists() else temporary).stat().st_mode & 0o7777)
        yield temporary
        temporary.chmod(mode)  # a library may have put its own file there
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        reason = error.strerror or error
        raise EigenviewError(f"Cannot write {path}: {reason}. Choose another place.") from None
    finally:
        with suppress(OSError):
            temporary.unlink()
