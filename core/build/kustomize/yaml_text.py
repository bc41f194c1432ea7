"""YAML that ends up inside a string, where go-yaml's exact layout is part of the value."""

from __future__ import annotations

import json
import re
from typing import Any

import yaml

from core.build.kustomize.go_scalars import noun_for, text_of, unquoted
from core.build.kustomize.place import Fault
from core.model.keys import FieldPath

_NOT_PLAIN = re.compile(r"""^(?:[ #,\[\]{}&*!|>'"%@`]|[-?:](?: |$)|---|\.\.\.)|:(?: |$)| #| $""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[,?\[\]{}:]")
_COMMENT = re.compile(r"(?:^|(?<=\s))#.*")
_TAGS = {"null": "!!null ", "a boolean": "!!bool ", "a number": "!!int "}


def inline_scalar(text: str, style: str = "", *, is_string: bool = True, flow: bool = False) -> str:
    misread = is_string and not style and not isinstance(unquoted(text), str)
    if style == '"' or misread or not text.isprintable():
        return json.dumps(text, ensure_ascii=False)
    if style or _NOT_PLAIN.search(text) or (flow and _NOT_PLAIN_IN_FLOW.search(text)):
        return "'" + text.replace("'", "''") + "'"
    return text


def rewritten(text: str, value: Any, scalars: dict[FieldPath, str]) -> str:
    """`value` in the styles and with the comments of `text`. `scalars` are the changed fields."""
    tokens = list(yaml.scan(text, yaml.CBaseLoader))
    if any(isinstance(token, yaml.AnchorToken | yaml.TagToken) for token in tokens):
        raise Fault("YAML inside a string cannot be changed when it has anchors or tags")
    writer = _Writer(text, tokens, scalars)
    writer.block(value, next(iter(yaml.compose_all(text, yaml.CBaseLoader))), (), "", "")
    writer.comments_before(len(writer.source), -1, "")
    return "\n".join(writer.lines).strip()


class _Writer:
    def __init__(self, text: str, tokens: list[Any], scalars: dict[FieldPath, str]) -> None:
        self.source = text.split("\n")
        self.lines: list[str] = []
        self._scalars = scalars
        self._indents: dict[int, str] = {}  # what became of each column of the source
        # What is left of the text without its scalars shows where the comments are.
        bare = list(text)
        for token in tokens:
            if isinstance(token, yaml.ScalarToken):
                start, end = token.start_mark.index, token.end_mark.index
                start = text.find("\n", start) if token.style in ("|", ">") else start
                bare[start:end] = [c if c.isspace() else "x" for c in text[start:end]]
        self._own_line: list[tuple[int, int, str]] = []
        self._trailing: dict[int, str] = {}
        for number, line in enumerate("".join(bare).split("\n")):
            if found := _COMMENT.search(line):
                if line[: found.start()].strip():
                    self._trailing[number] = f" {found[0]}"
                else:
                    self._own_line.append((number, found.start(), found[0]))

    def comments_before(self, line: int, column: int, indent: str) -> None:
        while self._own_line and self._own_line[0][0] < line:
            number, own_column, comment = self._own_line.pop(0)
            deeper = own_column > column
            self.lines.append(
                (self._indents.get(own_column, indent) if deeper else indent) + comment
            )
            # go-yaml keeps a blank line only after comments that close what is above them.
            above = (text.strip() for text in reversed(self.source[:number]))
            closes = next((text for text in above if not text.startswith("#")), None) != ""
            at_top = all(not text or text.startswith("#") for text in self.lines)
            ends_group = number + 1 >= len(self.source) or not self.source[number + 1].strip()
            if ends_group and (closes or at_top) and not (deeper and column >= 0):
                self.lines.append("")

    def block(self, value: Any, node: Any, path: FieldPath, lead: str, indent: str) -> None:
        for segment, item, marker, inner in _children(value, node):
            comment = ""
            if marker is not None:
                mark = marker.start_mark
                column = node.start_mark.column
                self._indents[column] = indent
                self.comments_before(mark.line, column, indent if lead == indent else indent[:-2])
                comment = self._trailing.get(mark.line, "")
            elif not path:
                self.comments_before(len(self.source), -1, indent)
            here, is_block = (*path, segment), _is_block(item, inner)
            if isinstance(segment, int) and is_block:
                self.block(item, inner, here, f"{lead}- ", f"{indent}  ")
            else:
                key = "-" if isinstance(segment, int) else f"{_key(segment, marker)}:"
                first, *rest = [""] if is_block else self._value(item, inner, here, False)
                self.lines.append(f"{lead}{key} {first}".rstrip() + comment)
                self.lines += [f"{indent}  {line}" if line else "" for line in rest]
                if is_block:
                    below = indent if isinstance(item, list) else f"{indent}  "
                    self.block(item, inner, here, below, below)
            lead = indent

    def _value(self, value: Any, node: Any, path: FieldPath, flow: bool) -> list[str]:
        if isinstance(value, dict | list):
            entries = [
                ("" if isinstance(segment, int) else f"{_key(segment, marker)}: ")
                + self._value(item, inner, (*path, segment), True)[0]
                for segment, item, marker, inner in _children(value, node)
            ]
            return [("{%s}" if isinstance(value, dict) else "[%s]") % ", ".join(entries)]
        node = node if isinstance(node, yaml.ScalarNode) else None
        style = (node.style or "") if node else ""
        text = self._scalars.get(path, node.value if node else text_of(value))
        if not flow and (style in ("|", ">") or ("\n" in text and style != '"')):
            return _block_scalar(text, style)
        was = "a string" if style else noun_for(unquoted(node.value) if node else value)
        tag = _TAGS.get(was, "") if was != noun_for(value) else ""
        return [tag + inline_scalar(text, style, is_string=was == "a string", flow=flow)]


def _children(value: Any, node: Any) -> list[tuple[Any, Any, Any, Any]]:
    """Each key or index, its value, the node that opens it and the node of the value."""
    if isinstance(value, dict):
        pairs = (
            {k.value: (k, v) for k, v in node.value} if isinstance(node, yaml.MappingNode) else {}
        )
        return [(key, item, *pairs.get(key, (None, None))) for key, item in value.items()]
    nodes = dict(enumerate(node.value)) if isinstance(node, yaml.SequenceNode) else {}
    return [(index, item, nodes.get(index), nodes.get(index)) for index, item in enumerate(value)]


def _is_block(value: Any, node: Any) -> bool:
    return bool(value) and isinstance(value, dict | list) and not getattr(node, "flow_style", False)


def _key(key: str, node: Any) -> str:
    return inline_scalar(key, (node.style or "") if node else "", is_string=False)


def _block_scalar(text: str, style: str) -> list[str]:
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    header = f"{'>' if style == '>' else '|'}{'2' if text[:1] in (' ', chr(10)) else ''}{chomping}"
    if style == ">":
        text = re.sub(r"(?m)^(\S.*\n)", r"\1\n", text)
    return [header, *text.removesuffix("\n").split("\n")]
