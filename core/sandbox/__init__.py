"""A throwaway Kubernetes control plane on loopback, with a simulated node."""

from core.sandbox.control_plane import Sandbox

__all__ = ["Sandbox"]
