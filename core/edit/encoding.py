"""Edited text, saved the way that its file was: its encoding, its mark and each line's end."""

from __future__ import annotations

import codecs
import json
import re
from difflib import SequenceMatcher

from core.yamlio import decode_text

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")

Opcode = tuple[str, int, int, int, int]


def text_of(data: bytes, file: str = "") -> str:
    """With Unix line ends, after the last line too."""
    text = decode_text(data, file)
    return text if not text or text.endswith("\n") else f"{text}\n"


def lines_of(text: str) -> list[str]:
    return text.split("\n")[:-1]


def opcodes(old: list[str], new: list[str]) -> list[Opcode]:
    """As difflib's. The ends are set aside first, since it is slow on a long file."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[~n] != new[~n]), most - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
    return [
        ("equal", 0, head, 0, head),
        *((tag, a + head, b + head, c + head, d + head) for tag, a, b, c, d in middle),
        ("equal", old_end, len(old), new_end, len(new)),
    ]


def saved_like(original: bytes, text: str) -> bytes:
    encoding = json.detect_encoding(original).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if original.startswith(codecs.BOM_UTF16_LE) else "-be"
    whole = original.decode(encoding)
    body = whole.lstrip("\ufeff")
    raw, new = _LINE.findall(body), lines_of(text)
    usual = next(iter(_LINE_END.findall(body)), "\n")
    is_open = bool(raw) and not raw[-1].endswith(("\r", "\n"))
    if is_open:
        raw[-1] += usual
    lines: list[str] = []
    for tag, a, b, c, d in opcodes(lines_of(text_of(original)), new):
        end = _LINE_END.findall(raw[min(a, len(raw) - 1)])[0] if raw else usual
        lines += raw[a:b] if tag == "equal" else [line + end for line in new[c:d]]
    result = whole[: len(whole) - len(body)] + "".join(lines)
    ends_as_before = is_open and lines[-1:] and (len(lines) <= len(raw) or lines[-1] == raw[-1])
    return (result.removesuffix(usual) if ends_as_before else result).encode(encoding)
