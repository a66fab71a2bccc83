"""The program under test."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from lab.cluster import PATIENCE, ROOT, Json, until
from lab.terminal import Terminal

PROGRAM = os.path.abspath(os.environ.get("ROLLSCOPE_TEST_PROGRAM", ROOT / "build/check/rollscope"))


def entries(text: str) -> list[Json]:
    """The complete lines of JSON Lines."""
    return [json.loads(line) for line in text.split("\n")[:-1]]


def since_sync(timeline: list[Json]) -> list[Json]:
    return timeline[[entry["type"] for entry in timeline].index("synced"):]


class Background:
    """A command that goes on while the test acts."""

    def __init__(self, command: list[str], env: dict[str, str], folder: Path) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=folder))
        with open(self._folder / "out", "w") as out, open(self._folder / "err", "w") as err:
            self.process = subprocess.Popen(command, env=env, cwd=env["HOME"],
                                            stdin=subprocess.DEVNULL, stdout=out, stderr=err)

    def __enter__(self) -> Background:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def stdout(self) -> str:
        return (self._folder / "out").read_text(errors="replace")

    def stderr(self) -> str:
        return (self._folder / "err").read_text(errors="replace")

    def __call__(self) -> list[Json]:
        """The output so far, read as JSON Lines."""
        return entries(self.stdout())

    def wait(self, check: Callable[[], Json], what: str, seconds: float = PATIENCE) -> Json:
        """Waits until check() is truthy. A failure shows the output."""
        def look() -> Json:
            ended = self.process.poll() is not None
            result = check()
            if ended and not result:
                raise AssertionError(f"exit {self.process.returncode} without {what}")
            return result
        try:
            return until(look, what, seconds)
        except (TimeoutError, AssertionError) as error:
            raise AssertionError(f"{error}:\n{self.stdout()[-6000:]}{self.stderr()}") from None

    def expect(self, **fields: object) -> Json:
        """Waits for an entry that has these fields, and returns it."""
        return self.wait(lambda: next((e for e in self() if fields.items() <= e.items()), None),
                         f"entry with {fields}")

    def exit_status(self) -> int:
        return self.process.wait(PATIENCE)

    def close(self) -> None:
        """SIGTERM, so that a clean exit looks for leaks."""
        self.process.terminate()
        try:
            self.exit_status()
        finally:
            self.process.kill()


class Product:
    """rollscope with a home folder of its own. Commands get `-n namespace`, unless it is None."""

    def __init__(self, folder: Path, kubeconfig: str | None = None,
                 namespace: str | None = None) -> None:
        self.program, self.namespace = PROGRAM, namespace
        self.home, self._folder = folder / "home", folder
        self.home.mkdir()
        self._started: list[Background | Terminal] = []
        log = f"log_path={folder}/sanitizer"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "LANG": "C.UTF-8",
                    "ASAN_OPTIONS": f"{log}:handle_abort=1",
                    "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
                    "G_SLICE": "always-malloc", "G_DEBUG": "fatal-criticals"}
        if kubeconfig:
            self.env["KUBECONFIG"] = kubeconfig

    def command(self, *args: str) -> list[str]:
        scoped = any(arg in ("-n", "-A") or arg.startswith("--namespace") for arg in args)
        scope = ["-n", self.namespace] if self.namespace and not scoped else []
        return [self.program, *args, *scope]

    def run(self, *args: str, expect: int | None = 0, stdin: str = "",
            seconds: float = PATIENCE) -> subprocess.CompletedProcess[str]:
        """Runs to the end, which must be with the exit code `expect`, unless that is None."""
        done = subprocess.run(self.command(*args), env=self.env, cwd=self.home, input=stdin,
                              capture_output=True, encoding="utf-8", timeout=seconds)
        assert expect in (None, done.returncode), (
            f"`{' '.join(args)}` exited {done.returncode}, not {expect}:\n"
            f"{done.stdout[-2000:]}{done.stderr}")
        return done

    def status(self, *args: str) -> Json:
        return json.loads(self.run("status", "-o", "json", *args).stdout)

    def start(self, *args: str) -> Background:
        self._started.append(job := Background(self.command(*args), self.env, self._folder))
        return job

    def following(self, *args: str) -> Background:
        """Follows the timeline; returns once it is synced."""
        viewer = self.start("timeline", "--follow", "-o", "json", *args)
        viewer.expect(type="synced")
        return viewer

    def terminal(self, command: list[str], size: tuple[int, int] = (120, 40)) -> Terminal:
        """Any command, such as a shell, in tmux with the product's environment."""
        self._started.append(terminal := Terminal(command, self.env, size))
        return terminal

    def dashboard(self, *args: str, size: tuple[int, int] = (120, 40)) -> Terminal:
        return self.terminal(self.command(*args), size)

    def close(self) -> None:
        """Ends what still runs, and fails if any run has left a sanitizer's report."""
        for started in self._started:
            started.close()
        reports = [path.read_text(errors="replace") for path in self._folder.glob("sanitizer.*")]
        assert not reports, "\n".join(reports)
