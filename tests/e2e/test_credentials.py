"""Credentials that expire and rotate, and the plugins that supply them."""

import base64
import os
import signal
from contextlib import closing

import pytest

from lab.cluster import until
from lab.ingress import Ingress
from lab.kubeconfig import Plugin, issue, kubectl_works, token, use
from lab.workloads import deployment

EXEC_BETA = "client.authentication.k8s.io/v1beta1"


@pytest.fixture
def ingress(space):
    space.client.call("POST", f"{space.apps}/deployments", deployment("web", replicas=0))
    with closing(Ingress(space.client)) as server:
        yield server


def revoke(ingress, old):
    ingress.fault_for = lambda request: "401" if old in request.headers["Authorization"] else None
    ingress.fail_streams("reset")


def assert_still_follows(viewer, space):
    space.kubectl("rollout", "pause", "deployment/web")
    viewer.expect(type="pause", workload="web")


def oidc(id_token):
    return {"auth-provider": {"name": "oidc", "config": {
        "idp-issuer-url": "https://login.lab.test", "client-id": "lab", "id-token": id_token}}}


@pytest.mark.parametrize("kept_in", ["file", "oidc", "kubeconfig"])
def test_a_rotated_token_is_picked_up(product, space, ingress, kept_in):
    def store(value):
        (product.home / "token").write_text(value + "\n")
        users = {"file": {"tokenFile": "token"}, "oidc": oidc(value), "kubeconfig": {"token": value}}
        use(product, space.client, users[kept_in], server=ingress.url)

    store(old := token(space))
    assert kubectl_works(product)
    viewer = product.following()
    store(token(space, "successor"))
    revoke(ingress, old)
    assert_still_follows(viewer, space)


def test_a_later_login_may_keep_its_token_in_another_file(product, space, ingress):
    (product.home / "first").write_text(old := token(space))
    use(product, space.client, {"tokenFile": "first"}, server=ingress.url)
    viewer = product.following()
    (product.home / "second").write_text(token(space, "successor"))
    use(product, space.client, {"tokenFile": "second"}, server=ingress.url)
    revoke(ingress, old)
    assert_still_follows(viewer, space)


@pytest.mark.parametrize("version", ["client.authentication.k8s.io/v1", EXEC_BETA])
def test_a_plugin_is_told_what_kubectl_tells_it(product, space, version):
    plugin = Plugin(product, {"token": token(space)}, '[ "$1|$2|$COLOUR" = "a b|*|red" ] || exit 9', version,
                    args=["a b", "*"], env=[{"name": "COLOUR", "value": "red"}], provideClusterInfo=True)
    product.env["COLOUR"] = "blue"
    use(product, space.client, plugin.user, tls_server_name="api.lab.test", disable_compression=True,
        extensions=[{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "x", "n": [1, True]}}])
    assert kubectl_works(product)
    product.status()
    theirs, ours = plugin.runs()
    assert ours == theirs and base64.b64decode(ours["spec"]["cluster"]["certificate-authority-data"])


def test_a_plugin_that_kuberc_forbids_is_not_run(product, space):
    plugin = Plugin(product, {"token": token(space)})
    use(product, space.client, plugin.user)
    (product.home / ".kube").mkdir()
    (product.home / ".kube/kuberc").write_text(
        "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ncredentialPluginPolicy: DenyAll\n")
    assert "kuberc: credentialPluginPolicy is DenyAll" in product.run("status", expect=3).stderr
    product.env["KUBERC"] = "off"
    product.status()
    assert len(plugin.runs()) == 1


def test_many_401s_run_the_plugin_once(product, space, ingress):
    plugin = Plugin(product, {"token": (old := token(space))})
    use(product, space.client, plugin.user, server=ingress.url)
    viewer = product.following()
    assert len(plugin.runs()) == 1
    plugin.grant({"token": token(space, "successor")})
    revoke(ingress, old)
    assert_still_follows(viewer, space)
    assert len(plugin.runs()) == 2


def test_a_token_that_is_always_refused_is_not_asked_for_again_and_again(product, client):
    plugin = Plugin(product, {"token": "wrong"})
    use(product, client, plugin.user)
    assert "401" in product.run("status", expect=3).stderr
    assert len(plugin.runs()) == 2


