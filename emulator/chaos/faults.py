"""`--chaos`: the unkind things that SWF may do to a correct client, and nothing else."""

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

logger = logging.getLogger(__name__)

_THROTTLED, _LATE, _SHORT, _LOST = "throttled", "late listing", "short page", "lost poll reply"
_RATES = {_THROTTLED: 0.05, _LATE: 0.5, _SHORT: 0.3, _LOST: 0.05}
_LAG_SECONDS = (0.5, 3.0)
_LONGEST_SHORT_PAGE = 3
_LONGEST_STALL_SECONDS = 60
_IDLE_POLLS: dict[str, Json] = {
    "PollForActivityTask": {"startedEventId": 0},
    "PollForDecisionTask": {"previousStartedEventId": 0, "startedEventId": 0},
}
_MAY_LAG = {f"{verb}{state}WorkflowExecutions" for verb in ("List", "Count") for state in ("Open", "Closed")}


@dataclass
class _Call:
    operation: str
    short_page: int = 0


_current: ContextVar[_Call | None] = ContextVar("chaos_call", default=None)


class Chaos:
    def __init__(self, seed: int, platform: Platform) -> None:
        """The service must be built on `self.platform`."""
        self._seed, self._clock, self._log = seed, platform.clock, Store(platform).log
        self._turns: dict[tuple[str, str], int] = defaultdict(int)
        self._owed_a_retry: FIFOCache[str, bool] = FIFOCache(10_000)
        table = LateListings(platform.dynamodb, platform.clock, self._lag_of, _may_lag)
        self.platform = replace(platform, dynamodb=table, page_size=self._page_size)

    def call(self, api: Callable[[Json, object], Json], event: Json, context: object) -> Json:
        """Runs the API function. The request is never altered, because it may be signed."""
        request, request_id = wire.HttpRequest.from_event(event), event["requestContext"]["requestId"]
        try:
            call = _Call(request.operation())
        except Fault:
            return api(event, context)
        if self._throttles(call.operation, request.body):
            return wire.response(request, request_id, ThrottlingException())
        _current.set(call)  # each call has a context of its own
        reply = api(event, context)
        if reply["statusCode"] != 200 or not (call.short_page or call.operation in _IDLE_POLLS):
            return reply
        result = msgspec.json.decode(reply["body"])
        if "taskToken" in result and not request.json().get("nextPageToken") and self._loses(call.operation, result):
            return wire.response(request, request_id, _IDLE_POLLS[call.operation])
        if call.short_page and "nextPageToken" in result:
            _report(_SHORT, f"{call.operation}, at most {call.short_page}")
        return reply

    def _strikes(self, fault: str, subject: str) -> Random | None:
        """Each pair has its own turns, so calls of one kind, such as idle polls, do not move the faults of another."""
        self._turns[fault, subject] += 1
        dice = Random(f"{self._seed}/{fault}/{subject}/{self._turns[fault, subject]}")
        return dice if dice.random() < _RATES[fault] else None

    def _throttles(self, operation: str, body: bytes) -> bool:
        """A retry is spared, so that no SDK runs out of attempts."""
        key = digest(operation, body)
        if self._owed_a_retry.pop(key, False) or not self._strikes(_THROTTLED, operation):
            return False
        self._owed_a_retry[key] = True
        _report(_THROTTLED, operation)
        return True

    def _page_size(self, asked: int) -> int:
        call = _current.get()
        if call and asked > 1 and (dice := self._strikes(_SHORT, call.operation)):
            call.short_page = dice.randint(1, min(asked - 1, _LONGEST_SHORT_PAGE))
            return call.short_page
        return asked

    def _lag_of(self, listing: Json) -> int:
        if not (dice := self._strikes(_LATE, "")):
            return 0
        seconds, info = dice.uniform(*_LAG_SECONDS), msgspec.json.decode(listing["info"]["B"])
        _report(_LATE, f"{info['execution']['workflowId']!r} as {info['executionStatus']}, by {seconds:.1f} s")
        return round(seconds * SECOND)

    def _loses(self, operation: str, task: Json) -> bool:
        if not self._strikes(_LOST, operation) or (seconds := self._comes_back_in(task["taskToken"])) is None:
            return False
        _report(_LOST, f"{operation} for {task['workflowExecution']['workflowId']!r}, times out within {seconds} s")
        return True

    def _comes_back_in(self, task_token: str) -> int | None:
        """None if losing this task would strand its run, stall it for long, or outlast it."""
        token = tokens.parse(task_token, TaskToken).content
        run = self._log.run(token.log_key, token.run_id)
        if run is None or not run.is_open:
            return None
        task = next(task for task in run.tasks() if task.scheduled_id == token.scheduled_id)
        timeouts = (task.start_to_close, task.heartbeat, task.schedule_to_close)
        seconds = min((timeout for timeout in timeouts if timeout is not None), default=None)
        run_ends_at = run.started_at + int(run.settings["executionStartToCloseTimeout"]) * SECOND
        if seconds is None or seconds > _LONGEST_STALL_SECONDS or self._clock.now() + seconds * SECOND >= run_ends_at:
            return None
        return seconds


def _may_lag() -> bool:
    call = _current.get()
    return call is not None and call.operation in _MAY_LAG


def _report(fault: str, detail: str) -> None:
    logger.warning("%s: %s", fault, detail)
