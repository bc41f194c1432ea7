"""Builds one kustomization on top of its bases and components."""

from __future__ import annotations

import posixpath

from msgspec import Struct, field

from core.build.kustomize import field_configurations, variables
from core.build.kustomize.call_list import OwnCalls, plugin_call
from core.build.kustomize.field_configurations import EMPTY, Configuration
from core.build.kustomize.folder import Folder
from core.build.kustomize.generators.behavior import absorb
from core.build.kustomize.known_fields import CONFIGURATION, fits
from core.build.kustomize.place import Fault
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.plugins import generate, transform
from core.build.kustomize.resource import Resource
from core.build.kustomize.resource_files import load_kustomization, resources_from
from core.build.kustomize.resource_id import ResourceId
from core.build.kustomize.resource_set import ResourceSet
from core.build.kustomize.schema import builtin
from core.build.kustomize.setting import Setting
from core.model.keys import Json, labels_of


class Accumulated(Struct):
    """What a kustomization hands to the one above it."""

    resources: ResourceSet = field(default_factory=ResourceSet)
    fields: Configuration = EMPTY
    variables: dict[str, Setting] = field(default_factory=dict)


class Layer:
    def __init__(self, kustomization: Setting, folder: Folder, parent: Layer | None = None) -> None:
        self._own = kustomization
        self._namespace: Setting = kustomization["namespace"]
        if parent and not self._namespace:
            self._namespace = parent._namespace
        self._folder = folder
        self._context = folder.context
        self._report = folder.context.report

    def build(self, result: Accumulated) -> Accumulated:
        """A component is given what its parent has so far; anything else starts empty."""
        own, calls = self._own, OwnCalls(self._own, self._folder)
        with self._report.catching(own["openapi"].place):
            self._choose_schema(own["openapi"], result.resources)
        self._load(result, [*own["resources"], *own["bases"]])
        self._configure(result)
        generators = [*calls.generators(self._namespace)]
        for call in generators + self._plugins(own["generators"], "Generator"):
            self._generate(result.resources, call)
        for entry in own["components"]:
            with self._report.catching(entry.place, loads_objects=True):
                self._descend(entry, result, component=True)
        for call in calls.transformers(result.fields):
            self._transform(result.resources, call)
        for call in self._plugins(own["transformers"], "Transformer"):
            self._transform(result.resources, call)
        for call in self._plugins(own["validators"], "Transformer"):
            self._validate(result.resources, call)
        for entry in own["vars"]:
            with self._report.catching(entry.place):
                variables.declare(result.variables, entry)
                variables.bind(entry, result.resources)
        return result

    def _choose_schema(self, setting: Setting, resources: ResourceSet) -> None:
        schemas = self._context.schemas
        path, version = setting["path"], setting["version"]
        documents = self._folder.documents(path, "kubectl") if path.given else []
        if not setting or schemas.chosen:
            return
        schemas.chosen = True
        if path.given and version.given:
            raise setting.fault("openapi takes a version or a path, not both")
        if version and version.text != builtin()["kubernetes"]:
            raise version.fault(f"the only built-in OpenAPI version is {builtin()['kubernetes']}")
        if documents and not isinstance(documents[0].value, dict):
            raise documents[0].fault("this is not an OpenAPI document")
        if documents:
            schemas.use(documents[0].value)
            for resource in resources:
                resource.reidentify()  # its kind may now be cluster-scoped

    def _load(self, result: Accumulated, entries: list[Setting]) -> None:
        taken = {resource.id: resource for resource in result.resources}
        for entry in entries:
            with self._report.catching(entry.place, loads_objects=True):
                if self._folder.is_file(entry):
                    loaded = self._resources(self._folder.objects(entry), entry.text)
                    self._append(result.resources, loaded, taken, entry)
                    continue
                base = self._descend(entry, Accumulated(), component=False)
                self._append(result.resources, list(base.resources), taken, entry)
                result.fields = result.fields.merged(base.fields)
                for variable in base.variables.values():
                    variables.declare(result.variables, variable)

    def _resources(self, documents: list[Setting], file: str) -> list[Resource]:
        resources = resources_from(documents, self._context)
        if self._context.keeps_notes:
            for resource in resources:
                resource.origin_note = self._folder.note(file)
        return resources

    def _append(
        self,
        resources: ResourceSet,
        incoming: list[Resource],
        taken: dict[ResourceId, Resource],
        entry: Setting,
    ) -> None:
        for resource in incoming:
            first = taken.setdefault(resource.id, resource)
            if first is resource:
                resources.add(resource)
            elif first.place.origin() == resource.place.origin():
                message = f"{resource} ({first.place.origin()}) comes in a second time here"
                self._report.add(message, entry.place)
            else:
                message = f"{resource} is already defined at {first.place.origin()}"
                self._report.add(message, resource.place)

    def _descend(self, entry: Setting, result: Accumulated, *, component: bool) -> Accumulated:
        folder = self._folder.enter(entry)
        kustomization = load_kustomization(folder)
        if kustomization is None:
            self._report.objects_missing = True
            return result
        if (kustomization["kind"].text == "Component") != component:
            what, where = ("not a", "resources") if component else ("a", "components")
            shown = folder.shown(folder.path)
            raise entry.fault(f'"{shown}" is {what} Component; list it under {where}')
        return Layer(kustomization, folder, self).build(result)

    def _configure(self, result: Accumulated) -> None:
        added, from_crds = EMPTY, EMPTY
        for entry in self._own["configurations"]:
            with self._report.catching(entry.place):
                for content in self._folder.documents(entry, "kubectl")[:1]:
                    if fits(content, CONFIGURATION, self._report, "the configuration"):
                        added = added.merged(field_configurations.from_file(content))
        for entry in self._own["crds"]:
            with self._report.catching(entry.place):
                for content in self._folder.documents(entry, "kubectl")[:1]:
                    from_crds = from_crds.merged(field_configurations.from_definitions(content))
        with self._report.catching(self._own["configurations"].place):
            own = field_configurations.defaults().merged(added)
            result.fields = result.fields.merged(own).merged(from_crds)

    def _plugins(self, entries: Setting, role: str) -> list[PluginCall]:
        """As in kustomize, the inline configs run before those in files."""
        configs, paths, calls = Accumulated(), [], []
        for entry in entries:
            if not entry.is_inline:
                paths.append(entry)
                continue
            with self._report.catching(entry.place):
                file = posixpath.basename(self._own.place.file)
                for resource in self._resources(self._folder.inline(entry), file):
                    configs.resources.add(resource)
        self._load(configs, paths)
        for config in configs.resources:
            with self._report.catching(config.place, loads_objects=role == "Generator"):
                if config.unreadable:
                    raise Fault("this config cannot be decrypted")
                if call := plugin_call(config, self._folder, role):
                    calls.append(call)
        return calls

    def _generate(self, resources: ResourceSet, call: PluginCall) -> None:
        with self._report.catching(call.config.place, loads_objects=True):
            for resource in generate(call):
                resource.origin_note = call.notes[0] if call.notes else None
                absorb(resources, resource)

    def _transform(self, resources: ResourceSet, call: PluginCall) -> None:
        with self._report.catching(call.config.place):
            transform(resources, call)
        if call.notes:
            for resource in resources:
                # One that lost its origin counts as made by this call.
                lost = resource.origin_note is None
                resource.origin_note = resource.origin_note or call.notes[0]
                resource.transformer_notes += call.notes[lost:]
                resource.annotations_to_text()

    def _validate(self, resources: ResourceSet, call: PluginCall) -> None:
        before = [resource.body for resource in resources]
        with self._report.catching(call.config.place):
            transform(resources, call)
            if before != [_without_stamp(resource.body) for resource in resources]:
                raise call.config.fault("a validator may not change the objects")


def _without_stamp(body: Json) -> Json:
    """A validator may leave one label."""
    if "validated-by" not in (labels := labels_of(body)):
        return body
    metadata = {key: value for key, value in body["metadata"].items() if key != "labels"}
    others = {key: value for key, value in labels.items() if key != "validated-by"}
    return body | {"metadata": metadata | ({"labels": others} if others else {})}
