"""Keeps what the server reported during a story, in the format of tests/unit/support/capture.h."""

from __future__ import annotations

import gzip
import json
import threading
import time
from contextlib import closing

from lab.cluster import ROOT, Client, Json
from lab.real.cases import SETTLE_SECONDS, STORIES
from lab.workloads import Namespace

FOLDER = ROOT / "tests/fixtures/kubelet"
RESOURCES = {"/apis/apps/v1": ("deployments", "statefulsets", "replicasets", "controllerrevisions"),
             "/api/v1": ("pods", "events", "services", "configmaps", "secrets", "nodes")}
NORMAL_POD_EVENTS = ("Killing", "Evicted", "Preempted")
RESTARTS, RESTART_SECONDS = 4, 180  # A crash loop goes on until it has reached one of these.
LOG_AGAIN_SECONDS = 3  # The kubelet removes the previous container just after it reports an exit.


def wanted(resource: str, item: Json) -> bool:
    return (resource != "events" or item["type"] != "Normal" or item["involvedObject"]["kind"] != "Pod"
            or item["reason"] in NORMAL_POD_EVENTS)


def trim(resource: str, item: Json) -> None:
    meta = item["metadata"]
    if resource in ("pods", "events", "nodes"):
        meta.pop("managedFields", None)
    if resource in ("secrets", "configmaps"):
        item["data"] = dict.fromkeys(item.get("data", {}), "")
        meta.get("annotations", {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
    if resource == "nodes":
        for member in ("images", "daemonEndpoints", "runtimeHandlers"):
            item["status"].pop(member, None)


def containers(pod: Json) -> list[Json]:
    return [*pod["status"].get("initContainerStatuses", []), *pod["status"].get("containerStatuses", [])]


class Journal:
    """The watch events of the whole cluster, and the stories' own lines, in the order of their arrival."""

    def __init__(self, client: Client) -> None:
        self._lines: list[tuple[str | None, Json]] = []
        self._lock = threading.Lock()
        self._watches = [threading.Thread(target=self._follow, args=(client, group, resource), daemon=True)
                         for group, resources in RESOURCES.items() for resource in resources]
        for watch in self._watches:
            watch.start()

    def _follow(self, client: Client, group: str, resource: str) -> None:
        for event in client.watch(f"{group}/{resource}?resourceVersion=0"):
            item = event["object"]
            if event["type"] != "ERROR" and wanted(resource, item):
                trim(resource, item)
                self.add(item["metadata"].get("namespace"), resource=resource, type=event["type"], object=item)

    def add(self, namespace: str | None, **fields: Json) -> None:
        with self._lock:
            self._lines.append((namespace, {"time": int(time.time()), **fields}))

    def of(self, namespace: str) -> list[Json]:
        """The namespace's lines and the node's, after the node as it was when the namespace began."""
        if not all(watch.is_alive() for watch in self._watches):
            raise RuntimeError("a watch ended, so events are missing")
        with self._lock:
            lines = list(self._lines)
        start = [owner for owner, _ in lines].index(namespace)
        node = [{**line, "time": lines[start][1]["time"], "type": "ADDED"}
                for owner, line in lines[:start] if owner is None]
        return node[-1:] + [line for owner, line in lines[start:] if owner in (None, namespace)]


class LogReader(threading.Thread):
    """Asks for both logs of a container that has exited, in each state that it passes through."""

    def __init__(self, journal: Journal, space: Namespace) -> None:
        super().__init__(daemon=True)
        self.journal, self.space = journal, space
        self.done = threading.Event()
        self.restarts = 0
        self._again: dict[tuple[object, ...], float] = {}

    def run(self) -> None:
        while not self.done.wait(0.5):
            for pod in self.space.pods():
                for status in containers(pod) if "deletionTimestamp" not in pod["metadata"] else []:
                    if status["restartCount"] or "terminated" in status["state"]:
                        self._look(pod["metadata"]["name"], status)

    def _look(self, pod: str, status: Json) -> None:
        (state, details), = status["state"].items()
        where = {"pod": pod, "container": status["name"], "state": state, "reason": details.get("reason", ""),
                 "restartCount": status["restartCount"]}
        key, now = tuple(where.values()), time.monotonic()
        self.restarts = max(self.restarts, status["restartCount"])
        if now >= self._again.get(key, now):
            self._again[key] = float("inf") if key in self._again else now + LOG_AGAIN_SECONDS
            for previous in (False, True):
                reply = self._read(pod, status["name"], previous)
                self.journal.add(self.space.name, log={**where, "previous": previous, **reply})

    def _read(self, pod: str, container: str, previous: bool) -> Json:
        with closing(self.space.client.connect()) as link:
            link.request("GET", f"{self.space.core}/pods/{pod}/log?container={container}&timestamps=true"
                                f"&previous={json.dumps(previous)}")
            reply = link.getresponse()
            return {"status": reply.status, "body": reply.read().decode(errors="replace")}


def capture(journal: Journal, name: str, space: Namespace) -> None:
    story, logs = STORIES[name], LogReader(journal, space)
    with closing(story.steps(space)) as steps:
        next(steps)
        time.sleep(1)  # Server timestamps count whole seconds.
        journal.add(space.name, mark="healthy")
        next(steps)
        journal.add(space.name, mark="changed")
        deadline = time.monotonic() + RESTART_SECONDS
        logs.start()
        try:
            next(steps)
            journal.add(space.name, mark="shown")
            time.sleep(SETTLE_SECONDS + story.due.seconds)
            while story.due.code and 0 < logs.restarts < RESTARTS and time.monotonic() < deadline:
                time.sleep(1)
            if logs.restarts >= RESTARTS:
                time.sleep(SETTLE_SECONDS)  # The last run ends too.
            if not logs.is_alive():
                raise RuntimeError("the logs could not be read")
        finally:
            logs.done.set()
            logs.join()
        journal.add(space.name, mark="end")
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in journal.of(space.name))
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
