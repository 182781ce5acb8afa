"""Runs one workflow through an endpoint as any client would, and says which part is at fault if it cannot."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

import swflet
from infra.account.stage import Stage, error_code
from infra.errors import DeploymentError
from swflet.swf.events import decision
from swflet.swf.shapes import DecisionType

DOMAIN = "swflet-check"
TASK_WAIT_SECONDS = 300  # documented: a new stream mapping may take several minutes to start reading
_TYPE = {"name": "check", "version": "1"}
_EXPECTED_EVENTS = ["ActivityTaskCompleted", "TimerFired", "WorkflowExecutionCompleted"]
_RETRIES = Config(retries={"mode": "standard", "total_max_attempts": 5})
_CONNECT_ATTEMPTS, _CONNECT_PAUSE_SECONDS = 6, 5
_REFUSALS = ("AccessDeniedException", "UnrecognizedClientException", "InvalidSignatureException")
_THROTTLED = ("ThrottlingException", "TooManyRequestsException", "429")  # the service's, and API Gateway's


def explain(error: Exception, stage: Stage) -> str:
    """Returns the error's message, followed by what to do about it."""
    code, text = error_code(error) if isinstance(error, ClientError) else "", str(error)
    if "Signature expired" in text or "Signature not yet current" in text:
        advice = "This machine's clock is more than 5 minutes off. Set it."
    elif code == "MissingAuthenticationTokenException":
        advice = "The Authorization header did not reach the function. Rule out a proxy, then report it as a bug."
    elif code in ("InvalidSignatureException", "IncompleteSignatureException", "UnrecognizedClientException"):
        advice = "The request was altered on its way to the function. Rule out a proxy, then report it as a bug."
    elif code == "AccessDeniedException":
        advice = f"Your IAM policies must allow it: `swflet policy --role admin --domain {DOMAIN}` prints one."
    elif code == "LimitExceededFault":
        advice = f"The check needs the domain {DOMAIN}, two types and a run. Raise the --max-* limit that was reached."
    elif code in _THROTTLED:
        advice = "The stage is at its request rate. Raise --requests-per-second, or try when it is quieter."
    elif any(refusal in text for refusal in _REFUSALS):
        return text  # an error from the exchange of keys already holds advice
    elif code or " answered " in text:
        advice = f"The log group {stage.log_group('api')} has the cause, unless Lambda's concurrency ran out."
    else:
        advice = "The endpoint could not be reached. Check this machine's network and proxy."
    return f"{text}\n{advice}"


