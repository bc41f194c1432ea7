"""Images that change, and then those that are new."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from core.model.keys import Json, ObjectKey, map_at, text_at
from core.model.pod_specs import containers_in, pod_spec_of
from core.plan.highlights.findings import Finding, Write, merged
from core.plan.values import Highlight, Topic

_DIGEST = re.compile(r"(?<=sha256:)([0-9a-f]{12})[0-9a-f]{52}")
_VERSION = re.compile(r"(?::[^:/@]*)?(?:@.*)?$")


def highlights(writes: Iterable[Write]) -> Iterator[Highlight]:
    return merged(Topic.IMAGE, (each for w in writes for each in _findings(w)), _worded)


def _worded(keys: Sequence[ObjectKey], phrase: str) -> str:
    return f"{phrase} in {len(keys)} objects" if keys[1:] else phrase


def _findings(write: Write) -> Iterator[Finding]:
    before = _images(write.before)
    for container, image in _images(write.after).items():
        if (old := before.get(container)) is None:
            if image not in before.values():
                yield Finding(write.key, f"{_short(image)} (new)", 1)
        elif old != image:
            repository = _VERSION.sub("", old)
            if repository == _VERSION.sub("", image):
                old = old.removeprefix(repository)[1:] or "latest"
            yield Finding(write.key, f"{_short(image)} (was {_short(old)})")


def _short(image: str) -> str:
    return _DIGEST.sub(r"\1", image)


def _images(body: Json) -> dict[str, str]:
    """By container. An operator's kind often has `spec.image`, and containers beside it."""
    spec = map_at(body, "spec")
    containers = containers_in(pod_spec_of(body) or spec)
    found = {text_at(each, "name"): text_at(each, "image") for each in containers}
    found[""] = text_at(spec, "image") or text_at(spec, "imageName")
    return {name: image for name, image in found.items() if image}
