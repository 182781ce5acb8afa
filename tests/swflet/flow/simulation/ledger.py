"""What happened in a simulation, as activities, senders and the service saw it. It uses nothing of the framework."""

import json
import zlib
from base64 import b64decode
from collections import Counter
from dataclasses import dataclass, field

_ENDINGS = {f"WorkflowExecution{how}" for how in ("Completed", "Failed", "Canceled", "Terminated", "TimedOut")}


class Violation(BaseException):
    """A guarantee is broken. It is no Exception, so that the framework does not catch it."""


def require(condition, complaint):
    if not condition:
        raise Violation(complaint)


def attributes_of(event):
    return next(value for name, value in event.items() if name.endswith("EventAttributes"))


@dataclass
class Ledger:
    """All but `counts` and `histories` is plain JSON, so that a sample can keep it."""

    effects: list = field(default_factory=list)  # of every attempt
    confirmed: list = field(default_factory=list)  # the effects that succeeded, in tasks whose answers were accepted
    signals: list = field(default_factory=list)  # the inputs of those that were acknowledged
    runs: dict = field(default_factory=dict)
    stuck: list = field(default_factory=list)  # each reason, with how many effects there had been
    tasks: int = 0
    decisions: int = 0
    calm_began: float = 0
    is_stuck: bool = False
    has_closed: bool = False
    counts: Counter = field(default_factory=Counter)
    histories: list = field(default_factory=list)

    def note_task(self, task):
        """Returns a number for the task."""
        self.runs.setdefault(task["workflowExecution"]["runId"], task["workflowExecution"])
        self.tasks += 1
        return self.tasks

    def note_accepted(self, task, request, effects, *, by_release):
        self.confirmed += [effect for effect in effects if effect["receipt"]]
        self.decisions += "decisions" in request
        for decision in request.get("decisions", ()):
            marker = decision.get("recordMarkerDecisionAttributes", {})
            if marker.get("markerName") == "swflet.stuck":
                reason = json.loads(marker["details"])["error"]
                self.stuck.append({"reason": reason, "effects": len(self.effects), "by_release": by_release})
                self.is_stuck = True

    def note_latest(self, event):
        """Takes the latest event of the program's own workflow."""
        self.has_closed = event["eventType"] in _ENDINGS

    def read_histories(self, histories):
        self.histories = histories
        self.counts.update(event["eventType"] for _, events in histories for event in events)
        self.counts.update(attempts=len(self.effects), signals=len(self.signals), stuck=bool(self.stuck))
        self.counts["holds"] += sum("hold:" in details for details in self.markers("swflet.notes"))

    @property
    def own_events(self):
        """The events of the latest run of the program's own workflow."""
        own_id = self.histories[0][0]["workflowId"]
        return [events for execution, events in self.histories if execution["workflowId"] == own_id][-1]

    def markers(self, name):
        """Returns the details of all the markers of this name."""
        every = (event.get("markerRecordedEventAttributes", {}) for _, events in self.histories for event in events)
        return [marker["details"] for marker in every if marker.get("markerName") == name]

    def reported_unread(self):
        """Returns how many signals the close says are unread."""
        before = self.own_events[-2].get("markerRecordedEventAttributes", {})
        return sum(json.loads(before["details"]).values()) if before.get("markerName") == "swflet.unread" else 0

    def result_text(self):
        last = self.own_events[-1]
        require(last["eventType"] == "WorkflowExecutionCompleted", f"The run did not complete: {last!s:.600}")
        text = attributes_of(last)["result"]
        is_packed = text.startswith('{"$packed"')
        return zlib.decompress(b64decode(json.loads(text)["data"])).decode() if is_packed else text

    def receipts(self, label):
        return [effect["receipt"] for effect in self.confirmed if effect["label"] == label]
