"""Jsonnet files. Each yields objects: alone, in lists, or in maps of them at any depth."""

from __future__ import annotations

import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from core.build.builders import Builder, BuildRequest, Language
from core.build.jsonnet import evaluate
from core.build.jsonnet.choice import choose_programs, libraries_of
from core.build.rendered import nested_objects
from core.build.tools import Piped, ToolFailed, run_command
from core.build.values import Build, Manifest, Origin
from core.build.walk import shown
from core.config.values import JsonnetOptions
from core.model.errors import InputError, Problem
from core.model.text import one_line
from core.yamlio.limits import MAX_FILE_BYTES

# Go's is much faster on large programs, and is an extra: it has no wheel for musl.
_BINDINGS = ("_gojsonnet", "_jsonnet")
_PLACE = r"(?P<file>[^\t\n<]+?):\(?(?P<line>\d+)[-\d:()]*"
_STATIC_ERROR = re.compile(rf"(?:(?:RUNTIME|STATIC) ERROR: )?{_PLACE} (?P<message>.*)")
_QUOTED_TOKEN = re.compile(r'\((?:STRING|VERBATIM)\w*, ".*')
_FRAME = re.compile(rf"^\t(?!std\.jsonnet:){_PLACE}", re.MULTILINE)


def build(request: BuildRequest, paths: tuple[Path, ...], problems: list[Problem]) -> Build:
    manifests = []
    for file, result in _evaluated(request, paths).items():
        if "error" in result:
            problems.append(_problem(result["error"], file))
            continue
        try:
            for document in request.files.parse(result["output"].encode(), file):
                found = nested_objects(document, "; hide a helper field with ::")
                manifests += [Manifest(body, Origin(file, 1)) for body in found]
        except InputError as error:  # its line would be one of the output
            problems += [Problem(problem.message, file, 1) for problem in error.problems]
    specs = (path.with_name("spec.json") for path in paths if path.name == "main.jsonnet")
    notices = tuple(
        f"Tanka's {shown(request.snapshot, spec)} is not read; give its namespace and context "
        "with -n and --context, or in the config"
        for spec in specs
        if spec.exists()
    )
    return Build(tuple(manifests), notices=notices)


def _evaluated(request: BuildRequest, paths: tuple[Path, ...]) -> dict[str, dict[str, str]]:
    snapshot, options = request.snapshot, request.project.jsonnet
    entries = {
        shown(snapshot, path): [
            shown(snapshot, folder) for folder in (*libraries_of(request, path), path.parent)
        ]
        for path in paths
    }
    first = next(iter(entries))
    if (binding := next(filter(find_spec, _BINDINGS), None)) is None:
        message = "jsonnet is not installed on this platform; install gitops-tui[go-jsonnet]"
        raise InputError([Problem(message, first)])
    for path in paths:
        request.files.touch(path)
    question = {
        "binding": binding,
        "root": str(snapshot.root),
        "entries": entries,
        "ext_vars": options.ext_vars or {},
        "tlas": options.tlas or {},
        "max_bytes": MAX_FILE_BYTES,
    }
    command = (sys.executable, "-P", evaluate.__file__, Piped(json.dumps(question).encode()))
    try:
        answer = json.loads(run_command("jsonnet", command, first, {}))
    except ToolFailed:
        message = f"jsonnet crashed, or needed more than {evaluate.MAX_MEMORY >> 30} GiB of memory"
        raise InputError([Problem(message, first)]) from None
    for name in answer["tried"]:
        request.files.touch(snapshot.root / name)
    results: dict[str, dict[str, str]] = answer["results"]
    return results


def _problem(said: str, entry: str) -> Problem:
    """The cause, at the innermost place. The rest quotes the source, which may hold a Secret."""
    if static := _STATIC_ERROR.match(said):
        message = _QUOTED_TOKEN.sub("a string", static["message"])
        return Problem(one_line(message, 300), static["file"], int(static["line"]))
    message = one_line(said.partition("\n")[0].removeprefix("RUNTIME ERROR: "), 300)
    if message.startswith("Assertion failed"):  # which goes on to quote both values
        message = "Assertion failed"
    elif message.lower().startswith("undefined external variable"):
        message += "; set it under `jsonnet.ext_vars`"
    elif re.match("Missing argument|function parameter", message) and "Top-level function" in said:
        message += "; set it under `jsonnet.tlas`"
    frame = _FRAME.search(said)
    return Problem(message, frame["file"], int(frame["line"])) if frame else Problem(message, entry)


BUILDER = Builder(
    "jsonnet",
    build,
    Language("*.jsonnet", choose_programs),
    is_configured=lambda project: project.jsonnet != JsonnetOptions(),
)
