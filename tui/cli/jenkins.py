"""`gitops-tui jenkins`, and `gitops-tui restart jenkins/NAME`."""

from __future__ import annotations

import contextlib
from argparse import Namespace
from collections.abc import Iterator

from core.jenkins.values import ControllerReport, JenkinsAction, JenkinsView, Verdict
from core.model.errors import ClusterError, GitopsError, Refused
from core.model.structs import replace
from core.model.text import counted
from core.operations.workspace import Project, Workspace
from tui.cli import output
from tui.cli.approval import approve
from tui.cli.run_output import see_through
from tui.cli.session import with_workspace

_EXIT_CODES = {Verdict.OK: 0, Verdict.WARN: 0, Verdict.WAIT: 1, Verdict.FAIL: 1, Verdict.SKIP: 2}
_SIGNS = {Verdict.FAIL: "!", Verdict.WARN: "~", Verdict.WAIT: "*"}


def run(args: Namespace) -> int:
    async def command(workspace: Workspace) -> int:
        project = _project(workspace)
        if args.repair and (code := await _repair(args, project)):
            return code
        view = await project.reader.jenkins.inspect(args.controller)
        if args.output == "json":
            output.result_json(_json(view, project.view.context or None))
        elif view.controllers:
            output.result("\n\n".join("\n".join(_lines(each)) for each in view.controllers))
        for message in view.messages if args.output == "text" else ():
            (output.notice if view.controllers or args.controller else output.result)(message)
        return _exit_code(view, args.controller)

    if args.repair and (not args.controller or args.output != "text"):
        raise GitopsError("--repair needs a controller's NAME, and prints only text")
    if args.repair and args.read_only:
        raise Refused("--read-only forbids --repair")
    return with_workspace(args, command)


async def _repair(args: Namespace, project: Project) -> int:
    """One at a time, each from a fresh look: a new token mends two checks."""
    done: list[str] = []
    while True:
        controller = _only(await project.reader.jenkins.inspect(args.controller), args.controller)
        offered = [each.id for each in controller.checks if each.repairable and each.id not in done]
        if not offered:
            if not done:
                output.notice(f"No check of {controller.title} offers a repair.")
            return 0
        action = await project.propose_jenkins(controller, offered[0])
        _show(action)
        approval = await approve(args, project, action, action.title)
        started = project.run_jenkins(action, approval, wait_for_builds=False)
        if code := await see_through(started):
            return code
        done.append(action.action)


def _show(action: JenkinsAction) -> None:
    output.result([f"{action.title}  > {action.context}", *(f"  {line}" for line in action.impact)])


def restart(args: Namespace) -> int:
    async def command(workspace: Workspace) -> int:
        project = _project(workspace)
        name = args.target.partition("/")[2]
        controller = _only(await project.reader.jenkins.inspect(name), name, "jenkins/")
        action = await project.propose_jenkins(controller, "restart")
        _show(action)
        if action.running_builds and not args.wait_for_builds:
            output.notice("notice: --wait-for-builds lets running builds finish first")
        action = replace(action, follows=not args.no_wait)
        approval = await approve(args, project, action, action.title)
        started = project.run_jenkins(
            action,
            approval,
            wait_for_builds=args.wait_for_builds,
            timeout=args.timeout,
        )
        return await see_through(started)

    return with_workspace(args, command)


def _project(workspace: Workspace) -> Project:
    """Any project will do, provided that they all mean the same cluster. Nothing is built."""
    projects = workspace.projects
    if len({each.reader.jenkins_client for each in projects}) > 1:
        raise GitopsError("the config's projects differ in context; use --project or --context")
    with contextlib.suppress(ClusterError):  # the search for controllers reports it
        projects[0].connect()
    projects[0].reader.namespaces = [each.reader.jenkins_namespace for each in projects]
    return projects[0]


def _only(view: JenkinsView, name: str, prefix: str = "") -> ControllerReport:
    if not view.controllers:
        raise GitopsError(" ".join(view.messages) or f"there is no Jenkins named {name}")
    if len(view.controllers) > 1:
        titles = ", ".join(prefix + each.title for each in view.controllers)
        raise GitopsError(f"several controllers are named {name}; name one of {titles}")
    return view.controllers[0]


def _exit_code(view: JenkinsView, name: str | None) -> int:
    codes = {_EXIT_CODES[controller.verdict] for controller in view.controllers}
    if 1 in codes:
        return 1  # one is known to be unhealthy, whatever else could not be told
    unsure = not view.controllers if name is not None else not view.complete
    return 2 if unsure or 2 in codes else 0


def _lines(controller: ControllerReport) -> Iterator[str]:
    how = controller.installed_by + ", simulated" * controller.simulated
    yield f"{controller.title} ({how})  {controller.verdict.upper()}: {controller.summary}"
    width = max(len(check.id) for check in controller.checks)
    # Checks that are skipped for the same reason share a line.
    skipped: dict[tuple[str, str], list[str]] = {}
    for check in controller.checks:
        if check.verdict is Verdict.SKIP:
            skipped.setdefault((check.evidence, check.remedy), []).append(check.id)
    for check in controller.checks:
        name, evidence = check.id, check.evidence
        alike = skipped[evidence, check.remedy] if check.verdict is Verdict.SKIP else [name]
        if name != alike[0]:
            continue
        if len(alike) > 1:
            name, evidence = counted(len(alike), "check"), f"{evidence}: {', '.join(alike)}"
        yield f"{_SIGNS.get(check.verdict, ' ')} {check.verdict:4}  {name:{width}}  {evidence}"
        if check.remedy:
            yield f"{'':{width + 10}}-> {check.remedy}"


def _json(view: JenkinsView, context: str | None) -> dict[str, object]:
    return {
        "version": 1,
        "context": context,
        "complete": view.complete,
        "messages": view.messages,
        "controllers": [
            {
                "name": controller.name,
                "namespace": controller.namespace or None,
                "installed_by": controller.installed_by,
                "simulated": controller.simulated,
                "verdict": controller.verdict,
                "summary": controller.summary,
                "checks": [
                    {
                        "id": check.id,
                        "verdict": check.verdict,
                        "evidence": check.evidence,
                        "remedy": check.remedy or None,
                    }
                    for check in controller.checks
                ],
            }
            for controller in view.controllers
        ],
    }
