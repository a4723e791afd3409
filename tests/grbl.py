"""A stand-in for a Grbl board on a pseudo-terminal."""

import os
import select
import struct
import sys
import threading
import time

import pytest

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


class Board:
    """It restarts when its port is opened, and then takes its position for 0, as an Uno does.

    A move takes effect only at the next dwell. With ``switches``, the true angles at which homing
    ends, it starts locked. ``fault`` is after how many moves it gives which answer.
    """

    def __init__(self, rig, *, fault=None, restarts=True, switches=None, offset=(0, 0)):
        self.rig, self.fault, self.restarts, self.switches = rig, fault, restarts, switches
        self.greeting = b"\r\nGrbl 1.1h ['$' for help]\r\n"
        self.offset = dict(zip("XY", offset, strict=True))  # G54, which is kept in EEPROM
        self.locked, self.moves, self.heard, self.planned = False, [], b"", []
        self.on_dwell = lambda: None
        self.origin, self.shift = self.angles(), {"X": 0, "Y": 0}

    def __enter__(self):
        import fcntl
        import termios
        import tty

        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        # Opening a port flushes it, which packet mode reports. It stands for the DTR line.
        fcntl.ioctl(self.master, termios.TIOCPKT, struct.pack("i", 1))
        self.port, self.done = os.ttyname(self.slave), threading.Event()
        self.server = threading.Thread(target=self.serve, args=[termios.TIOCPKT_FLUSHREAD])
        self.server.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.server.join()
        os.close(self.master)
        os.close(self.slave)

    def angles(self):
        return {"X": self.rig.pose, "Y": self.rig.light}

    def restart(self):
        self.origin, self.locked = self.angles(), self.locked or bool(self.switches)
        self.reset()

    def reset(self):
        self.shift, self.planned = {"X": 0, "Y": 0}, []
        os.write(self.master, self.greeting + b"[MSG:'$H'|'$X' to unlock]\r\n" * self.locked)

    def serve(self, flushed):
        pending = b""
        while not self.done.is_set():
            if not select.select([self.master], [], [], 0.01)[0]:
                continue
            packet = os.read(self.master, 256)
            if packet[0] & flushed and self.restarts:
                time.sleep(0.02)
                self.restart()
            self.heard += packet[1:]
            if b"\x18" in packet[1:]:
                self.reset()
            *lines, pending = (pending + packet[1:].translate(None, b"\x18!")).split(b"\n")
            for line in lines:
                os.write(self.master, self.answer(*line.decode().split()))

    def answer(self, command, *words):
        if self.fault and len(self.moves) + (command == "G1") >= self.fault[0]:
            return self.fault[1]
        said = "[MSG:note]"
        if command == "$$":
            said = f"$21=0\r\n$22={int(bool(self.switches))}"
        elif command == "$#":
            said = "[G54:{X:.3f},{Y:.3f},0.000]".format(**self.offset)
        elif command == "$H":
            self.rig.pose, self.rig.light = self.switches
            self.origin, self.locked = self.angles(), False
        elif self.locked:
            return b"error:9\r\n"
        elif command == "G92":
            for axis, value in ((word[0], float(word[1:])) for word in words):
                self.shift[axis] += self.angles()[axis] - self.true(axis, value)
        elif command == "G1":
            self.planned.append((axis := words[0][0], self.true(axis, float(words[0][1:]))))
            self.moves.append(self.planned[-1])
        elif command == "G4" and float(words[0][1:]) > 0:
            self.on_dwell()
            for axis, angle in self.planned:
                {"X": self.rig.turn_to, "Y": self.rig.move_to}[axis](angle)
            self.planned.clear()
        return f"{said}\r\nok\r\n".encode()

    def true(self, axis, value):
        return self.origin[axis] + self.offset[axis] + self.shift[axis] + value
