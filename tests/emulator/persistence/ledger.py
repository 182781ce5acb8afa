"""What the server has told its clients, to be held against its histories."""

import threading
from collections import Counter, defaultdict

# Each call carries a value of its own, which its event repeats in this member.
MARKED_MEMBERS = {
    "WorkflowExecutionStarted": "input",
    "WorkflowExecutionSignaled": "input",
    "DecisionTaskStarted": "identity",
    "DecisionTaskCompleted": "executionContext",
    "ActivityTaskStarted": "identity",
    "ActivityTaskCompleted": "result",
}
_STARTS = ("DecisionTaskStarted", "ActivityTaskStarted", "LambdaFunctionStarted")


class Violation(Exception):
    pass


def attributes(event):
    return next(value for name, value in event.items() if name.endswith("EventAttributes"))


class Ledger:
    def __init__(self):
        self.marks = defaultdict(list)  # by (workflow id, run id)
        self.objects = {}
        self.tasks = set()
        self._histories = {}
        self._recent_runs, self._recent_objects = set(), set()
        self._lock = threading.Lock()

    def acknowledged(self, execution, event_type, mark):
        run = execution["workflowId"], execution["runId"]
        with self._lock:
            self.marks[run].append((event_type, mark))
            self._recent_runs.add(run)

    def handed_out(self, task):
        identity = task["workflowExecution"]["runId"], task["startedEventId"]
        with self._lock:
            if identity in self.tasks:
                raise Violation(f"handed out twice: {identity}")
            self.tasks.add(identity)

    def stored(self, key, content):
        self.objects[key] = content
        self._recent_objects.add(key)

    def take_recent(self):
        recent = self._recent_runs, self._recent_objects
        self._recent_runs, self._recent_objects = set(), set()
        return recent

    def check_history(self, run, events):
        marks = Counter(
            (event["eventType"], attributes(event)[member])
            for event in events
            if (member := MARKED_MEMBERS.get(event["eventType"]))
        )
        if lost := [mark for mark in self.marks[run] if mark not in marks]:
            raise Violation(f"acknowledged, and lost from {run}: {lost}")
        if repeated := [mark for mark, count in marks.items() if count > 1]:
            raise Violation(f"recorded twice in {run}: {repeated}")
        starts = [attributes(event)["scheduledEventId"] for event in events if event["eventType"] in _STARTS]
        if len(set(starts)) < len(starts):
            raise Violation(f"a task started twice in {run}: {starts}")
        earlier = self._histories.get(run, [])
        if events[: len(earlier)] != earlier:
            raise Violation(f"events that had been shown were changed in {run}")
        self._histories[run] = events

    def check_object(self, key, content):
        if content != self.objects[key]:
            raise Violation(f"acknowledged, and lost: the object {key}")
