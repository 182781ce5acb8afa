"""Which runs and task lists are paused. An endpoint that cannot pause has none."""

import asyncio

from swflet.flow.client.client import Client
from swflet.swf.faults import DENIED, SwfError
from swflet.swf.shapes import Json


class Pauses:
    """Looks up pauses, each as the server describes it. It asks about a task list only once."""

    def __init__(self, client: Client) -> None:
        self._client, self._asking = client, asyncio.Lock()
        self._lists: dict[str, list[Json]] = {}

    async def of_run(self, execution: Json) -> Json | None:
        """Returns the run's pause, if it has one."""
        if not await self._client.supports("DescribeRun"):
            return None
        address = {"domain": self._client.domain, "execution": execution}
        return (await self._client.call("DescribeRun", **address, maximumPageSize=1)).get("pause")

    async def of_list(self, name: str, kind: str) -> Json | None:
        """Returns the list's pause, if it has one."""
        async with self._asking:
            if name not in self._lists:
                self._lists[name] = await visible_lists(self._client, taskList={"name": name}) or []
        return next((row.get("pause") for row in self._lists[name] if row["taskKind"] == kind), None)


async def visible_lists(client: Client, **members: Json) -> list[Json] | None:
    """Returns the rows of ListTaskLists, or None if the endpoint lacks it or the caller may not use it."""
    if not await client.supports("ListTaskLists"):
        return None
    try:
        return await client.rows("ListTaskLists", "taskLists", domain=client.domain, **members)
    except SwfError as error:
        if error.code not in DENIED:
            raise
        return None
