"""What a step's call returns: a coroutine that cannot be mistaken for its result."""

from collections.abc import Callable, Coroutine, Generator
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar

from swflet.flow.runtime.run_state import current

P = ParamSpec("P")
R = TypeVar("R")


class Unawaited(Coroutine[Any, Any, R], Generic[R]):
    """A plain coroutine is true, so `if approval.receive():` would go ahead with no approval. This sticks the run."""

    __slots__ = ("_coroutine",)

    def __init__(self, coroutine: Coroutine[Any, Any, R]) -> None:
        self._coroutine = coroutine

    def __await__(self) -> Generator[Any, None, R]:
        return self._coroutine.__await__()

    def send(self, value: Any, /) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()

    def __bool__(self) -> bool:
        if current().format > 1:
            current().loop.halt("This tests a call, and not its result. Add `await`, or compare it with None")
        return True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._coroutine, name)


def must_be_awaited(call: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, Coroutine[Any, Any, R]]:
    """Has a function that workflows call return an `Unawaited`, and raise at once outside a workflow."""

    @wraps(call)
    def checked(*args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, R]:
        current()
        return Unawaited(call(*args, **kwargs))

    return checked
