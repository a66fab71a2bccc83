"""`wait` always ends, and its exit code says whether the rollout succeeded."""

import signal
import subprocess
from contextlib import closing

import pytest

from lab.cluster import MERGE, PATIENCE, next_second, until
from lab.incidents import DOPPLER, FIRST, begin, healthy, restamp, set_image, sync_secret
from lab.ingress import Ingress
from lab.node import LAST_WORDS, stamp
from lab.product import entries
from lab.relay import Relay
from lab.workloads import READER, deployment


def waiting(product, *args, said="pods updated"):
    job = product.start("wait", *args)
    job.wait(lambda: said in job.stdout(), said)
    return job


def test_wait_ignores_the_faults_of_an_older_revision(space, product):
    space.apply(deployment("web", "registry.test/web:crash"), deployment("worker"))
    space.await_pod("CrashLoopBackOff")
    set_image(space, "2")
    told = entries(product.run("wait", "web", "worker", "--stable-for=1s", "--grace=0", "-o", "json").stdout)
    assert space.read("web")["status"]["availableReplicas"] == 2
    assert {line["workload"] for line in told if "rolled out" in line["message"]} == {"web", "worker"}
    assert (told[-1]["type"], told[-1]["message"]) == ("result", "succeeded")


@pytest.mark.parametrize("tag, code", [("missing", "image-pull"), ("flap", "readiness-flap")])
def test_wait_fails_early_and_prints_the_finding(space, product, tag, code):
    item = deployment("web")
    item["metadata"]["labels"] = {"team": "shop"}
    healthy(space, item)
    set_image(space, tag)
    assert f"error {code}" in product.run("wait", "-l", "team=shop", "--grace=1s", "--stable-for=5m", expect=1).stdout


def test_a_pod_that_waits_for_a_node_gets_the_whole_timeout(space, product):
    item = deployment("web")
    item["spec"]["template"]["spec"]["nodeSelector"] = {"pool": "new"}
    space.apply(item)
    summary = product.home / "summary.md"
    job = waiting(product, "web", "--grace=0", f"--summary={summary}", said="unschedulable")
    assert "must exceed --stable-for" in product.run("wait", "web", "--grace=0", "--timeout=2s", expect=4).stderr
    job.process.send_signal(signal.SIGTERM)
    assert job.exit_status() == -signal.SIGTERM
    assert "cancelled" in summary.read_text() and "unfinished" in summary.read_text()

    deaf = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]  # As a script's background job is.
    with subprocess.Popen(deaf + product.command("wait", "web", "--timeout=1m"), env=product.env,
                          stdout=subprocess.PIPE) as background:
        background.stdout.readline()
        background.send_signal(signal.SIGINT)
        assert background.wait(PATIENCE) == -signal.SIGINT


def test_wait_follows_a_stamp_and_fails_on_a_replacement(space, product):
    sync_secret(space, DOPPLER, FIRST)
    healthy(space, deployment("web", secret="creds"))
    job = waiting(product, "web", "--stable-for=5m", said="watching")
    restamp(space, DOPPLER)
    job.wait(lambda: "doppler changed a restart stamp" in job.stdout(), "word of the stamp")
    space.settle("web")
    set_image(space, "2")
    assert job.exit_status() == 1 and "kubectl replaced it with revision 3" in job.stdout()

    job = waiting(product, "web", "--stable-for=5m", said="watching")
    space.kubectl("rollout", "undo", "deployment/web")
    assert job.exit_status() == 1 and "rolled it back to revision 2" in job.stdout()


def test_wait_fails_on_a_pause_and_on_a_deletion(space, product):
    healthy(space)
    space.kubectl("rollout", "pause", "deployment/web")
    set_image(space, "2")
    assert "it is paused" in product.run("wait", "web", "--grace=1s", expect=1).stdout
    job = waiting(product, "web")
    space.kubectl("delete", "deployment/web")
    assert job.exit_status() == 1 and "deleted" in job.stdout()


