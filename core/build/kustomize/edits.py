"""Changes that a controller makes to the top kustomization before it builds."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from core.build.kustomize.folder import Folder
from core.build.kustomize.place import Place
from core.build.kustomize.resource_files import load_kustomization
from core.build.kustomize.setting import Setting
from core.model.keys import Json


class Edits(Struct, frozen=True):
    load: Callable[[Folder], Setting | None] = load_kustomization
    unrestricted: bool = False  # a file need not be below its kustomization
    links: Path | None = None  # a folder of links into the repository, which may be read too
    is_ignored: Callable[[Path], bool] | None = None  # such a file counts as absent
    chart_flags: Callable[[], list[str]] = list  # for what an entry of helmCharts leaves open


class Edited:
    """What is added has `place` as its origin."""

    def __init__(self, own: Setting, place: Place) -> None:
        self._own, self._place = own, place
        self._fields = own.pairs()

    def setting(self) -> Setting:
        return Setting(self._fields, self._own.place)

    def set(self, field: str, value: Any) -> None:
        if value:
            self._fields = {k: v for k, v in self._fields.items() if k.lower() != field.lower()}
            self._fields[field] = Setting(value, self._place)

    def append(self, field: str, items: Iterable[Any]) -> None:
        if added := [Setting(item, self._place) for item in items]:
            self.set(field, [*self.setting()[field], *added])

    def entry(self, field: str, name: str) -> Json:
        return next((e.value for e in self.setting()[field] if e["name"].text == name), {})

    def put(self, field: str, item: Json) -> None:
        """In place of the entry of that name, if there is one."""
        new, entries = Setting(item, self._place), list(self.setting()[field])
        if self.entry(field, item.get("name", "")):
            self.set(field, [new if e["name"].text == item.get("name") else e for e in entries])
        else:
            self.set(field, [*entries, new])

    def add_components(self, folder: Folder, options: Json, *, once: bool = False) -> None:
        names = list(options.get("components", ()))
        if once:
            present = {entry.text for entry in self.setting()["components"]}
            names = [name for name in dict.fromkeys(names) if name not in present]
        if options.get("ignoreMissingComponents"):
            paths = {name: folder.resolve(Setting(name, self._place)) for name in names}
            names = [name for name in names if os.path.isdir(paths[name])]
        self.append("components", names)
