"""Parsed arguments, as the values that operations take."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from core.config.values import Selection


def patterns_in(given: Sequence[str]) -> tuple[str, ...]:
    return tuple(pattern for each in given for pattern in each.split(","))


def selection_of(args: Namespace) -> Selection:
    return Selection(
        source=getattr(args, "source", "."),
        config=args.config,
        project=args.project,
        other_projects=args.other_projects,
        from_cluster=getattr(args, "from_cluster", False),
        name=args.name,
        ref=args.ref,
        namespace=args.namespace,
        context=args.context,
        kubeconfig=args.kubeconfig,
        inventory_policy=args.inventory_policy,
        read_only=args.read_only,
        sandbox=getattr(args, "sandbox", False),
        trusted_hosts=tuple(args.trust_host),
        allow_exec=args.allow_exec,
        values_files=tuple(args.values),
        set_values=tuple(args.set),
        release_name=args.release_name,
        expand=args.expand,
        signing_key=getattr(args, "key", None),
    )
