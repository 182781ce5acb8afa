"""Watches a worker's running activities from a thread of its own, so that no activity can hold that up.

It sends their heartbeats, renews their leases, stops those that are cancelled or have timed out, and reports those that
have finished while the worker's event loop is blocked.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf

from swflet.flow.attempts.attempt import Attempt
from swflet.flow.failures import Failure
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import Json
from swflet.transport.http import Transport

logger = logging.getLogger("swflet")

Answer = tuple[str, Json]  # an operation and its request

_TICK_SECONDS, _IDLE_SECONDS = 0.05, 5
_MAX_BEAT_SECONDS, _COALESCE_SECONDS = 20, 2
_CALL_SECONDS, _LEASES_IN_A_CALL = 5, 1_000
_BLOCKED_SECONDS = 0.3  # for which a finished activity waits for the event loop
_GRACE_SECONDS = 5  # for which one that has timed out keeps its slot


@dataclass(eq=False)
class Watch:
    """One running attempt.

    Attributes:
        timeout: When to ask whether the task has timed out, in seconds from its start.
        heartbeat_timeout: How long the task may be silent, or 0.
        is_certain: Whether the task itself told these. Otherwise they are guesses, which SWF must confirm.
        answer: Returns the report of the attempt's outcome, if there is one to make.
    """

    attempt: Attempt
    timeout: float
    heartbeat_timeout: float
    is_certain: bool
    is_automatic: bool
    answer: Callable[[], Answer | None]
    began: float = field(default_factory=time.monotonic)
    is_reported: bool = False
    is_calling: bool = False
    sent_at: float = -inf
    heard_at: float = 0
    renewed_at: float = field(default_factory=time.monotonic)
    finished_at: float = inf

    def is_due_a_beat(self, now: float) -> bool:
        interval = min(self.heartbeat_timeout / 3, _MAX_BEAT_SECONDS) or inf
        since = now - self.sent_at
        if self.attempt.context._wants_beat and since >= min(interval, _COALESCE_SECONDS):
            return True
        if self.is_automatic and now - max(self.sent_at, self.began) >= interval:
            return True
        overdue = now - self.began - self.timeout
        return overdue >= 0 and since >= min(max(overdue / 4, 0.2), _MAX_BEAT_SECONDS)

    def time_out(self, reason: str) -> None:
        self.attempt.time_out(Failure("The attempt has timed out", reason=reason, retryable=True), _GRACE_SECONDS)


class Heartbeats:
    """The watches of one client's activities. Its thread runs only while there are some."""

    def __init__(self, transport: Callable[[], Transport], domain: str, lease_seconds: int) -> None:
        self._workers_transport, self._domain, self._lease_seconds = transport, domain, lease_seconds or inf
        self._renewal: asyncio.Task[None] | None = None
        self._watches: set[Watch] = set()
        self._lock, self._is_running = threading.Lock(), False

    def add(self, watch: Watch) -> None:
        """Begins to watch an attempt."""
        with self._lock:
            self._watches.add(watch)
            if not self._is_running:
                self._is_running, source = True, self._workers_transport()
                threading.Thread(
                    target=lambda: asyncio.run(self._run(source)), name="swflet-heartbeats", daemon=True
                ).start()

    def remove(self, watch: Watch) -> None:
        """Stops watching an attempt."""
        with self._lock:
            self._watches.discard(watch)

    async def _run(self, source: Transport) -> None:
        transport, calls, busy_at = source.twin(), set[asyncio.Task[None]](), time.monotonic()
        try:
            while True:
                await asyncio.sleep(_TICK_SECONDS)
                with self._lock:
                    now, watches = time.monotonic(), list(self._watches)
                    busy_at = now if watches or calls else busy_at
                    if now - busy_at > _IDLE_SECONDS:
                        self._is_running = False
                        return
                is_due = any(now - watch.renewed_at > self._lease_seconds / 4 for watch in watches)
                if is_due and (self._renewal is None or self._renewal.done()):
                    self._renewal = asyncio.create_task(self._renew(watches, transport))
                for watch in watches:
                    with suppress(RuntimeError):  # the worker's loop has closed
                        if call := self._tend(watch, now):
                            watch.is_calling = True
                            calls.add(task := asyncio.create_task(call(watch, transport)))
                            task.add_done_callback(calls.discard)
        finally:
            await transport.close()

    async def _renew(self, watches: list[Watch], transport: Transport) -> None:
        """Renews all the leases together. The reply also says which tasks are cancelled or gone."""
        for offset in range(0, len(watches), _LEASES_IN_A_CALL):
            share = watches[offset : offset + _LEASES_IN_A_CALL]
            request = {"domain": self._domain, "taskTokens": [watch.attempt.context.token for watch in share]}
            try:
                async with asyncio.timeout(self._lease_seconds / 4):
                    statuses = (await transport.call("RenewLeases", request))["statuses"]
            except (SwfError, TimeoutError) as error:
                logger.warning("The leases of running activities were not renewed: %s", str(error) or "no reply")
                return await asyncio.sleep(self._lease_seconds / 20)
            for watch, status in zip(share, statuses, strict=True):
                watch.renewed_at = time.monotonic()
                with suppress(RuntimeError):  # the worker's loop has closed
                    if status == "GONE" and not watch.attempt.outcome:
                        watch.time_out("START_TO_CLOSE")
                    elif status == "CANCEL_REQUESTED":
                        watch.attempt.cancel()
        return None

    def _tend(self, watch: Watch, now: float) -> Callable[[Watch, Transport], "asyncio._CoroutineLike[None]"] | None:
        """Returns the call that the watch needs now, if any."""
        if watch.attempt.has_timed_out:
            return None
        if watch.attempt.outcome:
            watch.finished_at = min(watch.finished_at, now)
            is_due = now - watch.finished_at > _BLOCKED_SECONDS and not (watch.is_calling or watch.is_reported)
            return _report if is_due else None
        is_lapsed = now - watch.renewed_at > self._lease_seconds
        if is_lapsed or (watch.is_certain and 0 < watch.heartbeat_timeout < now - max(watch.heard_at, watch.began)):
            watch.time_out("HEARTBEAT")
            return None
        return _beat if not watch.is_calling and watch.is_due_a_beat(now) else None


