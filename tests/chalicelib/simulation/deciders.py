"""Random decisions, of all 13 kinds. A run always has something to wait for, and closes in the end."""

from tests.support.rig import KIND, decision

STICKY = {"name": "sticky"}


def random_settings(random):
    return {
        "childPolicy": random.choice(("TERMINATE", "REQUEST_CANCEL", "ABANDON")),
        "taskStartToCloseTimeout": random.choice(("5", "100", "2000")),
        # Mostly a year, so that no timeout can finish a run that the service has stranded.
        "executionStartToCloseTimeout": random.choice(("20", "1000")) if random.random() < 0.2 else "31536000",
        "tagList": random.choice(([], [], ["tag"])),
        "lambdaRole": "role" if random.random() < 0.9 else None,
    }


class Decider:
    def __init__(self, random, mark, workflow_ids, may_start):
        self._random, self._mark, self._workflow_ids, self._may_start = random, mark, workflow_ids, may_start
        # Each seed favours its own few decisions.
        waits = (self._activity, self._timer, self._child, self._lambda, self._signal, self._request_cancel)
        self._waits = random.choices((*waits, self._activity, self._child), k=random.choice((1, 2, 6)))
        self._others = (self._marker, self._cancel_timer, self._cancel_activity)

    def respond(self, events):
        random = self._random
        decisions = [random.choice((*self._waits, *self._others))() for _ in range(random.choice((0, 0, 1, 2, 4)))]
        if random.random() < len(events) / 25:
            decisions.append(self._close())
        else:
            decisions.append(random.choice(self._waits)())
        override = {"taskList": STICKY, "taskListScheduleToStartTimeout": "2"} if random.random() < 0.1 else {}
        return {"decisions": decisions, **override}

    def _seconds(self, *choices):
        return str(self._random.choice(choices))

    def _name(self):
        return self._random.choice("abc")

    def _activity(self):
        return decision(
            "ScheduleActivityTask",
            activityId=self._name(),
            activityType=KIND,
            scheduleToStartTimeout=self._seconds("NONE", "NONE", 1),
            scheduleToCloseTimeout=self._seconds("NONE", "NONE", 30),
            startToCloseTimeout=self._seconds(5, 100, 2_000),
            heartbeatTimeout=self._seconds("NONE", 3, 10),
        )

    def _timer(self):
        return decision("StartTimer", timerId=self._name(), startToFireTimeout=self._seconds(0, 1, 5, 100, 2_000))

    def _child(self):
        if not self._may_start():
            return self._timer()
        workflow_id = self._random.choice((f"child-{self._mark()}", self._random.choice(self._workflow_ids)))
        return decision(
            "StartChildWorkflowExecution", workflowId=workflow_id, workflowType=KIND, **random_settings(self._random)
        )

    def _lambda(self):
        return decision(
            "ScheduleLambdaFunction", id=self._name(), name="f", input=self._mark(), startToCloseTimeout="10"
        )

    def _signal(self):
        return decision(
            "SignalExternalWorkflowExecution", workflowId=self._random.choice(self._workflow_ids), signalName="s"
        )

    def _request_cancel(self):
        return decision("RequestCancelExternalWorkflowExecution", workflowId=self._random.choice(self._workflow_ids))

    def _marker(self):
        return decision(
            "RecordMarker", markerName="m", details=self._random.randbytes(self._random.choice((1, 600))).hex()
        )

    def _cancel_timer(self):
        return decision("CancelTimer", timerId=self._name())

    def _cancel_activity(self):
        return decision("RequestCancelActivityTask", activityId=self._name())

    def _close(self):
        if self._random.random() < 0.3 and self._may_start():
            return decision("ContinueAsNewWorkflowExecution", **random_settings(self._random))
        return decision(f"{self._random.choice(('Complete', 'Fail', 'Cancel'))}WorkflowExecution")