class SmokeTest:
    """A workflow with an activity and a timer. `show` reports progress, and each task gets `wait_seconds` to arrive."""

    def __init__(
        self, stage: Stage, endpoint: str, show: Callable[[str], None], wait_seconds: float = TASK_WAIT_SECONDS
    ) -> None:
        self._stage, self._endpoint, self._show, self._wait_seconds = stage, endpoint, show, wait_seconds
        # The workflow id. It also names the task list, so that tasks left by an interrupted test are never received.
        self._id = f"check-{uuid.uuid4().hex}"

    def run(self) -> None:
        """Runs the workflow to its end, or raises a DeploymentError that says which part failed."""
        try:
            swf = self._connect()
            _register(swf)
            self._run_workflow(swf)
        except (swflet.AccessError, BotoCoreError, ClientError) as error:
            raise DeploymentError(explain(error, self._stage)) from error

    def _connect(self) -> Any:
        """Returns an SWF client. It retries, since a new host name or role takes some seconds to take effect."""
        self._show("Proving your identity")
        for _ in range(_CONNECT_ATTEMPTS - 1):
            try:
                return swflet.connect(self._endpoint, self._stage.session, _RETRIES)
            except swflet.AccessError as error:
                if any(refusal in str(error) for refusal in _REFUSALS):
                    raise
            self._stage.sleep(_CONNECT_PAUSE_SECONDS)
        return swflet.connect(self._endpoint, self._stage.session, _RETRIES)

    def _run_workflow(self, swf: Any) -> None:
        """Starts the workflow, serves its tasks and checks its history."""
        run_id = swf.start_workflow_execution(
            domain=DOMAIN,
            workflowId=self._id,
            workflowType=_TYPE,
            taskList={"name": self._id},
            executionStartToCloseTimeout="1800",  # so that one which is abandoned closes by itself
            taskStartToCloseTimeout="60",
            childPolicy="TERMINATE",
        )["runId"]
        self._serve_tasks(swf)
        history = swf.get_workflow_execution_history(domain=DOMAIN, execution={"workflowId": self._id, "runId": run_id})
        events = [event["eventType"] for event in history["events"]]
        if [event for event in events if event in _EXPECTED_EVENTS] != _EXPECTED_EVENTS:
            raise DeploymentError(f"The workflow took an unexpected course: {', '.join(events)}.")

    def _serve_tasks(self, swf: Any) -> None:
        """Acts as the workflow's decider and worker, one task after another."""
        stage = self._stage
        no_stream = (
            "The scheduler is not reading the table's stream yet, or is failing. A new stream can take several minutes "
            f"to start. Otherwise see {stage.command('doctor')} and the log group {stage.log_group('scheduler')}."
        )
        no_timer = (
            f"Timers are not firing. See {stage.command('doctor')} and the log group {stage.log_group('timers')}."
        )

        def decide(awaited: str, advice: str, kind: DecisionType, **attributes: object) -> None:
            token = self._poll(swf.poll_for_decision_task, awaited, advice)
            swf.respond_decision_task_completed(taskToken=token, decisions=[decision(kind, attributes)])

        decide(
            "the first decision task",
            no_stream,
            "ScheduleActivityTask",
            activityType=_TYPE,
            activityId="activity",
            taskList={"name": self._id},
            **dict.fromkeys(
                ("scheduleToStartTimeout", "scheduleToCloseTimeout", "startToCloseTimeout", "heartbeatTimeout"), "NONE"
            ),
        )
        denied = f"Your policies may not allow the decision swf:ScheduleActivityTask. If they do: {no_stream}"
        swf.respond_activity_task_completed(taskToken=self._poll(swf.poll_for_activity_task, "the activity", denied))
        decide("the activity's result", no_stream, "StartTimer", timerId="timer", startToFireTimeout="1")
        decide("the timer", no_timer, "CompleteWorkflowExecution")

    def _poll(self, poll: Callable[..., Any], awaited: str, advice: str) -> str:
        """Polls until a task arrives, and returns its token. Raises with `advice` if none comes in time."""
        self._show(f"Waiting for {awaited}")
        end = time.monotonic() + self._wait_seconds
        while True:
            try:
                if token := poll(domain=DOMAIN, taskList={"name": self._id}).get("taskToken"):
                    return str(token)
            except ClientError as error:
                # Users' pollers may hold every parking slot. Even a throttled poll checks for a task first.
                if error_code(error) not in _THROTTLED:
                    raise
            if time.monotonic() >= end:
                raise DeploymentError(f"There was no sign of {awaited} in {self._wait_seconds:g} seconds.\n{advice}")
            self._stage.sleep(1)


def _register(swf: Any) -> None:
    """Registers the test's domain and types, or undeprecates them. All tests share the one domain."""
    faults = swf.exceptions
    try:
        swf.register_domain(name=DOMAIN, workflowExecutionRetentionPeriodInDays="1")
    except faults.DomainAlreadyExistsFault:
        with suppress(faults.DomainAlreadyExistsFault):
            swf.undeprecate_domain(name=DOMAIN)
    for kind in ("workflow", "activity"):
        try:
            getattr(swf, f"register_{kind}_type")(domain=DOMAIN, **_TYPE)
        except faults.TypeAlreadyExistsFault:
            with suppress(faults.TypeAlreadyExistsFault):
                getattr(swf, f"undeprecate_{kind}_type")(domain=DOMAIN, **{f"{kind}Type": _TYPE})
