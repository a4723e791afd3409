"""The command that photographs an object."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from eigenview.cli.terminal import printable, progress_bar, say
from eigenview.core.errors import DeviceError, OptionError


def capture(
    folder: Path,
    name: str,
    /,
    *,
    camera: int = 0,
    turntable: str = "keyboard",
    lamp: str | None = None,
    light: Annotated[list[float] | None, Parameter(consume_multiple=True)] = None,
    poses: int = 36,
    wait: float = 0.5,
    virtual: bool = False,
) -> None:
    """Photograph an object all the way round. Run it again to carry on after an interruption.

    Args:
        folder: Where the pictures and their manifest, views.csv, go.
        name: The object's name.
        camera: The camera's number. By default, 0.
        turntable: keyboard, the default, or the serial port of a G-code controller.
        lamp: The same, for the lamp. By default, whatever moves the turntable.
        light: The lamp's angles, such as -30 0 30. By default the lamp stays put.
        poses: How many steps make the turn. By default, 36.
        wait: Seconds for the rig to come to rest before each picture. By default, 0.5.
        virtual: Use the virtual rig. NAME is then one of its toys, such as duck.
    """
    from eigenview.rig.capture import capture as photograph

    if lamp and not light:
        raise OptionError("Say where the lamp should go, such as --light -30 0 30.")
    movers = [turntable, *([lamp or turntable] if light else [])]
    with ExitStack() as stack:
        devices = [_virtual(name)] * (1 + len(movers)) if virtual else _real(stack, camera, movers)
        progress = stack.enter_context(progress_bar(virtual or "keyboard" not in movers))
        try:
            manifest = photograph(
                folder,
                name,
                *devices,
                poses=poses,
                lights=light or (),
                wait=wait,
                progress=progress,
            )
        except (KeyboardInterrupt, DeviceError):
            say(f"The pictures so far are kept in {folder}. Run the same command to carry on.")
            raise
    print(printable(manifest))


def _virtual(name: str) -> Any:
    from eigenview.rig.devices import VirtualRig
    from eigenview.rig.solids import TOYS

    if name not in TOYS:
        raise OptionError(f"The virtual rig has no {name!r}. It has {', '.join(TOYS)}.")
    return VirtualRig(TOYS[name])


def _real(stack: ExitStack, camera: int, movers: list[str]) -> list[Any]:
    from eigenview.files.video import LiveCamera
    from eigenview.rig.devices import Keyboard
    from eigenview.rig.gcode import GCode

    lens = stack.enter_context(closing(LiveCamera(camera)))
    opened = {
        port: Keyboard() if port == "keyboard" else stack.enter_context(closing(GCode(port)))
        for port in dict.fromkeys(movers)
    }
    return [lens, *(opened[port] for port in movers)]
