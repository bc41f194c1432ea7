"""ApplicationSet's generators. Each yields sets of parameters."""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from msgspec import Struct

from core.build.declared.fields import GENERATOR, Unusable, checked, go_number, required
from core.build.files import FileCache
from core.build.helm.lenient import read_leniently
from core.build.kustomize.label_selector import Requirement
from core.build.merging import merged
from core.build.walk import is_content_of
from core.model.keys import Json, dig
from core.projects.argo.destinations import Destinations
from core.projects.argo.templates import Dialect, normalized
from core.source.values import Snapshot

MAX_APPLICATIONS = 10_000
_OPERATORS = {"In": "in", "NotIn": "notin", "Exists": "exists", "DoesNotExist": "absent"}


class Generators(Struct):
    dialect: Dialect
    destinations: Destinations
    open_git: Callable[[str, str], Snapshot]  # by URL and revision
    files: FileCache

    def parameters(self, generator: Any, depth: int = 0) -> list[Json]:
        generator = checked(generator, GENERATOR, "generator")
        kinds = [name for name in generator if name != "selector"]
        if len(kinds) != 1:
            raise Unusable("a generator is one of list, git, clusters, matrix and merge")
        kind, spec = kinds[0], generator[kinds[0]]
        if kind in ("matrix", "merge"):
            if depth > 1:
                raise Unusable("matrix and merge generators nest only one level deep")
            found = (self._matrix if kind == "matrix" else self._merge)(spec, depth + 1)
        else:
            found = {"list": self._list, "git": self._git, "clusters": self._clusters}[kind](spec)
        if len(found) > MAX_APPLICATIONS:
            raise Unusable(f"a generator yields more than {MAX_APPLICATIONS:,} applications")
        return [each for each in found if selects(generator.get("selector", {}), flattened(each))]

    def _list(self, spec: Json) -> list[Json]:
        found = list(spec.get("elements", ()))
        for element in () if self.dialect.is_go else found:
            own = [item for key, item in element.items() if key != "values"]
            values = element.get("values", {})
            texts = [*own, *(values.values() if isinstance(values, dict) else [None])]
            if not all(isinstance(text, str) for text in texts):
                raise Unusable("without goTemplate, a list's elements hold only strings")
        found = found if self.dialect.is_go else list(map(flattened, found))
        return found + _maps_in(spec.get("elementsYaml", ""), "elementsYaml", empty=[])

    def _clusters(self, spec: Json) -> list[Json]:
        selector = spec.get("selector", {})
        known = self.destinations.clusters(with_home=not any(selector.values()))
        if not known:
            raise Unusable("its clusters generator needs `labels` on the config's contexts")
        found = [
            self._shaped(
                {"name": name, "nameNormalized": normalized(name), "server": server, "project": ""}
                | ({"metadata": {"labels": labels}} if labels else {})
            )
            for name, server, labels in known
            if selects(selector, labels)
        ]
        found = self._with_values(found, spec)
        return [{"clusters": found or None}] if spec.get("flatList") else found

    def _git(self, spec: Json) -> list[Json]:
        snapshot = self.open_git(required(spec, "repoURL", "git"), spec.get("revision", ""))
        prefix, found = spec.get("pathParamPrefix"), []
        if rules := spec.get("directories"):
            for path in self._paths(snapshot.root, folders=True):
                if _chosen(path, rules, _matches_by_segment):
                    found.append(self._path_parameters(path, None, prefix))
        else:
            rules = required(spec, "files", "git")
            for path in self._paths(snapshot.root, folders=False):
                if _chosen(path, rules, _matches_as_git):
                    folder, name = posixpath.split(path)
                    own = self._path_parameters(folder or ".", name, prefix)
                    file = snapshot.root / path
                    if not is_content_of(snapshot.root.resolve(), file.resolve()):
                        raise Unusable(
                            f"{path} is a symbolic link that leads out of the repository"
                        )
                    contents = _maps_in(self.files.read_text(file, path), path, empty=[{}])
                    found += [self._shaped(each) | own for each in contents]
        return self._with_values(found, spec)

    def _paths(self, root: Path, *, folders: bool) -> list[str]:
        """Git stores no empty folder."""
        found: set[str] = set()
        for parent, below, names in os.walk(root):
            self.files.touch_folder(Path(parent))
            below[:] = [n for n in below if n != ".git" and not (folders and n.startswith("."))]
            here = Path(parent).relative_to(root)
            if not folders:
                found.update((here / name).as_posix() for name in names)
            elif names:
                found.update(each.as_posix() for each in (here, *here.parents))
        return sorted(found - {"."})

    def _path_parameters(self, folder: str, file: str | None, prefix: str | None) -> Json:
        base, segments = posixpath.basename(folder), folder.split("/")
        names = {"basename": base, "basenameNormalized": normalized(base)}
        names |= {"filename": file, "filenameNormalized": normalized(file)} if file else {}
        if self.dialect.is_go:
            nested = {"path": names | {"path": folder, "segments": segments}}
            return {prefix: nested} if prefix else nested
        top = f"{prefix}.path" if prefix else "path"
        parts = {f"{top}[{index}]": segment for index, segment in enumerate(segments)}
        return {top: folder} | flattened({top: names}) | parts

    def _shaped(self, parameters: Json) -> Json:
        return parameters if self.dialect.is_go else flattened(parameters)

    def _with_values(self, found: list[Json], spec: Json) -> list[Json]:
        if not spec.get("values"):
            return found
        rendered = self.dialect.render([(spec["values"], each) for each in found])
        pairs = zip(found, rendered, strict=True)
        return [each | self._shaped({"values": values}) for each, values in pairs]

    def _matrix(self, spec: Json, depth: int) -> list[Json]:
        if len(children := spec.get("generators", ())) != 2:
            raise Unusable("a matrix has exactly two generators")
        firsts, found = self.parameters(children[0], depth), []
        known: dict[str, list[Json]] = {}
        for first, second in zip(firsts, self._filled(children[1], firsts), strict=True):
            if (text := json.dumps(second)) not in known:
                known[text] = self.parameters(second, depth)
            for other in known[text]:
                clashes = [key for key in first if other.get(key, first[key]) != first[key]]
                if clashes and not self.dialect.is_go:
                    raise Unusable(f'both generators of a matrix set "{clashes[0]}"')
                found.append(merged(other, first))
            if len(found) > MAX_APPLICATIONS:
                break
        return found

    def _filled(self, generator: Json, firsts: list[Json]) -> list[Json]:
        """`values` are left as they are, and see the generator's own parameters alone."""
        bare = {kind: _with(spec, {}) for kind, spec in generator.items()}
        filled = self.dialect.render([(bare, first) for first in firsts])
        return [
            {kind: _with(spec, dig(generator, kind, "values")) for kind, spec in each.items()}
            for each in filled
        ]

    def _merge(self, spec: Json, depth: int) -> list[Json]:
        keys = required(spec, "mergeKeys", "merge")
        if len(children := spec.get("generators", ())) < 2:
            raise Unusable("a merge has at least two generators")

        def by_key(child: Json) -> dict[str, Json]:
            found = self.parameters(child, depth)
            keyed = {json.dumps([each.get(key) for key in keys]): each for each in found}
            if len(keyed) < len(found):
                raise Unusable("a generator of a merge yields the same mergeKeys twice")
            return keyed

        found = by_key(children[0])
        for later in map(by_key, children[1:]):
            found = {key: merged(each, later.get(key, {})) for key, each in found.items()}
        return list(found.values())


