"""Renders a chart as a release: new, or continuing the one that the cluster has."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from pathlib import Path

from core.build.builders import BuildRequest
from core.build.generated import without_generated
from core.build.helm.blind_spots import blind_spots_of
from core.build.helm.chart import Chart, local_chart, pulled_chart
from core.build.helm.gateway import Reads, hash_of, served_apis
from core.build.helm.output import Output
from core.build.helm.pull import Wanted, pull
from core.build.helm.render_hashes import hash_of_objects, is_known_stable, note_stable, sealed
from core.build.helm.rendering import Renderer
from core.build.helm.values import Values, gather_values
from core.build.helm_hooks import runs_in
from core.build.helm_release import (
    ClusterView,
    Past,
    Release,
    ReleaseName,
    ReleaseRecord,
    ReleaseState,
    next_state,
)
from core.build.values import Build, Manifest
from core.cluster.values import Discovery
from core.model.errors import ClusterError
from core.model.keys import ObjectKey
from core.model.structs import replace
from core.model.text import some_of


def build_release(request: BuildRequest, paths: tuple[Path, ...]) -> Build:
    options = request.project.helm
    chart = local_chart(request, paths[0]) if paths else None
    home = paths[0] if paths else request.snapshot.folder
    if request.only_reads:
        gather_values(request, home, None)
        return Build(still_holds=lambda _: False)
    if chart is None:
        wanted = Wanted.by(options)
        chart = pulled_chart(
            pull(wanted, request.trust, from_config=not request.project.declared_source)
        )
    request.files.charts += [(None, chart.folder), *((n, c.folder) for n, c in chart.added.items())]
    name = ReleaseName(request.chart_namespace, options.release_name or chart.name.lower())
    if request.cluster is None:
        return _without_cluster(request, chart, name, home)
    return _for_cluster(request, chart, name, home, request.cluster)


def _without_cluster(request: BuildRequest, chart: Chart, name: ReleaseName, home: Path) -> Build:
    values, state = gather_values(request, home, None), ReleaseState()
    renderer = Renderer(request, chart, name, values)
    output = renderer.mark_generated(renderer.render(state), state)
    renderer.note_reshaped(output, state)
    release = Release(name, state, request.project.helm.hooks == "helm")
    release = replace(release, blind_spots=blind_spots_of(request, chart, values))
    if unstable := [str(ObjectKey.of(m.body)) for m in _running(output, release) if m.generated]:
        values.notices.append(
            f"the chart renders differently each time ({some_of(unstable)}); it is in sync only "
            "if it finds those values again with `lookup`, or if your values set them"
        )
    return _built(chart, output, release, values)


def _for_cluster(
    request: BuildRequest, chart: Chart, name: ReleaseName, home: Path, cluster: ClusterView
) -> Build:
    options, reads, discovery = request.project.helm, Reads(cluster), cluster.discovery()
    _require_answers(chart, discovery)
    values, served = gather_values(request, home, reads), served_apis(discovery)
    salt, past = f"{cluster.identity()}/{name}", cluster.past(name)
    given = [data.hex() for data in values.files]
    extras = request.chart_extras
    parts: list[object] = [chart.hash(), given, options.set_values, options.hooks]
    if request.project.declared_source or request.project.substitute:
        parts += [extras.flags, extras.crds, extras.post_render_inputs, request.project.substitute]
    inputs = sealed(parts, salt)
    renderer = Renderer(request, chart, name, values, reads, served)
    presumed = next_state(past.record, inputs, rollback=cluster.rollback)
    output = renderer.render(presumed)
    keys = [ObjectKey.of(m.body) for m in output.manifests if _has_identity(m)]

    def state_in(view: ClusterView, seen: Past) -> ReleaseState:
        return next_state(_record_of(seen, keys, name), inputs, rollback=view.rollback)

    if (state := state_in(cluster, past)) != presumed:
        output = renderer.render(state)
    is_changed = past.record is not None and past.record.inputs not in ("", inputs)
    version = next((each.version for each in chart.pulled if each.from_config), None)
    release = Release(
        name, state, options.hooks == "helm", inputs, chart_version=version, is_changed=is_changed
    )
    output, release = _hashed(renderer, output, release, past.record, salt)
    renderer.note_reshaped(output, state)
    if past.doubt and state.event == "install":
        values.notices.append(f"{name} counts as not installed, though {past.doubt}")
    hashes, has_moved = reads.hashes(), _version_watch(chart, request)

    def still_holds(view: ClusterView) -> bool:
        return (
            state_in(view, view.past(name)) == state
            and served_apis(view.discovery()) == served
            and all(hash_of(view.get(path)) == then for path, then in hashes.items())
            and not has_moved()
        )

    return replace(_built(chart, output, release, values), still_holds=still_holds)


def _require_answers(chart: Chart, discovery: Discovery) -> None:
    """An API that is down would look absent, and what the chart renders for it be pruned."""
    for group in sorted(discovery.unreadable_groups):
        if chart.mentions(rf'APIVersions[^}}]*"{re.escape(group)}/'):
            raise ClusterError(
                f"the chart {chart.name} asks whether {group} is served, and that API does not "
                "answer; mend or delete its APIService"
            )


def _hashed(
    renderer: Renderer, output: Output, release: Release, last: ReleaseRecord | None, salt: str
) -> tuple[Output, Release]:
    """Marks the generated fields, and fills in the release's hashes."""
    now = _running(output, release)
    as_upgrade = _running(output, replace(release, state=ReleaseState("upgrade")))
    reviewed = stored = hash_of_objects((m.body for m in now), salt)
    if as_upgrade != now:  # the next plan will be an upgrade
        stored = hash_of_objects((m.body for m in as_upgrade), salt)
    if not ((last and last.output == reviewed) or is_known_stable(reviewed, salt)):
        output = renderer.mark_generated(output, release.state)
        now = _running(output, release)
        if any(manifest.generated for manifest in now):
            reviewed = hash_of_objects((without_generated(m.body, m.generated) for m in now), salt)
        else:
            note_stable(reviewed, salt)
    return output, replace(release, output=stored, reviewed=reviewed)


