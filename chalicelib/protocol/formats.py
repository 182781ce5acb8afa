"""The constraints that SWF's model states only in prose, attached to the model's own shapes."""

import re
from collections.abc import Callable
from typing import NamedTuple

YEAR_SECONDS = 365 * 86_400
LAMBDA_SECONDS = 900
_INTEGER = re.compile(r"[+-]?[0-9]{1,10}")


class Format(NamedTuple):
    """A test of a string, and the wording of the rule for a string that fails it."""

    accepts: Callable[[str], bool]
    rule: str


def _integer(minimum: int, maximum: int, *, or_none: bool = False) -> Format:
    def accepts(text: str) -> bool:
        return minimum <= int(text) <= maximum if _INTEGER.fullmatch(text) else or_none and text == "NONE"

    return Format(accepts, f"Member must be {'NONE or ' if or_none else ''}an integer from {minimum} to {maximum}")


_EXECUTION_TIMEOUT = _integer(0, YEAR_SECONDS)
_TAG_TEXT = Format(
    lambda text: re.fullmatch(r"[\w\s.:/=+\-@]*", text) is not None,
    "Member must contain only letters, digits, white space and _ . : / = + - @",
)

SHAPE_FORMATS = {
    "DurationInDays": _integer(0, 90, or_none=True),
    "DurationInSeconds": _integer(0, 99_999_999),
    "DurationInSecondsOptional": _integer(0, 99_999_999, or_none=True),
    "ResourceTagKey": _TAG_TEXT,
    "ResourceTagValue": _TAG_TEXT,
    "TaskPriority": _integer(-(2**31), 2**31 - 1),
}

# Members that are stricter than their shape.
MEMBER_FORMATS = {
    "executionStartToCloseTimeout": _EXECUTION_TIMEOUT,
    "defaultExecutionStartToCloseTimeout": _EXECUTION_TIMEOUT,
    "ScheduleLambdaFunctionDecisionAttributes.startToCloseTimeout": _integer(1, LAMBDA_SECONDS, or_none=True),
}

# Recorded: the service prints this set in another order than the model's.
ENUM_ORDERS = {
    "DecisionType": [
        "CompleteWorkflowExecution",
        "StartTimer",
        "RequestCancelExternalWorkflowExecution",
        "SignalExternalWorkflowExecution",
        "CancelTimer",
        "RecordMarker",
        "ScheduleActivityTask",
        "ContinueAsNewWorkflowExecution",
        "ScheduleLambdaFunction",
        "FailWorkflowExecution",
        "RequestCancelActivityTask",
        "StartChildWorkflowExecution",
        "CancelWorkflowExecution",
    ]
}
