"""Reads which controller deploys a project, and which would interfere with an adoption."""

from __future__ import annotations

from collections.abc import Callable, Collection

from core.cluster.client import Client, for_each
from core.cluster.errors import ApiError
from core.cluster.live import LiveSet
from core.cluster.values import Discovery
from core.controllers.flux import source_of
from core.controllers.reading import (
    APPLICATIONS,
    GIT_REPOSITORIES,
    RESOURCES,
    as_controlled,
    read_controlled,
)
from core.controllers.values import Control, Controlled, ControllerRef, cascades
from core.model.keys import ObjectKey
from core.model.kinds import owner_of
from core.plan.controllers import controller_of, deployer_of, is_same_deployer
from core.plan.desired.objects import Desired
from core.projects.values import Found


class ControlReader:
    def __init__(
        self, connect: Callable[[str | None], Client], context: str | None, found: Found | None
    ) -> None:
        """`context` is where the project's objects are. Its Application may be elsewhere."""
        self._connect, self._context, self._ref = connect, context, ControllerRef.of(found)
        self.declared: Controlled | None = None  # the project's own, if the cluster has it
        self._denied: ApiError | None = None
        self._keys: Collection[ObjectKey] = ()

    async def read_declared(self, discovery: Discovery) -> None:
        """`discovery` is of the project's cluster, which mostly lacks the controller's kinds."""
        if (ref := self._ref) and ref.key.group_kind in RESOURCES:
            is_here = self._connect(ref.context) is self._connect(self._context)
            is_known = is_here and ref.key.group not in discovery.unreadable_groups
            if is_known and not discovery.find(*ref.key.group_kind):
                return
        try:
            if self._ref:
                self.declared = await read_controlled(
                    self._connect(self._ref.context), self._ref.key
                )
        except ApiError as error:
            if not error.lacks_rights:
                raise
            self._denied = error

    async def read(self, desired: Desired, live: LiveSet) -> Control:
        """A project that owns any object is its own deployer, whatever else exists."""
        self._keys = desired.objects.keys()
        bodies = {key: body for key in live.objects if (body := live.found(key))}
        marks = {
            controller_of(key, body) or "": deployer
            for key, body in bodies.items()
            if key in desired.objects and not desired.objects[key].implied
            if (deployer := deployer_of(key, body))
        }
        if desired.inputs.config.inventory_policy != "must_match":
            harms = zip(marks, await for_each(marks.values(), self._harm), strict=True)
            return Control(interfering={name: harm for name, harm in harms if harm})
        if any(owner_of(body) == desired.inventory_ref.id for body in bodies.values()):
            return Control()
        own, context = self.declared, self._ref.context if self._ref else self._context
        if self._ref is None and len(marks) == 1:
            own = await self._of_this_folder(next(iter(marks.values())), desired)
        return Control(own, context, own and await self._git_source(own, context))

    async def _of_this_folder(self, marked: ObjectKey, desired: Desired) -> Controlled | None:
        """Only then has what it tracks, and the build lacks, left Git."""
        try:
            found = await self._named(marked)
        except ApiError:  # the objects' marks still keep a sync off them
            return None
        identity, own = desired.inputs.identity, next(iter(found), None)
        if own is None or found[1:] or own.path != (identity.path or "."):
            return None
        source = await self._git_source(own, self._context)
        is_one_source = not own.body["spec"].get("sources", [])[1:]
        return (
            own if is_one_source and identity.has_origin((source or own).repository or "") else None
        )

    async def _git_source(self, own: Controlled, context: str | None) -> Controlled | None:
        """One that cannot be read is at no known commit."""
        key = source_of(own) if own.tool == "flux" else None
        if key is None or key.kind not in (GIT_REPOSITORIES.kind, "HelmChart"):
            return None
        try:
            source = await read_controlled(self._connect(context), key)
        except ApiError as error:
            if not error.lacks_rights:
                raise
            source = None
        if source and key.kind == "HelmChart":
            return await self._git_source(source, context)
        return source or Controlled(key, {}, key.namespace)

    async def _named(self, marked: ObjectKey) -> list[Controlled]:
        """Marks that name no Application lead to those that track any of the objects."""
        if self.declared and is_same_deployer(marked, self.declared.key):
            return [self.declared]
        if self._denied:
            raise self._denied
        client = self._connect(self._context)
        if marked.namespace:
            return list(filter(None, [await read_controlled(client, marked)]))
        try:
            fields = f"metadata.name={marked.name}" if marked.name else ""
            bodies = await client.list(APPLICATIONS, fields=fields)
        except ApiError as error:
            if error.status != 404 and not error.lacks_rights:
                raise
            if not marked.name:
                if error.lacks_rights:
                    raise
                return []
            usual = marked._replace(namespace="argocd")
            return list(filter(None, [await read_controlled(client, usual)]))
        found = (as_controlled(client, body) for body in bodies)
        return [each for each in found if marked.name or not each.tracked.isdisjoint(self._keys)]

    async def _harm(self, marked: ObjectKey) -> str | None:
        try:
            found = await self._named(marked)
        except ApiError as error:
            if not error.lacks_rights:
                raise
            return f"you may not read its {marked.kind}, which could undo this or delete the object"
        for each in found:
            if each.is_automatic or each.is_running:
                return f"{each} would undo this; `gitops-tui suspend` stops that"
            if cascades(each.body):
                return f"deleting {each} would delete it; remove that one's resources finalizer"
        return None
