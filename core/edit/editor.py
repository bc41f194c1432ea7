"""Finds an edit for each goal, and keeps it only if builds show that it does that and no more."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from core.edit.chart_values import ChartValues
from core.edit.declarations import inline_values, kustomize_overrides, object_edits
from core.edit.draft import Draft
from core.edit.environment import VALUES, Built, Declarer, Project, built_from_file
from core.edit.goals import ABSENT, Goal
from core.edit.lines import by_value
from core.edit.outcome import outcome_of
from core.edit.scratch import Texts
from core.edit.secret_goals import HOLDS_A_SECRET, why_secret
from core.edit.values import Placed, Unplaced
from core.model.errors import GitopsError
from core.model.keys import ObjectKey
from core.model.structs import replace

_MOST_TRIALS = 40
_MOST_BY_VALUE = 8

# Given the build with an edit, why that edit will not do: None if it will, and "" if it misses.
Judge = Callable[[Built], str | None]


class Editor:
    def __init__(self, draft: Draft, own: Project | Path, context: str | None = None) -> None:
        """`own` is a project, or one file. `context` is the cluster that it is edited for."""
        self.draft, self.scratch, self._context = draft, draft.scratch, context
        self.project = own if isinstance(own, Project) else None
        self._own = own
        self.built = self._build(reload=False)
        draft.learn(self.built)
        self._objection: str | None = None
        self._renames: dict[str, str] = {}  # generated objects: from today's name to the first

    @cached_property
    def declarer(self) -> Declarer | None:
        return self.project.declarer() if self.project else None

    def meet(
        self,
        goals: Sequence[Goal],
        shown: Callable[[ObjectKey], str] = str,
        follows: Callable[[Goal], bool] = lambda _: False,
        secret: Sequence[Goal] = (),
    ) -> None:
        """`follows` tells a change that may come along. `secret` are known to be refused."""
        bodies, redactors = self.built.bodies, self.draft.redactors
        reasons = {g: why for g in goals if (why := why_secret(g, bodies[g.key], redactors))}
        reasons = dict.fromkeys(secret, HOLDS_A_SECRET) | reasons
        pending = [goal for goal in goals if goal not in reasons]

        def judge(goal: Goal, built: Built) -> str | None:
            found = outcome_of(self.built, built, pending, self._renames)
            if goal not in found.met:
                return ""
            if other := next((each for each in found.others if not follows(each)), None):
                return f"{shown(other.key)} would change too: {other.path or 'it comes or goes'}"
            return None

        # A field that gives way to another, as `valueFrom` does to `value`, goes only with it.
        for goal in sorted(pending, key=lambda each: each.new is ABSENT):
            if goal not in pending:  # one value may set several fields
                continue
            if successor := next((g for g in reasons if _takes_place_of(g, goal)), None):
                reasons[goal] = f"it gave way to {successor.path}, which is not placed"
                continue
            before = self.built
            files, why = self.try_each(self._edits(self._current(goal)), partial(judge, goal))
            if not files:
                reasons[goal] = why or self._objection or self._why_nowhere(goal)
                continue
            found = outcome_of(before, self.built, pending, self._renames)
            self._renames = found.renames
            self.draft.placed += [Placed(shown(g.key), g.path, files) for g in found.met]
            self.draft.notes += [f"{shown(g.key)}: {g.path} changes with it" for g in found.others]
            pending = [each for each in pending if each not in found.met]
            reasons = {each: why for each, why in reasons.items() if each not in found.met}
        self.draft.unplaced += [Unplaced(shown(g.key), g.path, why) for g, why in reasons.items()]
        self.draft.notes += [
            f"{name} gets a new name with its content, so the next sync rolls what uses it"
            for name in self._renames.values()
        ]

    def try_each(self, edits: Iterable[Texts], judge: Judge) -> tuple[tuple[str, ...], str]:
        """Keeps the first that will do, and returns its files. Or else why none did."""
        reasons = []
        for texts in islice(edits, _MOST_TRIALS):
            why, built = self._tried(texts, judge)
            if built is None:
                reasons.append(why)
            elif lost := self.draft.loss_by(texts):
                return (), lost  # this is the place, and going around it would hide that work
            else:
                self.scratch.keep(texts)
                if self._describes(texts):
                    built = self._build(reload=True)
                    del self.declarer
                self.built = built
                self.draft.learn(built)
                return tuple(map(self.scratch.name_of, texts)), ""
        return (), next(filter(None, reversed(reasons)), "")

    def _tried(self, texts: Texts, judge: Judge) -> tuple[str, Built | None]:
        if closed := next(filter(None, map(self.scratch.why_closed, texts)), None):
            return closed, None
        project, reload, neighbours = self.project, self._describes(texts), self.draft.neighbours
        if shared := neighbours.sharer(texts, self.built, self.declarer, self._context):
            return shared, None
        as_it_was = project and project.described
        try:
            with self.scratch.trying(texts):
                built = self._build(reload=reload)
                why = judge(built)  # while the files are there, for it to read
            if why is None and project and as_it_was:
                why = project.sibling_changed_since(as_it_was)
        except GitopsError as error:
            return self.draft.failure(error) if reload else "", None
        finally:
            if project and as_it_was:
                project.described = as_it_was
        if why is None:
            why = self.draft.leak_by(texts)
        if why is None:
            why = neighbours.objection(texts, self.built, self.declarer, self._context)
        return why or "", built if why is None else None

    def _describes(self, texts: Texts) -> bool:
        """Whether the edit may alter the project's settings, and not only its files."""
        declaring = self.declarer.built.read if self.declarer else ()
        config = self.project.config_file if self.project else None
        return any(f == config or f in declaring or f not in self.built.read for f in texts)

    def _build(self, *, reload: bool) -> Built:
        if isinstance(self._own, Path):
            return built_from_file(self._own, self.scratch.name_of(self._own))
        return self._own.build(reload=reload)

    def _current(self, goal: Goal) -> Goal:
        names = {first: now for now, first in self._renames.items()}
        return replace(goal, key=goal.key._replace(name=names.get(goal.key.name, goal.key.name)))

    def _edits(self, goal: Goal) -> Iterator[Texts]:
        scratch, built, project, declarer = self.scratch, self.built, self.project, self.declarer
        manifest, self._objection = built.manifests.get(goal.key), None
        guessed = islice(
            by_value(scratch, self.describing_files(), goal.old, goal.new), _MOST_BY_VALUE
        )
        if manifest and manifest.release and project:
            values = ChartValues(scratch, built, inline_values(scratch, project, declarer))
            yield from values.edits(goal)
            self._objection = values.objection
            yield from guessed
            return
        if declarer or (project and project.version.project.substitute):
            yield from guessed  # a variable is set, before the manifest that uses it loses it
        yield from object_edits(scratch, built, [goal])
        yield from guessed
        if declarer:
            yield from kustomize_overrides(scratch, built, declarer, goal)

    def describing_files(self) -> list[Path]:
        """Those that may hold a parameter or a variable of the project."""
        project, declarer = self.project, self.declarer
        files = [project.config_file] if project and project.config_file else []
        if declarer and project:
            origin = declarer.built.manifests[declarer.key].origin
            files += [(self.scratch.root / origin.file).resolve(), *project.generator_files]
        return list(dict.fromkeys(files))

    def _why_nowhere(self, goal: Goal) -> str:
        manifest = self.built.manifests.get(self._current(goal).key)
        if manifest and manifest.release:
            return "no value of the chart was found that sets it"
        return "no edit of this project's own files was found that sets it"


def _takes_place_of(new: Goal, old: Goal) -> bool:
    is_swap = new.old is ABSENT and old.new is ABSENT and isinstance(old.trail[-1], str)
    return is_swap and (new.key, new.trail[:-1]) == (old.key, old.trail[:-1])


def subject_of(key: ObjectKey) -> str:
    return "values" if key == VALUES else str(key)
