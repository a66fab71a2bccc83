"""Measurements against the replay server, at sizes and speeds that no local control plane reaches."""

from __future__ import annotations

import itertools
import statistics
import subprocess
import tempfile
import time
from argparse import Namespace as Sizes
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from bench.cluster import PrintedCluster
from bench.probes import (ORDINARY_BUILD, Figure, Pty, await_idle, by_turns, children_cpu, cpu_seconds, memory_mib,
                          seconds)
from bench.replay import SLOWEST_LOAD, Replay
from bench.samples import Templates
from lab.fill import PODS_EACH
from lab.product import Product

LINEAR = 1.2  # What noise may add to the cost of a pod before growth is called worse than linear.
CHURNING = 50  # Workloads in a long run: few, so that each one's history fills up.
MOST_ROUNDS = 10
LONGEST_SEEK = 2  # Seconds.
ALTERNATE_SCREEN = "\x1b[?1049h"
SLOW_DISK = """
#include <unistd.h>
int fsync(int fd) { return usleep(300000); }
int fdatasync(int fd) { return fsync(fd); }
"""


@contextmanager
def serving(templates: Templates, workloads: int) -> Iterator[tuple[Replay, Product]]:
    with tempfile.TemporaryDirectory() as folder:
        kubeconfig = Path(folder, "kubeconfig")
        with closing(Replay(PrintedCluster(templates, workloads), kubeconfig)) as replay:
            with closing(Product(Path(folder), str(kubeconfig))) as product:
                del product.env["G_SLICE"]
                yield replay, product


@contextmanager
def loaded(replay: Replay, product: Product, *flags: str) -> Iterator[Pty]:
    """A dashboard with everything loaded, and at rest."""
    with closing(Pty(product.command("-A", *flags), product.env)) as pty:
        pty.expect("svc-")
        replay.await_loaded()
        await_idle(pty.pid)
        yield pty


@contextmanager
def dashboard(templates: Templates, workloads: int) -> Iterator[tuple[Replay, Pty]]:
    with serving(templates, workloads) as (replay, product), loaded(replay, product) as pty:
        yield replay, pty


def churn(replay: Replay, events: int) -> int:
    """Restarts every workload, again and again, until at least this many events have been sent."""
    goal = replay.cluster.version + events
    rounds = itertools.takewhile(lambda _: replay.cluster.version < goal, itertools.count())
    return replay.send(change for _ in rounds for change in replay.cluster.restart_all())


def loaded_peak(replay: Replay, product: Product) -> float:
    with loaded(replay, product) as pty:
        return memory_mib(pty.pid)


def status_cost(product: Product, runs: int) -> float:
    return statistics.mean(children_cpu(lambda: product.run("status", "-A", seconds=SLOWEST_LOAD)) for _ in range(runs))


