"""The headline workflow's starter, decider and worker, as pollers or as a bound function. They take no time."""

from collections.abc import Callable
from itertools import count

import msgspec
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest

from benchmarks import workload
from benchmarks.aws.services import HOST, REGION, ROLE, issued_keys
from benchmarks.aws.stage import Setup, Stage
from benchmarks.workload import Finished, WorkloadFailed
from chalicelib.engine.run import SECOND, Domain
from chalicelib.protocol import extension
from chalicelib.protocol.wire import TARGET_PREFIXES
from chalicelib.store.keys import log_key
from swflet.swf.shapes import Json

_STEP, _TIMEOUT = SECOND // 100, 120 * SECOND


class Throttled(WorkloadFailed):
    """The stage refused a call as too many."""


class Clients:
    """Runs workflows on a new simulated stage.

    A workflow's latency runs from the sending of its start until its closing event is stored.
    """

    def __init__(self, setup: Setup, pollers: int = 1) -> None:
        self.stage = Stage(setup, self._serve_bound_task, self._note_append)
        self.finished: list[Finished] = []
        self.timeline = self.stage.timeline
        self._keys = issued_keys()
        self._numbers = count()
        self._started_at: dict[str, int] = {}
        self._closing: dict[str, Json] = {}
        self._polling = True
        self.do(self._set_up, setup.bound)
        for kind in () if setup.bound else ("Decision", "Activity") * pollers:
            self.timeline.spawn(self._poll, kind)

    def do(self, action: Callable[..., object], *arguments: object) -> None:
        """Runs an action in simulated time, until it returns."""
        done: list[object] = []
        self.timeline.spawn(lambda: done.append(action(*arguments)))
        self._run_until(lambda: bool(done))

    def start(self) -> None:
        workflow_id = f"{next(self._numbers):032x}"
        self._started_at[workflow_id] = self.timeline.now
        self._call("StartWorkflowExecution", workload.start_request(workflow_id))

    def wait_for_all(self) -> None:
        self._run_until(lambda: not self._started_at)

    def stop_polling(self) -> None:
        self._polling = False

    def check_all_completed(self) -> None:
        self.do(workload.check_completed, self._call, self.finished)

    def _run_until(self, is_done: Callable[[], bool]) -> None:
        for _ in range(_TIMEOUT // _STEP):
            self.timeline.run(_STEP)
            if is_done():
                return
        raise WorkloadFailed("The simulated stage made no progress.")

    def _set_up(self, bound: bool) -> None:
        workload.register(self._call)
        if bound:
            self._call("BindTaskList", workload.POLL | {"functionName": "work", "lambdaRole": ROLE})

    def _poll(self, kind: str) -> None:
        while self._polling:
            try:
                task = self._call(f"PollFor{kind}Task", workload.POLL)
            except Throttled:
                self.timeline.sleep(SECOND)
                continue
            if "taskToken" in task:
                self._call(*self._answer(task))

    def _serve_bound_task(self, event: Json) -> Json:
        operation, request = self._answer(event.get("decisionTask") or event["activityTask"])
        return {"operation": operation, "request": request}

    def _answer(self, task: Json) -> tuple[str, Json]:
        if "events" not in task:
            return "RespondActivityTaskCompleted", workload.work(task)
        request, closes = workload.decide(task)
        if closes:
            execution = task["workflowExecution"]
            self._closing[log_key(Domain(REGION, workload.DOMAIN), execution["workflowId"])] = execution
        return "RespondDecisionTaskCompleted", request

    def _note_append(self, key: str) -> None:
        if execution := self._closing.pop(key, None):
            took = self.timeline.now - self._started_at.pop(execution["workflowId"])
            self.finished.append(Finished(execution, took / SECOND))

    def _call(self, operation: str, members: Json) -> Json:
        target = (extension.TARGET_PREFIX if operation in extension.OPERATIONS else TARGET_PREFIXES[0]) + operation
        body = msgspec.json.encode(members)
        request = AWSRequest("POST", f"https://{HOST}/", {"host": HOST, "x-amz-target": target}, body)
        SigV4Auth(self._keys, "swf", REGION).add_auth(request)
        reply = self.stage.call(
            {
                "rawPath": "/",
                "rawQueryString": "",
                "headers": {name.lower(): value for name, value in request.headers.items()},
                "requestContext": {"requestId": "1", "http": {"method": "POST", "sourceIp": "127.0.0.1"}},
                "body": body.decode(),
                "isBase64Encoded": False,
            }
        )
        if reply["statusCode"] != 200:
            raise (Throttled if "Throttling" in reply["body"] else WorkloadFailed)(f"{operation}: {reply['body']}")
        return msgspec.json.decode(reply["body"] or "{}", type=Json)
