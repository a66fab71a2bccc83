"""Runs a full-screen program in a private tmux server, to type at it and read its screen."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from lab.cluster import PATIENCE, until

T = TypeVar("T")
TMUX_ENV = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "SHELL": "/bin/sh"}


def process_fields(pid: int) -> list[str]:
    """/proc/PID/stat from the state onward; a process that is gone reads as dead."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return ["X"]


class Terminal:
    """The program gets `env` and nothing of the caller's but PATH."""

    def __init__(self, command: list[str], env: dict[str, str],
                 size: tuple[int, int] = (160, 48)) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._open = True
        self._written = Path(self._folder.name, "written")
        self._written.touch()
        settings = {"LANG": "C.UTF-8", "TERM": "tmux-256color", **env}
        words = ["env", *(f"{key}={value}" for key, value in settings.items()), *command]
        self.started = time.monotonic()
        self.tmux("-f", "/dev/null", "start-server", ";", "set", "-g", "remain-on-exit", "on", ";",
                  "set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";",
                  "new-session", "-d", "-x", str(size[0]), "-y", str(size[1]),
                  "-c", env.get("HOME", "."), f"exec {shlex.join(words)}", ";",
                  "pipe-pane", f"cat >>{shlex.quote(str(self._written))}")
        self.pid = int(self.query("pane_pid"))

    def _client(self, *args: str) -> list[str]:
        return ["tmux", "-u", "-S", f"{self._folder.name}/socket", *args]

    def tmux(self, *args: str) -> str:
        return subprocess.run(self._client(*args), env=TMUX_ENV, stdin=subprocess.DEVNULL, capture_output=True,
                              check=True, timeout=PATIENCE, encoding="utf-8", errors="replace").stdout

    def query(self, variable: str) -> str:
        """One of tmux's format variables, such as alternate_on or cursor_flag."""
        return self.tmux("display", "-p", f"#{{{variable}}}").strip()

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Hangs up, and waits for the program to end, as it must."""
        if not self._written.exists():
            return
        self.hang_up()
        try:
            until(lambda: not self.running(), "exit after the terminal went away")
        except TimeoutError:
            os.kill(self.pid, signal.SIGKILL)
            raise
        finally:
            self._folder.cleanup()

    def hang_up(self) -> None:
        if self._open:
            self._open = False
            self.tmux("kill-server")

    def running(self) -> bool:
        return process_fields(self.pid)[0] not in "XZ"

    def exit_status(self) -> int:
        """Waits for the program to end. Death by a signal is negative, as in subprocess."""
        server = int(self.query("pid"))

        def status() -> str:
            os.kill(server, signal.SIGCHLD)  # tmux can miss the real one.
            if self.query("pane_dead") != "1" or process_fields(self.pid)[0] != "X":
                return ""
            return self.query("pane_dead_status") or f"-{self.query('pane_dead_signal') or 1}"
        return int(until(status, "exit"))

    def screen(self, *, colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if colours else []))

    @contextmanager
    def quick_screen(self) -> Iterator[Callable[[], str]]:
        """As screen(), but through one client that stays. Starting a client takes longer than a frame."""
        with subprocess.Popen(self._client("-C", "attach", "-f", "no-output,ignore-size"), env=TMUX_ENV, bufsize=1,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as client:
            def reply() -> str:
                assert client.stdout
                return "".join(takewhile(lambda line: not line.startswith(("%end ", "%error ")), client.stdout))

            def screen() -> str:
                print("capture-pane -p", file=client.stdin)
                return reply()

            reply()  # To the attach.
            yield screen

    def press(self, *keys: str) -> None:
        """Keys by tmux's names: j, Enter, Escape, C-c, Tab."""
        self.tmux("send-keys", *keys)

    def press_alone(self, key: str, pause: float = 0.1) -> None:
        """Pauses first, as a person does: a key right after another is taken for a paste, and confirms nothing."""
        time.sleep(pause)
        # The program has noticed the pause only once it has run again, and gone back to sleep.
        until(lambda: process_fields(self.pid)[0] in "SXZ", "rest of the program", every=0.01)
        self.press(key)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", "--", text)

    def paste(self, text: str) -> None:
        self.tmux("set-buffer", "--", text, ";", "paste-buffer", "-p")

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def wait(self, check: Callable[[str], T | None], what: str, seconds: float = PATIENCE) -> T:
        """Waits until check(screen) is truthy. A failure shows the screen."""
        def look() -> T | None:
            ended = self.query("pane_dead") == "1" if not self.running() else False
            result = check(self.screen())
            if ended and not result:
                raise AssertionError(f"the program ended without {what}:\n{self.screen()}")
            return result
        try:
            return until(look, what, seconds, every=0.05)
        except TimeoutError as error:
            raise AssertionError(f"{error}:\n{self.screen()}") from None

    def expect(self, text: str | re.Pattern[str], seconds: float = PATIENCE) -> str:
        """Waits for text or a compiled pattern; returns the screen that has it."""
        pattern = re.compile(re.escape(text)) if isinstance(text, str) else text
        return self.wait(lambda screen: screen if pattern.search(screen) else None,
                         f"{text!r} on the screen", seconds)

    def expect_gone(self, text: str, seconds: float = PATIENCE) -> None:
        self.wait(lambda screen: text not in screen, f"screen without {text!r}", seconds)

    def written(self) -> bytes:
        """Every byte that the program has sent to the terminal."""
        return self._written.read_bytes()
