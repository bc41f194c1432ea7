"""Go's regular expressions. RE2 has their syntax, and no pattern can make it hang."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import cast

import re2

from core.build.kustomize.place import Fault

_LITERAL = re.compile(r"[\w:-]+")


def is_literal(pattern: str) -> bool:
    return _LITERAL.fullmatch(pattern) is not None


@lru_cache(maxsize=512)
def compiled(pattern: str) -> re.Pattern[str]:
    options = re2.Options()
    options.log_errors = False
    try:
        return cast(re.Pattern[str], re2.compile(pattern, options))
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")[:100]
        raise Fault(f'"{pattern[:100]}" is not a valid regular expression: {cause}') from None
