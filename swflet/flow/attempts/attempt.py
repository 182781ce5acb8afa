"""One attempt at an activity: its input is read, its function is called, and whatever comes of that is caught."""

import asyncio
import concurrent.futures
import inspect
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from swflet.flow.attempts.context import ActivityContext, running_context
from swflet.flow.authoring.specs import ActivitySpec
from swflet.flow.failures import BAD_INPUT, BadPayload, Failure, NotRun
from swflet.flow.payloads.packing import Payloads
from swflet.threads import in_thread

logger = logging.getLogger("swflet")

Outcome = str | None | BaseException  # the result, packed, or what went wrong


class Attempt:
    """Runs a sync function in a thread of its own, and an async one in a task of its own.

    Without `payloads`, the input and the result are plain text of any length.

    Attributes:
        outcome: In a list, once there is one. A thread leaves it there even while the event loop is blocked.
    """

    def __init__(
        self, activity: ActivitySpec, function: Callable[..., Any], context: ActivityContext, payloads: Payloads | None
    ) -> None:
        self.context, self.outcome = context, list[Outcome]()
        self._activity, self._function, self._payloads = activity, function, payloads
        self._is_async, self._loop = inspect.iscoroutinefunction(function), asyncio.get_running_loop()
        self._over: asyncio.Future[None] = self._loop.create_future()
        self._work: asyncio.Future[None] | None = None
        self._handed_over: concurrent.futures.Future[Any] | None = None
        self._is_strict = False
        self._timeout: Failure | None = None

    async def run(self, text: str | None, *, is_strict: bool = False) -> Outcome:
        """Returns the outcome. `text` is the input, packed. With `is_strict`, no field of it may go unread."""
        self._is_strict = is_strict
        if self._is_async:
            _contain_exits(self._loop)
            self._work = self._loop.create_task(self._run_async(text))
        else:
            self._work = in_thread(self._run_sync, text)
        self._work.add_done_callback(self._end)
        try:
            await self._over
        except asyncio.CancelledError:  # the worker is giving up
            self.cancel()
            raise
        outcome = self.outcome[0] if self.outcome else asyncio.CancelledError()
        return self._timeout if self._timeout and isinstance(outcome, asyncio.CancelledError) else outcome

    @property
    def has_timed_out(self) -> bool:
        return self._timeout is not None

    def cancel(self) -> None:
        """Tells the activity to stop, and cancels it if it is async. Any thread may call this."""
        if not self.context.cancel_requested:
            self.context.cancel_requested = True
            if self._is_async and self._work:
                self._loop.call_soon_threadsafe(self._work.cancel)
            elif self._handed_over:
                self._handed_over.cancel()

    def time_out(self, failure: Failure, grace_seconds: float) -> None:
        """Cancels it, and stops waiting for it after a while, so that one that hangs holds no slot."""
        if not self._timeout:
            self._timeout = failure
            self.cancel()
            self._loop.call_soon_threadsafe(self._loop.call_later, grace_seconds, self._abandon)

    def _abandon(self) -> None:
        if not self._over.done():
            logger.warning(
                "The activity %s of %r has timed out and does not stop. Have it check `cancel_requested`.",
                self._activity.name,
                self.context.workflow_id,
            )
            self._end(None)

    def _end(self, _: object) -> None:
        if not self._over.done():
            self._over.set_result(None)

    def _run_sync(self, text: str | None) -> None:
        running_context.set(self.context)
        try:
            arguments = _or_fail(BAD_INPUT, lambda: self._arguments(self._unpacked(text)))
            value = self._function(**arguments)
            if inspect.iscoroutine(value):  # an async function behind a plain decorator
                self._handed_over = asyncio.run_coroutine_threadsafe(_without_exit(value), self._loop)
                value = self._handed_over.result()
            self.outcome.append(_or_fail("BadResult", lambda: self._packed(self._result(value))))
        except BaseException as error:
            is_cancelled = self._handed_over and self._handed_over.cancelled()
            self.outcome.append(asyncio.CancelledError() if is_cancelled else error)

    async def _run_async(self, text: str | None) -> None:
        running_context.set(self.context)
        try:
            if text and self._payloads and self._payloads.is_packed(text):
                text = await in_thread(_or_fail, BAD_INPUT, lambda: self._unpacked(text))
            value = await self._function(**_or_fail(BAD_INPUT, lambda: self._arguments(text)))
            result = _or_fail("BadResult", lambda: self._result(value))
            if result and self._payloads and not self._payloads.fits(result):
                result = await in_thread(_or_fail, "BadResult", lambda: self._packed(result))
            self.outcome.append(result)
        except BaseException as error:  # a SystemExit that left the task would end the event loop
            self.outcome.append(error)

    def _arguments(self, text: str | None) -> dict[str, Any]:
        arguments = self._activity.parameters.decode_input(text)
        if self._is_strict:
            self._activity.parameters.check_all_is_read(text, arguments)
        return arguments

    def _result(self, value: object) -> str | None:
        return self._activity.parameters.encode_result(value)

    def _packed(self, result: str | None) -> str | None:
        return self._payloads.pack_now(result) if result and self._payloads else result

    def _unpacked(self, text: str | None) -> str | None:
        return self._payloads.unpack_now(text) if text and self._payloads else text


def _or_fail(reason: str, convert: Callable[[], Any]) -> Any:
    """Returns what `convert` does. A BadPayload from it is a failure that another attempt would only repeat."""
    try:
        return convert()
    except BadPayload as error:
        raise (NotRun if reason == BAD_INPUT else Failure)(str(error), reason=reason) from None


class _ExitsAsErrors:
    """A task factory under which `sys.exit()`, in a task that an activity starts, does not end the event loop."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __call__(self, loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> Any:
        if not running_context.get(None):
            return self._make(loop, coroutine, options)
        task = self._make(loop, _without_exit(coroutine), options)
        task.add_done_callback(lambda _: coroutine.close())  # it never ran if the task was cancelled at once
        return task

    def _make(self, loop: asyncio.AbstractEventLoop, coroutine: Any, options: Any) -> Any:
        return self._inner(loop, coroutine, **options) if self._inner else asyncio.Task(coroutine, loop=loop, **options)


async def _without_exit(coroutine: Coroutine[Any, Any, Any]) -> Any:
    try:
        return await coroutine
    except SystemExit as exit:
        raise RuntimeError(f"A task of the activity called sys.exit({exit.code!r})") from exit


def _contain_exits(loop: asyncio.AbstractEventLoop) -> None:
    if not isinstance(factory := loop.get_task_factory(), _ExitsAsErrors):
        loop.set_task_factory(_ExitsAsErrors(factory))
