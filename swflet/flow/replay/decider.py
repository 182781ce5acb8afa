"""Answers decision tasks: from a cached workflow where it can, and by replay where it cannot."""

import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

from swflet.flow.authoring.definitions import Workflow
from swflet.flow.failures import BadPayload, WorkflowBug, storable
from swflet.flow.markers import LOCAL_MARKER, MORE_TIMER, PATCH_MARKER, RETRY_TIMER, STUCK_MARKER
from swflet.flow.options import YEAR
from swflet.flow.payloads import values
from swflet.flow.payloads.carried import child_id_prefix
from swflet.flow.payloads.packing import Payloads
from swflet.flow.replay.execution import Execution
from swflet.flow.replay.steps import REFUSED_CLOSES, Step, effective, read_steps
from swflet.flow.runtime.commands import CHILD, ID_MEMBERS, LAMBDA, TIMER, Command
from swflet.swf.events import cause_of, decision, label_of, members_of, read_event
from swflet.swf.shapes import DecisionType, Json

logger = logging.getLogger("swflet")

_MAX_REQUEST_BYTES = 600_000  # of 1 MB: one more decision and the context must fit too
_FIRST_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 10, 3_600


@dataclass
class _Cached:
    execution: Execution
    context: str | None


class Decider:
    def __init__(
        self,
        workflows: Iterable[Workflow[..., Any]],
        payloads: Payloads,
        *,
        cache_size: int = 1_000,
        stand_ins: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        """`stand_ins` replace local activities' functions, by name."""
        self._workflows = {(workflow.name, workflow.version): workflow for workflow in workflows}
        self._payloads, self._cache_size, self._stand_ins = payloads, cache_size, stand_ins or {}
        self._cache: OrderedDict[str, _Cached] = OrderedDict()

    def holds(self, run_id: str) -> bool:
        """Whether the run's next task would be quicker here than elsewhere."""
        return run_id in self._cache

    def clear(self) -> None:
        while self._cache:
            self._cache.popitem()[1].execution.discard()

    async def decide(self, task: Json, whole_history: Callable[[], Awaitable[list[Json]]]) -> Json:
        """The members of RespondDecisionTaskCompleted, less the token. Nothing need be told if it is never sent.

        The task's events are all of its pages, from the first event or from the previous started one. `whole_history`
        is called if more are needed, and may run past the task. An exception means: let the task time out.
        """
        run_id, previous_id = task["workflowExecution"]["runId"], task.get("previousStartedEventId", 0)
        events, cached = task["events"], self._cache.pop(run_id, None)
        if cached and (cached.execution.started_id != previous_id or events[0]["eventId"] > previous_id):
            cached.execution.discard()
            cached = None
        if cached:
            steps = read_steps(map(read_event, events[previous_id - events[0]["eventId"] :]))
            try:
                return await self._respond(cached, steps, resumed=True)
            except WorkflowBug:
                pass  # backing off needs the whole history, and a fresh replay may even succeed
        if events[0]["eventId"] != 1:
            events = (await whole_history())[: task["startedEventId"]]
        steps = read_steps(map(read_event, events))
        contexts = (members_of(step.completed).get("executionContext") for step in reversed(steps) if step.completed)
        context = next((context for context in contexts if context is not None), None)
        try:
            execution = self._new_execution(task["workflowType"], task["workflowExecution"])
            return await self._respond(_Cached(execution, context), steps, resumed=False)
        except WorkflowBug as bug:
            logger.error("The workflow %r is stuck: %s\n%s", task["workflowExecution"]["workflowId"], bug, bug.trace)
            return await self._back_off(bug, steps, context)

    async def check(self, execution: Json, events: list[Json]) -> str | None:
        """Replays a whole history, and raises WorkflowBug if this code would not have made it. Runs no activity.

        Returns the line at which the code waits, if it has begun.
        """
        first = read_event(events[0])
        replayed = self._new_execution(members_of(first)["workflowType"], execution)
        try:
            for step in effective(read_steps(map(read_event, events)), last_is_in_hand=False):
                await replayed.replay(step)
                replayed.settle(step)
            return replayed.waiting_at() if replayed.started_id else None
        finally:
            replayed.discard()

    def _new_execution(self, workflow_type: Json, execution: Json) -> Execution:
        name, version = workflow_type["name"], workflow_type["version"]
        if (name, version) not in self._workflows:
            raise WorkflowBug(f"This worker has no workflow {name!r} of version {version!r}", 1, "no line")
        return Execution(self._workflows[name, version], execution, self._payloads, self._stand_ins)

    async def _respond(self, cached: _Cached, steps: list[Step], *, resumed: bool) -> Json:
        execution, keep = cached.execution, False
        try:
            _check_for_refusal(steps)
            if resumed:
                execution.settle(steps[0])
            *past, in_hand = effective(steps[resumed:], last_is_in_hand=True)
            for step in past:
                await execution.replay(step)
                execution.settle(step)
            await execution.advance(in_hand)
            response: Json = {"decisions": await self._decisions(execution)}
            answers = await execution.answers()
            context = (
                await self._payloads.pack(values.encode({"queries": answers})) if answers or cached.context else None
            )
            if context != cached.context:
                response["executionContext"] = cached.context = context
            keep = self._cache_size > 0 and execution.closing_decision() is None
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

    async def _decisions(self, execution: Execution) -> list[Json]:
        state = execution.state
        decisions = [decision("RecordMarker", {"markerName": PATCH_MARKER + name}) for name in state.new_patches]
        decisions += [
            decision("RecordMarker", {"markerName": LOCAL_MARKER, "details": text}) for text in execution.local_markers
        ]
        size, more = len(values.encode(decisions).encode()), execution.has_local_calls
        for number, command in enumerate(state.commands.pending(), 1):
            if size > _MAX_REQUEST_BYTES:
                more = True
                break
            decisions.append(await self._packed(command.decision_type, _attributes(command, execution, number)))
            size += len(values.encode(decisions[-1]).encode())
        closing = execution.closing_decision()
        if more or (closing and size > _MAX_REQUEST_BYTES):
            decisions.append(
                decision(TIMER, {"timerId": f"{MORE_TIMER}{execution.started_id}", "startToFireTimeout": "0"})
            )
        elif closing:
            decisions.append(await self._packed(*closing))
        return decisions

    async def _packed(self, decision_type: DecisionType, attributes: Json) -> Json:
        for member in ("input", "result"):
            if member in attributes and decision_type != LAMBDA:
                attributes = attributes | {member: await self._payloads.pack(attributes[member])}
        return decision(decision_type, attributes)

    async def _back_off(self, bug: WorkflowBug, steps: list[Step], context: str | None) -> Json:
        """Left to time out again and again, the decision task would use up the run's events in a day."""
        if any(event.type.endswith("Failed") for step in steps[-2:-1] if step.is_stuck for event in step.outputs):
            raise bug  # SWF refuses even the marker or the timer, and each refusal brings a new task at once
        waits, waiting = 0, set[str]()
        for step in steps:
            waiting -= {label_of(event) for event in step.inputs}
            timers = {label_of(event) for event in step.outputs if label_of(event).startswith(RETRY_TIMER)}
            waiting |= timers
            waits = waits + len(timers) if step.had_no_effect else 0
        stuck = {"error": storable(bug.message[:1_000]), "event": bug.event_id, "line": storable(bug.line[-300:])}
        trace = storable(bug.trace[-3_000:])
        decisions = [
            decision("RecordMarker", {"markerName": STUCK_MARKER, "details": values.encode(stuck | {"trace": trace})})
        ]
        if not waiting:
            delay = min(_FIRST_BACKOFF_SECONDS * 2 ** min(waits, 20), _MAX_BACKOFF_SECONDS)
            decisions.append(
                decision(TIMER, {"timerId": f"{RETRY_TIMER}{steps[-1].started.id}", "startToFireTimeout": str(delay)})
            )
        try:
            earlier = values.decode(await self._payloads.unpack(context or "{}"), dict[str, Any])
            context = await self._payloads.pack(values.encode(earlier | {"stuck": stuck}))
        except BadPayload:
            context = values.encode({"stuck": stuck})
        return {"decisions": decisions, "executionContext": context}


def _check_for_refusal(steps: list[Step]) -> None:
    """Asking again at once for what SWF has just refused would loop."""
    for event in steps[-2].outputs if len(steps) > 1 else ():
        cause = cause_of(event) or "UNHANDLED_DECISION"
        if (event.type in REFUSED_CLOSES or event.type == "StartTimerFailed") and cause != "UNHANDLED_DECISION":
            raise WorkflowBug(f"SWF refused {event.type.removesuffix('Failed')}: {cause}", event.id, "no line")


def _attributes(command: Command, execution: Execution, number: int) -> Json:
    attributes, member = dict(command.attributes), ID_MEMBERS.get(command.decision_type)
    if command.decision_type == TIMER:
        seconds = ceil(round(attributes.pop("when") - execution.state.loop.now, 3))
        attributes["startToFireTimeout"] = str(min(max(seconds, 0), 2 * YEAR))  # no run lives that long
    if member:
        # A child's id must be unique in its domain; the others only in their run.
        scope = child_id_prefix(execution.state.run_id) if command.decision_type == CHILD else ""
        attributes[member] = attributes.get(member, f"{scope}{execution.started_id}.{number}") + command.id_suffix
    return attributes
