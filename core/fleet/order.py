"""Whose turn it is: dependencies within a cluster, stages across clusters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from core.config.contexts import is_among
from core.config.values import Stage
from core.model.text import some_of


class Turn(NamedTuple):
    """One project in one cluster."""

    project: str
    context: str

    def __str__(self) -> str:
        return f"{self.project} on {self.context}"


class State(Enum):
    """The values finish the sentence "... which"."""

    UNPLANNED = "has no plan yet"
    WAITING = "has yet to be synced"
    RUNNING = "is being synced"
    SYNCED = "is soaking"  # healthy, which is enough for those that depend on it
    DONE = "is done"
    FAILED = "failed or is not healthy"
    LEFT_OUT = "cannot be synced"  # it wrote nothing


class Wait(Enum):
    DEPENDENCY = auto()
    STAGE = auto()
    PAUSE = auto()
    PLACE = auto()  # one of the stage's `parallel`
    CYCLE = auto()


class Delay(Struct, frozen=True):
    wait: Wait
    text: str
    for_good: bool = False  # unless what failed is tried again


_LOST = (State.FAILED, State.LEFT_OUT)


class Order:
    def __init__(self, needs: Mapping[Turn, Iterable[str]], stages: Sequence[Stage] = ()) -> None:
        """A dependency that is not among the turns of the same cluster is not waited for."""
        self.turns = tuple(needs)
        self.stages = (*stages, Stage(("*",)))  # what no stage names goes last
        self._numbers = {
            context: next(n for n, s in enumerate(self.stages) if is_among(context, s.contexts))
            for context in {turn.context for turn in needs}
        }
        direct = {
            turn: [other for name in names if (other := Turn(name, turn.context)) in needs]
            for turn, names in needs.items()
        }
        self._before = {turn: _reachable(turn, direct) for turn in needs}
        self._cyclic = {turn for turn, before in self._before.items() if turn in before}
        self._after: dict[Turn, list[Turn]] = defaultdict(list)
        for turn, before in self._before.items():
            for other in before:
                self._after[other].append(turn)

    @property
    def is_free(self) -> bool:
        """Whether nothing ever waits."""
        return len(self.stages) == 1 and not self._after

    def stage_of(self, turn: Turn) -> int:
        """Counted from 0."""
        return self._numbers[turn.context]

    def in_stage(self, number: int) -> list[Turn]:
        return [turn for turn in self.turns if self.stage_of(turn) == number]

    def dependencies(self, turn: Turn) -> tuple[Turn, ...]:
        """Those of its dependencies too. None within a cycle, so following them always ends."""
        return () if turn in self._cyclic else self._before[turn]

    def dependants(self, turn: Turn) -> Sequence[Turn]:
        return self._after.get(turn, ())

    def bearing_on(self, turn: Turn) -> list[Turn]:
        """Those whose states decide when it may start."""
        own = self.stage_of(turn)
        return [*self.ahead_of(turn), *(self.in_stage(own) if self.stages[own].parallel else ())]

    def ahead_of(self, turn: Turn) -> list[Turn]:
        own = self.stage_of(turn)
        earlier = [other for other in self.turns if self.stage_of(other) < own] if own else []
        return [*self.dependencies(turn), *earlier]

    def behind(self, turn: Turn) -> list[Turn]:
        own = self.stage_of(turn)
        is_last = own == max(self._numbers.values())
        later = [] if is_last else [other for other in self.turns if self.stage_of(other) > own]
        return [*self._after.get(turn, ()), *later]

    def delays(
        self, states: Mapping[Turn, State], let_in: Collection[int] = ()
    ) -> dict[Turn, Delay]:
        """Why each turn that has yet to succeed may not start. One that is not listed may.

        `let_in` are the stages whose pause a person has ended.
        """
        gates = self._gates(states, let_in)
        # A cluster that failed keeps its place, so a bad change reaches `parallel` at most.
        places: dict[int, dict[str, bool]] = defaultdict(dict)
        for state in (State.FAILED, State.RUNNING):
            for turn in (turn for turn in self.turns if states[turn] is state):
                places[self.stage_of(turn)][turn.context] = state is State.FAILED
        found: dict[Turn, Delay] = {}
        for turn in self.turns:
            if states[turn] in (State.WAITING, *_LOST):
                number = self.stage_of(turn)
                delay = (
                    gates[number]
                    or self._for_dependencies(turn, states)
                    or _for_a_place(turn, self.stages[number].parallel, places[number])
                )
                if delay:
                    found[turn] = delay
                elif states[turn] is State.WAITING:
                    places[number][turn.context] = False
        return found

    def _gates(self, states: Mapping[Turn, State], let_in: Collection[int]) -> list[Delay | None]:
        gates: list[Delay | None] = []
        unfinished: list[Turn] = []
        for number, stage in enumerate(self.stages):
            gate = _behind(Wait.STAGE, unfinished, states)
            if gate is None and stage.pause and number not in let_in:
                gate = Delay(Wait.PAUSE, f"stage {number + 1} waits for a person")
            gates.append(gate)
            unfinished += [t for t in self.in_stage(number) if states[t] is not State.DONE]
        return gates

    def _for_dependencies(self, turn: Turn, states: Mapping[Turn, State]) -> Delay | None:
        if turn in self._cyclic:
            ring = [other.project for other in self._before[turn] if turn in self._before[other]]
            return Delay(Wait.CYCLE, f"depends_on forms a cycle: {some_of(sorted(ring), 8)}", True)
        unready = [t for t in self._before[turn] if states[t] not in (State.SYNCED, State.DONE)]
        return _behind(Wait.DEPENDENCY, unready, states)


def _behind(wait: Wait, others: list[Turn], states: Mapping[Turn, State]) -> Delay | None:
    if not others:
        return None
    blamed = min(others, key=lambda t: (states[t] is not State.FAILED, states[t] not in _LOST))
    name = blamed.project if wait is Wait.DEPENDENCY else blamed
    return Delay(wait, f"comes after {name}, which {states[blamed].value}", states[blamed] in _LOST)


def _for_a_place(turn: Turn, parallel: int | None, failed: dict[str, bool]) -> Delay | None:
    if parallel is None or turn.context in failed or len(failed) < parallel:
        return None
    if sum(failed.values()) >= parallel:
        names = some_of([context for context in failed if failed[context]])
        return Delay(Wait.PLACE, f"comes after {names}, where the rollout failed", True)
    return Delay(Wait.PLACE, f"comes after {some_of(list(failed))} (parallel is {parallel})")


def _reachable(start: Turn, direct: Mapping[Turn, list[Turn]]) -> tuple[Turn, ...]:
    found = list(dict.fromkeys(direct[start]))
    seen = set(found)
    for turn in found:
        fresh = [other for other in dict.fromkeys(direct[turn]) if other not in seen]
        seen.update(fresh)
        found += fresh
    return tuple(found)
