"""Set-ups that work for kubectl work for rollscope, over both transports."""

import base64
import re
import socket
from contextlib import closing
from pathlib import Path

import pytest

from lab.ingress import Ingress
from lab.kubeconfig import administrator, encoded, identity, issue, kubectl_works, openssl, token, use
from lab.product import Background
from lab.relay import Relay
from lab.workloads import deployment

TRANSPORTS = ("--transport=http", "--transport=websocket")


@pytest.fixture(autouse=True)
def web(space):
    space.client.call("POST", f"{space.apps}/deployments", deployment("web", replicas=0))


def assert_lists(product, *flags):
    assert kubectl_works(product, *flags)
    assert [row["name"] for row in product.status(*flags)["workloads"]] == ["web"]


def assert_watches(product, space, *flags, transports=TRANSPORTS):
    assert kubectl_works(product, *flags)
    viewers = [product.following(transport, *flags) for transport in transports]
    space.kubectl("rollout", "pause", "deployment/web")
    for viewer in viewers:
        viewer.expect(type="pause", workload="web", certainty="seen")
        assert not [entry for entry in viewer() if entry["type"] == "gap"]


def assert_refused(product, words, *flags):
    assert not kubectl_works(product, *flags)
    said = product.run("status", *flags, expect=3).stderr
    assert words in said and said.count("rollscope:") == 1, said


def test_client_keys_work_in_every_usual_encoding(product, client):
    home = product.home
    issue(home, "rsa", client.home / "ca", key="rsa:2048")
    issue(home, "ec", client.home / "ca")
    issue(home, "ed", client.home / "ca", key="ed25519")
    openssl(home, "rsa -in rsa.key -traditional -out rsa.pkcs1")
    openssl(home, "ec -in ec.key -out ec.sec1")
    openssl(home, "ecparam -name prime256v1 -out parameters")
    (home / "ec.both").write_text((home / "parameters").read_text() + (home / "ec.sec1").read_text(), newline="\r\n")
    for key in ("rsa.key", "rsa.pkcs1", "ec.key", "ec.both", "ed.key"):
        use(product, client, {"client-certificate": key.split(".")[0] + ".crt", "client-key": key})
        assert_lists(product)

    openssl(home, "pkey -in ec.key -aes256 -passout pass:test -out ec.locked")
    assert_refused(product, "passphrase", "--client-certificate=ec.crt", "--client-key=ec.locked")
    assert_refused(product, "does not belong", "--client-key=rsa.key")


