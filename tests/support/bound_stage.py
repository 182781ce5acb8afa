"""A rig whose task list can be bound."""

import json
from contextlib import contextmanager
from functools import partial

from chalicelib.authority import Authority, Principal
from chalicelib.platform import Invocation, RoleRefused
from chalicelib.protocol.faults import ServiceUnavailable
from chalicelib.store.leases import Leases
from chalicelib.store.table import Table
from tests.support.driver import ROLE
from tests.support.rig import DOMAIN, KIND, LIST, Rig, decision

FINISH = {
    "operation": "RespondDecisionTaskCompleted",
    "request": {"decisions": [decision("CompleteWorkflowExecution")]},
}
DONE = {"operation": "RespondActivityTaskCompleted", "request": {"result": "done"}}


class Stage(Rig):
    """Is also the bound function, and an IAM that allows everything."""

    def __init__(self, table, **ports):
        super().__init__(table, "table")
        self._ports = ports
        self.events, self.role_is_refused, self.iam_is_down = [], False, False
        self.answer = lambda event: Invocation(json.dumps(FINISH if "decisionTask" in event else DONE))
        self.api = self.function(**ports)
        self.background = self.runner()

    def runner(self):
        """One of two."""
        authority = Authority(iam=self, keyring=None, listed=(), audience=None, wall_time=None)
        leases = Leases(Table(self.dynamodb, "table"), self, self.random.randbytes, "activities", 900)
        return self.function(authority, activity_slot=partial(leases.holding_one_of, 1), **self._ports)

    def bind(self, **members):
        self.api("BindTaskList", **DOMAIN, taskList=LIST, functionName="f", lambdaRole=ROLE, **members)

    def unbind(self):
        self.api("UnbindTaskList", **DOMAIN, taskList=LIST)

    def problem(self):
        _, of_decisions = self.api("ListTaskListBindings", **DOMAIN)["bindings"]
        return of_decisions["latestProblem"]["message"]

    def dispatch(self):
        records, self.stream = self.stream, []
        assert self.background.service.follow_stream(records) == {"batchItemFailures": []}

    def with_activities(self, *priorities, **attributes):
        execution = self.api.start()
        self.settle()
        schedule = partial(decision, "ScheduleActivityTask", activityType=KIND, **attributes)
        self.api.decide(*(schedule(activityId=priority, taskPriority=priority) for priority in priorities))
        self.settle()
        return execution

    def last(self, execution, kind):
        (event,) = (event for event in self.api.history(execution) if event["eventType"] == kind)
        return event[f"{kind[0].lower()}{kind[1:]}EventAttributes"]

    def has_completed(self, execution):
        return self.api.event_types(execution)[-1] == "WorkflowExecutionCompleted"

    @contextmanager
    def acting_as(self, role_arn):
        if self.role_is_refused:
            raise RoleRefused("not trusted")
        yield self._invoke

    def _invoke(self, name, payload, seconds):
        self.events.append(json.loads(payload))
        return self.answer(self.events[-1])

    def principal(self, kind, name):
        return Principal(ROLE, "AROA", ())

    def decision(self, *question):
        if self.iam_is_down:
            raise ServiceUnavailable("IAM could not answer")
        return "allowed"
