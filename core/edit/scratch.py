"""A private copy of the work tree. Edits are tried there, where no watcher can deploy them."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from core.build.files_read import signature
from core.build.sops import may_be_encrypted
from core.edit.encoding import saved_like, text_of
from core.model.errors import InputError, SourceError
from core.model.text import some_of
from core.source import git
from core.source.local import LocalRepository
from core.yamlio.limits import MAX_FILE_BYTES

Texts = Mapping[Path, str]  # files of the copy, each with its new text


class Scratch:
    def __init__(self, repository: LocalRepository, folder: Path, needed: Collection[Path]) -> None:
        """Folders that Git ignores are left out, unless a `needed` file is in one."""
        self.repository, self.original = repository, repository.folder
        self.root = folder / self.original.name
        self.files: list[Path] = []
        self.links: dict[Path, Path] = {}  # what each leads to
        self.signatures: dict[Path, tuple[int, ...]] = {}  # of the originals
        self.edited: dict[Path, bytes] = {}  # each with what it held at first
        kept = {folder for path in needed for folder in (path, *path.parents)}
        self._copy({self.original / name for name in repository.status().ignored} - kept)
        (self.root / ".git").write_text(f"gitdir: {repository.git_folder().resolve()}\n")
        for neighbour in kept:  # a base may lie in a folder beside the repository
            if neighbour.parent == self.original.parent and neighbour != self.original:
                with suppress(FileExistsError):
                    (folder / neighbour.name).symlink_to(neighbour)

    def _copy(self, left_out: set[Path]) -> None:
        pending = [self.original]
        while pending:
            self.moved(folder := pending.pop()).mkdir()
            for path in folder.iterdir() if os.access(folder, os.R_OK | os.X_OK) else ():
                copy = self.moved(path)
                if path.name == ".git":
                    continue
                if path.is_symlink():
                    self.links[copy] = self.moved(Path(os.path.realpath(path)))
                    copy.symlink_to(self.links[copy])
                elif path.is_dir():
                    pending += [] if path in left_out else [path]
                elif path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                    self.signatures[copy] = signature(path)
                    with suppress(PermissionError):  # a build that needs it says so
                        shutil.copyfile(path, copy)
                        copy.chmod(path.stat().st_mode | 0o600)
                        self.files.append(copy)

    def moved(self, path: Path) -> Path:
        inside = path.is_relative_to(self.original)
        return self.root / path.relative_to(self.original) if inside else path

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def original_of(self, path: Path) -> Path:
        return self.original / path.relative_to(self.root)

    def text(self, path: Path) -> str:
        """Empty for what is no text, and for an encrypted file, which no edit may touch."""
        with suppress(OSError, InputError):
            data = path.read_bytes()
            return "" if may_be_encrypted(data) else text_of(data)
        return ""

    def why_closed(self, path: Path) -> str | None:
        """Why the file may not be edited, whatever the edit."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root):
            return f"{real.name} is outside the repository"
        name = self.name_of(real)
        for link, target in self.links.items():
            if real.is_relative_to(target) and not link.is_relative_to(target):
                return f"{name} is shared through the symbolic link {self.name_of(link)}"
        if name not in self._in_git:
            return f"{name} is ignored by Git, or belongs to a submodule"
        if may_be_encrypted(real.read_bytes()):
            return f"{name} is encrypted"
        return None if os.access(self.original / name, os.W_OK) else f"{name} is read-only"

    @cached_property
    def _in_git(self) -> set[str]:
        options = ("-z", "--cached", "--others", "--exclude-standard")
        return set(git.run(self.original, "ls-files", *options).split("\0"))

    @contextmanager
    def trying(self, texts: Texts) -> Iterator[None]:
        before = {path: path.read_bytes() for path in texts}
        try:
            for path, text in texts.items():
                _replace(path, saved_like(before[path], text))
            yield
        finally:
            for path, data in before.items():
                _replace(path, data)

    def keep(self, texts: Texts) -> None:
        for path, text in texts.items():
            self.edited.setdefault(path, data := path.read_bytes())
            _replace(path, saved_like(data, text))


def _replace(path: Path, data: bytes) -> None:
    """By another file, so that its signature differs within one tick of the clock too."""
    (new := path.with_name(f".{path.name}.new")).unlink(missing_ok=True)
    new.write_bytes(data)
    shutil.copymode(path, new)
    new.replace(path)


@contextmanager
def scratch_of(repository: LocalRepository, needed: Collection[Path]) -> Iterator[Scratch]:
    if absent := [name for name in repository.left_out("") if name.endswith((".yaml", ".yml"))]:
        raise SourceError(
            f"a sparse checkout leaves out {some_of(absent)}, so other environments cannot be "
            "checked; run `git sparse-checkout disable`"
        )
    with tempfile.TemporaryDirectory(prefix="gitops-tui-") as folder:
        try:
            yield Scratch(repository, Path(folder).resolve(), needed)
        except OSError as error:
            raise SourceError(f"the edit cannot be tried in {folder}: {error.strerror}") from None
