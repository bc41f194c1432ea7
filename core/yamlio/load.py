"""Text to documents, or to every fault found in it."""

from __future__ import annotations

import re

import yaml

from core.model.errors import InputError
from core.yamlio.causes import conflict_in, likely_cause, special_spaces
from core.yamlio.compose import Composer, Fault
from core.yamlio.document import Document, problem_at
from core.yamlio.jsonstream import json_documents
from core.yamlio.scalars import Dialect

_LOOKS_LIKE_JSON = re.compile(r"\s*[{\[]")


def load_documents(text: str, file: str, dialect: Dialect = "kubectl") -> list[Document]:
    """The documents of a YAML or JSON stream. Empty and null ones are left out."""
    if _LOOKS_LIKE_JSON.match(text) and (found := json_documents(text, dialect)) is not None:
        return found
    if conflict := conflict_in(text):
        raise InputError([problem_at(conflict[0], file, conflict[1], text)])
    documents: list[Document] = []
    faults: list[tuple[str, int]] = []
    try:
        composer = Composer(text, dialect)
        documents = list(composer.documents())
        faults = [(fault.message, fault.line) for fault in composer.duplicates]
    except Fault as fault:
        cause = likely_cause(text, fault.line) if fault.message.startswith("a key is") else None
        faults = [cause or (fault.message, fault.line)]
    except yaml.MarkedYAMLError as error:
        faults = [_syntax_fault(error, text)]
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        faults = [("a control character: this is not a text file, or it is damaged", line)]
    except UnicodeError:
        faults = [("the text is not valid Unicode", 1)]
    faults = faults or special_spaces(text, documents)
    if faults:
        raise InputError(problem_at(message, file, line, text) for message, line in faults)
    return documents


def _syntax_fault(error: yaml.MarkedYAMLError, text: str) -> tuple[str, int]:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    began = error.context_mark.line + 1 if error.context_mark else line
    if "quoted scalar" in (error.context or "") or "simple key" in (error.context or ""):
        line = began  # the parser notices only later; the fault is where the scalar began
    context = f" {error.context}" if error.context else ""
    since = f" that begins on line {began}" if began != line else ""
    line = min(line, text.rstrip("\n").count("\n") + 1)
    return likely_cause(text, line) or (f"invalid YAML: {error.problem}{context}{since}", line)
