"""Values as lines of text, and the syntax colours of those lines."""

from __future__ import annotations

import json
import secrets
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from tui.presentation.lines import Line, Span

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Pygments can guess from any file name, but loads every lexer's plugins to do so.
_LANGUAGES = {
    **{name: name for name in ("yaml", "json", "toml", "ini", "xml", "html", "sql", "lua")},
    **{name: name for name in ("properties", "groovy", "css", "js", "sh", "py", "hcl")},
    "yml": "yaml",
    "cfg": "ini",
    "cnf": "ini",
    "env": "sh",
    "conf": "nginx",
    "rules": "yaml",
}
_TOKEN_ROLES = (
    (("Name.Tag", "Name.Attribute", "Name.Variable", "Keyword"), "syntax_key"),
    (("Literal.Number",), "syntax_number"),
    (("Literal.String",), "syntax_string"),
    (("Comment", "Punctuation"), "syntax_quiet"),
)
_MOST_COLOURED = 60_000  # characters; more would keep the reader waiting
_LONG_JSON = 200


class Text(Struct, frozen=True):
    """Lines in one language. Some stretches may be files in another."""

    lines: Sequence[str]
    language: str | None = None
    # Each file with the place of its first line, and its indent.
    files: Sequence[tuple[int, int, Text]] = ()

    def coloured(self) -> list[Line]:
        bare = list(self.lines)
        for start, _, file in self.files:
            bare[start : start + len(file.lines)] = [""] * len(file.lines)
        lines = _lexed(bare, self.language)
        for start, indent, file in self.files:
            inner = [[(" " * indent, ""), *line] for line in file.coloured()]
            lines[start : start + len(inner)] = inner
        return lines


def file_text(name: str, content: str) -> Text:
    language = _LANGUAGES.get(name.rstrip('"]').rpartition(".")[2].lower())
    return Text(content.split("\n"), language)


def spread_json(value: Any) -> Text | None:
    """A long line of JSON, such as a dashboard, with one value on each line."""
    if not isinstance(value, str) or len(value) < _LONG_JSON or "\n" in value.strip():
        return None
    try:
        parsed = json.loads(value) if value[0] in "{[" else None
        return parsed and Text(json.dumps(parsed, indent=2, ensure_ascii=False).split("\n"), "json")
    except (ValueError, RecursionError):
        return None


def yaml_text(value: Any) -> Text:
    """For reading: every text of several lines is a block, even one that YAML would quote."""
    from core.yamlio import dump_documents  # PyYAML would hold up the first paint

    if value is None:
        return Text(())
    mark, held = f"file{secrets.token_hex(8)}_", list[tuple[str, str]]()

    def marked(name: str, item: Any) -> Any:
        if isinstance(item, dict):
            return {key: marked(key, inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return [marked("", inner) for inner in item]
        if isinstance(item, str) and "\n" in item:
            held.append((name, item))
            return f"{mark}{len(held) - 1}"
        return item

    lines: list[str] = []
    files: list[tuple[int, int, Text]] = []
    for line in dump_documents([marked("", value)]).removesuffix("\n").split("\n"):
        head, found, number = line.partition(mark)
        if not found:
            lines.append(line)
            continue
        name, content = held[int(number)]
        lines.append(head + ("|" if content.endswith("\n") else "|-"))
        indent = len(head) - len(head.lstrip(" -")) + 2
        files.append((len(lines), indent, file := file_text(name, content.removesuffix("\n"))))
        lines += [" " * indent + text for text in file.lines]
    return Text(lines, "yaml", files)


@lru_cache
def _lexer(language: str) -> Lexer:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language)


@lru_cache(maxsize=256)
def _role(token: object) -> str:
    name = str(token).removeprefix("Token.")
    if name == "Keyword.Constant":
        return "syntax_number"
    return next((role for kinds, role in _TOKEN_ROLES if name.startswith(kinds)), "")


def _is_constant(text: str) -> bool:
    return text in ("true", "false", "null") or text.lstrip("-").replace(".", "", 1).isdecimal()


def _lexed(lines: Sequence[str], language: str | None) -> list[Line]:
    uncoloured: list[Line] = [[(line, "")] for line in lines]
    text = "\n".join(lines) + "\n"
    if not (language and lines) or len(text) > _MOST_COLOURED or max(map(len, lines)) > 1000:
        return uncoloured
    rows: list[list[Span]] = [[]]
    for _, token, piece in _lexer(language).get_tokens_unprocessed(text):
        # The YAML lexer leaves plain scalars untyped.
        role = _role(token) or ("syntax_number" if _is_constant(piece) else "")
        for n, part in enumerate(piece.split("\n")):
            if n:
                rows.append([])
            if rows[-1] and (rows[-1][-1][1] == role or part.isspace()):
                rows[-1][-1] = (rows[-1][-1][0] + part, rows[-1][-1][1])
            elif part:
                rows[-1].append((part, role))
    # Colour is never worth a character of what is to be approved.
    whole = ["".join(part for part, _ in row) for row in rows[:-1]] == list(lines)
    return list(rows[:-1]) if whole else uncoloured
