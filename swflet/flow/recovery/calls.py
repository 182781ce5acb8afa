"""Reads a history as the calls that its workflow made, each with its attempts."""

import re
from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import msgspec

from swflet.flow.activity_ids import call_id, key_text, read_activity_id, redone_key
from swflet.flow.builtin.fan_out import batch
from swflet.flow.failures import BadPayload
from swflet.flow.markers import LOCAL_MARKER, OWN_PREFIX
from swflet.flow.payloads.carried import child_id_prefix
from swflet.flow.payloads.packing import Payloads
from swflet.flow.replay.steps import read_rewinds, read_steps
from swflet.swf.events import callee_name, members_of, opener_id
from swflet.swf.shapes import Event, Json

_KINDS = {
    "ActivityTaskScheduled": "activity",
    "LambdaFunctionScheduled": "lambda",
    "StartChildWorkflowExecutionInitiated": "child",
    "SignalExternalWorkflowExecutionInitiated": "signal",
}
_STARTS = ("ActivityTaskStarted", "LambdaFunctionStarted", "ChildWorkflowExecutionStarted")
_SUCCESSES = ("TaskCompleted", "FunctionCompleted", "ExecutionCompleted", "ExecutionSignaled")
_FORMAT_1_ID = re.compile(r"[0-9]+\.[0-9]+(~[0-9]+)?#[0-9]+|[0-9a-f]{20}-[0-9]+\.[0-9]+")
_AFTER_ALL_LOCALS = 10**9  # a decision sends its commands when its local activities are done


class Moment(NamedTuple):
    """A place in a workflow's progress: a decision's index, and how many local activities it had finished."""

    decision: int
    locals: int = 0


@dataclass
class Try:
    """One attempt. `ended` is when the workflow saw its outcome, or would have next."""

    event_id: int
    began: Moment
    has_started: bool = False
    ended: Moment | None = None
    outcome_id: int = 0
    has_succeeded: bool = False
    result: str | None = None
    is_result_plain: bool = False  # or else it may be packed
    key: str = ""  # gives its idempotency key


@dataclass
class Call:
    """A step. `id` is shared by its attempts."""

    kind: str
    name: str
    place: str
    input: str | None = None  # perhaps packed
    digest: str = ""
    id: str = ""
    child_id: str = ""  # of a child, or of a signal's target
    alias: str = ""  # the activity that a fan-out's child runs
    tries: list[Try] = field(default_factory=list)

    @property
    def outcome(self) -> str:
        if self.tries[-1].ended and (self.kind != "activity" or self.has_started):
            return "succeeded" if self.tries[-1].has_succeeded else "failed"
        return "unfinished" if self.has_started else "not started"

    @property
    def has_started(self) -> bool:
        """Whether it may have had an effect."""
        return any(attempt.has_started for attempt in self.tries)


class History:
    """A run's events, with its completed decisions and its calls. `read` fills in the calls."""

    def __init__(self, execution: Json, events: list[Event]) -> None:
        self.execution, self.events, self.steps = execution, events, read_steps(events)
        self.decisions = [step for step in self.steps if step.completed]
        self.rewinds = read_rewinds(events)
        self.calls: list[Call] = []
        self._started_ids = [step.started.id for step in self.decisions]
        self._made_in = {event.id: index for index, step in enumerate(self.decisions) for event in step.outputs}

    def decision_of(self, event_id: int) -> int:
        """Returns the index of the decision that made this event, or that first saw it."""
        return self._made_in.get(event_id, bisect_right(self._started_ids, event_id))

    @cached_property
    def is_frameworks(self) -> bool:
        """Whether swflet's framework decided for this run. Format 1 shows only in its markers and ids."""
        if any(step.format > 1 or step.labelled(OWN_PREFIX) for step in self.decisions):
            return True
        ids = (members_of(event).get(member, "") for event in self.events for member in ("activityId", "workflowId"))
        return any(map(_FORMAT_1_ID.fullmatch, ids))

    async def read(self, payloads: Payloads) -> None:
        """Finds the calls, in the order in which they were made."""
        calls: dict[object, Call] = {}
        tries: dict[int, Try] = {}
        first_run_ids: dict[str, str] = {}
        for index, step in enumerate(self.decisions):
            for finished, marker in enumerate(step.labelled(LOCAL_MARKER)):
                record = msgspec.json.decode(await payloads.unpack(members_of(marker)["details"]), type=Json)
                _add_local(calls, record, marker.id, Moment(index, finished))
            for event in filter(lambda event: event.type in _KINDS, step.outputs):
                run_id = step.origin or self.execution["runId"]
                call = await self._call_of(event, run_id, payloads)
                tries[event.id] = attempt = Try(event.id, Moment(index, _AFTER_ALL_LOCALS))
                attempt.is_result_plain = call.kind == "lambda"
                if call.kind == "activity":
                    id = read_activity_id(members_of(event)["activityId"])
                    attempt.key = key_text(first_run_ids.setdefault(id.shared, run_id), id)
                calls.setdefault(call.id or event.id, call).tries.append(tries[event.id])
        for event in self.events:
            if opener_id(event) in tries:
                attempt = tries[opener_id(event)]
                attempt.has_started |= event.type in _STARTS or event.type.endswith(_SUCCESSES)
                if event.type not in _STARTS:
                    attempt.ended, attempt.outcome_id = Moment(self.decision_of(event.id)), event.id
                    attempt.has_succeeded = event.type.endswith(_SUCCESSES)
                    attempt.result = members_of(event).get("result")
        self.calls = list(calls.values())
        for call in filter(lambda call: call.kind == "activity", self.calls):
            redoable: dict[str, list[int]] = defaultdict(list)  # the attempts so far, by the key in their id
            for attempt in call.tries:
                redoable[attempt.key].append(attempt.event_id)
                attempt.key = redone_key(attempt.key, self.rewinds, redoable[attempt.key])

    async def _call_of(self, event: Event, run_id: str, payloads: Payloads) -> Call:
        members, kind = members_of(event), _KINDS[event.type]
        call = Call(kind, members.get("signalName") or callee_name(members), kind, members.get("input"))
        if kind == "activity":
            call.place = f"activity {members['taskList']['name']}"
            call.id = call_id(read_activity_id(members["activityId"]).shared) if self.is_frameworks else ""
        elif kind in ("child", "signal"):
            call.child_id = members["workflowId"]
            is_chosen = kind == "signal" or not call.child_id.startswith(child_id_prefix(run_id))
            call.place = f"{kind} {call.child_id if is_chosen else ''}"
        if call.name == batch.name:
            with suppress(BadPayload):
                call.alias = batch.parameters.decode_input(await payloads.unpack(call.input or ""))["options"]["name"]
        return call


def _add_local(calls: dict[object, Call], record: Json, event_id: int, began: Moment) -> None:
    """Adds a local activity's attempt. Format 1's markers name no call, so each of those is one of its own."""
    if "id" in record:
        call = Call("local", record["name"], "local", record.get("input"), record.get("digest", ""), record["id"])
    else:
        call = Call("local", record["name"], "local", digest=record["key"])
    tries = calls.setdefault(call.id or event_id, call).tries
    del tries[record.get("attempt", 1) - 1 :]  # a stuck decision recorded this attempt first
    key = record["key"] if "id" in record else ""
    ended = began._replace(locals=began.locals + 1)
    tries.append(Try(event_id, began, True, ended, event_id, "reason" not in record, record.get("result"), True, key))
