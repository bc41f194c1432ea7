"""Charts, through the real helm."""

from core.build.helm.program import render_chart

__all__ = ["render_chart"]
