"""Runs one activity task, with its heartbeats. Nothing here polls or reports."""

import asyncio
import contextvars
import inspect
import logging
import re
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any, Never

from swflet.flow.authoring.definitions import Activity
from swflet.flow.client.connection import Connection
from swflet.flow.failures import BadPayload, Failure, describe, storable
from swflet.flow.options import seconds
from swflet.flow.payloads import values
from swflet.flow.replay.catalogue import Catalogue
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import ActivityTask, Json

logger = logging.getLogger("swflet")

Answer = tuple[str, Json]  # an operation and its request

# A task does not carry its heartbeat timeout, so our deciders put that in the id.
_ID = re.compile(r"(?P<shared>.*?(~(?P<heartbeat>[0-9]{1,9}))?)#(?P<attempt>[0-9]{1,9})", re.DOTALL)
_MAX_DETAILS = 2_048
_MAX_BEAT_SECONDS, _COALESCE_SECONDS = 20, 2


class _CompletesLater(BaseException):
    """Not an Exception, so that the activity's own handlers do not swallow it."""


class ActivityContext:
    """The task that an activity is running for. Any thread may use it.

    Attributes:
        workflow_id: The id of the workflow that called it.
        run_id: The id of that workflow's run.
        attempt: Counts from 1.
        token: The task's token, for `Client.complete` and `Client.fail`.
        cancel_requested: Whether the task was cancelled or has timed out, or its run has closed.
    """

    def __init__(self, task: ActivityTask) -> None:
        self.token: str = task["taskToken"]
        self.workflow_id: str = task["workflowExecution"]["workflowId"]
        self.run_id: str = task["workflowExecution"]["runId"]
        parts = _ID.fullmatch(task["activityId"])
        self.attempt = int(parts["attempt"]) if parts else 1
        self.cancel_requested = False  # learnt from heartbeats; also set once the task has timed out or its run closed
        self._shared_id = parts["shared"] if parts else task["activityId"]
        self._heartbeat_timeout = float(parts["heartbeat"] or 0) if parts else 0
        self._details: str | None = None
        self._loop, self._beat_wanted, self._has_asked = asyncio.get_running_loop(), asyncio.Event(), False

    @property
    def key(self) -> str:
        """The same for every attempt of this call, and for no other call: an idempotency key."""
        return sha256(f"{self.run_id}\n{self._shared_id}".encode()).hexdigest()[:32]

    def heartbeat(self, details: object = None) -> None:
        """Reports progress, with `details`, and returns at once. Raises `CancelledError` if the task is cancelled."""
        if self.cancel_requested:
            raise asyncio.CancelledError
        if details is not None:
            self._details = storable(details if isinstance(details, str) else values.encode(details))[:_MAX_DETAILS]
        if not self._has_asked:
            self._has_asked = True
            self._loop.call_soon_threadsafe(self._beat_wanted.set)

    def complete_later(self) -> Never:
        """Leaves the task open, for whoever has `token` to end with `Client.complete` or `Client.fail`."""
        raise _CompletesLater


_current: contextvars.ContextVar[ActivityContext] = contextvars.ContextVar("activity")


def current_activity() -> ActivityContext:
    """Returns the context of the activity that calls it."""
    try:
        return _current.get()
    except LookupError:
        raise RuntimeError("This works only in an activity that a worker runs, and not in a local one.") from None


