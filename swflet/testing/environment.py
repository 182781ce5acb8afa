"""Workers and a client on an in-memory emulator, for async tests."""

import asyncio
from contextlib import AsyncExitStack
from datetime import datetime
from typing import Any, Generic, ParamSpec, Self, TypeVar, Unpack, overload

from swflet.flow.authoring.definitions import Activity, Workflow
from swflet.flow.authoring.messages import Query, Signal
from swflet.flow.client.client import Client
from swflet.flow.client.handle import Handle
from swflet.flow.options import Duration, seconds
from swflet.flow.recovery.options import RewindOptions
from swflet.flow.recovery.preview import Preview
from swflet.flow.replay.catalogue import Fakes, Servable
from swflet.flow.worker.worker import Worker
from swflet.swf.shapes import Json
from swflet.testing.replayer import Replayer
from swflet.testing.timekeeper import Timekeeper

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

_QUERY_SECONDS = 4  # a handle takes two to call a name unknown
_DRAIN_SECONDS = 1  # a test may well end while an activity waits


class AsyncWorkflows:
    """Runs workers and a client on an in-memory emulator, and skips idle time. Use it in `async with`.

    Args:
        endpoint: The URL of a `swflet serve --in-memory`.
        domain: The SWF domain.
        payloads: `s3://BUCKET/PREFIX`, for values that are too large for SWF.
        time_skipping: Whether waiting for a result skips time.
        patience: How much real time may pass without change before a list counts as unserved, or a run as stalled.
        timeout: How much real time one wait may take.
        replay: Whether each history is replayed too, to find code that is not deterministic.
    """

    def __init__(
        self,
        endpoint: str,
        *,
        domain: str = "default",
        payloads: str | None = None,
        time_skipping: bool = True,
        patience: Duration = 2,
        timeout: Duration = 60,
        replay: bool = True,
    ) -> None:
        self.client = Client(domain, endpoint=endpoint, payloads=payloads)
        self._replayer = Replayer(self.client) if replay else None
        self._workers: dict[Worker, AsyncExitStack] = {}
        self._time = Timekeeper(self.client, time_skipping, seconds(patience), seconds(timeout))

    async def __aenter__(self) -> Self:
        await self.client.__aenter__()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            await asyncio.gather(*(stack.aclose() for stack in self._workers.values()))
            if self._replayer and not kind:
                await self._replayer.check()
        finally:
            await self.client.__aexit__()

    async def serve(
        self, *served: Servable, fakes: Fakes | None = None, task_list: str | None = None, **options: Any
    ) -> Worker:
        """Starts and returns a worker. It takes `Worker`'s arguments, less the client."""
        options.setdefault("drain_timeout", _DRAIN_SECONDS)
        worker, stack = Worker(self.client, *served, fakes=fakes, task_list=task_list, **options), AsyncExitStack()
        self._time.workers.append(await stack.enter_async_context(worker))
        self._workers[worker] = stack
        if self._replayer:
            self._replayer.follow(worker)
        return worker

    async def stop(self, worker: Worker) -> None:
        """Stops a worker that `serve` returned, as for a deployment of new code."""
        await self._workers.pop(worker).aclose()

    async def start(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> "AsyncRun[R]":
        """Starts the workflow with these arguments, and returns its run."""
        return AsyncRun(await self.client.start(workflow, *args, **kwargs), self._time, self._replayer)

    async def run(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Starts the workflow with these arguments, and returns its result."""
        return await (await self.start(workflow, *args, **kwargs)).result()

    def handle(
        self, workflow_id: str, run_id: str | None = None, *, workflow: Workflow[..., Any] | None = None
    ) -> "AsyncRun[Any]":
        """Returns a run that has started. The arguments are those of `Client.handle`."""
        return AsyncRun(self.client.handle(workflow_id, run_id, workflow=workflow), self._time, self._replayer)

    async def complete(self, token: str, activity: Activity[..., R], result: R) -> None:
        """Gives `result` to the task with this `token`, which `activity` left open with `complete_later`."""
        await self.client.complete(token, activity, result)

    async def fail(self, token: str, error: BaseException) -> None:
        """Fails the task with this `token`, as if its activity had raised `error`."""
        await self.client.fail(token, error)

    async def settle(self) -> None:
        """Waits until the workers have done all that can be done without time passing."""
        await self._time.advance(0)

    async def advance(self, duration: Duration) -> None:
        """Lets `duration` pass. The workers react to each deadline on the way."""
        await self._time.advance(seconds(duration))

    async def jump(self, duration: Duration) -> None:
        """Moves the clock by `duration` at once, as if every worker had frozen. Tasks in progress may time out."""
        await self._time.jump(seconds(duration))

    async def now(self) -> datetime:
        """Returns the emulator's time."""
        return await self._time.now()


class AsyncRun(Generic[R]):
    """A `Handle` whose calls first let the workers catch up, so that a test does not race them."""

    def __init__(self, handle: Handle[R], time: Timekeeper, replayer: Replayer | None) -> None:
        self.id, self.handle, self._time, self._replayer = handle.id, handle, time, replayer

    @property
    def run_id(self) -> str | None:
        """The run's id."""
        return self.handle.run_id

    async def result(self) -> R:
        """Returns the result. Raises `WorkflowBug` if any workflow is stuck, and `Stalled` if this one cannot end."""
        await self._time.until_closed(self.id, self.run_id)
        if self._replayer:
            await self._replayer.check()
        return await self.handle.result()

    @overload
    async def signal(self, signal: Signal[None]) -> None: ...
    @overload
    async def signal(self, signal: Signal[T], value: T) -> None: ...
    async def signal(self, signal: Signal[Any], value: Any = None) -> None:
        """Sends the signal, with `value` if it carries one."""
        await (await self._caught_up()).signal(signal, value)

    async def query(self, query: Query[T]) -> T:
        """Returns the query's latest answer."""
        handle = await self._caught_up()
        try:
            async with asyncio.timeout(max(self._time.patience, _QUERY_SECONDS)):
                return await handle.query(query)
        except TimeoutError:
            raise await self._time.stalled(f"{self.id!r} does not answer the query {query.name!r}.") from None

    async def cancel(self, reason: str = "") -> None:
        """Asks the workflow to stop."""
        await (await self._caught_up()).cancel(reason)

    async def terminate(self, reason: str = "") -> None:
        """Ends the run at once, and records `reason`."""
        await (await self._caught_up()).terminate(reason)

    async def stuck(self) -> Json | None:
        """Returns the `error`, `event` and `line` of the bug that holds the run up, or None if none does."""
        return await (await self._caught_up()).stuck()

    async def describe(self) -> Json:
        """Returns SWF's DescribeWorkflowExecution reply."""
        return await (await self._caught_up()).describe()

    async def history(self) -> list[Json]:
        """Returns all of the run's events, as they are on the wire."""
        return await (await self._caught_up()).history()

    async def pause(self, reason: str = "") -> None:
        """Has the run hand out no tasks."""
        await (await self._caught_up()).pause(reason)

    async def unpause(self, reason: str = "") -> None:
        """Has the run hand out its tasks again."""
        await (await self._caught_up()).unpause(reason)

    async def resume(self, **options: Unpack[RewindOptions]) -> "AsyncRun[R]":
        """Has a workflow that did not complete go on, as `Handle.resume` does, and returns the new run."""
        return AsyncRun(await (await self._caught_up()).resume(**options), self._time, self._replayer)

    async def rewind(self, to: int, **options: Unpack[RewindOptions]) -> "AsyncRun[R]":
        """Takes the workflow back to before an event, as `Handle.rewind` does, and returns the new run."""
        return AsyncRun(await (await self._caught_up()).rewind(to, **options), self._time, self._replayer)

    async def preview(self, to: int | None = None, **options: Unpack[RewindOptions]) -> Preview:
        """Returns what `resume` or `rewind` would do."""
        return await (await self._caught_up()).preview(to, **options)

    async def _caught_up(self) -> Handle[R]:
        await self._time.catch_up()
        return self.handle
