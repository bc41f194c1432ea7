"""The versions of the charts that a project pulls, and edits that set them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from core.build.helm.lenient import read_map
from core.build.walk import is_kustomization
from core.edit.chart_values import values_in
from core.edit.declarations import config_edits, declaration_edits, sources_in
from core.edit.editor import Editor
from core.edit.encoding import text_of
from core.edit.environment import Built
from core.edit.goals import with_value
from core.edit.lines import by_value, written_in, yaml_files
from core.edit.scratch import Texts
from core.edit.values import Placed, Unplaced
from core.model.errors import InputError
from core.model.keys import Json, dig
from core.projects.values import APPLICATION, HELM_RELEASE, ApplicationSource, sources_of

_MOST_BY_VALUE = 20


def take_chart_versions(source: Built, editor: Editor) -> None:
    theirs, draft = versions_in(source), editor.draft
    ours = versions_in(editor.built)
    wanted = {name: theirs[name] for name in ours if theirs.get(name, ours[name]) != ours[name]}
    draft.notes += [f"only FROM has the chart {name}" for name in theirs if name not in ours]
    for name, version in wanted.items():
        before = versions_in(editor.built)
        if before[name] == version:
            continue

        def judge(built: Built, name: str = name, before: dict[str, str] = before) -> str | None:
            now = versions_in(built)
            changed = {each for each in before | now if before.get(each) != now.get(each)}
            return (
                None
                if name in changed and all(now.get(n) == wanted.get(n) for n in changed)
                else ""
            )

        files, why = editor.try_each(_edits(source, editor, name, wanted), judge)
        if not version:
            why = "FROM names no version"
        elif _is_vendored(editor.built):
            why = "the chart is vendored in charts/; run `helm dependency update`"
        if not files:
            draft.unplaced.append(
                Unplaced(f"chart {name}", "version", why or "no line was found that sets it")
            )
        now = versions_in(editor.built)
        draft.placed += [Placed(f"chart {n}", "version", files) for n in now if now[n] != before[n]]


def versions_in(built: Built) -> dict[str, str]:
    """By each chart's name or alias. With a lock, it is the locked version."""
    if built.version is None:
        return {}
    project, found = built.version.project, {}
    if project.helm.chart:
        found[project.helm.chart] = project.helm.version or ""
    if isinstance(declared := project.declared_source, ApplicationSource):
        charts = (each for each in sources_of(declared.application) if each.get("chart"))
        found |= {each["chart"]: each.get("targetRevision", "") for each in charts}
    for file in sorted(each for each in built.read if is_kustomization(each.name)):
        found |= _by_name(_fields(file).get("helmCharts"))
    if header := _header(built):
        declared_ones = _by_name(_fields(header).get("dependencies"))
        locked = _by_name(_fields(header.with_name("Chart.lock")).get("dependencies"))
        found |= {name: locked.get(name, version) for name, version in declared_ones.items()}
    return found


def _edits(source: Built, editor: Editor, name: str, wanted: dict[str, str]) -> Iterator[Texts]:
    scratch, built, declarer = editor.scratch, editor.built, editor.declarer
    old, new = versions_in(built)[name], wanted[name]
    if not new or editor.project is None:
        return
    if not _is_vendored(built):
        yield from _dependency_edits(source, editor, wanted)
    yield from (
        config_edits(scratch, editor.project, ("helm", "version"), new)
        if editor.project.version.project.helm.chart
        else ()
    )
    body = declarer.built.bodies[declarer.key] if declarer else {}
    if declarer and declarer.key.group_kind == HELM_RELEASE and dig(body, "spec", "chart"):
        yield from declaration_edits(scratch, declarer, ("spec", "chart", "spec", "version"), new)
    elif declarer and declarer.key.group_kind == APPLICATION:
        for trail in (trail for trail, each in sources_in(body) if each.get("chart") == name):
            yield from declaration_edits(scratch, declarer, (*trail, "targetRevision"), new)
    files = [
        *editor.describing_files(),
        *sorted(file for file in built.read if is_kustomization(file.name)),
        *yaml_files(declarer.built.read if declarer else ()),
    ]
    yield from islice(by_value(scratch, dict.fromkeys(files), old, new), _MOST_BY_VALUE)


def _dependency_edits(source: Built, editor: Editor, wanted: dict[str, str]) -> Iterator[Texts]:
    """All at once, with FROM's lock, whose digest covers them all."""
    theirs, ours = _header(source), _header(editor.built)
    if not (theirs and ours):
        return
    versions, their_lock = (
        _by_name(_fields(theirs).get("dependencies")),
        theirs.with_name("Chart.lock"),
    )
    for written in islice(written_in(editor.scratch, ours), 1):
        value = written.value
        for index, entry in enumerate(value.get("dependencies") or ()):
            if (name := _name_of(entry)) in wanted and name in versions:
                value = with_value(value, ("dependencies", index, "version"), versions[name])
        texts = dict(next(written.edits(value), {}))
        lock = ours.with_name("Chart.lock")
        is_alike = value.get("dependencies") == values_in(text_of(theirs.read_bytes())).get(
            "dependencies"
        )
        if lock.exists() and their_lock.exists() and is_alike:
            texts[lock] = text_of(their_lock.read_bytes())
        yield from [texts] if texts else ()


def _header(built: Built) -> Path | None:
    file = (built.folder or Path()) / "Chart.yaml"
    return file if file in built.read else None


def _is_vendored(built: Built) -> bool:
    return (header := _header(built)) is not None and any(header.parent.glob("charts/*"))


def _fields(file: Path) -> Json:
    with suppress(OSError, InputError):
        return read_map(file.read_bytes(), file.name)
    return {}


def _name_of(entry: Json) -> str:
    return str(entry.get("alias") or entry.get("name"))


def _by_name(entries: list[Json] | None) -> dict[str, str]:
    return {_name_of(entry): str(entry.get("version") or "") for entry in entries or ()}
