"""The command line's grammar."""

from __future__ import annotations

import argparse
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, NoReturn

from core.config.durations import parse_duration
from core.config.values import INVENTORY_POLICIES, Selection
from core.model.text import closest, one_line

_SOURCE_HELP = "a folder, a Git URL or a config file (default: .)"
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
        print(f"gitops-tui {version('gitops-tui')}")
        parser.exit()


class _Projects(argparse.Action):
    def __call__(self, parser: ArgumentParser, args: Namespace, name: Any, *_: object) -> None:
        if args.project in (None, name):
            args.project = name
        else:
            args.other_projects = (*args.other_projects, name)


def _duration(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{text}" is no duration such as 90s or 5m') from None


def _source(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", default=".", metavar="SOURCE", help=_SOURCE_HELP)


def _selection(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("project and cluster").add_argument
    add("-c", "--config", metavar="FILE", help="the config to use")
    add(
        "--project",
        action=_Projects,
        metavar="NAME",
        help="only this project of the config, or of `discover`; repeatable",
    )
    parser.set_defaults(other_projects=())
    add("--expand", action="store_true", help="make projects of Argo CD's and Flux's objects")
    add("--name", help="the project's name, which decides what it may prune")
    add("--ref", help="a branch, tag or commit, in place of the files on disk")
    add("-n", "--namespace", help="the default namespace")
    add("--context", help="the kubeconfig context; of a fleet, several: canary,prod-*")
    add("--kubeconfig", metavar="FILE", help="in place of $KUBECONFIG")
    add("--inventory-policy", choices=INVENTORY_POLICIES, help="which live objects may be adopted")
    add("--read-only", action="store_true", help="send nothing that can change the cluster")
    add(
        "--trust-host",
        action="append",
        default=[],
        metavar="HOST",
        help="let the repository's config send your credentials to this host",
    )
    add(
        "--allow-exec",
        action="store_true",
        help="let the repository run programs, or lead diff outside it",
    )
    add = parser.add_argument_group("for a Helm chart").add_argument
    add("-f", "--values", action="append", default=[], metavar="FILE", help="a values file")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a value, over all files")
    add("--release-name", metavar="NAME", help="default: the chart's name")


def _from_cluster(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from-cluster",
        action="store_true",
        help="in place of SOURCE: the projects that `list` finds",
    )


def _list(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--context", help="the kubeconfig context, or several: canary,prod-*")
    add("-n", "--namespace", help="only the projects of this namespace, or of several: a,b")
    add("--kubeconfig", metavar="FILE", help="in place of $KUBECONFIG")


def _retire(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--keep-objects",
        action="store_true",
        help="delete the records alone, and let the objects go",
    )
    add("--allow-dangerous", action="store_true", help="delete Namespaces, volumes and CRDs too")


def _abort(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reason", type=_reason, default=None, metavar="TEXT", help="for the history"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def _yes(parser: ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def _file_edits(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--commit", action="store_true", help="commit the edited files, and no others"
    )
    _yes(parser)


def _capture(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="KIND/NAME",
        help="only these objects; repeatable",
    )


def _promote(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("base", metavar="FROM", help="a folder, a project's name, or a file of values or manifests")
    add("target", metavar="TO", help="the same, of the environment to edit")
    add(
        "--field",
        action="append",
        default=[],
        metavar="PATH",
        help="this field too, such as spec.replicas; repeatable",
    )
    add("-c", "--config", metavar="FILE", help="the config that names the projects")
    add("--expand", action="store_true", help="make projects of Argo CD's and Flux's objects")
    add("--kubeconfig", metavar="FILE", help="for the clusters that an ApplicationSet lists")
    add(
        "--trust-host",
        action="append",
        default=[],
        metavar="HOST",
        help="let the repository's config send your credentials to this host",
    )
    add("--allow-exec", action="store_true", help="let the repository run programs")
    parser.set_defaults(context=None)


def _rehearsal(parser: ArgumentParser) -> None:
    parser.add_argument("--sandbox", action="store_true", help="use a throwaway cluster")
    parser.add_argument(
        "--start-at", metavar="REF", help="sync REF to the sandbox first, to rehearse an upgrade"
    )
    parser.add_argument(
        "--crds-from",
        action="append",
        metavar="FOLDER_OR_CONTEXT",
        help="give the sandbox the CRDs that are there; repeatable",
    )
    _kubernetes_version(parser)


def _kubernetes_version(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--kubernetes-version", metavar="VERSION", help="the sandbox's, such as 1.30"
    )


def _theme(parser: ArgumentParser) -> None:
    parser.add_argument("--theme", metavar="NAME", help="the console's colours")


def _objects(add: Callable[..., object]) -> None:
    for flag, meaning in (("--only", "only these objects"), ("--exclude", "leave these objects")):
        add(flag, action="append", default=[], metavar="KIND/NAME", help=f"{meaning}; repeatable")


def _unfold(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--unfold", action="store_true", help="show a repeated change in each of its objects"
    )


def _actions(parser: ArgumentParser) -> None:
    _unfold(parser)
    add = parser.add_argument_group("what the plan does").add_argument
    _objects(add)
    add("--no-prune", action="store_true", help="delete nothing that left Git")
    add("--no-hooks", action="store_true", help="run no hook")
    add(
        "--allow-dangerous",
        action="store_true",
        help="prune Namespaces, volumes and CRDs; accept a plan that looks like an accident",
    )
    add("--allow-replace", action="store_true", help="delete and create for an immutable field")
    add("--force-conflicts", action="store_true", help="take fields that a controller holds")
    add(
        "--forget-helm-release",
        action="store_true",
        help="hide an adopted release from Helm, so that `helm uninstall` cannot delete it",
    )
    add("--remove-surplus", action="store_true", help="remove fields that people added by hand")
    add("--by-controller", action="store_true", help="have the project's Argo CD or Flux write")
    add("--reclaim", action="store_true", help="take back live objects that the inventory lost")


def _waiting(parser: ArgumentParser) -> None:
    parser.add_argument("--no-wait", action="store_true", help="skip the last wait for health")
    parser.add_argument("--timeout", type=_duration, metavar="90s", help="the longest to wait")


def _reason(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("say why")
    return one_line(text.strip(), 200)


def _agreement(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("-y", "--yes", action="store_true", help="approve whatever the plan is")
    add(
        "--approve",
        action="append",
        default=[],
        metavar="DIGEST",
        help="run exactly this plan, or refuse; once for each project",
    )


def _approval(parser: ArgumentParser) -> None:
    _agreement(parser)
    parser.add_argument(
        "--break-glass",
        type=_reason,
        metavar="REASON",
        help="pass a freeze or missing approvals; it is recorded",
    )
    parser.add_argument("--dry-run", action="store_true", help="ask the server; change nothing")
    parser.add_argument("--pause", action="store_true", help="ask again before each wave")
    _waiting(parser)


def _formats(*choices: str) -> Callable[[ArgumentParser], object]:
    return lambda p: p.add_argument("-o", "--output", choices=choices, default=choices[0])


def _build(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--explain", metavar="KIND/NAME", help="one object, with the origin of each line")
    add("--inventory-only", action="store_true", help="only a kustomization's inventory object")


def _diff(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--base", metavar="REF", help="another commit; REF... is where this branch left REF")
    add("--against", metavar="FOLDER", help="another environment")
    _objects(parser.add_argument)
    _unfold(parser)


def _plan(parser: ArgumentParser) -> None:
    parser.add_argument("--prune-only", action="store_true", help="the plan of `prune`")
    parser.add_argument("--out", metavar="FILE", help="save it, for `show` and `sync --plan`")


def _show(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="from `plan --out`")
    _unfold(parser)


def _saved(parser: ArgumentParser) -> None:
    parser.add_argument("--plan", metavar="FILE", help="exactly this saved plan, with its flags")


def _sync(parser: ArgumentParser) -> None:
    parser.add_argument("--watch", action="store_true", help="keep syncing; needs --yes")


def _rollback(parser: ArgumentParser) -> None:
    parser.add_argument("--to", metavar="REVISION", help="default: the revision synced before")


def _key(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--key",
        metavar="FILE",
        help="the SSH key to sign with; default: an approver's in the agent or ~/.ssh",
    )


def _approve(parser: ArgumentParser) -> None:
    parser.add_argument("--prune-only", action="store_true", help="the plan of `prune`")
    parser.add_argument("--to", metavar="REVISION", help="the plan of `rollback --to`")


def _freeze(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--reason", type=_reason, metavar="TEXT", help="why nobody may sync")
    add("--lift", action="store_true", help="end the freeze")
    parser.add_argument(
        "--all", action="store_true", help="every project of the cluster, later ones too"
    )
    parser.add_argument(
        "--for", type=_duration, dest="length", metavar="2h", help="default: until it is lifted"
    )


def _restart(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="KIND/NAME", help="a workload, or jenkins/NAME")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("--wait-for-builds", action="store_true", help="let Jenkins finish first")
    _waiting(parser)


def _jenkins(parser: ArgumentParser) -> None:
    parser.add_argument("controller", nargs="?", metavar="NAME", help="only this controller")
    parser.add_argument("--repair", action="store_true", help="make the repairs that NAME offers")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask before a repair")


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument("--read-only", action="store_true", help="watch; change nothing")


def _completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))


_PROJECT = (_source, _selection)
_DEPLOYED = (*_PROJECT, _from_cluster)
_RESULTS = _formats("text", "json")
_PLANNING = (*_DEPLOYED, _rehearsal, _actions)
_COMMANDS: dict[str, tuple[str, Sequence[Callable[[ArgumentParser], object]]]] = {
    "console": ("the console; the default", (*_DEPLOYED, _rehearsal, _theme, _key)),
    "demo": ("the console on a sandbox and a sample repository", (_theme, _demo)),
    "discover": (
        "what can be deployed from here; needs no cluster",
        (*_PROJECT, _formats("text", "json", "config")),
    ),
    "build": ("print the objects as YAML; needs no cluster", (*_PROJECT, _build)),
    "diff": (
        "two builds compared; needs no cluster",
        (*_PROJECT, _diff, _formats("text", "json", "markdown")),
    ),
    "plan": ("what a sync would do", (*_PLANNING, _plan, _formats("text", "json", "markdown"))),
    "show": ("print a saved plan; needs no cluster", (_show, _formats("text", "json", "markdown"))),
    "sync": ("make the cluster match Git", (*_PLANNING, _approval, _sync, _saved, _RESULTS)),
    "prune": ("only delete what left Git", (*_PLANNING, _approval, _RESULTS)),
    "retire": (
        "delete a project's objects and records",
        (*_DEPLOYED, _retire, _approval, _RESULTS),
    ),
    "abort": ("end the run under way, whoever's it is", (*_DEPLOYED, _abort)),
    "suspend": ("stop a controller's automatic syncs", (*_DEPLOYED, _yes)),
    "resume": ("undo `suspend`", (*_DEPLOYED, _yes)),
    "capture": ("write hand edits back to the files", (*_PROJECT, _capture, _file_edits)),
    "promote": (
        "take images and chart versions to another environment; needs no cluster",
        (_promote, _file_edits),
    ),
    "list": ("what is deployed, from the cluster alone", (_list, _RESULTS)),
    "approve": (
        "sign a plan with your SSH key",
        (*_DEPLOYED, _actions, _approve, _agreement, _key, _saved),
    ),
    "freeze": ("stop everybody's syncs for a while", (*_DEPLOYED, _freeze)),
    "restart": ("rolling restart of a workload or a Jenkins", (_restart, _selection, _RESULTS)),
    "status": ("sync state and health", (*_DEPLOYED, _formats("text", "json"))),
    "history": ("who synced what, and when", (*_DEPLOYED, _formats("text", "json"))),
    "rollback": (
        "sync an earlier revision",
        (*_DEPLOYED, _actions, _approval, _rollback, _RESULTS),
    ),
    "config": ("the config in force, defaults filled in", (*_PROJECT, _formats("yaml", "json"))),
    "jenkins": ("Jenkins health checks", (_jenkins, _selection, _formats("text", "json"))),
    "sandbox": ("run a throwaway cluster and print its kubeconfig's path", (_kubernetes_version,)),
    "completion": ("print a shell's completion script", (_completion,)),
}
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
    for name, (summary, parts) in _COMMANDS.items():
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
    for add_part in dict.fromkeys(part for _, parts in _COMMANDS.values() for part in parts):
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
    command = words.pop(-len(rest)) if rest and rest[0] in _COMMANDS else "console"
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


def command_like(word: str) -> str | None:
    return closest(word, _COMMANDS)


def patterns_in(given: Sequence[str]) -> tuple[str, ...]:
    return tuple(pattern for each in given for pattern in each.split(","))


def selection_of(args: Namespace) -> Selection:
    return Selection(
        source=getattr(args, "source", "."),
        config=args.config,
        project=args.project,
        other_projects=args.other_projects,
        from_cluster=getattr(args, "from_cluster", False),
        name=args.name,
        ref=args.ref,
        namespace=args.namespace,
        context=args.context,
        kubeconfig=args.kubeconfig,
        inventory_policy=args.inventory_policy,
        read_only=args.read_only,
        sandbox=getattr(args, "sandbox", False),
        trusted_hosts=tuple(args.trust_host),
        allow_exec=args.allow_exec,
        values_files=tuple(args.values),
        set_values=tuple(args.set),
        release_name=args.release_name,
        expand=args.expand,
        signing_key=getattr(args, "key", None),
    )
