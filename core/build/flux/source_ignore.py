"""Which files Flux leaves out of a Git source."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

from core.build.files import FileCache

_ALWAYS = (".git/", ".gitignore", ".gitmodules", ".gitattributes")
# Any pattern of the user's turns these off.
_BY_DEFAULT = (
    *(f"*.{each}" for each in ["jpg", "jpeg", "gif", "png", "wmv", "flv", "tar.gz", "zip"]),
    *(".github/", ".circleci/", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml"),
    *("cloudbuild.yaml", "codeship-services.yml", "codeship-steps.yml"),
    *(".goreleaser.yml", ".sops.yaml", ".flux.yaml"),
)


class SourceIgnore:
    def __init__(self, root: Path, patterns: str, files: FileCache) -> None:
        self._root, self._files = root, files
        self._last = GitIgnoreSpec.from_lines([*patterns.splitlines(), *_ALWAYS])
        self._defaults = None if patterns.strip() else GitIgnoreSpec.from_lines(_BY_DEFAULT)
        self._in_folder: dict[Path, GitIgnoreSpec | None] = {}

    def __call__(self, file: Path) -> bool:
        if not file.is_relative_to(self._root):
            return False
        parts = file.relative_to(self._root).parts
        specs = [(self._spec_of(self._root.joinpath(*parts[:n])), n) for n in range(len(parts))]
        for spec, depth in [(self._last, 0), *reversed(specs)]:
            if (verdict := _last_word(spec, "/".join(parts[depth:]))) is not None:
                return verdict
        return bool(_last_word(self._defaults, "/".join(parts))) and not self._has_patterns

    @cached_property
    def _has_patterns(self) -> bool:
        """In any folder of the repository."""
        self._files.reads_more = True
        specs = (self._spec_of(file.parent) for file in self._root.rglob(".sourceignore"))
        return any(each.include is not None for spec in specs if spec for each in spec.patterns)

    def _spec_of(self, folder: Path) -> GitIgnoreSpec | None:
        if folder not in self._in_folder:
            file, spec = folder / ".sourceignore", None
            self._files.touch(file)  # one may be added
            if os.path.isfile(file) and not file.is_symlink():
                text = self._files.read_text(file, os.path.relpath(file, self._root))
                spec = GitIgnoreSpec.from_lines(text.splitlines())
            self._in_folder[folder] = spec
        return self._in_folder[folder]


def _last_word(spec: GitIgnoreSpec | None, path: str) -> bool | None:
    """Unlike in Git, a pattern that matches a folder decides for every file below it."""
    for pattern in reversed(spec.patterns) if spec else ():
        if pattern.include is not None and pattern.match_file(path):
            return pattern.include
    return None
