"""Answers decision tasks: from a cached workflow where it can, and by replay where it cannot."""

import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from swflet.flow.authoring.definitions import Workflow
from swflet.flow.failures import BadPayload, WorkflowBug
from swflet.flow.payloads.packing import Payloads
from swflet.flow.replay.execution import Execution
from swflet.flow.replay.local_activities import LocalActivities
from swflet.flow.replay.published import write_published
from swflet.flow.replay.responses import decisions_of, stuck_response
from swflet.flow.replay.steps import REFUSED_CLOSES, Step, effective, read_steps
from swflet.flow.runtime.continuation import MustHold
from swflet.swf.events import cause_of, members_of, read_event
from swflet.swf.shapes import Json

logger = logging.getLogger("swflet")


@dataclass
class _Cached:
    execution: Execution
    context: str | None  # the latest that was published


class Decider:
    """Decides for these workflows.

    Args:
        workflows: The code.
        payloads: Packs and unpacks values.
        cache_size: How many runs it keeps in memory.
        stand_ins: Functions that replace local activities' own, by name.
        client: What the framework's own local activities call SWF with.
    """

    def __init__(
        self,
        workflows: Iterable[Workflow[..., Any]],
        payloads: Payloads,
        *,
        cache_size: int = 1_000,
        stand_ins: Mapping[str, Callable[..., Any]] | None = None,
        client: Any = None,
    ) -> None:
        self._workflows = {(workflow.name, workflow.version): workflow for workflow in workflows}
        self._payloads, self._cache_size, self._stand_ins, self._client = payloads, cache_size, stand_ins or {}, client
        self._cache: OrderedDict[str, _Cached] = OrderedDict()

    def holds(self, run_id: str) -> bool:
        """Returns whether the run's next task would be quicker here than elsewhere."""
        return run_id in self._cache

    def clear(self) -> None:
        """Forgets every run."""
        while self._cache:
            self._cache.popitem()[1].execution.discard()

    async def decide(self, task: Json, whole_history: Callable[[], Awaitable[list[Json]]]) -> Json:
        """Returns the members of RespondDecisionTaskCompleted, less the token. It is harmless not to send them.

        The task's events are all of its pages, from the first event or from the previous started one. `whole_history`
        is called if more are needed, and may run past the task. An exception means: let the task time out.
        """
        run_id, previous_id = task["workflowExecution"]["runId"], task.get("previousStartedEventId", 0)
        events, cached = task["events"], self._cache.pop(run_id, None)
        local, holds = LocalActivities(self._payloads, self._stand_ins, self._client), set[str]()
        if cached and (cached.execution.started_id != previous_id or events[0]["eventId"] > previous_id):
            cached.execution.discard()
        elif cached:
            recent = map(read_event, events[previous_id - events[0]["eventId"] :])
            try:
                return await self._respond(cached, read_steps(recent, cached.execution.state.format), local, holds)
            except MustHold as hold:
                holds.add(hold.args[0])
            except WorkflowBug:
                pass  # backing off needs the whole history, and a fresh replay may even succeed
        if events[0]["eventId"] != 1:
            events = (await whole_history())[: task["startedEventId"]]
        return await self._decide_afresh(task, read_steps(map(read_event, events)), local, holds)

    async def check(self, execution: Json, events: list[Json]) -> str | None:
        """Replays a whole history, and raises WorkflowBug if this code would not have made it. Runs no activity.

        Returns the line at which the code waits, if it has begun.
        """
        workflow, local = (
            self._find(members_of(read_event(events[0]))["workflowType"]),
            LocalActivities(self._payloads, {}),
        )
        replayed = Execution(workflow, execution, self._payloads, is_checking=True)
        try:
            for step in effective(read_steps(map(read_event, events)), last_is_in_hand=False):
                await replayed.replay(step, local)
                await replayed.settle(step)
            return replayed.waiting_at() if replayed.started_id else None
        except BadPayload as error:
            raise WorkflowBug(str(error), max(replayed.started_id, 1), "no line") from None
        finally:
            replayed.discard()

    def _find(self, workflow_type: Json) -> Workflow[..., Any]:
        name, version = workflow_type["name"], workflow_type["version"]
        if (name, version) not in self._workflows:
            raise WorkflowBug(f"This worker has no workflow {name!r} of version {version!r}", 1, "no line")
        return self._workflows[name, version]

    async def _decide_afresh(self, task: Json, steps: list[Step], local: LocalActivities, holds: set[str]) -> Json:
        if earlier := self._cache.pop(members_of(steps[0].inputs[0]).get("continuedExecutionRunId", ""), None):
            earlier.execution.discard()
        contexts = (members_of(step.completed).get("executionContext") for step in reversed(steps) if step.completed)
        context = next((context for context in contexts if context is not None), None)
        while True:
            try:
                execution = Execution(self._find(task["workflowType"]), task["workflowExecution"], self._payloads)
                return await self._respond(_Cached(execution, context), steps, local, holds)
            except MustHold as hold:
                holds.add(hold.args[0])
            except WorkflowBug as bug:
                workflow_id = task["workflowExecution"]["workflowId"]
                logger.error("The workflow %r is stuck: %s\n%s", workflow_id, bug, bug.trace)
                return await stuck_response(bug, steps, context, local.new_markers, self._payloads)

    async def _respond(self, cached: _Cached, steps: list[Step], local: LocalActivities, holds: set[str]) -> Json:
        execution, keep = cached.execution, False
        try:
            _check_for_refusal(steps)
            if execution.started_id:
                await execution.settle(steps[0])
            *past, in_hand = effective(steps[bool(execution.started_id) :], last_is_in_hand=True)
            for step in past:
                await execution.replay(step, local)
                await execution.settle(step)
            await execution.advance(in_hand, local, set(holds))
            response: Json = {"decisions": await decisions_of(execution, self._payloads)}
            context = await write_published(await execution.published(), self._payloads)
            if context != (cached.context or "{}"):
                response["executionContext"] = cached.context = context
            # A continue-as-new that a late signal gets refused must be quick the next time, or another would.
            may_stand = execution.state.format > 1 and execution.closing and execution.closing[0].startswith("Continue")
            keep = self._cache_size > 0 and bool(may_stand or not execution.closing)
        except BadPayload as error:
            raise WorkflowBug(str(error), steps[-1].started.id, "no line") from None
        finally:
            if not keep:
                execution.discard()
        if keep:
            self._cache[execution.state.run_id] = cached
            if len(self._cache) > self._cache_size:
                self._cache.popitem(last=False)[1].execution.discard()
        return response


def _check_for_refusal(steps: list[Step]) -> None:
    """Raises WorkflowBug if SWF has just refused a close or a timer. Asking again at once would loop."""
    for event in steps[-2].outputs if len(steps) > 1 else ():
        cause = cause_of(event) or "UNHANDLED_DECISION"
        is_passing = cause == "UNHANDLED_DECISION"
        if (event.type in REFUSED_CLOSES or event.type == "StartTimerFailed") and not is_passing:
            raise WorkflowBug(f"SWF refused {event.type.removesuffix('Failed')}: {cause}", event.id, "no line")
