"""How activities and workflows are run, and how SWF is told."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import ceil
from typing import Literal, TypedDict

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
YEAR = 365 * 86_400
_ACTIVITY_SECONDS, DECISION_SECONDS = 600, 30
_BARRED = re.compile(r"[/|\x00-\x1f\x7f-\x9f]|\A\s|\s\Z|\Aarn\Z")


def seconds(duration: Duration) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


@dataclass(frozen=True, kw_only=True)
class Retry:
    attempts: int | None = 3  # in all; None: without end
    first_delay: Duration = 1
    factor: float = 2
    longest_delay: Duration = 300
    never: Sequence[str] = ()  # reasons: exceptions' class names, or timeout types

    def delay_after(self, attempt: int, reason: str) -> float | None:
        if reason in self.never or (self.attempts is not None and attempt >= self.attempts):
            return None
        return min(seconds(self.first_delay) * self.factor ** min(attempt - 1, 64), seconds(self.longest_delay))


class _TypeOptions(TypedDict, total=False):
    name: str
    version: str
    task_list: str
    priority: int


class ActivityOptions(_TypeOptions, total=False):
    timeout: Duration  # of one attempt, from its start
    queue_timeout: Duration  # until a worker takes it
    heartbeat_timeout: Duration
    retry: Retry
    local: bool
    wait_for_cancel: bool


class WorkflowOptions(_TypeOptions, total=False):
    id: str
    timeout: Duration
    decision_timeout: Duration
    tags: Sequence[str]
    child_policy: Literal["TERMINATE", "REQUEST_CANCEL", "ABANDON"]
    lambda_role: str


def checked_name(text: str, what: str, most: int = 256) -> str:
    """Amazon SWF's documented rules, less the colon, which it has been seen to accept."""
    if not 0 < len(text) <= most or _BARRED.search(text):
        raise ValueError(
            f"{text[:300]!r} cannot be {what}: it needs 1 to {most} characters, with no '/', '|', control character "
            "or white space at its ends, and cannot be 'arn'."
        )
    return text


def whole_seconds(duration: Duration | None, most: int = 99_999_999) -> str:
    if duration is None:
        return "NONE"
    if not 0 <= seconds(duration) <= most:
        raise ValueError(f"A duration must be from 0 to {most} seconds, not {duration}.")
    return str(ceil(seconds(duration)))


def activity_settings(options: ActivityOptions, task_list: str) -> Json:
    """Every setting is sent with the task, so that what was registered earlier never matters."""
    return _routing(options, task_list) | {
        "startToCloseTimeout": whole_seconds(options.get("timeout", _ACTIVITY_SECONDS)),
        "scheduleToStartTimeout": whole_seconds(options.get("queue_timeout")),
        "scheduleToCloseTimeout": "NONE",
        "heartbeatTimeout": whole_seconds(options.get("heartbeat_timeout")),
    }


def workflow_settings(options: WorkflowOptions, task_list: str) -> Json:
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


def _routing(options: _TypeOptions, task_list: str) -> Json:
    routing: Json = {"taskList": {"name": checked_name(options.get("task_list", task_list), "a task list's name")}}
    if "priority" in options:
        if not -(2**31) <= options["priority"] < 2**31:
            raise ValueError(f"A priority must fit 32 bits, unlike {options['priority']}.")
        routing["taskPriority"] = str(options["priority"])
    return routing
