"""One project's plans for its clusters, as text or Markdown that shows each change once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from core.model.text import counted, one_line
from core.plan.values import Plan
from tui.cli import plan_text
from tui.cli.highlight_text import framed, opening_lines
from tui.presentation.fleet import shares
from tui.presentation.highlights import of_several
from tui.presentation.lines import Line
from tui.presentation.plan import is_worth_showing, summary


def plan_lines(
    plans: Sequence[Plan], *, verdicts: bool = False, unfold: bool = False
) -> Iterator[str | Line]:
    if len(plans) == 1:
        return plan_text.plan_lines(plans[0], verdicts=verdicts, unfold=unfold)
    digests = (one_line(f"Digest for {p.context}: {p.digest}") for p in plans if p.has_work)
    return framed(
        [_heading(plans), *_opening(plans, unfold)],
        _body(plans, verdicts, unfold),
        [*_outcomes(plans), *digests],
    )


def markdown_lines(plans: Sequence[Plan], *, unfold: bool = False) -> Iterator[str | Line]:
    if len(plans) == 1:
        yield from plan_text.markdown_lines(plans[0], unfold=unfold)
        return
    out_of_sync = sum(not plan.in_sync for plan in plans)
    title = f"{out_of_sync} of {len(plans)} clusters are not in sync"
    body = (*_opening(plans, unfold), *_body(plans, False, unfold), *_outcomes(plans))
    yield from plan_text.fenced(title, _heading(plans), body)
    if flags := " ".join(f"--approve {plan.digest}" for plan in plans if plan.has_work):
        yield from (f"Approve with `{flags}`", "")


def _heading(plans: Sequence[Plan]) -> str:
    revisions = ", ".join(dict.fromkeys(str(plan.revision) for plan in plans))
    return one_line(f"{plans[0].project}  {revisions}  > {counted(len(plans), 'cluster')}")


def _opening(plans: Sequence[Plan], unfold: bool) -> list[Line]:
    return opening_lines(of_several([(p.context, p.highlights) for p in plans]), (), unfold)


def _body(plans: Sequence[Plan], verdicts: bool, unfold: bool) -> Iterator[Line]:
    shown = [(p.context, [t for t in p.tasks if verdicts or is_worth_showing(t)]) for p in plans]
    for share in shares(shown):
        names = ", ".join(share.contexts)
        if len(share.contexts) == len(plans):
            yield [(f"On all: {names}", "accent")]
        else:
            yield [(f"Only on {names}", "warning")]
        folding = plan_text.folded_tasks(share.tasks, verdicts, unfold)
        yield from plan_text.steps_lines(folding, verdicts)


def _outcomes(plans: Sequence[Plan]) -> Iterator[Line]:
    outcomes: dict[tuple[str, tuple[Line, ...]], list[str]] = {}
    for plan in plans:
        warnings = tuple(map(tuple, plan_text.warning_lines(plan)))
        outcomes.setdefault((summary(plan), warnings), []).append(plan.context)
    for (text, lines), contexts in outcomes.items():
        yield [(f"{', '.join(contexts)}: {text}", "")]
        yield from lines
