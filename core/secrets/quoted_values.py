"""Masks the values that helm, sops or kustomize quote when they fail."""

from __future__ import annotations

import re

from core.secrets.fields import MASK

# Where Go, Helm's templates and its schema check quote a value that they could not use.
_QUOTED_BY_A_PROGRAM = re.compile(
    r"""map\[.*\]|`[^`]*`|\{".*\}|(?<=literal\ sources\ )\[.*\]
    |(?<=':\ )'(?:[^'\\]|\\.)*'(?=\ does\ not\ match\ pattern|\ is\ not\ valid\ )
    |(?:(?<=imum:\ got\ )|(?<=multipleOf:\ got\ ))[^\s]+(?=,\ want)
    |(?<=can't\ iterate\ over\ ).*|(?<=non-table\ value\ \().*(?=\))|(?<=unknown\ anchor\ )'.*'
    """,
    re.VERBOSE,
)


def without_quoted_values(complaint: str) -> str:
    return _QUOTED_BY_A_PROGRAM.sub(
        lambda found: found[0] if found[0].startswith("`helm ") else MASK, complaint
    )
