"""The headline workflow: three no-op activities in sequence, each with a 100-byte input and result."""

import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any

from swflet.swf.events import decision
from swflet.swf.shapes import Json

Call = Callable[[str, Json], Json]  # an operation's name and its request, to its response

STEPS = 3
PAYLOAD = "x" * 100
DOMAIN = "benchmark"
TASK_LIST = {"name": "benchmark"}
WORKFLOW_TYPE = {"name": "three-steps", "version": "1"}
ACTIVITY_TYPE = {"name": "no-op", "version": "1"}
WORKFLOW_SETTINGS: Json = {
    "taskList": TASK_LIST,
    "executionStartToCloseTimeout": "3600",
    "taskStartToCloseTimeout": "60",
    "childPolicy": "TERMINATE",
}
ACTIVITY_SETTINGS: Json = {
    "taskList": TASK_LIST,
    "scheduleToStartTimeout": "60",
    "startToCloseTimeout": "60",
    "scheduleToCloseTimeout": "120",
    "heartbeatTimeout": "NONE",
}
POLL = {"domain": DOMAIN, "taskList": TASK_LIST}
MAX_POLLERS = 8
_TIMEOUT_SECONDS = 60


class WorkloadFailed(Exception):
    """A server or client failed, so its figures mean nothing."""


@dataclass(frozen=True, slots=True)
class Finished:
    """A completed workflow, and how long it took."""

    execution: Json
    seconds: float


def register(call: Call) -> None:
    workflow_defaults = {f"default{name[0].upper()}{name[1:]}": value for name, value in WORKFLOW_SETTINGS.items()}
    activity_defaults = {
        f"defaultTask{name[0].upper()}{name[1:]}": value
        for name, value in ACTIVITY_SETTINGS.items()
        if name != "taskList"
    }
    call("RegisterDomain", {"name": DOMAIN, "workflowExecutionRetentionPeriodInDays": "1"})
    call("RegisterWorkflowType", {"domain": DOMAIN} | WORKFLOW_TYPE | workflow_defaults)
    call("RegisterActivityType", {"domain": DOMAIN, "defaultTaskList": TASK_LIST} | ACTIVITY_TYPE | activity_defaults)


def check_completed(call: Call, workflows: list[Finished]) -> None:
    for workflow in workflows:
        info = call("DescribeWorkflowExecution", {"domain": DOMAIN, "execution": workflow.execution})["executionInfo"]
        if info.get("closeStatus") != "COMPLETED":
            raise WorkloadFailed(f"The server does not show {workflow.execution} as completed: {info}")


def start_request(workflow_id: str) -> Json:
    return {"domain": DOMAIN, "workflowId": workflow_id, "workflowType": WORKFLOW_TYPE, "input": PAYLOAD}


def decide(task: Json) -> tuple[Json, bool]:
    """Returns the answer to a decision task, and whether it completes the workflow."""
    done = sum(event["eventType"] == "ActivityTaskCompleted" for event in task["events"])
    if done < STEPS:
        activity = {"activityId": str(done), "activityType": ACTIVITY_TYPE, "input": PAYLOAD}
        chosen = decision("ScheduleActivityTask", activity)
    else:
        chosen = decision("CompleteWorkflowExecution", {"result": PAYLOAD})
    return {"taskToken": task["taskToken"], "decisions": [chosen]}, done == STEPS


def work(task: Json) -> Json:
    """Returns the answer to an activity task."""
    return {"taskToken": task["taskToken"], "result": task["input"]}


class Workload:
    """Starters, deciders and workers as threads of one process, which meet only through the server."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._completions: dict[str, Future[float]] = {}

    def run(self, count: int, in_flight: int) -> list[Finished]:
        """Runs `count` workflows, `in_flight` at a time."""
        # Exactly as many polls as there will be tasks, so that none is left parked to disturb the next measurement.
        pollers = min(in_flight, MAX_POLLERS)
        deciders, workers, starters = pools = [ThreadPoolExecutor(size) for size in (pollers, pollers, in_flight)]
        try:
            workflows = [starters.submit(self._start_and_wait) for _ in range(count)]
            jobs: list[Future[Any]] = [*workflows]
            jobs += [deciders.submit(self._repeat, self._decide, STEPS + 1) for _ in range(count)]
            jobs += [workers.submit(self._repeat, self._work, STEPS) for _ in range(count)]
            for job in as_completed(jobs):
                job.result()
            return [workflow.result() for workflow in workflows]
        finally:
            for pool in pools:
                pool.shutdown(wait=False, cancel_futures=True)

    @staticmethod
    def _repeat(step: Callable[[], None], times: int) -> None:
        for _ in range(times):
            step()

    def _start_and_wait(self) -> Finished:
        workflow_id = uuid.uuid4().hex
        completion = self._completions[workflow_id] = Future()
        started_at = time.perf_counter()
        run_id = self._call("StartWorkflowExecution", start_request(workflow_id))["runId"]
        return Finished({"workflowId": workflow_id, "runId": run_id}, completion.result(_TIMEOUT_SECONDS) - started_at)

    def _decide(self) -> None:
        task = self._poll("PollForDecisionTask")
        answer, completes = decide(task)
        self._call("RespondDecisionTaskCompleted", answer)
        if completes:
            self._completions.pop(task["workflowExecution"]["workflowId"]).set_result(time.perf_counter())

    def _work(self) -> None:
        self._call("RespondActivityTaskCompleted", work(self._poll("PollForActivityTask")))

    def _poll(self, operation: str) -> Json:
        """Polls until there is a task, since moto's server gives up on a poll after a second."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            if (task := self._call(operation, POLL)).get("taskToken"):
                return task
        raise WorkloadFailed(f"{operation} came back empty although a task was due.")
