"""Recognises the projects of helmfile, Tanka, CUE and kluctl, which `command` builds."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from core.build.files import FileCache
from core.build.walk import Matches, inside, shown
from core.model.errors import Ambiguous, InputError, Problem
from core.model.keys import Json, maps_at, text_at
from core.source.values import Snapshot

_HELMFILE = re.compile(r"helmfile\.ya?ml(?:\.gotmpl)?")
_KLUCTL_FILES = (".kluctl.yaml", ".kluctl.yml")
_CUE_OBJECT = re.compile(r'\bapiVersion"?:|"(?:cue\.dev/x/)?k8s\.io/api/')
_CUE_COMMAND = re.compile(r'^command: *"?(dump|gen|render|yaml)\b', re.MULTILINE)


class ToolProject(Struct, frozen=True):
    tool: str
    folder: Path
    command: tuple[str, ...]
    owned: tuple[Path, ...] = ()  # folders whose content is this project's input
    target: str = ""  # where one folder has several
    context: str | None = None
    namespace: str | None = None

    def entry(self) -> Json:
        """Its settings, as a config has them."""
        given = {"context": self.context, "default_namespace": self.namespace}
        return {name: value for name, value in given.items() if value} | {
            "command": [*self.command]
        }


def is_kluctl_project(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _KLUCTL_FILES)


def tool_projects(snapshot: Snapshot, matches: Matches, files: FileCache) -> list[ToolProject]:
    """One that is a part of another is left out."""
    reader = _Reader(snapshot, files)
    paths = sorted(
        path
        for path in {*matches.passed, *(p for p in matches.files if p.name in _KLUCTL_FILES)}
        if _may_tell(path.name) or path.parent.name == "helmfile.d"
    )
    found = [each for find in (_helmfiles, _kluctl, _tanka, _cue) for each in find(paths, reader)]
    return [
        each
        for each in found
        if not any(other.folder != each.folder and owns(other, each.folder) for other in found)
    ]


def owns(project: ToolProject, folder: Path) -> bool:
    return any(folder.is_relative_to(each) for each in project.owned)


def refuse_other_tools(snapshot: Snapshot, matches: Matches, files: FileCache) -> None:
    """Their values and templates are no manifests. Tanka's jsonnet is built as jsonnet."""
    for project in tool_projects(snapshot, matches, files):
        is_beside_cue = project.tool == "cue" and any(
            "cue.mod" not in path.parts for path in matches.files
        )
        if project.tool != "tanka" and not is_beside_cue:
            message = (
                f"this is a {project.tool} project; give it `command: "
                f"{json.dumps(project.command)}` in a config, as `discover -o config` does"
            )
            if project.folder == snapshot.folder:
                raise InputError([Problem(message)])
            raise Ambiguous([Problem(message, shown(snapshot, project.folder))])


def _may_tell(name: str) -> bool:
    is_named = name in ("deployment.yaml", "deployment.yml", "main.jsonnet", *_KLUCTL_FILES)
    return is_named or name.startswith("helmfile.") or name.endswith(".cue")


class _Reader(Struct, frozen=True):
    """A glance. A file that cannot be read is empty, and its own program will say why."""

    snapshot: Snapshot
    files: FileCache

    def text(self, path: Path) -> str:
        if path.is_file() and (not self.snapshot.confined or inside(self.snapshot, path)):
            with suppress(InputError):
                return self.files.read_text(path, path.name)
        return ""

    def value(self, path: Path) -> Any:
        with suppress(InputError):
            documents = self.files.parse(self.text(path).encode(), path.name)
            return documents[0].value if documents else None
        return None


def _helmfiles(paths: list[Path], reader: _Reader) -> Iterator[ToolProject]:
    texts: dict[Path, str] = {}
    for path in paths:
        if path.parent.name == "helmfile.d" and path.parent != reader.snapshot.folder:
            folder = path.parent.parent
        elif _HELMFILE.fullmatch(path.name):
            folder = path.parent
        else:
            continue
        texts[folder] = f"{texts.get(folder, '')}\n{reader.text(path)}"
    for folder, text in texts.items():
        named = {"helmfile.d", *re.findall(r"(?:[\s\"'\[,]|\./)(\w[\w.-]*)/", text)}
        named.update(re.findall(r"(?:chart: *[\"']?|\./)(\w[\w.-]*)", text))
        owned = tuple(folder / name for name in sorted(named))
        yield ToolProject("helmfile", folder, ("helmfile", "template", "--include-crds"), owned)


def _kluctl(paths: list[Path], reader: _Reader) -> Iterator[ToolProject]:
    folders: dict[Path, list[Any]] = {}
    for path in paths:
        if path.name in _KLUCTL_FILES:
            folders[path.parent] = maps_at(reader.value(path), "targets")
        elif path.stem == "deployment" and re.search("^deployments:", reader.text(path), re.M):
            folders.setdefault(path.parent, [])
    command = ("kluctl", "render", "--print-all", "--offline-kubernetes")
    for folder, targets in folders.items():
        for target in targets or [{}]:
            name, context = text_at(target, "name"), text_at(target, "context") or None
            words = (*command, f"--target={name}") if name else command
            yield ToolProject("kluctl", folder, words, (folder,), name, context)


def _tanka(paths: list[Path], reader: _Reader) -> Iterator[ToolProject]:
    for path in (each for each in paths if each.name == "main.jsonnet"):
        spec = reader.value(path.with_name("spec.json"))
        if "tanka.dev/" in text_at(spec, "apiVersion") + reader.text(path):
            command = ("tk", "show", ".", "--dangerous-allow-redirect")
            namespace = text_at(spec, "spec", "namespace") or None
            yield ToolProject("tanka", path.parent, command, (path.parent,), namespace=namespace)


def _cue(paths: list[Path], reader: _Reader) -> Iterator[ToolProject]:
    """A package takes in the files of the folders above it, so the innermost are the projects."""
    texts: dict[Path, str] = {}
    for path in (each for each in paths if each.suffix == ".cue" and "cue.mod" not in each.parts):
        texts[path.parent] = f"{texts.get(path.parent, '')}\n{reader.text(path)}"
    outer = {above for folder in texts for above in folder.parents}
    for folder in (each for each in texts if each not in outer):
        chain = [each for each in (folder, *folder.parents) if each in texts]
        text = "".join(texts[each] for each in chain)
        is_timoni = any((each / "timoni.cue").exists() for each in chain)
        if _CUE_OBJECT.search(text) and not is_timoni:
            tool = _CUE_COMMAND.search(text)
            command = ("cue", "cmd", tool[1]) if tool else ("cue", "export", "--out", "yaml")
            yield ToolProject("cue", folder, command, tuple(each / "cue.mod" for each in chain))
