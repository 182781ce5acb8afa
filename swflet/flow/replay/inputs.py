"""Unpacks what a history gives a workflow: its input, its steps' results and its signals."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from tempfile import SpooledTemporaryFile
from typing import IO, Never, cast

from swflet.flow.failures import BadPayload, WorkflowBug
from swflet.flow.payloads.packing import (
    MAX_BYTES,
    MAX_SIGNAL_BYTES,
    DamagedPayload,
    Packed,
    Payloads,
    inflate,
    read_packed,
)
from swflet.flow.runtime.mail import Message
from swflet.swf.events import members_of
from swflet.swf.shapes import Event, EventOf

_BYTES_IN_MEMORY = 256 * 1024


class Unpacker:
    """Unpacks one run's payloads. Signals stay compressed until they are read, those from S3 in a temporary file."""

    def __init__(self, payloads: Payloads) -> None:
        self._payloads = payloads
        self._fetched: dict[tuple[str, int], Callable[[], str]] = {}

    async def input_of(self, event: Event, format: int) -> Event | Message:
        """Returns a signal as a message, and any other event with its result unpacked."""
        if event.type == "WorkflowExecutionSignaled":
            signal = event.attributes
            message = await self.message(signal["signalName"], signal.get("input"), event.id, format)
            message.sender, message.time = signal.get("externalWorkflowExecution", {}).get("workflowId", ""), event.time
            return message
        result = members_of(event).get("result")
        if not read_packed(result) or (format > 1 and event.type == "LambdaFunctionCompleted"):  # it packs nothing
            return event
        try:
            text = await self._payloads.unpack(str(result))
        except BadPayload as error:
            if format == 1 and isinstance(error, DamagedPayload):
                return event
            raise WorkflowBug(str(error), event.id, "no line") from None
        return cast(Event, EventOf(event.id, event.type, event.time, members_of(event) | {"result": text}))

    async def message(self, name: str, text: str | None, number: int, format: int) -> Message:
        """Returns a signal. If it cannot be unpacked, the error comes when it is read, which it may never be."""
        if not (packed := read_packed(text)):
            return Message(name, text, number)
        limit = MAX_SIGNAL_BYTES if format > 1 else MAX_BYTES
        if not packed.url:
            return Message(name, text, number, partial(inflate, packed, None, limit))
        if (packed.url, limit) not in self._fetched:
            self._fetched[packed.url, limit] = await self._fetch(packed, limit)
        return Message(name, text, number, self._fetched[packed.url, limit])

    def close(self) -> None:
        """Deletes the temporary file."""
        if "_file" in vars(self):
            self._file.close()

    @cached_property
    def _file(self) -> IO[bytes]:
        return SpooledTemporaryFile(_BYTES_IN_MEMORY)

    async def _fetch(self, packed: Packed, limit: int) -> Callable[[], str]:
        try:
            compressed = await self._payloads.fetch(packed.url, limit)
        except BadPayload as error:
            return partial(_raise, type(error), str(error))
        offset, length = self._file.seek(0, 2), self._file.write(compressed)

        def read() -> str:
            self._file.seek(offset)
            return inflate(packed, self._file.read(length), limit)

        return read


def _raise(kind: type[BadPayload], message: str) -> Never:
    raise kind(message)


def signals_early(inputs: list[Event | Message]) -> Iterator[Event | Message]:
    """Yields the inputs with signals before the results among them, so that code does not finish with one unseen.

    Signals never pass a timer: what came after a deadline must not count as on time.
    """
    held: list[Event] = []
    for item in inputs:
        if isinstance(item, Message):
            yield item
        else:
            held.append(item)
            if item.type == "TimerFired":
                yield from held
                held = []
    yield from held
