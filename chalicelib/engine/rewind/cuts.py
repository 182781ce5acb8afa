"""Where a history is cut, and what that leaves undecided."""

from collections.abc import Sequence
from typing import NamedTuple

from chalicelib.engine.fold import CLOSE_STATUSES
from chalicelib.engine.rewind.steps import PastEvent, Step
from chalicelib.engine.run import Run
from chalicelib.protocol.faults import RewindRefusedFault


class Cut(NamedTuple):
    """The last decision that a rewind keeps. `decision_id` and `seen_id` are 0 if it keeps none."""

    decision_id: int  # its DecisionTaskCompleted
    seen_id: int  # its DecisionTaskStarted: no kept decision has seen what follows
    last_id: int  # its decisions' last event

    def keeps(self, event_id: int | None) -> bool:
        return event_id is not None and event_id <= self.last_id

    def leaves_undecided(self, step: Step) -> bool:
        """Whether the step lies before the cut, and no kept decision depends on its outcome."""
        is_seen = step.outcome is not None and step.outcome.id < self.seen_id
        return self.keeps(step.id) and not is_seen and not self.keeps(step.replaced_by)


def cut_after(run: Run, events: Sequence[PastEvent], decision_id: int) -> Cut:
    """Returns the cut that keeps this decision, or raises if it is none or it closed the run."""
    if decision_id == 0:
        return Cut(0, 0, 1)
    if decision_id > len(events) or events[decision_id - 1].type != "DecisionTaskCompleted":
        raise RewindRefusedFault.of(
            run.workflow_id,
            f"event {decision_id} is not a DecisionTaskCompleted. "
            f"The nearest cut before it is {decision_before(events, decision_id)}.",
        )
    last_id = decision_id
    while last_id < len(events) and _is_part_of(decision_id, events[last_id]):
        last_id += 1
    if events[last_id - 1].type in CLOSE_STATUSES:
        raise RewindRefusedFault.of(
            run.workflow_id,
            f"decision {decision_id} closed the run. The latest cut is {decision_before(events, decision_id)}.",
        )
    return Cut(decision_id, events[decision_id - 1].attributes["startedEventId"], last_id)


def default_decision(run: Run, events: Sequence[PastEvent]) -> int:
    """Returns the decision to keep when the caller chooses none: the last one before the run's setback was seen."""
    if run.cancel_requested or run.close_status == "CANCELED":
        for event in events:
            if event.type == "WorkflowExecutionCancelRequested":
                return decision_unaware_of(events, event.id)
    last = decision_before(events, len(events) + 1)
    return last if run.close_status in ("TERMINATED", "TIMED_OUT") else decision_before(events, last)


def decision_before(events: Sequence[PastEvent], event_id: int) -> int:
    """Returns the id of the last DecisionTaskCompleted before this event, or 0."""
    return max((each.id for each in events if each.type == "DecisionTaskCompleted" and each.id < event_id), default=0)


def decision_unaware_of(events: Sequence[PastEvent], event_id: int) -> int:
    """Returns the id of the last DecisionTaskCompleted whose task did not show this event, or 0."""
    decisions = (each for each in events if each.type == "DecisionTaskCompleted")
    return max((each.id for each in decisions if each.attributes["startedEventId"] < event_id), default=0)


def late_signals(events: Sequence[PastEvent], cut: Cut) -> list[int]:
    """Returns the signals that came after a dropped timer had fired. In the new run they would be ahead of it."""
    fired = (
        each.id for each in events if each.type == "TimerFired" and not cut.keeps(each.attributes["startedEventId"])
    )
    return [each.id for each in events[next(fired, len(events)) :] if each.type == "WorkflowExecutionSignaled"]


def _is_part_of(decision_id: int, event: PastEvent) -> bool:
    """Whether the event that follows a decision's events so far is another of them."""
    if event.type == "ActivityTaskCanceled":  # a task that nobody has is cancelled on the spot
        return event.attributes.get("latestCancelRequestedEventId") == event.id - 1
    # A message that is refused later names its decision too, but also its own event.
    return event.attributes.get("decisionTaskCompletedEventId") == decision_id and not event.step_id
