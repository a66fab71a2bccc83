"""Several contexts, on two control planes."""

import json
import re

from lab.cluster import until
from lab.control_plane import cluster_at
from lab.incidents import healthy, set_image
from lab.kubeconfig import WORKLOADS, encoded, token
from lab.product import entries
from lab.workloads import READER, Namespace, deployment

WRITER = [{**WORKLOADS[0], "verbs": [*READER, "patch"]}]


def use_both(product, spaces):
    """Each token is valid in its own cluster alone, and each server has its own authority."""
    path = product.home / "kubeconfig"
    path.write_text(json.dumps({
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}} for name in spaces],
        "users": [{"name": name, "user": {"token": token(space, "writer", WRITER)}} for name, space in spaces.items()],
        "clusters": [{"name": name, "cluster": {"server": f"https://127.0.0.1:{space.client.port}",
                                                "certificate-authority-data": encoded(space.client.home / "ca.crt")}}
                     for name, space in spaces.items()]}))
    product.env["KUBECONFIG"] = str(path)


def paused(space):
    return space.read("web")["spec"].get("paused", False)


def check_commands(product, both):
    rows = product.status(both)["workloads"]
    assert [(row["context"], row["image"]) for row in rows] == [
        ("eu", "registry.test/web:1"), ("us,west", "registry.test/web:2")]
    assert re.search(r"^eu +web .* 1 .*\nus,west +web .* 2 ", product.run("status", both).stdout, re.MULTILINE)
    assert [row["context"] for row in product.status(both, "-l", "region=us")["workloads"]] == ["us,west"]
    assert [row["context"] for row in product.status("--context=us,west")["workloads"]] == ["us,west"]
    for command in ("timeline", "changes"):
        lines = entries(product.run(command, both, "-o", "json").stdout)
        assert {line["context"] for line in lines} == {"eu", "us,west"}
        assert [line["time"] for line in lines] == sorted(line["time"] for line in lines)
    product.run("pause", "web", "--yes", both, expect=2)
    product.run("status", "--token=abc", both, expect=2)


def test_nothing_crosses_between_two_clusters(space, product):
    both = "--context=eu,us,west"
    healthy(space)
    with cluster_at(None) as client:
        far = Namespace(client, space.name)
        item = deployment("web")
        item["metadata"]["labels"] = {"region": "us"}
        healthy(far, item)
        set_image(far, "2")
        far.settle("web")
        use_both(product, {"eu": space, "us,west": far})
        check_commands(product, both)

        (product.home / "settings.ini").write_text("[contexts]\nread-only = eu\n")
        screen = product.dashboard(both, f"--settings={product.home}/settings.ini")
        screen.expect(re.compile(r"eu +web +healthy.*\n.*us,west +web +healthy"))
        screen.press("g")
        screen.expect("READ-ONLY")
        screen.press("j")
        screen.expect("us,west / ")
        screen.press("Space", "g", "Space")
        screen.expect("cannot span contexts")
        screen.press("p")
        screen.expect("context us,west")
        screen.expect(" y  confirm")
        screen.press_alone("y")
        until(lambda: paused(far), "the pause")
        assert not paused(space)

    screen.expect("us,west is stale")
    set_image(space, "7.3.1")
    screen.expect("7.3.1")
    for command in ("status", "timeline", "changes"):
        done = product.run(command, both, expect=3)
        assert re.search("^eu .*web", done.stdout, re.MULTILINE) and "context us,west: " in done.stderr
