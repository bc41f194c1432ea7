"""The sources of an Application: a folder, a kustomization or a chart each."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from msgspec import Struct

from core.build.argo.globs import matches
from core.build.argo.kustomize import argo_edits, build_with_edits
from core.build.argo.value_files import value_files
from core.build.builders import BuildRequest, ChartExtras
from core.build.builders.jsonnet import build as build_jsonnet
from core.build.builders.plain import build as build_plain
from core.build.declared.charts import add_file, build_chart, pulled_files
from core.build.declared.fields import ARGO_SOURCE, Unusable, as_go_reads, checked
from core.build.declared.locations import file_in, folder_in, path_in_repository, snapshot_at
from core.build.helm.lenient import read_map
from core.build.helm.values import Values
from core.build.helm_release import ReleaseName
from core.build.kustomize.place import Place
from core.build.merging import merge_patched
from core.build.values import Build
from core.build.walk import kustomization_in, shown
from core.config.values import HelmOptions, JsonnetOptions
from core.model.errors import Problem
from core.model.keys import Json, ObjectKey, dig
from core.model.structs import replace
from core.model.text import some_of
from core.projects.values import ApplicationSource, Location, sources_of
from core.source.commits import commit_of
from core.source.values import Snapshot

_TOOLS = ("helm", "kustomize", "directory", "plugin")
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|([-*#$@!?0-9]|\w+)|\{)", re.ASCII)  # as in Go's os.Expand
_REVISION_LENGTHS = {
    "ARGOCD_APP_REVISION": 64,
    "ARGOCD_APP_REVISION_SHORT": 7,
    "ARGOCD_APP_REVISION_SHORT_8": 8,
}
# A block with nothing else counts as absent, and does not decide the source's type.
_MODIFIERS = (
    *("forceCommonLabels", "forceCommonAnnotations", "commonAnnotationsEnvsubst"),
    *("labelWithoutSelector", "labelIncludeTemplates"),
)
_SKIP_MARK = b"+argocd:skip-file-rendering"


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


class _Source(Struct):
    request: BuildRequest
    declared_source: ApplicationSource
    source: Json
    named: dict[str, Location]
    problems: list[Problem]

    @property
    def _name(self) -> str:
        return str(self.declared_source.application["metadata"]["name"])

    @property
    def _instance(self) -> str:
        """Outside Argo CD's own namespace, an Application's name has its namespace before it."""
        prefix = self.declared_source.foreign_namespace
        return f"{prefix}_{self._name}" if prefix else self._name

    def build(self) -> list[Build]:
        if self.source.get("chart"):
            self._require_enabled("helm")
            return [self._chart()]
        folder = folder_in(self.request, self.request.snapshot)
        idle = [tool for tool in _TOOLS[:-1] if _is_idle(self.source.get(tool, {}))]
        self.source = {name: value for name, value in self.source.items() if name not in idle}
        self._read_overrides()
        blocks = [tool for tool in _TOOLS if tool in self.source]
        if "plugin" in self.source:
            raise Unusable("a config management plugin is not supported")
        if len(blocks) > 1:
            raise Unusable(f"a source has one type, and this one has {' and '.join(blocks)}")
        if blocks == ["kustomize"] or (not blocks and kustomization_in(folder)):
            self._require_enabled("kustomize")
            place = Place(self.declared_source.file, line=self.declared_source.line)
            edits = argo_edits(self.source.get("kustomize", {}), place, self._expanded)
            settings, by_argo_cd = self.declared_source.settings, self._is_left_to_argo_cd
            return [build_with_edits(self.request, folder, edits, settings, by_argo_cd=by_argo_cd)]
        if blocks == ["helm"] or (not blocks and os.path.exists(folder / "Chart.yaml")):
            self._require_enabled("helm")
            return [self._chart()]
        return self._directory()

    @property
    def _is_left_to_argo_cd(self) -> bool:
        is_adopting = self.request.project.inventory_policy != "must_match"
        return self.declared_source.is_running and not is_adopting

    def _require_enabled(self, tool: str) -> None:
        if self._is_left_to_argo_cd and tool in self.declared_source.settings.disabled_tools:
            raise Unusable(f"argocd-cm turns {tool} off, so Argo CD does not build this with it")

    def _read_overrides(self) -> None:
        snapshot = self.request.snapshot
        for name in (".argocd-source.yaml", f".argocd-source-{self._instance}.yaml"):
            path = path_in_repository(name, snapshot.path)
            if os.path.isfile(file := file_in(self.request, snapshot, path)):
                patch = read_map(self.request.files.read_bytes(file, path), path)
                patched = as_go_reads(merge_patched(self.source, patch), ARGO_SOURCE)
                patched = checked(patched, ARGO_SOURCE, path)
                # Argo CD reads the result over the source as it was, so a null removes no field.
                blocks = (tool for tool in _TOOLS if tool in patched)
                self.source = self.source | {t: self.source.get(t, {}) | patched[t] for t in blocks}

    def _expanded(self, text: str) -> str:
        spec, source = self.declared_source.application["spec"], self.source
        known = {
            "NAME": self._instance,
            "NAMESPACE": dig(spec, "destination", "namespace"),
            "PROJECT_NAME": spec.get("project") or "default",
            "SOURCE_PATH": source.get("path"),
            "SOURCE_REPO_URL": source.get("repoURL"),
            "SOURCE_TARGET_REVISION": source.get("targetRevision"),
        }

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[2] or ""
            if length := _REVISION_LENGTHS.get(name):
                return self._revision()[:length]
            own = name.startswith("ARGOCD_APP_") and known.get(name.removeprefix("ARGOCD_APP_"))
            return "$" if name == "$" else str(own or "")

        return _VARIABLE.sub(value, text)

    def _revision(self) -> str:
        snapshot = self.request.snapshot
        commit, self.request.files.reads_more = snapshot.revision.commit, True
        if commit is None and not snapshot.is_commit and os.path.exists(snapshot.root / ".git"):
            commit = commit_of(snapshot.root, "HEAD")
        if commit is None or self.source.get("chart"):
            raise Unusable("$ARGOCD_APP_REVISION is supported only in the first Git source")
        return commit

    def _directory(self) -> list[Build]:
        request, options = self.request, self.source.get("directory", {})
        snapshot, files = request.snapshot, request.files
        include, exclude = options.get("include") or "*", options.get("exclude", "")
        found = []
        for parent, folders, names in os.walk(snapshot.folder):
            folders[:] = sorted(set(folders) - {".git"}) if options.get("recurse") else []
            files.touch_folder(snapshot.root / parent)
            for name in sorted(names):
                relative = os.path.relpath(f"{parent}/{name}", snapshot.folder)
                if not name.endswith((".yaml", ".yml", ".json", ".jsonnet")):
                    continue
                if matches(include, relative) and not matches(exclude, relative):
                    found.append(file_in(request, snapshot, f"{snapshot.path or '.'}/{relative}"))
        found = [
            path
            for path in filter(os.path.isfile, found)
            if _SKIP_MARK not in files.read_bytes(path, shown(snapshot, path))
        ]
        jsonnet = tuple(path for path in found if path.suffix == ".jsonnet")
        plain = tuple(path for path in found if path.suffix != ".jsonnet")
        parts = [build_plain(request, plain, self.problems)]
        if jsonnet:
            self._require_enabled("jsonnet")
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
            files = (each.get("path", "") for each in helm.get("fileParameters", ()))
            if any(not name.startswith("$") for name in (*helm.get("valueFiles", ()), *files)):
                home = pulled_files(request, options)
        if helm.get("version") not in (None, "", "v3"):
            raise Unusable("helm.version can only be v3")
        values = Values()
        named = [self._named_file(name, home) for name in helm.get("valueFiles", ())]
        for each in value_files(request, named, optional=bool(helm.get("ignoreMissingValueFiles"))):
            add_file(values, request, *each)
        inline = helm.get("valuesObject")
        if inline is None:
            inline = read_map(helm.get("values", "").encode(), "helm.values")
        settings: dict[bool, dict[str, str]] = {False: {}, True: {}}
        for each in helm.get("parameters", ()):
            name, value = each.get("name", ""), _escaped(self._expanded(each.get("value", "")))
            settings[bool(each.get("forceString"))][name] = f"{name}={value}"
        flags = [f"--set-string={each}" for each in settings[True].values()]
        set_files, contents = {}, {}
        for each in helm.get("fileParameters", ()):
            name, (snapshot, path) = (
                each.get("name", ""),
                self._named_file(each.get("path", ""), home),
            )
            file = file_in(request, snapshot, path)
            contents[name] = request.files.read_text(file, path)
            set_files[name] = f"{name}={_escaped(str(file))}"
        flags += [f"--api-versions={each}" for each in helm.get("apiVersions", ())]
        flags += [f"--kube-version={each}" for each in filter(None, [helm.get("kubeVersion")])]
        flags += ["--skip-schema-validation"] * helm.get("skipSchemaValidation", False)
        flags += ["--skip-tests"] * helm.get("skipTests", False)
        options = replace(options, values=inline, set_values=tuple(settings[False].values()))
        namespace = helm.get("namespace") or request.chart_namespace
        is_pinned = helm.get("kubeVersion") or helm.get("apiVersions")
        extras = ChartExtras(
            flags=tuple(flags),
            crds=not helm.get("skipCrds"),
            always_installs=True,
            post_render_inputs=json.dumps(contents) if contents else "",
            set_files=tuple(set_files.values()),
            looks_up=not (
                is_pinned or self._is_argos(ReleaseName(namespace, options.release_name or ""))
            ),
        )
        request = replace(
            request,
            project=replace(request.project, helm=options),
            chart_namespace=namespace,
            chart_extras=extras,
        )
        return build_chart(request, values, self.problems)

    def _is_argos(self, release: ReleaseName) -> bool:
        """Whether a running Argo CD renders the chart. It gives `lookup` no cluster."""
        if (cluster := self.request.cluster) is None:
            return False
        return self._is_left_to_argo_cd and cluster.past(release).record is None

    def _named_file(self, name: str, home: Snapshot) -> tuple[Snapshot, str]:
        first, _, rest = name.partition("/")
        if first in self.named:
            home, name = (
                snapshot_at(self.request, self.declared_source, self.named[first], ""),
                rest,
            )
        elif re.fullmatch(r"\$[\w-]+", first) and not first.startswith("$ARGOCD_"):
            raise Unusable(f'no source has "ref: {first[1:]}"')
        if "://" in name:
            raise Unusable("a values file that is a URL is not supported")
        return home, path_in_repository(self._expanded(name), home.path)


def _escaped(value: str) -> str:
    """A comma splits only a list in braces."""
    is_list = value.startswith("{") and value.endswith("}")
    return value if is_list else re.sub(r"(?<!\\),", r"\\,", value)


def _is_idle(block: Json) -> bool:
    given = (value for name, value in block.items() if name not in _MODIFIERS)
    return not any(given) and "valuesObject" not in block
