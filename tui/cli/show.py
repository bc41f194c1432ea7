"""`gitops-tui show`."""

from __future__ import annotations

from argparse import Namespace

from core.operations.saved_plans import read_plan
from tui.cli import output, plan_text
from tui.cli.plan import exit_code, plan_json


def run(args: Namespace) -> int:
    saved = read_plan(args.file)
    plans, source = [each.plan for each in saved.projects], saved.source
    config = f", with the config {source.config}" if source.config else ""
    output.notice(f"saved from {source.source}{config}")
    for plan in plans:
        for notice in plan.notices:
            output.notice(f"notice: {notice}")
        if args.output != "json":
            lines = plan_text.plan_lines if args.output == "text" else plan_text.markdown_lines
            output.result(lines(plan, unfold=args.unfold))
    if args.output == "json":
        output.result_json({"version": 1, "projects": list(map(plan_json, plans))})
    return exit_code(plans)
