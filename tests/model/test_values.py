import pkgutil
from importlib import import_module

import pytest
from msgspec import Struct
from rich.pretty import pretty_repr

import core
from core.build.values import Manifest, Origin
from core.config.values import HelmOptions, ProjectConfig
from core.model.structs import RedactedRepr
from core.projects.values import ApplicationSource, KustomizationSource


def kinds_below(kind):
    return [each for child in kind.__subclasses__() for each in (child, *kinds_below(child))]


def test_every_value_with_a_hidden_field_is_discreet():
    for module in pkgutil.walk_packages(core.__path__, "core."):
        import_module(module.name)
    hiding = [kind for kind in kinds_below(Struct) if "Hidden" in str(kind.__annotations__)]
    assert Manifest in hiding
    assert [kind for kind in hiding if kind.__repr__ is not RedactedRepr.__repr__] == []


@pytest.mark.parametrize("show", [repr, pretty_repr])
@pytest.mark.parametrize(
    "value",
    [
        Manifest({"data": "canary"}, Origin("shown.yaml", 1), secret_values=frozenset({"canary"})),
        ApplicationSource(file="shown.yaml", application={"a": "canary"}, secret_values={"canary"}),
        ProjectConfig(name="shown.yaml", helm=HelmOptions(values={"password": "canary"})),
    ],
)
def test_hidden_fields_are_never_printed(show, value):
    assert "shown.yaml" in show(value)
    assert "canary" not in show(value)


def test_a_declaration_that_moves_to_another_line_is_the_same_project():
    def project(**fields):
        return ProjectConfig(declared_source=KustomizationSource(**fields), substitute={"a": "b"})

    first, moved = project(line=1, spec={"a": 1}), project(line=9, spec={"a": 1})
    assert {first} == {moved}
    assert (first.declared_source != moved.declared_source) is False
    assert first != project(line=1, spec={"a": 2})
