"""Records the incidents that `rollscope demo` replays, into the file that is named."""

import os
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from lab.control_plane import cluster_at, unwind_on_signals
from lab.incidents import begin
from lab.product import Product
from lab.workloads import Namespace

# Each has a namespace of its name, and they happen in this order.
PROGRAMME = ("forced-upgrade", "skipped-analysis", "rejected-restart", "hook-exists", "hook-recreated")
SECONDS_BETWEEN = 3
SECONDS_AFTER = 90  # The default --grace, so that every finding comes due.


def record(target: Path) -> None:
    with ExitStack() as stack:
        client = stack.enter_context(cluster_at(os.environ.get("ROLLSCOPE_TEST_CLUSTER")))
        spaces = [stack.enter_context(closing(Namespace(client, name))) for name in PROGRAMME]
        with ThreadPoolExecutor(len(PROGRAMME)) as pool:
            incidents = list(pool.map(begin, spaces, PROGRAMME))

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with closing(Product(folder, client.kubeconfig)) as product:
            recorder = product.start("record", "demo.rollscope", "-n", ",".join(PROGRAMME))
            recorder.wait(lambda: "Recording" in recorder.stderr(), "start of the recording")
            for happen in incidents:
                time.sleep(SECONDS_BETWEEN)
                happen()
            time.sleep(SECONDS_AFTER)

        with closing(sqlite3.connect(product.home / "demo.rollscope", isolation_level=None)) as recording:
            recording.executescript("UPDATE runs SET context = 'demo'; VACUUM")
        target.write_bytes((product.home / "demo.rollscope").read_bytes())


unwind_on_signals()
record(Path(sys.argv[1]))
