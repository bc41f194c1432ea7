"""What the annotations of a chart's objects ask of a sync, read as Helm reads them."""

from __future__ import annotations

from core.build.directives import (
    BEFORE_CREATION,
    DELETE_POLICY,
    HELM_DELETE_POLICY,
    HELM_HOOK,
    HELM_POLICIES,
    HELM_WEIGHT,
    HOOK,
    WAVE,
    Directives,
    listed,
    read_forgivingly,
)
from core.build.helm_release import Release
from core.model.integers import INTEGER
from core.model.keys import Json, annotations_of
from core.model.structs import replace
from core.plan.values import Phase

_MOMENTS = {"pre": Phase.PRE_SYNC, "post": Phase.POST_SYNC}
_RUNNING = {f"{moment}-{e}" for moment in _MOMENTS for e in ("install", "upgrade", "rollback")}
_HELMS = (HELM_HOOK, HELM_WEIGHT, HELM_DELETE_POLICY)


def _words(body: Json, annotation: str) -> list[str]:
    return [word.lower() for word in listed(annotations_of(body), annotation)]


def never_runs(body: Json) -> bool:
    """A test or delete hook."""
    return HELM_HOOK in annotations_of(body) and _RUNNING.isdisjoint(_words(body, HELM_HOOK))


def runs_in(body: Json, release: Release) -> bool:
    """False for a hook that is not for the release's next sync."""
    return read_chart_directives(body, release)[0].skipped_as is None


def read_chart_directives(body: Json, release: Release) -> tuple[Directives, list[str]]:
    """Also the slips: annotations that are passed over, since `helm install` takes them."""
    annotations, slips = dict(annotations_of(body)), list[str]()
    if not release.helm_hooks:
        return read_forgivingly(annotations, slips), slips
    is_hook = HELM_HOOK in annotations
    overruled = (*_HELMS, HOOK, WAVE, DELETE_POLICY) if is_hook else _HELMS
    others = read_forgivingly({k: v for k, v in annotations.items() if k not in overruled}, slips)
    if not is_hook:
        return others, slips
    types, state = _words(body, HELM_HOOK), release.state
    phases = tuple(
        phase
        for moment, phase in _MOMENTS.items()
        if f"{moment}-{state.event}" in types and not (state.prepared and moment == "pre")
    )
    if not phases:
        return replace(others, skipped_as=", ".join(types)), []
    weight = str(annotations.get(HELM_WEIGHT) or "0")
    if not INTEGER.fullmatch(weight):
        slips.append(f'{HELM_WEIGHT}: "{weight}" is not an integer')
        weight = "0"
    named = _words(body, HELM_DELETE_POLICY)
    slips += [f'{HELM_DELETE_POLICY}: unknown "{p}"' for p in named if p not in HELM_POLICIES]
    policies = tuple(HELM_POLICIES[policy] for policy in named if policy in HELM_POLICIES)
    hook = replace(
        others,
        wave=int(weight),
        hook_phases=phases,
        delete_policies=policies if named else (BEFORE_CREATION,),
        depends_on=(),
        helm_hook=True,
    )
    return hook, slips
