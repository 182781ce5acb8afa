"""The truth: every event ever committed, kept past its purge, and the rules that no history may break.

The rules are stated here afresh, on events alone. They share no code with the engine.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from chalicelib.engine.notes import Action, Reclaimed
from chalicelib.engine.run import SECOND
from chalicelib.store.keys import LOG_PREFIX
from chalicelib.store.log_items import LogItems
from chalicelib.store.table import Span, Table
from tests.chalicelib.simulation.copies import check_copy, last_record, stored_copy
from tests.chalicelib.simulation.function import MAX_CALL_DURATION, TABLE
from tests.chalicelib.simulation.kernel import require
from tests.support.rig import LIST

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
    chain: str = ""  # the first of the runs that it continues, is a rewind of, or stands in for as a child
    is_copying: bool = False  # its events so far come from another run, and had their effects there
    reclaimable: set = field(default_factory=set)  # the tasks that started in its copy, and are in nobody's hands
    claimed_at: dict = field(default_factory=dict)  # by scheduled id
    child_chains: dict = field(default_factory=dict)  # by initiated id
    known_as: dict = field(default_factory=dict)  # the parent's run id that an adopted child names, by initiated id
    pauses: list = field(default_factory=list)  # [start, end], where the last may have None for its end

    @property
    def is_paused(self):
        return bool(self.pauses) and self.pauses[-1][1] is None

    @property
    def was_superseded(self):
        return self.events[-1][1].get("reason") == "swflet.rewound"

    def is_waiting(self, scheduled_id):
        is_unclaimed = scheduled_id not in self.started or scheduled_id in self.reclaimable
        return is_unclaimed and scheduled_id not in self.ended

    def link(self, initiated_id):
        """The `parent` of this child's runs."""
        return self.known_as.get(initiated_id, self.run_id), initiated_id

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
    def __init__(self, cloud, retention):
        self._cloud, self._items = cloud, LogItems(Table(cloud.table, TABLE), None)
        self.runs, self.by_log = {}, defaultdict(list)
        self.marks, self.event_types = Counter(), Counter()
        self.deliveries, self.refusals = {}, set()  # by the sender's run id and initiated id
        self.policy_applied = set()  # by the parent's run id and initiated id
        self.retention, self.last_of_chain = retention, {}
        self.list_pauses = []  # [start, end] in true time, during which LIST was certainly paused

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
            if segment.first_event_id == 1 or run_id not in self.runs:
                self._open(History(run_id, segment.checkpoint.workflow_id, pk, self._cloud.kernel.now), segment)
            run = self.runs[run_id]
            require(segment.first_event_id == len(run.events) + 1, "a history forked or skipped", run_id)
            for event_type, attributes in segment.events:
                self._check(run, event_type, attributes, segment.at)
            for note in segment.notes:
                self._check_note(run, note, segment.at)

    def heard(self, run, scheduled_id, at):
        run.heard_at[scheduled_id] = max(at, run.heard_at.get(scheduled_id, 0))
        self._check_heartbeat(run, scheduled_id)

    def open_run(self, log_key):
        runs = self.by_log.get(log_key)
        return runs[-1] if runs and runs[-1].closed_at is None else None

    def child_of(self, run, initiated_id):
        """The latest run of a child, if it has started."""
        first = run.child_chains.get(initiated_id) or self.deliveries.get((run.run_id, initiated_id))
        return self.last_of_chain.get(first)

    def parents_of(self, child):
        """The runs that count this run as their open child: the one that started it, and those that adopted it."""
        if not child.parent:
            return []
        run_id, initiated_id = child.parent
        runs = self.by_log[self.runs[run_id].log_key]
        return [run for run in runs if initiated_id in run.children and run.link(initiated_id) == child.parent]

    def _open(self, run, segment):
        require(run.run_id not in self.runs, "a run was started twice", run.run_id)
        require(not self.open_run(run.log_key), "two runs are open for one workflow id", run.workflow_id)
        before = self.by_log[run.log_key][-1:]
        self.runs[run.run_id] = run
        self.by_log[run.log_key].append(run)
        started = segment.events[0][1] if segment.first_event_id == 1 else {}
        if not started:
            self._copy(run, before[0])
        elif "continuedExecutionRunId" in started:
            run.chain = before[0].chain
        elif parent := started.get("parentWorkflowExecution"):
            run.chain = self.runs[parent["runId"]].child_chains.get(started["parentInitiatedEventId"])
            self.runs[parent["runId"]].known_as.pop(started["parentInitiatedEventId"], None)
        run.chain = run.chain or run.run_id
        self.last_of_chain[run.chain] = run
        takes_over = "continuedExecutionRunId" in started or (not started and before[0].closed_at == run.opened_at)
        if takes_over and before[0].is_paused:
            run.pauses.append([segment.at, None])

    def _copy(self, run, latest):
        """Holds a rewound run's first events to the rules of every history, and to those of a copy."""
        events = stored_copy(self._cloud.items, run.run_id)
        record = last_record(events)
        source = self.runs[record["runId"]]
        check_copy(source.events, events, record)
        run.chain, run.is_copying = source.chain, True
        for event in events:
            self._check(run, *event)
        run.is_copying, run.reclaimable = False, run.started.keys() - run.ended
        self.marks[record.get("note")] += 1
        self.event_types["rewind"] += 1
        for event_id, (event_type, event, _) in enumerate(events, 1):
            if event_type == "LambdaFunctionScheduled" and event_id not in run.ended:
                self._cloud.invoked[event["input"]] -= 1
        for initiated_id in run.children.keys() - run.unanswered - {*record["reopened"], *record["redone"]}:
            child = self.child_of(run, initiated_id)
            run.known_as[initiated_id] = child.parent[0]
            self.event_types["adoption"] += 1
            if latest.closed_at == run.opened_at:  # it was terminated just now, and its policy spares this child
                latest.children = {key: name for key, name in latest.children.items() if name != child.workflow_id}

    def _check_note(self, run, note, at):
        if isinstance(note, Reclaimed):
            require(note.scheduled_id in run.reclaimable, "a task was started twice")
            run.reclaimable.remove(note.scheduled_id)
            self._check_claim(run, note.scheduled_id, at)
        elif isinstance(note, Action) and note.name == "PAUSE":
            run.pauses.append([at, None])
            self.event_types["pause"] += 1
        elif isinstance(note, Action) and note.name == "UNPAUSE":
            run.pauses[-1][1] = at

    def _check_claim(self, run, scheduled_id, at):
        run.claimed_at[scheduled_id] = at
        require(not run.is_paused, "a paused run handed out a task")
        if self.list_pauses and run.attributes(scheduled_id).get("taskList") == LIST:
            start, end = self.list_pauses[-1]  # a call that read the list before the pause may still claim
            require(end or self._cloud.kernel.now <= start + MAX_CALL_DURATION, "a paused list handed out a task")

    def _check_waiting_timeout(self, run, scheduled_id, timeout_type, at):
        _, scheduled, since = run.events[scheduled_id - 1]
        seconds = scheduled[
            "scheduleToStartTimeout" if timeout_type == "SCHEDULE_TO_START" else "scheduleToCloseTimeout"
        ]
        until = run.claimed_at.get(scheduled_id, at)
        slack = 2 * self._cloud.skew + 1_000

        def held(pauses):
            return sum(max(min(end or until, until) - max(start, since) - slack, 0) for start, end in pauses)

        on_list = held(self.list_pauses) if scheduled["taskList"] == LIST else 0
        require(at - since - max(held(run.pauses), on_list) >= int(seconds) * SECOND, "paused time counted as waiting")

    def _check(self, run, event_type, event, at):
        require(run.closed_at is None, "an event follows the close", event_type)
        require(not run.events or run.events[-1][2] <= at, "time ran backwards in a history")
        run.events.append((event_type, event, at))
        self.event_types[event_type] += not run.is_copying
        if not run.is_copying and not event_type.endswith(_ECHOES) and not event_type.startswith("Child"):
            self.marks.update(event[member] for member in _MARKED_MEMBERS if member in event)
        if "scheduledEventId" in event:
            self._check_task(run, event_type, event, at)
        elif event_type.startswith("Timer"):
            self._check_timer(run, event_type, event, at)
        elif event_type in CLOSES:
            run.closed_at = self._cloud.kernel.now
        self._check_message_sent(run, event_type, event)
        if not run.is_copying:
            self._check_message_received(run, event_type, event)

    def _check_task(self, run, event_type, event, at):
        scheduled_id = event["scheduledEventId"]
        require(scheduled_id not in run.ended, "a task moved after it had ended", event_type)
        if event_type in TASK_STARTS:
            require(scheduled_id not in run.started, "a task was started twice", event_type)
            run.started[scheduled_id] = len(run.events)
            if not run.is_copying:
                self._check_claim(run, scheduled_id, at)
        else:
            require(
                event.get("startedEventId", 0) == run.started.get(scheduled_id, 0), "a task ended with a wrong start"
            )
            run.ended.add(scheduled_id)
            is_answer = event_type.endswith(("Completed", "TaskFailed", "FunctionFailed")) and "cause" not in event
            require(not (is_answer and scheduled_id in run.reclaimable), "a task was answered that nobody had")
        if event_type == "ActivityTaskTimedOut" and event["timeoutType"].startswith("SCHEDULE") and not run.is_copying:
            self._check_waiting_timeout(run, scheduled_id, event["timeoutType"], at)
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
            is_true = run.is_copying or self.deliveries.get((run.run_id, initiated_id)) == taken_by
            require(is_true, "a sender was told a wrong outcome")
            if event_type == "ChildWorkflowExecutionStarted":
                run.child_chains[initiated_id] = taken_by
            if not taken_by:
                self.refusals.add((run.run_id, initiated_id))
                run.children.pop(initiated_id, None)
        elif initiated_id:
            require(initiated_id not in run.unanswered, "a child closed before it started")
            require(run.children.pop(initiated_id, None), "a child closed twice")
            child = self.runs[event["workflowExecution"]["runId"]]
            is_its_own = child.chain == run.child_chains[initiated_id] and f"Child{child.events[-1][0]}" == event_type
            require(is_its_own and (run.is_copying or child.parent == run.link(initiated_id)), "a wrong child closed")
            is_last = not child.was_superseded or self.last_of_chain[child.chain] is child
            require(run.is_copying or is_last, "a parent heard that its rewound child was terminated")

    def _check_message_received(self, run, event_type, event):
        if event.get("cause") == "CHILD_POLICY_APPLIED":
            parents = self.parents_of(run)
            require(parents and all(parent.closed_at for parent in parents), "a child policy hit a stranger")
            policy = "TERMINATE" if event_type in CLOSES else "REQUEST_CANCEL"
            senders = [each for each in parents if each.events[-1][1].get("childPolicy") == policy]
            require(senders, "a wrong child policy")
            named = event.get("externalWorkflowExecution", senders[-1].execution)["runId"]
            require((named, run.parent[1]) not in self.policy_applied, "a child policy was applied twice")
            self.policy_applied.add((named, run.parent[1]))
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
