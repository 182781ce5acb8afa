"""What a workflow has asked of SWF, from its first request to its last event.

A command waits in one queue. The next decisions are read from its head, and it leaves only when the history shows its
event. So a cached workflow and a replayed one take the same path, and ids always come from the history.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Final

from swflet.flow.failures import WorkflowBug
from swflet.swf.events import callee_name, cause_of, members_of, opener_id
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
_MAX_OPEN = {ACTIVITY: 1_000, TIMER: 990, CHILD: 1_000, LAMBDA: 1_000}  # a few timers are the framework's own
_ACCEPTED = {
    "ActivityTaskScheduled": ACTIVITY,
    "TimerStarted": TIMER,
    "LambdaFunctionScheduled": LAMBDA,
    "ActivityTaskCancelRequested": _CANCELS[ACTIVITY],
    "TimerCanceled": _CANCELS[TIMER],
    **{f"{decision}Initiated": decision for decision in (CHILD, SIGNAL, _CANCELS[CHILD])},
}
_NOT_OUTCOMES = {"ActivityTaskStarted", "LambdaFunctionStarted"}


@dataclass(eq=False, slots=True)
class Command:
    decision_type: DecisionType
    attributes: Json
    line: str
    on_event: Callable[[Event], None] = lambda event: None
    id: str = ""
    id_suffix: str = ""
    event_id: int = 0
    is_admitted: bool = False
    is_matched: bool = False
    has_started: bool = False
    is_cancelled: bool = False
    is_over: bool = False
    target: "Command | None" = field(default=None, repr=False)  # what a cancel command cancels

    @property
    def is_moot(self) -> bool:
        return self.is_over or (self.target is not None and self.target.is_over)


def _summary(decision_type: str, attributes: Json) -> str:
    """All that replay compares. Inputs, timeouts and versions may change under an open run."""
    return f"{decision_type} {callee_name(attributes)}".rstrip()


def is_throttled(event: Event) -> bool:
    """Whether a decision met one of Amazon SWF's rate limits. That is no failure, so it is made again."""
    return cause_of(event).endswith("RATE_EXCEEDED")


class Commands:
    def __init__(self) -> None:
        self._queue: deque[Command] = deque()
        self._held: dict[str, deque[Command]] = defaultdict(deque)  # past SWF's limit on what can be open
        self._admitted: Counter[str] = Counter()
        self._open: dict[int, Command] = {}

    def add(self, command: Command) -> Command:
        self._held[command.decision_type].append(command)
        self._admit(command.decision_type)
        return command

    def cancel(self, command: Command, line: str) -> None:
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

    def pending(self) -> Iterator[Command]:
        while self._queue and self._queue[0].is_moot:
            self._queue.popleft()
        return (command for command in self._queue if not command.is_moot)

    @property
    def owes_a_cancel(self) -> bool:
        """To a child that has yet to start. It would outlive a run that closed now."""
        return any(
            command.decision_type == CHILD and command.is_cancelled and not command.has_started
            for command in self._open.values()
        )

    def drop_pointless(self) -> None:
        """For a run that is about to close: nobody would hear of these again."""
        for command in self._queue:
            command.is_over |= command.decision_type in (ACTIVITY, LAMBDA, TIMER, _CANCELS[TIMER])

    def match(self, event: Event, waiting_at: Callable[[], str]) -> None:
        """Takes the event that the next command must have caused."""
        accepted = event.type in _ACCEPTED
        recorded = _summary(_ACCEPTED.get(event.type) or event.type.removesuffix("Failed"), members_of(event))
        if not any(self.pending()):
            raise WorkflowBug(f"The history has {recorded}, which the code no longer asks for", event.id, waiting_at())
        command = self._queue.popleft()
        if (asked := _summary(command.decision_type, command.attributes)) != recorded:
            raise WorkflowBug(
                f"The history has {recorded}, where the code now asks for {asked}", event.id, command.line
            )
        command.is_matched = True
        command.id = members_of(event).get(ID_MEMBERS.get(command.decision_type, ""), "")
        if command.target and command.target.decision_type != CHILD:
            if event.type == "TimerCanceled":
                self._end(command.target)
        elif accepted:
            command.event_id = event.id
            self._open[event.id] = command
        elif command.decision_type == TIMER:  # asyncio has no way to tell a sleeper, so it is asked for again
            self._queue.append(command)
        else:
            self._end(command)
            command.on_event(event)

    def deliver(self, event: Event) -> None:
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

    def _ask_to_cancel(self, command: Command, line: str) -> None:
        def answered(event: Event) -> None:
            if is_throttled(event):
                self._ask_to_cancel(command, line)

        attributes = {ID_MEMBERS[command.decision_type]: command.id}
        self._queue.append(Command(_CANCELS[command.decision_type], attributes, line, answered, target=command))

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
        while held and self._admitted[decision_type] < _MAX_OPEN.get(decision_type, float("inf")):
            if not (command := held.popleft()).is_over:
                command.is_admitted = True
                self._admitted[decision_type] += 1
                self._queue.append(command)
