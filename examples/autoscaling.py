"""Scales workers on backlog: counts the tasks that wait on a list, and keeps one worker for every few of them.

Here a worker is an asyncio task; yours might be a container. One that is stopped first finishes the task in hand.

    python -m examples.autoscaling
"""

import asyncio
from math import ceil

import swflet
from examples.local import run_locally

TASK_LIST = "pages"
TASKS_PER_WORKER, MAX_WORKERS = 4, 3


@swflet.activity(task_list=TASK_LIST)
async def print_page(number: int) -> int:
    await asyncio.sleep(0.1)  # stands in for slow work
    return number


@swflet.workflow
async def print_book(pages: int) -> int:
    return len(await swflet.fan_out(print_page, range(pages)))


async def backlog(client: swflet.Client) -> int:
    answer = await client.call("CountPendingActivityTasks", domain=client.domain, taskList={"name": TASK_LIST})
    return int(answer["count"])


async def scale(client: swflet.Client, sizes: asyncio.Queue[int], seconds: float = 0.05) -> None:
    """Runs until it is cancelled, and reports each new size. In production, look about once a minute."""
    workers: list[swflet.Worker] = []
    async with asyncio.TaskGroup() as group:
        while True:
            wanted = min(ceil(await backlog(client) / TASKS_PER_WORKER), MAX_WORKERS)
            if wanted != len(workers):
                sizes.put_nowait(wanted)
            while len(workers) < wanted:
                workers.append(swflet.Worker(client, print_page, activity_slots=1))
                group.create_task(workers[-1].run())
            while len(workers) > wanted:
                workers.pop().stop()
            await asyncio.sleep(seconds)


async def main(client: swflet.Client) -> None:
    sizes = asyncio.Queue[int]()
    await client.register(print_page)  # no worker has yet, and SWF refuses tasks of an unknown type
    async with swflet.Worker(client, print_book):
        scaler = asyncio.create_task(scale(client, sizes))
        print(f"Printed {await client.run(print_book, 16)} pages")
        while size := await sizes.get():
            print(f"Workers: {size}")
        print("Workers: 0")
        scaler.cancel()
        await asyncio.wait([scaler])


if __name__ == "__main__":
    run_locally(main)
