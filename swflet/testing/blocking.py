"""The test environment for plain tests. Its event loop runs in a thread, so workers go on between calls."""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import ExitStack
from datetime import datetime
from typing import Any, Generic, ParamSpec, Self, TypeVar, Unpack, overload

from swflet.flow.authoring.definitions import Activity, Workflow
from swflet.flow.authoring.messages import Query, Signal
from swflet.flow.options import Duration
from swflet.flow.recovery.options import RewindOptions
from swflet.flow.recovery.preview import Preview
from swflet.flow.replay.catalogue import Fakes, Servable
from swflet.flow.worker.worker import Worker
from swflet.swf.shapes import Json
from swflet.testing.environment import AsyncRun, AsyncWorkflows

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")


class Workflows:
    """`AsyncWorkflows` for plain tests, with the same `endpoint` and `settings`. Use it in `with`."""

    def __init__(self, endpoint: str, **settings: Any) -> None:
        self._inner = AsyncWorkflows(endpoint, **settings)
        self.client = self._inner.client
        self._error: type[BaseException] | None = None

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        thread = threading.Thread(target=self._run_loop, name="swflet-testing", daemon=True)
        thread.start()
        with ExitStack() as stack:
            stack.callback(thread.join, 5)
            stack.callback(self._loop.call_soon_threadsafe, self._loop.stop)
            self.call(self._inner.__aenter__())
            stack.callback(lambda: self.call(self._inner.__aexit__(self._error)))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._error = kind
        self._stack.close()

    def call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Awaits a coroutine that uses `client` on the workers' loop, and returns its result."""
        if asyncio._get_running_loop() is self._loop:
            coroutine.close()
            raise RuntimeError("This would block the workers' own loop. In an async activity, await `.client`.")
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C or a test's timeout

    def serve(
        self, *served: Servable, fakes: Fakes | None = None, task_list: str | None = None, **options: Any
    ) -> Worker:
        """Starts and returns a worker. It takes `Worker`'s arguments, less the client."""
        return self.call(self._inner.serve(*served, fakes=fakes, task_list=task_list, **options))

    def stop(self, worker: Worker) -> None:
        """Stops a worker that `serve` returned, as for a deployment of new code."""
        self.call(self._inner.stop(worker))

    def start(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> "Run[R]":
        """Starts the workflow with these arguments, and returns its run."""
        return Run(self.call(self._inner.start(workflow, *args, **kwargs)), self)

    def run(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Starts the workflow with these arguments, and returns its result."""
        return self.call(self._inner.run(workflow, *args, **kwargs))

    def handle(
        self, workflow_id: str, run_id: str | None = None, *, workflow: Workflow[..., Any] | None = None
    ) -> "Run[Any]":
        """Returns a run that has started. The arguments are those of `Client.handle`."""
        return Run(self._inner.handle(workflow_id, run_id, workflow=workflow), self)

    def complete(self, token: str, activity: Activity[..., R], result: R) -> None:
        """Gives `result` to the task with this `token`, which `activity` left open with `complete_later`."""
        self.call(self._inner.complete(token, activity, result))

    def fail(self, token: str, error: BaseException) -> None:
        """Fails the task with this `token`, as if its activity had raised `error`."""
        self.call(self._inner.fail(token, error))

    def settle(self) -> None:
        """Waits until the workers have done all that can be done without time passing."""
        self.call(self._inner.settle())

    def advance(self, duration: Duration) -> None:
        """Lets `duration` pass. The workers react to each deadline on the way."""
        self.call(self._inner.advance(duration))

    def jump(self, duration: Duration) -> None:
        """Moves the clock by `duration` at once, as if every worker had frozen. Tasks in progress may time out."""
        self.call(self._inner.jump(duration))

    def now(self) -> datetime:
        """Returns the emulator's time."""
        return self.call(self._inner.now())

    def _run_loop(self) -> None:
        try:
            self._loop.run_forever()
        finally:
            self._loop.close()


class Run(Generic[R]):
    """An `AsyncRun` whose methods block."""

    def __init__(self, inner: AsyncRun[R], workflows: Workflows) -> None:
        self.id, self.handle, self._inner, self._workflows = inner.id, inner.handle, inner, workflows

    @property
    def run_id(self) -> str | None:
        """The run's id."""
        return self._inner.run_id

    def result(self) -> R:
        """Returns the result. Raises `WorkflowBug` if any workflow is stuck, and `Stalled` if this one cannot end."""
        return self._workflows.call(self._inner.result())

    @overload
    def signal(self, signal: Signal[None]) -> None: ...
    @overload
    def signal(self, signal: Signal[T], value: T) -> None: ...
    def signal(self, signal: Signal[Any], value: Any = None) -> None:
        """Sends the signal, with `value` if it carries one."""
        self._workflows.call(self._inner.signal(signal, value))

    def query(self, query: Query[T]) -> T:
        """Returns the query's latest answer."""
        return self._workflows.call(self._inner.query(query))

    def cancel(self, reason: str = "") -> None:
        """Asks the workflow to stop."""
        self._workflows.call(self._inner.cancel(reason))

    def terminate(self, reason: str = "") -> None:
        """Ends the run at once, and records `reason`."""
        self._workflows.call(self._inner.terminate(reason))

    def stuck(self) -> Json | None:
        """Returns the `error`, `event` and `line` of the bug that holds the run up, or None if none does."""
        return self._workflows.call(self._inner.stuck())

    def describe(self) -> Json:
        """Returns SWF's DescribeWorkflowExecution reply."""
        return self._workflows.call(self._inner.describe())

    def history(self) -> list[Json]:
        """Returns all of the run's events, as they are on the wire."""
        return self._workflows.call(self._inner.history())

    def pause(self, reason: str = "") -> None:
        """Has the run hand out no tasks."""
        self._workflows.call(self._inner.pause(reason))

    def unpause(self, reason: str = "") -> None:
        """Has the run hand out its tasks again."""
        self._workflows.call(self._inner.unpause(reason))

    def resume(self, **options: Unpack[RewindOptions]) -> "Run[R]":
        """Has a workflow that did not complete go on, as `Handle.resume` does, and returns the new run."""
        return Run(self._workflows.call(self._inner.resume(**options)), self._workflows)

    def rewind(self, to: int, **options: Unpack[RewindOptions]) -> "Run[R]":
        """Takes the workflow back to before an event, as `Handle.rewind` does, and returns the new run."""
        return Run(self._workflows.call(self._inner.rewind(to, **options)), self._workflows)

    def preview(self, to: int | None = None, **options: Unpack[RewindOptions]) -> Preview:
        """Returns what `resume` or `rewind` would do."""
        return self._workflows.call(self._inner.preview(to, **options))
