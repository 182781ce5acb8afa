"""The decorators `activity` and `workflow`, and the typed objects that they make."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, Generic, Never, ParamSpec, Protocol, TypeVar, Unpack, overload

from swflet.flow.authoring import calls
from swflet.flow.authoring.calls import Child
from swflet.flow.authoring.specs import ActivitySpec, WorkflowSpec
from swflet.flow.options import ActivityOptions, WorkflowOptions
from swflet.flow.runtime.awaited import must_be_awaited
from swflet.flow.runtime.lines import calling_line

P = ParamSpec("P")
R = TypeVar("R")


class Activity(ActivitySpec, Generic[P, R]):
    """A function that workers run for workflows. `@swflet.activity` makes one, and `function` is the plain function."""

    @must_be_awaited
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, R]:
        """Runs the activity from a workflow, with its retries. Awaiting it gives the result, or `ActivityFailed`."""
        return calls.run_activity(self, self.parameters.encode_input(*args, **kwargs), calling_line())


class Workflow(WorkflowSpec, Generic[P, R]):
    """An async function whose progress SWF keeps. `@swflet.workflow` makes one, and a `Client` starts it."""

    @must_be_awaited
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, R]:
        """Runs it as a child of the calling workflow. Awaiting it gives the result, or `WorkflowFailed`."""
        return calls.run_child(self, self.parameters.encode_input(*args, **kwargs), calling_line())

    @must_be_awaited
    def start(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, Child[R]]:
        """Starts it as a child of the calling workflow, with these arguments, and returns once it is running."""
        return calls.start_child(self, self.parameters.encode_input(*args, **kwargs), calling_line())

    def continue_as_new(self, *args: P.args, **kwargs: P.kwargs) -> Never:
        """Ends this run, and starts the same workflow id afresh with these arguments. Unread signals go along."""
        calls.continue_as_new(self, self.parameters.encode_input(*args, **kwargs))


class _ActivityDecorator(Protocol):
    @overload
    def __call__(self, function: Callable[P, Awaitable[R]], /) -> Activity[P, R]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Activity[P, R]: ...


class _WorkflowDecorator(Protocol):
    def __call__(self, function: Callable[P, Awaitable[R]], /) -> Workflow[P, R]: ...


@overload
def activity(function: Callable[P, Awaitable[R]], /) -> Activity[P, R]: ...
@overload
def activity(function: Callable[P, R], /) -> Activity[P, R]: ...
@overload
def activity(**options: Unpack[ActivityOptions]) -> _ActivityDecorator: ...
def activity(function: Any = None, /, **options: Any) -> Any:
    """Makes a function, sync or async, an activity. Durations are seconds or a `timedelta`.

    Args:
        function: The function, when the decorator is used without options.
        name: The SWF type's name, by default the function's.
        version: The SWF type's version, by default "1".
        task_list: Where its tasks go, by default the calling workflow's list.
        priority: Tasks with a higher one are handed out first.
        timeout: How long one attempt may take, by default ten minutes.
        queue_timeout: How long a task may wait for a worker, by default without end.
        heartbeat_timeout: How long the worker may be silent. The worker then heartbeats by itself.
        auto_heartbeat: If False, only the activity's own heartbeats count, so it times out when they stop.
        retry: A `Retry`, by default three attempts.
        local: Run it inside the decision task, which suits short work that is safe to repeat.
        wait_for_cancel: A cancelled call waits until the activity has ended.
        compare_input: If False, a replay accepts another input or task list than the history has.
    """
    return Activity(function, options) if function else partial(Activity, options=options)


@overload
def workflow(function: Callable[P, Awaitable[R]], /) -> Workflow[P, R]: ...
@overload
def workflow(**options: Unpack[WorkflowOptions]) -> _WorkflowDecorator: ...
def workflow(function: Any = None, /, **options: Any) -> Any:
    """Makes an async function a workflow. It is run again to rebuild its state, so it must be deterministic.

    Args:
        function: The function, when the decorator is used without options.
        name: The SWF type's name, by default the function's.
        version: The SWF type's version, by default "1".
        task_list: Where its decision tasks go, by default the client's or the parent's list.
        priority: Tasks with a higher one are handed out first.
        id: The workflow id, by default a new one. Only one run with an id is open at a time.
        if_open: What a client's start does if the id has an open run: "refuse", the default, or "return" that run.
        if_completed: The same if a run of the id has completed: "allow" another, the default, "refuse" or "return".
        timeout: How long the run may take, in seconds or as a `timedelta`, by default 365 days.
        decision_timeout: How long one decision task may take, by default 30 seconds.
        tags: Up to five, by which runs can be listed.
        child_policy: What becomes of its children if it is terminated or times out, by default "TERMINATE".
        lambda_role: The IAM role under which `run_lambda` invokes functions.
        compare_input: If False, a parent's replay accepts another input, id or task list than the history has.
    """
    return Workflow(function, options) if function else partial(Workflow, options=options)
