"""One run's share of a rewind: the caller's plan, checked against the history, and what it means for each step."""

from typing import Literal

from chalicelib.engine.rewind import cuts
from chalicelib.engine.rewind.steps import PastEvent, Step, steps_of
from chalicelib.engine.run import Run
from chalicelib.protocol import Json
from chalicelib.protocol.faults import RewindRefusedFault
from chalicelib.protocol.shapes import EventType

StepAction = Literal["CARRY", "REOPEN", "REDO", "REWIND", "ADOPT"]

_MAX_PREVIEWED = 1_000
_MAX_NAMED = 10


class Plan:
    """Decides what becomes of each undecided step, but for started children, whose own logs have a say.

    `events` is the old history, followed by the outcomes that reached the run too late to be recorded.
    """

    def __init__(self, source: Run, events: list[PastEvent], request: Json, now: int) -> None:
        self.source, self.events, self.request, self.now = source, events, request, now
        if request.get("lastEventId", source.last_event_id) != source.last_event_id:
            raise self.refusal(f"its history ends at event {source.last_event_id}, not {request['lastEventId']}.")
        chosen = request.get("decisionTaskCompletedEventId")
        self.cut = cuts.cut_after(source, events, cuts.default_decision(source, events) if chosen is None else chosen)
        self._steps = steps_of(events)
        self.undecided = {step.id: step for step in self._steps.values() if self.cut.leaves_undecided(step)}
        self.redo, self.carry, self.drop = (set[int](request.get(member, ())) for member in ("redo", "carry", "drop"))
        self.child_requests = {child["initiatedEventId"]: child for child in request.get("children", ())}
        self._signals = [each.id for each in events[self.cut.seen_id :] if each.type == "WorkflowExecutionSignaled"]
        self._late = cuts.late_signals(events, self.cut)
        self._check_ids()
        self.obstacles: list[str] = []
        self._find_obstacles(cut_is_chosen=chosen is not None)
        self.actions = {step.id: self._action(step) for step in self.undecided.values()}

    def refusal(self, cause: str) -> RewindRefusedFault:
        return RewindRefusedFault.of(self.source.workflow_id, cause)

    def obstruct(self, cause: str) -> None:
        """Notes a cause for refusing the rewind that a preview should list."""
        self.obstacles.append(str(self.refusal(cause)))

    def outcome_stands(self, step: Step) -> bool:
        """Whether the step keeps its outcome even if that is no success."""
        return step.id in self.carry or step.kind == "cancel" or self.cut.keeps(step.cancelled_by)

    def give_outcome(self, step: Step, at: int, event_type: EventType, attributes: Json) -> None:
        """Ends a step with an event that the old history lacks."""
        step.outcome = PastEvent(len(self.events) + 1, at, event_type, attributes)
        self.events.append(step.outcome)

    def with_action(self, action: StepAction) -> list[int]:
        return [step_id for step_id, each in self.actions.items() if each == action]

    def preview(self) -> Json:
        return {
            "execution": self.source.execution,
            "isOpen": self.source.is_open,
            "lastEventId": self.source.last_event_id,
            "decisionTaskCompletedEventId": self.cut.decision_id,
            "cut": self.cut.last_id,
            "steps": [_shown(step) | {"action": self.actions[step.id]} for step in self.undecided.values()],
            "dropped": [_shown(step) for step in self._dropped()[:_MAX_PREVIEWED]],
            "signals": [each for each in self._signals if each not in self.drop and not self.cut.keeps(each)],
            "lateSignals": self._late,
        }

    def _dropped(self) -> list[Step]:
        return [step for step in self._steps.values() if not self.cut.keeps(step.id)]

    def _action(self, step: Step) -> StepAction:
        if step.id in self.redo:
            return "REDO"
        if not step.succeeded and not self.outcome_stands(step):
            return "REOPEN"
        if step.outcome is None and step.kind != "child":
            if step.id in self.carry:
                raise self.refusal(f"`carry` names the {step}, which has no outcome.")
            ids = {"scheduledEventId": step.id, "startedEventId": step.start.id if step.start else 0}
            cancelled = ids | {"latestCancelRequestedEventId": step.cancelled_by}  # its worker can no longer say so
            self.give_outcome(step, self.now, "ActivityTaskCanceled", cancelled)
        return "CARRY"

    def _check_ids(self) -> None:
        """Raises unless each id in the request names something that it can apply to, and does so once."""
        children, signals = set(self.child_requests), set(self._signals)
        twice = self.redo & self.carry | self.carry & self.drop | children & (self.redo | self.carry)
        if twice or len(children) < len(self.request.get("children", ())):
            raise self.refusal(f"the plan names {f'event {min(twice)}' if twice else 'a child'} twice.")
        if strays := self.drop - signals:
            raise self.refusal(f"`drop` names event {min(strays)}, which is no signal that the cut leaves unseen.")
        for member, step_ids in (("redo", self.redo), ("carry", self.carry - signals), ("children", children)):
            for step_id in sorted(step_ids):
                if problem := self._why_decided(step_id):
                    raise self.refusal(f"`{member}` names {problem}.")
        for step in map(self.undecided.__getitem__, sorted(children)):
            if step.kind != "child" or not step.start:
                raise self.refusal(f"`children` names the {step}, which is no child that started.")

    def _why_decided(self, step_id: int) -> str | None:
        step = self._steps.get(step_id)
        if step is None:
            return f"event {step_id}, which opens no step"
        if step_id in self.undecided:
            return None
        if not self.cut.keeps(step_id):
            return f"the {step}, which lies after the cut and is dropped"
        assert step.outcome
        latest = cuts.decision_unaware_of(self.events, step.outcome.id)
        if latest == self.cut.decision_id:
            latest = cuts.decision_before(self.events, latest)
        return f"the {step}, whose outcome a kept decision depends on. Cut at {latest} or earlier"

    def _find_obstacles(self, *, cut_is_chosen: bool) -> None:
        if not cut_is_chosen and (started := [str(step) for step in self._dropped() if step.started]):
            more = f" and {len(started) - _MAX_NAMED} more" if len(started) > _MAX_NAMED else ""
            self.obstruct(
                f"steps had started after the default cut, and would run again: "
                f"{', '.join(started[:_MAX_NAMED])}{more}. Choose the cut with decisionTaskCompletedEventId."
            )
        if unnamed := sorted(set(self._late) - self.carry - self.drop):
            self.obstruct(
                f"the signals {unnamed} came after a timer had fired that the cut drops, and would now be ahead of it. "
                "Name each in `carry` or `drop`."
            )


def _shown(step: Step) -> Json:
    shown = {"eventId": step.id, "kind": step.kind, "name": step.name, "started": step.started}
    return shown | {"outcome": step.outcome.type} if step.outcome else shown
