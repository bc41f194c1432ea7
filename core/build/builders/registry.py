"""Every builder. A new one is a module beside this one, and an entry here."""

from __future__ import annotations

from fnmatch import fnmatchcase

from core.build.builders import command, helm, jsonnet, kustomize, plain

BUILDERS = (plain.BUILDER, kustomize.BUILDER, helm.BUILDER, jsonnet.BUILDER, command.BUILDER)
LANGUAGES = {each: each.language for each in BUILDERS if each.language}


def is_program(file: str) -> bool:
    return any(fnmatchcase(file, language.glob) for language in LANGUAGES.values())
