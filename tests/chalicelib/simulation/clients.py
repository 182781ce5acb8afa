"""The people and programs that call the service, each checking the answers that it gets."""

import json

from chalicelib.engine.run import SECOND, Domain, TaskKind
from chalicelib.platform import FUNCTION_ERROR, Invocation
from chalicelib.store.keys import log_key
from chalicelib.store.task_lists import task_list_key
from tests.chalicelib.simulation.deciders import STICKY, Decider, random_settings
from tests.chalicelib.simulation.function import BOUND_FUNCTION
from tests.chalicelib.simulation.kernel import require
from tests.chalicelib.simulation.operators import Operators
from tests.support.rig import DOMAIN, KIND, LIST

PLACE = Domain("us-east-1", DOMAIN["domain"])
ARN = "arn:aws:swf:us-east-1:123456789012:/domain/domain"
TASK_LISTS = (("Decision", LIST), ("Decision", STICKY), ("Activity", LIST))
_BY_KEY = {
    task_list_key(PLACE, TaskKind(kind.lower()), task_list["name"]): (kind, task_list) for kind, task_list in TASK_LISTS
}


class Clients:
    def __init__(self, kernel, api, ledger, operates):
        self._kernel, self._random, self._api, self._ledger = kernel, kernel.random, api, ledger
        self.workflow_ids = [f"id-{number}" for number in range(self._random.choice((1, 2, 4)))]
        self._decider = Decider(self._random, api.mark, self.workflow_ids, self.may_start)
        self._handed_out, self.tags = set(), []
        self._offspring_left, self._working = 0, {}
        self._bound = self._switching = False
        self._operates, self._operators = operates, Operators(kernel, api, ledger, PLACE)

    def may_start(self):
        """Children and continued runs must come to an end."""
        self._offspring_left -= 1
        return self._offspring_left >= 0

    def begin_burst(self, workflow_id):
        self._offspring_left = self._random.choice((0, 2, 5))
        self._operators.begin_burst()
        for _ in range(self._random.choice((1, 4)) if self._operates else 0):
            self._kernel.spawn(self._operators.visit, workflow_id, after=self._kernel.span(0.05, 300))
        self.start(workflow_id)

    def on_change(self, run):
        if self._operates:
            self._operators.on_change(run)

    def crowd(self, log_key):
        kernel, run = self._kernel, self._ledger.by_log[log_key][-1]
        for _ in range(self._random.choice((0, 1, 3))):
            kernel.spawn(self.visit, run.workflow_id, after=kernel.span(0.001, 3))
        if run.parent and kernel.chance(0.3):
            kernel.spawn(
                self._terminate, self._ledger.runs[run.parent[0]].workflow_id, None, after=kernel.span(0.001, 3)
            )
        for (run_id, scheduled_id), token in self._working.items():
            if run_id == run.run_id and kernel.chance(0.6):
                kernel.spawn(self._heartbeat, run, scheduled_id, token, after=kernel.span(0.001, 3))

    def visit(self, workflow_id, function=None):
        """One call about a workflow id, open or not."""
        if self._operates and not function and self._kernel.chance(0.4):
            self._operators.visit(workflow_id)
            return
        actions = (self._signal, self._signal, self._terminate, self._request_cancel, self._read, self._read)
        self._random.choice((*actions, *[self.start] * 4))(workflow_id, function)

    def start(self, workflow_id, function=None):
        began, mark = self._kernel.now, self._api.mark()
        members = {"workflowId": workflow_id, "workflowType": KIND, "input": mark, **random_settings(self._random)}
        if self._api("StartWorkflowExecution", mark, function, **DOMAIN, **members).fault:
            runs = self._ledger.by_log[log_key(PLACE, workflow_id)]
            require(runs and (runs[-1].closed_at or began) >= began, "a start was refused with no run open")

    def _signal(self, workflow_id, function):
        mark = self._api.mark()
        self._interrupt("SignalWorkflowExecution", workflow_id, mark, function, signalName="s", input=mark)

    def _terminate(self, workflow_id, function):
        mark = self._api.mark()
        self._interrupt("TerminateWorkflowExecution", workflow_id, mark, function, reason=mark)

    def _request_cancel(self, workflow_id, function):
        self._interrupt("RequestCancelWorkflowExecution", workflow_id, None, function)

    def _interrupt(self, operation, workflow_id, mark, function, **members):
        run = self._ledger.open_run(log_key(PLACE, workflow_id))
        answer = self._api(operation, mark, function, **DOMAIN, workflowId=workflow_id, **members)
        require(not (answer.fault and run and run.closed_at is None), "an open run was called unknown", operation)

    def _read(self, workflow_id, function):
        runs = self._ledger.by_log[log_key(PLACE, workflow_id)]
        if not runs:
            return
        run = self._random.choice(runs[-2:])
        known, reverse = len(run.events), self._random.random() < 0.5
        answer = self._api(
            "GetWorkflowExecutionHistory", None, function, **DOMAIN, execution=run.execution, reverseOrder=reverse
        )
        require(not (answer.fault and run.closed_at is None), "an open run has no history")
        if answer.body:
            events = answer.body["events"][:: -1 if reverse else 1]
            require(len(events) >= known, "a history shrank")
            _require_true(run, events)

    def switch_binding(self):
        """Nobody polls a list that is bound or about to be, so a task that the service overlooks strands its run."""
        if self._switching:
            return
        self._switching, self._bound = True, not self._bound
        if self._bound:
            self._kernel.sleep(self._kernel.span(0.001, 10))  # a backlog builds up
            self._api.insist("BindTaskList", **DOMAIN, taskList=LIST, functionName=BOUND_FUNCTION, lambdaRole="role")
        else:
            self._api.insist("UnbindTaskList", **DOMAIN, taskList=LIST)
            for kind in ("Decision", "Activity"):
                self._kernel.spawn(self.poll, kind, LIST)
        self._switching = False

    def bound_lists(self):
        """The keys of those that are certainly bound."""
        is_bound = self._bound and not self._switching and not self._operators.is_pausing_list
        return [key for key, (_, task_list) in _BY_KEY.items() if is_bound and task_list == LIST]

    def on_bound_task(self, payload):
        """Fails, answers, or leaves the answer to someone with the token."""
        event = json.loads(payload)
        kind = "Decision" if "decisionTask" in event else "Activity"
        task = event[f"{kind.lower()}Task"]
        run = self._check_handed_out(task)
        if self._kernel.chance(0.3):
            self._kernel.spawn(self._handle, kind, run, task, {**DOMAIN, "taskList": LIST})
            return Invocation("null")
        if self._kernel.chance(0.1):
            return Invocation("{}", FUNCTION_ERROR)
        if kind == "Decision":
            _require_true(run, task["events"])
        request = self._decider.respond(task["events"]) if kind == "Decision" else {}
        return Invocation(json.dumps({"operation": f"Respond{kind}TaskCompleted", "request": request}))

    def on_task(self, task_list):
        if self._bound and _BY_KEY[task_list][1] == LIST:
            return
        for _ in range(self._random.choice((1, 1, 2))):
            self._kernel.spawn(
                self.poll, *_BY_KEY[task_list], after=self._kernel.span(0.001, 0.1 if self._kernel.chance(0.9) else 60)
            )

    def poll(self, kind, task_list):
        paging = {"maximumPageSize": self._random.choice((7, 0, 0, 0))} if kind == "Decision" else {}
        request = {**DOMAIN, "taskList": task_list, **paging}
        task = self._api.insist(f"PollFor{kind}Task", **request).body
        require(task, "a poll was refused")
        if "taskToken" not in task:
            return
        self._kernel.spawn(self.poll, kind, task_list, after=self._kernel.span(0.01, 100))
        self._handle(kind, self._check_handed_out(task), task, request)

    def _check_handed_out(self, task):
        run, started_id = self._ledger.runs[task["workflowExecution"]["runId"]], task["startedEventId"]
        require((run.run_id, started_id) not in self._handed_out, "a task went to two pollers")
        require(started_id in run.started.values(), "a task was handed out without a claim")
        self._handed_out.add((run.run_id, started_id))
        return run

    def _handle(self, kind, run, task, request):
        scheduled_id = run.attributes(task["startedEventId"])["scheduledEventId"]
        if kind == "Decision":
            self._decide(run, scheduled_id, task, request)
        else:
            self._work(run, scheduled_id, task["taskToken"])

    def _decide(self, run, scheduled_id, task, request):
        page, events = task, list(task["events"])
        while "nextPageToken" in page:
            page = self._api.insist("PollForDecisionTask", **request, nextPageToken=page["nextPageToken"]).body
            if page is None:
                return require(run.closed_at, "an open run's page was refused")
            events += page["events"]
        require(len(events) == task["startedEventId"], "a decision task's history has a wrong length")
        _require_true(run, events)
        self._kernel.sleep(self._kernel.span(0.001, 0.1 if self._kernel.chance(0.9) else 20))
        members = {"taskToken": task["taskToken"], **self._decider.respond(events)}
        return self._respond(run, scheduled_id, "RespondDecisionTaskCompleted", "executionContext", members)

    def _work(self, run, scheduled_id, token):
        kernel = self._kernel
        period = run.attributes(scheduled_id)["heartbeatTimeout"]
        self._working[run.run_id, scheduled_id] = token
        while period != "NONE" and kernel.chance(0.7):
            # At the last moment, or just after it.
            kernel.sleep(int(period) * SECOND + self._random.choice((-1, 1)) * kernel.span(0.001, 4))
            kernel.spawn(self._heartbeat, run, scheduled_id, token)
            if scheduled_id in run.ended or run.closed_at:
                break
        kernel.sleep(kernel.span(0.001, 1) if kernel.chance(0.5) else kernel.span(8, 60))
        del self._working[run.run_id, scheduled_id]
        outcome, member = self._random.choice((("Completed", "result"), ("Failed", "details"), ("Canceled", "details")))
        self._respond(run, scheduled_id, f"RespondActivityTask{outcome}", member, {"taskToken": token})

    def _heartbeat(self, run, scheduled_id, token):
        began = self._kernel.now
        if self._api("RecordActivityTaskHeartbeat", taskToken=token).body:
            self._ledger.heard(run, scheduled_id, began)

    def _respond(self, run, scheduled_id, operation, member, members):
        """Sometimes twice at once, as a client does that has timed out and tries again."""

        def respond():
            while True:
                mark = self._api.mark()
                answer = self._api(operation, mark, **members, **{member: mark})
                if answer.fault or answer.body is not None:
                    return require(scheduled_id in run.ended or run.closed_at, "an open task was refused", answer)

        if self._kernel.chance(0.1):
            self._kernel.spawn(respond, after=self._kernel.span(0.001, 1))
        respond()

    def administer(self):
        name, tag = self._random.choice("xyz"), self._api.mark().strip('"')
        verb = self._random.choice(
            ("Register", "Register", "Deprecate", "Deprecate", "Undeprecate", "Delete", "Delete", "Tag")
        )
        if verb.lower().endswith("deprecate") and name == "z":  # a domain's status is stored otherwise than a type's
            self._api("RegisterDomain", name="spare", workflowExecutionRetentionPeriodInDays="1")
            self._api(f"{verb}Domain", name="spare")
        if verb == "Register":
            self._api("RegisterActivityType", **DOMAIN, name=name, version="1")
        elif verb != "Tag":
            self._api(f"{verb}ActivityType", **DOMAIN, activityType={"name": name, "version": "1"})
        elif self._api("TagResource", resourceArn=ARN, tags=[{"key": tag}]).body is not None:
            self.tags.append(tag)


def _require_true(run, events):
    for event_id, (shown, (event_type, attributes, _)) in enumerate(zip(events, run.events, strict=False), 1):
        member = f"{event_type[0].lower()}{event_type[1:]}EventAttributes"
        require(shown["eventId"] == event_id and shown.get(member) == attributes, "a history was misread", shown)
    require(len(events) <= len(run.events), "a history showed an event that was never stored")
