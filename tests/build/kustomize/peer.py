"""Builds one folder with our engine and with the real kustomize."""

import json
import subprocess

from core.build.files import FileCache
from core.build.kustomize.building import build_kustomization
from core.model.errors import InputError, SourceError
from core.source.values import Revision, Snapshot
from core.yamlio import dump_documents, load_documents

FAILS = "the build fails"


def write(folder, files):
    """A content is bytes, text, or data to be written as YAML (a tuple: several documents)."""
    for name, content in files.items():
        if not isinstance(content, str | bytes):
            content = dump_documents(content if isinstance(content, tuple) else [content])
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def no_remotes(url, ref):
    raise SourceError("this test has no remote repositories")


def build(root, path=".", *, confined=False, files=None, fetch=no_remotes):
    snapshot = Snapshot(root, "", Revision(), confined=confined)
    return build_kustomization(snapshot, root / path, files or FileCache(), fetch)


def comparable(bodies):
    """As text, since Python takes True for 1."""
    return json.dumps(list(bodies), indent=1, sort_keys=True)


def parsed(output):
    return comparable(document.value for document in load_documents(output, "kustomize's output"))


def ours(root, path=".", **options):
    try:
        return comparable(manifest.body for manifest in build(root, path, **options).manifests)
    except InputError:
        return FAILS


def theirs(kustomize, folder, *flags):
    command = [kustomize, "build", *flags, folder]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, check=False)
    return FAILS if done.returncode else parsed(done.stdout)
