"""Parses the command line, and refuses flags that do not go together."""

from __future__ import annotations

import argparse
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, NoReturn

from core.model.text import one_line
from tui.cli.commands import COMMANDS

_EPILOG = """Without a command, the console opens on SOURCE: a folder, a Git URL or a config file.
`gitops-tui console --help` lists its options.

exit codes: 0 in sync or done; 1 differences, failed or refused; 2 bad input or no cluster"""


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {one_line(message)}; see `{self.prog} --help`\n")


class _Version(argparse.Action):
    def __call__(self, parser: ArgumentParser, *_: object) -> None:
        from importlib.metadata import version  # it would slow every other start

        print(f"gitops-tui {version('gitops-tui')}")
        parser.exit()


_OF_A_REHEARSAL = ("kubernetes_version", "start_at", "crds_from")
# Scripts may still use these words as a SOURCE.
_ONCE_FOLDERS = (
    "discover",
    "diff",
    "show",
    "approve",
    "freeze",
    "list",
    "retire",
    "abort",
    "suspend",
    "resume",
    "capture",
    "promote",
)


def make_parser(only: str | None = None) -> ArgumentParser:
    parser = _Parser(
        prog="gitops-tui",
        description="Makes a Kubernetes cluster match a Git repository.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (summary, parts) in COMMANDS.items():
        if only in (None, name):
            command = commands.add_parser(name, help=summary, description=summary)
            for add_part in parts:
                add_part(command)
            command.add_argument("--debug", action="store_true", help="log requests to a file")
    return parser


def _from_first_word(words: list[str]) -> list[str]:
    """What follows the leading options, whichever command they belong to."""
    if not words or not words[0].startswith("-"):
        return words
    every, leading = (_Parser(add_help=False, conflict_handler="resolve") for _ in range(2))
    for add_part in dict.fromkeys(part for _, parts in COMMANDS.values() for part in parts):
        add_part(every)
    for option in every._actions:
        if option.option_strings and option.nargs != 0:
            leading.add_argument(*option.option_strings, nargs="?")
    leading.add_argument("rest", nargs=argparse.REMAINDER)
    rest: list[str] = leading.parse_known_args(words)[0].rest
    return rest


def parse(arguments: Sequence[str]) -> Namespace:
    """Options may come before the command too."""
    words = list(arguments)
    if words[:1] in (["-h"], ["--help"], ["--version"]):
        return make_parser().parse_args(words)
    rest = _from_first_word(words)
    command = words.pop(-len(rest)) if rest and rest[0] in COMMANDS else "console"
    if command in _ONCE_FOLDERS and os.path.exists(command):
        _hint_at_folder(command, words)
    parser = make_parser(command)
    args = parser.parse_args([command, *words])
    # Whoever gives one of these means to rehearse, and must not reach a real cluster.
    for name in () if getattr(args, "sandbox", True) else _OF_A_REHEARSAL:
        if getattr(args, name) is not None:
            parser.error(f"--{name.replace('_', '-')} needs --sandbox")
    if getattr(args, "by_controller", False) and getattr(args, "watch", False):
        parser.error("--watch takes no --by-controller; a controller has automatic sync of its own")
    if getattr(args, "from_cluster", False):
        others = (args.config, args.expand, args.release_name, getattr(args, "sandbox", False))
        if args.source != "." or any(others):
            parser.error(
                "--from-cluster takes no SOURCE, -c, --expand, --release-name or --sandbox"
            )
    return args


def _hint_at_folder(command: str, words: list[str]) -> None:
    """Only where the whole line would suit the console."""
    if not make_parser("console").parse_known_args(["console", command, *words])[1]:
        hint = f"`{command}` is a command; the folder of that name is opened as ./{command}"
        print(f"notice: {hint}", file=sys.stderr)
