"""What a workflow has asked of SWF, from its first request to its last event.

A command waits in one queue. The next decisions are read from it, and a command leaves only when the history shows its
event. So a cached workflow and a replayed one take the same path, and ids always come from the history.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from math import ceil, inf
from typing import Final

from swflet.flow.options import YEAR
from swflet.flow.payloads import values
from swflet.swf.events import cause_of, members_of, opener_id
from swflet.swf.shapes import DecisionType, Event, Json

ACTIVITY: Final = "ScheduleActivityTask"
TIMER: Final = "StartTimer"
CHILD: Final = "StartChildWorkflowExecution"
LAMBDA: Final = "ScheduleLambdaFunction"
SIGNAL: Final = "SignalExternalWorkflowExecution"
_CANCELS: dict[DecisionType, DecisionType] = {
    ACTIVITY: "RequestCancelActivityTask",
    TIMER: "CancelTimer",
    CHILD: "RequestCancelExternalWorkflowExecution",
}

ID_MEMBERS = {ACTIVITY: "activityId", TIMER: "timerId", CHILD: "workflowId", LAMBDA: "id"}
MAX_OPEN = {ACTIVITY: 1_000, TIMER: 990, CHILD: 1_000, LAMBDA: 1_000}  # a few timers are the framework's own
# The event by which SWF accepts each decision. It refuses one with the decision's name and "Failed".
ACCEPTED = {
    "ActivityTaskScheduled": ACTIVITY,
    "TimerStarted": TIMER,
    "LambdaFunctionScheduled": LAMBDA,
    "ActivityTaskCancelRequested": _CANCELS[ACTIVITY],
    "TimerCanceled": _CANCELS[TIMER],
    **{f"{decision}Initiated": decision for decision in (CHILD, SIGNAL, _CANCELS[CHILD])},
}
TAG_LENGTH = 8
_NOT_OUTCOMES = {"ActivityTaskStarted", "LambdaFunctionStarted"}

Meaning = Callable[[str | None], Hashable]  # gives a key that is equal for inputs of the same value


@dataclass(eq=False, slots=True)
class Command:
    """One decision that the workflow wants, and then the task, timer or child that it opened."""

    decision_type: DecisionType
    attributes: Json
    line: str  # where the workflow's code asked for it
    on_event: Callable[[Event], None] = lambda event: None
    meaning: Meaning = values.meaning
    fingerprint: Callable[[str | None], str] = str  # like `meaning`, but the same in every process
    may_differ: bool = False  # from the history, in anything but its type and name
    id: str = ""
    id_suffix: str = ""
    event_id: int = 0
    is_admitted: bool = False  # SWF's limit on what can be open has room for it
    is_matched: bool = False
    has_started: bool = False
    is_cancelled: bool = False
    is_over: bool = False
    target: "Command | None" = field(default=None, repr=False)  # what a cancel command cancels

    @property
    def is_moot(self) -> bool:
        """Whether there is no longer a reason to send it."""
        return self.is_over or (self.target is not None and self.target.is_over)

    @property
    def tag(self) -> str:
        """Tells it from other calls of the same name. SWF's refusal repeats an id or a `control`, but no input."""
        particulars = [self.attributes.get(name) for name in ("taskList", "workflowId", "signalName")]
        return sha256(f"{particulars}{self.fingerprint(self.attributes.get('input'))}".encode()).hexdigest()[
            :TAG_LENGTH
        ]

    def members(self, now: float) -> Json:
        """Returns the decision's members, less a new id. A timer's length counts from `now`."""
        if self.decision_type != TIMER:
            return self.attributes
        seconds = ceil(round(self.attributes["when"] - now, 3))
        return {"startToFireTimeout": str(min(max(seconds, 0), 2 * YEAR))}  # no run lives that long


def is_throttled(event: Event) -> bool:
    """Returns whether a decision met one of Amazon SWF's rate limits. That is no failure, so it is made again."""
    return cause_of(event).endswith("RATE_EXCEEDED")


