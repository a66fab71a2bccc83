"""A loopback HTTP/1.1 reverse proxy in front of the lab's API server, to misbehave in ways that it cannot."""

from __future__ import annotations

import http.client
import http.server
import json
import re
import select
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from pathlib import Path

from lab.cluster import Client, until

# Other tests install some of these for a while, which the ingress hides.
NOT_INSTALLED = r"/(httproutes|analysisruns|applications|kustomizations|helmreleases)\?"


def status(code: int) -> dict[str, object]:
    return {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": f"injected {code}"}


REFUSALS: dict[str, tuple[int, dict[str, str], str]] = {
    "401": (401, {}, json.dumps(status(401))),
    "403": (403, {}, json.dumps(status(403))),
    "410": (410, {}, json.dumps(status(410))),
    "429": (429, {"Retry-After": "1"}, json.dumps(status(429))),
    "500": (500, {}, json.dumps(status(500))),
    "html": (502, {"Content-Type": "text/html"}, "<html><h1>502 Bad Gateway</h1></html>"),
    "login": (200, {"Content-Type": "text/html"}, "<html>Please sign in</html>"),
    "redirect": (307, {"Location": "/elsewhere"}, ""),
}
REQUEST_FAULTS = ("410", "429", "500", "html", "login", "cut")
STREAM_FAULTS = ("410", "500", "cut", "reset", "silence")


@dataclass
class Request:
    path: str
    headers: Message
    server_name: str | None
    certificate: str | None  # The common name of the client's.

    @property
    def is_watch(self) -> bool:
        return "watch=true" in self.path


class Stream:
    """A watch, from the moment that it is asked for."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.upstream: socket.socket | None = None  # Once it is open.
        self.fault: str | None = None

    def fail(self, fault: str) -> None:
        """Ends it in one of the STREAM_FAULTS. A WebSocket is simply cut."""
        self.fault = fault
        if self.upstream:
            with suppress(OSError):
                socket.socket.shutdown(self.upstream, socket.SHUT_RDWR)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Ingress

    def log_message(self, *_: object) -> None:
        pass

    def handle(self) -> None:
        with suppress(OSError, http.client.HTTPException):
            super().handle()

    def do_GET(self) -> None:
        subject = dict(part[0] for part in (self.connection.getpeercert() or {}).get("subject", ()))
        request = Request(self.path, self.headers, getattr(self.connection, "asked_for", None),
                          subject.get("commonName"))
        self.server.requests.append(request)
        with self.server.listing(Stream(request)) as stream:
            self._answer(stream)

    def _answer(self, stream: Stream) -> None:
        fault = self.server.fault_for(stream.request)
        if fault in REFUSALS:
            self._refuse(*REFUSALS[fault])
        elif not self.path.startswith(self.server.prefix + "/") or (re.search(NOT_INSTALLED, self.path) and not fault):
            self._refuse(404, {}, "")
        else:
            with closing(self.server.connect("Authorization" in self.headers)) as upstream:
                self._pass_on(upstream)
                link = upstream.sock
                if "Upgrade" in self.headers:
                    self._tunnel(stream, link)
                else:
                    self._forward(stream, link, upstream.getresponse(), fault)

    def _refuse(self, code: int, headers: dict[str, str], body: str) -> None:
        self.send_response(code)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def _pass_on(self, upstream: http.client.HTTPSConnection) -> None:
        upstream.putrequest("GET", self.path[len(self.server.prefix):], skip_accept_encoding=True)
        for name, value in self.headers.items():
            if name.lower() not in ("host", "accept-encoding"):
                upstream.putheader(name, value)
        upstream.endheaders()

    def _tunnel(self, stream: Stream, upstream: socket.socket) -> None:
        self.close_connection = True
        other = {self.connection: upstream, upstream: self.connection}
        for end in other:
            end.setblocking(False)
        stream.upstream = upstream
        while not stream.fault:
            for end in select.select(list(other), [], [])[0]:
                with suppress(ssl.SSLWantReadError):
                    if not (data := end.recv(65536)):
                        return
                    other[end].sendall(data)

    def _chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _forward(self, stream: Stream, upstream: socket.socket, reply: http.client.HTTPResponse,
                 fault: str | None) -> None:
        request = stream.request
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if request.is_watch and reply.status == 200 and not fault:
            stream.upstream = upstream
            self._relay_events(stream, reply)
        elif fault:
            body = b'{"type":"ADDED","object":{}}' if request.is_watch else reply.read()
            self._chunk(body[:len(body) // 2])
            self.close_connection = True
        else:
            self._chunk(self.server.rewrite(request, reply.read()))
            self._chunk(b"")

    def _relay_events(self, stream: Stream, reply: http.client.HTTPResponse) -> None:
        with suppress(OSError, http.client.HTTPException):
            while not stream.fault and (line := reply.readline()).endswith(b"\n") and not stream.fault:
                self._chunk(line)
        stream.upstream = None
        self.close_connection = bool(stream.fault)
        if stream.fault == "silence":
            self.rfile.read()
        elif stream.fault == "cut":
            self._chunk(b'{"type":"MODIFIED","object":{"metadata":{"na')
        elif stream.fault != "reset":
            if stream.fault:
                self._chunk(json.dumps({"type": "ERROR", "object": status(int(stream.fault))}).encode() + b"\n")
            self._chunk(b"")


class Ingress(http.server.ThreadingHTTPServer):
    """Shows the API server's own certificate. A request with no Authorization goes on as the administrator's."""

    request_queue_size = 128

    def __init__(self, client: Client, *, prefix: str = "", host: str = "127.0.0.1",
                 client_authority: Path | None = None) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), Handler)
        self.prefix, self._upstream_port = prefix, client.port
        self.url = f"https://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}{prefix}"
        self.requests: list[Request] = []
        self._under_way: list[Stream] = []
        self.fault_for: Callable[[Request], str | None] = lambda _: None
        self.rewrite: Callable[[Request, bytes], bytes] = lambda _, body: body

        self._anonymous, self._admin = (ssl.create_default_context(cafile=client.home / "ca.crt") for _ in range(2))
        self._admin.load_cert_chain(client.home / "admin.crt", client.home / "admin.key")
        self.tls = tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(client.home / "server.crt", client.home / "server.key")
        tls.sni_callback = lambda link, name, _: setattr(link, "asked_for", name)
        if client_authority:
            tls.verify_mode = ssl.CERT_REQUIRED
            tls.load_verify_locations(client_authority)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_bind(self) -> None:
        """Without the base class's lookup of its own name."""
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def connect(self, has_credentials: bool) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self._upstream_port,
                                           context=self._anonymous if has_credentials else self._admin)

    @contextmanager
    def listing(self, stream: Stream) -> Iterator[Stream]:
        self._under_way.append(stream)
        try:
            yield stream
        finally:
            self._under_way.remove(stream)

    @property
    def streams(self) -> list[Stream]:
        """The watches that are open."""
        return [stream for stream in list(self._under_way) if stream.upstream]

    def await_watches(self, viewers: int = 1) -> None:
        """A viewer is synced once it has listed, which is before its watches are open."""
        lists = {request.path.partition("?")[0] for request in self.requests
                 if re.search(r"\?resourceVersion=0$|/events\?", request.path)
                 and not re.search(NOT_INSTALLED, request.path)}
        until(lambda: len(self.streams) >= viewers * len(lists), "watch for each list")

    def fail_streams(self, fault: str, resource: str = "") -> None:
        """Also fails the watches that `fault_for` has let through, and that the server has yet to answer."""
        for stream in list(self._under_way):
            if stream.request.is_watch and f"/{resource}" in stream.request.path:
                stream.fail(fault)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        self.fail_streams("reset")