def _built(chart: Chart, output: Output, release: Release, values: Values) -> Build:
    return Build(
        tuple(
            replace(manifest, release=release, unreadable=values.unreadable)
            for manifest in output.manifests
        ),
        notices=(*map(str, chart.pulled), *values.notices, *output.notices),
        releases=(release,),
    )


def _running(output: Output, release: Release) -> list[Manifest]:
    """Without test hooks and their like, which often have a random name."""
    return [m for m in output.manifests if _has_identity(m) and runs_in(m.body, release)]


def _has_identity(manifest: Manifest) -> bool:
    """The build's own checks report the others."""
    body = manifest.body
    if not (isinstance(body.get("metadata"), dict) and isinstance(body.get("apiVersion"), str)):
        return False
    return all(isinstance(part, str) for part in ObjectKey.of(body))


def _record_of(past: Past, keys: list[ObjectKey], name: ReleaseName) -> ReleaseRecord | None:
    """Objects that were synced before releases had a record make the chart installed."""
    placed = (key._replace(namespace=key.namespace or name.namespace) for key in keys)
    if past.record is None and any(key in past.synced for key in (*keys, *placed)):
        return ReleaseRecord("installed", 1)
    return past.record


def _version_watch(chart: Chart, request: BuildRequest) -> Callable[[], bool]:
    """Whether a range of versions now resolves to another one. It asks once a poll."""
    floating = [each for each in chart.pulled if not each.wanted.is_exact]
    asked, moved = time.monotonic(), False

    def has_moved() -> bool:
        nonlocal asked, moved
        if not moved and time.monotonic() - asked >= request.project.poll_interval:
            moved = any(
                pull(each.wanted, request.trust, from_config=each.from_config).version
                != each.version
                for each in floating
            )
            asked = time.monotonic()
        return moved

    return has_moved
