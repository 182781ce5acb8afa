"""The truth: every event ever committed, kept past its purge, and the rules that no history may break.

The rules are stated here afresh, on events alone. They share no code with the engine.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from chalicelib.engine.run import SECOND
from chalicelib.store.keys import LOG_PREFIX
from chalicelib.store.log_items import LogItems
from chalicelib.store.table import Span, Table
from tests.chalicelib.simulation.function import TABLE
from tests.chalicelib.simulation.kernel import require

CLOSES = {
    f"WorkflowExecution{how}" for how in ("Completed", "Failed", "Canceled", "Terminated", "TimedOut", "ContinuedAsNew")
}
TASK_STARTS = {"DecisionTaskStarted", "ActivityTaskStarted", "LambdaFunctionStarted"}
_OUTCOMES = {
    "ChildWorkflowExecutionStarted": True,
    "ExternalWorkflowExecutionSignaled": True,
    "ExternalWorkflowExecutionCancelRequested": True,
    "StartChildWorkflowExecutionFailed": False,
    "SignalExternalWorkflowExecutionFailed": False,
    "RequestCancelExternalWorkflowExecutionFailed": False,
}
_MARKED_MEMBERS = ("input", "result", "details", "reason", "executionContext")
_ECHOES = ("Initiated", "ContinuedAsNew", "TimedOut", "Scheduled")


@dataclass
class History:
    run_id: str
    workflow_id: str
    log_key: str
    opened_at: int  # in true time, like `closed_at`
    closed_at: int | None = None
    events: list = field(default_factory=list)  # (type, attributes, timestamp)
    started: dict = field(default_factory=dict)  # by scheduled id
    ended: set = field(default_factory=set)  # scheduled ids
    deciding: int = 0
    unanswered: set = field(default_factory=set)
    children: dict = field(default_factory=dict)  # workflow ids, by initiated id
    timers: dict = field(default_factory=dict)  # due times, by started id
    heard_at: dict = field(default_factory=dict)  # the latest acknowledged heartbeat, by scheduled id
    fell_silent_at: dict = field(default_factory=dict)

    def attributes(self, event_id):
        return self.events[event_id - 1][1]

    @property
    def execution(self):
        return {"workflowId": self.workflow_id, "runId": self.run_id}

    @property
    def parent(self):
        """The parent's run id and the initiated id."""
        started = self.attributes(1)
        link = started.get("parentWorkflowExecution")
        return link and (link["runId"], started["parentInitiatedEventId"])


