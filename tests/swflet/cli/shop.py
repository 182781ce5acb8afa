"""Workflows for the command line to drive."""

import swflet

add = swflet.Signal("add", int)
total = swflet.Query("total", int)
calls: list[str] = []


@swflet.activity
async def reserve() -> None:
    calls.append("reserve")


@swflet.activity
async def charge() -> None:
    calls.append("charge")
    if calls.count("charge") == 1:
        raise swflet.Failure("the card was declined")


@swflet.workflow
async def checkout(item: str) -> dict[str, str]:
    await reserve()
    await charge()
    return {"sold": item}


@swflet.workflow
async def basket() -> int:
    numbers = [await add.receive()]
    total.answer(lambda: sum(numbers))
    return numbers[0] + await add.receive()


@swflet.workflow
async def echo(text: str) -> str:
    return text


@swflet.workflow
async def buggy() -> float:
    return 1 / 0
