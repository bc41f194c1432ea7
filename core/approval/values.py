"""What stands between an approved plan and its run: other people's signatures, and freezes."""

from __future__ import annotations

from msgspec import Struct

from core.config.values import Window
from core.model.structs import replace

SIGNATURE_SECONDS = 3600.0


class Rules(Struct, frozen=True):
    """A config's rules for one context. A sync records them, so that no commit can lift them."""

    approvals: int = 0
    approvers: tuple[str, ...] = ()  # allowed_signers files; a signer must be in each
    freezes: tuple[Window, ...] = ()
    protected: bool = False

    def needs_review_as(self, new: Rules) -> bool:
        """To add protection takes nobody's approval."""
        return new not in (self, replace(self, protected=True))


class Freeze(Struct, frozen=True):
    reason: str
    until: float | None = None  # None: until it is lifted
    who: str = ""  # empty for one on a schedule
    manual_passes: bool = False

    def holds_at(self, moment: float) -> bool:
        return self.until is None or moment < self.until


class Statement(Struct, frozen=True):
    """What a signature says."""

    digest: str
    after_run: str  # it names the project's latest run, so the next one uses the signature up
    expires: int

    @property
    def text(self) -> str:
        return f"gitops-tui approval 1\n{self.digest}\n{self.after_run}\n{self.expires}\n"


class Signature(Struct, frozen=True):
    statement: Statement
    armour: str


class Signer(Struct, frozen=True):
    name: str
    key: str  # its fingerprint


class Gate(Struct, frozen=True):
    needed: int = 0  # signatures
    signers: tuple[str, ...] = ()  # those who have signed this very plan
    freeze: Freeze | None = None
    changes_rules: bool = False
    protected: bool = False
    holds_until: float | None = None  # then time alone may change it

    @property
    def missing(self) -> int:
        return max(self.needed - len(self.signers), 0)
