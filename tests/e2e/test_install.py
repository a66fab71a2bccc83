"""make install, and the program as a kubectl plugin."""

import os
import subprocess

import pytest

from lab.cluster import ROOT, tool
from lab.incidents import healthy


def make(target, root):
    subprocess.run(["make", "-C", ROOT / "build/check", target, f"DESTDIR={root}", "prefix=/usr"], check=True)
    return sorted(str(path.relative_to(root / "usr")) for path in root.rglob("*") if not path.is_dir())


@pytest.fixture
def kubectl(product, tmp_path):
    make("install", tmp_path)
    product.env["PATH"] = f"{tmp_path}/usr/bin:{os.defpath}"
    product.program = tool("kubectl")
    return product


def test_uninstall_removes_all_that_install_adds(tmp_path):
    assert make("install", tmp_path) == [
        "bin/kubectl-rollscope", "bin/kubectl_complete-rollscope", "bin/rollscope",
        "share/bash-completion/completions/rollscope.bash", "share/fish/vendor_completions.d/rollscope.fish",
        "share/man/man1/rollscope.1", "share/zsh/site-functions/_rollscope"]
    assert make("uninstall", tmp_path) == []


def test_kubectl_runs_and_completes_the_plugin(space, kubectl):
    healthy(space)
    assert "healthy" in kubectl.run("rollscope", "status").stdout
    assert kubectl.run("__complete", "rollscope", "-n", space.name, "rollb").stdout.split() == ["rollback", ":4"]
