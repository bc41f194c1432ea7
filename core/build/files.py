"""Reads the files of a build, and parses each content only once."""

from __future__ import annotations

import hashlib
import os
import stat
from pathlib import Path

from core.model.errors import InputError, Problem
from core.yamlio import Dialect, Document, decode_text, load_documents
from core.yamlio.limits import MAX_FILE_BYTES

MAX_BUILD_VALUES = 20_000_000
MAX_BUILD_BYTES = 1024**3
_TOO_LARGE = Problem("the project's files are larger than the limit for one build; split it")
# What other tools leave in place of a file's content, by its first bytes.
_STAND_INS = {
    b"version https://git-lfs.github.com/spec/": "a Git LFS pointer; keep this file out of LFS",
    b"\0GITCRYPT\0": "encrypted with git-crypt; unlock the repository, and read it on disk",
    b"$ANSIBLE_VAULT;": "encrypted with Ansible Vault; decrypt it, or leave it out of `paths`",
}
_SOPS_VALUE = b"ENC[AES256_GCM,"
_SOPS_MESSAGE = "encrypted with SOPS, and a build does not decrypt; decrypt it first"


class FileCache:
    """Keyed by content, so it serves every commit of a project. One build uses it at a time.

    Every method raises InputError, which names the file as `shown_as`.
    """

    def __init__(self) -> None:
        self._parsed: dict[tuple[bytes, Dialect], list[Document]] = {}
        self._used: set[tuple[bytes, Dialect]] = set()
        # Each path that a build read or tried to read, with its signature just before.
        self.touched: dict[Path, tuple[int, ...]] = {}
        self._values_used = 0
        self._bytes_read = 0
        self.parses = 0
        # What this build has learned to be secret. Its errors are masked with them.
        self.secret_values: set[str] = set()

    def begin_build(self) -> None:
        self.touched, self._used = {}, set()
        self._values_used = self._bytes_read = 0
        self.secret_values = set()

    def read_bytes(self, path: Path, shown_as: str) -> bytes:
        if self._bytes_read > MAX_BUILD_BYTES:
            raise InputError([_TOO_LARGE])
        first_time = path not in self.touched
        self.touch(path)
        try:
            data = _read_regular_file(path)
        except (OSError, ValueError) as error:
            raise InputError([Problem(_why_unreadable(path, error), shown_as)]) from None
        self._bytes_read += len(data) if first_time else 0
        for start, message in _STAND_INS.items():
            if data.startswith(start):
                raise InputError([Problem(message, shown_as, 1)])
        if _SOPS_VALUE in data and b"\nsops_mac=" in data:  # an env file
            raise InputError([Problem(_SOPS_MESSAGE, shown_as, 1)])
        return data

    def read_text(self, path: Path, shown_as: str) -> str:
        return decode_text(self.read_bytes(path, shown_as), shown_as)

    def documents(self, path: Path, shown_as: str, dialect: Dialect = "kubectl") -> list[Document]:
        return self.parse(self.read_bytes(path, shown_as), shown_as, dialect)

    def parse(self, data: bytes, shown_as: str, dialect: Dialect = "kubectl") -> list[Document]:
        key = (hashlib.sha256(data).digest(), dialect)
        if self._values_used > MAX_BUILD_VALUES:
            raise InputError([_TOO_LARGE])
        if key not in self._parsed:
            self.parses += 1
            documents = load_documents(decode_text(data, shown_as), shown_as, dialect)
            _refuse_encrypted(documents, shown_as)
            self._parsed[key] = documents
        if key not in self._used:
            self._used.add(key)
            self._values_used += sum(document.size for document in self._parsed[key])
        return self._parsed[key]

    def used_documents(self) -> list[Document]:
        return [document for key in self._used for document in self._parsed[key]]

    def touch(self, path: Path) -> None:
        """Notes that the build depends on a file, and on what else is in its folder."""
        if path not in self.touched:
            self.touch_folder(path.parent)
            self.touched[path] = signature(path)

    def touch_folder(self, folder: Path) -> None:
        if folder not in self.touched:
            self.touched[folder] = signature(folder)

    def drop_unused(self) -> None:
        """Forgets every content that was not asked for since the build began."""
        self._parsed = {key: self._parsed[key] for key in self._used}


def signature(path: Path | str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _read_regular_file(path: Path) -> bytes:
    # Without O_NONBLOCK, opening a named pipe would wait for a writer.
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "it is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise OSError(0, f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB; split it")
        return file.read()


def _why_unreadable(path: Path, error: OSError | ValueError) -> str:
    if isinstance(error, FileNotFoundError):
        return "a symbolic link that leads nowhere" if path.is_symlink() else "no such file"
    return f"cannot be read: {error.strerror if isinstance(error, OSError) else error}"


def _refuse_encrypted(documents: list[Document], shown_as: str) -> None:
    for document in documents:
        sops = document.value.get("sops") if isinstance(document.value, dict) else None
        if isinstance(sops, dict) and sops.keys() & {"mac", "lastmodified", "version"}:
            raise InputError([Problem(_SOPS_MESSAGE, shown_as, document.line_of(("sops",)))])
