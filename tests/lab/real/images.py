"""Container images made from a static BusyBox, and pushed to a registry on loopback.

    pause      the sandbox                     web:1, web:2  a shell, and httpd serving /www on 8080
    web:arm    its program is for another CPU  web:latest    as web:1
"""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import subprocess
import tarfile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from lab.cluster import Json

OCI = "application/vnd.oci.image"
PAUSE = ["sh", "-c", "trap 'exit 0' TERM; sleep 2147483647 & wait"]
SERVER = b"#!/bin/sh\ntrap 'exit 0' TERM\necho listening on 8080\nhttpd -f -p 8080 -h /www &\nwait\n"
ARM64 = b"\xb7\x00"  # An ELF header's e_machine, which is at offset 18.


def digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def layer(files: dict[str, bytes], links: dict[str, str] | None = None) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, data in files.items():
            member = tarfile.TarInfo(path)
            member.mode, member.size = 0o755, len(data)
            archive.addfile(member, io.BytesIO(data))
        for path, target in (links or {}).items():
            member = tarfile.TarInfo(path)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return packed.getvalue()


def send(method: str, url: str, data: bytes, content_type: str = "application/octet-stream") -> str:
    """Returns the reply's Location."""
    request = Request(url, data, {"Content-Type": content_type}, method=method)
    with build_opener(ProxyHandler({})).open(request) as reply:
        return str(reply.headers["Location"])


def upload(repository: str, data: bytes, media_type: str) -> Json:
    place = send("POST", f"{repository}/blobs/uploads/", b"")
    send("PUT", f"{place}&digest={digest(data)}", data)
    return {"mediaType": media_type, "digest": digest(data), "size": len(data)}


def push(registry: str, image: str, layers: list[bytes], command: list[str]) -> None:
    name, _, tag = image.partition(":")
    repository = f"{registry}/v2/{name}"
    config = {"architecture": "amd64", "os": "linux", "config": {"Cmd": command, "Env": ["PATH=/bin"]},
              "rootfs": {"type": "layers", "diff_ids": [digest(data) for data in layers]}}
    manifest = {"schemaVersion": 2, "mediaType": f"{OCI}.manifest.v1+json",
                "config": upload(repository, json.dumps(config).encode(), f"{OCI}.config.v1+json"),
                "layers": [upload(repository, gzip.compress(data, 1, mtime=0), f"{OCI}.layer.v1.tar+gzip")
                           for data in layers]}
    send("PUT", f"{repository}/manifests/{tag}", json.dumps(manifest).encode(), f"{OCI}.manifest.v1+json")


def publish(registry: str, busybox: Path) -> None:
    program = busybox.read_bytes()
    applets = subprocess.run([busybox, "--list"], check=True, capture_output=True, text=True).stdout.split()
    base = layer({"bin/busybox": program}, {f"bin/{name}": "busybox" for name in applets if name != "busybox"})
    push(registry, "pause:1", [base], PAUSE)
    for tag in ("1", "2", "latest"):
        push(registry, f"web:{tag}", [base, layer({"bin/server": SERVER, "www/index.html": tag.encode()})], ["server"])
    push(registry, "web:arm", [base, layer({"bin/server": program[:18] + ARM64 + program[20:]})], ["server"])
