"""A simulated node. No container runs: a pod's status and log follow from its images' tags.

    :crash    CrashLoopBackOff        :missing  ImagePullBackOff     :oom  OOMKilled, then back-off
    :unready  never passes its probe  :flap     ready until its rollout is done, then not
    :chatty   ready, endless log      any other tag: ready after half a second

A pod whose environment names an absent Secret or key waits in CreateContainerConfigError.
"""

from __future__ import annotations

import http.server
import ssl
import threading
import time
import uuid
from urllib.parse import parse_qs, urlsplit

from lab.cluster import STRATEGIC, TRANSIENT, ApiError, Client, Json

NAME = "node-1"
START_SECONDS = 0.5
FLAP_SECONDS = 3.0


def stamp(seconds: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def tag(container: Json) -> str:
    return str(container["image"].rpartition(":")[2])


def container_status(container: Json, born: float, config_error: str | None = None,
                     flapped: bool = False) -> Json:
    age = time.time() - born
    status: Json = {"name": container["name"], "image": container["image"], "imageID": "",
                    "restartCount": 0, "ready": False, "started": False}
    if config_error:
        status["state"] = {"waiting": {"reason": "CreateContainerConfigError", "message": config_error}}
    elif age < START_SECONDS:
        status["state"] = {"waiting": {"reason": "ContainerCreating"}}
    elif tag(container) == "missing":
        status["state"] = {"waiting": {"reason": "ImagePullBackOff",
                                       "message": f'Back-off pulling image "{container["image"]}"'}}
    elif tag(container) in ("crash", "oom"):
        code, reason = (137, "OOMKilled") if tag(container) == "oom" else (1, "Error")
        status["restartCount"] = min(6, 1 + int(age / 3))
        status["state"] = {"waiting": {"reason": "CrashLoopBackOff",
                                       "message": "back-off 10s restarting failed container"}}
        status["lastState"] = {"terminated": {"exitCode": code, "reason": reason,
                                              "startedAt": stamp(born), "finishedAt": stamp(born + 1)}}
    else:
        status["state"] = {"running": {"startedAt": stamp(born)}}
        status["started"] = True
        status["ready"] = not (tag(container) == "unready"
                               or (tag(container) == "flap" and flapped))
    return status


class Node:
    def __init__(self, client: Client, name: str = NAME, taints: Json = None) -> None:
        self.client, self.name, self.taints = client, name, taints
        self.pods: dict[str, Json] = {}
        self._born: dict[str, float] = {}
        self._alone_since: dict[str, float] = {}
        self._reported: dict[str, Json] = {}
        self._ready_since: dict[str, tuple[bool, str]] = {}

    def start(self) -> None:
        room = {"cpu": "64", "memory": "256Gi", "pods": "1000"}
        meta = {"name": self.name, "labels": {"kubernetes.io/hostname": self.name}}
        self.client.call("POST", "/api/v1/nodes", {"metadata": meta, "spec": {"taints": self.taints}, "status": {
            "capacity": room, "allocatable": room,
            "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self._serve_logs()}}}}, agent="kubelet")
        for loop in (self._follow, self._reconcile):
            threading.Thread(target=loop, daemon=True).start()

    def status(self, container: Json, born: float, config_error: str | None, flapped: bool) -> Json:
        return container_status(container, born, config_error, flapped)

    def log(self, pods: list[Json], container: str) -> list[str]:
        """The first lines of a container's log. `pods` has its pod, unless that is gone."""
        return [f"{container} listening on :5002"]

    def _follow(self) -> None:
        while True:
            try:
                self.pods = {}
                for event in self.client.watch(f"/api/v1/pods?fieldSelector=spec.nodeName={self.name}"
                                               "&resourceVersion=0"):
                    pod = event["object"]
                    if event["type"] == "DELETED":
                        self.pods.pop(pod["metadata"]["uid"], None)
                    elif event["type"] != "ERROR":
                        self.pods[pod["metadata"]["uid"]] = pod
            except (*TRANSIENT, KeyError, ValueError):
                time.sleep(0.5)

    def _reconcile(self) -> None:
        while True:
            for pod in list(self.pods.values()):
                try:
                    self._sync(pod)
                except TRANSIENT:
                    pass  # The pod went away or the server is down; the next round sees which.
            time.sleep(0.1)

    def _config_error(self, namespace: str, container: Json) -> str | None:
        refs = [source.get("secretRef") for source in container.get("envFrom", [])]
        refs += [env.get("valueFrom", {}).get("secretKeyRef") for env in container.get("env", [])]
        for ref in (ref for ref in refs if ref and not ref.get("optional")):
            try:
                secret = self.client.get(f"/api/v1/namespaces/{namespace}/secrets/{ref['name']}")
            except ApiError:
                return f'secret "{ref["name"]}" not found'
            if "key" in ref and ref["key"] not in secret.get("data", {}):
                return f"couldn't find key {ref['key']} in Secret {namespace}/{ref['name']}"
        return None

    def _flapped(self, pod: Json) -> bool:
        """Counts from when the pod is ready and has replaced the others, however long that took."""
        def flaps(other: Json) -> bool:
            return any(tag(container) == "flap" for container in other["spec"]["containers"])

        def app(other: Json) -> Json:
            return other["metadata"]["namespace"], other["metadata"].get("labels", {}).get("app")

        uid = pod["metadata"]["uid"]
        if flaps(pod) and pod["status"].get("phase") == "Running" and all(
                flaps(other) for other in list(self.pods.values()) if app(other) == app(pod)):
            self._alone_since.setdefault(uid, time.time())
        return uid in self._alone_since and time.time() - self._alone_since[uid] > FLAP_SECONDS

    def _sync(self, pod: Json) -> None:
        meta, spec = pod["metadata"], pod["spec"]
        uid, path = meta["uid"], f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}"
        if "deletionTimestamp" in meta:
            self.client.call("DELETE", path + "?gracePeriodSeconds=0", agent="kubelet")
            return
        born = self._born.setdefault(uid, time.time())
        launched = pod["status"].get("phase") == "Running"
        errors = [None if launched else self._config_error(meta["namespace"], container)
                  for container in spec["containers"]]
        main = [self.status(container, born, error, self._flapped(pod))
                for container, error in zip(spec["containers"], errors)]
        init = [container_status(c, born) for c in spec.get("initContainers", [])]
        for container, status in zip(spec.get("initContainers", []), init):
            if container.get("restartPolicy") != "Always" and status["ready"]:
                status["state"] = {"terminated": {"exitCode": 0, "reason": "Completed"}}
                status["started"] = False
        if self._reported.get(uid) == main + init:
            return
        running = all(s["started"] or s["restartCount"] for s in main)
        containers_ready = all(s["ready"] for s in main + init)
        ready = containers_ready and not spec.get("readinessGates")
        if self._ready_since.get(uid, (None, ""))[0] != ready:
            self._ready_since[uid] = (ready, stamp())
        since = self._ready_since[uid][1]
        self.client.call("PATCH", path + "/status", {"status": {
            "phase": "Running" if running else "Pending", "startTime": stamp(born),
            "containerStatuses": main, "initContainerStatuses": init,
            "conditions": [
                {"type": "ContainersReady", "status": str(containers_ready), "lastTransitionTime": since},
                {"type": "Ready", "status": str(ready), "lastTransitionTime": since,
                 "reason": None if ready else
                 "ReadinessGatesNotReady" if containers_ready else "ContainersNotReady"}],
        }}, agent="kubelet", content_type=STRATEGIC)
        self._reported[uid] = main + init
        for status in main + init:
            if status["started"] and not status["ready"]:
                self._warn(meta, "Unhealthy", "Readiness probe failed: /tmp/healthy is absent")

    def _warn(self, meta: Json, reason: str, message: str) -> None:
        self.client.call("POST", f"/api/v1/namespaces/{meta['namespace']}/events", {
            "metadata": {"name": f"{meta['name']}.{uuid.uuid4().hex[:16]}"},
            "involvedObject": {"apiVersion": "v1", "kind": "Pod", "name": meta["name"],
                               "namespace": meta["namespace"], "uid": meta["uid"]},
            "type": "Warning", "reason": reason, "message": message, "count": 1,
            "firstTimestamp": stamp(), "lastTimestamp": stamp(),
            "source": {"component": "kubelet", "host": self.name}}, agent="kubelet")

    def _serve_logs(self) -> int:
        node = self

        class Logs(http.server.BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                url = urlsplit(self.path)
                _, _, _, name, container = url.path.split("/")
                query = parse_qs(url.query)
                follow = query.get("follow") == ["true"]
                prefix = f"{stamp()} " if query.get("timestamps") == ["true"] else ""
                pods = [p for p in list(node.pods.values()) if p["metadata"]["name"] == name]
                chatty = any(tag(c) == "chatty" for p in pods for c in p["spec"]["containers"])
                self.send_response(200)
                try:
                    self.end_headers()
                    self.wfile.write("".join(f"{prefix}{line}\n" for line in node.log(pods, container)).encode())
                    while follow and pods and pods[0]["metadata"]["uid"] in node.pods:
                        self.wfile.write(f"{prefix}GET /health 200\n".encode() * (2000 if chatty else 0))
                        time.sleep(0.02)
                except OSError:
                    pass  # The reader hung up.

            def log_message(self, *_: object) -> None:
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Logs)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.client.home / "server.crt", self.client.home / "server.key")
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server.server_address[1]
