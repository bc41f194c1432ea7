"""Keeps secret values out of what a failed build says. It has no objects yet to tell them by."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from core.build.files import FileCache
from core.build.sops import without_metadata
from core.config.values import HelmOptions
from core.model.errors import InputError, Problem
from core.secrets.fields import CREDENTIAL_NAME, scalars_in, secret_values
from core.secrets.redactor import Redactor

_VALUES_FILE = re.compile(r"values.*\.ya?ml")


def without_secrets(problems: Iterable[Problem], files: FileCache, helm: HelmOptions) -> InputError:
    named = {PurePath(name).name for name in (*helm.values_files, *helm.user_values_files)}
    for path in [p for p in files.touched if p.name in named or _VALUES_FILE.fullmatch(p.name)]:
        with suppress(InputError):  # values go to Helm unparsed
            files.documents(path, path.name)
    inputs = [*map(without_metadata, files.used_documents()), helm.values]
    known = (*files.secret_values, *files.reshaped_values)
    redactor = Redactor((*known, *secrets_in(inputs), *secrets_in_settings(helm.set_values)))
    return InputError(map(redactor.problem, problems))


def secrets_in_settings(set_values: Iterable[str]) -> Iterator[str]:
    pairs = (pair.partition("=") for each in set_values for pair in each.split(","))
    return secrets_in([{name: value} for name, _, value in pairs])


def secrets_in(value: Any) -> Iterator[str]:
    """Those of Secrets and their generators, and each value that is named like a credential."""
    if isinstance(value, list):
        for item in value:
            yield from secrets_in(item)
    elif isinstance(value, dict):
        yield from secret_values(value)
        for name, item in value.items():
            if name == "secretGenerator":
                yield from (text.partition("=")[2] for text in scalars_in(item))
            elif isinstance(item, str | int) and _names_a_credential(name):
                yield str(item)
            else:
                yield from secrets_in(item)


def _names_a_credential(name: str) -> bool:
    # In values, `existingSecret` and its like name a Secret.
    return CREDENTIAL_NAME.search(name) is not None and "existing" not in name.lower()
