"""Signals, which go into a workflow, and queries, which read it."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar, overload

from swflet.flow.authoring import calls
from swflet.flow.authoring.primitives import logger, wait_until
from swflet.flow.authoring.specs import NamedQuery
from swflet.flow.failures import BadPayload, ContinueAsNew, Failure
from swflet.flow.options import checked_name
from swflet.flow.payloads import values
from swflet.flow.payloads.packing import MAX_SIGNAL_BYTES, DamagedPayload, check_size
from swflet.flow.runtime.awaited import must_be_awaited
from swflet.flow.runtime.event_loop import Errand, WorkflowTask, running_task
from swflet.flow.runtime.lines import calling_line
from swflet.flow.runtime.mail import Message
from swflet.flow.runtime.run_state import RunState, current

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
        _check_early(carries, f"the signal {name!r}")

    def encode(self, value: object) -> str | None:
        """Returns a value as the signal's input. Raises BadPayload if it would not arrive equal."""
        try:
            text = values.encode(value, self.carries)
            check_size(text, MAX_SIGNAL_BYTES)
        except BadPayload as error:
            raise BadPayload(f"The signal {self.name!r} cannot be sent: {error}") from None
        return None if value is None else text

    @must_be_awaited
    def receive(self) -> Coroutine[Any, Any, T]:
        """Waits for the next signal, and returns its value."""
        return self._receive(_begin_errand())  # now, since `wait_for` may run the rest in another task

    async def _receive(self, errand: Errand) -> T:
        state, task = current(), running_task()
        box = state.mail.boxes[self.name]
        while True:
            await wait_until(lambda: box and _may_read(state, task))
            for value in self._read(box.popleft()) if box and _may_read(state, task) else ():
                errand.signal = self.name
                return value

    def drain(self) -> list[T]:
        """Takes all the signals that have come, without waiting, and returns their values."""
        state, errand = current(), _begin_errand()
        box = state.mail.boxes[self.name]
        count = len(box) if _may_read(state, running_task()) else 0
        if taken := [value for _ in range(count) for value in self._read(box.popleft())]:
            errand.signal = self.name
        return taken

    def on(self, handler: Callable[[T], object]) -> None:
        """Hands this and every later signal to a function, sync or async. The run waits for it before it closes."""
        state = current()
        state.mail.handlers[self.name], box = partial(self._handle, handler), state.mail.boxes[self.name]
        while box and not (state.is_ending or state.continuation.is_holding):
            self._handle(handler, box.popleft())

    def _handle(self, handler: Callable[[T], object], message: Message) -> None:
        state = current()
        loop, continuation = state.loop, state.continuation
        if state.format > 1 and (state.is_ending or continuation.is_holding or continuation.holds_back(message.key)):
            return state.mail.put_back(message)
        for value in self._read(message):
            outer, loop.errand, continuation.signal_in_hand = loop.errand, Errand(self.name), message.key
            try:
                if isinstance(result := handler(value), Coroutine):
                    state.start_essential(_finish(result, message)).errand = None  # until it begins
                elif state.essential_tasks[0].done():
                    state.mail.too_late[self.name] += 1
            except (Failure, ContinueAsNew) as ending:
                state.start_essential(_end_with(ending))
            finally:
                loop.errand = outer
        return None

    @overload
    def send(self: "Signal[None]", workflow_id: str) -> Coroutine[Any, Any, None]: ...
    @overload
    def send(self, workflow_id: str, value: T) -> Coroutine[Any, Any, None]: ...
    def send(self, workflow_id: str, value: Any = None) -> Coroutine[Any, Any, None]:
        """Sends it from the calling workflow to the one with this id, with `value` if it carries one."""
        meaning = partial(values.meaning, declared=self.carries)
        return calls.send_signal(workflow_id, self.name, self.encode(value), calling_line(), meaning)

    def _read(self, message: Message) -> list[T]:
        """Returns the signal's value in a list, or nothing if the signal is bad and is dropped."""
        state, note, is_unpacked = current(), f"dropped:{message.key}", False
        state.mail.mark_read(message)
        if note in state.notes:
            return []
        try:
            text = message.unpack() if message.unpack and self.carries is not None else message.text
            is_unpacked = True
            return [values.decode(text, self.carries)]
        except BadPayload as error:
            if not (is_unpacked or isinstance(error, DamagedPayload)):  # another worker, or a later try, may fetch it
                state.loop.halt(f"The signal {self.name!r} cannot be fetched: {error}")
            if state.is_replaying and state.format > 1:
                state.loop.halt(f"The signal {self.name!r} was read before, and now cannot be: {error}")
            logger.warning("Dropped the signal %r: %s", self.name, str(error))
            state.notes.add(note)
            return []


def _check_early(declared: Any, what: str) -> None:
    with suppress(NameError):  # its type may refer to a class that is defined further down
        values.check_type(declared, what)


def _begin_errand() -> Errand:
    """Notes that the calling task is done with the signal before, since it asks for another."""
    errand, task = Errand(), running_task() if current() else None
    if task and not task.handles:
        task.errand = errand
    return errand


def _may_read(state: RunState, task: WorkflowTask | None) -> bool:
    """Returns whether the task may take a signal. It may not if the run would end before it could use one."""
    if state.format == 1 or (task and (task.handles or task is state.continuing_task)):
        return True
    return not (state.continuing_task or state.continuation.is_holding or state.essential_tasks[0].done())


async def _finish(work: Coroutine[Any, Any, object], message: Message) -> None:
    state, task = current(), running_task()
    if state.is_ending or not task:  # since this task was made
        work.close()
        state.mail.put_back(message)
    else:
        task.errand, task.handles = Errand(message.name), message.key
        await work


async def _end_with(ending: BaseException) -> None:
    raise ending


class Query(NamedQuery, Generic[T]):
    """A value that a workflow publishes with each decision. Reading it needs no worker and adds no event.

    Args:
        name: What callers ask for.
        returns: The type of the answer.
    """

    def __init__(self, name: str, returns: type[T]) -> None:
        self.name, self.returns = name, returns
        _check_early(returns, f"the query {name!r}")

    def answer(self, function: Callable[[], T]) -> None:
        """Has `function` give the answer from now on. It must not change the workflow's state."""
        current().queries[self.name] = lambda: values.encode(function(), self.returns)
