"""Shows what `abort`, `suspend` or `resume` would change, asks, and changes it."""

from __future__ import annotations

from argparse import Namespace

from core.jenkins.values import JenkinsAction
from core.operations.operation import Operation
from core.plan.values import RecordChange
from tui.cli import output
from tui.cli.approval import approve


def show(change: RecordChange | JenkinsAction) -> None:
    output.result([f"{change.title}  > {change.context}", *(f"  {each}" for each in change.impact)])


async def carry_out(args: Namespace, operation: Operation[RecordChange]) -> None:
    show(change := operation.write)
    approval = await approve(args, operation, change.title)
    output.result(f"Done: {await operation.run(approval).result()}")
