import asyncio

import swflet
from examples.autoscaling import MAX_WORKERS, backlog, print_book, print_page, scale


def test_workers_follow_the_backlog_up_to_the_limit_and_down_to_none(swf_endpoint):
    async def scenario():
        async with swflet.Client(endpoint=swf_endpoint) as client, swflet.Worker(client, print_book):
            await client.register(print_page)
            book, sizes = await client.start(print_book, 16), asyncio.Queue()
            while await backlog(client) < 16:
                await asyncio.sleep(0.01)
            scaler = asyncio.create_task(scale(client, sizes))
            seen = [await sizes.get()]
            while seen[-1]:
                seen.append(await sizes.get())
            printed, history = await book.result(), await book.history()
            scaler.cancel()
            await asyncio.wait([scaler])
            return seen, printed, [event["eventType"] for event in history]

    seen, printed, events = asyncio.run(asyncio.wait_for(scenario(), 120))

    assert seen[0] == MAX_WORKERS
    assert seen == sorted(set(seen), reverse=True)
    # Stopping a worker loses no task and repeats none.
    assert printed == events.count("ActivityTaskStarted") == 16
