"""What a write needs before it may run, and the proof that it was given."""

from core.approval.grant import Approval, grant, require_approved_digests
from core.approval.requirements import (
    Flags,
    Name,
    Policy,
    Requirements,
    Write,
    awaits_signatures,
    is_protected,
    refusals,
    require_runnable,
    requirements,
)

__all__ = [
    "Approval",
    "Flags",
    "Name",
    "Policy",
    "Requirements",
    "Write",
    "awaits_signatures",
    "grant",
    "is_protected",
    "refusals",
    "require_approved_digests",
    "require_runnable",
    "requirements",
]
