"""The options of activities and workflows, and the SWF members that they become."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import ceil
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from swflet.flow.failures import class_name
from swflet.swf.shapes import Json

Duration = float | timedelta

DEFAULT_TASK_LIST = "default"
# The members of WorkflowExecutionStarted that a later run keeps.
RUN_SETTINGS = {
    "taskList",
    "taskPriority",
    "tagList",
    "lambdaRole",
    "childPolicy",
    "executionStartToCloseTimeout",
    "taskStartToCloseTimeout",
}
KEPT_SETTINGS = {"workflowType", *RUN_SETTINGS}
YEAR = 365 * 86_400
ACTIVITY_SECONDS, DECISION_SECONDS = 600, 30
_BARRED = re.compile(r"[/|\x00-\x1f\x7f-\x9f]|\A\s|\s\Z|\Aarn\Z")


def seconds(duration: Duration) -> float:
    """Returns a duration in seconds."""
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


@dataclass(frozen=True, kw_only=True)
class Retry:
    """How often, and how soon, an activity that failed is tried again. Delays are seconds or a `timedelta`.

    Attributes:
        attempts: How many there are in all. None tries without end.
        first_delay: The wait after the first attempt.
        factor: Each wait is this many times the one before.
        longest_delay: No wait is longer.
        never: What ends the attempts: exception classes or their names, with their subclasses, and SWF's timeout types.
    """

    attempts: int | None = 3
    first_delay: Duration = 1
    factor: float = 2
    longest_delay: Duration = 300
    if TYPE_CHECKING:
        never: Sequence[str | type[BaseException]] = ()
    else:  # it holds only names, so that it can be sent to a fan-out's children
        never: Sequence[str] = ()

    def __post_init__(self) -> None:
        given: Any = [self.never] if isinstance(self.never, str | type) else self.never
        if not all(isinstance(x, str) or (isinstance(x, type) and issubclass(x, BaseException)) for x in given):
            raise TypeError(f"`never` takes exception classes and names, not {self.never!r}.")
        object.__setattr__(self, "never", tuple(x if isinstance(x, str) else class_name(x) for x in given))

    def delay_after(self, attempt: int, reason: str, classes: Sequence[str] = ()) -> float | None:
        """Returns the seconds to wait after this attempt has failed, or None if it was the last."""
        names = list(map(str, self.never))
        is_final = reason in names or any(
            _is_same_class(name, known) for name in names for known in classes or [reason]
        )
        if is_final or (self.attempts is not None and attempt >= self.attempts):
            return None
        return min(seconds(self.first_delay) * self.factor ** min(attempt - 1, 64), seconds(self.longest_delay))


def _is_same_class(first: str, second: str) -> bool:
    """Compares two `module.name`s. A bare name fits any module, as does a script's, which a worker imports by name."""
    (first_module, _, first_name), (second_module, _, second_name) = first.rpartition("."), second.rpartition(".")
    modules = {first_module, second_module}
    return first_name == second_name and (len(modules) == 1 or not modules.isdisjoint({"", "__main__"}))


class _TypeOptions(TypedDict, total=False):
    name: str
    version: str
    task_list: str
    priority: int
    compare_input: bool


class ActivityOptions(_TypeOptions, total=False):
    """The options that `swflet.activity` describes."""

    timeout: Duration  # of one attempt, from its start
    queue_timeout: Duration  # until a worker takes it
    heartbeat_timeout: Duration
    auto_heartbeat: bool
    retry: Retry
    local: bool
    wait_for_cancel: bool


class WorkflowOptions(_TypeOptions, total=False):
    """The options that `swflet.workflow` describes."""

    id: str
    timeout: Duration
    decision_timeout: Duration
    tags: Sequence[str]
    child_policy: Literal["TERMINATE", "REQUEST_CANCEL", "ABANDON"]
    lambda_role: str
    if_open: Literal["refuse", "return"]
    if_completed: Literal["allow", "refuse", "return"]


def checked_name(text: str, what: str, limit: int = 256) -> str:
    """Returns the name, or raises ValueError if SWF bars it. Its documents bar the colon too, but it accepts one."""
    if not 0 < len(text) <= limit or _BARRED.search(text):
        raise ValueError(
            f"{text[:300]!r} cannot be {what}: it needs 1 to {limit} characters, with no '/', '|', control character "
            "or white space at its ends, and cannot be 'arn'."
        )
    return text


def whole_seconds(duration: Duration | None, limit: int = 99_999_999) -> str:
    """Returns a duration as SWF takes it: in seconds, rounded up, or "NONE"."""
    if duration is None:
        return "NONE"
    if not 0 <= seconds(duration) <= limit:
        raise ValueError(f"A duration must be from 0 to {limit} seconds, not {duration}.")
    return str(ceil(seconds(duration)))


def activity_settings(options: ActivityOptions, task_list: str) -> Json:
    """Returns the members for scheduling an activity. All are sent, so that registered defaults never matter."""
    if not options.get("auto_heartbeat", True) and "heartbeat_timeout" not in options:
        raise ValueError("auto_heartbeat=False needs a heartbeat_timeout.")
    return _routing(options, task_list) | {
        "startToCloseTimeout": whole_seconds(options.get("timeout", ACTIVITY_SECONDS)),
        "scheduleToStartTimeout": whole_seconds(options.get("queue_timeout")),
        "scheduleToCloseTimeout": "NONE",
        "heartbeatTimeout": whole_seconds(options.get("heartbeat_timeout")),
    }


def workflow_settings(options: WorkflowOptions, task_list: str) -> Json:
    """Returns the members for starting a workflow. `task_list` is used if the options name none."""
    settings = _routing(options, task_list) | {
        "executionStartToCloseTimeout": whole_seconds(options.get("timeout", YEAR), YEAR),
        "taskStartToCloseTimeout": whole_seconds(options.get("decision_timeout", DECISION_SECONDS)),
        "childPolicy": options.get("child_policy", "TERMINATE"),
    }
    if tags := options.get("tags"):
        if isinstance(tags, str) or len(tags) > 5 or max(map(len, tags)) > 256:
            raise ValueError(f"Tags must be a list of at most 5, each of at most 256 characters, not {tags!r}.")
        settings["tagList"] = list(tags)
    if "lambda_role" in options:
        settings["lambdaRole"] = options["lambda_role"]
    return settings


def start_policies(options: WorkflowOptions) -> Json:
    """Returns StartRun's members for an id that is in use, where they are not the defaults."""
    if_open, if_completed = options.get("if_open", "refuse"), options.get("if_completed", "allow")
    if if_open not in ("refuse", "return") or if_completed not in ("allow", "refuse", "return"):
        raise ValueError("`if_open` is 'refuse' or 'return', and `if_completed` is one of those or 'allow'.")
    policies = {} if if_open == "refuse" else {"ifOpen": if_open.upper()}
    return policies if if_completed == "allow" else policies | {"ifCompleted": if_completed.upper()}


def _routing(options: _TypeOptions, task_list: str) -> Json:
    routing: Json = {"taskList": {"name": checked_name(options.get("task_list", task_list), "a task list's name")}}
    if "priority" in options:
        if not -(2**31) <= options["priority"] < 2**31:
            raise ValueError(f"A priority must fit 32 bits, unlike {options['priority']}.")
        routing["taskPriority"] = str(options["priority"])
    return routing
