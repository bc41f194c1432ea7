"""YAML that ends up inside a string, where go-yaml's exact layout is part of the value."""

from __future__ import annotations

from core.build.kustomize.scalars import unquoted


def inline_scalar(text: str) -> str:
    return text if unquoted(text) == text else f'"{text}"'