async def _beat(watch: Watch, transport: Transport) -> None:
    """Sends a heartbeat. They go on after a cancellation, so that the clean-up does not time out."""
    context = watch.attempt.context
    context._wants_beat, watch.sent_at = False, time.monotonic()
    request = {"taskToken": context.token} | ({} if context._details is None else {"details": context._details})
    with suppress(RuntimeError):  # the worker's loop has closed
        try:
            async with asyncio.timeout(min(_CALL_SECONDS, watch.heartbeat_timeout / 2 or inf)):
                status = await transport.call("RecordActivityTaskHeartbeat", request)
            watch.heard_at = time.monotonic()
            if status["cancelRequested"]:
                watch.attempt.cancel()
        except (SwfError, TimeoutError) as error:
            is_overdue = watch.is_certain and watch.sent_at - watch.began >= watch.timeout
            if is_overdue or getattr(error, "code", "") == UNKNOWN_RESOURCE:
                watch.time_out("START_TO_CLOSE")
            else:
                context._wants_beat = True
                logger.warning("A heartbeat for %r was not recorded: %s", context.workflow_id, str(error) or "no reply")
        finally:
            watch.is_calling = False


async def _report(watch: Watch, transport: Transport) -> None:
    logger.warning("The worker's event loop is blocked. An async activity must not block: make it a plain `def`.")
    with suppress(SwfError):  # the worker then reports it, once its loop runs
        if answer := watch.answer():
            await transport.call(*answer)
            watch.is_reported = True
