"""Makes a Lambda handler of a worker's modules, for a task list that is bound to the function."""

import asyncio
import atexit
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from swflet.flow.client.client import Client
from swflet.flow.replay.catalogue import Catalogue, Servable, load_module
from swflet.flow.worker.activity_runner import ActivityRunner
from swflet.flow.worker.decision_runner import DecisionRunner
from swflet.swf.shapes import Json

if TYPE_CHECKING:
    from boto3 import Session


def lambda_handler(
    *served: Servable | str, session: "Session | None" = None, payloads: str | None = None, cache_size: int = 1_000
) -> "Handler":
    """Returns a Lambda handler that runs the tasks of the lists that are bound to its function.

    Args:
        served: Workflows, activities, and modules that hold them, or those modules' names.
        session: The boto3 session for heartbeats and for reading histories.
        payloads: `s3://BUCKET/PREFIX`, for values that are too large for SWF. The default is SWFLET_PAYLOADS.
        cache_size: How many runs it keeps in memory between invocations.
    """
    catalogue = Catalogue(load_module(item) if isinstance(item, str) else item for item in served)
    return Handler(catalogue, session, payloads, cache_size)


class Handler:
    """Answers the task in a Lambda event. It calls the endpoint only for heartbeats, and for history that it lacks."""

    def __init__(self, catalogue: Catalogue, session: "Session | None", payloads: str | None, cache_size: int) -> None:
        self._catalogue, self._session, self._payloads, self._cache_size = catalogue, session, payloads, cache_size
        # One loop for all invocations, since cached workflows and open connections belong to it.
        self._loop, self._opened = asyncio.Runner(), AsyncExitStack()
        self._runners: dict[tuple[str, str], tuple[DecisionRunner, ActivityRunner]] = {}
        atexit.register(self.close)

    def __call__(self, event: Json, context: object = None) -> Json | None:
        if not (isinstance(event, dict) and event.keys() & {"decisionTask", "activityTask"}):
            raise ValueError("This function takes tasks from a task list that is bound to it. See `swflet bind`.")
        return self._loop.run(self._serve(event))

    def close(self) -> None:
        """Closes its connections and its event loop."""
        atexit.unregister(self.close)
        self._loop.run(self._opened.aclose())
        self._loop.close()

    async def _serve(self, event: Json) -> Json | None:
        decisions, activities = await self._runners_for(event["endpoint"], event["domain"])
        if "activityTask" in event:
            answer = await activities.run(event["activityTask"])
        else:
            poll = {"domain": event["domain"], "taskList": {"name": event["taskList"]}}
            answer = await decisions.run(_oldest_first(event["decisionTask"]), poll)
        return {"operation": answer[0], "request": answer[1]} if answer else None

    async def _runners_for(self, endpoint: str, domain: str) -> tuple[DecisionRunner, ActivityRunner]:
        if (endpoint, domain) not in self._runners:
            client = Client(domain, endpoint=endpoint, session=self._session, payloads=self._payloads)
            await self._opened.enter_async_context(client)
            decisions = DecisionRunner(client, self._catalogue, self._cache_size)
            self._opened.callback(decisions.decider.clear)
            self._runners[endpoint, domain] = decisions, ActivityRunner(client, self._catalogue)
        return self._runners[endpoint, domain]


def _oldest_first(task: Json) -> Json:
    """Puts a page of the newest events in order. A short or cached run needs no more; the decider reads the rest."""
    if task["events"][0]["eventId"] != task["startedEventId"]:
        return task
    return task | {"events": task["events"][::-1], "nextPageToken": None}