def growth(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    """The smaller cluster is read four times in each turn, so that both sizes meet as many slow moments."""
    few, many = sizes.most_workloads // 4 * PODS_EACH, sizes.most_workloads * PODS_EACH
    with serving(templates, few // PODS_EACH) as small, serving(templates, many // PODS_EACH) as large:
        peaks = [loaded_peak(*small), loaded_peak(*large)]
        costs = by_turns(3, partial(status_cost, small[1], 4), partial(status_cost, large[1], 1))
    for what, (less, more) in (("`status -A` on {:,} pods, CPU s", costs), ("the dashboard on {:,} pods, MiB", peaks)):
        yield Figure(what.format(many), more, most=LINEAR * many / few, peer=(f"on {few:,}", less))
    yield Figure("each further pod, with its Event and its share of a workload, KiB",
                 (peaks[1] - peaks[0]) * 1024 / (many - few), most=1.02)


def time_keys(pty: Pty, work: Callable[[], object], keys: str = ":") -> list[float]:
    """Retypes a letter at the `:` prompt. Nothing else on the screen is Cyrillic, so its echo is the answer."""
    delays: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not (delays and working.done()):
            letter = "жф"[len(delays) % 2]
            delays.append(1000 * seconds(lambda: pty.expect(letter, keys + letter)))
            keys = "\x7f"
            time.sleep(0.01)
        working.result()
    return delays


def key_delays(pty: Pty, during: str, work: Callable[[], object]) -> Iterator[Figure]:
    delays = time_keys(pty, work)
    yield Figure(f"a key {during}, 99th percentile of {len(delays)}, ms",
                 sorted(delays)[len(delays) * 99 // 100], most=30)


def storm(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    with serving(templates, sizes.workloads) as (replay, product):
        with closing(Pty(product.command("-A"), product.env)) as pty:
            pty.expect(ALTERNATE_SCREEN)
            yield from key_delays(pty, "while the lists load", replay.await_loaded)
    with dashboard(templates, sizes.workloads) as (replay, pty):
        yield from key_delays(pty, "while every workload restarts", lambda: replay.send(replay.cluster.restart_all()))


def event_rate(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    """By the program's own CPU, since the replay server can be the slower of the two. The limit leaves room for a
    virtual machine whose host is busy, which can halve the figure."""
    with dashboard(templates, sizes.workloads) as (replay, pty):
        before = cpu_seconds(pty.pid)
        events = churn(replay, sizes.events // 5)
        yield Figure("watch events for each second of CPU", events / (cpu_seconds(pty.pid) - before), least=25000)


def long_run(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    """Histories fill up with time as well as with events, so this goes on until the memory is level. A leak of half
    a byte for each event never lets it be."""
    with dashboard(templates, min(sizes.workloads, CHURNING)) as (replay, pty):
        events = churn(replay, sizes.events)
        for _ in range(MOST_ROUNDS):
            before = memory_mib(pty.pid, "VmRSS")
            events += churn(replay, sizes.events)
            figure = Figure(f"memory after {events:,} events, MiB", memory_mib(pty.pid, "VmRSS"), most=1.02,
                            peer=(f"{sizes.events:,} earlier", before))
            if not figure.missed():
                break
    yield figure


def slow_link(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    with dashboard(templates, sizes.workloads) as (_, pty):
        def bytes_after(keys: str, wait: float) -> int:
            before = len(pty.written)
            pty.press(keys)
            time.sleep(wait)
            return len(pty.written) - before

        idle = bytes_after("", sizes.seconds) / sizes.seconds
        yield Figure("sent to an idle terminal, bytes a second", idle, most=50)
        move = statistics.median(bytes_after("j", 0.2) for _ in range(9))
        whole = bytes_after("\x0c", 0.5)
        assert move, "the cursor did not move"
        yield Figure("sent for a move of the cursor, bytes", move, most=0.5, peer=("the whole screen", whole))


def slow_disk(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    with serving(templates, sizes.workloads) as (replay, product):
        library = product.home / "slow_disk.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=SLOW_DISK, text=True, check=True)
        product.program, product.env["LD_PRELOAD"] = str(ORDINARY_BUILD), str(library)
        with loaded(replay, product, "--record", str(product.home / "bench.rollscope")) as pty:
            def restart_slowly() -> None:
                changes = replay.cluster.restart_all()
                for _ in range(20):
                    replay.send(itertools.islice(changes, 1000))
                    time.sleep(0.5)
            yield from key_delays(pty, "while recording to a slow disk", restart_slowly)


def seek_command(moment: float) -> str:
    return time.strftime(":seek %H:%M:%S\r", time.localtime(moment))


def seek_cost(pty: Pty, moment: float) -> float:
    before = cpu_seconds(pty.pid)
    pty.press(seek_command(moment))
    await_idle(pty.pid)
    return cpu_seconds(pty.pid) - before


def echoes_in_seek(pty: Pty, moment: float) -> list[float]:
    """The first key follows the command at once, so it waits for whatever the start of a seek costs."""
    echoes = time_keys(pty, lambda: time.sleep(LONGEST_SEEK), seek_command(moment) + ":")
    pty.press("\x7f\r")
    await_idle(pty.pid)
    return echoes


def recording(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    with serving(templates, sizes.workloads) as (replay, product):
        file = product.home / "bench.rollscope"
        with product.start("record", str(file), "-A"):
            replay.await_loaded()
            began = time.time()
            events = churn(replay, sizes.events)
            moments = [began + (time.time() - began) * part for part in (0.9, 0.3, 0.7, 0.1, 0.5)]
        yield Figure(f"a recording of {events:,} events, MiB", file.stat().st_size / 2**20)
        with closing(Pty(product.command("replay", str(file)), product.env)) as pty:
            yield Figure("replay, to the first rows, s", seconds(lambda: pty.expect("svc-")), most=2)
            pty.press(" ")  # Pauses, so that only the seeks cost anything.
            await_idle(pty.pid)
            yield Figure("the slowest of five seeks, CPU s",
                         max(seek_cost(pty, moment) for moment in moments), most=LONGEST_SEEK)
            yield Figure("the slowest key during five seeks, ms",
                         max(max(echoes_in_seek(pty, moment)) for moment in moments), most=30)
