"""Prints the dashboard, with its colours, as it looks at the end of forced-upgrade."""

import os
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from lab.cluster import until
from lab.control_plane import cluster_at, unwind_on_signals
from lab.incidents import begin
from lab.product import Product
from lab.workloads import Namespace, deployment

NEIGHBOURS = {"checkout": 3, "search": 6, "worker": 2}
SECONDS_BEFORE, SECONDS_AFTER = 80, 20  # Of quiet, which fill the chart.


def capture() -> str:
    with ExitStack() as stack:
        client = stack.enter_context(cluster_at(os.environ.get("ROLLSCOPE_TEST_CLUSTER")))
        until(lambda: not client.get("/api/v1/namespaces?fieldSelector=metadata.name%3Dshop")["items"],
              "end of an earlier namespace shop")
        space = stack.enter_context(closing(Namespace(client, "shop")))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name, replicas in NEIGHBOURS.items():
            space.helm(name, [deployment(name, f"registry.test/{name}:4.2", replicas=replicas)])
        happen = begin(space, "forced-upgrade")
        product = stack.enter_context(closing(Product(folder, client.kubeconfig, space.name)))
        dashboard = product.dashboard(size=(120, 30))
        dashboard.expect("healthy")
        time.sleep(SECONDS_BEFORE)
        happen()
        dashboard.press("g")
        dashboard.expect("twice")
        time.sleep(SECONDS_AFTER)
        return dashboard.screen(colours=True)


unwind_on_signals()
sys.stdout.buffer.write(capture().encode())
