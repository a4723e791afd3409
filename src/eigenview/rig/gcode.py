"""A turntable and lamp on a G-code controller, by Grbl 1.1's send-and-response protocol.

X is the turntable and Y the lamp. One unit is one degree, so set $100 and $101 to steps a degree.
"""

import time

from eigenview.core.errors import DeviceError

_BAUD = 115_200


class GCode:
    """A controller on a serial port. It is a Turntable and a Lamp.

    Args:
        port: Such as ``/dev/ttyUSB0`` or ``COM3``.
        feed: Degrees a minute.
        patience: Seconds to wait for an answer, beyond the time that a move should take.
    """

    def __init__(self, port: str, *, feed: float = 1800, patience: float = 5) -> None:
        try:
            import serial
        except ImportError:
            raise DeviceError("A G-code controller needs pyserial: pip install pyserial") from None
        self._name, self._feed, self._patience = port, feed, patience
        try:
            self._port = serial.Serial(port, _BAUD, timeout=0.05, write_timeout=patience)
        except (OSError, ValueError) as error:
            raise DeviceError(
                f"Cannot open {port}: {error}. Check its name, cable and permissions."
            ) from None
        try:
            # Opening the port restarts most boards, which then greet; others say nothing.
            deadline = time.monotonic() + min(2.5, patience)
            while (line := self._line(deadline)) is not None and not line.startswith("Grbl"):
                pass
            self._send("G21 G90 G94")  # one unit a degree; absolute places; feed by the minute
        except BaseException:
            self.close()
            raise

    def turn_to(self, pose: float) -> None:
        """Turn the table, and wait until it has stopped."""
        self._move("X", pose)

    def move_to(self, light: float) -> None:
        """Move the lamp, and wait until it has stopped."""
        self._move("Y", light)

    def close(self) -> None:
        """Let go of the port."""
        self._port.close()

    def _move(self, axis: str, degrees: float) -> None:
        self._send(f"G1 {axis}{degrees:.3f} F{self._feed:.0f}")
        # "ok" only means that a move is planned. A dwell is answered once all motion is over.
        # The controller's own top speed may be far below the feed: Grbl's default is 500.
        self._send("G4 P0.01", self._patience * 12)

    def _send(self, command: str, extra: float = 0) -> None:
        try:
            self._port.write(f"{command}\n".encode())
        except OSError as error:
            raise self._lost(error) from None
        deadline = time.monotonic() + self._patience + extra
        while (line := self._line(deadline)) != "ok":
            if line is None:
                raise DeviceError(
                    f"{self._name} does not answer {command!r}. Check that it is a Grbl "
                    f"controller, powered, at {_BAUD} baud."
                )
            if line.startswith(("error", "ALARM", "Grbl")):  # the last: it has restarted
                raise DeviceError(
                    f"{self._name} answered {command!r} with {line!r}. Clear the cause in a "
                    "G-code terminal ($X unlocks it after an alarm)."
                )

    def _line(self, deadline: float) -> str | None:
        """The next whole line, or None if none comes in time."""
        line = b""
        while not line.endswith(b"\n"):
            if time.monotonic() > deadline:
                return None
            try:
                line += self._port.readline()
            except OSError as error:
                raise self._lost(error) from None
        return line.decode(errors="replace").strip()

    def _lost(self, error: OSError) -> DeviceError:
        return DeviceError(f"Lost {self._name}: {error}. Check its cable.")
