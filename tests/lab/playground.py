"""What `./dev run` opens when there is no kubeconfig: a throwaway cluster where things go wrong."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from lab.cluster import Client, tool
from lab.control_plane import cluster_at
from lab.incidents import begin
from lab.workloads import Namespace

# Each has a namespace of its name, and they happen in this order.
PROGRAMME = ("forced-upgrade", "crashing", "skipped-analysis", "rejected-restart", "hook-exists", "ordinary-day")
SECONDS_BETWEEN = 6


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def prepare(client: Client) -> list[Callable[[], None]]:
    with ThreadPoolExecutor(len(PROGRAMME)) as pool:
        return list(pool.map(lambda name: begin(Namespace(client, name), name), PROGRAMME))


def perform(incidents: list[Callable[[], None]]) -> None:
    for happen in incidents:
        time.sleep(SECONDS_BETWEEN)
        # The user may pause or roll back mid-story, and a traceback would wreck the screen.
        with suppress(Exception):
            happen()


def playground(command: list[str]) -> int:
    """Runs rollscope's command line there, in all namespaces unless it names some."""
    scoped = any(word.startswith(("-n", "--namespace", "-A", "--all-namespaces")) for word in command)
    say("Starting etcd, the API server, the controller manager and the scheduler")
    with cluster_at(None) as client:
        say("Installing the workloads")
        threading.Thread(target=perform, args=(prepare(client),), daemon=True).start()
        say(f"Until rollscope exits, other tools can use KUBECONFIG={client.kubeconfig}")
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for rollscope, whose exit ends this.
        home = Path(client.kubeconfig).parent
        (home / "helm").symlink_to(tool("helm3"))  # A release goes back through helm, which the user may lack.
        env = {**os.environ, "KUBECONFIG": client.kubeconfig, "PATH": f"{os.environ['PATH']}:{home}"}
        with subprocess.Popen(command + ([] if scoped else ["-A"]), env=env) as rollscope:
            try:
                status = rollscope.wait()
            finally:
                rollscope.terminate()
    say("The cluster is removed")
    return status if status >= 0 else 128 - status
