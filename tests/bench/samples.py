"""Objects of a real control plane, turned into templates from which a large cluster is printed."""

from __future__ import annotations

import copy
import json
import re
from contextlib import closing

from lab.cluster import Client, Json, until
from lab.fill import PODS_EACH, service
from lab.workloads import Namespace, secret

NAME = "svc-sample"
RESTARTED = "kubectl.kubernetes.io/restartedAt"
Templates = dict[str, bytes]


def changed(item: Json, **parts: Json) -> Json:
    result = copy.deepcopy(item)
    for part, members in parts.items():
        result[part].update(members)
    return result


def observe(space: Namespace) -> dict[str, Json]:
    """One healthy workload's objects, and the other states that a restart takes them through."""
    client, item = space.client, service(NAME)
    item["spec"]["template"]["metadata"]["annotations"][RESTARTED] = "now"
    credentials = client.call("POST", f"{space.core}/secrets", secret(NAME, {"TOKEN": NAME}))
    client.call("POST", f"{space.apps}/deployments", item, agent="helm")
    space.settle(NAME)
    live, pod = space.read(NAME), space.pods()[0]
    replicaset = client.get(f"{space.apps}/replicasets")["items"][0]
    events = f"{space.core}/events?fieldSelector=involvedObject.name={pod['metadata']['name']}"
    found: list[Json] = until(lambda: client.get(events)["items"], "Event")
    none_ready = {"readyReplicas": 0, "availableReplicas": 0}
    return {
        "deployment": live,
        "deployment rolling": changed(live, status={"updatedReplicas": 0, "replicas": PODS_EACH + 1}),
        "replicaset": replicaset,
        "replicaset new": changed(replicaset, status=none_ready),
        "replicaset drained": changed(replicaset, spec={"replicas": 0}, status={"replicas": 0, **none_ready}),
        "pod": pod,
        "pod pending": {**pod, "status": {"phase": "Pending"}},
        "event": found[0],
        "secret": {"kind": "PartialObjectMetadata", "metadata": credentials["metadata"]}}


def templates(client: Client) -> Templates:
    """JSON with %(name)s holes, which bench.cluster fills."""
    with closing(Namespace.fresh(client)) as space:
        objects = observe(space)
    pod = objects["pod"]["metadata"]
    holes = {
        re.escape(objects["event"]["metadata"]["name"]): "%(name)s-%(hash)s-%(pod)05d.1",
        pod["name"]: "%(name)s-%(hash)s-%(pod)05d", NAME: "%(name)s", space.name: "%(namespace)s",
        pod["labels"]["pod-template-hash"]: "%(hash)s",
        r'(?<="resourceVersion":")\d+': "%(version)d",
        r'(?<=/revision":")1|(?<="generation":)1|(?<="observedGeneration":)1': "%(revision)d",
        r'(?<="creationTimestamp":")[^"]+': "%(born)s",
        r'(?<=restartedAt":")now|\d{4}-\d\d-\d\dT[\d:]{8}Z': "%(time)s"}
    uids = {"deployment": "00000000-0000", "secret": "00000000-0000", "replicaset": "%(revision)08d-0000",
            "pod": "%(revision)08d-%(pod)04d", "event": "%(revision)08d-%(pod)04d"}
    for number, (kind, prefix) in enumerate(uids.items()):
        holes[objects[kind]["metadata"]["uid"]] = f"{prefix}-4000-800{number}-%(workload)012d"

    def template(item: Json) -> bytes:
        text = json.dumps(item, separators=(",", ":")).replace("%", "%%")
        for pattern, hole in holes.items():
            text = re.sub(pattern, hole, text)
        return text.encode()
    return {name: template(item) for name, item in objects.items()}
