"""Flux's Kustomization and HelmRelease, as projects."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable

from msgspec import Struct

from core.build.declared.fields import (
    FLUX_KUSTOMIZATION,
    FLUX_SOURCES,
    HELM_RELEASE,
    Unusable,
    checked,
    required,
)
from core.build.declared.locations import path_in_repository
from core.build.flux.cluster_data import ClusterData, data_of
from core.build.flux.marks import is_left_alone, is_only_created
from core.build.flux.variables import Substitution, Unknown
from core.build.values import Manifest, Origin
from core.config.durations import parse_duration
from core.config.values import HelmOptions, IgnoreRule
from core.model.keys import Json, ObjectKey, dig
from core.model.structs import replace
from core.projects.argo.destinations import Destination
from core.projects.cluster_objects import Answer
from core.projects.declaration import Declaration
from core.projects.repositories import Repositories
from core.projects.values import (
    AT_HAND,
    Copy,
    DataSource,
    HelmReleaseSource,
    KustomizationSource,
    Location,
    Variables,
)

Reference = tuple[str, str, str]  # kind, namespace and name
_BOOTSTRAPPED = ("GitRepository", "flux-system", "flux-system")
_LONGEST_RELEASE_NAME = 53
_SOURCE_APIS = ("source.toolkit.fluxcd.io/v1", "source.toolkit.fluxcd.io/v1beta2")
_PLURALS = {
    **{f"{each}Repository": f"{each.lower()}repositories" for each in ("Git", "Helm", "OCI")},
    "HelmChart": "helmcharts",
}


class NotInGit(Unusable):
    """Another project may yet turn out to build it."""


class FluxReader(Struct):
    item: Declaration
    find: Callable[[Reference], Manifest | None]  # among all that is built so far
    find_live: Callable[[str, str, str, str], Answer]  # by API, plural, namespace and name
    is_connected: bool
    repositories: Repositories
    stand_ins: dict[str, str]  # the config's variables, for a source that is not in Git
    inherited: Variables | None = None  # of the Kustomization that declares it
    lacks_data: bool = False

    def read(self) -> None:
        (self._kustomization if self.item.kind == "kustomization" else self._release)()

    def _kustomization(self) -> None:
        item = self.item
        if item.manifest.unreadable:
            raise Unusable(item.manifest.unreadable)
        spec = checked(item.body.get("spec"), FLUX_KUSTOMIZATION)
        self._common(spec)
        item.use_namespace(spec.get("targetNamespace") or "default")
        item.settings["prune"] = spec.get("prune", False)
        item.sync_options = ("Force=true",) * spec.get("force", False)
        item.awaits_all = spec.get("wait", False)
        for check in () if item.awaits_all else spec.get("healthChecks", ()):
            group = check.get("apiVersion", "").rpartition("/")[0]
            item.awaits.append(ObjectKey(group, *self._reference(check)))
        if dig(spec, "decryption", "provider") not in (None, "sops"):
            raise Unusable("spec.decryption.provider can only be sops")
        post = spec.get("postBuild", {})
        sources = tuple(map(self._data_source, post.get("substituteFrom", ())))
        given = post.get("substitute", {})
        if any(each.data is None for each in sources):
            given = self.stand_ins | given
        variables = Variables(sources, given, in_flux=True)
        source = self._reference(required(spec, "sourceRef"))
        if source[0] == "ExternalArtifact":
            copies = self._copies(source)
            item.declared_source = KustomizationSource(
                copies[0].location, spec=spec, copies=copies, variables=variables
            )
        else:
            home, ignore = self._git(source)
            path = path_in_repository(spec.get("path", ""))
            item.declared_source = KustomizationSource(
                home, path, spec=spec, ignore=ignore, variables=variables
            )

    def _release(self) -> None:
        item = self.item
        body, deferred = self._with_values_deferred()
        spec = checked(body.get("spec"), HELM_RELEASE)
        self._common(spec)
        target = spec.get("targetNamespace")
        item.use_namespace(target or item.key.namespace)
        name = spec.get("releaseName") or "-".join(filter(None, [target, item.key.name]))
        if len(name) > _LONGEST_RELEASE_NAME:
            name = f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
        self._helm_actions(spec)
        values_from = tuple(map(self._data_source, spec.get("valuesFrom", ())))
        if ("chart" in spec) == ("chartRef" in spec):
            raise Unusable("give either spec.chart or spec.chartRef")
        home, path, namespace = AT_HAND, "", item.key.namespace
        source = self._reference(spec["chartRef"]) if "chartRef" in spec else None
        if source and source[0] != "HelmChart":
            oci = self._source(source, "OCIRepository")
            url, _, chart = required(oci, "url").rstrip("/").rpartition("/")
            version = dig(oci, "ref", "semver") or dig(oci, "ref", "tag")
            version = None if version == "latest" else version
            item.notices.append("the chart's version does not gain the digest that Flux adds")
            options = HelmOptions(name, chart, url, version and version.replace("_", "+"))
        else:
            if source:
                spec, namespace = spec | {"chart": {"spec": self._source(source)}}, source[1]
            wanted = required(spec["chart"], "spec", "spec.chart")
            if wanted.get("verify"):
                item.obstacles.append("verifying its chart's signature is not supported")
            source = self._reference(required(wanted, "sourceRef", "the chart"), namespace)
            chart = required(wanted, "chart", "the chart")
            if wanted.get("reconcileStrategy") == "Revision" and source[0] != "HelmRepository":
                item.notices.append("the chart's version does not gain the commit that Flux adds")
            if source[0] == "HelmRepository":
                url = required(self._source(source), "url")
                options = HelmOptions(name, chart, url, wanted.get("version") or "*")
            else:
                home, path = self._git(source)[0], path_in_repository(chart)
                options = HelmOptions(name)
        item.settings["helm"] = options
        storage = spec.get("storageNamespace") or item.key.namespace
        item.declared_source = HelmReleaseSource(
            home,
            path,
            spec=spec,
            values_from=values_from,
            variables=deferred,
            storage_namespace=storage,
        )

    def _with_values_deferred(self) -> tuple[Json, Variables | None]:
        """A variable that only the cluster has can wait until a plan, if it is in the values."""
        body, unreadable = self.item.body, self.item.manifest.unreadable
        if not unreadable:
            return body, None
        if self.inherited and isinstance(spec := body.get("spec"), dict):
            substitution = Substitution(self.inherited, ClusterData(None), set())
            try:
                rest = substitution.apply(spec | {"values": None})
            except Unknown as doubt:
                raise Unusable(str(doubt)) from None
            try:
                substitution.apply(spec.get("values"))
            except Unknown as doubt:
                if str(doubt) == unreadable:
                    return {"spec": rest | {"values": spec["values"]}}, self.inherited
        raise Unusable(unreadable)

    def _helm_actions(self, spec: Json) -> None:
        item, install, upgrade = self.item, spec.get("install", {}), spec.get("upgrade", {})
        options = ["CreateNamespace=true"] * install.get("createNamespace", False)
        item.sync_options = (*options, *["Replace=true"] * upgrade.get("force", False))
        if install.get("disableHooks", False) != upgrade.get("disableHooks", False):
            item.obstacles.append("disableHooks for only one of install and upgrade is unsupported")
        if dig(spec, "test", "enable"):
            item.notices.append("the chart's tests are not run")
        skips_crds = install.get("crds") == "Skip" or install.get("skipCRDs")
        if skips_crds and upgrade.get("crds", "Skip") != "Skip":
            item.obstacles.append("CRDs on an upgrade, and not on an install, are not supported")
        if timeouts := [
            _seconds(each["timeout"]) for each in (install, upgrade) if "timeout" in each
        ]:
            shared = item.settings.get("reconcile_timeout", 0) if len(timeouts) < 2 else 0
            item.settings["reconcile_timeout"] = max(shared, *timeouts)
        rules = dig(spec, "driftDetection", "ignore") or ()
        item.settings["ignore_differences"] = tuple(map(_ignore_rule, rules))

    def _common(self, spec: Json) -> None:
        item = self.item
        for entry in spec.get("dependsOn", ()):
            _, namespace, name = self._reference(entry)
            item.needs.append(item.key._replace(namespace=namespace, name=name))
            if entry.get("readyExpr"):
                item.obstacles.append("readyExpr in spec.dependsOn is not supported")
        if "timeout" in spec:
            item.settings["reconcile_timeout"] = _seconds(spec["timeout"])
        if spec.get("suspend"):
            item.suspend("it is suspended")
        if spec.get("kubeConfig"):
            why = "spec.kubeConfig names another cluster; choose it with --project and --context"
            item.destination = Destination("? spec.kubeConfig", why)
        if spec.get("serviceAccountName"):
            item.obstacles.append(
                "spec.serviceAccountName is not supported: a sync has your rights"
            )
        if spec.get("healthCheckExprs"):
            item.obstacles.append("spec.healthCheckExprs is not supported")

    def _reference(self, entry: Json, namespace: str = "") -> Reference:
        own = entry.get("namespace") or namespace or self.item.key.namespace
        return entry.get("kind", ""), own, entry.get("name", "")

    def _found(self, reference: Reference) -> Manifest:
        if (manifest := self.find(reference)) is None:
            return self._source_in_cluster(reference)
        if manifest.unreadable:
            raise Unusable(f"its source cannot be read: {manifest.unreadable}")
        return manifest

    def _source_in_cluster(self, reference: Reference) -> Manifest:
        self.lacks_data, missing = True, "its source, {} {}/{}, is not in Git".format(*reference)
        for api in _SOURCE_APIS if reference[0] in _PLURALS else ():
            answer = self.find_live(api, _PLURALS[reference[0]], *reference[1:])
            if answer.objects:
                return Manifest(answer.objects[0], Origin("the cluster", 1))
            if answer.doubt:
                raise NotInGit(f"{missing}, and cannot be read from the cluster: {answer.doubt}")
        raise NotInGit(missing)

    def _source(self, reference: Reference, kind: str | None = None) -> Json:
        if kind not in (None, reference[0]):
            raise Unusable(f"a source of the kind {reference[0]} is not supported here")
        shape, name = FLUX_SOURCES[reference[0]], "{} {}/{}: spec".format(*reference)
        spec = checked(self._found(reference).body.get("spec"), shape, name)
        if spec.get("verify"):
            self.item.obstacles.append(f"{name}.verify is not supported")
        if spec.get("suspend"):
            self.item.suspend(f"its {reference[0]} is suspended")
        return spec

    def _git(self, reference: Reference) -> tuple[Location, str]:
        """Also the source's ignore patterns."""
        found = self.find(reference)
        if reference == _BOOTSTRAPPED and found is None and self.repositories.has_files:
            return AT_HAND, ""
        spec = self._source(reference, "GitRepository")
        ref = spec.get("ref", {})
        kind = next((k for k in ("commit", "name", "semver", "tag") if ref.get(k)), "branch")
        if kind == "semver":
            raise Unusable("a GitRepository's ref.semver is not supported")
        is_branch = kind == "branch" or ref[kind].startswith("refs/heads/")
        revision = re.sub("^refs/(heads|tags)/", "", ref.get(kind) or "master")
        # Bootstrapping writes that file into the very repository that it names.
        is_own = found is not None and found.origin.file.endswith("/gotk-sync.yaml")
        url = None if is_own else required(spec, "url")
        location = self.repositories.locate(url, revision, is_branch=is_branch)
        self.repositories.note_branch(self.item, location, revision)
        return location, spec.get("ignore", "")

    def _copies(self, artifact: Reference) -> tuple[Copy, ...]:
        body = self._found(artifact).body
        spec = checked(
            body.get("spec"), FLUX_SOURCES["ArtifactGenerator"], "ArtifactGenerator.spec"
        )
        aliases = {f"@{each.get('alias')}": each for each in spec.get("sources", ())}
        wanted = next(each for each in spec["artifacts"] if each.get("name") == artifact[2])
        copies = []
        for step in required(wanted, "copy", "an artifact"):
            alias, _, pattern = step.get("from", "").partition("/")
            target, _, to = step.get("to", "").partition("/")
            if alias not in aliases or target != "@artifact":
                raise Unusable("an artifact copies from @ALIAS/... to @artifact/...")
            if step.get("strategy", "Overwrite") != "Overwrite":
                raise Unusable("of an artifact's strategies, only Overwrite is supported")
            location, ignore = self._git(self._reference(aliases[alias], artifact[1]))
            copies.append(Copy(location, pattern, to, tuple(step.get("exclude", ())), ignore))
        return tuple(copies)

    def _data_source(self, entry: Json) -> DataSource:
        reference = self._reference(entry)
        if reference[0] not in ("ConfigMap", "Secret"):
            raise Unusable("values and variables come from a ConfigMap or a Secret")
        optional, manifest = entry.get("optional", False), self.find(reference)
        self.lacks_data |= manifest is None
        source = DataSource(*reference, optional)
        if manifest is not None and manifest.unreadable:
            return replace(source, unreadable=manifest.unreadable)
        if manifest is not None:
            is_placeholder = is_only_created(manifest.body) or is_left_alone(manifest.body)
            source = replace(source, data=data_of(manifest.body), is_placeholder=is_placeholder)
        if not (source.is_read_live and self.is_connected):
            return source
        answer = self.find_live("v1", f"{source.kind.lower()}s", source.namespace, source.name)
        if answer.objects:
            return replace(source, seen=data_of(answer.objects[0] | {"kind": source.kind}))
        is_empty = optional and manifest is None and not answer.doubt
        return replace(source, seen={}) if is_empty else source


def _seconds(timeout: str) -> float:
    try:
        return parse_duration(timeout)
    except ValueError:
        raise Unusable("a timeout is no duration such as 5m") from None


def _ignore_rule(rule: Json) -> IgnoreRule:
    target: Json = {name: _as_glob(text) for name, text in rule.get("target", {}).items()}
    if not all(path.startswith("/") for path in rule.get("paths", ())):
        raise Unusable("driftDetection.ignore of a whole object is not supported")
    return IgnoreRule(**target, json_pointers=tuple(rule.get("paths", ())), drift_only=True)


def _as_glob(pattern: str) -> str:
    if not re.fullmatch(r"(?:[\w.-]|(?<=\.)\*)*", pattern):
        raise Unusable("in a target of driftDetection.ignore, no pattern but .* is supported")
    return pattern.replace(".*", "*")
