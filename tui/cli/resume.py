"""`gitops-tui resume`."""

from tui.cli.suspend import run

__all__ = ["run"]