def test_expiry_brings_a_new_certificate_and_new_connections(product, space):
    def grant(name, **fields):
        certificate, key = issue(product.home, name, space.client.home / "ca")
        return {"clientCertificateData": certificate.read_text(), "clientKeyData": key.read_text(), **fields}

    with closing(Ingress(space.client, client_authority=space.client.home / "ca.crt")) as ingress:
        plugin = Plugin(product, grant("first", expirationTimestamp="SOON"),
                        'exec sed "s/\\"SOON/\\"$(date -u -d +3seconds +%FT%TZ)/" grant')
        use(product, space.client, plugin.user, server=ingress.url)
        viewer = product.following("--transport=websocket")
        watches = len(ingress.streams)
        plugin.grant(grant("second"))

        def all_renewed():
            """One watch's fault causes the request that finds the expiry; the rest must follow unasked."""
            if ingress.requests[-1].certificate == "first":
                ingress.fail_streams("reset", "events")
            latest = {request.path.split("?")[0]: request for request in ingress.requests if request.is_watch}
            return len(latest) >= watches and {request.certificate for request in latest.values()} == {"second"}
        viewer.wait(all_renewed, "watches with the new certificate")


def test_a_plugin_may_leave_out_the_kind(product, space):
    use(product, space.client, Plugin(product, {"token": token(space)}, "exec sed s/kind/other/ grant").user)
    assert kubectl_works(product)
    product.status()


def test_a_bad_plugin_is_reported(product, client):
    cases = [("echo 'run aws sso login' >&2; exit 7", "exit code 7: run aws sso login"),
             ("echo 'Welcome, hunter2'; exit", "other than an ExecCredential"),
             ("sed s/v1/v1beta1/ grant; exit", "another apiVersion"),
             ("sed s/token/other/ grant; exit", "neither a token nor"),
             ("exec yes", "limit of 1 MiB")]
    for script, words in cases:
        use(product, client, Plugin(product, {"token": "hunter2"}, script).user)
        said = product.run("status", expect=3).stderr
        assert words in said and "hunter2" not in said, said

    use(product, client, Plugin(product, {}, command="no-such-login", installHint="brew it\x1b[2J").user)
    said = product.run("status", expect=3).stderr
    assert "was not found; brew it" in said and "\x1b" not in said
    use(product, client, Plugin(product, {}, interactiveMode="Always").user)
    assert "needs a terminal" in product.run("status", expect=3).stderr


def test_a_plugin_that_hangs_ends_with_the_command(product, client):
    use(product, client, Plugin(product, {}, "echo $$ >pid.new; mv pid.new pid; exec sleep 600").user)
    job = product.start("status")
    pid = int(until((product.home / "pid").read_text, "running plugin"))
    job.wait(lambda: "still waiting for the credential plugin" in job.stderr(), "word of the wait")
    job.process.send_signal(signal.SIGTERM)
    job.exit_status()

    def gone():
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().split()[2] == "Z"
    until(lambda: not os.path.exists(f"/proc/{pid}") or gone(), "end of the plugin")


def test_a_plugin_that_prompts_gets_the_terminal_and_gives_it_back(product, space, ingress):
    plugin = Plugin(product, {"token": (old := token(space))},
                    'printf "Code $(wc -l <runs): " >&2; read code; [ "$code" = 1234 ] || exit 1',
                    interactiveMode="IfAvailable")
    use(product, space.client, plugin.user, server=ingress.url)
    screen = product.dashboard()
    screen.expect("Code 1:")
    screen.press("1", "2", "3", "4", "Enter")
    screen.expect("web")
    assert plugin.runs()[0]["spec"]["interactive"]

    plugin.grant({"token": token(space, "successor")})
    revoke(ingress, old)
    screen.expect("Code 2:")
    screen.press("C-c")
    screen.expect("stale")
    screen.expect("Code 3:")
    screen.press("1", "2", "3", "4", "Enter")
    screen.expect("live")
    screen.press("q")
    assert screen.exit_status() == 0
