"""The secret values that go into a kustomization which the real program builds.

Its output may hold them in any object, and no Secret beside: one can be left out, or patched.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from core.build.files import FileCache
from core.build.helm.lenient import read_leniently
from core.build.kustomize.generators.env_file import pairs_in
from core.build.kustomize.place import Place
from core.build.kustomize.setting import Setting
from core.build.kustomize.transformers.replacements import SECRET_AS_NAME
from core.build.layout import KustomizationReader
from core.build.values import Build, Manifest
from core.build.walk import inside, kustomization_in, shown
from core.model.errors import InputError, Problem
from core.model.keys import text_at
from core.model.structs import replace
from core.secrets.fields import decoded, is_secret, scalars_in, secret_values
from core.secrets.spellings import encodings_of
from core.source.values import Snapshot
from core.yamlio import decode_text

# Their entries are YAML, or name a file of it.
_YAML_FIELDS = ("resources", "bases", "generators", "patchesStrategicMerge")
_COPYING_FIELDS = ("replacements", "vars", "transformers")


class SecretInputs:
    """A file that cannot be read is passed over: kustomize says what is wrong with it."""

    def __init__(self, snapshot: Snapshot, top: Path, files: FileCache) -> None:
        self._snapshot, self._files = snapshot, files
        self.values: set[str] = set()
        self._may_copy = False
        self._naming_by_default: Path | None = None  # a folder whose replacement may do that
        reader = KustomizationReader(snapshot, files, lenient=True)
        for folder in (top, *map(Path, filter(os.path.isabs, reader.bases(top)))):
            own = Setting(reader.fields(folder), Place(""))
            self.values.update(filter(None, self._in_kustomization(own, folder)))
            self._may_copy |= any(own[field] for field in _COPYING_FIELDS)
            plugins = (
                body for each in own["transformers"] for body in self._documents(each, folder)
            )
            for holder in (own, *Setting(list(plugins), Place(""))):
                self._note_replacements(holder["replacements"], folder)

    def marked_in(self, build: Build) -> Build:
        """Nothing tells where a value was copied to, so any field that equals one counts."""

        def marked(manifest: Manifest) -> Manifest:
            texts = set(scalars_in(manifest.body))
            copies = {text for text in texts if text in self.values or decoded(text) in self.values}
            return replace(manifest, secret_values=frozenset(copies))

        return build.remade(marked) if self._may_copy else build

    def refuse_secret_names(self, build: Build) -> None:
        """A replacement's target with no `fieldPaths` sets the name."""
        if (folder := self._naming_by_default) is None:
            return
        names = " ".join(text_at(each.body, "metadata", "name") for each in build.manifests)
        spellings = (each for value in self.values for each in (value, *encodings_of(value)))
        if any(each in names for each in filter(None, spellings)):
            file = shown(self._snapshot, kustomization_in(folder) or folder)
            raise InputError([Problem(SECRET_AS_NAME, file)])

    def _note_replacements(self, entries: Setting, folder: Path) -> None:
        for entry in entries:
            found = [entry]
            for value in self._documents(entry["path"], folder):
                found += Setting(value if isinstance(value, list) else [value], Place(""))
            for each in found:
                source = each["source"]
                may_be_secret = source["fieldPath"] and source["kind"].text in ("", "Secret")
                if may_be_secret and not all(target["fieldPaths"] for target in each["targets"]):
                    self._naming_by_default = folder

    def _in_kustomization(self, own: Setting, folder: Path) -> Iterator[str]:
        for generator in own["secretGenerator"]:
            yield from self._in_generator(generator, folder)
        patches = (patch[field] for patch in own["patches"] for field in ("path", "patch"))
        for entry in (*(entry for field in _YAML_FIELDS for entry in own[field]), *patches):
            for body in self._documents(entry, folder):
                yield from self._in_object(body, folder)

    def _documents(self, entry: Setting, folder: Path) -> list[Any]:
        with suppress(InputError):
            text = entry.text
            if not entry.is_inline:
                text = decode_text(self._read(folder, text), "")
            return [document.value for document in read_leniently(text, "")[0]]
        return []

    def _in_object(self, body: Any, folder: Path) -> Iterator[str]:
        fields = Setting(body, Place(""))
        if fields["kind"].text == "SecretGenerator":
            yield from self._in_generator(fields, folder)
        elif isinstance(body, dict) and is_secret(body):
            yield from secret_values(body)
        for item in fields["items"]:
            yield from self._in_object(item.value, folder)

    def _in_generator(self, generator: Setting, folder: Path) -> Iterator[str]:
        for entry in generator["literals"]:
            value = entry.text.partition("=")[2]
            yield from (value, value.strip("\"'"))
        for entry in (*generator["envs"], generator["env"]):
            with suppress(InputError):
                yield from (value for _, value, _ in pairs_in(self._read(folder, entry.text), ""))
        for entry in generator["files"]:
            yield self._read(folder, entry.text.rpartition("=")[2]).decode(errors="replace")

    def _read(self, folder: Path, name: str) -> bytes:
        path, snapshot = folder / name, self._snapshot
        if os.path.isfile(path) and (not snapshot.confined or inside(snapshot, path)):
            with suppress(InputError):
                return self._files.read_bytes(path, name)
        return b""
