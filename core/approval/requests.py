"""A runner's request for signatures, and all else that the cluster holds about the gate."""

from __future__ import annotations

from msgspec import Struct, field

from core.approval.rules import RulesInForce
from core.approval.values import Freeze, Signer, Statement
from core.plan.values import Options


class Request(Struct, frozen=True):
    digest: str
    who: str
    what: str  # sync, prune or rollback
    commit: str | None  # None: files that are not committed
    options: Options
    expires: float  # its runner renews it
    signers: tuple[str, ...] = ()
    declined_by: str = ""


class ApprovalState(Struct, frozen=True):
    now: float = 0.0  # by the server's clock
    rules: RulesInForce = field(default_factory=RulesInForce)
    after_run: str = ""
    signed: tuple[tuple[Statement, Signer], ...] = ()  # verified, by approvers in force
    request: Request | None = None
    freeze: Freeze | None = None  # set by hand
    unread: tuple[str, ...] = ()  # why a record could not be read
    # Of the whole cluster, and of the projects whose objects the plan takes.
    other_freezes: tuple[Freeze, ...] = ()
