"""Which object of one environment stands for which of another."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from os.path import commonprefix
from typing import Any

from msgspec import Struct

from core.model.keys import Json, ObjectKey
from core.model.kinds import CONFIG_MAP, CRD, NAMESPACE, SECRET

_HASH = re.compile(r"-[245-9bcdfghkmt]{10}$")
_NAME_FIELD = re.compile(r"name|namespace|.*Name|serviceAccount")

Likeness = Callable[[ObjectKey], Hashable]


class Environment(Struct, frozen=True):
    name: str  # such as its folder's
    written_at: Mapping[ObjectKey, Hashable]  # overlays of one base share these places

    def words_in_names(self) -> Counter[str]:
        """Without definitions, whose names no overlay changes."""
        names = (unhashed(key) for key in self.written_at if key.group_kind != CRD)
        return Counter(word for name in names for word in set(_words(name)))

    def own_words(self) -> set[str]:
        """Those that may be its prefix or suffix."""
        total = sum(key.group_kind != CRD for key in self.written_at)
        usual = {word for word, count in self.words_in_names().items() if 2 * count > total}
        places = {self.name, *(key.namespace for key in self.written_at)}
        return usual.union(*map(_words, places))

    def without_shared_ends(self) -> Likeness:
        """For a prefix or suffix that no dash sets off."""
        names = {unhashed(k) for k in self.written_at if k.group_kind not in (CRD, NAMESPACE)}
        if len(names) < 2:
            return unhashed
        prefix = commonprefix(list(names))  # noqa: RUF071 (these are no paths)
        suffix = commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
        return lambda key: unhashed(key).removeprefix(prefix).removesuffix(suffix)


def pair_objects(old: Environment, new: Environment) -> dict[ObjectKey, ObjectKey]:
    """From new keys to old ones. Objects that fit several others are left alone."""
    pairs = {key: key for key in new.written_at if key in old.written_at}
    for of_old, of_new in _likenesses(old, new):
        taken = set(pairs.values())
        olds = _alone((key for key in old.written_at if key not in taken), of_old)
        news = _alone((key for key in new.written_at if key not in pairs), of_new)
        pairs |= {key: olds[likeness] for likeness, key in news.items() if likeness in olds}
    return pairs


def _likenesses(old: Environment, new: Environment) -> Iterator[tuple[Likeness, Likeness]]:
    """The surest first."""
    loose = old.own_words() ^ new.own_words()
    strict = loose - (old.words_in_names().keys() & new.words_in_names().keys())

    def stems(affixes: Collection[str]) -> Iterator[Likeness]:
        def stem(text: str) -> tuple[str, ...]:
            return tuple(word for word in _words(text) if word not in affixes)

        yield lambda key: stem(unhashed(key)) and (stem(key.namespace), stem(unhashed(key)))
        yield lambda key: stem(unhashed(key))

    yield unhashed, unhashed
    yield old.written_at.get, new.written_at.get
    for likeness in (*stems(strict), *stems(loose), lambda key: key.group_kind == NAMESPACE):
        yield likeness, likeness
    yield old.without_shared_ends(), new.without_shared_ends()


def _alone(keys: Iterable[ObjectKey], likeness: Likeness) -> dict[Hashable, ObjectKey]:
    groups: dict[Hashable, list[ObjectKey]] = defaultdict(list)
    for key in keys:
        if key.group_kind != CRD and (found := likeness(key)):
            groups[key.group_kind, found].append(key)
    return {found: keys[0] for found, keys in groups.items() if len(keys) == 1}


def unhashed(key: ObjectKey) -> str:
    return _HASH.sub("", key.name) if key.group_kind in (CONFIG_MAP, SECRET) else key.name


def _words(name: str) -> list[str]:
    return re.findall("[^-._:/]+", name)


def translations(pairs: Mapping[ObjectKey, ObjectKey]) -> dict[str, set[str]]:
    """What each old name and namespace is called on the new side."""
    found: dict[str, set[str]] = defaultdict(set)
    for new, old in pairs.items():
        for was, now in ((old.name, new.name), (old.namespace, new.namespace)):
            if was != now:
                found[was].add(now)
    return dict(found)


def with_names_of(new: Json, old: Json, names: Mapping[str, set[str]]) -> Json:
    """`old`, referring to paired objects as `new` does. Other values stay as they are."""
    had, has = _names_in(old), _names_in(new)

    def translated(value: Any, field: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {name: translated(item, (*field, name)) for name, item in value.items()}
        if isinstance(value, list):
            return [translated(item, field) for item in value]
        if not isinstance(value, str) or (field, value) not in had or (field, value) in has:
            return value
        return next((n for n in sorted(names.get(value, ())) if (field, n) in has), value)

    result: Json = translated(old, ())
    return result


def _names_in(value: Any, field: tuple[str, ...] = ()) -> set[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict):
        inner = (name for name in value if field or name not in ("data", "stringData"))
        return {found for name in inner for found in _names_in(value[name], (*field, name))}
    if isinstance(value, list):
        return {found for item in value for found in _names_in(item, field)}
    names_one = isinstance(value, str) and _NAME_FIELD.fullmatch(field[-1])
    return {(field, value)} if names_one and not {"labels", "annotations"} & {*field} else set()