def test_a_chain_server_name_prefix_proxy_and_impersonation_work_together(product, space, client):
    home = product.home
    root, _ = issue(home, "root", None, authority=True)
    middle, _ = issue(home, "middle", home / "root", authority=True)
    leaf, key = issue(home, "leaf", home / "middle")
    token(space)
    viewer = f"system:serviceaccount:{space.name}:viewer"
    user = {"client-certificate-data": encoded(leaf, middle), "client-key-data": encoded(key), "as": viewer,
            "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"lab.test/why": ["test"]}}
    with closing(Ingress(client, prefix="/k8s/c-1", client_authority=root)) as ingress:
        proxy = Relay(ingress.server_address[1], http_proxy=True)
        use(product, client, user, server="https://elsewhere.test:8443/k8s/c-1/", tls_server_name="api.lab.test",
            proxy_url=f"http://127.0.0.1:{proxy.port}")
        assert_watches(product, space)
    assert any("Upgrade" in request.headers for request in ingress.requests)
    for request in ingress.requests:
        assert (request.server_name, request.certificate) == ("api.lab.test", "leaf")
        assert request.headers["Host"] == "elsewhere.test:8443"
        assert request.headers["Impersonate-User"] == viewer and request.headers["Impersonate-Uid"] == "7"
        assert request.headers.get_all("Impersonate-Group") == ["a", "b"]
        assert request.headers["Impersonate-Extra-lab.test%2Fwhy"] == "test"


def test_https_proxy_is_used_with_its_login(product, space, client):
    use(product, client, server="https://api.lab.test")
    proxy = Relay(client.port, http_proxy=True)
    product.env["https_proxy"] = f"me%5C1:p@s%20s%2541@127.0.0.1:{proxy.port}"
    assert_watches(product, space)
    for connect in filter(None, proxy.connects):
        assert connect.startswith(b"CONNECT api.lab.test:443 ") and base64.b64encode(b"me\\1:p@s s%41") in connect


def test_long_names_pass_a_proxy_that_answers_in_pieces(product, space, client):
    host, login = ".".join(["x" * 60] * 4), "me:" + "y" * 200
    with closing(Ingress(client, prefix="/" + "z" * 2100)) as ingress:
        proxy = Relay(ingress.server_address[1], http_proxy=True)
        proxy.connect_reply = [b"HTTP/1.1 2", b"00 Connection established\r\n", b"Via: lab\r\n\r", b"\n"]
        use(product, client, server=f"https://{host}:8443{ingress.prefix}", tls_server_name="api.lab.test",
            proxy_url=f"http://{login}@127.0.0.1:{proxy.port}")
        assert_watches(product, space, transports=TRANSPORTS[1:])
    assert any("Upgrade" in request.headers for request in ingress.requests)
    assert all(request.headers.get_all("Host") == [f"{host}:8443"] for request in ingress.requests)
    assert all(base64.b64encode(login.encode()) in connect for connect in filter(None, proxy.connects))


def test_websockets_load_no_plugin_and_take_one_descriptor_each(product):
    viewer = product.following("--transport=websocket", "-v", "-n", ",".join(f"n{i}" for i in range(12)))

    def watches():
        return len(re.findall(r"^200 for \S*watch=true", viewer.stderr(), re.MULTILINE))
    viewer.wait(lambda: watches() > 110, "more WebSockets than fit in one context")
    process = Path(f"/proc/{viewer.process.pid}")
    assert len(list((process / "fd").iterdir())) < viewer.stderr().count("(WebSocket)") + 30
    assert "evlib" not in (process / "maps").read_text()


def test_a_burst_of_large_objects_arrives_whole_over_a_websocket(product, space):
    viewer = product.following("--transport=websocket")
    for number in range(12):
        large = deployment(f"large{number}", replicas=0)
        large["spec"]["template"]["spec"]["containers"][0]["args"] = ["x" * 70001 * (1 + number % 5)]
        space.client.call("POST", f"{space.apps}/deployments", large)
    space.kubectl("rollout", "pause", "deployment/web")
    viewer.expect(type="pause", workload="web", certainty="seen")
    assert not [entry for entry in viewer() if entry["type"] == "gap"]


def test_a_lack_of_descriptors_is_not_blamed_on_the_network(product, client):
    """Over HTTP/1.1, as over WebSockets, each watch takes one."""
    with closing(Ingress(client)) as ingress:
        for flag in (f"--server={ingress.url}", "--transport=websocket"):
            command = product.command("timeline", "--follow", "-v", "-n", "a,b,c,d", flag)
            with Background(["prlimit", "--nofile=32", *command], product.env, product.home) as viewer:
                viewer.wait(lambda: "raise the limit of 32 with `ulimit -n`" in viewer.stderr(), "the true cause")
                assert not re.search(r"\bnetwork\b", viewer.stderr())


def test_loopback_ignores_proxy_variables(product, space, client):
    proxy = Relay(client.port, http_proxy=True)
    product.env.update(dict.fromkeys(("HTTPS_PROXY", "https_proxy", "http_proxy", "ALL_PROXY"),
                                     f"http://127.0.0.1:{proxy.port}"))
    assert_watches(product, space)
    assert proxy.accepted == 0


def test_a_socks5_proxy_carries_http_and_websockets_are_refused(product, space, client):
    proxy = Relay(client.port, socks=True)
    use(product, client, server="https://api.lab.test", proxy_url=f"socks5://127.0.0.1:{proxy.port}")
    assert_watches(product, space, transports=TRANSPORTS[:1])
    assert "SOCKS5" in product.run("status", "--transport=websocket", expect=3).stderr


def test_an_ipv6_server_is_verified_and_watched(product, space, client):
    try:
        ingress = Ingress(client, host="::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with closing(ingress):
        use(product, client, server=ingress.url)
        assert_refused(product, "certificate")
        assert_watches(product, space, "--tls-server-name=api.lab.test")


def test_only_the_configured_authorities_are_trusted(product, space, client):
    stranger, _ = issue(product.home, "stranger", None, authority=True)
    use(product, client, certificate_authority_data=None)
    assert_refused(product, "is not trusted")
    product.env["SSL_CERT_FILE"] = str(client.home / "ca.crt")
    assert_lists(product)
    assert_refused(product, "is not trusted", f"--certificate-authority={stranger}")
    assert_refused(product, "is not trusted", "--tls-server-name=other.lab.test")
    (damaged := product.home / "damaged").write_text("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
    use(product, client, certificate_authority_data=encoded(stranger, damaged, client.home / "ca.crt"))
    assert_lists(product)
    use(product, client, certificate_authority_data=encoded(stranger))
    assert_watches(product, space, "--insecure-skip-tls-verify")


def test_a_websocket_checks_the_certificate_itself(product, client):
    """libcurl is shown a good certificate, and the WebSocket a bad one."""
    with closing(Ingress(client)) as ingress:
        use(product, client, server=ingress.url)
        viewer = product.following("--transport=websocket", "-v")
        ingress.await_watches()
        ingress.tls.load_cert_chain(*issue(product.home, "impostor", client.home / "ca"))
        upgrades = sum("Upgrade" in request.headers for request in ingress.requests)
        ingress.fail_streams("reset")
        refusal = re.compile("WebSocket failed: (connect SSL|server's cert)")  # In libwebsockets 4.1 and 4.3.
        viewer.wait(lambda: refusal.search(viewer.stderr()), "failed handshake")
        assert sum("Upgrade" in request.headers for request in ingress.requests) == upgrades


def test_a_proxy_that_opens_no_websocket_is_named(product, client):
    with closing(Ingress(client)) as ingress:
        ingress.fault_for = lambda request: "login" if request.is_watch else None
        viewer = product.start("timeline", "--follow", "-v", "--transport=websocket", f"--server={ingress.url}")
        viewer.wait(lambda: "WebSocket (HTTP 200); try --transport=http" in viewer.stderr(), "advice")


def test_each_way_of_failing_has_its_message(product, client):
    with closing(socket.socket()) as deaf:
        deaf.bind(("127.0.0.1", 0))
        use(product, client, server=f"https://127.0.0.1:{deaf.getsockname()[1]}")
        assert_refused(product, "Connection refused")
    use(product, client, {"token": "expired"})
    assert_refused(product, "log in")
    use(product, client, identity(*issue(product.home, "stranger", None)))
    assert_refused(product, "")
    del product.env["KUBECONFIG"]
    assert "no kubeconfig" in product.run("status", expect=3).stderr


def test_credentials_follow_no_redirect_and_reach_no_log(product, space, client):
    secret = token(space)
    with closing(Ingress(client)) as ingress:
        proxy = Relay(ingress.server_address[1], http_proxy=True)
        use(product, client, {"token": secret, **administrator(client)}, server="https://me:hunter2@api.lab.test",
            proxy_url=f"http://me:x@hunter2@127.0.0.1:{proxy.port}")
        ingress.fault_for = lambda request: "redirect" if request.is_watch else None
        viewers = [product.start("timeline", "--follow", "-v", transport) for transport in TRANSPORTS]
        for viewer in viewers:
            viewer.wait(lambda: "answered with a redirect" in viewer.stderr(), "refused redirect")
            assert "GET https://api.lab.test/" in viewer.stderr()
            assert "hunter2" not in viewer.stderr() and secret.split(".")[2] not in viewer.stderr()
    assert not [request for request in ingress.requests if "elsewhere" in request.path]
