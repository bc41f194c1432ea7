"""Flux's variables, put into built objects."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from typing import Any

from yaml.emitter import Emitter

from core.build.builders import BuildRequest
from core.build.declared.fields import Unusable
from core.build.flux.cluster_data import ClusterData
from core.build.flux.envsubst import substituted
from core.build.flux.marks import FLUX_PREFIX
from core.build.values import Build, Manifest
from core.model.errors import InputError, Problem
from core.model.keys import annotations_of, labels_of
from core.model.structs import replace
from core.model.text import some_of
from core.projects.values import Variables
from core.yamlio import load_documents

_SWITCH = f"{FLUX_PREFIX}substitute"
_NAME = re.compile(r"[_A-Za-z]\w*", re.ASCII)
_MAX_GROWTH = 128 << 20
_EMITTER = Emitter(io.StringIO(), allow_unicode=True)


class Unknown(Exception):
    """A variable may be in a source that cannot be read here. The text says which."""


class Substitution:
    def __init__(self, variables: Variables, data: ClusterData, secrets: set[str]) -> None:
        """Each value of a Secret that is used is added to `secrets`."""
        self._values: dict[str, str] = {}
        self._secret: set[str] = set()
        self._doubt, self._in_flux = "", variables.in_flux
        self.secrets_used: set[str] = set()
        self.unset: set[str] = set()  # those that were filled in as empty, with no default
        self._growth = 0
        for source in variables.sources:
            if (found := data.read(source)) is None:  # it could override all those before it
                why = source.unreadable or "only the cluster has it"
                self._values, self._doubt = {}, f"{source} ({why})"
                continue
            self._values |= {name: text.replace("\n", "") for name, text in found.items()}
            if source.kind == "Secret":
                self._secret |= found.keys()
        self._values |= {name: text.replace("\n", "") for name, text in variables.given.items()}
        self._secret -= variables.given.keys()
        self._note_secrets = secrets.update
        if not all(map(_NAME.fullmatch, self._values)):
            raise Unusable("a variable's name has signs other than letters, digits and _")

    @property
    def is_idle(self) -> bool:
        """With no variables at all, not even a default is filled in."""
        return not (self._values or self._doubt)

    def apply(self, value: Any) -> Any:
        """Raises Unknown."""
        if isinstance(value, dict):
            return {self._text(key): self.apply(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.apply(item) for item in value]
        if not isinstance(value, str) or (text := self._text(value)) == value:
            return value
        # Flux substitutes in YAML text, so the result is read anew, within the quotes that it had.
        form = _EMITTER.analyze_scalar(value)
        if not form.allow_block_plain or form.multiline:
            if not self._in_flux:
                return text
            is_single = form.allow_single_quoted and not form.multiline
            quoted = "'{}'".format(value.replace("'", "''")) if is_single else None
            quoted = _as_block(value) if "\n" in value and form.allow_block else quoted
            text = self._text(quoted or json.dumps(value, ensure_ascii=False))
        try:
            return load_documents(f"value: {text}", "")[0].value["value"]
        except InputError:  # its text could quote a Secret
            raise Unusable("with its variables filled in, it is no valid YAML") from None

    def _text(self, text: str) -> str:
        if "$" not in text:
            return text
        filled = substituted(text, self._lookup)
        self._growth += len(filled) - len(text)
        if self._growth > _MAX_GROWTH:
            raise Unusable(f"variables add more than {_MAX_GROWTH >> 20} MiB to the project")
        return filled

    def _lookup(self, name: str, has_default: bool, shape: Callable[[str], str]) -> str:
        if name not in self._values and self._doubt:
            raise Unknown(f"${{{name}}} may be in {self._doubt}")
        if name not in self._values and not has_default:
            self.unset.add(name)
        value = self._values.get(name, "")
        result = shape(value)
        if value and name in self._secret:
            self.secrets_used |= {value, result} - {""}
            self._note_secrets({value, result} - {""})
        return result


def _as_block(text: str) -> str:
    """As YAML writes several lines. A value that begins with a space then moves the margin."""
    margin = "2" if text[0] in " \n" else ""
    ending = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    return f"|{margin}{ending}\n" + "\n".join(line and f"  {line}" for line in text.split("\n"))


def with_variables(build: Build, variables: Variables, request: BuildRequest) -> Build:
    """A variable that is not set is an error, unless Flux declares it: Flux leaves it empty."""
    unset: list[Problem] = []
    data = ClusterData(request.cluster)
    substitution = Substitution(variables, data, request.files.secret_values)

    def filled(manifest: Manifest) -> Manifest:
        body, origin = manifest.body, manifest.origin
        if "disabled" in (annotations_of(body).get(_SWITCH), labels_of(body).get(_SWITCH)):
            return manifest
        substitution.secrets_used, substitution.unset = set(manifest.secret_values), set()
        try:
            body = substitution.apply(body)
        except Unknown as doubt:
            return replace(manifest, unreadable=manifest.unreadable or str(doubt))
        except Unusable as error:
            raise InputError([Problem(str(error), origin.file, origin.line)]) from None
        if substitution.unset:
            names = some_of([f"${{{name}}}" for name in sorted(substitution.unset)], 10)
            unset.append(Problem(names, origin.file, origin.line))
        return replace(manifest, body=body, secret_values=frozenset(substitution.secrets_used))

    build = build if substitution.is_idle else build.remade(filled)
    if unset and not request.project.declared_source:
        advice = "is not set under `substitute`; set it, or write $${ to keep the text as it is"
        raise InputError(replace(each, message=f"{each.message} {advice}") for each in unset)
    if unset:
        places = some_of([f"{each.message} in {each.file}:{each.line}" for each in unset], 10)
        notice = f"variables that are not set become empty, as in Flux: {places}"
        build = replace(build, notices=(*build.notices, notice))
    return data.bound(build) if any(each.is_read_live for each in variables.sources) else build
