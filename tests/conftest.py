"""Starts the one cluster. pytest reads this file before xdist's workers start, and e2e/'s after."""

import os
from contextlib import ExitStack

from lab.control_plane import cluster_at, unwind_on_signals

CLUSTER = "ROLLSCOPE_TEST_CLUSTER"


def pytest_configure(config):
    if os.environ.get(CLUSTER) or config.option.collectonly or config.option.help:
        return
    unwind_on_signals()
    stack = ExitStack()
    config.add_cleanup(stack.close)
    os.environ[CLUSTER] = str(stack.enter_context(cluster_at(None)).home)
