"""What a run records of its charts' releases, and how it makes Helm forget its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from core.build.helm_release import FORGOTTEN_OWNER, Progress, Release, ReleaseRecord
from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.model.errors import RunFailed
from core.model.keys import ObjectKey
from core.model.resources import CONFIG_MAPS, SECRETS
from core.plan.proposal import Proposal
from core.plan.values import Phase
from core.records.releases import read_releases, releases_text
from core.records.run_record import HookRecord, hook_slot


def recorded_releases(
    proposal: Proposal, hooks_run: Mapping[str, HookRecord], *, succeeded: bool
) -> str | None:
    options, old = proposal.plan.options, proposal.observed.inventory.lineage.releases
    if options.prune_only or any(m.unreadable for m in proposal.desired.inputs.build.manifests):
        return old
    records = {} if succeeded and not options.partial else read_releases(old)
    passed = {slot for slot, record in hooks_run.items() if record.succeeded}
    for release in proposal.desired.inputs.build.releases:
        progress = _progress(release, proposal, passed, succeeded)
        records[release.name] = ReleaseRecord(
            progress, release.state.revision, release.inputs, release.output
        )
    return releases_text(records)


def _progress(release: Release, proposal: Proposal, passed: set[str], succeeded: bool) -> Progress:
    if release.state.event != "install":
        return "installed"
    options = proposal.plan.options
    hooks = {
        hook_slot(step.phase, key): step.phase
        for key, each in proposal.desired.objects.items()
        if each.directives.helm_hook and each.manifest.release == release
        for step in each.steps
    }
    if succeeded and not options.only and (not options.hooks or hooks.keys() <= passed):
        return "installed"
    first = {slot for slot, phase in hooks.items() if phase is Phase.PRE_SYNC}
    return "prepared" if release.state.prepared or (first and first <= passed) else "begun"


async def forget_helm_records(client: Client, records: Sequence[ObjectKey]) -> None:
    """helm finds a release by the label owner=helm. Setting it back undoes this."""

    async def relabel(key: ObjectKey) -> None:
        target = {"metadata": {"namespace": key.namespace, "name": key.name}}
        patch = {"metadata": {"labels": {"owner": FORGOTTEN_OWNER}}}
        try:
            await client.patch(SECRETS if key.kind == "Secret" else CONFIG_MAPS, target, patch)
        except ApiError as error:
            if error.status != 404:
                raise RunFailed(f"Helm's record {key} was not relabelled: {error}") from None

    await for_each(records, relabel)
