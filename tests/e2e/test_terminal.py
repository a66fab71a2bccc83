"""The dashboard on lesser terminals, and giving the terminal back."""

import json
import os
import re
import shlex
import signal
import sys
from pathlib import Path

import pytest

from lab.cluster import until
from lab.incidents import healthy, set_image
from lab.workloads import READER

COLOUR = re.compile(rb"\x1b\[(?:[0-9]+;)*(?:3[0-8]|4[0-8]|9[0-7])(?:;[0-9]+)*m")


def in_shell(product):
    """Starts the dashboard as a job of an interactive shell. Returns the terminal and its pid."""
    terminal = product.terminal(["env", "PS1=ready>", "sh", "-i"])
    job = ["sh", "-c", 'echo $$ >pid; exec "$@"', "-", *product.command()]
    terminal.type(f"stty -g >modes; {shlex.join(job)}\n")
    terminal.expect("● live")
    return terminal, int((product.home / "pid").read_text())


def assert_given_back(terminal):
    until(lambda: terminal.query("alternate_on") == "0" and terminal.query("cursor_flag") == "1", "the usual screen")
    until(lambda: terminal.written().rfind(b"[?2004l") > terminal.written().rfind(b"[?2004h"), "pastes unmarked")
    terminal.expect(re.compile(r"ready>\s*\Z"))
    terminal.type('[ "$(stty -g)" = "$(cat modes)" ] && echo modes-$((6 * 7))\n')
    terminal.expect("modes-42")


@pytest.mark.parametrize("end", ["q", "C-c", signal.SIGTERM, signal.SIGSEGV])
def test_the_terminal_is_restored_on_exit(product, end):
    product.env["ASAN_OPTIONS"] += ":handle_segv=0"
    terminal, pid = in_shell(product)
    if isinstance(end, str):
        terminal.press(end)
    else:
        os.kill(pid, end)
    assert_given_back(terminal)


def test_the_title_is_set_and_then_restored(product):
    terminal = product.terminal(["sh", "-c", r'printf "\033]2;before\007"; "$@"; read -r _', "-", *product.command()])
    until(lambda: "rollscope" in terminal.query("pane_title"), "the title")
    terminal.press("q")
    until(lambda: terminal.query("pane_title") == "before", "the title from before")


def test_the_dashboard_suspends_and_resumes_at_the_new_size(product):
    terminal, _ = in_shell(product)
    terminal.press("C-z")
    assert_given_back(terminal)
    terminal.resize(90, 20)
    terminal.type("fg\n")
    terminal.wait(lambda text: re.match(r".{70,}live", text) and "? help" in text.split("\n")[19], "a 90x20 screen")
    terminal.press("q")
    until(lambda: terminal.query("alternate_on") == "0", "the usual screen")


def test_the_dashboard_exits_when_its_terminal_closes_without_a_signal(product):
    terminal = product.terminal(["sh", "-c", 'trap "" HUP; exec "$@"', "-", *product.command()])
    terminal.expect("● live")
    terminal.hang_up()
    until(lambda: not terminal.running(), "exit")


def test_a_credential_plugin_gets_the_terminal(space, product):
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": READER}]
    path = Path(space.account("reader", rules))
    config = json.loads(path.read_text())
    version = "client.authentication.k8s.io/v1"
    answer = {"apiVersion": version, "kind": "ExecCredential", "status": config["users"][0]["user"]}
    script = ("import sys; print('Your code?', file=sys.stderr); assert input() == 'q42';"
              f"print({json.dumps(answer)!r})")
    config["users"][0]["user"] = {"exec": {"apiVersion": version, "interactiveMode": "Always",
                                           "command": sys.executable, "args": ["-c", script]}}
    path.write_text(json.dumps(config))
    terminal = product.dashboard("--kubeconfig", str(path))
    terminal.expect("Your code?")
    terminal.type("q42\n")
    terminal.expect("● live")
    terminal.press("?")
    terminal.expect("Help for rollscope")


def test_the_dashboard_works_without_color_utf8_or_a_known_terminal(space, product):
    healthy(space)
    set_image(space, "2")
    coloured = product.dashboard()
    coloured.expect("→")
    until(lambda: COLOUR.search(coloured.written()), "a colour")

    product.env.update(NO_COLOR="1", LANG="C", TERM="brand-new")
    plain = product.dashboard()
    plain.expect("->")
    plain.press("?")
    plain.expect("Help for rollscope")
    assert plain.written().isascii() and not COLOUR.search(plain.written())


def test_a_mistake_in_a_theme_or_a_key_stops_the_dashboard(product):
    folder = product.home / ".config/rollscope"
    (folder / "themes").mkdir(parents=True)
    (folder / "themes/mine.theme").write_text("[colors]\neror = red\n")
    for flags, settings, status, message in (
            (["--theme", "mine"], "", 3, 'mine.theme:2: unknown role "eror"; the nearest is "error"'),
            (["--theme", "drak"], "", 2, 'the nearest is "dark"'),
            ([], "[keys]\npaws = x\n", 3, 'settings.ini:2: unknown action "paws"')):
        (folder / "settings.ini").write_text(settings)
        terminal = product.dashboard(*flags, size=(240, 24))
        assert terminal.exit_status() == status
        until(lambda: message.encode() in terminal.written(), message)
