"""Injects the faults that SWF may show to a correct client: throttling, late listings, short pages and lost polls."""

import logging
from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from random import Random

import msgspec
from cachetools import FIFOCache

from chalicelib.engine.run import SECOND
from chalicelib.operations.call import TaskToken
from chalicelib.platform import Platform
from chalicelib.protocol import Json, tokens, wire
from chalicelib.protocol.faults import Fault, ThrottlingException
from chalicelib.store import Store
from chalicelib.store.keys import digest
from emulator.chaos.late_listings import LateListings

logger = logging.getLogger(__package__)

_THROTTLED, _LATE, _SHORT, _LOST = "throttled", "late listing", "short page", "lost poll reply"
_RATES = {_THROTTLED: 0.05, _LATE: 0.5, _SHORT: 0.3, _LOST: 0.05}
_LAG_SECONDS = (0.5, 3.0)
_MAX_SHORT_PAGE = 3
_MAX_STALL_SECONDS = 60
_EMPTY_POLL_REPLIES: dict[str, Json] = {
    "PollForActivityTask": {"startedEventId": 0},
    "PollForDecisionTask": {"previousStartedEventId": 0, "startedEventId": 0},
}
_MAY_LAG = {f"{verb}{state}WorkflowExecutions" for verb in ("List", "Count") for state in ("Open", "Closed")}


@dataclass
class _Call:
    """The API call in progress."""

    operation: str
    short_page: int = 0  # the size that its page was cut to, or 0


_current_call: ContextVar[_Call | None] = ContextVar("chaos_call", default=None)


class Chaos:
    """Wraps the API function and its platform to inject faults. The service must be built on `self.platform`."""

    def __init__(self, seed: int, platform: Platform) -> None:
        self._seed, self._clock, self._log = seed, platform.clock, Store(platform).log
        self._rolls: dict[tuple[str, str], int] = defaultdict(int)
        self._throttled_requests: FIFOCache[str, bool] = FIFOCache(10_000)
        table = LateListings(platform.dynamodb, platform.clock, self._lag_of, _may_lag)
        self.platform = replace(platform, dynamodb=table, page_size=self._page_size)

    def call(self, api: Callable[[Json, object], Json], event: Json, context: object) -> Json:
        """Runs the API function, with any faults that are due. The request is never altered, since it may be signed."""
        request, request_id = wire.HttpRequest.from_event(event), event["requestContext"]["requestId"]
        try:
            call = _Call(request.operation())
        except Fault:
            return api(event, context)
        if self._throttles(call.operation, request.body):
            return wire.response(request, request_id, ThrottlingException())
        _current_call.set(call)  # each call has a context of its own
        reply = api(event, context)
        if reply["statusCode"] != 200 or not (call.short_page or call.operation in _EMPTY_POLL_REPLIES):
            return reply
        result = msgspec.json.decode(reply["body"])
        if (
            "taskToken" in result
            and not request.json().get("nextPageToken")
            and self._loses_task(call.operation, result)
        ):
            return wire.response(request, request_id, _EMPTY_POLL_REPLIES[call.operation])
        if call.short_page and "nextPageToken" in result:
            _report(_SHORT, f"{call.operation}, at most {call.short_page}")
        return reply

    def _roll(self, fault: str, subject: str) -> Random | None:
        """Decides whether the fault happens this time. If so, returns the random source for its details.

        Rolls are counted for each fault and subject, so that a varying number of one kind of call, such as idle polls,
        does not change which other calls fail under the same seed.
        """
        self._rolls[fault, subject] += 1
        dice = Random(f"{self._seed}/{fault}/{subject}/{self._rolls[fault, subject]}")
        return dice if dice.random() < _RATES[fault] else None

    def _throttles(self, operation: str, body: bytes) -> bool:
        """Returns whether to throttle the call. A retry is never throttled, so that no SDK runs out of attempts."""
        key = digest(operation, body)
        if self._throttled_requests.pop(key, False) or not self._roll(_THROTTLED, operation):
            return False
        self._throttled_requests[key] = True
        _report(_THROTTLED, operation)
        return True

    def _page_size(self, asked: int) -> int:
        """Returns how many rows to put on a page, which is sometimes fewer than the caller asked for."""
        call = _current_call.get()
        if call and asked > 1 and (dice := self._roll(_SHORT, call.operation)):
            call.short_page = dice.randint(1, min(asked - 1, _MAX_SHORT_PAGE))
            return call.short_page
        return asked

    def _lag_of(self, listing: Json) -> int:
        """Returns for how many microseconds to hide a listing that was just written, which may be 0."""
        if not (dice := self._roll(_LATE, "")):
            return 0
        seconds, info = dice.uniform(*_LAG_SECONDS), msgspec.json.decode(listing["info"]["B"])
        _report(_LATE, f"{info['execution']['workflowId']!r} as {info['executionStatus']}, by {seconds:.1f} s")
        return round(seconds * SECOND)

    def _loses_task(self, operation: str, task: Json) -> bool:
        """Returns whether to answer a poll as empty although it has claimed this task."""
        if not self._roll(_LOST, operation) or (seconds := self._seconds_to_time_out(task["taskToken"])) is None:
            return False
        _report(_LOST, f"{operation} for {task['workflowExecution']['workflowId']!r}, times out within {seconds} s")
        return True

    def _seconds_to_time_out(self, task_token: str) -> int | None:
        """Returns how soon the task would time out if it were lost, or None if it must not be lost.

        It must not be lost if it has no timeout, if the timeout is long, or if the run would time out first.
        """
        token = tokens.parse(task_token, TaskToken).content
        run = self._log.run(token.log_key, token.run_id)
        if run is None or not run.is_open:
            return None
        task = next(task for task in run.tasks() if task.scheduled_id == token.scheduled_id)
        timeouts = (task.start_to_close, task.heartbeat, task.schedule_to_close)
        seconds = min((timeout for timeout in timeouts if timeout is not None), default=None)
        run_ends_at = run.started_at + int(run.settings["executionStartToCloseTimeout"]) * SECOND
        if seconds is None or seconds > _MAX_STALL_SECONDS or self._clock.now() + seconds * SECOND >= run_ends_at:
            return None
        return seconds


def _may_lag() -> bool:
    """Returns whether the current call is one that SWF answers from eventually consistent data."""
    call = _current_call.get()
    return call is not None and call.operation in _MAY_LAG


def _report(fault: str, detail: str) -> None:
    logger.warning("%s: %s", fault, detail)
