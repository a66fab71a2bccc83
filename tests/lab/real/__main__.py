"""Runs a real kubelet in a QEMU guest, checks rollscope against it, or captures what it reports."""

import argparse
import signal
import sys
from functools import partial
from pathlib import Path

from lab.control_plane import unwind_on_signals
from lab.real import stories  # noqa: F401 (Importing it registers the cases.)
from lab.real.capture import Journal, capture
from lab.real.cases import CASES, STORIES, play_all
from lab.real.check import check
from lab.real.guest import real_lab, real_lab_at
from tools import Unavailable


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev kubelet", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("up", help="run a cluster in a new folder until interrupted").add_argument("folder", type=Path)
    for name, text in (("check", "play the cases, and check what rollscope says"),
                       ("capture", "play the stories, and rewrite tests/fixtures/kubelet/")):
        command = commands.add_parser(name, help=text)
        command.add_argument("--cluster", type=Path, metavar="FOLDER", help="use the cluster that `up` runs there")
        command.add_argument("--jobs", type=int, default=6, metavar="N",
                             help="cases to play at once (default: 6, for two idle processors)")
        command.add_argument("cases", nargs="*", metavar="CASE", help="by default, all")
    commands.choices["check"].add_argument("--transcripts", type=Path, metavar="FOLDER",
                                           help="keep what rollscope said of each story there")
    args = parser.parse_args()
    if args.command == "up":
        if args.folder.exists():
            parser.error(f"{args.folder} exists: name a new folder")
        return args
    known = [*STORIES, *(CASES if args.command == "check" else [])]
    if unknown := [name for name in args.cases if name not in known]:
        parser.error(f"there is no case {unknown[0]}: choose from {' '.join(known)}")
    if args.cluster and not (args.cluster / "guest.pid").exists():
        parser.error(f"{args.cluster} holds no real kubelet: start one with ./dev kubelet up")
    args.cases = args.cases or known
    return args


def main(args: argparse.Namespace) -> int:
    unwind_on_signals()
    if args.command == "up":
        with real_lab(args.folder.resolve()) as client:
            print(f"export KUBECONFIG={client.kubeconfig}", flush=True)
            signal.pause()
        return 0
    with real_lab_at(args.cluster) as client:
        play = partial(check, args.transcripts) if args.command == "check" else partial(capture, Journal(client))
        return play_all(client, play, args.cases, max(args.jobs, 1))


try:
    sys.exit(main(parse()))
except Unavailable as problem:
    sys.exit(f"dev: {problem}")
except KeyboardInterrupt:
    sys.exit(130)
