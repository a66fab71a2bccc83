"""The register of stories and other cases, and how they share the node."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from lab.cluster import TRANSIENT, Client, until
from lab.product import Product
from lab.workloads import Namespace

# A story yields after the healthy past, after the change, and once the kubelet has shown the fault.
Steps = Generator[None, None, None]
Case = Callable[[Namespace, Product], None]
Play = Callable[[str, Namespace], None]
ANY = ".+"
SETTLE_SECONDS = 7  # From a story's last step until a finding is due: the grace period, and a little.


@dataclass(frozen=True)
class Due:
    """What rollscope must say. Texts are regular expressions. Only warnings and errors count."""

    code: str  # A finding that must stand. ANY: one of any code. Empty: none, at any time.
    words: tuple[str, ...] = ()  # Each must be in the summaries, the evidence or the log lines.
    never: str = ""  # Must be in no code, summary, evidence or advice.
    state: str = ANY
    wait: tuple[int, ...] = (1, 4)  # How `wait`, started right after the change, may exit.
    stable_for: int = 30
    seconds: int = 10  # For how long `status` is sampled. Every sample must hold.
    grace: str = "5s"


@dataclass(frozen=True)
class Story:
    steps: Callable[[Namespace], Steps]
    due: Due
    alone: bool  # It disturbs the node, and so runs last.


STORIES: dict[str, Story] = {}
CASES: dict[str, Case] = {}


def story(due: Due, *, alone: bool = False) -> Callable[[Callable[[Namespace], Steps]], None]:
    def register(steps: Callable[[Namespace], Steps]) -> None:
        STORIES[steps.__name__.replace("_", "-")] = Story(steps, due, alone)
    return register


def case(body: Case) -> None:
    CASES[body.__name__.replace("_", "-")] = body


def clear(space: Namespace) -> None:
    """Waits for the pods to stop: an emulated node that falls behind never catches up."""
    def empty() -> bool:
        space.client.call("DELETE", f"{space.core}/pods?gracePeriodSeconds=1")
        return not space.pods()

    space.close()
    with suppress(TimeoutError):
        until(empty, "end of the pods", every=2)


def attempt(client: Client, play: Play, name: str) -> str | None:
    """Returns what went wrong."""
    space = Namespace.fresh(client, "shop")  # Messages quote it, so the case's name would match the due words.
    try:
        until(lambda: client.get(f"{space.core}/serviceaccounts/default"), "service account")
        play(name, space)
    except AssertionError as fault:
        return str(fault)
    except (*TRANSIENT, ValueError, LookupError, RuntimeError, subprocess.SubprocessError) as error:
        return f"the case did not play: {type(error).__name__}: {error}"
    finally:
        clear(space)
    return None


def play_all(client: Client, play: Play, names: list[str], jobs: int) -> int:
    """Plays each in a namespace of its own; returns the exit code."""
    failed = []
    for alone in (False, True):
        batch = [name for name in names if (name in STORIES and STORIES[name].alone) == alone]
        with ThreadPoolExecutor(1 if alone else jobs) as pool:
            for name, fault in zip(batch, pool.map(partial(attempt, client, play), batch)):
                print(f"{name}: {fault or 'ok'}", flush=True)
                failed += [name] if fault else []
    print(f"{len(names) - len(failed)} of {len(names)} passed", *failed, sep="; ")
    return 1 if failed else 0
