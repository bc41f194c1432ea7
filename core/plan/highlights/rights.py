"""Rights gained: by a role's rules, by a binding, or by running under another account."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from core.model.keys import Json, labels_of, maps_at, text_at, texts_at
from core.model.kinds import RBAC
from core.model.pod_specs import pod_spec_of
from core.model.text import some_of
from core.plan.highlights.findings import Finding, Write, gained, merged
from core.plan.values import Highlight, Topic

# Whoever has these can read credentials, or give themselves more.
_GRAVE_RESOURCES = frozenset(
    {"*", "secrets", "pods/exec", "pods/attach", "nodes/proxy", "serviceaccounts/token"}
    | {"roles", "clusterroles", "rolebindings", "clusterrolebindings"}
)
_GRAVE_VERBS = frozenset({"escalate", "bind", "impersonate"})
_GRAVE_ROLES = ("cluster-admin", "admin", "edit")
_AGGREGATE = f"{RBAC}/aggregate-to-"
_MOST_CLAUSES = 2
_MOST_RESOURCES = 4


class _Target(NamedTuple):
    group: str | None  # None: `resource` is a URL
    resource: str
    names: frozenset[str]  # empty: every object

    def __str__(self) -> str:
        named = f" named {some_of(sorted(self.names))}" if self.names else ""
        if self.resource == "*" and self.group is not None:
            scope = "" if self.group == "*" else f" in {self.group or 'the core group'}"
            return f"everything{scope}{named}"
        return f"{self.resource}{named}"


def highlights(writes: Iterable[Write]) -> Iterator[Highlight]:
    return merged(Topic.RIGHTS, (each for w in writes if w.after for each in _findings(w)))


def grants(role: Json, verb: str, resource: str) -> bool:
    """On any object of a kind of the core group."""
    rules = (rule | {"resourceNames": None} for rule in maps_at(role, "rules"))
    return any(_allows(rule, verb, _Target("", resource, frozenset())) for rule in rules)


def _findings(write: Write) -> Iterator[Finding]:
    def found(phrase: str, is_grave: bool) -> Finding:
        # That a new application brings roles is less of a surprise.
        return Finding(write.key, phrase, 2 * (not is_grave) + (not write.before))

    if write.key.group != RBAC:
        old, new = (account_of(pod_spec_of(side)) for side in (write.before, write.after))
        if write.before and old != new:
            yield found(f"runs under the account {new}, no longer {old}", False)
    elif write.key.kind.endswith("Binding"):
        kind, name = _role_of(write.after)
        before = write.before if _role_of(write.before) == (kind, name) else {}
        if subjects := gained(write._replace(before=before), _subjects):
            is_wide = any(each.startswith("Group system:") for each in subjects)
            phrase = f"gives {kind} {name} to {some_of(subjects)}"
            yield found(phrase, name in _GRAVE_ROLES or is_wide)
    else:
        if clauses := _new_verbs(write):
            yield found(*_worded(clauses))
        yield from (found(phrase, False) for phrase in gained(write, _aggregation))


def account_of(spec: Json) -> str:
    return text_at(spec, "serviceAccountName") or text_at(spec, "serviceAccount") or "default"


def _role_of(binding: Json) -> tuple[str, str]:
    return text_at(binding, "roleRef", "kind"), text_at(binding, "roleRef", "name")


def _subjects(binding: Json) -> Iterator[str]:
    for subject in maps_at(binding, "subjects"):
        kind, namespace = text_at(subject, "kind"), text_at(subject, "namespace")
        if kind == "ServiceAccount":
            namespace = namespace or text_at(binding, "metadata", "namespace")
        yield f"{kind} {namespace}{'/' * bool(namespace)}{text_at(subject, 'name')}"


def _aggregation(role: Json) -> Iterator[str]:
    for label, value in labels_of(role).items():
        if label.startswith(_AGGREGATE) and value == "true":
            yield f"adds its rights to the role {label.removeprefix(_AGGREGATE)}"
    for selector in maps_at(role, "aggregationRule", "clusterRoleSelectors"):
        labels = selector.get("matchLabels")
        which = ", ".join(map(str, labels)) if isinstance(labels, dict) else "a selector"
        yield f"takes the rights of the roles that match {which}"


def _new_verbs(write: Write) -> dict[_Target, dict[str, None]]:
    old, new = maps_at(write.before, "rules"), dict[_Target, dict[str, None]]()
    for rule in (each for each in maps_at(write.after, "rules") if each not in old):
        for target in _targets(rule):
            for verb in texts_at(rule, "verbs"):
                if not any(_allows(each, verb, target) for each in old):
                    new.setdefault(target, {})[verb] = None
    return new


def _targets(rule: Json) -> Iterator[_Target]:
    names = frozenset(texts_at(rule, "resourceNames"))
    for group in texts_at(rule, "apiGroups"):
        yield from (_Target(group, resource, names) for resource in texts_at(rule, "resources"))
    yield from (_Target(None, url, frozenset()) for url in texts_at(rule, "nonResourceURLs"))


def _allows(rule: Json, verb: str, target: _Target) -> bool:
    def lists(field: str, *wanted: str) -> bool:
        return not {"*", *wanted}.isdisjoint(texts_at(rule, field))

    if not lists("verbs", verb):
        return False
    if target.group is None:
        return any(
            url == target.resource or (url.endswith("*") and target.resource.startswith(url[:-1]))
            for url in texts_at(rule, "nonResourceURLs")
        )
    names = set(texts_at(rule, "resourceNames"))
    return (
        lists("apiGroups", target.group)
        and lists("resources", target.resource, f"*/{target.resource.partition('/')[2]}")
        and (not names or (bool(target.names) and target.names <= names))
    )


def _worded(new: dict[_Target, dict[str, None]]) -> tuple[str, bool]:
    """And whether any of it is grave. What is grave is never left out."""
    grave = {
        target
        for target, verbs in new.items()
        if target.resource in _GRAVE_RESOURCES or not _GRAVE_VERBS.isdisjoint(verbs)
    }
    by_verbs: dict[str, list[_Target]] = {}
    for target in sorted(new, key=lambda each: each not in grave):
        verbs = "every verb" if "*" in new[target] else ", ".join(new[target])
        by_verbs.setdefault(verbs, []).append(target)
    clauses: list[str] = []
    for verbs, targets in by_verbs.items():
        if len(clauses) >= _MOST_CLAUSES and targets[0] not in grave:
            clauses.append("and more")
            break
        most = max(_MOST_RESOURCES, len(grave.intersection(targets)))
        clauses.append(f"{verbs} on {some_of(list(dict.fromkeys(map(str, targets))), most)}")
    return f"gains {'; '.join(clauses)}", bool(grave)
