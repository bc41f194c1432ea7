"""Evaluates jsonnet files. A child process, so that its time and memory can be bounded.

Its one argument is the path of a JSON request. It imports nothing of gitops-tui, to start quickly.
"""

from __future__ import annotations

import importlib
import json
import os
import resource
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

MAX_MEMORY = 4 * 1024**3


class Importer:
    """Files go by their paths below the root, so errors and std.thisFile are the same anywhere."""

    def __init__(self, root: str, max_bytes: int) -> None:
        self._root, self._max_bytes = Path(os.path.realpath(root)), max_bytes
        self.tried: set[str] = set()
        self.begin([])

    def begin(self, libraries: list[str]) -> None:
        self._libraries = libraries
        self._served: dict[str, bytes] = {}
        self.fault: str | None = None  # in the form of go-jsonnet's errors

    def __call__(self, folder: str, name: str) -> tuple[str, bytes]:
        """It never raises, since the binding garbles the text of a callback's exception."""
        try:
            path = self._find(folder, name)
            self._served[path] = (self._root / path).read_bytes()
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            self.fault = self.fault or f'the import "{name}" {why}\n\t{self._mention(folder, name)}'
            return "", b"error 'no import'"
        return path, self._served[path]

    def _find(self, folder: str, name: str) -> str:
        why = "is not there; commit what `jb install` fetches, or list its folder in `jsonnet.libs`"
        for start in (folder, *self._libraries):
            written = os.path.normpath(os.path.join(start, name))
            real = Path(os.path.realpath(self._root / written))
            if not real.is_relative_to(self._root) or ".git" in real.relative_to(self._root).parts:
                why = "leads outside the repository"
                continue
            self.tried.add(written)
            if real.is_file():
                if real.stat().st_size > self._max_bytes:
                    raise ValueError(f"is larger than the limit of {self._max_bytes >> 20} MiB")
                return written
        raise ValueError(why)

    def _mention(self, folder: str, name: str) -> str:
        for path, content in reversed(self._served.items()):
            before, found, _ = content.partition(name.encode(errors="replace"))
            if found and os.path.dirname(path) == folder.rstrip("/"):
                return "{}:{}:1".format(path, before.count(b"\n") + 1)
        return ""


def _arguments(prefix: str, values: dict[str, Any]) -> dict[str, dict[str, str]]:
    return {f"{prefix}_codes": {name: json.dumps(value) for name, value in values.items()}}


def main() -> None:
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    request = json.loads(Path(sys.argv[1]).read_bytes())
    binding = importlib.import_module(request["binding"])
    importer = Importer(request["root"], request["max_bytes"])
    options = _arguments("ext", request["ext_vars"]) | _arguments("tla", request["tlas"])
    results = {}
    for entry, libraries in request["entries"].items():
        importer.begin(libraries)
        try:
            source = importer("", entry)[1].decode()
            output = binding.evaluate_snippet(entry, source, import_callback=importer, **options)
            results[entry] = {"output": output}
        except (RuntimeError, ValueError) as error:
            results[entry] = {"error": str(error)}
        if importer.fault:
            results[entry] = {"error": importer.fault}
    json.dump({"results": results, "tried": sorted(importer.tried)}, sys.stdout)


if __name__ == "__main__":
    main()
