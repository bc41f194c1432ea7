"""One hash of all that a project wants."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable
from functools import cached_property

from msgspec import Struct

from core.build.values import Build
from core.model.fast_json import canonical
from core.model.keys import Json
from core.model.structs import Hidden, RedactedRepr
from core.secrets.fields import is_secret, masked, secret_values
from core.secrets.slow_hash import slow_hash


def secrets_outside_secrets(build: Build) -> set[str]:
    values = set(build.secret_values).union(*(each.secret_values for each in build.manifests))
    return values and values.difference(*(secret_values(each.body) for each in build.manifests))


class ContentHash(RedactedRepr, Struct, frozen=True, eq=False, dict=True):
    """Secret values go through scrypt, so that the result is of no use for guessing them.

    That takes 50 ms, more than all the rest of a small plan, so it waits until it is asked for.
    """

    _plain: hashlib._Hash
    _secret: Hidden[bytes | None]
    _salt: str

    @property
    def is_slow(self) -> bool:
        return self._secret is not None

    @cached_property
    def text(self) -> str:
        whole = self._plain.copy()
        if self._secret is not None:
            whole.update(slow_hash(self._secret, self._salt))
        return whole.hexdigest()


def content_hash(bodies: Iterable[Json], other_secrets: Collection[str], salt: str) -> ContentHash:
    plain, secret, any_secret = hashlib.sha256(), hashlib.sha256(), bool(other_secrets)
    if other_secrets:
        secret.update(canonical(sorted(other_secrets)))
    for body in bodies:
        if is_secret(body):
            any_secret = True
            secret.update(canonical(body))
        plain.update(canonical(masked(body)))
    return ContentHash(plain, secret.digest() if any_secret else None, salt)
