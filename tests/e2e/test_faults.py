"""After any fault the model equals the cluster again, and the timeline shows the gap.

ROLLSCOPE_TEST_FAULTS=N and ROLLSCOPE_TEST_SEED=N set the length and course of the random test.
"""

import json
import os
import random
import tempfile
import time
from collections import Counter
from contextlib import closing

from lab.cluster import MERGE, PATIENCE, Client, until
from lab.control_plane import ControlPlane
from lab.ingress import REQUEST_FAULTS, STREAM_FAULTS, Ingress
from lab.incidents import healthy, set_image
from lab.kubeconfig import WORKLOADS, token, use
from lab.product import Product, since_sync
from lab.relay import Relay
from lab.workloads import READER, Namespace, deployment

FAULTS = int(os.environ.get("ROLLSCOPE_TEST_FAULTS", 20))
SEED = int(os.environ.get("ROLLSCOPE_TEST_SEED", 1))
FIELDS = ("namespace", "name", "revision", "desired", "updated", "updatedReady", "ready", "available", "paused")


class Follower:
    """A recorder, as the way to look into a model that has lived through the faults on its `route`."""

    def __init__(self, product, *flags, route=()):
        self._product, self._flags = product, flags
        self._file = tempfile.mkdtemp(dir=product.home) + "/recording"
        self.job = product.start("record", self._file, *flags, *route)
        self.job.wait(self.is_live, "live recording")

    def read(self, *command):
        done = self._product.run(*command, "-o", "json", "--from", self._file, *self._flags, expect=None)
        return done.stdout

    def status(self):
        return json.loads(self.read("status") or '{"workloads": [], "sources": []}')

    def timeline(self):
        return [json.loads(line) for line in self.read("timeline").splitlines()]

    def state(self, resource):
        return next(source["state"] for source in self.status()["sources"] if source["resource"] == resource)

    def is_live(self):
        states = {source["state"] for source in self.status()["sources"]}
        return "live" in states and not states & {"stale", "loading"}

    def await_agreement(self):
        """After many faults in a row, the back-off alone can be a minute."""
        def rows(status):
            return [[row[field] for field in FIELDS] for row in status["workloads"]]
        self.job.wait(lambda: self.is_live() and rows(self.status()) == rows(self._product.status(*self._flags)),
                      "model equal to a fresh list", 2 * PATIENCE)


def count(timeline, kind):
    return sum(entry["type"] == kind for entry in timeline)


def create(space, name, replicas=0):
    space.client.call("POST", f"{space.apps}/deployments", deployment(name, replicas=replicas))


def test_a_silent_connection_is_stale_and_a_quiet_one_is_not(product, space, client):
    """HTTP/2, WebSocket and HTTP/1.1 side by side. The quiet ones start first, and so wait longer."""
    healthy(space)
    with closing(Ingress(client)) as ingress:
        routes = [(client.port, "http"), (client.port, "websocket"), (ingress.server_address[1], "http")]
        relays = [Relay(port) for port, _ in routes]
        quiet = [product.following(f"--server=https://127.0.0.1:{port}", f"--transport={transport}")
                 for port, transport in routes]
        frozen = [product.following(f"--server=https://127.0.0.1:{relay.port}", f"--transport={transport}")
                  for relay, (_, transport) in zip(relays, routes)]
        for relay in relays:
            relay.freeze()
        for viewer in frozen:
            viewer.expect(type="gap")
        set_image(space, "2")
        for viewer in frozen + quiet:
            viewer.expect(type="rollout", revision=2)
        assert [count(viewer(), "gap") for viewer in quiet] == [0, 0, 0]


