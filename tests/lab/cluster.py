"""A client for the lab's API server, and the one way to wait for something."""

from __future__ import annotations

import http.client
import json
import os
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
MERGE = "application/merge-patch+json"
STRATEGIC = "application/strategic-merge-patch+json"
PATIENCE = 90  # Seconds. Only a failure waits this long, however busy the machine.

Json = Any
T = TypeVar("T")


class ApiError(Exception):
    def __init__(self, status: int, body: bytes) -> None:
        super().__init__(f"{status}: {body[:400].decode(errors='replace')}")
        self.status = status


TRANSIENT = (OSError, ApiError, http.client.HTTPException)


def tool(name: str) -> str:
    """The path of a program that scripts/tools.py has provided."""
    return str(ROOT / "build/tools" / name)


def until(check: Callable[[], T | None], what: str, seconds: float = PATIENCE,
          every: float = 0.1) -> T:
    """Polls until check() is truthy; a refused connection or an API error counts as not yet."""
    deadline = time.monotonic() + seconds
    cause = None
    while time.monotonic() < deadline:
        try:
            if result := check():
                return result
        except TRANSIENT as error:
            cause = error
        time.sleep(every)
    raise TimeoutError(f"no {what} within {seconds} s") from cause


def next_second() -> None:
    """The server's timestamps are whole seconds: what follows this call is dated later."""
    now = int(time.time())
    until(lambda: int(time.time()) > now, "tick of the clock", every=0.05)


class Client:
    """Talks to the cluster whose files are in `home`, as its administrator."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.kubeconfig = str(home / "kubeconfig")
        self.audit_log = home / "audit.log"
        self.port = int((home / "port").read_text())
        self._tls = ssl.create_default_context(cafile=home / "ca.crt")
        self._tls.load_cert_chain(home / "admin.crt", home / "admin.key")
        self._local = threading.local()

    def connect(self, timeout: float | None = PATIENCE) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls,
                                           timeout=timeout)

    def _idle_link(self) -> http.client.HTTPSConnection | None:
        """This thread's last connection, unless the server may have closed it by now."""
        link, used = getattr(self._local, "last", (None, 0.0))
        self._local.last = (None, 0.0)
        return link if time.monotonic() - used < 30 else None

    def call(self, method: str, path: str, body: Json = None, *, agent: str = "lab",
             content_type: str = "application/json") -> Json:
        """`agent` becomes the manager name in managedFields."""
        link = self._idle_link() or self.connect()
        link.request(method, path, None if body is None else json.dumps(body),
                     {"Content-Type": content_type, "User-Agent": agent})
        reply = link.getresponse()
        data = reply.read()
        self._local.last = (link, time.monotonic())
        if reply.status >= 400:
            raise ApiError(reply.status, data)
        return json.loads(data) if data.startswith(b"{") else data

    def get(self, path: str) -> Json:
        return self.call("GET", path)

    def download(self, path: str) -> int:
        """Reads a reply without parsing it; returns its size."""
        link = self.connect()
        link.request("GET", path, headers={"User-Agent": "lab"})
        return len(link.getresponse().read())

    def watch(self, path: str) -> Iterator[Json]:
        link = self.connect(timeout=None)
        link.request("GET", path + ("&" if "?" in path else "?") + "watch=1")
        for line in link.getresponse():
            yield json.loads(line)

    def run(self, program: str, *args: str, stdin: str = "",
            check: bool = True) -> subprocess.CompletedProcess[str]:
        """Runs kubectl, helm (4) or helm3 against this cluster, with none of the user's files."""
        env = {"PATH": os.defpath, "HOME": str(self.home), "KUBECONFIG": self.kubeconfig}
        # Helm names its field manager after argv[0].
        done = subprocess.run([program.removesuffix("3"), *args], executable=tool(program), env=env,
                              input=stdin, text=True, capture_output=True, timeout=2 * PATIENCE)
        if check and done.returncode:
            raise RuntimeError(f"{program} {' '.join(args)}: {done.stderr}")
        return done
