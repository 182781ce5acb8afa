"""Plays starter, decider and worker by hand, in one domain, through any boto3 SWF client."""

import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pytest
from botocore.exceptions import ClientError

from tests.support.endpoints import own_call

MINUTE, HOUR, DAY = 60, 3600, 86400
ALL_TIME = {"oldestDate": 0}

WORKFLOW = {"name": "checkout", "version": "1"}
WORKFLOW_DEFAULTS = {
    "defaultTaskList": {"name": "deciders"},
    "defaultExecutionStartToCloseTimeout": "864000",
    "defaultTaskStartToCloseTimeout": "600",
    "defaultChildPolicy": "TERMINATE",
}
ACTIVITY = {"name": "charge", "version": "1"}
ACTIVITY_DEFAULTS = {
    "defaultTaskList": {"name": "workers"},
    "defaultTaskScheduleToStartTimeout": "1000",
    "defaultTaskStartToCloseTimeout": "2000",
    "defaultTaskScheduleToCloseTimeout": "4000",
    "defaultTaskHeartbeatTimeout": "NONE",
}
ROLE = "arn:aws:iam::123456789012:role/invoker"

IDLE_DECISION_POLL = {"previousStartedEventId": 0, "startedEventId": 0}
IDLE_ACTIVITY_POLL = {"startedEventId": 0}


def body(response):
    return {key: value for key, value in response.items() if key != "ResponseMetadata"}


