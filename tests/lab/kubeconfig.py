"""Kubeconfigs, certificates and credential plugins for the program under test."""

from __future__ import annotations

import base64
import json
import subprocess
from pathlib import Path

from lab.cluster import PATIENCE, Client, Json, tool
from lab.product import Product
from lab.workloads import READER, Namespace

EXEC_V1 = "client.authentication.k8s.io/v1"
WORKLOADS = [{"apiGroups": ["", "apps"], "resources": ["deployments", "replicasets", "pods"], "verbs": READER}]


def encoded(*paths: Path) -> str:
    return base64.b64encode(b"".join(path.read_bytes() for path in paths)).decode()


def identity(certificate: Path, key: Path) -> Json:
    return {"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)}


def administrator(client: Client) -> Json:
    return identity(client.home / "admin.crt", client.home / "admin.key")


def use(product: Product, client: Client, user: Json = None, **cluster: Json) -> None:
    """Points the product at `client`'s cluster. A keyword's _ stands for -, and None removes a field."""
    fields = {"server": f"https://127.0.0.1:{client.port}",
              "certificate-authority-data": encoded(client.home / "ca.crt"),
              **{key.replace("_", "-"): value for key, value in cluster.items()}}
    draft = product.home / "kubeconfig.new"
    draft.write_text(json.dumps({
        "apiVersion": "v1", "kind": "Config", "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
        "clusters": [{"name": "k", "cluster": fields}],
        "users": [{"name": "u", "user": user or administrator(client)}]}))
    product.env["KUBECONFIG"] = str(draft.replace(product.home / "kubeconfig"))


def token(space: Namespace, name: str = "viewer", rules: Json = WORKLOADS) -> str:
    return str(json.loads(Path(space.account(name, rules)).read_text())["users"][0]["user"]["token"])


def kubectl_works(product: Product, *flags: str) -> bool:
    """Whether kubectl can list Deployments with the product's set-up."""
    path = f"/apis/apps/v1/namespaces/{product.namespace}/deployments"
    return subprocess.run([tool("kubectl"), "get", "--raw", path, *flags], env=product.env, cwd=product.home,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE).returncode == 0


def openssl(folder: Path, words: str) -> None:
    subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True)


def issue(folder: Path, name: str, issuer: Path | None, *, authority: bool = False,
          key: str = "ec -pkeyopt ec_paramgen_curve:P-256") -> tuple[Path, Path]:
    """NAME.crt and NAME.key for an administrator. `issuer` is the path of such a pair, less the extension."""
    signer = f"-CA {issuer}.crt -CAkey {issuer}.key" if issuer else ""
    openssl(folder, f"req -x509 -newkey {key} -nodes -days 1 -subj /O=system:masters/CN={name} {signer} "
                    f"-addext basicConstraints=CA:{str(authority).upper()} -keyout {name}.key -out {name}.crt")
    return folder / f"{name}.crt", folder / f"{name}.key"


class Plugin:
    """An exec plugin in the product's home, which runs `script` and then prints what it was last told to."""

    def __init__(self, product: Product, status: Json, script: str = "", version: str = EXEC_V1,
                 **fields: Json) -> None:
        self._home, self._version = product.home, version
        self.user = {"exec": {"apiVersion": version, "command": "./login", "interactiveMode": "Never", **fields}}
        self.grant(status)
        (self._home / "runs").touch()
        (self._home / "login").write_text('#!/bin/sh\ncd "$HOME"\nprintf "%s\\n" "$KUBERNETES_EXEC_INFO" >>runs\n'
                                          f"{script}\ncat grant\n")
        (self._home / "login").chmod(0o755)

    def grant(self, status: Json) -> None:
        draft = self._home / "grant.new"
        draft.write_text(json.dumps({"apiVersion": self._version, "kind": "ExecCredential", "status": status}))
        draft.replace(self._home / "grant")

    def runs(self) -> list[Json]:
        """The ExecCredential that each run was given."""
        return [json.loads(line) for line in (self._home / "runs").read_text().split("\n") if line]
