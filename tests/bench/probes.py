"""Figures, and the instruments that take them."""

from __future__ import annotations

import fcntl
import os
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lab.cluster import PATIENCE, until
from lab.terminal import process_fields


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    most: float | None = None
    least: float | None = None

    def missed(self) -> bool:
        return (self.most is not None and self.value > self.most
                or self.least is not None and self.value < self.least)

    def __str__(self) -> str:
        goal = f"<= {self.most:g}" if self.most is not None else f">= {self.least:g}" if self.least else ""
        return f"  {self.name:68}{self.value:12.3f}  {goal:10}{'MISSED' * self.missed()}".rstrip()


def seconds(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


def memory_mib(pid: int, field: str = "VmHWM") -> float:
    """The peak, or with VmRSS the present."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def cpu_seconds(pid: int) -> float:
    fields = process_fields(pid)
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def await_idle(pid: int) -> None:
    def idle() -> bool:
        before = cpu_seconds(pid)
        time.sleep(0.5)
        return cpu_seconds(pid) - before < 0.05
    until(idle, "idle half second")


class Pty:
    """A program on a bare terminal, 160 by 48. Asking tmux for its screen takes too long to time a key."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 48, 160, 0, 0))
        self.process = subprocess.Popen(command, env={**env, "TERM": "xterm-256color"}, start_new_session=True,
                                        stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)
        self.pid = self.process.pid
        self.written = bytearray()
        self._arrival = threading.Condition()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        with suppress(OSError):
            while data := os.read(self._master, 65536):
                with self._arrival:
                    self.written += data
                    self._arrival.notify_all()

    def expect(self, text: str, keys: str = "") -> None:
        """Types the keys, and waits for the text in what follows; with no keys, anywhere."""
        start = len(self.written) if keys else 0
        self.press(keys)
        with self._arrival:
            if not self._arrival.wait_for(lambda: self.written.find(text.encode(), start) >= 0, PATIENCE):
                raise TimeoutError(f"no {text!r}; the last output was {bytes(self.written[-400:])!r}")

    def press(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def close(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)
        self._reader.join()
        os.close(self._master)
