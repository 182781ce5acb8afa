"""The workflows that carry out generated programs. They use only what the release had too.

The saved samples replay against this code. So add kinds of node freely, but leave what the present ones do as it is.
"""

import asyncio
import random
from contextlib import AsyncExitStack, suppress
from typing import Any

import swflet
from tests.swflet.flow.samples.activities import (
    EditedOrder,
    Gift,
    Item,
    Order,
    edited_pay,
    enclosure,
    noise,
    pay,
    process,
    quote,
)

Node = dict[str, Any]

STOP = -1
number = swflet.Signal("number", int)
progress = swflet.Query("progress", int)


def _payment(label, **fields):
    """Returns this worker's activity, and its argument."""
    return (edited_pay, EditedOrder(label, **fields)) if process.is_edited else (pay, Order(label, **fields))


async def _pay(label, *, local=False, once=False, waits=False, **fields):
    activity, order = _payment(label, **fields)
    retry = {"retry": swflet.Retry(attempts=1)} if once else {}
    return (await activity.options(local=local, wait_for_cancel=waits, **retry)(order)).partition(" ")[0]


def _as_a_set(names):
    if process.set_order is None:
        return list(set(names))
    return random.Random(process.set_order).sample(names, len(names))


async def _edit():
    """Stands for a harmless edit. The tasks that are made after it get other hashes."""
    if process.is_edited:
        for _ in range(3):
            asyncio.create_task(asyncio.Event().wait()).cancel()


@swflet.workflow
async def tree(node: Node) -> list[Any]:
    """Returns its log, even if it is cancelled. An entry is a label, what happened, and a value."""
    await _edit()
    walk = _Walk()
    progress.answer(lambda: len(walk.log))
    with suppress(asyncio.CancelledError):
        await walk.run(node)
        walk.note(node["id"], "finished")
    return walk.log


class _Walk:
    """Has a method for each kind of node."""

    def __init__(self):
        self.log, self._background = [], []

    def note(self, label, what, value=None):
        self.log.append([label, what, value])

    async def run(self, node):
        await getattr(self, node["kind"])(node)

    def _tasks(self, node):
        return [asyncio.create_task(self.run(part)) for part in node["parts"]]

    async def call(self, label, **options):
        self.note(label, "called")
        try:
            self.note(label, "got", await _pay(label, **options))
        except swflet.ActivityFailed as failure:
            self.note(label, "failed", failure.reason)

    async def step(self, node):
        padding, tags = noise(node["id"], node["padding"]), frozenset(node["tags"])
        await self.call(node["id"], padding=padding, tags=tags, **node["options"])

    async def twins(self, node):
        await asyncio.gather(*(self.call(node["id"], **node["options"]) for _ in range(2)))

    async def model(self, node):
        self.note(node["id"], "called")
        kind = Gift if node["is_subclass"] else Item
        item = await quote(kind(label=node["id"], unitPrice=7, colours=set(node["colours"])))
        self.note(node["id"], "got", item.label.strip())
        self.note(node["id"], "quoted", [item.unit_price, sorted(item.colours)])

    async def sleep(self, node):
        await self._sleep(node["id"], node["seconds"])

    async def _sleep(self, label, seconds):
        due = asyncio.get_running_loop().time() + seconds
        await asyncio.sleep(seconds)
        self.note(label, "slept", [due - seconds, swflet.now().timestamp() - due])
        self.note(label, "woke", [swflet.info().run_id, due, swflet.now().timestamp()])

    async def timers(self, node):
        lengths = random.Random(node["id"]).choices(range(1, 80), k=node["count"])
        await asyncio.gather(*(self._sleep(node["id"], tenths / 10) for tenths in lengths))

    async def receive(self, node):
        with suppress(TimeoutError):
            if node["in_own_task"]:
                self.note(node["id"], "received", await asyncio.wait_for(number.receive(), 4))
            else:
                async with asyncio.timeout(4):
                    self.note(node["id"], "received", await number.receive())

    async def set_at_once(self, node):
        await asyncio.gather(*(self.call(label, **node["options"]) for label in _as_a_set(node["labels"])))

    async def set_in_turn(self, node):
        for label in _as_a_set(node["labels"]):
            await self.call(label, **node["options"])

    async def fan_out(self, node):
        labels, tags = node["labels"], frozenset(node.get("tags", ()))
        payments = [_payment(label, padding=noise(label, node["padding"]), tags=tags) for label in labels]
        self.log += [[label, "called", None] for label in labels]
        results = await swflet.fan_out(payments[0][0], [order for _, order in payments])
        for label, (_, order), result in zip(labels, payments, results, strict=True):
            receipt, _, padding = result.partition(" ")
            self.note(label, "got", receipt if padding == enclosure(order) else "altered")

    async def child(self, node):
        self.note(node["id"], "started a child")
        entries = await tree(node["parts"][0])
        self.log += entries
        self.note(node["id"], "child returned", entries[-1][:2])

    async def sequence(self, node):
        for part in node["parts"]:
            await self.run(part)

    async def gather(self, node):
        await asyncio.gather(*self._tasks(node))

    async def race(self, node):
        tasks = self._tasks(node)
        done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        self.note(node["id"], "raced", [[tasks.index(task) for task in each] for each in (done, pending)])
        await self.call(f"{node['id']}-won-by-{tasks.index(next(iter(done)))}")

    async def as_completed(self, node):
        async def run(index, part):
            await self.run(part)
            self.note(node["id"], "ended", index)
            return index

        runs = [run(index, part) for index, part in enumerate(node["parts"])]
        for ended in asyncio.as_completed([asyncio.create_task(each) for each in runs] if node["of_tasks"] else runs):
            self.note(node["id"], "yielded", await ended)

    async def group(self, node):
        # Before Python 3.13 a group that fails leaves its task marked as cancelled, which breaks a timeout around it.
        await asyncio.create_task(self._group(node))

    async def _group(self, node):
        """The first part, once it has ended, fails the group. Each of the others cleans up if it is cancelled."""

        async def member(index, part):
            try:
                await self.run(part)
            except asyncio.CancelledError:
                await self.call(f"{node['id']}-undo-{index}")
                raise
            if index == 0 and node["fails"]:
                raise swflet.Failure("The group fails")

        try:
            async with asyncio.TaskGroup() as group:
                for index, part in enumerate(node["parts"]):
                    group.create_task(member(index, part))
        except* swflet.Failure as errors:
            self.note(node["id"], "group failed", [str(error) for error in errors.exceptions])

    async def timeout(self, node):
        due = asyncio.get_running_loop().time() + node["seconds"]
        try:
            async with asyncio.timeout(node["seconds"]):
                await self.sequence(node)
        except TimeoutError:
            self.note(node["id"], "timed out", [due, swflet.now().timestamp()])

    async def clean_up(self, node):
        try:
            await self.run(node["parts"][0])
        finally:
            await self.run(node["parts"][1])

    async def background(self, node):
        self._background.append(asyncio.create_task(self.run(node["parts"][0])))
        await self.run(node["parts"][1])


