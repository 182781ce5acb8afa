"""Runs one workflow through an endpoint as any client would, and says which part is at fault if it cannot."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

import swflet
from chalicelib.protocol.validation import decision_member
from infra import DeploymentError
from infra.account.stage import Stage, error_code

DOMAIN = "swflet-check"
PATIENCE_SECONDS = 300  # documented: a new stream mapping may take several minutes to start reading
_TYPE = {"name": "check", "version": "1"}
_EXPECTED = ["ActivityTaskCompleted", "TimerFired", "WorkflowExecutionCompleted"]
_RETRIES = Config(retries={"mode": "standard", "total_max_attempts": 5})
_CONNECT_ATTEMPTS, _CONNECT_PAUSE_SECONDS = 6, 5
_REFUSALS = ("AccessDeniedException", "UnrecognizedClientException", "InvalidSignatureException")
_THROTTLED = ("ThrottlingException", "TooManyRequestsException", "429")  # the service's, and API Gateway's


def explain(error: Exception, stage: Stage) -> str:
    """The error, and what to do about it."""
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
        return text  # the exchange words its own advice
    elif code or " answered " in text:
        advice = f"The log group {stage.log_group('api')} has the cause, unless Lambda's concurrency ran out."
    else:
        advice = "The endpoint could not be reached. Check this machine's network and proxy."
    return f"{text}\n{advice}"


class SmokeTest:
    def __init__(
        self, stage: Stage, endpoint: str, show: Callable[[str], None], patience: float = PATIENCE_SECONDS
    ) -> None:
        self._stage, self._endpoint, self._show, self._patience = stage, endpoint, show, patience
        # Also the task list, so that no leftover of an interrupted check is taken for this one's.
        self._id = f"check-{uuid.uuid4().hex}"

    def run(self) -> None:
        try:
            swf = self._connect()
            _register(swf)
            self._run_workflow(swf)
        except (swflet.AccessError, BotoCoreError, ClientError) as error:
            raise DeploymentError(explain(error, self._stage)) from error

    def _connect(self) -> Any:
        """A new host name or role can take some seconds to be known everywhere."""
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
        run_id = swf.start_workflow_execution(
            domain=DOMAIN,
            workflowId=self._id,
            workflowType=_TYPE,
            taskList={"name": self._id},
            executionStartToCloseTimeout="1800",  # so that one which is abandoned closes by itself
            taskStartToCloseTimeout="60",
            childPolicy="TERMINATE",
        )["runId"]
        self._take_turns(swf)
        history = swf.get_workflow_execution_history(domain=DOMAIN, execution={"workflowId": self._id, "runId": run_id})
        events = [event["eventType"] for event in history["events"]]
        if [event for event in events if event in _EXPECTED] != _EXPECTED:
            raise DeploymentError(f"The workflow took an unexpected course: {', '.join(events)}.")

    def _take_turns(self, swf: Any) -> None:
        stage = self._stage
        no_stream = (
            "The scheduler is not reading the table's stream yet, or is failing. A new stream can take several minutes "
            f"to start. Otherwise see {stage.command('doctor')} and the log group {stage.log_group('scheduler')}."
        )
        no_timer = (
            f"Timers are not firing. See {stage.command('doctor')} and the log group {stage.log_group('timers')}."
        )

        def decide(awaited: str, advice: str, decision: str, **attributes: object) -> None:
            token = self._poll(swf.poll_for_decision_task, awaited, advice)
            member = decision_member(decision)
            decisions = [{"decisionType": decision, member: attributes}]
            swf.respond_decision_task_completed(taskToken=token, decisions=decisions)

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
        self._show(f"Waiting for {awaited}")
        end = time.monotonic() + self._patience
        while True:
            try:
                if token := poll(domain=DOMAIN, taskList={"name": self._id}).get("taskToken"):
                    return str(token)
            except ClientError as error:
                # Users' pollers may hold every parking slot. A poll still looks once.
                if error_code(error) not in _THROTTLED:
                    raise
            if time.monotonic() >= end:
                raise DeploymentError(f"There was no sign of {awaited} in {self._patience:g} seconds.\n{advice}")
            self._stage.sleep(1)


def _register(swf: Any) -> None:
    """Domains are never deleted, so every check uses the same one, and revives it if it was deprecated."""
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
