"""The parts between a socket and the service, each by itself."""

import asyncio
from contextvars import ContextVar

import pytest
from greenlet import getcurrent

from emulator.http.joined_writes import JoinedWrites
from emulator.runtime import suspension

HEAD = b"HTTP/1.1 200 OK\r\n\r\n"


class Wire(asyncio.Transport):
    def __init__(self):
        self.written, self.is_closed = [], False

    def write(self, data):
        self.written.append(data)

    def is_closing(self):
        return self.is_closed

    def close(self):
        self.is_closed = True


@pytest.mark.parametrize(
    ("writes", "closes", "written"),
    [
        ([HEAD, b"one", b"two"], False, [HEAD + b"one", b"two"]),
        ([HEAD, b"HTTP/ as a body"], False, [HEAD + b"HTTP/ as a body"]),
        ([HEAD], False, [HEAD]),
        ([HEAD], True, [HEAD]),
    ],
)
def test_a_head_goes_with_its_body_or_soon_without(writes, closes, written):
    async def write():
        transport = JoinedWrites(wire := Wire(), asyncio.get_running_loop())
        for data in writes:
            transport.write(data)
        if closes:
            transport.close()
        await asyncio.sleep(0)
        return wire.written

    assert asyncio.run(write()) == written


def test_a_reused_greenlet_carries_nothing_from_one_call_to_the_next():
    variable = ContextVar("variable", default="unset")

    def swap(value):
        before = variable.get()
        variable.set(value)
        return getcurrent(), before, suspension.wait(asyncio.sleep(0, value))

    async def calls():
        with pytest.raises(ZeroDivisionError):
            await suspension.run(divmod, 1, 0, before_waiting=lambda: None)
        return [await suspension.run(swap, value, before_waiting=lambda: None) for value in "ab"]

    first, second = asyncio.run(calls())
    assert first == (second[0], "unset", "a")
    assert second[1:] == ("unset", "b")
