"""Reads a history as steps: what a decision task was shown, and what it decided."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import takewhile

import msgspec

from swflet.flow.markers import LOCAL_MARKER, MORE_TIMER, NOTES_MARKER, REWIND_MARKER, STUCK_MARKER, UNREAD_MARKER
from swflet.flow.replay.fence import is_fence
from swflet.flow.replay.published import format_of
from swflet.flow.runtime.rewinds import Rewind
from swflet.swf.events import CLOSING_DECISIONS, label_of, members_of
from swflet.swf.shapes import Event

REFUSED_CLOSES = {f"{decision}Failed": decision for decision in CLOSING_DECISIONS.values()}


@dataclass
class Step:
    """One decision task."""

    started: Event
    inputs: list[Event]
    outputs: list[Event] = field(default_factory=list)
    completed: Event | None = None  # None: it timed out, or it is the task in hand
    format: int = 1
    is_followed_by_format_1: bool = False  # whose rule then says whether its refused close stands
    has_fence: bool = False  # which is not among its outputs
    salvaged: list[Event] = field(default_factory=list)  # local activities that ran in stuck tasks just before
    rewinds: list[Rewind] = field(default_factory=list)  # whose cuts lie just before it
    origin: str = ""  # the run that first had this step, if that was not this one

    def labelled(self, prefix: str) -> list[Event]:
        """Returns the markers and timers among its outputs whose names begin so."""
        return [event for event in self.outputs if label_of(event).startswith(prefix)]

    @property
    def is_stuck(self) -> bool:
        return bool(self.labelled(STUCK_MARKER))

    @property
    def is_cut_short(self) -> bool:
        return bool(self.labelled(MORE_TIMER))

    @property
    def had_no_effect(self) -> bool:
        """Whether the workflow is run as if this task had never been, and sees its inputs together with the next.

        So a workflow whose close was refused for a late signal gets that signal before it returns. That takes a replay,
        in which more signals may come. A continue-as-new can take them along instead, so it stands.
        """
        if self.completed is None or self.is_stuck:
            return True
        if not self.is_only_a_refused_close:
            return False
        if self.is_followed_by_format_1:
            return len(self.outputs) == 1
        return self.format == 1 or self.outputs[-1].type != "ContinueAsNewWorkflowExecutionFailed"

    @property
    def is_only_a_refused_close(self) -> bool:
        is_refused = bool(self.outputs) and self.outputs[-1].type in REFUSED_CLOSES
        return is_refused and all(label_of(event) in (NOTES_MARKER, UNREAD_MARKER) for event in self.outputs[:-1])


def read_rewinds(events: Iterable[Event]) -> list[Rewind]:
    """Returns the records of rewinds among these events. Their notes may be packed."""
    found: list[Rewind] = []
    for event in events:
        if event.type == "MarkerRecorded" and label_of(event) == REWIND_MARKER:
            found.append(msgspec.json.decode(event.attributes["details"], type=Rewind))
        elif found and label_of(event) == f"{REWIND_MARKER}.note":
            found[-1].note = members_of(event).get("details")
    return found


def read_steps(events: Iterable[Event], format: int = 1) -> list[Step]:
    """Returns the steps in these events. `format` is that of the decision before them.

    Events that come while a task is in progress are inputs of the next. Those after the last task are left out.
    """
    steps: list[Step] = []
    inputs: list[Event] = []
    records: list[Event] = []
    for event in events:
        if event.type == "DecisionTaskStarted":
            steps.append(Step(event, inputs, rewinds=read_rewinds(records)))
            inputs, records = [], []
        elif event.type == "MarkerRecorded" and label_of(event).startswith(REWIND_MARKER):
            records.append(event)
            for rewind in read_rewinds([event]):
                for step in takewhile(lambda step: not step.origin, reversed(steps)):
                    step.origin = rewind.run_id
        elif event.type == "DecisionTaskCompleted":
            if "executionContext" in event.attributes:  # or else it is as it was
                before, format = format, format_of(event.attributes["executionContext"])
                if format == 1 < before:
                    _yield_to_format_1(steps[:-1])
            steps[-1].completed, steps[-1].format = event, format
        elif event.type == "MarkerRecorded" and is_fence(event):
            steps[-1].has_fence = True
        # A failure that names its initiated event came later, from the other side.
        elif "decisionTaskCompletedEventId" in event.attributes and not members_of(event).get("initiatedEventId"):
            steps[-1].outputs.append(event)
        else:
            inputs.append(event)
    return steps


def _yield_to_format_1(steps: list[Step]) -> None:
    """Has the refused closes at the end count as they did for the old worker that has decided next."""
    for step in reversed(steps):
        if step.completed and not step.is_stuck:
            if not step.is_only_a_refused_close:
                break
            step.is_followed_by_format_1 = True


def effective(steps: list[Step], *, last_is_in_hand: bool) -> list[Step]:
    """Returns the steps that had an effect, each with the inputs of those before it that had none."""
    kept: list[Step] = []
    inputs: list[Event] = []
    salvaged: list[Event] = []
    rewinds: list[Rewind] = []
    for step in steps:
        inputs += step.inputs
        rewinds += step.rewinds
        if not step.had_no_effect or (last_is_in_hand and step is steps[-1]):
            kept.append(replace(step, inputs=inputs, salvaged=salvaged, rewinds=rewinds))
            inputs, salvaged, rewinds = [], [], []
        else:
            salvaged += step.labelled(LOCAL_MARKER)
    return kept
