"""Runs with a history of so many events."""

from dataclasses import dataclass
from functools import cached_property

from benchmarks.wide.domain import MONTH, PAYLOAD, Domain, Run
from benchmarks.wide.host import Host
from swflet.swf.events import decision

_MAX_OPEN = 1_000
_MAX_ADDED_BY_A_CASE = 10
_ROOM = 0.04  # for what the cases add: at 25,000 events a run is terminated


@dataclass
class LongRun:
    """A run, with the length of its history and how many activities it has open."""

    run: Run
    events: int
    open_activities: int


class LongRuns:
    """Builds runs with a history of about `events` events.

    A sequential run has one activity open. A wide one has up to 1,000, and a timer from its first decision.
    """

    def __init__(self, host: Host, events: int, is_wide: bool) -> None:
        self.host, self.is_wide, self._events = host, is_wide, events
        self._width = max(1, min(_MAX_OPEN, events // 4)) if is_wide else 1
        self.domain = Domain(host, "long")
        self.domain.register(retention_days=30)
        self._open: LongRun | None = None

    @property
    def cold_reads_grow_with(self) -> str:
        """The reason to give if a cold read grows. Checkpoints are further apart when the state is large."""
        return "what is open" if self.is_wide else ""

    def open(self) -> LongRun:
        """Returns an open run whose activities wait for a worker.

        It builds a new one once cases have closed the last or used up its room.
        """
        if (long := self._open) and long.run.status == "OPEN":
            events = self.domain.last_event(long.run)["eventId"]
            if events == long.events or events < self._events - _MAX_ADDED_BY_A_CASE:
                long.events = events
                return long
            self.domain.close(long.run, "TERMINATED")
        self._open = self._build()
        return self._open

    @cached_property
    def closed(self) -> LongRun:
        built = self._build()
        self.domain.close(built.run, "TERMINATED")
        built.events += 1
        return built

    def _build(self) -> LongRun:
        domain, name = self.domain, self.domain.new_name("long")
        run = domain.start(name, on=name)
        deadline = [decision("StartTimer", {"timerId": "deadline", "startToFireTimeout": MONTH})] * self.is_wide
        domain.decide(run, *deadline, *(domain.schedule(run) for _ in range(self._width)))
        events, wanted = 4 + len(deadline) + self._width, self._events - int(self._events * _ROOM)
        # Each activity adds three events, and so does the decision that replaces a batch of them.
        while (batch := min(-(-self._width // 2), (wanted - events) // 3 - 1)) > 0:
            for _ in range(batch):
                self.host.call("RespondActivityTaskCompleted", taskToken=domain.take_activity(run), result=PAYLOAD)
            domain.decide(run, *(domain.schedule(run) for _ in range(batch)))
            events += 3 * (batch + 1)
        return LongRun(run, events, self._width)
