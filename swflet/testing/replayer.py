"""Replays the histories that a test's workers have made, to find workflow code that is not deterministic."""

from swflet.flow.client.client import Client
from swflet.flow.failures import WorkflowBug
from swflet.flow.markers import STUCK_MARKER
from swflet.flow.replay.decider import Decider
from swflet.flow.worker.worker import Worker
from swflet.swf.faults import SwfError
from swflet.swf.shapes import Json


class Replayer:
    """Checks each run against the code of the worker that last decided for it."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._unchecked: dict[str, tuple[Json, Decider]] = {}

    def follow(self, worker: Worker) -> None:
        """Takes note of the runs that this worker decides for."""

        def note(execution: Json, response: Json) -> None:
            markers = (decision.get("recordMarkerDecisionAttributes") for decision in response["decisions"])
            if any(marker and marker["markerName"] == STUCK_MARKER for marker in markers):
                self._unchecked.pop(execution["runId"], None)  # it has said what is wrong
            else:
                self._unchecked[execution["runId"]] = execution, worker.decisions.decider

        worker.decisions.on_decided = note

    async def check(self) -> None:
        """Replays the runs that have changed since the last call, and raises WorkflowBug if one does not fit."""
        while self._unchecked:
            execution, decider = self._unchecked.popitem()[1]
            try:
                await decider.check(execution, await self._client.history(execution))
            except SwfError:
                continue  # the test has reset or stopped the server
            except WorkflowBug as bug:
                message = f"{execution['workflowId']!r} ran, but would not survive a worker's restart: {bug.message}"
                raise WorkflowBug(message, bug.event_id, bug.line, bug.trace) from None
