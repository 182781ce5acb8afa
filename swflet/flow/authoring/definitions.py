"""The decorators, and the typed objects that they make."""

import copy
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from functools import partial, update_wrapper
from typing import Any, Generic, Never, ParamSpec, Protocol, Self, TypeVar, Unpack, overload

from swflet.flow.authoring import calls
from swflet.flow.authoring.calls import Child
from swflet.flow.options import (
    ActivityOptions,
    Json,
    WorkflowOptions,
    activity_settings,
    checked_name,
    workflow_settings,
)
from swflet.flow.payloads.values import Signature
from swflet.flow.runtime.event_loop import calling_line

P = ParamSpec("P")
R = TypeVar("R")

DEFAULT_TASK_LIST = "default"


class _Definition:
    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        update_wrapper(self, function, updated=())  # type: ignore[arg-type]
        self.function, self.signature = function, Signature(function)
        self._configure(options)

    def _configure(self, options: Mapping[str, Any]) -> None:
        self.name = checked_name(options.get("name", self.function.__name__), "a type's name")
        self.version = checked_name(options.get("version", "1"), "a version", 64)
        self.type = {"name": self.name, "version": self.version}

    def _with(self, options: Mapping[str, Any]) -> Self:
        other = copy.copy(self)
        other._configure(options)
        return other


def _check_known(options: Mapping[str, Any], known: Any) -> None:
    if unknown := sorted(options.keys() - known.__optional_keys__):
        raise TypeError(f"Unknown option {unknown[0]!r}. There are: {', '.join(sorted(known.__optional_keys__))}.")


class Activity(_Definition, Generic[P, R]):
    """Await a call to it in a workflow. `function` is the plain function."""

    chosen: ActivityOptions

    def _configure(self, options: Any) -> None:
        _check_known(options, ActivityOptions)
        super()._configure(options)
        self.chosen = options
        activity_settings(options, DEFAULT_TASK_LIST)  # so that a bad option fails where it is written

    def options(self, **options: Unpack[ActivityOptions]) -> Self:
        return self._with(self.chosen | options)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, R]:
        return calls.run_activity(self, self.signature.encode_input(*args, **kwargs), calling_line())

    def registration(self, task_list: str) -> Json:
        """With defaults, for deciders that are written in another language."""
        settings = activity_settings(self.chosen, task_list)
        return self.type | {
            f"defaultTask{member[0].upper()}{member[1:]}".replace("TaskTask", "Task"): value
            for member, value in settings.items()
        }


class Workflow(_Definition, Generic[P, R]):
    """Start it with a client. In another workflow, await a call to it to run it as a child."""

    chosen: WorkflowOptions

    def _configure(self, options: Any) -> None:
        if not inspect.iscoroutinefunction(self.function):
            raise TypeError(f"The workflow {self.function.__name__} must be an `async def`.")
        _check_known(options, WorkflowOptions)
        super()._configure(options)
        self.chosen = options
        workflow_settings(options, DEFAULT_TASK_LIST)
        if "id" in options:
            checked_name(options["id"], "a workflow id")

    def options(self, **options: Unpack[WorkflowOptions]) -> Self:
        return self._with(self.chosen | options)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, R]:
        return calls.run_child(self, self.signature.encode_input(*args, **kwargs), calling_line())

    def start(self, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, Child[R]]:
        """Starts it as a child, and returns once it is running."""
        return calls.start_child(self, self.signature.encode_input(*args, **kwargs), calling_line())

    def continue_as_new(self, *args: P.args, **kwargs: P.kwargs) -> Never:
        """Ends this run, and starts the same workflow id afresh. Signals that were not received go along."""
        calls.continue_as_new(self, self.signature.encode_input(*args, **kwargs))

    def registration(self, task_list: str) -> Json:
        settings = workflow_settings(self.chosen, task_list)
        defaults = {f"default{member[0].upper()}{member[1:]}": value for member, value in settings.items()}
        return self.type | {member: value for member, value in defaults.items() if member != "defaultTagList"}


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
    """Makes a function, sync or async, an activity."""
    return Activity(function, options) if function else partial(Activity, options=options)


@overload
def workflow(function: Callable[P, Awaitable[R]], /) -> Workflow[P, R]: ...
@overload
def workflow(**options: Unpack[WorkflowOptions]) -> _WorkflowDecorator: ...
def workflow(function: Any = None, /, **options: Any) -> Any:
    """Makes an async function a workflow. It is run again to rebuild its state, so it must be deterministic."""
    return Workflow(function, options) if function else partial(Workflow, options=options)
