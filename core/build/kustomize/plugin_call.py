"""One run of a built-in generator or transformer."""

from __future__ import annotations

from msgspec import Struct, field

from core.build.kustomize.field_specs import FieldSpecs
from core.build.kustomize.folder import Folder
from core.build.kustomize.place import Report
from core.build.kustomize.setting import Setting
from core.model.keys import Json


class PluginCall(Struct, frozen=True):
    """A kustomization's own fields become the same calls as a plugin's config does."""

    kind: str
    config: Setting  # shaped as known_fields.PLUGINS says
    folder: Folder
    fields: FieldSpecs = field(default_factory=FieldSpecs)
    notes: tuple[Json, ...] = ()  # for buildMetadata

    @property
    def report(self) -> Report:
        return self.folder.context.report
