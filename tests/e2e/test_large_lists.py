"""Lists that arrive faster than they are parsed, in each framing of HTTP/1.1."""

import http.server
import json
import threading
from contextlib import closing

import pytest

from lab.product import Product

COUNT = 400
PADDING = "x" * 20000  # In a member that is skipped, so that the list is large and yet quick to load.


def listed(resource):
    items = [{"metadata": {"name": f"web-{n}", "namespace": "shop", "uid": f"{resource}-{n}"},
              "spec": {"replicas": 0}, "padding": PADDING}
             for n in range(COUNT if resource in ("deployments", "statefulsets") else 0)]
    return json.dumps({"metadata": {"resourceVersion": "1"}, "items": items}).encode()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = listed(self.path.partition("?")[0].rpartition("/")[2])
        header, value, body = {
            "length": ("Content-Length", len(body), body),
            "chunked": ("Transfer-Encoding", "chunked", b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)),
            "close": ("Connection", "close", body)}[self.server.framing]
        self.send_response(200)
        self.send_header(header, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64


@pytest.mark.parametrize("framing", ["length", "chunked", "close"])
def test_no_object_is_lost_while_reading_is_paused(framing, tmp_path):
    with Server(("127.0.0.1", 0), Handler) as server, closing(Product(tmp_path)) as product:
        server.framing = framing
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            result = product.run("status", "-A", "-o", "json", "--server", f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()
    assert len(json.loads(result.stdout)["workloads"]) == 2 * COUNT
