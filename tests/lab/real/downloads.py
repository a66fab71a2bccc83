"""Fetches the guest's kernel and programs. They are only unpacked here, and run only in the guest."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import tools

FILES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rollscope-dev/guest").absolute()
BUSYBOX = FILES / "bin/busybox"
PACKAGES = "containerd runc containernetworking-plugins busybox-static docker-registry libc6 libseccomp2"
FIRST_INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t devtmpfs dev /dev
modprobe -a virtio_pci virtio_blk virtio_net overlay bridge veth
mount -t ext4 /dev/vda /disk
exec switch_root /disk /init
"""


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """mke2fs and depmod are in sbin, which a user's PATH may lack."""
    env = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def fetch_kubelet(scratch: Path) -> Path:
    """tools.fetch() would run it to learn its version."""
    kubelet = tools.kubernetes("kubelet", package="node")
    try:
        return tools.from_conda(kubelet, scratch)
    except tools.Unavailable:
        return tools.from_release(kubelet, scratch)


def make_initrd(root: Path, early: Path) -> None:
    shutil.move(root / "lib/modules", early / "lib/modules")
    run("depmod", "-b", early, *os.listdir(early / "lib/modules"))
    copy(root / "bin/busybox", early / "bin/busybox")
    write(early / "init", FIRST_INIT)
    run("mkdir", "dev", "disk", cwd=early)
    run("sh", "-c", 'find . | bin/busybox cpio -o -H newc >"$0"', root / "boot/initrd", cwd=early)


def fetch_guest() -> None:
    if FILES.exists():
        return
    if (tools.SYSTEM, tools.MACHINE) != ("linux", "amd64") or not shutil.which("apt-cache"):
        raise tools.Unavailable("the guest is made of Debian's amd64 packages: run this on Debian, on amd64")
    tools.say(f"Fetching the guest's kernel and programs into {FILES}")
    kernel = re.findall(r"Depends: (linux-image\S+)", run("apt-cache", "depends", "linux-image-cloud-amd64"))
    FILES.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FILES.parent) as folder:
        scratch = Path(folder)
        root = tools.unpack(" ".join([PACKAGES, *kernel]), scratch)
        # Debian's releases differ in which files are under /usr.
        for name in ("bin", "sbin", "lib"):
            shutil.copytree(root / "usr" / name, root / name, symlinks=True, dirs_exist_ok=True)
        shutil.rmtree(root / "usr")
        copy(fetch_kubelet(scratch), root / "bin/kubelet")
        make_initrd(root, scratch / "early")
        root.rename(FILES)
