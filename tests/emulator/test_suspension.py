import asyncio
from contextvars import ContextVar

import pytest

from emulator import suspension


def test_a_call_carries_nothing_over_to_the_next():
    variable = ContextVar("variable", default="unset")

    def swap(value):
        before = variable.get()
        variable.set(value)
        return before, suspension.wait(asyncio.sleep(0, value))

    async def calls():
        with pytest.raises(ZeroDivisionError):
            await suspension.run(divmod, 1, 0, before_waiting=lambda: None)
        return [await suspension.run(swap, value, before_waiting=lambda: None) for value in "ab"]

    assert asyncio.run(calls()) == [("unset", "a"), ("unset", "b")]
