"""Reads the files of a build, and parses each content only once."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from core.build.files_read import signature
from core.build.sops import is_encrypted, may_be_encrypted
from core.build.sops.decrypter import Decrypter
from core.model.errors import InputError, Problem
from core.model.keys import Json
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


class FileCache:
    """Keyed by content, so it serves every commit of a project. One build uses it at a time.

    Every method raises InputError, which names the file as `shown_as`.
    """

    def __init__(self, trusted_hosts: Sequence[str] = ()) -> None:
        self._trusted_hosts = trusted_hosts
        self._decrypter: Decrypter | None = None
        self._parsed: dict[tuple[bytes, Dialect], list[Document]] = {}
        self._used: set[tuple[bytes, Dialect]] = set()
        # Each path that a build read or tried to read, with its signature just before.
        self.touched: dict[Path, tuple[int, ...]] = {}
        # Of those, Helm's values files, weakest first; and each chart, with the key of its values.
        self.values_files: list[Path] = []
        self.charts: list[tuple[str | None, Path]] = []
        # Folders in which another program may read any file, so that a removed one counts too.
        self.whole_trees: set[Path] = set()
        # The build took in what is in no file of the repository, such as the commit's name.
        self.reads_more = False
        self.reads_web = False  # and that can change with no commit
        self._rewritten: dict[Path, bytes] = {}  # while the last command ran, with a hash of each
        self._values_used = 0
        self._bytes_read = 0
        self.parses = 0
        # What this build has learned to be secret. Its errors are masked with them.
        self.secret_values: set[str] = set()
        self.reshaped_values: set[str] = set()  # what charts made of those
        # Asked of each encrypted object, and of {} for any other encrypted content.
        self.stays_encrypted: Callable[[Json], bool] = lambda _: False

    def begin_build(self) -> None:
        self.touched, self._used = {}, set()
        self.reads_more = self.reads_web = False
        self.values_files, self.charts = [], []
        self.whole_trees = set()
        self._values_used = self._bytes_read = 0
        self.secret_values, self.reshaped_values = set(), set()
        if self._decrypter:
            self._decrypter.begin_build()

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
        return data

    def read_text(self, path: Path, shown_as: str) -> str:
        return decode_text(self.read_bytes(path, shown_as), shown_as)

    def plain_bytes(self, path: Path, shown_as: str) -> bytes:
        return self.decrypt(self.read_bytes(path, shown_as), shown_as)

    def decrypt(self, data: bytes, shown_as: str) -> bytes:
        """Content that SOPS did not encrypt stays as it is. Raises CannotDecrypt."""
        if not may_be_encrypted(data) or self.stays_encrypted({}):
            return data
        return self._sops().plain_bytes(data, shown_as)

    def documents(self, path: Path, shown_as: str, dialect: Dialect = "kubectl") -> list[Document]:
        return self.parse_file(self.read_bytes(path, shown_as), shown_as, dialect)

    def parse_file(self, data: bytes, shown_as: str, dialect: Dialect) -> list[Document]:
        """Decrypted, if SOPS encrypted it. Raises CannotDecrypt."""
        documents = self._parse(data, shown_as, dialect)
        if all(self.stays_encrypted(each.value) for each in filter(is_encrypted, documents)):
            return documents
        return self._sops().plain_documents(data, documents, shown_as)

    def parse(self, data: bytes, shown_as: str, dialect: Dialect = "kubectl") -> list[Document]:
        """Text that is no file of its own, such as a program's output."""
        documents = self._parse(data, shown_as, dialect)
        for document in filter(is_encrypted, documents):
            message = "encrypted with SOPS, which is decrypted only in a file that the build reads"
            raise InputError([Problem(message, shown_as, document.line_of(("sops",)))])
        return documents

    def _sops(self) -> Decrypter:
        if self._decrypter is None:
            self._decrypter = Decrypter(
                self._trusted_hosts, lambda values: self.secret_values.update(values)
            )
        return self._decrypter

    def _parse(self, data: bytes, shown_as: str, dialect: Dialect) -> list[Document]:
        key = (hashlib.sha256(data).digest(), dialect)
        if self._values_used > MAX_BUILD_VALUES:
            raise InputError([_TOO_LARGE])
        if key not in self._parsed:
            self.parses += 1
            self._parsed[key] = load_documents(decode_text(data, shown_as), shown_as, dialect)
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

    def accept_rewrites(self) -> None:
        """After a command. What it writes alike on each run, such as a lock file, is no edit.

        Otherwise each run would be the reason for another.
        """
        earlier, self._rewritten = self._rewritten, {}
        for path, then in list(self.touched.items()):
            if (now := signature(path)) != then:
                with suppress(OSError):
                    self._rewritten[path] = _hash_of_content(path)
                    if self._rewritten[path] == earlier.get(path):
                        self.touched[path] = now

    def drop_unused(self) -> None:
        """Forgets every content that was not asked for since the build began."""
        self._parsed = {key: self._parsed[key] for key in self._used}


def _hash_of_content(path: Path) -> bytes:
    if os.path.isdir(path):
        return hashlib.sha256(os.fsencode("/".join(sorted(os.listdir(path))))).digest()
    return hashlib.sha256(_read_regular_file(path)).digest()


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
