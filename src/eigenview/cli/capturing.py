"""The command that photographs an object."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from eigenview.cli.terminal import printable, progress_bar, say
from eigenview.core.errors import DeviceError, OptionError
from eigenview.files.addresses import CameraAddress, camera_named


def capture(
    folder: Path,
    name: str,
    /,
    *,
    camera: str = "0",
    camera_size: tuple[int, int] | None = None,
    turntable: str = "keyboard",
    lamp: str | None = None,
    light: Annotated[list[float] | None, Parameter(consume_multiple=True)] = None,
    poses: int = 36,
    wait: float | None = None,
    virtual: bool = False,
) -> None:
    """Photograph an object all the way round. Run it again to carry on after an interruption.

    Args:
        folder: Where the pictures and their manifest, views.csv, go.
        name: The object's name.
        camera: A number, a device such as /dev/video0, or the URL of a stream. By default, 0.
        camera_size: The width and height that the camera must give, such as 1280 720.
        turntable: keyboard, the default, or the serial port of a G-code controller.
        lamp: The same, for the lamp. By default, whatever moves the turntable.
        light: The lamp's angles, such as -30 0 30. By default the lamp stays put.
        poses: How many steps make the turn. By default, 36.
        wait: Seconds for the rig to come to rest before each picture. By default 0.5, and 2
            for a stream, whose pictures come late.
        virtual: Use the virtual rig. NAME is then one of its toys, such as duck.
    """
    from eigenview.rig.capture import capture as photograph

    if lamp and not light:
        raise OptionError("Say where the lamp should go, such as --light -30 0 30.")
    address = camera_named(camera, camera_size)
    if wait is None:
        wait = 2 if address.is_stream else 0.5
    movers = [turntable, *([lamp or turntable] if light else [])]
    with ExitStack() as stack:
        devices = [_virtual(name)] * (1 + len(movers)) if virtual else _real(stack, address, movers)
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
        except KeyboardInterrupt, DeviceError:
            say(f"The pictures so far are kept in {folder}. Run the same command to carry on.")
            raise
    print(printable(manifest))


def _virtual(name: str) -> Any:
    from eigenview.rig.devices import VirtualRig
    from eigenview.rig.solids import TOYS

    if name not in TOYS:
        raise OptionError(f"The virtual rig has no {name!r}. It has {', '.join(TOYS)}.")
    return VirtualRig(TOYS[name])


def _real(stack: ExitStack, camera: CameraAddress, movers: list[str]) -> list[Any]:
    from eigenview.files.camera import LiveCamera
    from eigenview.rig.devices import Keyboard
    from eigenview.rig.gcode import GCode

    lens = stack.enter_context(closing(LiveCamera(camera)))
    opened = {
        port: Keyboard()
        if port == "keyboard"
        else stack.enter_context(closing(GCode(port, announce=say)))
        for port in dict.fromkeys(movers)
    }
    return [lens, *(opened[port] for port in movers)]