class Ledger:
    def __init__(self, cloud):
        self._cloud, self._items = cloud, LogItems(Table(cloud.table, TABLE), None)
        self.runs, self.by_log = {}, defaultdict(list)
        self.marks, self.event_types = Counter(), Counter()
        self.deliveries, self.refusals = {}, set()  # by the sender's run id and initiated id
        self.policy_applied = set()

    def written(self, pk, sk, old, new):
        if pk.startswith("types#") and old:
            require(new or old["status"]["S"] == "DEPRECATED", "a registered type was deleted")
            require(not new or new["created_at"] == old["created_at"], "a type was registered twice")
        if new and old and sk.startswith("heartbeat#"):
            require(int(new["at"]["N"]) >= int(old["at"]["N"]), "a heartbeat replaced a later one")
        if new and sk.startswith("receipt#") and "policy" not in sk and "taken_by" not in new:
            self.refusals.add((pk.removeprefix("run#"), int(sk.removeprefix("receipt#"))))
        if not (new and pk.startswith(LOG_PREFIX)):
            return
        require(old is None, "a log item was overwritten", pk, sk)
        (entry,) = self._items.read(Span(pk, sk, sk), expect=2)
        for segment in entry.segments:
            run_id = entry.run_id_of(segment)
            if segment.first_event_id == 1:
                self._open(History(run_id, segment.checkpoint.workflow_id, pk, self._cloud.kernel.now))
            run = self.runs[run_id]
            require(segment.first_event_id == len(run.events) + 1, "a history forked or skipped", run_id)
            for event_type, attributes in segment.events:
                self._check(run, event_type, attributes, segment.at)

    def heard(self, run, scheduled_id, at):
        run.heard_at[scheduled_id] = max(at, run.heard_at.get(scheduled_id, 0))
        self._check_heartbeat(run, scheduled_id)

    def open_run(self, log_key):
        runs = self.by_log.get(log_key)
        return runs[-1] if runs and runs[-1].closed_at is None else None

    def _open(self, run):
        require(run.run_id not in self.runs, "a run was started twice", run.run_id)
        require(not self.open_run(run.log_key), "two runs are open for one workflow id", run.workflow_id)
        self.runs[run.run_id] = run
        self.by_log[run.log_key].append(run)

    def _check(self, run, event_type, event, at):
        require(run.closed_at is None, "an event follows the close", event_type)
        require(not run.events or run.events[-1][2] <= at, "time ran backwards in a history")
        run.events.append((event_type, event, at))
        self.event_types[event_type] += 1
        if not event_type.endswith(_ECHOES) and not event_type.startswith("Child"):
            self.marks.update(event[member] for member in _MARKED_MEMBERS if member in event)
        if "scheduledEventId" in event:
            self._check_task(run, event_type, event, at)
        elif event_type.startswith("Timer"):
            self._check_timer(run, event_type, event, at)
        elif event_type in CLOSES:
            run.closed_at = self._cloud.kernel.now
        self._check_message_sent(run, event_type, event)
        self._check_message_received(run, event_type, event)

    def _check_task(self, run, event_type, event, at):
        scheduled_id = event["scheduledEventId"]
        require(scheduled_id not in run.ended, "a task moved after it had ended", event_type)
        if event_type in TASK_STARTS:
            require(scheduled_id not in run.started, "a task was started twice", event_type)
            run.started[scheduled_id] = len(run.events)
        else:
            require(
                event.get("startedEventId", 0) == run.started.get(scheduled_id, 0), "a task ended with a wrong start"
            )
            run.ended.add(scheduled_id)
        if event_type == "DecisionTaskStarted":
            require(not run.deciding or run.deciding in run.ended, "two decision tasks are in progress")
            run.deciding = scheduled_id
        if event.get("timeoutType") == "HEARTBEAT":
            run.fell_silent_at[scheduled_id] = at
            self._check_heartbeat(run, scheduled_id)

    def _check_heartbeat(self, run, scheduled_id):
        if scheduled_id in run.heard_at and scheduled_id in run.fell_silent_at:
            period = int(run.attributes(scheduled_id)["heartbeatTimeout"]) * SECOND
            earliest = run.heard_at[scheduled_id] + period - self._cloud.skew
            require(run.fell_silent_at[scheduled_id] >= earliest, "an acknowledged heartbeat was overruled")

    def _check_timer(self, run, event_type, event, at):
        if event_type == "TimerStarted":
            run.timers[len(run.events)] = at + int(event["startToFireTimeout"]) * SECOND
            return
        due = run.timers.pop(event["startedEventId"], None)
        require(due is not None, "a timer ended twice")
        require(event_type == "TimerCanceled" or at >= due, "a timer fired early")

    def _check_message_sent(self, run, event_type, event):
        initiated_id = event.get("initiatedEventId")
        if event_type.endswith("Initiated"):
            run.unanswered.add(len(run.events))
            if event_type.startswith("StartChild"):
                run.children[len(run.events)] = event["workflowId"]
        elif initiated_id and event_type in _OUTCOMES:
            require(initiated_id in run.unanswered, "a message was answered twice", event_type)
            run.unanswered.remove(initiated_id)
            taken_by = event["workflowExecution"]["runId"] if _OUTCOMES[event_type] else None
            require(self.deliveries.get((run.run_id, initiated_id)) == taken_by, "a sender was told a wrong outcome")
            if not taken_by:
                self.refusals.add((run.run_id, initiated_id))
                run.children.pop(initiated_id, None)
        elif initiated_id:
            require(initiated_id not in run.unanswered, "a child closed before it started")
            require(run.children.pop(initiated_id, None), "a child closed twice")
            child = self.runs[event["workflowExecution"]["runId"]]
            require(
                child.parent == (run.run_id, initiated_id) and f"Child{child.events[-1][0]}" == event_type,
                "a wrong child closed",
            )

    def _check_message_received(self, run, event_type, event):
        if event.get("cause") == "CHILD_POLICY_APPLIED":
            require(run.parent and self.runs[run.parent[0]].closed_at, "a child policy hit a stranger")
            policy = self.runs[run.parent[0]].events[-1][1].get("childPolicy")
            require(policy == ("TERMINATE" if event_type in CLOSES else "REQUEST_CANCEL"), "a wrong child policy")
            require(run.parent not in self.policy_applied, "a child policy was applied twice")
            self.policy_applied.add(run.parent)
            return
        if event_type == "WorkflowExecutionStarted" and "continuedExecutionRunId" not in event:
            message = run.parent
        else:
            sender = event.get("externalWorkflowExecution")
            message = sender and (sender["runId"], event["externalInitiatedEventId"])
        if message:
            require(message not in self.deliveries, "a message was delivered twice", event_type)
            require(message not in self.refusals, "a message was delivered after its refusal", event_type)
            self.deliveries[message] = run.run_id
