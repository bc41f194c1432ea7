"""A Helm chart: in a folder, or without one, the chart that the config names."""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from core.build.builders import BuildRequest
from core.build.helm.chart import Chart, local_chart, pulled_chart
from core.build.helm.gateway import Reads, hash_of, served_apis
from core.build.helm.output import Output
from core.build.helm.pull import Wanted, pull
from core.build.helm.rendering import Renderer
from core.build.helm.values import Values, gather_values
from core.model.build import Build, Manifest
from core.model.errors import ClusterError, Problem
from core.model.fast_json import canonical
from core.model.generated import without_generated
from core.model.helm import (
    ClusterView,
    Past,
    Release,
    ReleaseName,
    ReleaseRecord,
    ReleaseState,
    next_state,
)
from core.model.helm_hooks import runs_in
from core.model.keys import ObjectKey
from core.model.text import some_of


def build(request: BuildRequest, paths: tuple[Path, ...], problems: list[Problem]) -> Build:
    options = request.project.helm
    chart = local_chart(request, paths[0]) if paths else None
    home = paths[0] if paths else request.snapshot.folder
    if request.only_reads:
        gather_values(request, home, None)
        return Build((), lambda manifest, _: manifest.origin, still_holds=lambda _: False)
    if chart is None:
        wanted = Wanted(options.repository or "", options.chart or "", options.version or "")
        chart = pulled_chart(pull(wanted, request.trust, from_config=True))
    name = ReleaseName(request.chart_namespace, options.release_name or chart.name.lower())
    if request.cluster is None:
        return _without_cluster(request, chart, name, home)
    return _for_cluster(request, chart, name, home, request.cluster)


def _without_cluster(request: BuildRequest, chart: Chart, name: ReleaseName, home: Path) -> Build:
    values, state = gather_values(request, home, None), ReleaseState()
    renderer = Renderer(request, chart, name, values)
    output = renderer.mark_generated(renderer.render(state), state)
    release = Release(name, state, request.project.helm.hooks == "helm")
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
    for group in sorted(discovery.unreadable_groups):
        if chart.mentions(rf'APIVersions[^}}]*"{re.escape(group)}/'):
            raise ClusterError(
                f"the chart {chart.name} asks whether {group} is served, and that API does not "
                "answer; mend or delete its APIService"
            )
    values, served = gather_values(request, home, reads), served_apis(discovery)
    salt, past = f"{cluster.identity()}/{name}", cluster.past(name)
    given = [data.hex() for data in values.files]
    inputs = _sealed([chart.hash(), given, options.set_values, options.hooks], salt)
    renderer = Renderer(request, chart, name, values, reads, served)
    output = renderer.render(state := next_state(past.record, inputs, rollback=cluster.rollback))
    keys = [ObjectKey.of(m.body) for m in output.manifests if _has_identity(m)]

    def state_in(view: ClusterView, seen: Past) -> ReleaseState:
        return next_state(_record_of(seen, keys, name), inputs, rollback=view.rollback)

    if state != (state := state_in(cluster, past)):
        output = renderer.render(state)
    release = Release(name, state, options.hooks == "helm", inputs)
    upgrade = replace(release, state=ReleaseState("upgrade"))
    rendered = _sealed([m.body for m in _running(output, upgrade)], salt)
    # Equal to the render of the last sync, it cannot be random.
    if state.event != "upgrade" or past.record is None or past.record.output != rendered:
        output = renderer.mark_generated(output, state)
    reviewed, running = rendered, _running(output, release)
    if state.event != "upgrade" or any(manifest.generated for manifest in running):
        reviewed = _sealed([without_generated(m.body, m.generated) for m in running], salt)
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

    built = _built(chart, output, replace(release, output=rendered, reviewed=reviewed), values)
    return replace(built, still_holds=still_holds)


def _built(chart: Chart, output: Output, release: Release, values: Values) -> Build:
    return Build(
        tuple(
            replace(manifest, release=release, unreadable=values.unreadable)
            for manifest in output.manifests
        ),
        lambda manifest, _: manifest.origin,
        (*map(str, chart.pulled), *values.notices, *output.notices),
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


def _sealed(value: object, salt: str) -> str:
    """Slow and salted, since values may be secret and the hash is stored."""
    plain = hashlib.sha256(canonical(value)).digest()
    return hashlib.scrypt(plain, salt=salt.encode(), n=2**14, r=8, p=1, dklen=16).hex()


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
