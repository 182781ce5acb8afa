"""Writes the response to a decision task: what the workflow's code asks for, or that the run is stuck."""

import logging
from collections import Counter

import msgspec

from swflet.flow.failures import BadPayload, WorkflowBug, storable
from swflet.flow.markers import (
    LOCAL_MARKER,
    MORE_TIMER,
    NOTES_MARKER,
    PATCH_MARKER,
    RETRY_TIMER,
    STUCK_MARKER,
    UNREAD_MARKER,
)
from swflet.flow.payloads.carried import child_id_prefix
from swflet.flow.payloads.packing import Payloads
from swflet.flow.replay.closing import unread_counts
from swflet.flow.replay.execution import Execution
from swflet.flow.replay.fence import FENCE, departs_from_format_1
from swflet.flow.replay.matching import name_of
from swflet.flow.replay.published import Published, format_of, read_published, write_published
from swflet.flow.replay.steps import Step
from swflet.flow.runtime.commands import ACTIVITY, CHILD, ID_MEMBERS, LAMBDA, SIGNAL, TIMER, Command
from swflet.swf.events import decision, label_of
from swflet.swf.shapes import DecisionType, Json

logger = logging.getLogger("swflet")

_MAX_REQUEST_BYTES = 600_000  # of 1 MB: one more decision and the context must fit too
_NOTES_IN_A_MARKER, _MAX_UNREAD_NAMES = 250, 20
_FIRST_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 10, 3_600


async def decisions_of(execution: Execution, payloads: Payloads) -> list[Json]:
    """Returns the decisions of the step in hand. If one request cannot hold them all, a timer asks for another task."""
    state, notes = execution.state, sorted(execution.state.notes)
    decisions = [decision("RecordMarker", {"markerName": PATCH_MARKER + name}) for name in state.new_patches]
    for offset in range(0, len(notes), _NOTES_IN_A_MARKER):
        decisions.append(_marker(NOTES_MARKER, _json(notes[offset : offset + _NOTES_IN_A_MARKER])))
    if departs_from_format_1(state) and not execution.has_fence:
        decisions.append(_marker(LOCAL_MARKER, FENCE))
    decisions += [_marker(LOCAL_MARKER, details) for details in execution.local_markers]
    size, more = len(msgspec.json.encode(decisions)), execution.has_local_calls
    pending = state.commands.pending()
    names = Counter(map(name_of, pending))
    for number, command in enumerate(pending, 1):
        if size > _MAX_REQUEST_BYTES:
            more = True
            break
        has_namesakes = names[name_of(command)] > 1 or state.commands.holds_back(command.decision_type)
        attributes = _attributes(command, execution, number, is_tagged=has_namesakes and state.format > 1)
        decisions.append(await _packed(command.decision_type, attributes, payloads))
        size += len(msgspec.json.encode(decisions[-1]))
    if more or (execution.closing and size > _MAX_REQUEST_BYTES):
        decisions.append(decision(TIMER, {"timerId": f"{MORE_TIMER}{execution.started_id}", "startToFireTimeout": "0"}))
    elif execution.closing:
        if execution.closing[0] != "ContinueAsNewWorkflowExecution" and (unread := unread_counts(state)):
            counts = _json(dict(unread.most_common(_MAX_UNREAD_NAMES)))
            logger.warning("The workflow %r is closing with unread signals: %s", state.workflow_id, counts)
            decisions.append(_marker(UNREAD_MARKER, counts))
        decisions.append(await _packed(*execution.closing, payloads))
    return decisions


async def stuck_response(
    bug: WorkflowBug, steps: list[Step], context: str | None, local_markers: list[str], payloads: Payloads
) -> Json:
    """Returns the response that records a bug, and has the run tried again later.

    Left to time out again and again, the decision task would use up the run's events in a day.
    """
    if any(event.type.endswith("Failed") for step in steps[-2:-1] if step.is_stuck for event in step.outputs):
        raise bug  # SWF refuses even the marker or the timer, and each refusal brings a new task at once
    waits, waiting = 0, set[str]()
    for step in steps:
        waiting -= {label_of(event) for event in step.inputs}
        timers = {label_of(event) for event in step.labelled(RETRY_TIMER)}
        waiting |= timers
        waits = waits + len(timers) if step.had_no_effect else 0
    stuck = {"error": storable(bug.message[:1_000]), "event": bug.event_id, "line": storable(bug.line[-300:])}
    decisions = [_marker(LOCAL_MARKER, details) for details in local_markers]
    decisions.append(_marker(STUCK_MARKER, _json(stuck | {"trace": storable(bug.trace[-3_000:])})))
    if not waiting:
        delay = min(_FIRST_BACKOFF_SECONDS * 2 ** min(waits, 20), _MAX_BACKOFF_SECONDS)
        timer = {"timerId": f"{RETRY_TIMER}{steps[-1].started.id}", "startToFireTimeout": str(delay)}
        decisions.append(decision(TIMER, timer))
    try:
        published = await read_published(context, payloads)
    except BadPayload:
        published = Published(format_of(context or ""))
    published.stuck = stuck
    return {"decisions": decisions, "executionContext": await write_published(published, payloads)}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _marker(name: str, details: str) -> Json:
    return decision("RecordMarker", {"markerName": name, "details": details})


async def _packed(decision_type: DecisionType, attributes: Json, payloads: Payloads) -> Json:
    for member in ("input", "result"):
        if member in attributes and decision_type != LAMBDA:
            attributes = attributes | {member: await payloads.pack(attributes[member])}
    return decision(decision_type, attributes)


def _attributes(command: Command, execution: Execution, number: int, *, is_tagged: bool) -> Json:
    """Returns a command's members, with an id if it needs one. A tag says which call it was, should SWF refuse it."""
    kind, attributes = command.decision_type, command.members(execution.state.loop.now)
    if is_tagged and kind in (CHILD, SIGNAL):
        attributes = attributes | {"control": command.tag}
    if command.target or not (member := ID_MEMBERS.get(kind)):
        return attributes
    # A child's id must be unique in its domain; the others only in their run.
    scope = child_id_prefix(execution.state.run_id) if kind == CHILD else ""
    tag = f"-{command.tag}" if is_tagged and kind in (ACTIVITY, LAMBDA) and member not in attributes else ""
    new_id = f"{scope}{execution.started_id}.{number}{tag}"
    return attributes | {member: attributes.get(member, new_id) + command.id_suffix}
