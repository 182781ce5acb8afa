"""Reads SWF's replies, and turns its faults into exceptions."""

import msgspec

UNKNOWN_RESOURCE, THROTTLED = "UnknownResourceFault", "ThrottlingException"
ALREADY_STARTED = "WorkflowExecutionAlreadyStartedFault"
UNKNOWN_OPERATION = "UnknownOperationException"
DENIED = ("AccessDeniedException", "OperationNotPermittedFault")
UNREACHABLE, OUTCOME_UNKNOWN = "Unreachable", "OutcomeUnknown"  # ours, for a call that got no reply
_NOTHING_HAPPENED = (THROTTLED, UNREACHABLE, "ServiceUnavailable")


class SwfError(Exception):
    """A call to SWF failed.

    Attributes:
        code: The name of SWF's fault. It is "Unreachable" if the call was never sent, and "OutcomeUnknown" if it was
            sent and not answered.
        message: What the endpoint said.
        maybe_applied: Whether this attempt, or an earlier one, may have taken effect.
        workflow_id: The workflow that it concerns, if it comes from starting one or from waiting for its result.
    """

    workflow_id: str | None = None

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(code, message)
        self.code, self.message = code, message
        self.maybe_applied = code == OUTCOME_UNKNOWN

    def __str__(self) -> str:
        return f"{self.code}: {self.message}" if self.message else self.code

    @property
    def is_transient(self) -> bool:
        """Whether the same call may succeed later."""
        return self.code == OUTCOME_UNKNOWN or self.code in _NOTHING_HAPPENED


class Unsupported(SwfError):
    """The endpoint is Amazon SWF or an older swflet, and cannot do what was asked."""

    def __init__(self, message: str) -> None:
        super().__init__(UNKNOWN_OPERATION, message)
        self.args = (message,)


class _Fault(msgspec.Struct):
    type: str = msgspec.field(name="__type", default="")
    message: str | None = None
    capitalised_message: str | None = msgspec.field(name="Message", default=None)


def read_fault(status: int, body: bytes) -> tuple[str, str]:
    """Returns the code and the message in a reply that is no result. Without a fault's name the code is "HTTP <n>"."""
    try:
        fault = msgspec.json.decode(body, type=_Fault)
    except ValueError:
        fault = _Fault(message=f"That is not an answer from SWF: {body[:200]!r}")
    return fault.type.rpartition("#")[2] or f"HTTP {status}", fault.message or fault.capitalised_message or ""


def error_for(status: int, body: bytes) -> SwfError:
    """Returns the exception for a reply that is no result."""
    code, message = read_fault(status, body)
    if status == 429:  # API Gateway's own throttle
        return SwfError(THROTTLED, message)
    if (status >= 500 or status in (200, 408)) and code not in _NOTHING_HAPPENED:
        return SwfError(OUTCOME_UNKNOWN, f"{code}: {message}")
    return SwfError(code, message)
