"""A diff as text, and as Markdown that fits a pull request's comment."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from msgspec import Struct, field

from core.diff.values import Diff, ProjectDiff
from core.model.errors import GitopsError
from core.model.text import counted
from core.plan.values import Action, Task
from tui.cli.highlight_text import framed, opening_lines, unfolding_markdown
from tui.cli.markdown import fence_for, markdown_text
from tui.cli.plan_text import field_lines, manifest_lines, same_lines, task_head
from tui.presentation.base_diff import failure, heading, remarks_on, settings_lines, summary
from tui.presentation.folding import Folding, SameChange, folded
from tui.presentation.highlights import of_several
from tui.presentation.lines import Line

# GitHub takes 65,536 characters. The rest is room for what a CI job adds.
COMMENT_BYTES = 65_000
_FOOTER_BYTES = 400
_CONFIG = "the config"
_FIELDS_LEFT_OUT = "      ... left out"


def text_lines(diff: Diff, *, unfold: bool = False) -> Iterator[str | Line]:
    foldings = _foldings(diff, unfold)
    lines = list(_text_body(diff, foldings))
    opening = _opening(foldings, unfold)
    # With one project, the highlights come below its heading.
    start = int(len(foldings) == 1 and not diff.settings)
    return framed([*lines[:start], *opening], lines[start:], [summary(diff)])


def _foldings(diff: Diff, unfold: bool) -> dict[ProjectDiff, Folding]:
    shown = (project for project in diff.projects if project.is_worth_showing)
    return {project: folded(project.changed, unfold=unfold) for project in shown}


def _opening(foldings: Mapping[ProjectDiff, Folding], unfold: bool) -> list[Line]:
    highlights = of_several([(project.name, project.highlights) for project in foldings])
    return opening_lines(highlights, list(foldings.values()), unfold)


def _text_body(diff: Diff, foldings: Mapping[ProjectDiff, Folding]) -> Iterator[Line]:
    if diff.settings:
        yield [(_CONFIG, "title")]
        yield from ([(f"  {line}", "warning")] for line in settings_lines(diff.settings))
    for project, folding in foldings.items():
        if not project.error:
            yield [(heading(project), "title")]
            yield from ([(f"  {line}", "warning")] for line in remarks_on(project))
            yield from (line for same in folding.same for line in same_lines(same))
            for task in folding.rest:
                yield from task_head(task)
                yield from (line for detail in _details(task) for line in detail)


def _details(task: Task) -> list[list[Line]]:
    """Each changed field, or the whole of a new object."""
    if task.action is Action.CREATE and not task.renamed_from:
        return [manifest_lines(task.after)]
    return [field_lines(change) for change in task.changes]


class _Block(Struct, eq=False, dict=True):
    """Lines that are shown whole or not at all, and only if the block above them is."""

    lines: list[str]
    rank: int  # the lowest get their room first
    below: list[_Block] = field(default_factory=list)

    @cached_property
    def size(self) -> int:
        return sum(len(line.encode()) + 1 for line in self.lines)


_PROJECT, _FAULT, _HIGHLIGHT, _REMARK, _DELETE, _NOTICE, _OBJECT, _FIELD, _NEW_OBJECT = range(9)
_NOUNS = (
    "project",
    "error",
    "highlight",
    "setting or unknown change",
    "pruned or unknown object",
    "notice",
    "created or updated object",
    "changed field",
    "new manifest",
)


def markdown_lines(diff: Diff, limit: int = COMMENT_BYTES, *, unfold: bool = False) -> list[str]:
    """What is deleted is named first, and small changes are shown before large ones."""
    foldings = _foldings(diff, unfold)
    projects = [_project_block(*each) for each in foldings.items()]
    if diff.settings:
        below = _blocks(settings_lines(diff.settings), _REMARK)
        projects.insert(0, _Block([_CONFIG], _PROJECT, below))
    if opening := [_Block(_texts([line]), _HIGHLIGHT) for line in _opening(foldings, unfold)]:
        projects.insert(0, _Block(["highlights"], _PROJECT, opening))
    if notices := diff.all_notices:
        below = _blocks((f"! {each}" for each in notices), _NOTICE)
        projects.append(_Block(["notices"], _PROJECT, below))
    blocks = list(_walk(projects, None))
    fence = fence_for(line for block, _ in blocks for line in block.lines)
    lines = [f"### {summary(diff)}", ""]
    room = limit - _FOOTER_BYTES - len(lines[0])
    kept: set[_Block | None] = {None}
    for block, above in sorted(blocks, key=lambda pair: _turn(pair[0])):
        fences = 2 * len(fence) + len("diff\n\n\n") if above is None else 0
        cost = block.size + fences + (len(_FIELDS_LEFT_OUT) + 1) * bool(block.below)
        if above in kept and cost <= room:
            kept.add(block)
            room -= cost
    for project in filter(kept.__contains__, projects):
        lines += [f"{fence}diff", *_kept_lines(project, kept), fence, ""]
    unfolding = unfolding_markdown(same for each in foldings.values() for same in each.same)
    if _Block(unfolding, _OBJECT).size <= room:
        lines += unfolding
    return lines + _left_out([block for block, _ in blocks if block not in kept])


def _turn(block: _Block) -> tuple[int, int]:
    return block.rank, block.size if block.rank >= _FIELD else 0


def _texts(lines: Iterable[Line]) -> list[str]:
    return [markdown_text(line) for line in lines]


def _blocks(lines: Iterable[str], rank: int) -> list[_Block]:
    return [_Block(_texts([[(line, "")]]), rank) for line in lines]


def markdown_failure(error: GitopsError) -> list[str]:
    lines = _texts([(f"! {cause}", "")] for cause in str(error).splitlines()[:20])
    return [
        "### Incomplete: nothing was compared",
        "",
        f"{fence_for(lines)}diff",
        *lines,
        fence_for(lines),
    ]


def _project_block(project: ProjectDiff, folding: Folding) -> _Block:
    below = [
        *_blocks(remarks_on(project), _REMARK),
        *map(_same_block, folding.same),
        *map(_task_block, folding.rest),
    ]
    head = [heading(project)]
    if project.error:
        head.append(f"! {failure(project)}")
        below = _blocks((f"! {cause}" for cause in str(project.error).splitlines()), _FAULT)
    return _Block(_texts([(text, "")] for text in head), _PROJECT, below)


def _same_block(same: SameChange) -> _Block:
    head, *field = _texts(same_lines(same))
    return _Block([head], _OBJECT, [_Block(field, _FIELD)])


def _task_block(task: Task) -> _Block:
    rank = _FIELD if task.changes else _NEW_OBJECT
    details = [_Block(_texts(detail), rank) for detail in _details(task)]
    is_grave = task.action in (Action.PRUNE, Action.UNKNOWN)
    return _Block(_texts(task_head(task)), _DELETE if is_grave else _OBJECT, details)


def _walk(blocks: list[_Block], above: _Block | None) -> Iterator[tuple[_Block, _Block | None]]:
    for block in blocks:
        yield block, above
        yield from _walk(block.below, block)


def _kept_lines(block: _Block, kept: set[_Block | None]) -> Iterator[str]:
    yield from block.lines
    for inner in filter(kept.__contains__, block.below):
        yield from _kept_lines(inner, kept)
    if not kept.issuperset(block.below):
        yield _FIELDS_LEFT_OUT


def _left_out(blocks: list[_Block]) -> list[str]:
    counts = sorted(Counter(block.rank for block in blocks).items())
    parts = [counted(count, _NOUNS[rank]) for rank, count in counts]
    said = f"**Left out to fit a comment:** {', '.join(parts)}. `-o text` shows everything."
    return [said, ""] if parts else []
