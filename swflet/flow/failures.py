"""Failures, which are part of a workflow's logic. Any other exception in workflow code is a bug, and ends nothing."""

import asyncio
import traceback
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import msgspec

BAD_INPUT, UNKNOWN_ACTIVITY = "BadInput", "UnknownActivity"  # the reasons of a worker that never called the function
_MAX_REASON, _MAX_DETAILS, _MAX_CLASSES = 256, 32_768, 20


class Failure(Exception):
    """An expected failure. Raise it to fail a workflow, or to fail an activity without a retry.

    Args:
        message: What went wrong, for people.
        reason: A short code for programs. It is the class's name by default. For an exception that came from an
            activity it is that exception's class, and for a timeout or a refusal it is SWF's word.
        retryable: Lets an activity's `Retry` apply.
        trace: The traceback from where it first happened.
    """

    noun: ClassVar[str] = ""
    classes: Sequence[str] = ()  # the original exception's class and its bases, as `module.name`

    def __init__(self, message: str = "", *, reason: str = "", retryable: bool = False, trace: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.reason = reason or type(self).__name__
        self.retryable = retryable
        self.trace = trace

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}" if self.noun and self.message else self.message or self.reason

    @classmethod
    def from_event(cls, attributes: dict[str, Any]) -> Self:
        """Returns the failure in an event's `reason` and `details`, as `describe` or any other program wrote them."""
        reason, details = attributes.get("reason", ""), attributes.get("details", "")
        try:
            known = msgspec.json.decode(details, type=_Details)
        except (ValueError, RecursionError):
            known = _Details(details)
        failure = cls(known.message, reason=reason, retryable=known.retryable, trace=known.trace)
        failure.classes = known.classes
        return failure


class ActivityFailed(Failure):
    """An activity or Lambda task failed, timed out or could not be scheduled, and no retry is left."""

    noun = "activity"


class WorkflowFailed(Failure):
    """A workflow did not complete, or could not be started or signalled. A client sets `workflow_id`."""

    noun = "workflow"
    workflow_id: str | None = None


class NotRun(Failure):
    """A worker did not call an activity's function: it lacks the activity, or cannot read the input."""


class ContinueAsNew(BaseException):
    """Unwinds a workflow that continues as new. It is no Exception, so that code does not swallow it by accident."""

    def __init__(self, attributes: dict[str, Any], text: str | None) -> None:
        self.attributes, self.text = attributes, text


class BadPayload(ValueError):
    """A value does not fit its declared type, or cannot be stored."""


class OutdatedPayload(BadPayload):
    """A stored value has a field under a name that its class no longer has."""


class QueryFailed(LookupError):
    """A workflow has no answer to a query: it does not know the name, or its function raised."""


class WorkflowBug(Exception):
    """Why a run is stuck: it cannot go on with this code, and stays open until the code is mended.

    Attributes:
        message: What went wrong.
        event_id: The history's event at which it did.
        line: The file and line in the workflow's code.
        trace: The traceback, if an exception was the cause.
    """

    def __init__(self, message: str, event_id: int, line: str, trace: str = "") -> None:
        super().__init__(f"{message} (event {event_id}, {line})")
        self.message, self.event_id, self.line, self.trace = message, event_id, line, trace


class _Details(msgspec.Struct):
    message: str
    retryable: bool = True
    trace: str = ""
    classes: list[str] = []
    setback: tuple[int, int] | msgspec.UnsetType = msgspec.UNSET


def read_setback(attributes: dict[str, Any]) -> tuple[int, int] | None:
    """Returns where a run first met its failure: an event's id, and a count of that decision's local activities."""
    try:
        return msgspec.json.decode(attributes.get("details", ""), type=_Details).setback or None
    except (ValueError, RecursionError):
        return None


def class_name(kind: type) -> str:
    """Returns the name under which an exception's class travels."""
    return storable(f"{kind.__module__}.{kind.__name__}")[-200:]


def as_failure(error: BaseException) -> BaseException | None:
    """Returns the error with which a run ends, or None if this one is a bug."""
    if isinstance(error, BaseExceptionGroup):
        failures = [as_failure(inner) for inner in error.exceptions]
        return failures[0] if all(failures) else None
    # A cancellation that nobody asked of the run came from the workflow's own code.
    return error if isinstance(error, Failure | ContinueAsNew | TimeoutError | asyncio.CancelledError) else None


def describe(error: BaseException, setback: tuple[int, int] | None = None) -> dict[str, str]:
    """Returns an error as SWF's `reason` and `details`, shortened to fit and still valid JSON."""
    failure = (
        error if isinstance(error, Failure) else Failure(text_of(error), reason=type(error).__name__, retryable=True)
    )
    message, trace = storable(failure.message), storable(failure.trace + "".join(traceback.format_exception(error)))
    classes = [class_name(kind) for kind in type(error).__mro__[:-1][:_MAX_CLASSES]]
    while True:
        known = _Details(message, failure.retryable, trace, classes, setback or msgspec.UNSET)
        if len(details := msgspec.json.encode(known).decode()) <= _MAX_DETAILS:
            break
        message, trace = (_halved(message), trace) if len(message) > len(trace) else (message, _halved(trace))
    return {"reason": storable(failure.reason)[:_MAX_REASON], "details": details}


def text_of(error: BaseException) -> str:
    """Returns an exception's text, even if its own `__str__` raises."""
    try:
        return str(error)
    except Exception:
        return "(its text cannot be shown)"


def storable(text: str) -> str:
    """Escapes lone surrogates, which an exception's text may hold and JSON cannot."""
    return text.encode(errors="backslashreplace").decode()


def _halved(text: str) -> str:
    return f"{text[: len(text) // 4]} […] {text[-len(text) // 4 :]}"
