"""Actions as values, for `Simulation.act`. Each is also a method of `Turn`, which says what it does."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import SupportsIndex

from ._native import JobHandle, JobView, Turn


@dataclass(frozen=True)
class Place:
    """Starts tasks where the scenario's placement rule puts them; by default as many as fit."""

    job: JobView | JobHandle
    tasks: int | None = None


@dataclass(frozen=True)
class Start:
    """Starts `tasks` on one machine or, given pairs of a machine and a number, so many on each."""

    job: JobView | JobHandle
    on: SupportsIndex | Iterable[tuple[SupportsIndex, int]]
    tasks: int = 1


@dataclass(frozen=True)
class Preempt:
    """Stops a job's running tasks after `grace_s`."""

    job: JobView | JobHandle
    grace_s: float = 0.0


@dataclass(frozen=True)
class MakeRoom:
    """Evicts for a job's waiting tasks as `[manager.preemption]` says."""

    job: JobView | JobHandle


@dataclass(frozen=True)
class GiveUp:
    """Abandons a job's waiting tasks."""

    job: JobView | JobHandle


@dataclass(frozen=True)
class WakeAfter:
    """Asks for a decision later."""

    delay_s: float
    token: int = 0


@dataclass(frozen=True)
class Pick:
    """Makes a job the head of a batch queue with `order = "external"`."""

    job: JobView | JobHandle


Action = Place | Start | Preempt | MakeRoom | GiveUp | WakeAfter | Pick


def carry_out(action: Action, turn: Turn) -> int | None:
    match action:
        case Place(job, tasks):
            return turn.place(job, tasks)
        case Start(job, on, tasks):
            turn.start(job, on, tasks)
        case Preempt(job, grace_s):
            turn.preempt(job, grace_s)
        case MakeRoom(job):
            turn.make_room(job)
        case GiveUp(job):
            turn.give_up(job)
        case WakeAfter(delay_s, token):
            turn.wake_after(delay_s, token)
        case Pick(job):
            turn.pick(job)
        case _:
            raise TypeError(
                f"an action is a Place, Start, Preempt, MakeRoom, GiveUp, WakeAfter or Pick, not {action!r}"
            )
    return None
