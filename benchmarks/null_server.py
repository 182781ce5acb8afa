"""The yardstick: the least a server can do for the benchmark's workflow, on the emulator's HTTP stack.

It stores nothing durable, validates nothing and keeps no deadlines, but its polls really wait and its histories have
the events and attributes that SWF sends, so the client does the same work as against the real thing.
"""

import asyncio
import socket
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import click
import msgspec
import uvicorn

from benchmarks.workload import ACTIVITY_SETTINGS, WORKFLOW_SETTINGS
from swflet.swf.shapes import Json

_encode = msgspec.json.Encoder().encode


@dataclass(slots=True)
class Execution:
    """One run and its history."""

    ids: Json
    workflow_type: Json
    events: list[bytes] = field(default_factory=list)  # encoded once, however often they are sent
    previous_started_id: int = 0

    def record(self, event_type: str, attributes: Json) -> int:
        event_id = len(self.events) + 1
        name = f"{event_type[0].lower()}{event_type[1:]}EventAttributes"
        event = {
            "eventId": event_id,
            "eventTimestamp": round(time.time(), 3),
            "eventType": event_type,
            name: attributes,
        }
        self.events.append(_encode(event))
        return event_id

    def last_task_ids(self) -> Json:
        # The workflow is sequential, so the task in progress is always the last two events.
        return {"scheduledEventId": len(self.events) - 1, "startedEventId": len(self.events)}


class NullSwf:
    """An ASGI application that answers just the workload's calls."""

    def __init__(self) -> None:
        self._open: dict[str, Execution] = {}
        self._decision_tasks: asyncio.Queue[Execution] = asyncio.Queue()
        self._activity_tasks: asyncio.Queue[tuple[Execution, Json]] = asyncio.Queue()
        self._operations: dict[bytes, Callable[[Json], Awaitable[Json | None]]] = {
            b"RegisterDomain": self._register,
            b"RegisterWorkflowType": self._register,
            b"RegisterActivityType": self._register,
            b"StartWorkflowExecution": self._start,
            b"PollForDecisionTask": self._poll_for_decision,
            b"RespondDecisionTaskCompleted": self._complete_decision,
            b"PollForActivityTask": self._poll_for_activity,
            b"RespondActivityTaskCompleted": self._complete_activity,
            b"DescribeWorkflowExecution": self._describe,
        }

    async def __call__(
        self, scope: Json, receive: Callable[[], Awaitable[Json]], send: Callable[[Json], Awaitable[None]]
    ) -> None:
        message = await receive()
        request = message["body"]
        while message.get("more_body"):
            message = await receive()
            request += message["body"]
        operation = dict(scope["headers"])[b"x-amz-target"].rpartition(b".")[2]
        result = await self._operations[operation](msgspec.json.decode(request))
        body = b"" if result is None else _encode(result)
        headers = [(b"content-type", b"application/x-amz-json-1.0"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _register(self, request: Json) -> None:
        return None

    async def _start(self, request: Json) -> Json:
        run_id = uuid.uuid4().hex
        execution = Execution({"workflowId": request["workflowId"], "runId": run_id}, request["workflowType"])
        self._open[run_id] = execution
        started = {"workflowType": execution.workflow_type, "input": request["input"], "parentInitiatedEventId": 0}
        execution.record("WorkflowExecutionStarted", WORKFLOW_SETTINGS | started)
        self._schedule_decision(execution)
        return {"runId": run_id}

    async def _poll_for_decision(self, request: Json) -> Json:
        execution = await self._decision_tasks.get()
        started_id = execution.record("DecisionTaskStarted", {"scheduledEventId": len(execution.events)})
        return {
            "taskToken": execution.ids["runId"],
            "startedEventId": started_id,
            "previousStartedEventId": execution.previous_started_id,
            "workflowExecution": execution.ids,
            "workflowType": execution.workflow_type,
            "events": msgspec.Raw(b"[%b]" % b",".join(execution.events)),
        }

    async def _complete_decision(self, request: Json) -> None:
        execution = self._open[request["taskToken"]]
        execution.previous_started_id = len(execution.events)
        completed_id = execution.record("DecisionTaskCompleted", execution.last_task_ids())
        if activity := request["decisions"][0].get("scheduleActivityTaskDecisionAttributes"):
            cause = {"decisionTaskCompletedEventId": completed_id}
            execution.record("ActivityTaskScheduled", ACTIVITY_SETTINGS | activity | cause)
            self._activity_tasks.put_nowait((execution, activity))
        else:
            del self._open[request["taskToken"]]

    async def _poll_for_activity(self, request: Json) -> Json:
        execution, activity = await self._activity_tasks.get()
        started_id = execution.record("ActivityTaskStarted", {"scheduledEventId": len(execution.events)})
        task = {"taskToken": execution.ids["runId"], "startedEventId": started_id, "workflowExecution": execution.ids}
        return activity | task

    async def _complete_activity(self, request: Json) -> None:
        execution = self._open[request["taskToken"]]
        execution.record("ActivityTaskCompleted", execution.last_task_ids() | {"result": request["result"]})
        self._schedule_decision(execution)

    async def _describe(self, request: Json) -> Json:
        if request["execution"]["runId"] in self._open:
            return {"executionInfo": {"executionStatus": "OPEN"}}
        return {"executionInfo": {"executionStatus": "CLOSED", "closeStatus": "COMPLETED"}}

    def _schedule_decision(self, execution: Execution) -> None:
        timeout = WORKFLOW_SETTINGS["taskStartToCloseTimeout"]
        execution.record(
            "DecisionTaskScheduled", {"taskList": WORKFLOW_SETTINGS["taskList"], "startToCloseTimeout": timeout}
        )
        self._decision_tasks.put_nowait(execution)


@click.command(help=__doc__)
@click.option("--port", type=int, required=True)
def main(port: int) -> None:
    app: Any = NullSwf()
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http="httptools",
        loop="uvloop",
        lifespan="off",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=3600,
    )
    with socket.create_server(("127.0.0.1", port)) as listener:
        uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    main()
