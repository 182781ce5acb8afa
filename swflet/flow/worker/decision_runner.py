"""Turns one decision task into its answer. The worker or the Lambda handler fetches the task and sends the answer."""

from collections.abc import Callable
from functools import partial

from swflet.flow.client.client import Client
from swflet.flow.replay.catalogue import Catalogue
from swflet.flow.replay.decider import Decider
from swflet.flow.worker.heartbeats import Answer
from swflet.swf.shapes import Json


class DecisionRunner:
    """Fetches what a decision task lacks of its history, and has a `Decider` answer it."""

    def __init__(self, client: Client, catalogue: Catalogue, cache_size: int = 1_000) -> None:
        self._client = client
        self.on_decided: Callable[[Json, Json], None] | None = None  # takes the run's ids and the response
        self.decider = Decider(
            catalogue.workflows.values(),
            client.payloads,
            cache_size=cache_size,
            stand_ins=catalogue.fakes,
            client=client,
        )

    async def run(self, task: Json, poll: Json | None = None) -> Answer:
        """Returns what to tell SWF. If it raises, the task should be left to time out.

        `poll` is the request that gave the task's first page. Without it, further pages are read as history.
        """
        client = self._client
        whole_history = partial(client.history, task["workflowExecution"])
        events = task["events"]
        if (token := task.get("nextPageToken")) and poll:
            events = events + await client.rows("PollForDecisionTask", "events", **poll, nextPageToken=token)
        elif token:
            events = (await whole_history())[: task["startedEventId"]]
        response = await self.decider.decide(task | {"events": events}, whole_history)
        if self.on_decided:
            self.on_decided(task["workflowExecution"], response)
        return "RespondDecisionTaskCompleted", response | {"taskToken": task["taskToken"]}
