"""Measurements on the real control plane, filled with idle workloads."""

from __future__ import annotations

import json
import statistics
import tempfile
import time
import uuid
from argparse import Namespace as Sizes
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from bench.probes import Figure, by_turns, cpu_seconds, memory_mib, seconds
from lab.cluster import Client, Json, tool, until
from lab.fill import NAMESPACE, NODES, REPORT_SECONDS, nodes_reporting
from lab.product import Product
from lab.terminal import Terminal
from lab.workloads import READER, Namespace, deployment

LISTS = ("/apis/apps/v1/deployments", "/apis/apps/v1/replicasets", "/api/v1/pods", "/api/v1/events", "/api/v1/secrets")
REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
MOVES = 5
# A new fill is a recent rollout. Its sampling slows after 30 failed reads, and six samples of three may still follow.
FAILED_SAMPLES = 30 + 6 * 3
RBAC = "/apis/rbac.authorization.k8s.io/v1"


@contextmanager
def using(kubeconfig: str) -> Iterator[Product]:
    with tempfile.TemporaryDirectory() as folder, closing(Product(Path(folder), kubeconfig)) as product:
        del product.env["G_SLICE"]
        yield product


def appears(terminal: Terminal, text: str) -> float:
    until(lambda: text in terminal.screen(), f"{text!r} on the screen", every=0.002)
    return time.monotonic()


def change_to_screen(client: Client, terminal: Terminal) -> float:
    """A broken Deployment appears in `default`, which both programs sort to the top. The pauses are spread evenly
    over k9s's refresh of two seconds."""
    def after(pause: float) -> float:
        time.sleep(pause)
        name, path = f"new-{uuid.uuid4().hex[:4]}", "/apis/apps/v1/namespaces/default/deployments"
        client.call("POST", path, deployment(name, "registry.test/web:missing", replicas=1))
        delay = seconds(lambda: until(lambda: name in screen(), f"{name} on the screen", every=0.002))
        client.call("DELETE", f"{path}/{name}")
        return delay

    with terminal.quick_screen() as screen:
        after(0)
        return statistics.median(after(0.5 + 2 * step / 11) for step in range(11))


def is_filled(client: Client) -> bool:
    return bool(client.get(f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments?limit=1")["items"])


def idle_cpu(terminals: list[Terminal], duration: float) -> list[float]:
    """Of each, in per cent, over the same seconds."""
    before = [cpu_seconds(terminal.pid) for terminal in terminals]
    time.sleep(duration)
    return [100 * (cpu_seconds(terminal.pid) - used) / duration for terminal, used in zip(terminals, before)]


def first_rows(launch: Callable[[], Terminal]) -> float:
    with launch() as terminal:
        return appears(terminal, "svc-") - terminal.started


def beside_k9s(name: str, values: list[float], share: float) -> Figure:
    return Figure(name, values[0], most=share, peer=("k9s", values[1]))


def k9s(client: Client, sizes: Sizes) -> Iterator[Figure]:
    with using(client.kubeconfig) as product:
        (product.home / "config.yaml").write_text("k9s:\n  skipLatestRevCheck: true\n")
        env = {**product.env, "K9S_CONFIG_DIR": str(product.home), "K9S_LOGS_DIR": str(product.home)}
        launch_ours = partial(Terminal, product.command("-A"), env)
        launch_theirs = partial(Terminal, [tool("k9s"), "--readonly", "--splashless", "-A", "-c", "deploy"], env)
        yield beside_k9s("first rows, s",
                         by_turns(5, partial(first_rows, launch_ours), partial(first_rows, launch_theirs)), 0.05)
        with launch_ours() as ours, launch_theirs() as theirs:
            both = [ours, theirs]
            appears(ours, "● live")
            appears(theirs, "svc-")
            time.sleep(sizes.seconds)  # For whatever loads after the first rows.
            yield beside_k9s("idle CPU, %", idle_cpu(both, sizes.seconds), 0.02)
            with nodes_reporting(client):
                yield beside_k9s(f"idle CPU while {NODES} nodes report every {REPORT_SECONDS} s, %",
                                 idle_cpu(both, sizes.seconds), 0.07)
            yield beside_k9s("from a change to the screen, s", [change_to_screen(client, each) for each in both], 0.01)
            yield beside_k9s("peak memory, MiB", [memory_mib(each.pid) for each in both], 0.09)


def download(client: Client) -> None:
    with ThreadPoolExecutor(len(LISTS)) as pool:
        list(pool.map(lambda path: client.download(f"{path}?resourceVersion=0"), LISTS))


def load(client: Client, _: Sizes) -> Iterator[Figure]:
    with using(client.kubeconfig) as product:
        ours, bare = by_turns(9, partial(seconds, lambda: product.run("status", "-A")),
                              partial(seconds, lambda: download(client)))
    yield Figure("everything loaded, s", ours, most=1.0, peer=("bare download", bare))


@contextmanager
def audited_reader(space: Namespace) -> Iterator[str]:
    """The kubeconfig of the account "reader", which may read the whole cluster."""
    meta = {"metadata": {"name": space.name}}
    space.client.call("POST", f"{RBAC}/clusterroles",
                      {**meta, "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": READER}]})
    space.client.call("POST", f"{RBAC}/clusterrolebindings", {
        **meta, "roleRef": {"kind": "ClusterRole", "name": space.name},
        "subjects": [{"kind": "ServiceAccount", "name": "reader", "namespace": space.name}]})
    try:
        yield space.account("reader", [])
    finally:
        for resource in ("clusterrolebindings", "clusterroles"):
            space.client.call("DELETE", f"{RBAC}/{resource}/{space.name}")


