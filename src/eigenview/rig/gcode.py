"""A turntable and lamp on a G-code controller, by Grbl 1.1's send-and-response protocol.

X is the turntable and Y the lamp. One unit is one degree, so set $100 and $101 to steps a degree.
"""

import re
import time
from collections.abc import Callable
from contextlib import suppress

from eigenview.core.errors import DeviceError

_BAUD = 115_200
_RESET, _HOLD = "\x18", "!"  # real-time commands, which take no newline and get no "ok"
_MODES = "G21 G90 G94"  # one unit a degree; absolute places; feed by the minute
_LOCKED = "error:9"


class GCode:
    """A controller on a serial port. It is a Turntable and a Lamp.

    Most boards forget their position when the port opens. So 0 is where the rig stands then, and
    ``close`` takes it back there. A board with homing enabled finds its own 0.

    Args:
        port: Such as ``/dev/ttyUSB0`` or ``COM3``.
        feed: Degrees a minute.
        patience: Seconds to wait for an answer, beyond the time that a move should take.
        announce: Is told of each long move that nobody asked for: homing, and the return to 0.

    Attributes:
        homes: Whether it finds 0 by its switches, wherever it was left.
    """

    def __init__(
        self,
        port: str,
        *,
        feed: float = 1800,
        patience: float = 5,
        announce: Callable[[str], None] = lambda _: None,
    ) -> None:
        try:
            import serial
        except ImportError:
            raise DeviceError("A G-code controller needs pyserial: pip install pyserial") from None
        self._name, self._feed, self._patience, self._announce = port, feed, patience, announce
        self._away: set[str] = set()  # the axes that may not be at 0
        self._due: float | None = None  # when the answer that is still owed is overdue
        self._fault: str | None = None  # why the position can no longer be trusted
        try:
            self._port = serial.Serial(port, _BAUD, timeout=0.05, write_timeout=patience)
        except (OSError, ValueError) as error:
            raise DeviceError(
                f"Cannot open {port}: {error}. Check its name, cable and permissions."
            ) from None
        try:
            self._await_greeting()
            self.homes = self._must_home = any(re.match(r"\$22=[1-9]", s) for s in self._send("$$"))
            if self.homes:
                self._require_work_zero()
            else:
                self._send(_MODES)
                self._send("G92 X0 Y0")  # a stored work offset outlives a restart
        except BaseException:
            self._port.close()
            raise

    def turn_to(self, pose: float) -> None:
        """Turn the table, and wait until it has stopped."""
        self._move("X", pose)

    def move_to(self, light: float) -> None:
        """Move the lamp, and wait until it has stopped."""
        self._move("Y", light)

    def park(self) -> None:
        """Go back to 0, unless the controller has lost its position. Ctrl-C stops it at once."""
        if not self._away:
            return
        if self._fault:
            raise DeviceError(self._fault)
        try:
            self._announce(f"Returning {self._name} to 0. Ctrl-C stops it where it is.")
            for axis in sorted(self._away, reverse=True):
                self._move(axis, 0)
        except KeyboardInterrupt:
            self._hold()
            raise

    def close(self) -> None:
        """Go back to 0, and let go of the port."""
        try:
            if not self._fault:
                self.park()
        finally:
            self._port.close()

    def _await_greeting(self) -> None:
        """Opening the port restarts most boards, which then greet; a reset makes the others."""
        for prompt in ("", _RESET):
            self._write(prompt)
            deadline = time.monotonic() + min(2.5, self._patience)
            while (line := self._line(deadline)) is not None:
                if line.startswith("Grbl"):
                    return
        raise self._failed(
            f"{self._name} does not answer as Grbl does. Check that it is powered and runs Grbl "
            f"1.1 at {_BAUD} baud. Other firmware, such as Marlin, needs a device of your own."
        )

    def _require_work_zero(self) -> None:
        """Without one, 0 lies at the homing switches, and the lamp would be driven into them."""
        if any(re.match(r"\[G54:-?0\.0*,-?0\.0*[,\]]", line) for line in self._send("$#")):
            raise self._failed(
                f"{self._name} has homing enabled, but no 0 is stored. In a G-code terminal, send "
                "$H, move the table and the lamp to 0 degrees, and send G10 L20 P1 X0 Y0. If it "
                "has no homing switches, send $22=0."
            )

    def _home(self) -> None:
        self._announce(f"Homing {self._name}.")
        try:
            self._send("$H", self._patience * 24)
        except KeyboardInterrupt:
            self._hold(_RESET)  # homing ignores a feed hold
            raise
        self._send(f"{_MODES} G54")
        self._must_home = False

    def _hold(self, command: str = _HOLD) -> None:
        with suppress(DeviceError):
            self._write(command)
        self._failed(f"{self._name} was stopped away from 0. Put the rig back, and open it again.")

    def _move(self, axis: str, degrees: float) -> None:
        if self._must_home:
            self._home()
        self._away.add(axis)
        self._send(f"G1 {axis}{degrees:.3f} F{self._feed:.0f}")
        # "ok" only means that a move is planned. A dwell is answered once all motion is over.
        # The controller's own top speed may be far below the feed: Grbl's default is 500.
        self._send("G4 P0.01", self._patience * 12)
        if not degrees:
            self._away.discard(axis)

    def _send(self, command: str, extra: float = 0) -> list[str]:
        """Send a line, and return what the controller says before its "ok"."""
        if self._fault:
            raise DeviceError(self._fault)
        if self._due is not None:  # Ctrl-C cut the last exchange short
            self._answer(self._due, "its last command")
        while self._has_spoken():  # it may have restarted while it stood still
            self._check(self._line(time.monotonic() + self._patience) or "", "its last command")
        self._due = time.monotonic() + self._patience + extra
        self._write(f"{command}\n")
        if (lines := self._answer(self._due, repr(command))) is None:
            raise self._failed(f"{self._name} does not answer {command!r}. Check its power.")
        self._due = None
        return lines

    def _answer(self, deadline: float, command: str) -> list[str] | None:
        lines = []
        while (line := self._line(deadline)) != "ok":
            if line is None:
                return None
            self._check(line, command)
            lines.append(line)
        return lines

    def _check(self, line: str, command: str) -> None:
        if line.startswith("Grbl"):
            raise self._failed(f"{self._name} restarted, and lost its position. Check its power.")
        if line.startswith(("error", "ALARM")):
            if command == "'$H'":
                advice = "Check its homing switches. If it has none, send $22=0 in a terminal."
            elif line == _LOCKED or line.startswith("ALARM"):
                advice = "It is locked by an alarm. Free its limit switches, and restart it."
            else:
                advice = "Clear the cause in a G-code terminal."
            raise self._failed(f"{self._name} answered {command} with {line!r}. {advice}")

    def _write(self, text: str) -> None:
        try:
            self._port.write(text.encode())
        except OSError as error:
            raise self._lost(error) from None

    def _has_spoken(self) -> bool:
        try:
            return bool(self._port.in_waiting)
        except OSError as error:
            raise self._lost(error) from None

    def _line(self, deadline: float) -> str | None:
        """The next whole line, or None if none comes in time."""
        line = b""
        while not line.endswith(b"\n"):
            if time.monotonic() > deadline:
                return None
            try:
                line += self._port.readline(256)
            except OSError as error:
                raise self._lost(error) from None
        return line.decode(errors="replace").strip()

    def _lost(self, error: OSError) -> DeviceError:
        return self._failed(f"Lost {self._name}: {error}. Check its cable.")

    def _failed(self, message: str) -> DeviceError:
        self._fault = message
        return DeviceError(message)
