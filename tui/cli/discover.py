"""`gitops-tui discover`, and the commands that would work where SOURCE is ambiguous."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Sequence

from core.config.urls import hide_credentials
from core.model.errors import GitopsError
from core.model.keys import Json
from core.model.text import counted
from core.operations.discover import Discovered, config_for, discover_projects
from core.yamlio import dump_documents
from tui.cli import output
from tui.cli.arguments import selection_of

_MOST_HINTS = 20


def run(args: Namespace) -> int:
    selection = selection_of(args)
    everything = discover_projects(selection)
    if not everything:
        raise GitopsError(f"there is nothing to deploy in {hide_credentials(selection.source)}")
    names = [name for name in (selection.project, *selection.other_projects) if name is not None]
    listed = [each for each in everything if not names or each.label in names]
    for name in names:
        if all(each.label != name for each in listed):
            raise GitopsError(f'no project "{name}"')
    if args.output == "json":
        output.result_json({"version": 1, "projects": list(map(_json, listed))})
    elif args.output == "config":
        output.result_file(dump_documents([config_for(selection, listed)]))
    else:
        columns = ("name", "from", "path", "namespace", "context")
        rows = [tuple(str(_json(each)[name] or "-") for name in columns) for each in listed]
        output.result(output.table([tuple(map(str.upper, columns)), *rows]))
        if problems := [f"! {each.label}: {each.problem}" for each in listed if each.problem]:
            output.result(["", *problems])
    return 0


def _json(each: Discovered) -> Json:
    project, found = each.project, each.project.found
    assert found
    return {
        "name": found.label,
        "from": found.kind,
        "path": found.path,
        "namespace": each.namespace,
        "context": None if found.no_cluster else project.context,
        "depends_on": list(project.depends_on),
        "problem": each.problem,
    }


def hints(args: Namespace, words: Sequence[str]) -> list[str]:
    """For the command line `words`, which could not tell which project is meant."""
    try:
        found = discover_projects(selection_of(args), thorough=False)
    except GitopsError:
        return []
    tops = [each for each in found if each.is_top]
    if (
        args.project
        or not tops
        or (tops[0].project.found and tops[0].project.found.kind == "config")
    ):
        return []
    # What --set is given may be a secret.
    hidden = {*args.set, *(f"--set={each}" for each in args.set)}
    shown = ["--set=..." if w in hidden else hide_credentials(w) for w in words if w != "--set"]
    command = shlex.join(["gitops-tui", *(word for word in shown if word != "--expand")])
    lines = ["These would work:"]
    for each in tops[:_MOST_HINTS]:
        more = f" --expand  # and {counted(each.declares, 'project')} below" * bool(each.declares)
        lines.append(f"  {command} --project {shlex.quote(each.label)}{more}")
    source = shlex.quote(hide_credentials(getattr(args, "source", ".")))
    return [*lines, f"`gitops-tui discover {source}` lists all {len(found)}."]
