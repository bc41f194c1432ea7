"""Declarations invented from a schema, as steps for tests/sweeps/sweep.py."""

import copy
import json
from collections import Counter

from core.model.errors import GitopsError
from tests.sweeps.sweep import Finding, gist

# The second is a race: with `replicas` alone, Argo CD edits a kustomization that it also reads.
_CRASHES = ("reflect.Value.", "kustomization.yaml is empty")


def invented(chance, schema, samples, path=(), share=0.3):
    """A value for the schema. `samples` has choices by a field's name, or by `parent.name`.

    A text that has no samples is left out, as is a field whose samples are ().
    """
    names = [step for step in path if isinstance(step, str)]
    key = next((k for k in (".".join(names[-2:]), *names[-1:]) if k in samples), None)
    if "properties" in schema and key is None:
        made = {
            name: invented(chance, inner, samples, (*path, name), max(share, 0.6))
            for name, inner in schema["properties"].items()
            if chance.random() < share
        }
        return {name: value for name, value in made.items() if value is not None} or None
    if schema.get("type") == "array" and samples.get(key) != ():
        items = (invented(chance, schema["items"], samples, (*path, n), 0.9) for n in range(3))
        return [item for item in items if item is not None][: chance.randint(1, 3)] or None
    if schema.get("type") == "boolean" and key is None:
        return chance.random() < 0.6
    choices = schema.get("enum") if key is None else samples[key]
    return copy.deepcopy(chance.choice(choices)) if choices else None


def steps_for(chance, schema, samples, path, share=0.3):
    """One step for each of some fields of that schema."""
    value = invented(chance, schema, samples, path, share) or {}
    return [[[*path, name], each] for name, each in value.items()]


def with_steps(body, steps):
    body = copy.deepcopy(body)
    for (*way, last), value in steps:
        holder = body
        for step in way:
            holder = holder.setdefault(step, {}) if isinstance(holder, dict) else holder[step]
        holder[last] = copy.deepcopy(value)
    return body


def by_key(objects):
    return {
        f"{each['kind']}/{each['metadata'].get('namespace', '')}/{each['metadata']['name']}": each
        for each in objects
    }


class Referee(Counter):
    """Compares both sides' results, and counts the outcomes."""

    def findings(self, what, ours, theirs, their_error):
        own, other = _outcome(ours, GitopsError), _outcome(theirs, their_error)
        if isinstance(own, Exception) and isinstance(other, Exception):
            verdict, detail = "both refuse", None
        elif isinstance(own, Exception) and "not supported" in str(own):
            verdict, detail = "said to be unsupported", None
        elif isinstance(own, Exception):
            verdict, detail = "only we refuse", str(own)
        elif isinstance(other, Exception) and any(each in str(other) for each in _CRASHES):
            verdict, detail = "they crash", None
        elif isinstance(other, Exception):
            verdict, detail = "only they refuse", str(other)[-400:]
        else:
            detail = next(_differences(own, other, ""), None)
            verdict = "differs" if detail else "equal"
        self[f"{what}: {verdict}"] += 1
        kind = detail and gist(
            detail.partition(" = ")[0].rpartition("/")[2] if verdict == "differs" else detail[-80:]
        )
        return [Finding(f"{what}: {verdict}: {kind}", detail)] if detail else []

    def report(self):
        print("".join(f"\n{count:6} {outcome}" for outcome, count in sorted(self.items())))


def _outcome(side, error):
    try:
        return side()
    except error as refusal:
        return refusal


def _differences(ours, theirs, path):
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in sorted(ours.keys() | theirs.keys()):
            yield from _differences(ours.get(key, ...), theirs.get(key, ...), f"{path}/{key}")
    elif ours != theirs or isinstance(ours, bool) != isinstance(theirs, bool):
        shown = (json.dumps(each, default=str)[:400] for each in (ours, theirs))
        yield "{} = {}; theirs {}".format(path, *shown)
