"""`gitops-tui list`."""

from __future__ import annotations

from argparse import Namespace

from msgspec.structs import asdict

from core.config.values import Selection
from core.model.text import short_revision, some_of
from core.model.times import format_time
from core.operations.list import Deployed, list_deployed
from core.operations.workspace import Workspace, outcomes_of
from tui.cli import output
from tui.cli.session import with_workspace

_HEADINGS = (
    "NAME",
    "CONTEXT",
    "NAMESPACE",
    "BY",
    "REVISION",
    "RESULT",
    "HEALTH",
    "WHO",
    "WHEN",
    "IMAGES",
)


def run(args: Namespace) -> int:
    async def opening(workspace: Workspace) -> None:
        workspace.work_on(workspace.clusters())

    async def command(workspace: Workspace) -> int:
        found, failed = await outcomes_of(
            {each: list_deployed(each) for each in workspace.projects}
        )
        if not found:
            raise next(iter(failed.values()))
        for cluster, error in failed.items():
            output.failure(error, cluster.context)
        for cluster, listing in found.items():
            if listing.only_in is not None:
                output.notice(
                    f"notice: you may not list all of {cluster.context}, so this covers "
                    f"{some_of(list(listing.only_in), 8)}; -n A,B names others"
                )
            elif listing.partly_read:
                output.notice(
                    f"notice: you may not list {some_of(list(listing.partly_read), 8)} in all of "
                    f"{cluster.context}, so some may be missing; -n A,B names namespaces"
                )
        projects = [each for listing in found.values() for each in listing.projects]
        if args.output == "json":
            errors = [{"context": each.context, "error": str(e)} for each, e in failed.items()]
            document = {"version": 1, "projects": list(map(_json, projects))}
            output.result_json(document | ({"errors": errors} if errors else {}))
        else:
            output.result(
                output.table([_HEADINGS, *map(_row, projects)])
                if projects
                else "No project is on record"
            )
        return 2 if failed else 0

    selection = Selection(
        namespace=args.namespace, context=args.context, kubeconfig=args.kubeconfig, read_only=True
    )
    return with_workspace(args, command, selection, opening=opening)


def _json(each: Deployed) -> dict[str, object]:
    return asdict(each) | {"when": each.when and format_time(each.when)}


def _row(each: Deployed) -> tuple[str, ...]:
    images = "?" if each.images is None else some_of(list(each.images)) or "-"
    known = (
        each.revision and short_revision(each.revision),
        each.result,
        each.health,
        each.who,
        format_time(each.when) if each.when else None,
    )
    return (
        each.name,
        each.context,
        each.namespace,
        each.deployed_by,
        *(cell or "?" for cell in known),
        images,
    )
