"""Source lines around a fault, without anything that could be a secret value.

A broken file cannot say which of its values are secret. So a value is quoted only if its document,
or its section of a kustomization or a config, shows that it is of a sort that holds none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from core.secrets.fields import CREDENTIAL_NAME, decoded
from core.secrets.redactor import Redactor

MASK = "***"
_CONTEXT_LINES = 2
_LINE_LIMIT = 200
_LARGEST_QUOTED_FILE = 500_000  # masking reads from the top, once for each fault
_DOCUMENT_START = re.compile(r"---(?:\s|$)")
_KIND = re.compile(r"""^kind: *["']?([A-Za-z]\w*)["']? *(?:#.*)?\r?$""", re.MULTILINE)
_CORE_DATA = re.compile(r"^data:", re.MULTILINE)
_HOLDS_A_SECRET = re.compile(
    r"""kind\W{1,4}\w*secret(?:generator)?\b|stringdata|^sops:|\bvalues(?:Inline|Object)?:\s*$""",
    re.IGNORECASE | re.MULTILINE,
)
_DATA_SECTION = re.compile(r"^(?:data|stringData):(.*(?:\n[ \t].*)*)", re.MULTILINE)
_SECTION_START = re.compile(r"([\w.-]+):(?:\s|$)")
_HARMLESS_SECTIONS = frozenset(
    {
        *("apiVersion", "kind", "resources", "bases", "components", "crds", "images", "replicas"),
        *("namespace", "namePrefix", "nameSuffix", "labels", "commonLabels", "commonAnnotations"),
        *("configMapGenerator", "generatorOptions", "configurations", "buildMetadata", "gitops"),
        *("patches", "patchesJson6902", "patchesStrategicMerge", "vars", "sortOptions"),
    }
)
_SECTION_MAY_BE_SECRET = re.compile(
    r"secret(?!s?\.ya?ml|KeyRef|Ref|Name)|\bdata\b|stringdata|\b(?:values|substitute):", re.I
)
_GENERATOR_INPUT = re.compile(r"literals|\w=")
_SETTING = re.compile(r"""([\w.-]{1,80})["']?(?:=|: +)["']?(?=[^\s{\[])""")
_VARIABLE_NAME = re.compile(r"""\bname: +["']?([\w.-]+)""")
_URL_LOGIN = re.compile(r"(?<=://)[^\s/]{1,500}(?=@)")
_ENTRY = re.compile(r"(\s*(?:- +)*)(\"?[\w./-]+\"?:(?=\s|$))?\s*(.*)")
_NO_VALUE = re.compile(r"---|\.\.\.|[|>][-+]?|[\[\]{},]*")
_IDENTITY = re.compile(r"(?:kind|apiVersion): *[\w./-]+\s*")


def excerpt(text: str, line: int) -> tuple[tuple[int, str], ...]:
    """The lines around `line`, with their numbers."""
    if len(text) > _LARGEST_QUOTED_FILE:
        return ()
    first, last = max(line - _CONTEXT_LINES, 1), line + _CONTEXT_LINES
    lines = text.split("\n")
    starts = [number for number, content in enumerate(lines) if _DOCUMENT_START.match(content)]
    shown: list[str] = []
    for start, end in pairwise([0, *starts, len(lines)]):
        wanted = start < last and end >= first
        shown += _quoted_document(lines[start:end]) if wanted else [""] * (end - start)
    masked = (
        _secrets_of(text).source_line(content)[:_LINE_LIMIT] for content in shown[first - 1 : last]
    )
    return tuple(enumerate(masked, first))


@lru_cache(maxsize=1)
def _secrets_of(text: str) -> Redactor:
    """The values of a file's Secrets, as far as they can be made out without parsing it."""
    documents = filter(_HOLDS_A_SECRET.search, text.split("\n---"))
    lines = "\n".join(part for each in documents for part in _DATA_SECTION.findall(each))
    values = [entry[3].strip(" \r\"'") for entry in map(_ENTRY.match, lines.split("\n")) if entry]
    return Redactor((*values, *filter(None, map(decoded, values))))


def _quoted_document(lines: list[str]) -> list[str]:
    text = "\n".join(lines)
    kinds = _KIND.findall(text)
    if not kinds or kinds in (["Kustomization"], ["Component"]):
        harmless = list(_harmless_lines(lines)) if "stringData" not in text else []
    else:
        misspelt = kinds != ["ConfigMap"] and _CORE_DATA.search(text)
        builtin = "apiVersion: builtin" in text and _SECTION_MAY_BE_SECRET.search(text)
        # What is indented before the first key belongs above a misplaced "---".
        first = next((n for n, line in enumerate(lines) if _SECTION_START.match(line)), 0)
        harmless = [n >= first or not line.startswith(" ") for n, line in enumerate(lines)]
        if misspelt or builtin or _HOLDS_A_SECRET.search(text):
            harmless = []
    harmless = harmless or [False] * len(lines)
    choices = zip(harmless, without_credentials(lines), _masked(lines), strict=True)
    return [plain if is_harmless else hidden for is_harmless, plain, hidden in choices]


def _harmless_lines(lines: list[str]) -> Iterator[bool]:
    starts = [number for number, line in enumerate(lines) if _SECTION_START.match(line)]
    for start, end in pairwise([0, *starts, len(lines)]):
        text = "\n".join(lines[start:end])
        name = text.partition(":")[0]
        doubtful = _SECTION_MAY_BE_SECRET.search(text) or (
            name not in ("configMapGenerator", "gitops") and _GENERATOR_INPUT.search(text)
        )
        yield from [name in _HARMLESS_SECTIONS and not doubtful] * (end - start)


def without_credentials(lines: list[str]) -> Iterator[str]:
    """People write passwords into the most harmless kinds."""
    for before, line in pairwise(["", *lines]):
        variable = _VARIABLE_NAME.search(line) or _VARIABLE_NAME.search(before)
        for setting in _SETTING.finditer(line):
            name = variable[1] if variable and setting[1] == "value" else setting[1]
            if CREDENTIAL_NAME.search(name) and line[setting.end() :] not in ("true", "false"):
                line = line[: setting.end()].rstrip("\"'") + MASK
                break
        yield _URL_LOGIN.sub(MASK, line)


def _masked(lines: list[str]) -> list[str]:
    result = []
    value_column: int | None = None  # deeper lines continue a value, even if they look like keys
    open_quote = ""
    for line in lines:
        entry = _ENTRY.match(line)
        assert entry
        lead, key, value = entry.groups("")
        indent = len(line) - len(line.lstrip())
        if not line.strip():
            result.append("")
        elif open_quote or (value_column is not None and indent > value_column):
            result.append(line[:indent] + MASK)
            open_quote = "" if open_quote in line else open_quote
        else:
            harmless = _NO_VALUE.fullmatch(value) or _IDENTITY.fullmatch(line)
            result.append(line if harmless else f"{lead}{key}{' ' if key else ''}{MASK}")
            if not value.startswith("#"):
                value_column = (len(lead) if key else indent) if value.strip("[{") else None
            if value[:1] in ("'", '"') and value.count(value[0]) == 1:
                open_quote = value[0]
    return result
