"""Plays a story on the real node, and holds what rollscope says against what is due."""

from __future__ import annotations

import json
import re
import tempfile
import time
from contextlib import closing
from itertools import groupby
from pathlib import Path

from lab.cluster import Json, next_second
from lab.incidents import NEVER_SHOWN
from lab.product import Product, since_sync
from lab.real.cases import ANY, CASES, SETTLE_SECONDS, STORIES, Due, Story
from lab.workloads import Namespace


def alarms(workload: Json) -> list[Json]:
    return [finding for finding in workload["findings"] if finding["severity"] != "info"]


def faults_of(due: Due, workload: Json) -> list[str]:
    found = alarms(workload)
    codes = [finding["code"] for finding in found]
    told = " ".join(text for finding in found
                    for text in (finding["summary"], *finding["evidence"], *(finding.get("log") or [])))
    faults = [] if re.fullmatch(due.state, workload["state"]) else [f"state {workload['state']}"]
    if not due.code:
        return faults + [f"false alarm {code}" for code in codes]
    if not any(re.fullmatch(due.code, code) for code in codes):
        others = f" but {'+'.join(codes)}" if codes else ""
        return faults + [f"no {'finding' if due.code == ANY else due.code}{others}"]
    faults += [f"does not say /{word}/" for word in due.words if not re.search(word, told, re.I)]
    if due.never and (wrong := re.search(due.never, json.dumps(found))):
        faults.append(f"says {wrong[0]!r}")
    return faults


def live_faults(due: Due, timeline: list[Json], meanwhile: list[Json]) -> list[str]:
    """`meanwhile` is the part of the timeline in which the fault stood."""
    raised = [entry["code"] for entry in timeline if entry["type"] == "finding" and entry["severity"] != "info"]
    cleared = [entry["code"] for entry in meanwhile if entry["type"] == "cleared"]
    if not due.code:
        return [f"live: false alarm {code}" for code in dict.fromkeys(raised)]
    if not any(re.fullmatch(due.code, code) for code in raised):
        return ["live: never raised"]
    return [f"live: {code} cleared while the fault stood (x{cleared.count(code)})"
            for code in dict.fromkeys(cleared) if due.code != ANY and re.fullmatch(due.code, code)]


def sample(product: Product, due: Due) -> list[Json]:
    samples, end = [], time.monotonic() + due.seconds
    while time.monotonic() < end:
        samples.append(product.status("web", f"--grace={due.grace}")["workloads"][0])
        time.sleep(1.5)
    return samples


def describe(samples: list[Json]) -> str:
    looks = (" ".join([one["state"], *(finding["code"] for finding in alarms(one))]) for one in samples)
    return "".join(f"{len(list(run))} x {look}\n" for look, run in groupby(looks))


def judge(story: Story, space: Namespace, product: Product, transcript: dict[str, str]) -> None:
    due, grace = story.due, f"--grace={story.due.grace}"
    timeout = due.stable_for + (120 if 0 in due.wait else 20)
    with closing(story.steps(space)) as steps:
        next(steps)
        next_second()
        viewer = product.following(grace)
        next(steps)
        gate = product.start("wait", "web", "--logs", grace, f"--stable-for={due.stable_for}s", f"--timeout={timeout}s")
        next(steps)
        time.sleep(SETTLE_SECONDS)
        known = len(viewer())
        samples = sample(product, due)
        meanwhile = viewer()[known:]
        transcript.update(samples=describe(samples), status=product.run("status", "web", grace).stdout,
                          truth=space.kubectl("get", "pods,events").stdout,
                          late=product.run("timeline", "web", grace).stdout)
        code = gate.process.wait(timeout + 10)
        live = since_sync(viewer())
    transcript.update(wait=gate.stdout() + gate.stderr(),
                      live="".join(f"{entry['time']} {entry['type']} {entry['summary']}\n" for entry in live))

    found = [fault for one in samples for fault in faults_of(due, one)]
    faults = [f"{fault} ({found.count(fault)} of {len(samples)} samples)" for fault in dict.fromkeys(found)]
    faults += live_faults(due, live, meanwhile)
    if code not in due.wait:
        faults.append(f"wait exited {code}")
    if any(text in json.dumps(samples + live) for text in NEVER_SHOWN):
        faults.append("a secret value is in the output")
    assert not faults, "; ".join(faults)


def check(transcripts: Path | None, name: str, space: Namespace) -> None:
    transcript: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        with closing(Product(Path(folder), space.client.kubeconfig, space.name)) as product:
            try:
                if name in STORIES:
                    judge(STORIES[name], space, product, transcript)
                else:
                    CASES[name](space, product)
            finally:
                if transcripts and transcript:
                    transcripts.mkdir(parents=True, exist_ok=True)
                    (transcripts / f"{name}.txt").write_text(
                        "".join(f"== {part}\n{text}\n" for part, text in transcript.items()))
