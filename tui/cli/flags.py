"""The command line's flags, in groups. `for_NAME` adds those that are that command's own."""

from __future__ import annotations

import argparse
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from core.config.durations import parse_duration
from core.config.values import INVENTORY_POLICIES
from core.model.text import one_line

Group = Callable[[ArgumentParser], object]

_SOURCE_HELP = "a folder, a Git URL or a config file (default: .)"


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


def _reason(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("say why")
    return one_line(text.strip(), 200)


def _trust_host(add: Callable[..., object]) -> None:
    add(
        "--trust-host",
        action="append",
        default=[],
        metavar="HOST",
        help="let the repository's config send your credentials to this host",
    )


def source(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", default=".", metavar="SOURCE", help=_SOURCE_HELP)


def selection(parser: ArgumentParser) -> None:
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
    _trust_host(add)
    add(
        "--allow-exec",
        action="store_true",
        help="let the repository run programs, or lead diff outside it",
    )
    add = parser.add_argument_group("for a Helm chart").add_argument
    add("-f", "--values", action="append", default=[], metavar="FILE", help="a values file")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a value, over all files")
    add("--release-name", metavar="NAME", help="default: the chart's name")


def from_cluster(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from-cluster",
        action="store_true",
        help="in place of SOURCE: the projects that `list` finds",
    )


def for_list(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--context", help="the kubeconfig context, or several: canary,prod-*")
    add("-n", "--namespace", help="only the projects of this namespace, or of several: a,b")
    add("--kubeconfig", metavar="FILE", help="in place of $KUBECONFIG")


def for_retire(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--keep-objects",
        action="store_true",
        help="delete the records alone, and let the objects go",
    )
    add("--allow-dangerous", action="store_true", help="delete Namespaces, volumes and CRDs too")


def for_abort(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reason", type=_reason, default=None, metavar="TEXT", help="for the history"
    )
    yes(parser)


def yes(parser: ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def file_edits(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--commit", action="store_true", help="commit the edited files, and no others"
    )
    yes(parser)


def for_capture(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="KIND/NAME",
        help="only these objects; repeatable",
    )


def for_promote(parser: ArgumentParser) -> None:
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
    _trust_host(add)
    add("--allow-exec", action="store_true", help="let the repository run programs")
    parser.set_defaults(context=None)


def rehearsal(parser: ArgumentParser) -> None:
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
    kubernetes_version(parser)


def kubernetes_version(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--kubernetes-version", metavar="VERSION", help="the sandbox's, such as 1.30"
    )


def theme(parser: ArgumentParser) -> None:
    parser.add_argument("--theme", metavar="NAME", help="the console's colours")


def _objects(add: Callable[..., object]) -> None:
    for flag, meaning in (("--only", "only these objects"), ("--exclude", "leave these objects")):
        add(flag, action="append", default=[], metavar="KIND/NAME", help=f"{meaning}; repeatable")


def _unfold(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--unfold", action="store_true", help="show a repeated change in each of its objects"
    )


def plan_options(parser: ArgumentParser) -> None:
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


def agreement(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("-y", "--yes", action="store_true", help="approve whatever the plan is")
    add(
        "--approve",
        action="append",
        default=[],
        metavar="DIGEST",
        help="run exactly this plan, or refuse; once for each project",
    )


def running(parser: ArgumentParser) -> None:
    agreement(parser)
    parser.add_argument(
        "--break-glass",
        type=_reason,
        metavar="REASON",
        help="pass a freeze or missing approvals; it is recorded",
    )
    parser.add_argument("--dry-run", action="store_true", help="ask the server; change nothing")
    parser.add_argument("--pause", action="store_true", help="ask again before each wave")
    _waiting(parser)


def formats(*choices: str) -> Group:
    return lambda p: p.add_argument("-o", "--output", choices=choices, default=choices[0])


def for_build(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--explain", metavar="KIND/NAME", help="one object, with the origin of each line")
    add("--inventory-only", action="store_true", help="only a kustomization's inventory object")


def for_diff(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--base", metavar="REF", help="another commit; REF... is where this branch left REF")
    add("--against", metavar="FOLDER", help="another environment")
    _objects(parser.add_argument)
    _unfold(parser)


def for_plan(parser: ArgumentParser) -> None:
    parser.add_argument("--prune-only", action="store_true", help="the plan of `prune`")
    parser.add_argument("--out", metavar="FILE", help="save it, for `show` and `sync --plan`")


def for_show(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="from `plan --out`")
    _unfold(parser)


def saved_plan(parser: ArgumentParser) -> None:
    parser.add_argument("--plan", metavar="FILE", help="exactly this saved plan, with its flags")


def for_sync(parser: ArgumentParser) -> None:
    parser.add_argument("--watch", action="store_true", help="keep syncing; needs --yes")


def for_rollback(parser: ArgumentParser) -> None:
    parser.add_argument("--to", metavar="REVISION", help="default: the revision synced before")


def signing_key(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--key",
        metavar="FILE",
        help="the SSH key to sign with; default: an approver's in the agent or ~/.ssh",
    )


def for_approve(parser: ArgumentParser) -> None:
    parser.add_argument("--prune-only", action="store_true", help="the plan of `prune`")
    parser.add_argument("--to", metavar="REVISION", help="the plan of `rollback --to`")


def for_freeze(parser: ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--reason", type=_reason, metavar="TEXT", help="why nobody may sync")
    add("--lift", action="store_true", help="end the freeze")
    parser.add_argument(
        "--all", action="store_true", help="every project of the cluster, later ones too"
    )
    parser.add_argument(
        "--for", type=_duration, dest="length", metavar="2h", help="default: until it is lifted"
    )


def for_restart(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="KIND/NAME", help="a workload, or jenkins/NAME")
    yes(parser)
    parser.add_argument("--wait-for-builds", action="store_true", help="let Jenkins finish first")
    _waiting(parser)


def for_jenkins(parser: ArgumentParser) -> None:
    parser.add_argument("controller", nargs="?", metavar="NAME", help="only this controller")
    parser.add_argument("--repair", action="store_true", help="make the repairs that NAME offers")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask before a repair")


def for_demo(parser: ArgumentParser) -> None:
    parser.add_argument("--read-only", action="store_true", help="watch; change nothing")


def for_completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))
