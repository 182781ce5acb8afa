"""The test environment for plain tests. Its event loop runs in a thread, so workers go on between calls."""

import asyncio
import threading
from collections.abc import Coroutine, Iterable
from contextlib import ExitStack
from datetime import datetime
from typing import Any, Generic, ParamSpec, Self, TypeVar, overload

from swflet.flow.authoring.definitions import Activity, Workflow
from swflet.flow.authoring.messages import Query, Signal
from swflet.flow.options import Duration
from swflet.flow.replay.catalogue import Fakes, Servable
from swflet.flow.worker.worker import Worker
from swflet.swf.shapes import Json
from swflet.testing.environment import AsyncRun, AsyncWorkflows

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")


class Workflows:
    """Use it in `with`. It takes the settings of `AsyncWorkflows`, and has the same methods."""

    def __init__(self, endpoint: str, **settings: Any) -> None:
        self._inner = AsyncWorkflows(endpoint, **settings)
        self.client = self._inner.client

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        thread = threading.Thread(target=self._run_loop, name="swflet-testing", daemon=True)
        thread.start()
        with ExitStack() as stack:
            stack.callback(thread.join, 5)
            stack.callback(self._loop.call_soon_threadsafe, self._loop.stop)
            self.call(self._inner.__aenter__())
            stack.callback(lambda: self.call(self._inner.__aexit__()))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Awaits anything that uses `client`."""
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
        return self.call(self._inner.serve(*served, fakes=fakes, task_list=task_list, **options))

    def stop(self, worker: Worker) -> None:
        self.call(self._inner.stop(worker))

    def start(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> "Run[R]":
        return Run(self.call(self._inner.start(workflow, *args, **kwargs)), self)

    def run(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.call(self._inner.run(workflow, *args, **kwargs))

    def handle(
        self, workflow_id: str, run_id: str | None = None, *, workflow: Workflow[..., Any] | None = None
    ) -> "Run[Any]":
        return Run(self._inner.handle(workflow_id, run_id, workflow=workflow), self)

    def complete(self, token: str, activity: Activity[..., R], result: R) -> None:
        self.call(self._inner.complete(token, activity, result))

    def fail(self, token: str, error: BaseException) -> None:
        self.call(self._inner.fail(token, error))

    def settle(self) -> None:
        self.call(self._inner.settle())

    def advance(self, duration: Duration) -> None:
        self.call(self._inner.advance(duration))

    def jump(self, duration: Duration) -> None:
        self.call(self._inner.jump(duration))

    def now(self) -> datetime:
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
        return self._inner.run_id

    def result(self) -> R:
        return self._workflows.call(self._inner.result())

    @overload
    def signal(self, signal: Signal[None]) -> None: ...
    @overload
    def signal(self, signal: Signal[T], value: T) -> None: ...
    def signal(self, signal: Signal[Any], value: Any = None) -> None:
        self._workflows.call(self._inner.signal(signal, value))

    def query(self, query: Query[T]) -> T:
        return self._workflows.call(self._inner.query(query))

    def cancel(self) -> None:
        self._workflows.call(self._inner.cancel())

    def terminate(self, reason: str = "") -> None:
        self._workflows.call(self._inner.terminate(reason))

    def stuck(self) -> Json | None:
        return self._workflows.call(self._inner.stuck())

    def describe(self) -> Json:
        return self._workflows.call(self._inner.describe())

    def history(self) -> list[Json]:
        return self._workflows.call(self._inner.history())

    def resume(self, *, redo: Iterable[Activity[..., Any] | Workflow[..., Any] | str] = ()) -> "Run[R]":
        return Run(self._workflows.call(self._inner.resume(redo=redo)), self._workflows)
