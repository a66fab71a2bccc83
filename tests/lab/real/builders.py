"""Builders and waits for workloads that really run. Each is named "web", and by default has one pod."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable

from lab.cluster import Json, until
from lab.real.cases import Steps
from lab.workloads import Namespace, deployment

IMAGE = "registry.test/web:2"
IDLE = "trap 'exit 0' TERM; sleep 9999 & wait"


def shell(script: str) -> list[str]:
    return ["sh", "-c", script]


def helper(name: str, script: str, **fields: Json) -> Json:
    return {"name": name, "image": IMAGE, "command": shell(script), **fields}


def probe(port: int = 8080, path: str = "/", **fields: Json) -> Json:
    return {"httpGet": {"port": port, "path": path}, "periodSeconds": 2, "timeoutSeconds": 2, **fields}


def web(script: str = "", *, replicas: int = 1, pod: Json = None, spec: Json = None, **container: Json) -> Json:
    """`spec`, `pod` and the keywords are fields of the Deployment, its pods and their container."""
    item = deployment("web", IMAGE, replicas=replicas)
    item["spec"].update(spec or {})
    template = item["spec"]["template"]["spec"]
    template.update({"terminationGracePeriodSeconds": 2, **(pod or {})})
    template["containers"][0].update({**({"command": shell(script)} if script else {}), **container})
    return item


def first(item: Json) -> Json:
    """The same workload, one release earlier."""
    return json.loads(json.dumps(item).replace(IMAGE, "registry.test/web:1"))


def mounting(volume: Json, script: str = "", **mount: Json) -> Json:
    return web(script, pod={"volumes": [{"name": "data", **volume}]},
               volumeMounts=[{"name": "data", "mountPath": "/data", **mount}])


def service(target: int | str) -> Json:
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"},
            "spec": {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": target}]}}


def inside(space: Namespace, script: str) -> str:
    return space.kubectl("exec", "deployment/web", "-c", "app", "--", *shell(script), check=False).stdout


def shown(space: Namespace, pattern: str, seconds: float = 300) -> None:
    """Waits until the pods or their Events show the fault, so that a case cannot judge one that never came."""
    def said() -> str:
        return json.dumps([[pod["status"] for pod in space.pods()], space.client.get(f"{space.core}/events")])
    until(lambda: re.search(pattern, said()), f"/{pattern}/ from the cluster", seconds, every=1)


def settle(space: Namespace, kind: str = "deployment") -> None:
    def complete() -> bool:
        live = space.client.get(f"{space.apps}/{kind}s/web")
        counts = [live["status"].get(count) for count in ("replicas", "updatedReplicas", "availableReplicas")]
        return (live["status"].get("observedGeneration") == live["metadata"]["generation"]
                and set(counts) == {live["spec"]["replicas"]})
    until(complete, "complete rollout", 300, every=0.5)


def healthy(space: Namespace, *objects: Json) -> None:
    space.apply(*objects)
    settle(space)


def changed(space: Namespace, past: list[Json], change: Callable[[], object], truth: Callable[[], object]) -> Steps:
    healthy(space, *past)
    time.sleep(3)
    yield
    change()
    yield
    truth()
    yield


def released(space: Namespace, item: Json, truth: str, *, past: list[Json] | None = None) -> Steps:
    """A healthy release is followed by `item`, which leads to what the pattern `truth` finds."""
    return changed(space, past or [first(web(replicas=item["spec"]["replicas"]))], lambda: space.apply(item),
                   lambda: shown(space, truth))


def released_well(space: Namespace, item: Json) -> Steps:
    return changed(space, [first(item)], lambda: space.apply(item), lambda: settle(space))