def without(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


def attributes_key(kind, suffix="EventAttributes"):
    return kind[0].lower() + kind[1:] + suffix


def event_ids(events):
    return [event["eventId"] for event in events]


def eventually(probe, what, patience=30):
    """Returns the first truthy answer of `probe`."""
    deadline = time.monotonic() + patience
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return answer


@contextmanager
def fault(code, message=None):
    """Asserts that the block is refused with this code and, if one is given, exactly this message."""
    with pytest.raises(ClientError) as caught:
        yield caught
    error = caught.value.response["Error"]
    assert (caught.value.response["ResponseMetadata"]["HTTPStatusCode"], error["Code"]) == (400, code), error
    if message is not None:
        assert error["Message"] == message


class Driver:
    def __init__(self, client, domain):
        self.client = client
        self.domain = domain

    @classmethod
    def in_new_domain(cls, client, retention="30", types=True):
        """Registers a domain and, unless told not to, WORKFLOW and ACTIVITY with their defaults."""
        driver = cls(client, f"test-{uuid.uuid4().hex}")
        client.register_domain(name=driver.domain, workflowExecutionRetentionPeriodInDays=retention)
        if types:
            driver.call("register_workflow_type", **WORKFLOW, **WORKFLOW_DEFAULTS)
            driver.call("register_activity_type", **ACTIVITY, **ACTIVITY_DEFAULTS)
        return driver

    @property
    def arn(self):
        return f"arn:aws:swf:{self.client.meta.region_name}:123456789012:/domain/{self.domain}"

    def call(self, operation, **request):
        """Calls an operation that takes a domain."""
        return body(getattr(self.client, operation)(domain=self.domain, **request))

    def own(self, operation, **request):
        """Calls one of swflet's own operations that takes a domain."""
        return own_call(self.client, operation, domain=self.domain, **request)

    def pages(self, operation, **request):
        pages = [self.call(operation, **request)]
        while "nextPageToken" in pages[-1]:
            pages.append(self.call(operation, **request, nextPageToken=pages[-1]["nextPageToken"]))
        return pages

    def start(self, workflow_id="order", task_list=None, **request):
        request = {"workflowType": WORKFLOW} | request | ({"taskList": {"name": task_list}} if task_list else {})
        run_id = self.call("start_workflow_execution", workflowId=workflow_id, **request)["runId"]
        return Execution(self, workflow_id, run_id, task_list or "deciders")

    def find(self, workflow_id):
        """The open run of a workflow id, for runs that the service started."""
        by_id = {"workflowId": workflow_id}
        (info,) = eventually(lambda: self.list_open(executionFilter=by_id), f"an open run of {workflow_id}")
        detail = self.call("describe_workflow_execution", execution=info["execution"])
        task_list = detail["executionConfiguration"]["taskList"]["name"]
        return Execution(self, workflow_id, info["execution"]["runId"], task_list)

    def list_open(self, **request):
        return self._list("list_open_workflow_executions", {"startTimeFilter": ALL_TIME} | request)

    def list_closed(self, **request):
        default = {} if "closeTimeFilter" in request else {"startTimeFilter": ALL_TIME}
        return self._list("list_closed_workflow_executions", default | request)

    def _list(self, operation, request):
        return [info for page in self.pages(operation, **request) for info in page["executionInfos"]]

    def poll_decision(self, task_list="deciders", **request):
        return self.call("poll_for_decision_task", taskList={"name": task_list}, **request)

    def poll_activity(self, task_list="workers", **request):
        return self.call("poll_for_activity_task", taskList={"name": task_list}, **request)

    def take_decision(self, task_list="deciders", **request):
        """Polls until there is a task."""
        return eventually(lambda: _task(self.poll_decision(task_list, **request)), f"a task on {task_list}", 10)

    def take_activity(self, task_list="workers", **request):
        """Polls until there is a task."""
        return eventually(lambda: _task(self.poll_activity(task_list, **request)), f"a task on {task_list}", 10)

    def pending_decisions(self, task_list="deciders"):
        return self.call("count_pending_decision_tasks", taskList={"name": task_list})["count"]

    def pending_activities(self, task_list="workers"):
        return self.call("count_pending_activity_tasks", taskList={"name": task_list})["count"]

    def respond(self, task, *decisions, **request):
        self.client.respond_decision_task_completed(taskToken=task["taskToken"], decisions=list(decisions), **request)

    def complete(self, task, **request):
        self.client.respond_activity_task_completed(taskToken=task["taskToken"], **request)

    def fail(self, task, **request):
        self.client.respond_activity_task_failed(taskToken=task["taskToken"], **request)

    def cancel(self, task, **request):
        self.client.respond_activity_task_canceled(taskToken=task["taskToken"], **request)

    def heartbeat(self, task, **request):
        """Returns whether cancellation has been requested."""
        return self.client.record_activity_task_heartbeat(taskToken=task["taskToken"], **request)["cancelRequested"]


def _task(answer):
    return answer if "taskToken" in answer else None


@dataclass(frozen=True)
class Execution:
    driver: Driver
    workflow_id: str
    run_id: str
    task_list: str = "deciders"

    @property
    def reference(self):
        return {"workflowId": self.workflow_id, "runId": self.run_id}

    @property
    def unknown(self):
        """What SWF says when it will not act on this run."""
        return f"Unknown execution: WorkflowExecution=[workflowId={self.workflow_id}, runId={self.run_id}]"

    def take(self, **request):
        task = self.driver.take_decision(self.task_list, **request)
        assert task["workflowExecution"] == self.reference, "executions driven by hand need task lists of their own"
        return task

    def decide(self, *decisions, **request):
        """Takes the next decision task and answers it."""
        self.driver.respond(self.take(), *decisions, **request)
        return self

    def signal(self, name="poke", **request):
        self.driver.call("signal_workflow_execution", **self.reference, signalName=name, **request)

    def request_cancel(self):
        self.driver.call("request_cancel_workflow_execution", **self.reference)

    def terminate(self, **request):
        self.driver.call("terminate_workflow_execution", **self.reference, **request)

    def preview(self, **request):
        return self.driver.own("RewindRun", execution=self.reference, dryRun=True, **request)

    def rewind(self, keep=None, **request):
        """Returns the new run. `keep` is the id of the last DecisionTaskCompleted to keep."""
        reply = self.driver.own("RewindRun", execution=self.reference, decisionTaskCompletedEventId=keep, **request)
        return replace(self, run_id=reply["runId"])

    def pause(self, **request):
        return self.driver.own("PauseRun", **self.reference, **request)["changed"]

    def unpause(self, **request):
        return self.driver.own("UnpauseRun", **self.reference, **request)["changed"]

    def describe_run(self, **request):
        return self.driver.own("DescribeRun", execution=self.reference, **request)

    def describe(self):
        return self.driver.call("describe_workflow_execution", execution=self.reference)

    def info(self):
        return self.describe()["executionInfo"]

    def status(self):
        """OPEN, or the close status."""
        info = self.info()
        return info.get("closeStatus", info["executionStatus"])

    def open_counts(self):
        """The counts that are not zero."""
        return {name: count for name, count in self.describe()["openCounts"].items() if count}

    def history(self, since=1):
        pages = self.driver.pages("get_workflow_execution_history", execution=self.reference)
        events = [event for page in pages for event in page["events"]]
        assert event_ids(events) == list(range(1, len(events) + 1))
        return events[since - 1 :]

    def events(self, since=1):
        """(type, attributes) of each event from this id on; `tests.support.events` builds the like."""
        return [(event["eventType"], event[attributes_key(event["eventType"])]) for event in self.history(since)]

    def kinds(self, since=1):
        return [event["eventType"] for event in self.history(since)]

    def wait_for(self, kind, count=1):
        eventually(lambda: self.kinds().count(kind) >= count, kind)
