"""A run's timers. They fire in the order of their times, though SWF rounds them and runs only so many at once."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count, takewhile

from swflet.flow.runtime.commands import MAX_OPEN, TIMER, Command, Commands
from swflet.flow.runtime.event_loop import WorkflowTask, running_task
from swflet.flow.runtime.lines import calling_line
from swflet.swf.events import opener_id
from swflet.swf.shapes import Event

_MAX_RUNNING = MAX_OPEN[TIMER]


@dataclass(order=True, slots=True)
class Timer:
    when: float
    number: int
    fire: Callable[[], None] = field(compare=False)
    line: str = field(compare=False)
    task: WorkflowTask | None = field(compare=False)
    id_suffix: str = field(compare=False)
    is_exact: bool = field(compare=False)  # or else the history may have given it another length
    command: Command | None = field(default=None, compare=False)  # None while it is too far down the list to run


class Timers:
    """Keeps all timers in order, and has SWF run the earliest of them."""

    def __init__(self, commands: Commands) -> None:
        self.keep_order = True  # format 1 ran them as they came, and as SWF fired them
        self.next_suffix = ""  # for the next timer's id, if it is the framework's own. Its length may then change
        self.all: list[Timer] = []
        self.started = 0
        self.has_reordered = False  # format 1 would have run or fired them in another order
        self._commands, self._numbers, self._has_overflowed = commands, count(), False

    def start(self, when: float, fire: Callable[[], None]) -> Callable[[], object]:
        """Has `fire` called at that time. Returns a function that cancels it."""
        suffix, self.next_suffix = self.next_suffix, ""
        is_exact = self.keep_order and not suffix
        timer = Timer(when, next(self._numbers), fire, calling_line(), running_task(), suffix, is_exact)
        self.all.insert(place := bisect_left(self.all, timer), timer)
        self.started += 1
        if self.keep_order and len(self.all) > _MAX_RUNNING:
            self._has_overflowed = self.has_reordered = True
            self._stop(self.all[_MAX_RUNNING])
        if place < _MAX_RUNNING or not self.keep_order:
            self._run(timer)
        return partial(self._remove, timer)

    def fire_one_before(self, time: float, event: Event | None) -> bool:
        """Fires a timer that must come before what happened at this time, if there is one.

        That is the first of those that are earlier than a timer that this event fires, or than a due one that is not
        running.
        """
        fired_id = opener_id(event) if event and event.type == "TimerFired" else None
        if not (self.keep_order and (fired_id or self._has_overflowed)):
            return False
        first = None
        for timer in takewhile(lambda timer: timer.when <= time, self.all):
            event_id = timer.command.event_id if timer.command else 0
            if event_id == fired_id and not (first and timer.is_exact):
                return False
            first = first or (timer if timer.is_exact else None)
            if first and event_id in (fired_id, 0):
                self.has_reordered = True
                self._fire(first)
                return True
        return False

    def _run(self, timer: Timer) -> None:
        if not timer.command:
            command = Command(TIMER, {"when": timer.when}, timer.line, lambda event: self._fire(timer))
            command.may_differ, command.id_suffix = not timer.is_exact, timer.id_suffix
            timer.command = self._commands.add(command)

    def _stop(self, timer: Timer) -> None:
        if timer.command:
            self._commands.cancel(timer.command, timer.line)
            timer.command = None

    def _fire(self, timer: Timer) -> None:
        if self._remove(timer):
            timer.fire()

    def _remove(self, timer: Timer) -> bool:
        place = bisect_left(self.all, timer)
        if self.all[place : place + 1] != [timer]:
            return False
        del self.all[place]
        self._stop(timer)
        if place < _MAX_RUNNING <= len(self.all):
            self._run(self.all[_MAX_RUNNING - 1])
        return True
