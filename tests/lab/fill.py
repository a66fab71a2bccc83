"""Fills a cluster with idle, healthy Deployments of ten production-sized pods each."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor

from lab.cluster import STRATEGIC, Client, Json, until
from lab.node import START_SECONDS, container_status, stamp
from lab.workloads import deployment, secret

PODS_EACH = 10
PER_NAMESPACE = 50


def service(name: str) -> Json:
    item = deployment(name, f"registry.test/shop/{name}:1.42.0", replicas=PODS_EACH, secret=name)
    template = item["spec"]["template"]
    template["metadata"]["labels"].update({"app.kubernetes.io/name": name, "team": "shop", "tier": "web"})
    template["metadata"]["annotations"] = {"prometheus.io/scrape": "true", "checksum/config": "5d" * 32}
    probe = {"httpGet": {"path": "/health", "port": 5002}, "periodSeconds": 30}
    template["spec"]["containers"][0].update(
        env=[{"name": f"SETTING_{n}", "value": f"value-{n}"} for n in range(12)],
        ports=[{"name": "http", "containerPort": 5002}], readinessProbe=probe, livenessProbe=probe,
        resources={"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}})
    template["spec"]["containers"].append({"name": "proxy", "image": "registry.test/proxy:2.1"})
    return item


def fill(client: Client, count: int) -> None:
    def mark_ready(pod: Json) -> None:
        born = time.time() - START_SECONDS  # Not before its Secret was made, or the pod would be stale.
        meta = pod["metadata"]
        kinds = ("PodScheduled", "Initialized", "PodReadyToStartContainers", "ContainersReady", "Ready")
        client.call("PATCH", f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}/status", {"status": {
            "phase": "Running", "startTime": stamp(born),
            "conditions": [{"type": k, "status": "True", "lastTransitionTime": stamp(born)} for k in kinds],
            "containerStatuses": [container_status(c, born) for c in pod["spec"]["containers"]],
        }}, agent="kubelet", content_type=STRATEGIC)

    for first in range(0, count, PER_NAMESPACE):
        namespace = f"fill-{first // PER_NAMESPACE}"
        names = [f"svc-{n}" for n in range(first, min(count, first + PER_NAMESPACE))]
        client.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        for name in names:
            client.call("POST", f"/api/v1/namespaces/{namespace}/secrets", secret(name, {"TOKEN": name * 40}))
            item = service(name)
            item["spec"]["template"]["spec"]["nodeName"] = "idle"  # The simulated node has nothing to track.
            client.call("POST", f"/apis/apps/v1/namespaces/{namespace}/deployments", item, agent="helm")

        def all_pods(namespace: str = namespace, wanted: int = len(names) * PODS_EACH) -> list[Json]:
            pods = client.get(f"/api/v1/namespaces/{namespace}/pods")["items"]
            return pods if len(pods) == wanted else []

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(mark_ready, until(all_pods, f"pods in {namespace}", 600, every=1)))
        print(f"{first + len(names)} of {count} Deployments", flush=True)

    def available() -> int:
        return sum(item["status"].get("availableReplicas") == PODS_EACH
                   for item in client.get("/apis/apps/v1/deployments")["items"])
    until(lambda: available() >= count, "availability of every Deployment", 600, every=2)
