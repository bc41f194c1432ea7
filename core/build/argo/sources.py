"""The sources of an Application: a folder, a kustomization or a chart each."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct

from core.build.argo.kustomize import argo_edits
from core.build.builders import BuildRequest, ChartExtras
from core.build.builders.jsonnet import build as build_jsonnet
from core.build.builders.plain import build as build_plain
from core.build.declared.charts import add_file, build_chart, pulled_files
from core.build.declared.fields import ARGO_SOURCE, Unusable, checked
from core.build.declared.locations import file_in, folder_in, path_in_repository, snapshot_at
from core.build.helm.lenient import read_map
from core.build.helm.values import Values
from core.build.kustomize import build_kustomization
from core.build.kustomize.place import Place
from core.build.values import Build
from core.build.walk import kustomization_in, shown
from core.config.values import HelmOptions, JsonnetOptions
from core.model.errors import Problem
from core.model.keys import Json, ObjectKey, dig
from core.model.structs import replace
from core.model.text import some_of
from core.projects.values import ApplicationSource, Location
from core.source.commits import commit_of
from core.source.values import Snapshot

_TOOLS = ("helm", "kustomize", "directory", "plugin")
_FIXED = ("repoURL", "path", "chart", "targetRevision")
_VARIABLE = re.compile(r"\$(?:(\$)|\{(\w+)\}|(\w+))")
_REVISION_LENGTHS = {
    "ARGOCD_APP_REVISION": 64,
    "ARGOCD_APP_REVISION_SHORT": 7,
    "ARGOCD_APP_REVISION_SHORT_8": 8,
}
_SKIP_MARK = b"+argocd:skip-file-rendering"


def sources_of(application: Json) -> list[Json]:
    spec = application["spec"]
    return list(spec.get("sources") or filter(None, [spec.get("source")]))


def build_application(
    request: BuildRequest, declared_source: ApplicationSource, problems: list[Problem]
) -> list[Build]:
    sources = list(
        zip(sources_of(declared_source.application), declared_source.locations, strict=True)
    )
    named = {f"${source['ref']}": at for source, at in sources if source.get("ref") and at}
    parts: list[Build] = []
    for source, location in sources:
        if source.get("ref") and not (source.get("path") or source.get("chart")):
            continue
        path = path_in_repository(source.get("path", "")) if location else ""
        own = replace(
            request,
            snapshot=snapshot_at(request, declared_source, location or declared_source.home, path),
            built_beside=tuple(each for part in parts for each in part.manifests),
        )
        parts += _Source(own, declared_source, source, named, problems).build()
    return _last_wins(parts, request.chart_namespace) if len(sources) > 1 else parts


def _last_wins(parts: list[Build], namespace: str) -> list[Build]:
    def key_of(body: Json) -> str:
        name, place = dig(body, "metadata", "name"), dig(body, "metadata", "namespace")
        group = str(body.get("apiVersion")).rpartition("/")[0]
        return str((group, body.get("kind"), place or namespace, name or id(body)))

    later: set[str] = set()
    kept = []
    for part in reversed(parts):
        lost = [each for each in part.manifests if key_of(each.body) in later]
        later.update(key_of(each.body) for each in part.manifests)
        if lost:
            names = some_of([str(ObjectKey.of(each.body)) for each in lost])
            part = replace(
                part,
                manifests=tuple(each for each in part.manifests if each not in lost),
                notices=(*part.notices, f"a later source replaces {names}"),
            )
        kept.append(part)
    return kept[::-1]


def merge_patched(value: Any, patch: Any) -> Any:
    """A JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    base = value if isinstance(value, dict) else {}
    patched = base | {key: merge_patched(base.get(key), item) for key, item in patch.items()}
    return {key: item for key, item in patched.items() if key not in patch or item is not None}


