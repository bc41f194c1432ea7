"""Renders one release, as often as it takes to know what the cluster makes of it."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from core.build.builders import BuildRequest
from core.build.helm.chart import Chart, check_versions, is_crd_file
from core.build.helm.gateway import Api, Gateway, Reads, capability_flags, defined_apis, not_given
from core.build.helm.lenient import read_leniently
from core.build.helm.output import Output, read_output, with_generated
from core.build.helm.program import render_chart
from core.build.helm.reshaped import StandIns
from core.build.helm.values import Values
from core.build.helm_release import ReleaseName, ReleaseState
from core.model.errors import ClusterError, InputError
from core.model.keys import Json

_ROUNDS_FOR_CRDS = 3


class Renderer:
    def __init__(
        self,
        request: BuildRequest,
        chart: Chart,
        name: ReleaseName,
        values: Values,
        reads: Reads | None = None,
        served: frozenset[Api] = frozenset(),
    ) -> None:
        self._request, self._chart, self._name, self._values = request, chart, name, values
        self._reads, self._served = reads, served
        self._from_others = self._unserved([each.body for each in request.built_beside])
        self._coming = self._from_others
        self._checked = not chart.added
        self._finished = 0.0

    def render(self, state: ReleaseState) -> Output:
        """The chart sees the APIs of the CRDs that the same sync brings, its own too."""
        try:
            output = self._once(state)
        except InputError:
            # Helm creates crds/ before it renders, so a template may insist on them.
            if not self._expect(list(_crds_folders(self._chart))):
                raise
            output = self._once(state)
        for _ in range(_ROUNDS_FOR_CRDS):
            if not self._expect([manifest.body for manifest in output.manifests]):
                break
            output = self._once(state)
        return output

    def mark_generated(self, output: Output, state: ReleaseState) -> Output:
        if self._chart.mentions(r"\{\{[^}]*\bnow\b"):  # the clock must have moved on
            time.sleep(max(0.0, int(self._finished) + 1 - time.time()))
        return with_generated(output, self._once(state))

    def note_reshaped(self, output: Output, state: ReleaseState) -> None:
        """What the chart made of secret values is secret too."""
        files, extras = self._request.files, self._request.chart_extras
        stand_ins = StandIns(files.secret_values, [each.body for each in output.manifests])
        values = [stand_ins.values_file(each) for each in self._values.files]
        flags = [stand_ins.flag(each) for each in self._flags()]
        reads = self._reads and self._reads.replayed(stand_ins.text)
        told = f"{self._name} {extras.post_render_inputs}".encode()
        files.reshaped_values |= stand_ins.reshaped_values(
            lambda: [each.body for each in self._run(state, values, flags, reads).manifests],
            [*self._chart.contents.values(), told],
        )

    def _unserved(self, bodies: list[Json]) -> frozenset[Api]:
        return frozenset(defined_apis(bodies)) - self._served if self._reads else frozenset()

    def _expect(self, bodies: list[Json]) -> bool:
        """Whether that changes what the chart sees."""
        before = self._coming
        self._coming = self._unserved(bodies) | self._from_others
        return self._coming != before

    def _flags(self) -> list[str]:
        extras = self._request.chart_extras
        flags = [f"--set={each}" for each in self._request.project.helm.set_values]
        flags += [*extras.flags, *["--include-crds"] * extras.crds]
        return flags + [f"--set-file={each}" for each in extras.set_files]

    def _once(self, state: ReleaseState) -> Output:
        try:
            return self._run(state, self._values.files, self._flags(), self._reads)
        finally:
            self._finished = time.time()
            self._request.files.secret_values.update(self._reads.secrets() if self._reads else ())

    def _run(
        self, state: ReleaseState, values: list[bytes], flags: list[str], reads: Reads | None
    ) -> Output:
        extras = self._request.chart_extras
        state = ReleaseState() if extras.always_installs else state
        gateway = reads and Gateway(reads, self._served, self._coming)
        if reads and not extras.looks_up:
            capabilities = capability_flags(reads.get("/version"), self._served)
            gateway, flags = None, [*flags, *not_given(capabilities, flags)]
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gitops-tui-")))
            folder = self._chart.staged(scratch / "chart", state.revision)
            if not self._checked:
                check_versions(self._chart, folder)
                self._checked = True
            try:
                text = render_chart(
                    folder,
                    release_name=self._name.name,
                    namespace=self._name.namespace,
                    values_files=values,
                    extra_args=flags + ["--is-upgrade"] * (state.event != "install"),
                    kubeconfig=stack.enter_context(gateway.serving(scratch)) if gateway else None,
                )
            except InputError:
                if gateway and gateway.failure:
                    cause = f"the chart {self._chart.name} cannot read the cluster"
                    raise ClusterError(f"{cause}: {gateway.failure}") from None
                raise
        output = read_output(text, self._chart)
        if extras.post_render:
            return Output(extras.post_render(output.manifests), output.notices)
        return output


def _crds_folders(chart: Chart) -> Iterator[Json]:
    for name, data in chart.contents.items():
        if is_crd_file(name):
            with suppress(InputError):
                documents, _ = read_leniently(data.decode(errors="replace"), name)
                yield from (each.value for each in documents if isinstance(each.value, dict))
