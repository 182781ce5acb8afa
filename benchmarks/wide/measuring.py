"""Times and counts one case, in separate passes, since the meter is slow."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from statistics import median

from benchmarks.wide.host import Host, WrongAnswer

Watch = AbstractContextManager[None]

_SLOW_SECONDS = 0.5


@dataclass(frozen=True)
class Case:
    """One row of a table."""

    name: str
    attempt: Callable[[Watch], object]  # does the thing itself inside the watch, and checks the answer outside
    adds_data: bool = False  # such cases go last, so that the others meet the size that is named
    grows_with: str = ""  # where growth is known, its reason
    rounds: int | None = None  # in place of the usual number


@dataclass(frozen=True)
class Cost:
    """What one attempt at a case took."""

    seconds: float
    cpu_seconds: float = 0  # of this process, which other work on the machine hardly changes
    calls: int = 0  # of SWF
    requests: int = 0  # of DynamoDB
    bytes_read: int = 0


@dataclass(frozen=True)
class Costs:
    """A case's cost on a warm function and on a cold one."""

    warm: Cost
    cold: Cost


def measure(host: Host, case: Case, rounds: int) -> Costs:
    rounds = case.rounds or rounds
    try:
        if _attempt(host, case).seconds > _SLOW_SECONDS:  # this one warms the function
            rounds = 1
        return Costs(*(_cost(host, case, rounds, cold) for cold in (False, True)))
    except Exception as error:
        error.add_note(f"The case was: {case.name}")
        raise


def _cost(host: Host, case: Case, rounds: int, cold: bool) -> Cost:
    counted = _attempt(host, case, cold=cold, metered=True)
    timed = [_attempt(host, case, cold=cold) for _ in range(rounds)]
    seconds, cpu_seconds = median(each.seconds for each in timed), median(each.cpu_seconds for each in timed)
    return replace(counted, seconds=seconds, cpu_seconds=cpu_seconds)


def _attempt(host: Host, case: Case, *, cold: bool = False, metered: bool = False) -> Cost:
    costs: list[Cost] = []

    @contextmanager
    def watch() -> Iterator[None]:
        with host.cold() if cold else nullcontext(), host.metered() if metered else nullcontext() as meter:
            calls, cpu_used, began = host.calls, time.process_time(), time.perf_counter()
            yield
            cost = Cost(time.perf_counter() - began, time.process_time() - cpu_used, host.calls - calls)
        usage = meter and meter.take()
        costs.append(replace(cost, requests=usage.requests, bytes_read=usage.bytes_read) if usage else cost)

    case.attempt(watch())
    if not costs:
        raise WrongAnswer("Nothing was watched.")
    return costs[0]