@swflet.workflow
async def saga(node: Node) -> list[str]:
    """Pays three times, and refunds what it has paid if it cannot finish."""
    await _edit()
    receipts = []

    async def pay_all(on_paid=lambda index: None):
        for index in range(3):
            receipts.append(await _pay(f"pay-{index}", local=node["local"], is_doomed=index == node["doomed_at"]))
            on_paid(index)
            if index == node["bug_at"] and not process.is_mended:
                raise KeyError("a bug")

    async def refund(index):
        await _pay(f"refund-{index}", local=node["local_refunds"], flaky=node["flaky_refunds"])

    async def refund_all():
        for index in reversed(range(len(receipts))):
            await refund(index)

    async def refund_if_cancelled(finished):
        try:
            await finished.wait()
        except asyncio.CancelledError:
            await refund_all()
            raise

    if node["style"] == "exit stack":
        async with AsyncExitStack() as stack:
            await pay_all(lambda index: stack.push_async_callback(refund, index))
            stack.pop_all()
    elif node["style"] == "group":
        async with asyncio.TaskGroup() as group:
            group.create_task(refund_if_cancelled(finished := asyncio.Event()))
            await group.create_task(pay_all())
            finished.set()
    else:
        caught = swflet.Failure if node["style"] == "failures only" else Exception
        try:
            await (asyncio.create_task(pay_all()) if node["style"] == "task" else pay_all())
        except caught:
            await refund_all()
            raise
    return receipts


@swflet.workflow
async def counter(node: Node, generation: int, counted: int | list[int]) -> int | list[int]:
    """Counts signals until STOP, and often continues as new. As an int, `counted` has one bit for each."""
    await _edit()
    seen, busy, has_stopped = 0, 0, False

    def count(value):
        nonlocal counted, seen, has_stopped
        if value == STOP:
            has_stopped = True
        elif isinstance(counted, list):
            counted.append(value)
        else:
            counted += 1 << value
        seen += 1

    async def work(value):
        nonlocal busy
        busy += 1
        for index, kind in enumerate(node["work"] if value != STOP else ()):
            if kind == "sleep":
                await asyncio.sleep(1.5)
            else:
                await _pay(f"signal-{value}-{index}", local=kind == "local", flaky=int(kind == "flaky"))
        count(value)
        busy -= 1

    async def read_all():
        while not has_stopped:
            await work(await number.receive())

    def is_time():
        return has_stopped or seen >= node["every"]

    if node["reader"] == "main":
        while not is_time():
            await work(await number.receive())
    else:
        if node["reader"] == "background":
            _reader = asyncio.create_task(read_all())  # noqa: RUF006
        else:
            number.on(count if node["reader"] == "sync handler" else work)
        await swflet.wait_until(is_time, node["patience"])
    if node["checkpoint"] and not has_stopped:
        await _pay(f"checkpoint-{generation}", local=node["checkpoint"] == "local")
    if not has_stopped:
        counter.continue_as_new(node, generation + 1, counted)
    await swflet.wait_until(lambda: not busy)
    return counted


@swflet.workflow
async def echo(text: swflet.Text) -> swflet.Text:
    """Continues as new once, with a space added, and returns its text."""
    if not text.endswith(" "):
        echo.continue_as_new(swflet.Text(text + " "))
    return text


@swflet.workflow
async def firing(seconds: int) -> None:
    """Is a schedule's target."""
    await _pay(swflet.info().workflow_id)
    await asyncio.sleep(seconds)
