"""One object on its way through a build."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from core.build.kustomize.field_origins import Edit, Shifted, Wrote, source_of
from core.build.kustomize.go_scalars import text_of, unquoted
from core.build.kustomize.place import Fault, Place, Spelling
from core.build.kustomize.resource_id import CLUSTER_SCOPE, ResourceId, gvk_of
from core.build.kustomize.schema import Schemas
from core.model.keys import FieldPath, Json, annotations_of
from core.secrets.fields import PUBLIC_FIELDS, decoded, is_secret, scalars_in
from core.yamlio.limits import MAX_NESTING

NAME: FieldPath = ("metadata", "name")
NAMESPACE: FieldPath = ("metadata", "namespace")
LABELS: FieldPath = ("metadata", "labels")
ANNOTATIONS: FieldPath = ("metadata", "annotations")
MISSING: Any = object()
_ID_FIELDS = frozenset({("apiVersion",), ("kind",), ("metadata",), NAME, NAMESPACE})


class Resource:
    """`body` shares its parts with cached files: an edit copies the way down to its field."""

    def __init__(self, body: Json, place: Place, schemas: Schemas, *, verbatim: bool = True):
        self.body = body
        self.place = place
        self.schemas = schemas
        self.history: list[Edit] = [Wrote((), place, verbatim)]
        self.previous: list[ResourceId] = []
        self.prefixes: tuple[str, ...] = ()
        self.suffixes: tuple[str, ...] = ()
        self.behavior = ""  # what a generator wants done with an object of the same id
        self.needs_hash = False
        self.generator_place = place  # of the last generator that gave it content
        self.from_helm = False
        self.origin_note: Json | None = None  # for buildMetadata, as are the next
        self.transformer_notes: list[Json] = []
        self.var_names: tuple[str, ...] = ()
        self.secret_values: frozenset[str] = frozenset()  # that were copied into it
        self.unreadable: str | None = None  # why a part of it could not be decrypted
        self.referrers: list[Resource] = []
        self.on_rename: Callable[[Resource], None] | None = None
        # kustomize makes one value of a label that it adds in several fields of an object, so
        # whatever later overwrites one of them overwrites all. Each field maps to its group.
        self.ties: dict[FieldPath, list[FieldPath]] = {}
        self._respelled_at = 0
        self.id, self.namespace = self._identify()

    def __str__(self) -> str:
        return str(self.id)

    @property
    def original_id(self) -> ResourceId:
        return self.previous[0] if self.previous else self.id

    @property
    def ids(self) -> list[ResourceId]:
        return [*self.previous, self.id]

    def secrets_in(self, path: FieldPath, taken: Any) -> frozenset[str]:
        """What is secret in `taken`, which is the field at `path` or a piece of it."""
        texts = frozenset(scalars_in(taken))
        if is_secret(self.body) and path and path[0] not in PUBLIC_FIELDS:
            return texts.union(filter(None, map(decoded, texts if path[0] == "data" else ())))
        held = self.secret_values
        whole = (secret for secret in held if any(secret in text for text in texts))
        return frozenset((*whole, *(text for text in texts if any(text in each for each in held))))

    def remember_id(self) -> None:
        self.previous.append(self.id)

    @property
    def has_records(self) -> bool:
        """kustomize keeps them in the annotations, so that map exists while a build runs."""
        return bool(self.previous or self.behavior or self.origin_note or self.from_helm)

    def lose_records(self) -> None:
        """What happens in kustomize when the annotations are deleted or replaced as a whole."""
        self.previous, self.prefixes, self.suffixes = [], (), ()
        self.behavior, self.needs_hash, self.from_helm = "", False, False
        self.origin_note, self.transformer_notes = None, []

    def get(self, path: FieldPath, default: Any = None) -> Any:
        value: Any = self.body
        for segment in path:
            if isinstance(value, dict) and segment in value:  # noqa: SIM114
                value = value[segment]
            elif isinstance(value, list) and isinstance(segment, int) and 0 <= segment < len(value):
                value = value[segment]
            else:
                return default
        return value

    def set(
        self,
        path: FieldPath,
        value: Any,
        place: Place,
        *,
        verbatim: bool = False,
        spelling: Spelling | None = None,
    ) -> None:
        """The field's parent must exist. A list may grow by one."""
        self.history.append(Wrote(path, place, verbatim, spelling))
        self.store(path, value)

    def overwrite(
        self, path: FieldPath, value: Any, place: Place, spelling: Spelling | None = None
    ) -> None:
        """Sets a scalar, and those tied to it."""
        for tied in self.ties.get(path) or [path]:
            self.set(tied, value, place, spelling=spelling)

    def untie(self, below: FieldPath) -> None:
        for path in [path for path in self.ties if path[: len(below)] == below]:
            self.ties.pop(path).remove(path)

    def insert(self, path: FieldPath, index: int, value: Any, place: Place, verbatim: bool) -> None:
        items = self.get(path)
        self.store(path, [*items[:index], value, *items[index:]])
        self.history += [Shifted(path, index, 1), Wrote((*path, index), place, verbatim)]

    def remove(self, path: FieldPath) -> None:
        if isinstance(path[-1], int):
            self.history.append(Shifted(path[:-1], path[-1], -1))
        self.store(path, MISSING)

    def store(self, path: FieldPath, value: Any) -> None:
        """Changes a field and leaves its origin as it is."""
        if len(path) > MAX_NESTING:
            raise Fault(f"a field would be nested more than {MAX_NESTING} levels deep")
        if path:
            holder: Any
            self.body = holder = self.body.copy()
            for segment in path[:-1]:
                child = holder[segment] = holder[segment].copy()
                holder = child
            if value is MISSING:
                del holder[path[-1]]
            elif isinstance(holder, list) and path[-1] == len(holder):
                holder.append(value)
            else:
                holder[path[-1]] = value
        else:
            self.body = value
        if not path or path in _ID_FIELDS:
            self.reidentify()

    def adopt(self, other: Resource) -> None:
        """Takes the body of another, with its origins."""
        self.history, self._respelled_at = other.history, 0
        self.ties = {}
        self.draw_on(other)
        self.store((), other.body)

    def draw_on(self, other: Resource) -> None:
        """What takes content from another is as secret and as unknown as that."""
        self.secret_values |= other.secret_values
        self.unreadable = self.unreadable or other.unreadable

    def place_of(self, path: FieldPath) -> Place:
        while path and self.get(path, MISSING) is MISSING:
            path = path[:-1]
        return source_of(self.history, path)[0].place

    def spelling(self, path: FieldPath) -> Spelling:
        value = self.get(path)
        if found := self._typed_as(path):
            # A number that was since turned into a string counts as quoted.
            retyped = isinstance(value, str) and not _reads_as(found.text, value)
            return Spelling(found.text, found.quoted or retyped)
        if isinstance(value, str):
            return Spelling(value, "\n" in value or not _reads_as(value, value))
        return Spelling("null" if value is None else text_of(value), False)

    def text_at(self, path: FieldPath) -> str:
        """A scalar's text as it was typed; empty for a map, a list or an absent field."""
        value = self.get(path, MISSING)
        if value is MISSING or isinstance(value, dict | list):
            return ""
        if isinstance(value, str) and not _may_be_date(value):
            return value
        return self.spelling(path).text

    def texts_at(self, path: FieldPath) -> dict[str, str]:
        found = self.get(path)
        return {key: self.text_at((*path, key)) for key in found} if isinstance(found, dict) else {}

    def pass_through_json(self) -> None:
        """What kustomize does for a JSON patch and to the items of a list: only values survive."""
        # The reader keeps annotations as they were typed, but here 1.10 becomes 1.1.
        for key, text in annotations_of(self.body).items():
            if isinstance(text, str) and not _reads_as(text, text) and not self.origin_note:
                typed = self._typed_as(path := (*ANNOTATIONS, key))
                if typed is not None and not typed.quoted:
                    self.store(path, text_of(unquoted(text)) or text)
        self.ties = {}
        self._respelled_at = len(self.history)

    def annotations_to_text(self) -> None:
        """Where kustomize writes the annotations anew, it makes strings of them all."""
        found = self.get(ANNOTATIONS)
        if found and isinstance(found, dict):
            self.untie(ANNOTATIONS)
            if (texts := self.texts_at(ANNOTATIONS)) != found:
                self.store(ANNOTATIONS, texts)

    def _typed_as(self, path: FieldPath) -> Spelling | None:
        source, number = source_of(self.history, path)
        if number < self._respelled_at:
            return None
        return source.spelling or (source.place.spelling() if source.verbatim else None)

    def _identify(self) -> tuple[ResourceId, str]:
        body = self.body
        metadata = body.get("metadata")
        if not isinstance(metadata, dict):
            metadata = {}
        gvk = gvk_of(text_of(body.get("apiVersion")), text_of(body.get("kind")))
        namespace = text_of(metadata.get("namespace"))
        scope = CLUSTER_SCOPE if self.schemas.is_cluster_scoped(gvk) else namespace or "default"
        return ResourceId(gvk, text_of(metadata.get("name")), scope), namespace

    def reidentify(self) -> None:
        before = self.id
        self.id, self.namespace = self._identify()
        if self.id.gvk[:2] != before.gvk[:2]:
            # Earlier ids record no group or version of their own.
            group, version, _ = self.id.gvk
            self.previous = [
                old._replace(gvk=old.gvk._replace(group=group, version=version))
                for old in self.previous
            ]
        if self.id.name != before.name and self.on_rename is not None:
            self.on_rename(self)


def _may_be_date(text: str) -> bool:
    return text[10:11] == "T" and text[4] == "-" and text[:4].isdigit()


def _reads_as(text: str, value: str) -> bool:
    try:
        return bool(unquoted(text) == value)
    except Fault:
        return False