def test_a_canary_needs_the_verdict_on_this_change(space, product):
    begin(space, "skipped-analysis")
    product.run("wait", "web", "--stable-for=0")
    set_image(space, "2")
    blind = space.account("blind", [{"apiGroups": ["apps"], "resources": ["deployments"], "verbs": READER}])
    assert "canaries" in product.run("wait", "web", "--stable-for=0", "--kubeconfig", blind, expect=3).stderr
    job = waiting(product, "web", "--stable-for=0", said="has not started on this change")

    def flagger(phase, promoted):
        space.client.call("PATCH", f"/apis/flagger.app/v1beta1/namespaces/{space.name}/canaries/web/status",
                          {"status": {"phase": phase, "lastAppliedSpec": "2222", "conditions": [
                              {"type": "Promoted", "status": promoted, "reason": phase, "lastUpdateTime": stamp()}]}},
                          agent="flagger", content_type=MERGE)
    next_second()
    flagger("Progressing", "Unknown")
    job.wait(lambda: "canary Progressing" in job.stdout(), "word of the run")
    flagger("Failed", "False")
    assert job.exit_status() == 1 and "rolled back" in job.stdout()


def test_an_argo_rollout_is_followed_to_its_verdict(space, product):
    item = {**deployment("web"), "apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}
    item["spec"]["strategy"] = {"canary": {"steps": [{"setWeight": 20}, {"pause": {}}]}}
    space.apply(item)

    def argo(**status):
        space.client.call("PATCH", f"/apis/argoproj.io/v1alpha1/namespaces/{space.name}/rollouts/web/status",
                          {"status": status}, content_type=MERGE)
    argo(observedGeneration="1", phase="Healthy", currentPodHash="a", stableRS="a", currentStepIndex=2,
         replicas=2, updatedReplicas=2, readyReplicas=2, availableReplicas=2)
    product.run("wait", "rollout/web", "--stable-for=0")

    item["spec"]["template"]["spec"]["containers"][0]["image"] = "registry.test/web:2"
    space.apply(item)
    job = waiting(product, "web", "--stable-for=0", "--grace=0", said="waiting for the controller")
    argo(observedGeneration="2", phase="Paused", currentPodHash="b", currentStepIndex=1, updatedReplicas=1)
    job.wait(lambda: "at 20%" in job.stdout(), "word of the step")
    argo(abort=True, phase="Degraded", abortedAt=stamp())
    assert job.exit_status() == 1 and "canary-failed" in job.stdout()


def test_logs_keep_to_their_limit_and_leave_room_for_the_end(space, product):
    item = deployment("web", "registry.test/web:chatty", replicas=1)
    item["spec"]["template"]["spec"]["containers"].append({"name": "side", "image": "registry.test/side:1"})
    healthy(space, item)
    job = product.start("wait", "web", "--logs", "--log-limit=8KiB", "--stable-for=5m", "--grace=0")
    job.wait(lambda: "--log-limit is reached" in job.stderr(), "end of the logs")
    space.kubectl("set", "image", "pods", "--all", "side=registry.test/side:crash")
    assert job.exit_status() == 1

    logs = [line for line in job.stdout().splitlines() if line.startswith("[")]
    assert "GET /health" in logs[-3] and 2048 < sum(len(line) + 1 for line in logs) <= 8192
    assert logs[-1].endswith(f"/side] {LAST_WORDS}") and "crash-loop" in job.stdout()


def test_wait_ends_on_a_closed_pipe_and_never_succeeds_while_disconnected(space, product):
    healthy(space)
    with subprocess.Popen(product.command("wait", "web", "--stable-for=5m"), env=product.env,
                          stdout=subprocess.PIPE) as piped:
        piped.stdout.readline()
        piped.stdout.close()
        assert piped.wait(PATIENCE) == 1

    relay = Relay(space.client.port)
    job = waiting(product, "web", "--stable-for=5m", f"--server=https://127.0.0.1:{relay.port}", said="watching")
    relay.refusing = True
    relay.cut()
    job.wait(lambda: "lost sight" in job.stdout(), "word of the outage")
    relay.refusing = False
    job.wait(lambda: job.stdout().count("watching") == 2, "a fresh start of the watch")


def test_wait_does_not_succeed_while_its_watch_is_silent(space, product):
    healthy(space)
    with closing(Ingress(space.client)) as ingress:
        confirmation = "?fieldSelector=metadata.name%3Dweb"  # A list by that name has more in its query.
        ingress.fault_for = lambda request: "500" if request.path.endswith(confirmation) else None
        job = waiting(product, "web", "--stable-for=2s", f"--server={ingress.url}", said="did not confirm")
        until(lambda: any("/deployments" in stream.request.path for stream in ingress.streams), "watch")
        ingress.fail_streams("silence", "deployments")
        space.kubectl("rollout", "pause", "deployment/web")  # So that no other watch tells of the change.
        set_image(space, "2")
        ingress.fault_for = lambda _: None
        # On a slow machine the silence is noticed first.
        job.wait(lambda: "it has changed" in job.stdout() or "replaced" in job.stdout(), "word of the change")
        assert "succeeded" not in job.stdout()


@pytest.mark.parametrize("failing, target", [
    ("/pods?", "web"), ("/replicasets?", "web"), ("/deployments?", "web"), ("/", "web"),
    ("/jobs?", "-lapp=web"), ("/secrets?", "release/shop"), ("/secrets?", "release/empty"), ("/", "release/shop")])
def test_wait_tries_a_failed_first_list_again(space, product, failing, target):
    item = deployment("web", replicas=1)
    item["metadata"]["labels"] = {"app": "web"}
    space.helm("shop", [item])
    if target == "release/empty":
        space.helm("empty", [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}])
    with closing(Ingress(space.client)) as ingress:
        ingress.fault_for = lambda request: "500" if failing in request.path else None
        job = product.start("wait", target, "--stable-for=0", f"--server={ingress.url}")
        job.wait(lambda: "Not known (stale)" in job.stderr(), "word of the failure")
        ingress.fault_for = lambda _: None
        assert job.exit_status() == 0


