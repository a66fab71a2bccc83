"""Holds the static binary to its goals, in Markdown tables, and exits 1 if it misses one. Use an idle machine."""

import argparse
import functools
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from bench import by_name, real, replayed
from bench.logs import log_budget, log_lines, logs_tab
from bench.pages import pages
from bench.probes import HEADING, Figure
from bench.samples import Templates, templates
from bench.shape_table import SHAPES
from bench.shapes import shapes
from lab.cluster import Client
from lab.control_plane import cluster_at, unwind_on_signals
from lab.fill import fill

# The measurements, by what they are given before the sizes: the filled cluster, sample objects, or nothing.
REAL: dict[str, Callable[[Client, argparse.Namespace], Iterator[Figure]]] = {
    "k9s": real.k9s,
    "load": real.load,
    "pages": pages,
    "api-cost": real.api_cost,
    "logs-tab": logs_tab,
    "by-name": by_name.by_name,
    "root-cause": by_name.root_cause,
    "preflight": real.preflight,
}
REPLAYED: dict[str, Callable[[Templates, argparse.Namespace], Iterator[Figure]]] = {
    "growth": replayed.growth,
    "storm": replayed.storm,
    "event-rate": replayed.event_rate,
    "long-run": replayed.long_run,
    "slow-link": replayed.slow_link,
    "log-budget": log_budget,
    "recording": replayed.recording,
    "slow-disk": replayed.slow_disk,
}
ALONE: dict[str, Callable[[argparse.Namespace], Iterator[Figure]]] = {
    "shapes": shapes,
    "log-lines": log_lines,
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    names = [*REAL, *REPLAYED, *ALONE]
    parser.add_argument("names", nargs="*", default=names, metavar="NAME", help="what to measure")
    parser.add_argument("--cluster", metavar="FOLDER", help="keep the filled cluster here for the next run, or use "
                        "the one that is here, running or not; without it, a throwaway cluster")
    parser.add_argument("--workloads", type=int, default=1000, help="Deployments, of ten pods each")
    parser.add_argument("--most-workloads", type=int, default=15000, help="the larger size in growth")
    parser.add_argument("--events", type=int, default=1000000,
                        help="in recording, and in each round of long-run; a fifth in event-rate")
    parser.add_argument("--seconds", type=float, default=10, help="how long an idle program is watched")
    parser.add_argument("--shape", action="append", choices=SHAPES, metavar="SHAPE",
                        help=f"in shapes, only this one of {', '.join(SHAPES)}")
    args = parser.parse_args()
    if unknown := set(args.names) - set(names):
        parser.error(f"no measurement {unknown.pop()}: choose from {', '.join(names)}")
    if min(args.workloads, args.most_workloads // 4, args.events // 5, args.seconds) <= 0:
        parser.error("a size is too small")
    return args


def report(name: str, figures: Iterator[Figure]) -> list[str]:
    """Prints a table, and returns its misses. A measurement that breaks is a miss, and the others still run."""
    print(f"### {name}\n\n{HEADING}", flush=True)
    started, missed = time.monotonic(), []
    try:
        for figure in figures:
            print(figure, flush=True)
            missed += [f"{name}: {figure.name}"] if figure.missed() else []
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        missed.append(f"{name}: it broke with {type(error).__name__}")
    print(f"\nMeasured in {time.monotonic() - started:.0f} s.\n", flush=True)
    return missed


def main(args: argparse.Namespace) -> int:
    unwind_on_signals()
    sys.setswitchinterval(0.0005)  # The replay server's threads must not delay the timing of a key.
    missed = []
    with ExitStack() as stack:
        cluster = functools.cache(lambda: stack.enter_context(cluster_at(args.cluster)))
        if REAL.keys() & args.names and not real.is_filled(cluster()):
            fill(cluster(), args.workloads)
        for name in filter(args.names.__contains__, REAL):
            missed += report(name, REAL[name](cluster(), args))
        samples = templates(cluster()) if REPLAYED.keys() & args.names else {}
    for name in filter(args.names.__contains__, REPLAYED):
        missed += report(name, REPLAYED[name](samples, args))
    for name in filter(args.names.__contains__, ALONE):
        missed += report(name, ALONE[name](args))
    print("\n- ".join(["Missed:", *missed]) if missed else "Every goal is met.")
    return 1 if missed else 0


sys.exit(main(parse()))
