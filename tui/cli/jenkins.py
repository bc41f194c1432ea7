"""`gitops-tui jenkins`, and `gitops-tui restart jenkins/NAME`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from core.jenkins.values import ControllerReport, JenkinsView, Verdict
from core.model.errors import GitopsError, Refused
from core.model.text import counted
from core.operations.jenkins import JenkinsOperation, check_controllers, project_for_jenkins
from core.operations.project import Project
from core.operations.workspace import Workspace
from core.sync.run_options import RunOptions
from tui.cli import output
from tui.cli.approval import approve
from tui.cli.record_change import show
from tui.cli.results import see_through_restart
from tui.cli.run_output import see_through
from tui.cli.session import with_workspace

_EXIT_CODES = {Verdict.OK: 0, Verdict.WARN: 0, Verdict.WAIT: 1, Verdict.FAIL: 1, Verdict.SKIP: 2}
_SIGNS = {Verdict.FAIL: "!", Verdict.WARN: "~", Verdict.WAIT: "*"}


def run(args: Namespace) -> int:
    async def command(workspace: Workspace) -> int:
        project = project_for_jenkins(workspace)
        if args.repair and (code := await _repair(args, project)):
            return code
        view = await check_controllers(project, args.controller)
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
        controller = _only(await check_controllers(project, args.controller), args.controller)
        offered = [each.id for each in controller.checks if each.repairable and each.id not in done]
        if not offered:
            if not done:
                output.notice(f"No check of {controller.title} offers a repair.")
            return 0
        repair = await JenkinsOperation.prepare(project, controller, offered[0])
        show(repair.write)
        if code := await see_through(repair.run(await approve(args, repair, repair.write.title))):
            return code
        done.append(offered[0])


def restart(args: Namespace) -> int:
    async def command(workspace: Workspace) -> int:
        project = project_for_jenkins(workspace)
        name = args.target.partition("/")[2]
        controller = _only(await check_controllers(project, name), name, "jenkins/")
        operation = await JenkinsOperation.prepare(
            project, controller, "restart", follows=not args.no_wait
        )
        operation.wait_for_builds = args.wait_for_builds
        show(action := operation.write)
        if action.running_builds and not args.wait_for_builds:
            output.notice("notice: --wait-for-builds lets running builds finish first")
        approval = await approve(args, operation, action.title)
        return await see_through_restart(
            args, project, operation.run(approval, RunOptions(timeout=args.timeout))
        )

    return with_workspace(args, command)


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