class ActivityRunner:
    def __init__(self, client: Connection, catalogue: Catalogue, threads: Executor | None = None) -> None:
        self._client, self._catalogue, self._threads = client, catalogue, threads

    async def run(self, task: ActivityTask) -> Answer | None:
        """What to tell SWF, or None if the activity will be completed later."""
        name, version = task["activityType"]["name"], task["activityType"]["version"]
        context = ActivityContext(task)
        try:
            activity = self._catalogue.activities.get((name, version))
            if not activity:  # during a roll-out, the next attempt may find a worker that has it
                message = f"This worker has no activity {name!r} of version {version!r}"
                raise Failure(message, reason="UnknownActivity", retryable=True)
            operation, members = (
                "RespondActivityTaskCompleted",
                await self._run_with_heartbeats(activity, task, context),
            )
        except _CompletesLater:
            return None
        except BaseException as error:
            if (running := asyncio.current_task()) and running.cancelling():
                raise  # the worker is giving up, which says nothing about the activity
            if context.cancel_requested and isinstance(error, asyncio.CancelledError):
                operation, members = "RespondActivityTaskCanceled", {}
            else:
                operation, members = "RespondActivityTaskFailed", describe(error)
                trace = None if isinstance(error, Failure) else error
                where = f"{name} of {context.workflow_id!r}, attempt {context.attempt},"
                logger.warning("The activity %s failed: %.500r", where, error, exc_info=trace)
        return operation, members | {"taskToken": context.token}

    async def _run_with_heartbeats(
        self, activity: Activity[..., Any], task: ActivityTask, context: ActivityContext
    ) -> Json:
        function = self._catalogue.fakes.get(activity.name, activity.function)
        work = asyncio.create_task(self._outcome(activity, function, task.get("input"), context))
        timeout = context._heartbeat_timeout or seconds(activity.chosen_options.get("heartbeat_timeout", 0))
        # A thread cannot be interrupted. It learns of a cancellation from its context.
        interrupt = work.cancel if inspect.iscoroutinefunction(function) else lambda: None
        beats = asyncio.create_task(self._beat(context, timeout, interrupt))
        try:
            outcome = await work
        finally:
            beats.cancel()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    async def _outcome(
        self, activity: Activity[..., Any], function: Callable[..., Any], text: str | None, context: ActivityContext
    ) -> Json | BaseException:
        """Errors are returned: a SystemExit that left a task would end the event loop."""
        _current.set(context)
        try:
            try:
                arguments = activity.parameters.decode_input(text and await self._client.payloads.unpack(text))
            except BadPayload as error:
                return Failure(str(error), reason="BadInput")
            if inspect.iscoroutinefunction(function):
                value = await function(**arguments)
            else:
                call = partial(contextvars.copy_context().run, _call_in_thread, function, arguments)
                value = await asyncio.get_running_loop().run_in_executor(self._threads, call)
            try:
                result = activity.parameters.encode_result(value)
                return {} if result is None else {"result": await self._client.payloads.pack(result)}
            except BadPayload as error:
                return Failure(str(error), reason="BadResult")
        except BaseException as error:
            return error

    async def _beat(self, context: ActivityContext, timeout: float, interrupt: Callable[[], object]) -> None:
        """Goes on after a cancellation, so that the clean-up does not time out."""
        interval = min(timeout / 3, _MAX_BEAT_SECONDS) if timeout else None
        rest = min(interval or _COALESCE_SECONDS, _COALESCE_SECONDS)
        longest_wait = interval
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(longest_wait):
                    await context._beat_wanted.wait()
            context._beat_wanted.clear()
            context._has_asked = False
            is_gone, is_cancelled = await self._send_beat(context)
            if (is_gone or is_cancelled) and not context.cancel_requested:
                context.cancel_requested = True
                interrupt()
            if is_gone:
                return
            await asyncio.sleep(rest)
            longest_wait = interval and interval - rest

    async def _send_beat(self, context: ActivityContext) -> tuple[bool, bool]:
        details = {} if context._details is None else {"details": context._details}
        try:
            status = await self._client.call("RecordActivityTaskHeartbeat", taskToken=context.token, **details)
        except SwfError as error:
            if error.code != UNKNOWN_RESOURCE:
                logger.warning("A heartbeat for %r was not recorded: %s", context.workflow_id, error)
            return error.code == UNKNOWN_RESOURCE, False
        return False, status["cancelRequested"]


def _call_in_thread(function: Callable[..., Any], arguments: Json) -> Any:
    try:
        return function(**arguments)
    except StopIteration as error:  # a future cannot hold it, and would never finish
        raise RuntimeError("The activity raised StopIteration") from error
