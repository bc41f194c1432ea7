"""Changes that two builds without a cluster may hide."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from core.build.values import Build
from core.diff.objects import BuiltObject
from core.model.keys import ObjectKey
from core.model.text import some_of


def hidden_in_charts(old: Build, new: Build, *, same_declaration: bool) -> Iterator[str]:
    """A chart with the same inputs gives the same objects, whatever it is that we cannot see."""
    before = {release.name: release for release in old.releases}
    for release in new.releases:
        was = before.get(release.name)
        if was is None or (
            was.blind_spots.inputs == release.blind_spots.inputs and same_declaration
        ):
            continue
        spots = [*release.blind_spots.names, *was.blind_spots.names]
        for manifest in (*new.manifests, *old.manifests):
            if manifest.release and manifest.release.name == release.name:
                key = ObjectKey.of(manifest.body)
                spots += [f"what each render makes up in {key}"] * bool(manifest.generated)
                spots += ["values that cannot be read here"] * bool(manifest.unreadable)
        if spots:
            yield (
                f"the chart of {release.name.name} or its values changed, and only a plan shows "
                f"what depends on {some_of(list(dict.fromkeys(spots)), 5)}"
            )


def hidden_by_namespace(
    old: Mapping[ObjectKey, BuiltObject], new: Mapping[ObjectKey, BuiltObject]
) -> Iterator[str]:
    """For a project whose namespace the context decides. It need not be `default`."""

    def is_named(built: BuiltObject) -> bool:
        return bool(built.manifest.body["metadata"].get("namespace"))

    for key in sorted(old.keys() & new.keys()):
        if key.namespace and is_named(old[key]) != is_named(new[key]):
            yield f"{key} moves, unless the context's namespace is {key.namespace}; give it with -n"