def test_wait_finds_its_workload_late_in_a_list_that_had_failed(space, product):
    """More Deployments come before it than are reconciled at once."""
    space.apply(deployment("web", replicas=0))
    space.settle("web")
    for index in range(110):
        item = deployment(f"api-{index}", replicas=0)
        item["spec"]["paused"] = True  # The controller then makes no ReplicaSet.
        space.client.call("POST", f"{space.apps}/deployments", item)
    with closing(Ingress(space.client)) as ingress:
        ingress.fault_for = lambda request: "500" if "/deployments?" in request.path else None
        job = product.start("wait", "web", "--stable-for=0", f"--server={ingress.url}")
        job.wait(lambda: "Not known (stale)" in job.stderr(), "word of the failure")
        ingress.fault_for = lambda _: None
        assert job.exit_status() == 0


def test_a_refusal_that_follows_a_failure_is_no_absence(space, product):
    with closing(Ingress(space.client)) as ingress:
        ingress.fault_for = lambda _: "500"
        job = product.start("wait", "web", f"--server={ingress.url}")
        job.wait(lambda: "Not known (stale)" in job.stderr(), "word of the failure")
        ingress.fault_for = lambda _: "403"
        assert job.exit_status() == 3


@pytest.mark.parametrize("failing", ["/pods?", "/deployments?", "/"])
def test_a_first_list_that_fails_until_the_timeout_gives_no_verdict(space, product, failing):
    space.apply(deployment("web", replicas=0))
    with closing(Ingress(space.client)) as ingress:
        ingress.fault_for = lambda request: "500" if failing in request.path else None
        done = product.run("wait", "web", "--stable-for=0", "--timeout=3s", f"--server={ingress.url}", expect=3)
    assert "HTTP 500" in done.stderr.partition("rollscope: ")[2]


@pytest.mark.parametrize("fault", ["401", "login", "redirect"])
def test_wait_does_not_wait_for_a_refusal_to_pass(space, product, fault):
    with closing(Ingress(space.client)) as ingress:
        ingress.fault_for = lambda _: fault
        product.run("wait", "web", "--grace=1h", "--timeout=1h", f"--server={ingress.url}", expect=3)


def test_a_statefulset_is_done_at_its_partition(space, product):
    item = {**deployment("web"), "kind": "StatefulSet"}
    item["spec"]["updateStrategy"] = {"rollingUpdate": {"partition": 1}}
    space.apply(item)
    product.run("wait", "sts/web", "--stable-for=0")
    space.kubectl("set", "image", "sts/web", "app=registry.test/web:2")
    assert "Partition 1 holds 1 pod back" in product.run("wait", "sts/web", "--stable-for=0").stdout