def api_cost(client: Client, sizes: Sizes) -> Iterator[Figure]:
    with closing(Namespace.fresh(client)) as space, audited_reader(space) as kubeconfig, using(kubeconfig) as product:
        terminal = product.dashboard("-A")
        terminal.expect("svc-")
        for _ in range(MOVES):
            terminal.press("j")
            time.sleep(sizes.seconds / MOVES)
        requests = space.requests_by("reader")
    paths = Counter((request["verb"], request["requestURI"].partition("?")[0]) for request in requests
                    if "continue=" not in request["requestURI"])
    probes = paths.pop(("get", "/version"), 0)
    absent = [key for key in paths if key[0] == "list" and ("watch", key[1]) not in paths]
    yield Figure(f"lists of {len(absent)} resources that are not installed", sum(paths.pop(key) for key in absent))
    for verb in ("list", "watch"):
        counts = [paths.pop(key) for key in list(paths) if key[0] == verb]
        yield Figure(f"most {verb} requests for one of {len(counts)} resources", max(counts), most=1)
    yield Figure(f"liveness probes in {sizes.seconds:g} s", probes)
    # Where the role forbids writes, the footer asks about the namespace and then the selected workload.
    yield Figure(f"access reviews, for {MOVES + 1} selections", paths.pop(("create", REVIEWS), 0), most=2 * (MOVES + 1))
    logs = [key for key in paths if key[1].endswith("/log")]
    yield Figure("tries to read logs, which these nodes do not serve", sum(paths.pop(key) for key in logs),
                 most=3 * (MOVES + 1) + FAILED_SAMPLES)
    yield Figure(" ".join(["other requests", *(path for _, path in paths)]), paths.total(), most=0)


def shop(version: int) -> str:
    """300 objects. Each version changes every Deployment and ConfigMap, and no Service."""
    def parts(name: str) -> list[Json]:
        core = {"apiVersion": "v1", "metadata": {"name": name}}
        return [deployment(name, f"registry.test/web:{version}", replicas=1),
                {**core, "kind": "ConfigMap", "data": {"VERSION": str(version)}},
                {**core, "kind": "Service", "spec": {"clusterIP": "None", "selector": {"app": name}}}]

    return "\n---\n".join(json.dumps(part) for index in range(100) for part in parts(f"part-{index}"))


def preflight(client: Client, _: Sizes) -> Iterator[Figure]:
    with closing(Namespace.fresh(client)) as space, using(client.kubeconfig) as product:
        space.kubectl("apply", "--server-side", "-f", "-", stdin=shop(1))
        for index in range(100):
            space.settle(f"part-{index}")
        new = shop(2)

        def diff() -> None:
            assert space.kubectl("diff", "--server-side", "-f", "-", stdin=new, check=False).returncode == 1

        def check() -> None:
            product.run("preflight", "-f", "-", "-n", space.name, stdin=new)

        ours, theirs = by_turns(3, partial(seconds, check), partial(seconds, diff))
        yield Figure("preflight of 300 objects, s", ours, most=0.5, peer=("kubectl diff", theirs))
