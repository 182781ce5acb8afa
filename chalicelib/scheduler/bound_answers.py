"""Records what a bound function answered, through the API's own validation, IAM checks and handlers."""

import zlib

import msgspec

from chalicelib.engine.run import SECOND, TaskKind
from chalicelib.operations import HANDLERS
from chalicelib.platform import AnswerJob, DelayedJob, Invocation, ListJob, Platform
from chalicelib.protocol import Json
from chalicelib.protocol.faults import TRANSIENT, Fault, InternalFailure, UnknownResourceFault, ValidationException
from chalicelib.protocol.validation import validate
from chalicelib.protocol.wire import check_size, encode
from chalicelib.scheduler.bound_calls import BoundCalls
from chalicelib.scheduler.runner import failure, retry_through_outage

MAX_INVOCATION_SECONDS = 840  # of the runner's 900, so that there is time to record the answer
_TIMED_OUT = Invocation(f"The function did not answer within {MAX_INVOCATION_SECONDS} seconds.", "FunctionTimedOut")
_OUTAGE_DELAY = 5 * SECOND
_OPERATIONS = {
    TaskKind.DECISION: ("RespondDecisionTaskCompleted",),
    TaskKind.ACTIVITY: ("RespondActivityTaskCompleted", "RespondActivityTaskFailed", "RespondActivityTaskCanceled"),
}


class _Answer(msgspec.Struct, forbid_unknown_fields=True):
    operation: str
    request: Json = {}


class BoundAnswers:
    """Turns bound functions' answers into Respond calls."""

    def __init__(self, platform: Platform, calls: BoundCalls) -> None:
        self._platform, self._calls = platform, calls

    def accept(self, job: ListJob, role_arn: str, task_token: str, invocation: Invocation | None) -> None:
        """Records a function's answer or its failure. `invocation` is None if it did not answer in time."""
        payload, error = invocation or _TIMED_OUT
        answer = None
        if error is None:
            try:
                answer = _parse(payload, job.kind, task_token)
            except (Fault, ValueError, RecursionError) as invalid:
                payload, error = str(invalid), "InvalidAnswer"
        if error and job.kind is TaskKind.DECISION:  # SWF has no way to fail one
            self._calls.report(job, "failed on a decision task, which is left to time out", f"{error}: {payload}")
        elif error:
            answer = _Answer("RespondActivityTaskFailed", {"taskToken": task_token} | failure(error, payload))
        if answer:
            pending = AnswerJob(job, role_arn, answer.operation, zlib.compress(encode(answer.request), 1))
            retry_through_outage(self._platform.clock, lambda: self._record_or_delay(pending, (Exception,)))

    def retry(self, pending: AnswerJob) -> None:
        """Tries again to record a delayed answer.

        An outage delays it once more. Any other failure is the queue's to repeat, and in the end to give up.
        """
        self._record_or_delay(pending, TRANSIENT)

    def _record_or_delay(self, pending: AnswerJob, outages: tuple[type[Exception], ...]) -> None:
        """Records the answer, or queues it for later on one of these errors.

        The function will not run again, so its answer waits on the queue for as long as IAM or the table is down.
        """
        try:
            self._record(pending)
        except outages:
            self._platform.queues.send_at(self._platform.clock.now() + _OUTAGE_DELAY, DelayedJob(pending))

    def _record(self, pending: AnswerJob) -> None:
        job, request = pending.job, msgspec.json.decode(zlib.decompress(pending.request))
        try:
            HANDLERS[pending.operation](self._calls.authorized(job, pending.role_arn, pending.operation, request))
        except UnknownResourceFault:
            pass  # the task has ended otherwise, or by an earlier try of this answer
        except (*TRANSIENT, InternalFailure):
            raise
        except Fault as refusal:
            self._calls.report(job, "had its answer refused, so the task is left to time out", str(refusal))


def _parse(payload: str, kind: TaskKind, task_token: str) -> _Answer | None:
    """Returns a function's validated answer, or None if it gave none."""
    check_size(payload.encode())
    answer: _Answer | None = msgspec.json.decode(payload or "null", type=_Answer | None)
    if answer is None:
        return None
    if answer.operation not in _OPERATIONS[kind]:
        raise ValidationException(f"The operation must be one of: {', '.join(_OPERATIONS[kind])}")
    if answer.request.setdefault("taskToken", task_token) != task_token:
        raise ValidationException("An answer can only concern the task that the function was given")
    return _Answer(answer.operation, validate(answer.operation, answer.request))