class Commands:
    """A run's commands: those held back by SWF's limits, those to be sent, and those that are open."""

    def __init__(self) -> None:
        self._queue: dict[Command, None] = {}
        self._held: dict[str, deque[Command]] = defaultdict(deque)
        self._admitted: Counter[str] = Counter()
        self._open: dict[int, Command] = {}

    def add(self, command: Command) -> Command:
        """Queues the command, once there is room for it."""
        self._held[command.decision_type].append(command)
        self._admit(command.decision_type)
        return command

    def cancel(self, command: Command, line: str) -> None:
        """Withdraws the command if it has not been sent, and otherwise asks SWF to cancel what it opened."""
        if command.is_over or command.is_cancelled:
            return
        command.is_cancelled = True
        if not command.event_id:
            self._end(command)
        # A child's id may be a stranger's until its start is known to have succeeded.
        elif command.decision_type in _CANCELS and (command.decision_type != CHILD or command.has_started):
            self._ask_to_cancel(command, line)
            if command.decision_type == TIMER:  # TimerCanceled brings no decision task in which to use the room
                self._release(command)

    def pending(self) -> list[Command]:
        """Returns the commands to be sent, in order."""
        self._queue = {command: None for command in self._queue if not command.is_moot}
        return list(self._queue)

    def held(self) -> list[Command]:
        """Returns the commands that wait for room."""
        return [
            command for held in self._held.values() for command in held if not (command.is_over or command.is_matched)
        ]

    def holds_back(self, decision_type: str) -> bool:
        """Returns whether commands of this type wait for room."""
        return bool(self._held[decision_type])

    @property
    def expects_events(self) -> bool:
        """Whether anything is open or about to be, so that the run will move without a signal."""
        return bool(self._open or self.pending())

    @property
    def owes_a_cancel(self) -> bool:
        """Whether a child that has yet to start must still be cancelled. It would outlive a run that closed now."""
        return any(
            command.decision_type == CHILD and command.is_cancelled and not command.has_started
            for command in self._open.values()
        )

    def drop_pointless(self) -> None:
        """Withdraws the commands that nobody would hear of again, in a run that is about to close."""
        for command in self._queue:
            command.is_over |= command.decision_type in (ACTIVITY, LAMBDA, TIMER, _CANCELS[TIMER])

    def record(self, pairs: list[tuple[Command, Event]]) -> list[Command]:
        """Takes the events that one decision's commands became. Returns those that it had room for, and lacks."""
        for command, _ in pairs:
            command.is_matched = True
            self._queue.pop(command, None)
        self._make_room_for(command for command, _ in pairs if not (command.is_admitted or command.target))
        unsent = self.pending()
        for command, event in pairs:
            command.id = members_of(event).get(ID_MEMBERS.get(command.decision_type, ""), "")
            if command.target and command.target.decision_type != CHILD:
                if event.type == "TimerCanceled":
                    self._end(command.target)
            elif event.type in ACCEPTED:
                command.event_id = event.id
                self._open[event.id] = command
            elif command.decision_type == TIMER:  # asyncio has no way to tell a sleeper, so it is asked for again
                self._queue[command] = None
            else:
                self._end(command)
                command.on_event(event)
        return unsent

    def deliver(self, event: Event) -> None:
        """Hands an event to the open command that it is about, if there is one."""
        command = self._open.get(opener_id(event))
        if command is None or event.type in _NOT_OUTCOMES:
            return
        if event.type != "ChildWorkflowExecutionStarted":
            self._end(command)
        else:
            command.has_started = True
            if command.is_cancelled:
                self._ask_to_cancel(command, command.line)
        command.on_event(event)

    def _make_room_for(self, commands: Iterable[Command]) -> None:
        """Lets held commands take the places of unsent ones. The history had them first, as calls may change order."""
        for command in commands:
            for other in reversed(self._queue):
                if other.decision_type == command.decision_type and not other.is_moot:
                    del self._queue[other]
                    other.is_admitted, command.is_admitted = False, True
                    self._held[other.decision_type].appendleft(other)
                    break

    def _ask_to_cancel(self, command: Command, line: str) -> None:
        def answered(event: Event) -> None:
            if is_throttled(event):
                self._ask_to_cancel(command, line)

        attributes = {ID_MEMBERS[command.decision_type]: command.id}
        self._queue[Command(_CANCELS[command.decision_type], attributes, line, answered, target=command)] = None

    def _end(self, command: Command) -> None:
        if command.is_over:
            return
        command.is_over = True
        self._open.pop(command.event_id, None)
        self._release(command)

    def _release(self, command: Command) -> None:
        if command.is_admitted:
            command.is_admitted = False
            self._admitted[command.decision_type] -= 1
            self._admit(command.decision_type)

    def _admit(self, decision_type: str) -> None:
        held = self._held[decision_type]
        while held and self._admitted[decision_type] < MAX_OPEN.get(decision_type, inf):
            if not ((command := held.popleft()).is_over or command.is_matched):
                command.is_admitted = True
                self._admitted[decision_type] += 1
                self._queue[command] = None