def test_what_happened_in_a_gap_is_found_once(product, space, client):
    healthy(space)
    create(space, "gone")
    create(space, "reborn")
    space.kubectl("set", "image", "deployment/reborn", "app=registry.test/web:2")
    with closing(Ingress(client)) as ingress:
        follower = Follower(product, route=[f"--server={ingress.url}"])
        viewer = product.following(f"--server={ingress.url}")
        ingress.await_watches(viewers=2)
        ingress.fault_for = lambda _: "html"
        ingress.fail_streams("410")
        follower.job.wait(lambda: follower.state("deployments") == "stale", "stale source")
        viewer.expect(type="gap")
        space.kubectl("delete", "deployment", "gone", "reborn")
        create(space, "reborn", 1)
        set_image(space, "2")
        space.settle("web")
        ingress.fault_for = lambda _: None
        follower.await_agreement()
        viewer.wait(lambda: count(since_sync(viewer()), "rollout") >= 2, "rollouts of web and reborn")
    assert [(row["name"], row["revision"]) for row in follower.status()["workloads"]] == [("reborn", 1), ("web", 2)]
    timeline = follower.timeline()
    assert count([entry for entry in timeline if entry.get("workload") == "web"], "rollout") == 2
    assert count(timeline, "gap") >= 1
    told = [(entry.get("workload"), entry["summary"]) for entry in since_sync(viewer())]
    assert sorted(name for name, summary in told if summary.endswith(f"Deployment {name} was deleted")) == [
        "gone", "reborn"]
    assert len([summary for name, summary in told if name == "reborn" and "revision 1: created" in summary]) == 1


def test_an_allowed_namespace_is_shown_and_a_forbidden_one_is_named(product, space, client, new_space):
    other = new_space()
    create(space, "web")
    create(other, "hidden")
    use(product, client, {"token": token(space)})
    done = product.run("status", "-n", f"{space.name},{other.name}")
    assert " web " in done.stdout and "hidden" not in done.stdout
    assert f"(forbidden): deployments, replicasets, pods in {other.name}; statefulsets, daemonsets," in done.stdout
    assert "with -n" in product.run("status", "-A", expect=3).stderr


def test_sources_follow_changes_to_the_role(product, space, client):
    create(space, "web")
    relay = Relay(client.port)
    use(product, client, {"token": token(space)}, server=f"https://127.0.0.1:{relay.port}")
    follower = Follower(product)
    assert (follower.state("secrets"), follower.state("deployments")) == ("forbidden", "live")
    space.account("viewer", [{"apiGroups": [""], "resources": ["secrets", "pods"], "verbs": READER}])
    follower.job.wait(lambda: follower.state("secrets") == "live", "live Secrets")
    relay.cut()  # The server checks a role only as a watch opens.
    follower.job.wait(lambda: follower.state("deployments") == "forbidden", "forbidden Deployments")
    create(space, "meanwhile")
    space.account("viewer", WORKLOADS)
    follower.await_agreement()
    assert len(follower.status()["workloads"]) == 2 and count(follower.timeline(), "gap")


def test_an_object_past_a_limit_affects_only_its_source(product, space, client):
    create(space, "web")
    deep = b'"items":[{"x":' + b"[" * 300 + b"]" * 300 + b"},"
    with closing(Ingress(client)) as ingress:
        ingress.rewrite = lambda request, body: body.replace(b'"items":[', deep) if "/events" in request.path else body
        use(product, client, server=ingress.url)
        status, text = product.status(), product.run("status").stdout
    assert [row["name"] for row in status["workloads"]] == ["web"]
    assert [source["resource"] for source in status["sources"] if source["state"] == "stale"] == ["events"]
    assert "nested past the limit of 256 levels" in text


def test_watches_recover_after_the_api_server_restarts(tmp_path):
    """With no controllers and no CRDs, so it also shows that absent resources leave the rest live."""
    with closing(ControlPlane(tmp_path / "lab")) as plane:
        plane.start("etcd")
        plane.start("apiserver")
        space = Namespace.fresh(plane.client)
        create(space, "old")
        with closing(Product(tmp_path, plane.client.kubeconfig, space.name)) as product:
            follower = Follower(product)
            viewer = product.following("--transport=websocket")
            assert follower.state("canaries") == "absent"
            plane.stop("apiserver")
            viewer.expect(type="gap")
            plane.client = space.client = Client(plane.home)  # Without the dead connection.
            plane.start("apiserver")
            space.kubectl("rollout", "pause", "deployment/old")
            create(space, "new")
            follower.await_agreement()
            viewer.expect(type="pause", workload="old")
            assert count(since_sync(viewer()), "pause") == 1
            assert len(follower.status()["workloads"]) == 2 and count(follower.timeline(), "gap") >= 1


