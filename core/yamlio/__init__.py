"""Strict, bounded YAML and JSON, read the way kubectl or kustomize reads them."""

from core.yamlio.document import Document, problem_at
from core.yamlio.dump import dump_documents
from core.yamlio.load import load_documents
from core.yamlio.scalars import Dialect
from core.yamlio.text import decode_text

__all__ = ["Dialect", "Document", "decode_text", "dump_documents", "load_documents", "problem_at"]
