"""One hash of all that a project wants."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable

from core.model.build import Build
from core.model.fast_json import canonical
from core.model.keys import Json
from core.model.secrets import is_secret, masked, secret_values


def secrets_outside_secrets(build: Build) -> set[str]:
    values = set(build.secret_values).union(*(each.secret_values for each in build.manifests))
    return values and values.difference(*(secret_values(each.body) for each in build.manifests))


def content_hash(bodies: Iterable[Json], other_secrets: Collection[str], salt: str) -> str:
    """Secret values go through scrypt, so that the result is of no use for guessing them."""
    plain, secret, any_secret = hashlib.sha256(), hashlib.sha256(), bool(other_secrets)
    if other_secrets:
        secret.update(canonical(sorted(other_secrets)))
    for body in bodies:
        if is_secret(body):
            any_secret = True
            secret.update(canonical(body))
        plain.update(canonical(masked(body)))
    if any_secret:
        plain.update(hashlib.scrypt(secret.digest(), salt=salt.encode(), n=2**14, r=8, p=1))
    return plain.hexdigest()