def _with(spec: Any, values: Any) -> Any:
    return spec | {"values": values} if isinstance(spec, dict) and "values" in spec else spec


def flattened(parameters: Json) -> dict[str, str]:
    def leaves(name: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from leaves(f"{name}.{key}", item)
        else:
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            text = (
                value if isinstance(value, str) else (go_number if is_number else json.dumps)(value)
            )
            yield name, "<nil>" if value is None else text

    return dict(leaf for name, value in parameters.items() for leaf in leaves(name, value))


def selects(selector: Json, labels: dict[str, str]) -> bool:
    wanted = [Requirement(k, "in", (v,)) for k, v in selector.get("matchLabels", {}).items()]
    for entry in selector.get("matchExpressions", ()):
        if (operator := _OPERATORS.get(entry.get("operator"))) is None:
            raise Unusable(f"a selector's operator is one of {', '.join(_OPERATORS)}")
        wanted.append(Requirement(entry.get("key", ""), operator, tuple(entry.get("values", ()))))
    return all(each.holds(labels) for each in wanted)


def _maps_in(text: str, name: str, empty: list[Json]) -> list[Json]:
    documents, _ = read_leniently(text, name)
    value = documents[0].value if documents else empty
    found = value if isinstance(value, list) else [value]
    if not all(isinstance(each, dict) for each in found):
        raise Unusable(f"{name} holds neither a map nor a list of maps")
    return found


def _chosen(path: str, rules: list[Json], matches: Callable[[str, str], bool]) -> bool:
    verdicts = {bool(r.get("exclude")) for r in rules if matches(path, r.get("path", ""))}
    return verdicts == {False}


def _matches_by_segment(path: str, pattern: str) -> bool:
    return path.count("/") == pattern.count("/") and fnmatchcase(path, pattern.replace("[^", "[!"))


def _matches_as_git(path: str, pattern: str) -> bool:
    pattern = posixpath.normpath(pattern)
    return fnmatchcase(path, pattern) or path.startswith(f"{pattern}/")
