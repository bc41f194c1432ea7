"""The approvals and freezes that a config sets for a context."""

from __future__ import annotations

from core.approval.values import Rules
from core.config.contexts import is_among
from core.config.values import Config, ProjectConfig


def rules_for(config: Config, project: ProjectConfig, context: str) -> Rules:
    """Where several entries match, all hold."""
    matching = [c for c in config.contexts if is_among(context, [c.name])]
    return Rules(
        max((each.approvals for each in matching), default=0),
        tuple(dict.fromkeys(each.approvers for each in matching if each.approvals)),
        (*(window for each in matching for window in each.freezes), *project.sync_windows),
    )
