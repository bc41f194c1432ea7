"""The table of commands: each one's summary, its flags, and the module that runs it."""

from __future__ import annotations

from collections.abc import Sequence

from core.model.text import closest
from tui.cli import flags

_PROJECT = (flags.source, flags.selection)
_DEPLOYED = (*_PROJECT, flags.from_cluster)
_RESULTS = flags.formats("text", "json")
_REPORTS = flags.formats("text", "json", "markdown")
_PLANNING = (*_DEPLOYED, flags.rehearsal, flags.plan_options)
COMMANDS: dict[str, tuple[str, Sequence[flags.Group]]] = {
    "console": (
        "the console; the default",
        (*_DEPLOYED, flags.rehearsal, flags.theme, flags.signing_key),
    ),
    "demo": ("the console on a sandbox and a sample repository", (flags.theme, flags.for_demo)),
    "discover": (
        "what can be deployed from here; needs no cluster",
        (*_PROJECT, flags.formats("text", "json", "config")),
    ),
    "build": ("print the objects as YAML; needs no cluster", (*_PROJECT, flags.for_build)),
    "diff": (
        "two builds compared; needs no cluster",
        (*_PROJECT, flags.for_diff, _REPORTS),
    ),
    "plan": ("what a sync would do", (*_PLANNING, flags.for_plan, _REPORTS)),
    "show": ("print a saved plan; needs no cluster", (flags.for_show, _REPORTS)),
    "sync": (
        "make the cluster match Git",
        (*_PLANNING, flags.running, flags.for_sync, flags.saved_plan, _RESULTS),
    ),
    "prune": ("only delete what left Git", (*_PLANNING, flags.running, _RESULTS)),
    "retire": (
        "delete a project's objects and records",
        (*_DEPLOYED, flags.for_retire, flags.running, _RESULTS),
    ),
    "abort": ("end the run under way, whoever's it is", (*_DEPLOYED, flags.for_abort)),
    "suspend": ("stop a controller's automatic syncs", (*_DEPLOYED, flags.yes)),
    "resume": ("undo `suspend`", (*_DEPLOYED, flags.yes)),
    "capture": (
        "write hand edits back to the files",
        (*_PROJECT, flags.for_capture, flags.file_edits),
    ),
    "promote": (
        "take images and chart versions to another environment; needs no cluster",
        (flags.for_promote, flags.file_edits),
    ),
    "list": ("what is deployed, from the cluster alone", (flags.for_list, _RESULTS)),
    "approve": (
        "sign a plan with your SSH key",
        (
            *_DEPLOYED,
            flags.plan_options,
            flags.for_approve,
            flags.agreement,
            flags.signing_key,
            flags.saved_plan,
        ),
    ),
    "freeze": ("stop everybody's syncs for a while", (*_DEPLOYED, flags.for_freeze)),
    "restart": (
        "rolling restart of a workload or a Jenkins",
        (flags.for_restart, flags.selection, _RESULTS),
    ),
    "status": ("sync state and health", (*_DEPLOYED, _RESULTS)),
    "history": ("who synced what, and when", (*_DEPLOYED, _RESULTS)),
    "rollback": (
        "sync an earlier revision",
        (*_DEPLOYED, flags.plan_options, flags.running, flags.for_rollback, _RESULTS),
    ),
    "config": (
        "the config in force, defaults filled in",
        (*_PROJECT, flags.formats("yaml", "json")),
    ),
    "jenkins": ("Jenkins health checks", (flags.for_jenkins, flags.selection, _RESULTS)),
    "sandbox": (
        "run a throwaway cluster and print its kubeconfig's path",
        (flags.kubernetes_version,),
    ),
    "completion": ("print a shell's completion script", (flags.for_completion,)),
}
# The module of each command that has none of its own name.
_MODULES = {"prune": "sync", "rollback": "sync", "resume": "suspend"}


def module_of(command: str) -> str:
    return f"tui.cli.{_MODULES.get(command, command)}"


def command_like(word: str) -> str | None:
    return closest(word, COMMANDS)