class Chaos:
    """Changes Deployments at random, and breaks single requests at the ingress and whole links at the relay."""

    def __init__(self, ingress, relay, spaces):
        self._random, self._ingress, self._relay, self._spaces = random.Random(SEED), ingress, relay, spaces
        self._plot = random.Random(SEED)  # For the changes alone, so that timing cannot alter them.
        self._armed = []
        self._alive = set()
        self.lives = Counter()
        self.faults = Counter()
        self.changes = 0
        ingress.fault_for = self._spring

    def _spring(self, request):
        try:
            fault = None if request.path == "/version" else self._armed.pop()
        except IndexError:
            return None
        if fault:
            self.faults[f"request {fault}"] += 1
        return fault

    def break_something(self):
        if self.changes % 50 == 10:
            fault = "freeze" if self.changes % 200 == 110 else "cut"
            getattr(self._relay, fault)()
            self.faults[f"link {fault}"] += 1
            return
        if self._random.random() < 0.4 and not self._armed:
            self._armed.append(self._random.choice(REQUEST_FAULTS))
            return
        # The resources that the changes touch, where a lost event would show.
        streams = until(lambda: [stream for stream in list(self._ingress.streams) if not stream.fault and any(
            f"/{name}?" in stream.request.path for name in ("deployments", "replicasets", "pods"))], "open watch")
        fault = self._random.choices(STREAM_FAULTS, [1 if name == "silence" else 5 for name in STREAM_FAULTS])[0]
        self._random.choice(streams).fail(fault)
        self.faults[f"stream {fault}"] += 1

    def calm_down(self):
        self._armed.clear()

    def change_something(self):
        space, name = self._plot.choice(self._spaces), self._plot.choice("abc")
        path, key = f"{space.apps}/deployments/{name}", (space.name, name)
        patch = self._plot.choice([None, {"replicas": self._plot.randrange(3)},
                                   {"paused": self._plot.random() < 0.3},
                                   {"template": {"metadata": {"labels": {"change": str(self.changes)}}}}])
        self.changes += 1
        if key not in self._alive:
            create(space, name, 1)
            self._alive.add(key)
            self.lives[key] += 1
        elif patch:
            space.client.call("PATCH", path, {"spec": patch}, content_type=MERGE)
        else:
            space.client.call("DELETE", path)
            self._alive.remove(key)


def test_the_model_matches_the_cluster_after_random_faults(product, client, new_space):
    spaces = [new_space() for _ in range(3 if FAULTS < 100 else 12)]
    scope = ("-n", ",".join(space.name for space in spaces))
    relay = Relay(client.port)
    relayed = f"--server=https://127.0.0.1:{relay.port}"
    with closing(Ingress(client)) as ingress:
        routes = {"HTTP/1.1": [f"--server={ingress.url}"], "HTTP/2": [relayed],
                  "WebSocket": [relayed, "--transport=websocket"]}
        followers = {name: Follower(product, *scope, route=route) for name, route in routes.items()}
        chaos = Chaos(ingress, relay, spaces)
        while chaos.faults.total() < FAULTS:
            chaos.change_something()
            chaos.break_something()
            time.sleep(0.2)  # The pace of the faults, not a wait.
        chaos.calm_down()
        print(f"{chaos.changes} changes; faults: {dict(sorted(chaos.faults.items()))}")

        for name, follower in followers.items():
            follower.await_agreement()
            workloads, timeline = follower.status()["workloads"], follower.timeline()
            rollouts = Counter((entry["namespace"], entry["workload"], entry["revision"])
                               for entry in timeline if entry["type"] == "rollout")
            assert not [key for key, times in rollouts.items() if times > chaos.lives[key[:2]]]
            assert workloads and rollouts and count(timeline, "gap")
            print(f"{name}: {len(workloads)} workloads, {rollouts.total()} rollouts, {count(timeline, 'gap')} gaps")
