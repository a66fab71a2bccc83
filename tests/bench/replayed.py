"""Measurements against the replay server, at sizes and speeds that no local control plane reaches."""

from __future__ import annotations

import itertools
import os
import statistics
import subprocess
import tempfile
import time
from argparse import Namespace as Sizes
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from bench.cluster import PrintedCluster
from bench.probes import Figure, Pty, await_idle, cpu_seconds, memory_mib, seconds
from bench.replay import SLOWEST_LOAD, Replay
from bench.samples import Templates
from lab.fill import PODS_EACH
from lab.product import PROGRAM, Product

LINEAR = 1.2  # What noise may add to the cost of a pod before growth is called worse than linear.
CHURNING = 200  # Workloads in a long run: few, so that each one's history fills up.
LONGEST_SEEK = 2  # Seconds.
ALTERNATE_SCREEN = "\x1b[?1049h"
SLOW_DISK = """
#include <unistd.h>
int fsync(int fd) { return usleep(300000); }
int fdatasync(int fd) { return fsync(fd); }
"""


@contextmanager
def serving(templates: Templates, workloads: int, program: str = PROGRAM) -> Iterator[tuple[Replay, Product]]:
    with tempfile.TemporaryDirectory() as folder:
        kubeconfig = Path(folder, "kubeconfig")
        with closing(Replay(PrintedCluster(templates, workloads), kubeconfig)) as replay:
            with closing(Product(Path(folder), str(kubeconfig))) as product:
                del product.env["G_SLICE"]
                product.program = os.path.abspath(program)
                yield replay, product


@contextmanager
def dashboard(templates: Templates, workloads: int, program: str = PROGRAM) -> Iterator[tuple[Replay, Pty]]:
    """With everything loaded, and at rest."""
    with serving(templates, workloads, program) as (replay, product):
        with closing(Pty(product.command("-A"), product.env)) as pty:
            pty.expect("svc-")
            replay.await_loaded()
            await_idle(pty.pid)
            yield replay, pty


def churn(replay: Replay, events: int) -> int:
    """Restarts every workload, again and again, until at least this many events have been sent."""
    goal = replay.cluster.version + events
    rounds = itertools.takewhile(lambda _: replay.cluster.version < goal, itertools.count())
    return replay.send(change for _ in rounds for change in replay.cluster.restart_all())


def compared(sizes: Sizes) -> list[str]:
    return [PROGRAM, sizes.baseline] if sizes.baseline else [PROGRAM]


def load_seconds(templates: Templates, workloads: int, programs: list[str]) -> list[float]:
    """The programs take turns, so that a slow minute of the machine costs each the same."""
    with serving(templates, workloads) as (_, product):
        def load(program: str) -> float:
            product.program = os.path.abspath(program)
            return seconds(lambda: product.run("status", "-A", seconds=SLOWEST_LOAD))
        rounds = [[load(program) for program in programs] for _ in range(5)]
    return [statistics.median(times) for times in zip(*rounds)]


def growth(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    small, large = sizes.most_workloads // 4, sizes.most_workloads
    took, peak = {}, {}
    for count in (small, large):
        took[count], *baseline = load_seconds(templates, count, compared(sizes))
        with dashboard(templates, count) as (_, pty):
            peak[count] = memory_mib(pty.pid)
        yield Figure(f"status -A on {count * PODS_EACH} pods, s", took[count])
        yield Figure(f"the dashboard's peak memory on {count * PODS_EACH} pods, MiB", peak[count])
    yield Figure("time for each pod, large / small", took[large] / took[small] * small / large, most=LINEAR)
    yield Figure("memory for each pod, large / small", peak[large] / peak[small] * small / large, most=LINEAR)
    yield Figure("each further pod, with its Event and its share of a workload, KiB",
                 (peak[large] - peak[small]) * 1024 / ((large - small) * PODS_EACH), most=1.0)
    if baseline:
        yield Figure("status -A on the larger, against the baseline", took[large] / baseline[0], most=0.5)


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


def events_a_second(templates: Templates, sizes: Sizes, program: str = PROGRAM) -> tuple[float, float]:
    """By the clock, which the replay server can limit, and by the program's own CPU."""
    with dashboard(templates, sizes.workloads, program) as (replay, pty):
        started, cpu = time.monotonic(), cpu_seconds(pty.pid)
        events = churn(replay, sizes.events // 5)
        return events / (time.monotonic() - started), events / (cpu_seconds(pty.pid) - cpu)


def event_rate(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    rounds = [[events_a_second(templates, sizes, program) for program in compared(sizes)] for _ in range(3)]
    (by_clock, by_cpu), *baseline = (sorted(rates)[1] for rates in zip(*rounds))
    yield Figure("events a second, median of 3", by_clock, least=20000)
    yield Figure("events a second of the program's own CPU", by_cpu)
    if baseline:
        yield Figure("events a second, against the baseline", by_clock / baseline[0][0], least=2)


def long_run(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    with dashboard(templates, min(sizes.workloads, CHURNING)) as (replay, pty):
        events, resident = 0, []
        for _ in range(4):
            events += churn(replay, sizes.events // 2)
            resident.append(memory_mib(pty.pid, "VmRSS"))
            yield Figure(f"memory after {events} events, MiB", resident[-1])
    yield Figure("growth in the last quarter, %", 100 * (resident[3] / resident[2] - 1), most=2)


def slow_link(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    with dashboard(templates, sizes.workloads) as (_, pty):
        def bytes_after(keys: str, wait: float) -> int:
            before = len(pty.written)
            pty.press(keys)
            time.sleep(wait)
            return len(pty.written) - before

        yield Figure("idle, bytes a second", bytes_after("", sizes.seconds) / sizes.seconds, most=50)
        move = statistics.median(bytes_after("j", 0.2) for _ in range(9))
        whole = bytes_after("\x0c", 0.5)
        yield Figure("a cursor move, bytes", move, least=1)
        yield Figure("the whole screen (Ctrl-L), bytes", whole, least=2 * move)


def slow_disk(templates: Templates, sizes: Sizes) -> Iterator[Figure]:
    with serving(templates, sizes.workloads) as (replay, product):
        library = product.home / "slow_disk.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=SLOW_DISK, text=True, check=True)
        command = product.command("-A", "--record", str(product.home / "bench.rollscope"))
        with closing(Pty(command, {**product.env, "LD_PRELOAD": str(library)})) as pty:
            pty.expect("svc-")
            replay.await_loaded()
            await_idle(pty.pid)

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
        yield Figure(f"a recording of {events} observations, MiB", file.stat().st_size / 2**20)
        with closing(Pty(product.command("replay", str(file)), product.env)) as pty:
            yield Figure("replay, to the first rows, s", seconds(lambda: pty.expect("svc-")), most=2)
            pty.press(" ")  # Pauses, so that only the seeks cost anything.
            await_idle(pty.pid)
            yield Figure("the slowest of five seeks, CPU s",
                         max(seek_cost(pty, moment) for moment in moments), most=LONGEST_SEEK)
            yield Figure("the slowest key during five seeks, ms",
                         max(max(echoes_in_seek(pty, moment)) for moment in moments), most=30)
        yield Figure("status --from, which reads to the end, s",
                     seconds(lambda: product.run("status", "-A", "--from", str(file), seconds=SLOWEST_LOAD)))
