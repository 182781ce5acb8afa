"""Reads a history as steps: what a decision task was shown, and what it decided."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from swflet.flow.markers import MORE_TIMER, STUCK_MARKER
from swflet.swf.events import CLOSING_DECISIONS, label_of, members_of
from swflet.swf.shapes import Event

REFUSED_CLOSES = {f"{decision}Failed": decision for decision in CLOSING_DECISIONS.values()}


@dataclass
class Step:
    started: Event
    inputs: list[Event]
    outputs: list[Event] = field(default_factory=list)
    completed: Event | None = None  # None: it timed out, or it is the task in hand

    @property
    def is_stuck(self) -> bool:
        return any(label_of(event) == STUCK_MARKER for event in self.outputs)

    @property
    def is_cut_short(self) -> bool:
        return any(label_of(event).startswith(MORE_TIMER) for event in self.outputs)

    @property
    def had_no_effect(self) -> bool:
        """Then the workflow is run as if the task had never been, and sees its inputs together with the next.

        So a workflow whose close was refused for a late signal gets that signal before it returns.
        """
        only_refused = len(self.outputs) == 1 and self.outputs[0].type in REFUSED_CLOSES
        return self.completed is None or self.is_stuck or only_refused


def read_steps(events: Iterable[Event]) -> list[Step]:
    """Events that come while a task is in progress are inputs of the next. Those after the last task are left out."""
    steps: list[Step] = []
    inputs: list[Event] = []
    for event in events:
        if event.type == "DecisionTaskStarted":
            steps.append(Step(event, inputs))
            inputs = []
        elif event.type == "DecisionTaskCompleted":
            steps[-1].completed = event
        # A failure that names its initiated event came later, from the other side.
        elif "decisionTaskCompletedEventId" in event.attributes and not members_of(event).get("initiatedEventId"):
            steps[-1].outputs.append(event)
        else:
            inputs.append(event)
    return steps


def effective(steps: list[Step], *, last_is_in_hand: bool) -> list[Step]:
    kept: list[Step] = []
    carried: list[Event] = []
    for step in steps:
        carried += step.inputs
        if not step.had_no_effect or (last_is_in_hand and step is steps[-1]):
            kept.append(Step(step.started, carried, step.outputs, step.completed))
            carried = []
    return kept
