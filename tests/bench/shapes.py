"""Looks for costs that grow faster than the cluster: each shape is served at a size N, and at ten times that."""

from __future__ import annotations

import base64
import http.server
import json
import re
import statistics
import tempfile
import threading
from argparse import Namespace as Sizes
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from bench.probes import Figure, Pty, await_idle, children_cpu, cpu_seconds, memory_mib
from bench.replay import as_chunk, list_chunks
from bench.shape_objects import Cluster
from bench.shape_table import SHAPES
from lab.cluster import until
from lab.product import Product

GROWTH = 10
WORST_RATIO = 15
NOISE_SECONDS = 0.3  # A ratio is not judged if even the larger run is shorter than this.
PATIENCE = 120
MOST_REFERENTS = 100  # Requests by one `status`, however many workloads fail.
LAST_LISTS = {"pods", "events", "secrets", "replicasets", "deployments", "jobs", "nodes", "services"}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def chunk(self, text: str) -> None:
        """An empty one ends the reply."""
        self.wfile.write(as_chunk(text.encode()))

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        resource, scoped = url.path.rpartition("/")[2], re.search("/namespaces/([^/]+)/", url.path)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if "watch" in parse_qs(url.query):
            self.send_watch(resource)
        elif resource == "version":
            self.chunk('{"major":"1","minor":"34"}')
        elif resource.startswith("sh.helm.release."):
            record = base64.b64encode(b'{"info":{"description":"Upgrade failed: timed out"}}')
            self.chunk(json.dumps({"data": {"release": base64.b64encode(record).decode()}}))
        elif named := re.search("/namespaces/([^/]+)/(pods|persistentvolumeclaims)/([^/]+)$", url.path):
            self.send_referent(*named.groups())
        else:
            self.send_list(resource, scoped[1] if scoped else None)
        self.chunk("")

    def send_referent(self, namespace: str, resource: str, name: str) -> None:
        """Each pod has a claim of its own, which is pending."""
        self.server.referents.append(name)
        volumes = [{"persistentVolumeClaim": {"claimName": f"data-{name}"}}] if resource == "pods" else []
        self.chunk(json.dumps({"metadata": {"name": name, "namespace": namespace}, "spec": {"volumes": volumes},
                               "status": {"phase": "Pending"}}))

    def send_watch(self, resource: str) -> None:
        self.server.watched.add(resource)
        self.server.closing.wait()

    def send_list(self, resource: str, namespace: str | None) -> None:
        if (key := (resource, namespace)) not in self.server.lists:
            self.server.lists[key] = list_chunks(json.dumps(item, separators=(",", ":")).encode()
                                                 for item in self.server.cluster.items(*key))
        self.chunk('{"kind":"List","apiVersion":"v1","metadata":{"resourceVersion":"1"},"items":[')
        self.wfile.writelines(self.server.lists[key])
        self.chunk("]}")

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass


class Server(http.server.ThreadingHTTPServer):
    """Serves from its making until the end of its `with` block."""

    request_queue_size = 1024

    def __init__(self, cluster: Cluster, kubeconfig: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.cluster = cluster
        self.closing = threading.Event()
        self.lists: dict[tuple[str, str | None], list[bytes]] = {}  # By resource and namespace.
        self.watched: set[str] = set()
        self.referents: list[str] = []  # The name in each request for one.
        self.contexts = [f"shapes-{n}" for n in range(cluster.contexts)]
        kubeconfig.write_text(json.dumps({
            "contexts": [{"name": name, "context": {"cluster": "shapes"}} for name in self.contexts],
            "clusters": [{"name": "shapes", "cluster": {"server": f"http://127.0.0.1:{self.server_port}"}}]}))
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self) -> None:
        self.closing.set()
        self.shutdown()
        super().server_close()


def measure(cluster: Cluster) -> tuple[float, float, float]:
    """The CPU seconds of `status`, and the CPU seconds and peak MiB of a dashboard that loads the cluster."""
    with tempfile.TemporaryDirectory() as folder, Server(cluster, Path(folder, "kubeconfig")) as server:
        with closing(Product(Path(folder), str(Path(folder, "kubeconfig")))) as product:
            del product.env["G_SLICE"]
            flags = [*cluster.scope, "--context", ",".join(server.contexts)]
            tables: list[str] = []
            status = children_cpu(lambda: tables.append(product.run("status", *flags, seconds=PATIENCE).stdout))
            if len(server.referents) > MOST_REFERENTS:
                raise RuntimeError(f"status made {len(server.referents)} requests for causes")
            rows = len(re.findall(r"\bsvc-\d+ .*", tables[0]))
            due = cluster.contexts * sum(workload.kind != "Job" for workload in cluster.workloads)
            if rows < due:
                raise RuntimeError(f"status printed {rows} of {due} rows")
            with closing(Pty(product.command(*flags), product.env)) as pty:
                until(lambda: LAST_LISTS <= server.watched, "watch of every resource", PATIENCE, 0.05)
                await_idle(pty.pid)
                return status, cpu_seconds(pty.pid), memory_mib(pty.pid)


def shape(name: str) -> Figure:
    """The cost that grew most. The small size is measured three times, since one short run varies by half."""
    size, unit, build = SHAPES[name]
    small: list[float] = [statistics.mean(cost) for cost in zip(*(measure(build(size)) for _ in range(3)))]
    costs = ("`status`, CPU s", "the dashboard, CPU s", "the dashboard, MiB")
    return max((Figure(f"{name}, {size * GROWTH:,} {unit}: {what}", more, most=WORST_RATIO,
                       peer=("a tenth", max(less, NOISE_SECONDS / WORST_RATIO)))
                for what, less, more in zip(costs, small, measure(build(size * GROWTH)))),
               key=Figure.judged)


def best_of_two(name: str) -> Figure:
    """The other process of the pool can only add to a cost, so a miss must repeat."""
    first = shape(name)
    return min(first, shape(name), key=Figure.judged) if first.missed() else first


def shapes(sizes: Sizes) -> Iterator[Figure]:
    """Two at a time, which CPU time and memory allow."""
    with ProcessPoolExecutor(2) as pool:
        yield from pool.map(best_of_two, sizes.shape or SHAPES)
