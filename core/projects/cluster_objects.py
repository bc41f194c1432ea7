"""What a connected command reads from the cluster to find its projects."""

from __future__ import annotations

from collections.abc import Callable
from urllib.parse import quote

from msgspec import Struct

from core.model.keys import Json, dig

# By context and path; None for what does not exist. It blocks, and raises Unanswered.
ReadCluster = Callable[[str | None, str], Json | None]

_CONTENT = ("spec", "data")


class Unanswered(Exception):
    def __init__(self, why: str, *, is_forbidden: bool) -> None:
        super().__init__(why)
        self.is_forbidden = is_forbidden


class Answer(Struct, frozen=True):
    objects: tuple[Json, ...] = ()  # their names and content alone
    doubt: str | None = None  # why they could not be read
    is_forbidden: bool = False


class ClusterObjects:
    """Without `read`, the command is not connected, and nothing is found."""

    def __init__(self, read: ReadCluster | None) -> None:
        self._read = read
        self._answers: dict[tuple[str | None, str], Answer] = {}
        self._failures: dict[str | None, Answer] = {}  # a cluster that is down is waited for once

    @property
    def is_connected(self) -> bool:
        return self._read is not None

    def get(self, context: str | None, api: str, plural: str, namespace: str, name: str) -> Answer:
        """With no namespace, those of that name in any. With no name, all of them."""
        root = f"/apis/{api}" if "/" in api else f"/api/{api}"
        namespace, name = quote(namespace, safe=""), quote(name, safe="")
        if namespace:
            path = f"{root}/namespaces/{namespace}/{plural}/{name}".removesuffix("/")
        else:
            path = f"{root}/{plural}" + f"?fieldSelector=metadata.name%3D{name}" * bool(name)
        if (context, path) not in self._answers:
            self._answers[context, path] = self._ask(context, path)
        return self._answers[context, path]

    def still_hold(self) -> bool:
        self._failures.clear()
        return all(self._ask(*place) == then for place, then in self._answers.items())

    def _ask(self, context: str | None, path: str) -> Answer:
        if self._read is None or context in self._failures:
            return self._failures.get(context, Answer())
        try:
            found = self._read(context, path)
        except Unanswered as error:
            answer = Answer(doubt=str(error), is_forbidden=error.is_forbidden)
            return answer if error.is_forbidden else self._failures.setdefault(context, answer)
        if found is None:
            return Answer()
        return Answer(tuple(map(_content, found.get("items", [found]))))


def _content(body: Json) -> Json:
    """A status that changes all the time must not make the projects be found anew."""
    metadata = {name: dig(body, "metadata", name) for name in ("name", "namespace", "labels")}
    if body.get("kind") != "Application":
        return {"metadata": metadata} | {name: body[name] for name in _CONTENT if name in body}
    types = (dig(body, "status", "sourceType"), *(dig(body, "status", "sourceTypes") or ()))
    return {"metadata": metadata | {"labels": None}, "has_plugin": "Plugin" in types}
