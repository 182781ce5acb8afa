"""Runs one activity task. The worker or the Lambda handler fetches the task and sends the answer."""

import asyncio
import logging
from functools import partial

import msgspec

from swflet.flow.activity_ids import ActivityId, key_text, read_activity_id, redone_key
from swflet.flow.attempts.attempt import Attempt, Outcome
from swflet.flow.attempts.context import ActivityContext, CompletesLater
from swflet.flow.client.connection import Connection
from swflet.flow.failures import UNKNOWN_ACTIVITY, Failure, NotRun, describe
from swflet.flow.options import ACTIVITY_SECONDS, seconds
from swflet.flow.replay.catalogue import Catalogue
from swflet.flow.runtime.rewinds import Rewind
from swflet.flow.worker.heartbeats import Answer, Heartbeats, Watch
from swflet.swf.shapes import ActivityTask

logger = logging.getLogger("swflet")

RELEASE_LEASE = "ReleaseLease"
_REWOUND_RUN = "rw"  # begins the id of a rewound run, and of no other


class ActivityRunner:
    """Runs the catalogue's activities, with their heartbeats and timeouts. Tasks may come with leases."""

    def __init__(self, client: Connection, catalogue: Catalogue, lease_seconds: int = 0) -> None:
        self._client, self._catalogue = client, catalogue
        self._heartbeats = Heartbeats(lambda: client.transport, client.domain, lease_seconds)
        self._is_leased = lease_seconds > 0

    async def run(self, task: ActivityTask) -> Answer | None:
        """Returns what to tell SWF, or None if there is nothing, as when the activity will be completed later."""
        name, version, id = (
            task["activityType"]["name"],
            task["activityType"]["version"],
            read_activity_id(task["activityId"]),
        )
        context = ActivityContext(
            dict(task["workflowExecution"]), await self._key_text(task, id), id.attempt, task["taskToken"], self._client
        )
        if not (activity := self._catalogue.activities.get((name, version))):
            message = f"This worker has no activity {name!r} of version {version!r}"
            return _answer(name, context, NotRun(message, reason=UNKNOWN_ACTIVITY, retryable=True))
        options, function = activity.chosen_options, self._catalogue.fakes.get(name, activity.function)
        attempt = Attempt(activity, function, context, self._client.payloads)
        guessed_heartbeat = 0 if id.timeout else seconds(options.get("heartbeat_timeout", 0))
        watch = Watch(
            attempt,
            timeout=id.timeout or seconds(options.get("timeout", ACTIVITY_SECONDS)),
            heartbeat_timeout=id.heartbeat_timeout or guessed_heartbeat,
            is_certain=bool(id.timeout),
            is_automatic=not id.has_own_heartbeats if id.timeout else options.get("auto_heartbeat", True),
            answer=partial(_answer_of, name, attempt),
        )
        self._heartbeats.add(watch)
        try:
            # Our own deciders try again, until a worker has the code that they have.
            is_strict = bool(id.timeout) and options.get("compare_input", True)
            outcome = await attempt.run(task.get("input"), is_strict=is_strict)
        finally:
            self._heartbeats.remove(watch)
        if isinstance(outcome, CompletesLater) and self._is_leased:
            return RELEASE_LEASE, {"taskToken": context.token}
        return None if watch.is_reported else _answer(name, context, outcome)

    async def _key_text(self, task: ActivityTask, id: ActivityId) -> str:
        """Returns what gives the call's idempotency key. In a rewound run, an earlier run may have made the call."""
        if not (run_id := task["workflowExecution"]["runId"]).startswith(
            _REWOUND_RUN
        ) or not await self._client.supports("DescribeTaskOrigin"):
            return key_text(run_id, id)
        prefix = {} if id.shared == task["activityId"] else {"activityIdPrefix": id.shared + "#"}
        origin = await self._client.call("DescribeTaskOrigin", taskToken=task["taskToken"], **prefix)
        scheduled_ids = [origin["scheduledEventId"], *origin["scheduledEventIds"]]
        return redone_key(
            key_text(origin["firstRunId"], id), msgspec.convert(origin["rewinds"], list[Rewind]), scheduled_ids
        )


def _answer_of(name: str, attempt: Attempt) -> Answer | None:
    return _answer(name, attempt.context, attempt.outcome[0])


def _answer(name: str, context: ActivityContext, outcome: Outcome) -> Answer | None:
    token = {"taskToken": context.token}
    if not isinstance(outcome, BaseException):
        return "RespondActivityTaskCompleted", token | ({} if outcome is None else {"result": outcome})
    if isinstance(outcome, CompletesLater):
        return None
    if context.cancel_requested and isinstance(outcome, asyncio.CancelledError):
        return "RespondActivityTaskCanceled", token
    where = f"{name} of {context.workflow_id!r}, attempt {context.attempt},"
    trace = None if isinstance(outcome, Failure) else outcome
    logger.warning("The activity %s failed: %.500r", where, outcome, exc_info=trace)
    return "RespondActivityTaskFailed", token | describe(outcome)
