"""`configMapGenerator` and `secretGenerator`."""

from __future__ import annotations

import base64
import posixpath
from collections.abc import Iterator

from core.build import sops
from core.build.kustomize.field_origins import Wrote
from core.build.kustomize.generators.env_file import pairs_in, surprise_in
from core.build.kustomize.place import Fault, Place
from core.build.kustomize.plugin_call import PluginCall
from core.build.kustomize.resource import NAME, NAMESPACE, Resource
from core.build.kustomize.setting import Setting
from core.model.keys import Json

_Pair = tuple[str, bytes, Place]
_BEHAVIORS = ("create", "merge", "replace")
_BASE64_WIDTH = 70


def generate(call: PluginCall) -> list[Resource]:
    config, kind = call.config, call.kind.removesuffix("Generator")
    name = config["name"] or config["metadata"]["name"]
    if not name:
        raise config.fault(f"a generated {kind} needs a name")
    body = {"apiVersion": "v1", "kind": kind, "metadata": {}}
    resource = Resource(body, config.place, call.folder.context.schemas, verbatim=False)
    resource.set(NAME, name.text, name.place)
    if namespace := config["namespace"] or config["metadata"]["namespace"]:
        resource.set(NAMESPACE, namespace.text, namespace.place)
    _add_data(resource, call)
    if kind == "Secret":
        resource.set(("type",), config["type"].text or "Opaque", config["type"].place)
    _apply_options(resource, config["sharedOptions"], config["options"])
    behavior = config["behavior"]
    if behavior and behavior.text not in _BEHAVIORS:
        call.report.notice('an unknown behavior counts as "create"', behavior.place)
    resource.behavior = behavior.text if behavior.text in _BEHAVIORS else "create"
    return [resource]


def _add_data(resource: Resource, call: PluginCall) -> None:
    is_secret = resource.id.gvk.kind == "Secret"
    fields: dict[str, Json] = {"data": {}} if is_secret else {}
    places: dict[str, Place] = {}
    for key, content, place in _pairs(resource, call):
        if key in places:
            # A line of a Secret that lacks its "=" is read as a key.
            what = "this key" if is_secret else f'the key "{key}"'
            call.report.add(f"{what} is already given at {places[key].origin()}", place)
        places[key] = place
        try:
            field, text = "data", _base64(content) if is_secret else content.decode()
        except UnicodeDecodeError:
            field, text = "binaryData", _base64(content)
        fields.setdefault(field, {})[key] = text
    for field, values in fields.items():
        resource.set((field,), values, resource.place)
        resource.history += [Wrote((field, key), places[key]) for key in values]


def _pairs(resource: Resource, call: PluginCall) -> Iterator[_Pair]:
    config = call.config
    for entry in (*config["envs"], *filter(None, [config["env"]])):
        with call.report.catching(entry.place):
            content, shown = call.folder.read(entry)
            if call.kind != "SecretGenerator" and sops.is_encrypted_env(content):
                raise entry.fault("this file is encrypted with SOPS; list it under secretGenerator")
            for key, value, place in pairs_in(_decrypted(content, shown, resource, call), shown):
                if kept := surprise_in(value):
                    call.report.notice(f"as in kustomize, this value keeps {kept}", place)
                yield key, value.encode(), place
    for entry in config["literals"]:
        key, equals, value = entry.text.partition("=")
        if not key or not equals:
            call.report.add("a literal has the form key=value", entry.place)
            continue
        quoted = len(value) >= 2 and value[0] == value[-1] and value[0] in "\"'"
        yield key, (value[1:-1] if quoted else value).encode(), entry.place
    for entry in config["files"]:
        with call.report.catching(entry.place):
            name, content, place = _file_pair(entry, call)
            yield name, _decrypted(content, place.file, resource, call), place


def _decrypted(content: bytes, shown: str, resource: Resource, call: PluginCall) -> bytes:
    """As in Flux, a ConfigMap keeps the ciphertext, for the application to decrypt."""
    if call.kind != "SecretGenerator":
        return content
    try:
        return call.folder.context.files.decrypt(content, shown)
    except sops.CannotDecrypt as error:
        resource.unreadable = error.reason
        lines = content.splitlines(keepends=True)
        return b"".join(line for line in lines if not line.startswith(b"sops_"))


def _file_pair(entry: Setting, call: PluginCall) -> _Pair:
    key, equals, name = entry.text.rpartition("=")
    if not name or (equals and (not key or "=" in key)):
        raise entry.fault("an entry of files is a path, or key=path")
    try:
        content, shown = call.folder.read(entry, name)
    except Fault as fault:
        if key and call.kind == "SecretGenerator":
            # It may be a literal under the wrong heading, so the "path" is not quoted.
            fault.message = fault.message.replace(f'"{name}"', "the file named here")
        raise
    return key or posixpath.basename(name), content, Place(shown)


def _base64(content: bytes) -> str:
    text = base64.b64encode(content).decode()
    if len(text) < _BASE64_WIDTH:
        return text
    return "".join(f"{text[i : i + _BASE64_WIDTH]}\n" for i in range(0, len(text), _BASE64_WIDTH))


def _apply_options(resource: Resource, shared: Setting, own: Setting) -> None:
    for field in ("labels", "annotations"):
        if pairs := shared[field].pairs() | own[field].pairs():
            resource.set(("metadata", field), {}, (own[field] or shared[field]).place)
            for key, value in pairs.items():
                resource.set(("metadata", field, key), value.text, value.place)
    if immutable := own["immutable"] or shared["immutable"]:
        resource.set(("immutable",), True, immutable.place)
    resource.needs_hash = not (own["disableNameSuffixHash"] or shared["disableNameSuffixHash"])
