"""What an object's annotations ask of a sync: Argo CD's, Helm's and cli-utils'."""

from __future__ import annotations

import re
from collections.abc import Mapping

from msgspec import Struct

from core.model.integers import INTEGER
from core.model.keys import Json, ObjectKey, annotations_of
from core.plan.values import Phase

WAVE = "argocd.argoproj.io/sync-wave"
HOOK = "argocd.argoproj.io/hook"
DELETE_POLICY = "argocd.argoproj.io/hook-delete-policy"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
COMPARE_OPTIONS = "argocd.argoproj.io/compare-options"
HELM_HOOK = "helm.sh/hook"
HELM_WEIGHT = "helm.sh/hook-weight"
HELM_DELETE_POLICY = "helm.sh/hook-delete-policy"
DEPENDS_ON = "config.kubernetes.io/depends-on"

APPLY_TIME_MUTATION = "config.kubernetes.io/apply-time-mutation"
# Each tool's way to say that an object outlives its manifest.
KEEP_MARKS = {
    "cli-utils.sigs.k8s.io/on-remove": "keep",
    "client.lifecycle.config.k8s.io/deletion": "detach",
    "helm.sh/resource-policy": "keep",
    "kustomize.toolkit.fluxcd.io/prune": "disabled",
    "kapp.k14s.io/delete-strategy": "orphan",
    "kluctl.io/skip-delete": "true",
}

SKIP_DRY_RUN = "SkipDryRunOnMissingResource=true"
BEFORE_CREATION, ON_SUCCESS, ON_FAILURE = "BeforeHookCreation", "HookSucceeded", "HookFailed"

# None: a known hook type that never runs in a sync.
_ARGO_HOOKS: dict[str, Phase | None] = {
    "PreSync": Phase.PRE_SYNC,
    "Sync": Phase.SYNC,
    "PostSync": Phase.POST_SYNC,
    "SyncFail": Phase.SYNC_FAIL,
    **dict.fromkeys(("Skip", "PreDelete", "PostDelete")),
}
_HELM_HOOKS: dict[str, Phase | None] = {
    **dict.fromkeys(("pre-install", "pre-upgrade"), Phase.PRE_SYNC),
    **dict.fromkeys(("post-install", "post-upgrade"), Phase.POST_SYNC),
    **dict.fromkeys(("pre-delete", "post-delete", "pre-rollback", "post-rollback")),
    **dict.fromkeys(("test", "test-success", "test-failure")),
}
HELM_POLICIES = {
    "before-hook-creation": BEFORE_CREATION,
    "hook-succeeded": ON_SUCCESS,
    "hook-failed": ON_FAILURE,
}
_ARGO_POLICIES = {policy: policy for policy in HELM_POLICIES.values()}
_DEPENDENCY = re.compile(r"([^/]*)/(?:namespaces/([^/]+)/)?([^/]+)/([^/]+)")


class BadDirective(ValueError):
    def __init__(self, annotation: str, message: str) -> None:
        super().__init__(f"{annotation}: {message}")
        self.annotation = annotation


class Directives(Struct, frozen=True):
    wave: int = 0
    hook_phases: tuple[Phase, ...] = ()
    skipped_as: str | None = None  # the hook type that keeps it out of every sync
    delete_policies: tuple[str, ...] = ()
    options: frozenset[str] = frozenset()
    depends_on: tuple[ObjectKey, ...] = ()
    create_only: bool = False
    awaited: bool = True  # False: a sync goes on without waiting for its health
    helm_hook: bool = False  # a hook of a chart, which runs as it would in Helm


_NONE = Directives()


def read_directives(body: Json) -> Directives:
    annotations = annotations_of(body)
    if not annotations:
        return _NONE
    if APPLY_TIME_MUTATION in annotations:
        raise BadDirective(APPLY_TIME_MUTATION, "not supported; the placeholder would be written")
    hooks = _hooks(annotations)
    phases = tuple(phase for phase in Phase if phase in hooks.values())
    return Directives(
        wave=_wave(annotations),
        hook_phases=phases,
        skipped_as=", ".join(hooks) if hooks and not phases else None,
        delete_policies=_delete_policies(annotations) if phases else (),
        options=frozenset(listed(annotations, SYNC_OPTIONS)),
        depends_on=tuple(map(_dependency, listed(annotations, DEPENDS_ON))),
        create_only=annotations.get("client.lifecycle.config.k8s.io/mutation") == "ignore",
    )


def read_live_directives(live: Json) -> Directives:
    """A live object cannot be mended in Git, so a bad annotation on it counts as absent."""
    return read_forgivingly(dict(annotations_of(live)), [])


def read_forgivingly(annotations: dict[str, str], slips: list[str]) -> Directives:
    """A bad annotation is taken out, and what is wrong with it is added to `slips`."""
    while True:
        try:
            return read_directives({"metadata": {"annotations": annotations}})
        except BadDirective as error:
            slips.append(str(error))
            del annotations[error.annotation]


def listed(annotations: Mapping[str, str], name: str) -> list[str]:
    parts = (part.strip() for part in str(annotations.get(name) or "").split(","))
    return list(dict.fromkeys(part for part in parts if part))


def _wave(annotations: Mapping[str, str]) -> int:
    for name in (WAVE, HELM_WEIGHT):
        if name in annotations:
            if not INTEGER.fullmatch(text := str(annotations[name]).strip()):
                raise BadDirective(name, f'"{text}" is not an integer')
            return int(text)
    return 0


def _hooks(annotations: Mapping[str, str]) -> dict[str, Phase | None]:
    if types := listed(annotations, HOOK):
        name, known = HOOK, _ARGO_HOOKS
    else:
        name, known = HELM_HOOK, _HELM_HOOKS
        types = [each for each in listed(annotations, name) if each != "crd-install"]
    _require_known(name, "hook type", types, known)
    return {each: known[each] for each in types}


def _delete_policies(annotations: Mapping[str, str]) -> tuple[str, ...]:
    policies: list[str] = []
    for name, known in ((DELETE_POLICY, _ARGO_POLICIES), (HELM_DELETE_POLICY, HELM_POLICIES)):
        given = listed(annotations, name)
        _require_known(name, "delete policy", given, known)
        policies += [known[policy] for policy in given]
    return tuple(dict.fromkeys(policies)) or (BEFORE_CREATION,)


def _require_known(name: str, what: str, given: list[str], known: Mapping[str, object]) -> None:
    for value in given:
        if value not in known:
            raise BadDirective(name, f'unknown {what} "{value}" (allowed: {", ".join(known)})')


def _dependency(text: str) -> ObjectKey:
    if not (found := _DEPENDENCY.fullmatch(text)):
        raise BadDirective(
            DEPENDS_ON, f'"{text}" is neither GROUP/namespaces/NS/KIND/NAME nor GROUP/KIND/NAME'
        )
    return ObjectKey(found[1], found[3], found[2] or "", found[4])
