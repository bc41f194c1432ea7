"""The calls that a kustomization's fields, and the plugin configs that it lists, ask for."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from core.build.kustomize.build_metadata import configured_by
from core.build.kustomize.field_configurations import Configuration
from core.build.kustomize.field_specs import FieldSpec, FieldSpecs
from core.build.kustomize.folder import Folder
from core.build.kustomize.known_fields import PLUGINS, fits
from core.build.kustomize.place import Fault
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_id import Gvk
from core.build.kustomize.setting import Setting
from core.model.keys import Json

_NO_FIELDS = FieldSpecs()
_OWN_LABELS = FieldSpecs([FieldSpec(Gvk(), "metadata/labels", True)])
_OLD_HELM_NAMES = {
    "name": "chartName",
    "version": "chartVersion",
    "repo": "chartRepoUrl",
    "valuesFile": "values",
    "valuesInline": "valuesLocal",
    "valuesMerge": "valuesMerge",
    "releaseName": "releaseName",
    "chartHome": "chartHome",
}


class OwnCalls:
    def __init__(self, kustomization: Setting, folder: Folder) -> None:
        self._kustomization = kustomization
        self._folder = folder

    def generators(self, namespace: Setting) -> Iterator[PluginCall]:
        """`namespace` is for the charts that name none."""
        own = self._kustomization
        for kind in ("ConfigMapGenerator", "SecretGenerator"):
            for entry in own[kind]:
                fields = entry.pairs() | {"sharedOptions": own["generatorOptions"]}
                yield self._call(kind, Setting(fields, entry.place))
        for entry in own["helmCharts"]:
            fields = entry.pairs() | own["helmGlobals"].pairs()
            fields["namespace"] = entry["namespace"] or namespace
            yield self._call("HelmChartInflationGenerator", Setting(fields, entry.place))
        for entry in own["helmChartInflationGenerator"]:
            fields = {new: entry[old] for new, old in _OLD_HELM_NAMES.items()}
            fields["namespace"] = namespace
            yield self._call("HelmChartInflationGenerator", Setting(fields, entry.place))

    def transformers(self, fields: Configuration) -> Iterator[PluginCall]:
        """In kustomize's order, whatever the order of the file."""
        own, gathered = self._kustomization, Setting.gathered
        if paths := own["patchesStrategicMerge"]:
            yield self._call("PatchStrategicMergeTransformer", gathered(paths.place, paths=paths))
        for entry in own["patches"]:
            yield self._call("PatchTransformer", entry)
        if value := own["namespace"]:
            config = gathered(value.place, metadata=gathered(value.place, namespace=value))
            yield self._call("NamespaceTransformer", config, fields["namespace"])
        for name, key in (("namePrefix", "prefix"), ("nameSuffix", "suffix")):
            if value := own[name]:
                config = gathered(value.place, **{key: value})
                yield self._call(f"{key.title()}Transformer", config, fields[name])
        yield from self._label_calls(fields)
        if value := own["commonAnnotations"]:
            config = gathered(value.place, annotations=value)
            yield self._call("AnnotationsTransformer", config, fields["commonAnnotations"])
        for entry in own["patchesJson6902"]:
            config = Setting(entry.pairs() | {"jsonOp": entry["patch"]}, entry.place)
            yield self._call("PatchJson6902Transformer", config)
        for entry in own["replicas"]:
            config = gathered(entry.place, replica=entry)
            yield self._call("ReplicaCountTransformer", config, fields["replicas"])
        if images := [*own["images"], *own["imageTags"]]:
            # One call for all, so that the objects are searched once.
            config = gathered(images[0].place, imageTags=Setting(images, images[0].place))
            yield self._call("ImageTagTransformer", config, fields["images"], times=len(images))
        if value := own["replacements"]:
            yield self._call("ReplacementTransformer", gathered(value.place, replacements=value))

    def _label_calls(self, fields: Configuration) -> Iterator[PluginCall]:
        common, entries = self._kustomization["commonLabels"], self._kustomization["labels"]
        for entry in entries:
            try:
                specs = FieldSpecs.from_setting(entry["fields"]).merged(fields["labels"])
                if entry["includeSelectors"]:
                    specs = specs.merged(fields["commonLabels"])
                else:
                    if entry["includeTemplates"]:
                        specs = specs.merged(fields["templateLabels"])
                    specs = specs.merged(_OWN_LABELS)
            except Fault as fault:
                self._folder.context.report.add(fault.message, entry.place)
                continue
            config = Setting.gathered(entry.place, labels=entry["pairs"])
            yield self._call("LabelTransformer", config, specs)
        if common or entries:
            config = Setting.gathered(common.place, labels=common)
            yield self._call("LabelTransformer", config, fields["commonLabels"])

    def _call(
        self, kind: str, config: Setting, fields: FieldSpecs = _NO_FIELDS, times: int = 1
    ) -> PluginCall:
        notes: tuple[Json, ...] = ()
        if self._folder.context.keeps_notes:
            file = self._folder.note(posixpath.basename(self._kustomization.place.file))
            notes = (configured_by(file, kind),) * times
        return PluginCall(kind, config, self._folder, fields, notes)


def plugin_call(plugin: Resource, folder: Folder, role: str) -> PluginCall | None:
    """None when the config has faults, which are reported."""
    gvk = plugin.id.gvk
    if gvk.api_version != "builtin":
        raise Fault(
            f"{plugin} ({gvk.api_version or 'no apiVersion'}) is a plugin, and a build runs no "
            'code from the repository; "builder: kustomize" in the config runs the real binary'
        )
    if gvk.kind not in PLUGINS or not gvk.kind.endswith(role):
        raise Fault(f"{gvk.kind} is not a built-in {role.lower()}")
    config = Setting(plugin.body, plugin.place)
    if not fits(config, PLUGINS[gvk.kind], folder.context.report, gvk.kind, strict=False):
        return None
    notes: tuple[Json, ...] = ()
    if plugin.origin_note is not None:
        notes = (configured_by(plugin.origin_note, gvk.kind, plugin.id.name, plugin.namespace),)
    return PluginCall(
        gvk.kind, config, folder, FieldSpecs.from_setting(config["fieldSpecs"]), notes
    )
