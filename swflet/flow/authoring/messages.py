"""Signals, which go into a workflow, and queries, which read it."""

import inspect
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar, overload

from swflet.flow.authoring import calls
from swflet.flow.authoring.primitives import logger, wait_until
from swflet.flow.failures import BadPayload, ContinueAsNew, Failure
from swflet.flow.options import checked_name
from swflet.flow.payloads import values
from swflet.flow.runtime.event_loop import calling_line
from swflet.flow.runtime.run_state import current

T = TypeVar("T")


class Signal(Generic[T]):
    """A message that is sent into a running workflow. Signals wait in order until they are received.

    Args:
        name: The signal's name in SWF.
        carries: The type of its value, if it has one.
    """

    @overload
    def __init__(self: "Signal[None]", name: str) -> None: ...
    @overload
    def __init__(self, name: str, carries: type[T]) -> None: ...
    def __init__(self, name: str, carries: Any = None) -> None:
        self.name, self.carries = checked_name(name, "a signal's name"), carries

    def encode(self, value: object) -> str | None:
        """Returns a value as the signal's input."""
        return None if value is None else values.encode(value, self.carries)

    async def receive(self) -> T:
        """Waits for the next signal, and returns its value."""
        mailbox = current().mailboxes[self.name]
        while True:
            await wait_until(lambda: mailbox)
            for value in self._decoded(mailbox.popleft()) if mailbox else ():
                return value

    def drain(self) -> list[T]:
        """Takes all the signals that have come, without waiting, and returns their values."""
        mailbox = current().mailboxes[self.name]
        return [value for _ in range(len(mailbox)) for value in self._decoded(mailbox.popleft())]

    def on(self, handler: Callable[[T], object]) -> None:
        """Hands this and every later signal to a function, sync or async. The run waits for it before it closes."""
        state = current()

        def handle(text: str | None) -> None:
            for value in self._decoded(text):
                try:
                    if inspect.iscoroutine(result := handler(value)):
                        state.start_essential(finish(result, text))
                except (Failure, ContinueAsNew) as ending:
                    state.start_essential(end_with(ending))

        async def finish(work: Coroutine[Any, Any, object], text: str | None) -> None:
            if state.is_ending:  # since this task was made
                work.close()
                mailbox.append(text)
            else:
                await work

        async def end_with(ending: BaseException) -> None:
            raise ending

        state.signal_handlers[self.name], mailbox = handle, state.mailboxes[self.name]
        while mailbox and not state.is_ending:
            handle(mailbox.popleft())

    @overload
    def send(self: "Signal[None]", workflow_id: str) -> Coroutine[Any, Any, None]: ...
    @overload
    def send(self, workflow_id: str, value: T) -> Coroutine[Any, Any, None]: ...
    def send(self, workflow_id: str, value: Any = None) -> Coroutine[Any, Any, None]:
        """Sends it from the calling workflow to the one with this id, with `value` if it carries one."""
        return calls.send_signal(workflow_id, self.name, self.encode(value), calling_line())

    def _decoded(self, text: str | None) -> list[T]:
        try:
            return [values.decode(text, self.carries)]
        except BadPayload as error:
            logger.warning("Dropped the signal %r: %s", self.name, error)
            return []


class Query(Generic[T]):
    """A value that a workflow publishes with each decision. Reading it needs no worker and adds no event.

    Args:
        name: What callers ask for.
        returns: The type of the answer.
    """

    def __init__(self, name: str, returns: type[T]) -> None:
        self.name, self.returns = name, returns

    def answer(self, function: Callable[[], T]) -> None:
        """Has `function` give the answer from now on. It must not change the workflow's state."""
        current().queries[self.name] = lambda: values.encode(function(), self.returns)
