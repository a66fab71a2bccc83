"""The static binary, alone in a root folder, as a user who is not root.

Only `./dev test-static` runs this file, because building the binary's libraries takes long.
ROLLSCOPE_TEST_EMULATOR names a static qemu-user, for a binary of another processor.
"""

import os
import re
import shutil
import socket
import socketserver
import struct
import threading
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from lab.cluster import until
from lab.incidents import healthy, set_image
from lab.kubeconfig import use
from lab.product import PROGRAM

USER = 65532
EMULATOR = os.environ.get("ROLLSCOPE_TEST_EMULATOR")
TRANSPORTS = ("--transport=http", "--transport=websocket")


class Root:
    """Holds the binary and a home folder with a kubeconfig: no /dev, /etc, /proc, /tmp or /usr."""

    def __init__(self, product, client, path):
        self.product, self._client, self.path = product, client, path
        path.chmod(0o755)
        (path / "home").mkdir()
        if os.geteuid() == 0:
            os.chown(path / "home", USER, USER)
            enter = [shutil.which("chroot"), f"--userspec={USER}:{USER}", "--groups=", str(path)]
        else:
            enter = ["unshare", f"--map-user={USER}", f"--root={path}"]
        inside = [f"/{Path(shutil.copy(program, path)).name}" for program in (EMULATOR, PROGRAM) if program]
        outside = product.command
        product.command = lambda *args: [*enter, *inside, *outside(*args)[1:]]
        product.env["XDG_CONFIG_HOME"] = "/home/config"
        self.connect()

    def write(self, name, content):
        file = self.path / name.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)

    def connect(self, **cluster):
        use(self.product, self._client, **cluster)
        self.write("/home/kubeconfig", Path(self.product.env["KUBECONFIG"]).read_text())
        self.product.env["KUBECONFIG"] = "/home/kubeconfig"

    def lists(self):
        return [row["name"] for row in self.product.status()["workloads"]] == ["web"]


@pytest.fixture(autouse=True)
def root(product, space, tmp_path):
    healthy(space)
    return Root(product, space.client, tmp_path)


@pytest.mark.parametrize("term", ["xterm", "xterm-256color", "screen", "screen-256color", "tmux", "tmux-256color"])
def test_the_dashboard_has_utf8_colours_and_keys(product, term):
    product.env.update(TERM=term, LANG="en_GB.UTF-8")
    screen = product.dashboard("--theme=dark")
    screen.expect("● live")
    screen.expect("healthy")
    colour = rb"\x1b\[38;5;" if "256" in term else rb"\x1b\[3[0-7]m"
    until(lambda: re.search(colour, screen.written()), "the terminal's own kind of colour")
    screen.press("?")
    screen.expect("Help for rollscope")
    screen.press("Escape")
    screen.expect_gone("Help for rollscope")
    screen.press("q")
    assert screen.exit_status() == 0


def test_true_colour(product):
    product.env.update(TERM="xterm-256color", COLORTERM="truecolor")
    screen = product.dashboard("--theme=dark")
    until(lambda: re.search(rb"\x1b\[38[:;]2[:;]", screen.written()), "a colour of 24 bits")


@pytest.mark.parametrize("locale, utf8", [("", True), ("C", False), ("de_DE.ISO-8859-1", False), ("de_DE.utf8", True)])
def test_only_a_locale_that_says_so_turns_utf8_off(product, locale, utf8):
    product.env["LANG"] = locale
    screen = product.dashboard()
    screen.expect("healthy")
    until(lambda: b"healthy" in screen.written(), "the output")
    assert screen.written().isascii() != utf8


def test_it_streams_logs(product):
    screen = product.dashboard()
    screen.expect("healthy")
    screen.press("l")
    screen.expect("app listening")


def test_it_records_and_replays(product, space):
    viewer = product.following("--record", "/home/night.rollscope")
    set_image(space, "2")
    viewer.expect(type="rollout", certainty="seen")
    viewer.close()
    assert "registry.test/web:2" in product.run("report", "web", "--from", "/home/night.rollscope").stdout
    product.dashboard("replay", "/home/night.rollscope").expect("REPLAY")
    product.dashboard("demo").expect("REPLAY")


@pytest.mark.parametrize("bundle", ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"])
def test_it_verifies_tls_with_the_systems_authorities(root, product, client, space, bundle):
    root.connect(certificate_authority_data=None)
    assert "is not trusted" in product.run("status", expect=3).stderr
    root.write(bundle, (client.home / "ca.crt").read_text())
    assert root.lists()
    assert "is not trusted" in product.run("status", "--tls-server-name=other.lab.test", expect=3).stderr


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_each_transport_watches_by_name_with_the_systems_authorities(root, product, client, space, transport):
    root.write("/etc/pki/tls/certs/ca-bundle.crt", (client.home / "ca.crt").read_text())
    if "websocket" in transport:
        root.write("/dev/urandom", os.urandom(4096))  # libwebsockets does not start without it.
    root.write("/etc/hosts", "127.0.0.1 api.lab.test\n")
    root.connect(server=f"https://api.lab.test:{client.port}", certificate_authority_data=None)
    viewer = product.following(transport)
    space.kubectl("rollout", "pause", "deployment/web")
    viewer.expect(type="pause", certainty="seen")
    assert not [entry for entry in viewer() if entry["type"] == "gap"]


class Loopback(socketserver.BaseRequestHandler):
    """A name server that has one answer: 127.0.0.1."""

    def handle(self):
        query, link = self.request
        wants_ipv4 = query[-4:-2] == b"\0\1"
        answer = struct.pack("!HHHIH4s", 0xC00C, 1, 1, 60, 4, socket.inet_aton("127.0.0.1"))
        header = query[:2] + struct.pack("!5H", 0x8180, 1, wants_ipv4, 0, 0)
        link.sendto(header + query[12:] + answer * wants_ipv4, self.client_address)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may listen on port 53")
def test_it_asks_the_name_server(root, client):
    address = f"127.53.{os.getpid() >> 7 & 255}.{os.getpid() % 128 + 1}"
    root.write("/etc/resolv.conf", f"nameserver {address}\n")
    root.connect(server=f"https://api.lab.test:{client.port}")
    with socketserver.UDPServer((address, 53), Loopback) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            assert root.lists()
        finally:
            server.shutdown()


def test_it_finds_the_time_zone(root, product):
    def end_of_demo():
        screen = product.dashboard("demo", size=(160, 40))
        screen.expect("REPLAY")
        screen.type(":seek 2100-01-01 00:00")
        screen.press("Enter")
        return datetime.fromisoformat(re.search(r"REPLAY +(\S+ \S+)", screen.expect("ended"))[1])

    utc, offset = end_of_demo(), timedelta(hours=5, minutes=45)
    zone = b"TZif" + bytes(16) + struct.pack("!6IiBB4s", 0, 0, 0, 0, 1, 4, offset.seconds, 0, 0, b"NPT")
    root.write("/usr/share/zoneinfo/Asia/Kathmandu", zone)
    product.env["TZ"] = "Asia/Kathmandu"
    assert end_of_demo() == utc + offset
    del product.env["TZ"]
    root.write("/etc/localtime", zone)
    assert end_of_demo() == utc + offset


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252"])
def test_it_reads_settings_in_other_encodings(root, product, encoding):
    root.write("/home/config/rollscope/settings.ini", "[general]\nthéme = dark\n".encode(encoding))
    assert "théme" in product.run("status", expect=3).stderr