class _Source(Struct):
    request: BuildRequest
    declared_source: ApplicationSource
    source: Json
    named: dict[str, Location]
    problems: list[Problem]

    @property
    def _name(self) -> str:
        return str(self.declared_source.application["metadata"]["name"])

    def build(self) -> list[Build]:
        if self.source.get("chart"):
            return [self._chart()]
        request, folder = self.request, folder_in(self.request, self.request.snapshot)
        self._read_overrides()
        blocks = [tool for tool in _TOOLS if any((self.source.get(tool) or {}).values())]
        if "plugin" in self.source:
            raise Unusable("a config management plugin is not supported")
        if len(blocks) > 1:
            raise Unusable(f"a source has one type, and this one has {' and '.join(blocks)}")
        if blocks == ["kustomize"] or (not blocks and kustomization_in(folder)):
            place = Place(self.declared_source.file, line=self.declared_source.line)
            edits = argo_edits(self.source.get("kustomize", {}), place, self._expanded)
            fetch, trust = request.fetch_remote, request.trust
            return [
                build_kustomization(request.snapshot, folder, request.files, fetch, trust, edits)
            ]
        if blocks == ["helm"] or (not blocks and os.path.exists(folder / "Chart.yaml")):
            return [self._chart()]
        return self._directory()

    def _read_overrides(self) -> None:
        snapshot = self.request.snapshot
        for name in (".argocd-source.yaml", f".argocd-source-{self._name}.yaml"):
            path = path_in_repository(name, snapshot.path)
            if os.path.isfile(file := file_in(self.request, snapshot, path)):
                patch = read_map(self.request.files.read_bytes(file, path), path)
                allowed = {key: value for key, value in patch.items() if key not in _FIXED}
                self.source = checked(merge_patched(self.source, allowed), ARGO_SOURCE, path)

    def _expanded(self, text: str) -> str:
        spec, source = self.declared_source.application["spec"], self.source
        known = {
            "NAME": self._name,
            "NAMESPACE": dig(spec, "destination", "namespace"),
            "PROJECT_NAME": spec.get("project"),
            "SOURCE_PATH": source.get("path"),
            "SOURCE_REPO_URL": source.get("repoURL"),
            "SOURCE_TARGET_REVISION": source.get("targetRevision"),
        }

        def value(found: re.Match[str]) -> str:
            name = found[2] or found[3] or ""
            if length := _REVISION_LENGTHS.get(name):
                return self._revision()[:length]
            own = name.startswith("ARGOCD_APP_") and known.get(name.removeprefix("ARGOCD_APP_"))
            return str(found[1] or own or "")

        return _VARIABLE.sub(value, text)

    def _revision(self) -> str:
        snapshot = self.request.snapshot
        commit = snapshot.revision.commit
        if commit is None and not snapshot.confined and os.path.exists(snapshot.root / ".git"):
            commit = commit_of(snapshot.root, "HEAD")
        if commit is None or self.source.get("chart"):
            raise Unusable("$ARGOCD_APP_REVISION is supported only in the first Git source")
        return commit

    def _directory(self) -> list[Build]:
        request, options = self.request, self.source.get("directory", {})
        snapshot, files = request.snapshot, request.files
        included, excluded = (_matcher(options.get(name)) for name in ("include", "exclude"))
        found = []
        for parent, folders, names in os.walk(snapshot.folder):
            folders[:] = sorted(set(folders) - {".git"}) if options.get("recurse") else []
            files.touch_folder(snapshot.root / parent)
            for name in sorted(names):
                relative = os.path.relpath(f"{parent}/{name}", snapshot.folder)
                if not name.endswith((".yaml", ".yml", ".json", ".jsonnet")) or excluded(relative):
                    continue
                if included(relative) or not options.get("include"):
                    found.append(file_in(request, snapshot, f"{snapshot.path or '.'}/{relative}"))
        jsonnet = tuple(path for path in found if path.suffix == ".jsonnet")
        plain = tuple(
            path
            for path in found
            if path not in jsonnet
            and _SKIP_MARK not in files.read_bytes(path, shown(snapshot, path))
        )
        parts = [build_plain(request, plain, self.problems)]
        if jsonnet:
            project = replace(request.project, jsonnet=self._jsonnet(options.get("jsonnet", {})))
            request = replace(request, project=project)
            parts.append(build_jsonnet(request, jsonnet, self.problems))
        return parts

    def _jsonnet(self, options: Json) -> JsonnetOptions:
        def value_of(argument: Json) -> Any:
            text = self._expanded(argument.get("value", ""))
            try:
                return json.loads(text) if argument.get("code") else text
            except ValueError:
                raise Unusable("a jsonnet argument with `code` must be JSON") from None

        ext_vars, tlas = (
            {each.get("name", ""): value_of(each) for each in options.get(name, ())}
            for name in ("extVars", "tlas")
        )
        root = self.request.snapshot.root
        libs = tuple(str(root / path_in_repository(lib)) for lib in options.get("libs", ()))
        return JsonnetOptions(libs, ext_vars, tlas)

    def _chart(self) -> Build:
        request, source, helm = self.request, self.source, self.source.get("helm", {})
        options = HelmOptions(helm.get("releaseName") or self._name, hooks="argo")
        home = request.snapshot
        if source.get("chart"):
            url = source["repoURL"] if "://" in source["repoURL"] else f"oci://{source['repoURL']}"
            below, _, chart = source["chart"].rpartition("/")
            url = f"{url.rstrip('/')}/{below}" if below else url
            version = source.get("targetRevision")
            options = replace(options, chart=chart, repository=url, version=version)
            if any(not name.startswith("$") for name in helm.get("valueFiles", ())):
                home = pulled_files(request, options)
        values = Values()
        for name in helm.get("valueFiles", ()):
            snapshot, path = self._named_file(name, home)
            optional = helm.get("ignoreMissingValueFiles")
            if not optional or os.path.exists(file_in(request, snapshot, path)):
                add_file(values, request, snapshot, path)
        inline = helm.get("valuesObject")
        if inline is None:
            inline = read_map(helm.get("values", "").encode(), "helm.values")
        settings = {
            kind: tuple(
                f"{each.get('name', '')}={_escaped(self._expanded(each.get('value', '')))}"
                for each in helm.get("parameters", ())
                if bool(each.get("forceString")) == kind
            )
            for kind in (False, True)
        }
        flags = [f"--set-string={each}" for each in settings[True]]
        for each in helm.get("fileParameters", ()):
            snapshot, path = self._named_file(each.get("path", ""), home)
            text = request.files.read_text(file_in(request, snapshot, path), path)
            flags.append(f"--set-literal={each.get('name', '')}={text}")
        flags += [f"--api-versions={each}" for each in helm.get("apiVersions", ())]
        flags += [f"--kube-version={each}" for each in filter(None, [helm.get("kubeVersion")])]
        flags += ["--skip-schema-validation"] * helm.get("skipSchemaValidation", False)
        flags += ["--skip-tests"] * helm.get("skipTests", False)
        options = replace(options, values=inline, set_values=settings[False])
        request = replace(
            request,
            project=replace(request.project, helm=options),
            chart_namespace=helm.get("namespace") or request.chart_namespace,
            chart_extras=ChartExtras(
                flags=tuple(flags), crds=not helm.get("skipCrds"), always_installs=True
            ),
        )
        return build_chart(request, values, self.problems)

    def _named_file(self, name: str, home: Snapshot) -> tuple[Snapshot, str]:
        first, _, rest = name.partition("/")
        if first in self.named:
            home, name = (
                snapshot_at(self.request, self.declared_source, self.named[first], ""),
                rest,
            )
        elif re.fullmatch(r"\$[\w-]+", first) and not first.startswith("$ARGOCD_"):
            raise Unusable(f'no source has "ref: {first[1:]}"')
        if "://" in name or "*" in name:
            raise Unusable("a values file that is a URL or a pattern is not supported")
        return home, path_in_repository(self._expanded(name), home.path)


def _escaped(value: str) -> str:
    """A comma splits only a list in braces."""
    is_list = value.startswith("{") and value.endswith("}")
    return value if is_list else re.sub(r"(?<!\\),", r"\\,", value)


def _matcher(pattern: str | None) -> Callable[[str], bool]:
    """Here `*` crosses folders."""
    pending, plain = [pattern] if pattern else [], list[str]()
    while pending:
        if len(pending) + len(plain) > 1000:
            raise Unusable("a directory's pattern has too many alternatives")
        if found := re.search(r"\{([^{}]*)\}", text := pending.pop()):
            before, after = text[: found.start()], text[found.end() :]
            pending += [before + choice + after for choice in found[1].split(",")]
        else:
            plain.append(text)
    return lambda path: any(fnmatchcase(path, each) for each in plain)
