"""A real node: kubelet, containerd and runc in a QEMU guest, under software emulation.

Nothing of the node runs on the machine's own kernel. The guest reaches only the API server and two
registries, all on loopback. The node is called "localhost", so that the API server finds its
kubelet through a forwarded port.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab.cluster import Client, until
from lab.control_plane import ControlPlane, free_ports
from lab.real.downloads import BUSYBOX, FILES, copy, fetch_guest, run, write
from lab.real.images import publish
from lab.workloads import Namespace

NAME = "localhost"
START_SECONDS = 400
HOSTS = {"api.lab.test": "10.0.2.100", "registry.test": "10.0.2.101", "private.test": "10.0.2.102"}

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin GOGC=400
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t tmpfs run /run
mount --make-rshared /
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
containerd --config=/etc/containerd.toml --log-level=warn &
until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
kubelet --config=/etc/kubelet.json --kubeconfig=/etc/kubeconfig --hostname-override=localhost --node-ip=10.0.2.15 &
wait
"""
CONTAINERD = """version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.test/pause:1"
disable_apparmor = true
cni = { bin_dir = "/bin/cni", conf_dir = "/etc/cni" }
registry = { config_path = "/etc/registries" }
"""


def settings(home: Path, kubelet_port: int) -> dict[str, str]:
    """The guest's text files, by path."""
    network = {"type": "bridge", "bridge": "cni0", "isGateway": True,
               "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}
    return {
        "init": INIT, "etc/containerd.toml": CONTAINERD, "etc/passwd": "root:x:0:0::/:/bin/sh\n",
        "etc/resolv.conf": "", "etc/machine-id": "0" * 31 + "1\n",
        "etc/hosts": "".join(f"{address} {host}\n" for host, address in HOSTS.items()),
        "etc/kubeconfig": re.sub(r"127\.0\.0\.1:\d+", "api.lab.test:6443", (home / "kubeconfig").read_text()),
        "etc/cni/lab.conflist": json.dumps({"cniVersion": "0.4.0", "name": "lab", "plugins": [network]}),
        "etc/kubelet.json": json.dumps({
            "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "port": kubelet_port,
            "authentication": {"x509": {"clientCAFile": "ca.crt"}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"}, "cgroupDriver": "cgroupfs", "makeIPTablesUtilChains": False,
            "clusterDNS": ["10.244.0.1"]}),
        **{f"etc/registries/{host}/hosts.toml": f'server = "http://{host}:5000"\n[host."http://{host}:5000"]\n'
           for host in ("registry.test", "private.test")}}


def make_disk(home: Path, kubelet_port: int) -> None:
    root = home / "disk"
    for program in (FILES / "bin/kubelet", FILES / "bin/runc", BUSYBOX, *FILES.glob("bin/containerd*")):
        copy(program, root / "bin" / program.name)
    shutil.copytree(FILES / "lib/x86_64-linux-gnu", root / "lib/x86_64-linux-gnu", symlinks=True)
    copy(FILES / "lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", root / "lib64/ld-linux-x86-64.so.2")
    for plugin in ("bridge", "host-local", "loopback"):
        copy(FILES / "lib/cni" / plugin, root / "bin/cni" / plugin)
    for name in ("ca.crt", "admin.crt", "admin.key"):
        copy(home / name, root / "etc" / name)
    run("mkdir", "-p", "proc", "sys", "dev", "run", "tmp", "var/log", cwd=root)
    for path, text in settings(home, kubelet_port).items():
        write(root / path, text)
    run("mke2fs", "-q", "-t", "ext4", "-d", root, home / "disk.img", "4G")
    shutil.rmtree(root)


class RealCluster(ControlPlane):
    """The control plane with its default controllers and admission, two registries, and the guest."""

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        dropped = ("--disable-admission-plugins", "--kubelet-preferred-address-types", "--controllers")
        for name in ("apiserver", "controllers"):
            self._commands[name] = [word for word in self._commands[name] if not word.startswith(dropped)]
        self._commands["apiserver"] += ["--kubelet-client-certificate=admin.crt", "--kubelet-client-key=admin.key",
                                        "--kubelet-preferred-address-types=Hostname"]
        self._commands["controllers"] += ["--root-ca-file=ca.crt", "--service-account-private-key-file=accounts.key",
                                          f"--flex-volume-plugin-dir={home}/volume-plugins"]
        ports = free_ports()
        self.ports = {"api.lab.test": self.client.port, "registry.test": next(ports), "private.test": next(ports)}
        self._add_registry("registry.test")
        self._add_registry("private.test", auth={"htpasswd": {"realm": "lab", "path": str(home / "htpasswd")}})
        self._add_guest(next(ports))

    def _add_registry(self, host: str, **more: object) -> None:
        write(self.home / f"{host}.json", json.dumps({
            "version": "0.1", "log": {"level": "warn"}, "http": {"addr": f"127.0.0.1:{self.ports[host]}"},
            "storage": {"filesystem": {"rootdirectory": str(self.home / "registry")}}, **more}))
        self._commands[host] = [str(FILES / "bin/docker-registry"), "serve", f"{host}.json"]

    def _add_guest(self, kubelet_port: int) -> None:
        make_disk(self.home, kubelet_port)
        ways_out = "".join(f",guestfwd=tcp:{HOSTS[host]}:{6443 if host.startswith('api') else 5000}"
                           f"-cmd:{BUSYBOX} nc 127.0.0.1 {port}" for host, port in self.ports.items())
        self._commands["guest"] = [
            str(shutil.which("qemu-system-x86_64")), "-accel", "tcg,thread=multi", "-cpu", "Nehalem", "-smp", "2",
            "-m", "3G", "-nodefaults", "-display", "none", "-serial", "file:console.log", "-no-reboot",
            "-kernel", str(next(FILES.glob("boot/vmlinuz*"))), "-initrd", str(FILES / "boot/initrd"),
            "-append", "console=ttyS0 quiet mitigations=off tsc=reliable panic=-1",
            "-drive", "file=disk.img,format=raw,if=virtio,cache=unsafe",
            "-device", "virtio-net-pci,netdev=net,romfile=",
            "-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{kubelet_port}-:{kubelet_port}{ways_out}"]

    def guest_pid(self) -> int:
        return self._running["guest"].pid


def node_ready(client: Client) -> bool:
    node = client.get(f"/api/v1/nodes/{NAME}")
    return not node["spec"].get("taints") and any(
        (condition["type"], condition["status"]) == ("Ready", "True") for condition in node["status"]["conditions"])


def pull_images(client: Client) -> None:
    """The first pulls are slow, and slower still when every story asks for them at once."""
    space = Namespace(client, "first-pull")
    containers = [{"name": f"web-{tag}", "image": f"registry.test/web:{tag}", "command": ["true"]} for tag in "12"]
    pod = {"metadata": {"name": "pull"}, "spec": {"restartPolicy": "Never", "containers": containers}}
    until(lambda: client.call("POST", f"{space.core}/pods", pod), "service account")
    until(lambda: space.pods()[0]["status"]["phase"] == "Succeeded", "finished pod", START_SECONDS, every=1)
    space.close()


@contextmanager
def real_lab(home: Path) -> Iterator[Client]:
    """A whole cluster, whose files are in the new folder `home`."""
    fetch_guest()
    cluster = RealCluster(home)
    try:
        for name in ("etcd", "registry.test", "private.test", "apiserver", "controllers", "scheduler", "guest"):
            cluster.start(name)
        write(home / "guest.pid", str(cluster.guest_pid()))
        publish(f"http://127.0.0.1:{cluster.ports['registry.test']}", BUSYBOX)
        until(lambda: node_ready(cluster.client), f"ready node (see {home}/console.log)", START_SECONDS, every=1)
        pull_images(cluster.client)
        yield cluster.client
    finally:
        cluster.close()


@contextmanager
def real_lab_at(home: Path | None) -> Iterator[Client]:
    """The cluster already running in `home`, or else a throwaway one."""
    if home:
        yield Client(home.resolve())
        return
    with tempfile.TemporaryDirectory(prefix="rollscope-") as folder, real_lab(Path(folder, "lab")) as client:
        yield client


@contextmanager
def node_frozen(client: Client) -> Iterator[None]:
    guest = int((client.home / "guest.pid").read_text())
    os.kill(guest, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(guest, signal.SIGCONT)
