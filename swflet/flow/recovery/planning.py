"""Plans the rewind of one run: where its history is cut, and what becomes of each of its calls."""

import uuid
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from math import inf
from operator import itemgetter
from typing import Literal

import msgspec

from swflet.flow.activity_ids import key_from, read_activity_id
from swflet.flow.failures import read_setback
from swflet.flow.markers import DELAY_SUFFIX, NOTES_MARKER, OWN_PREFIX, STUCK_SUFFIX
from swflet.flow.payloads.carried import call_key
from swflet.flow.payloads.packing import Payloads
from swflet.flow.recovery.calls import Call, History, Moment, Try
from swflet.flow.recovery.preview import Preview, Step
from swflet.flow.runtime.rewinds import PAST_CALL_NOTE, Note, PastCall, read_note
from swflet.swf.events import label_of, members_of
from swflet.swf.shapes import Event, Json

Names = Set[str | int]  # of what was called, or ids of events

_MAX_NOTED_INPUT = 300  # characters. Of a longer one the note has only a digest


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the caller asks for. `Handle.resume` and `Handle.rewind` describe the fields."""

    redo: Names = frozenset()
    cleanup: Names = frozenset()
    keep: Names = frozenset()
    allow_new: Names = frozenset()
    to: int | None = None
    late_signals: Literal["deliver", "drop"] | None = None


def names_of(call: Call) -> set[str | int]:
    """Returns everything by which a caller can name this call."""
    event_ids = (id for attempt in call.tries for id in (attempt.event_id, attempt.outcome_id))
    return {call.name, call.alias or call.name, *filter(None, event_ids)}


class RunPlan:
    """One run's plan. Call `make`, and then `take_preview` with each dry run's answer.

    Attributes:
        members: The plan as RewindRun takes it, less its children.
        shown: The calls in their groups, and this run's obstacles.
    """

    def __init__(self, history: History, choices: Choices, payloads: Payloads) -> None:
        self.history, self._choices, self._payloads = history, choices, payloads
        self.shown = Preview(workflow_id=history.execution["workflowId"], run_id=history.execution["runId"])
        self.members: Json = {"lastEventId": history.events[-1].id, "redo": [], "carry": [], "drop": []}
        self.inherited_names: set[str] = set()  # of calls that only earlier notes know
        self._past: list[tuple[tuple[float, int, bool], PastCall]] = []  # each with its place in the order of calls
        self._begun: Counter[tuple[int, str, str]] = Counter()
        self._note_id = uuid.uuid4().hex[:8]
        self._kept = 0  # how many decisions are

    async def make(self) -> None:
        """Chooses the cut, and sorts the calls."""
        history, choices = self.history, self._choices
        await history.read(self._payloads)
        await self._add_noted_attempts()
        setback, is_known = (
            _setback(history) if choices.to is None else (Moment(history.decision_of(choices.to)), False)
        )
        ends = [call.tries[-1].ended for call in history.calls if self._is_redone(call)]
        self._kept = min([setback.decision, *(end.decision for end in ends if end), *await self._redone_results()])
        while self._kept and history.decisions[self._kept - 1].had_no_effect and self._kept < len(history.decisions):
            self._kept -= 1  # the server takes what a stuck decision was shown as seen
        last = history.decisions[self._kept - 1].completed if self._kept else None
        self.members["decisionTaskCompletedEventId"] = last.id if last else 0
        # What began after something had gone wrong may be clean-up.
        failures = (call.tries[-1].ended for call in history.calls if not call.tries[-1].has_succeeded)
        wrong = min([setback, *(end for end in failures if end and end.decision >= self._kept)])
        ordinary_until = wrong if is_known else Moment(self._kept)
        for call in history.calls:
            if call.tries[0].began.decision < self._kept:
                await self._plan_earlier(call)
            else:
                await self._plan_later(call, is_ordinary=call.tries[0].began < ordinary_until)
        if history.is_frameworks:
            calls = [call for _, call in sorted([*await self._inherited(), *self._past], key=itemgetter(0))]
            note = Note(calls, sorted(map(str, choices.allow_new)))
            self.members["note"] = await self._payloads.pack(msgspec.json.encode(note).decode())

    def take_preview(self, preview: Json) -> bool:
        """Says what becomes of the late signals in the server's preview. Returns whether that changed the plan."""
        events, choice = self.history.events, self._choices.late_signals
        self.shown.cut = preview["cut"]
        late = [id for id in preview["lateSignals"] if id not in (*self.members["carry"], *self.members["drop"])]
        deadline = next((event.id for event in events if self._is_later_deadline(event)), len(events))
        real = [
            id for id in late if id > deadline and not members_of(events[id - 1])["signalName"].startswith(OWN_PREFIX)
        ]
        self.members["carry"] += [id for id in late if id not in real or choice != "drop"]
        self.members["drop"] += real if choice == "drop" else []
        if real and not choice:
            self.shown.obstacles.append(
                f"The signal {members_of(events[real[0] - 1])['signalName']!r} (event {real[0]}) came after a timer "
                "had fired that would start afresh, so it would now count as on time. "
                "Choose `late_signals`: deliver or drop."
            )
        return bool(late)

    def _is_later_deadline(self, event: Event) -> bool:
        if event.type != "TimerFired" or self.history.decision_of(event.attributes["startedEventId"]) < self._kept:
            return False
        return not (label_of(event).startswith(OWN_PREFIX) or label_of(event).endswith((DELAY_SUFFIX, STUCK_SUFFIX)))

    def _is_redone(self, call: Call) -> bool:
        outcomes = [attempt.outcome_id for attempt in call.tries]
        return not self._choices.redo.isdisjoint(names_of(call)) or self._choices.to in outcomes

    async def _plan_earlier(self, call: Call) -> None:
        """Plans a call that began before the cut. The server opens its last attempt again, unless that succeeded."""
        last, is_redone = call.tries[-1], self._is_redone(call)
        kept = [attempt for attempt in call.tries if attempt.began.decision < self._kept][-1]
        is_open = kept.ended is None or kept.ended.decision >= self._kept
        if last is not kept and (last.has_succeeded or last.key != kept.key):
            self.members["carry"] += [kept.event_id] if is_open else []
            await self._note(call, "key" if not last.has_succeeded else "new" if is_redone else "result", call.id)
        elif is_redone and is_open and (kept.has_succeeded or call.kind == "child"):
            self.members["redo"].append(kept.event_id)
        if not self._choices.cleanup.isdisjoint(names_of(call)) and call.has_started and not self._has_later(call.name):
            self._refuse(f"{call.name} began before the cut, so it is no clean-up. Name what it undid in `redo`.")
        goes_on = not last.has_succeeded and (is_open or last is not kept)
        self._show(call, self.shown.again if goes_on else self.shown.anew if is_redone else self.shown.kept)

    def _has_later(self, name: str) -> bool:
        return any(call.name == name and call.tries[0].began.decision >= self._kept for call in self.history.calls)

    async def _plan_later(self, call: Call, *, is_ordinary: bool) -> None:
        """Plans a call that began after the cut. `is_ordinary`: it began before anything had gone wrong."""
        names, choices, has_succeeded = names_of(call), self._choices, call.tries[-1].has_succeeded
        is_kept = not choices.keep.isdisjoint(names)
        may_rerun = self._is_redone(call) or (choices.to is not None and not is_kept)
        if not choices.cleanup.isdisjoint(names) or (may_rerun and has_succeeded):
            await self._note(call, "new")
            self._show(call, self.shown.anew)
        elif call.has_started and not (may_rerun or is_kept or is_ordinary):
            self._show(call, self.shown.blocking)
        elif has_succeeded and not self.history.is_frameworks:
            self._refuse(f"Only swflet's framework can give {call.name} its result again. Name it in `redo`.")
        elif has_succeeded:
            await self._note(call, "result")
            self._show(call, self.shown.kept)
        elif call.kind == "child" and call.has_started and not may_rerun:
            self._refuse(
                f"The child {call.child_id!r} began after the cut and did not finish, so it could only start from "
                f"nothing. To allow that, name {call.alias or call.name} or event {call.tries[0].event_id} in `redo`."
            )
        else:
            past = await self._note(call, "key")
            is_alone = sum(other.name == call.name for other in self.history.calls) == 1
            # The step that failed is often given another input, by mended code or by what was redone.
            past.fits_any_input = is_alone and (is_ordinary or may_rerun)
            past.is_owed = call.has_started and bool(past.key) and not (may_rerun or past.fits_any_input)
            self._show(call, self.shown.again)

    async def _note(self, call: Call, give: Literal["result", "key", "new"], continues: str = "") -> PastCall:
        """Tells the workflow what to do when it makes this call again."""
        past = PastCall(f"{self._note_id}.{len(self._past)}", call.name, call.place, continues=continues)
        text = call.input and (call.input if call.kind == "lambda" else await self._payloads.unpack(call.input))
        if call.digest or len(text or "") > _MAX_NOTED_INPUT:
            past.digest = call.digest or call_key(call.name, text)
        else:
            past.input = text
        if give == "result":
            result = call.tries[-1].result
            is_plain = not result or call.tries[-1].is_result_plain
            past.has_result, past.is_owed, past.child_id = True, True, call.child_id
            past.result = result if is_plain else await self._payloads.unpack(str(result))
        elif give == "key":
            past.key = call.tries[-1].key
        elif continues or call.kind == "local":  # these would get the same key as before
            past.key = uuid.uuid4().hex
        decision = call.tries[0].began.decision
        self._past.append(((decision, self._begun[decision, call.name, call.place], True), past))
        self._begun[decision, call.name, call.place] += 1
        return past

    async def _earlier_notes(self) -> tuple[list[Note], dict[str, tuple[int, int]]]:
        """Returns the notes of earlier rewinds, and the decision and the place at which each call was made again."""
        notes = [read_note(rewind.note and await self._payloads.unpack(rewind.note)) for rewind in self.history.rewinds]
        made = (
            (index, str(note).removeprefix(PAST_CALL_NOTE).split("@"))
            for index, step in enumerate(self.history.decisions)
            if not step.had_no_effect
            for marker in step.labelled(NOTES_MARKER)
            for note in msgspec.json.decode(members_of(marker)["details"])
            if note.startswith(PAST_CALL_NOTE)
        )
        return list(filter(None, notes)), {id: (index, int(place)) for index, (id, place) in made}

    async def _add_noted_attempts(self) -> None:
        """Adds to the calls the later attempts that only an earlier note knows of."""
        notes, made_in = await self._earlier_notes()
        calls = {call.id: call for call in self.history.calls}
        for note in notes:
            for past in note.calls:
                if past.continues and past.continues in calls and (past.id in made_in or note is notes[-1]):
                    tries, at = (
                        calls[past.continues].tries,
                        Moment(made_in.get(past.id, (len(self.history.decisions),))[0]),
                    )
                    if past.has_result:
                        tries.append(Try(0, at, True, at, 0, True, past.result, True))
                    elif not self._has_run(past):
                        tries.append(Try(0, at, key=past.key))

    def _has_run(self, past: PastCall) -> bool:
        """Returns whether the history has an attempt under this call's key. The run may have closed just before."""
        return key_from(past.key) in self._used_keys

    @cached_property
    def _used_keys(self) -> set[str]:
        """The keys of the history's attempts, as they were before any was redone."""
        ids = (members_of(event).get("activityId", "") for event in self.history.events)
        local = (attempt.key for call in self.history.calls if call.kind == "local" for attempt in call.tries)
        return {*(read_activity_id(id).key for id in ids), *local, ""}

    async def _redone_results(self) -> list[int]:
        """Returns the decisions in which a call that is to be redone got its result from an earlier note."""
        notes, made_in = await self._earlier_notes()
        redone = (call for note in notes for call in note.calls if call.has_result and call.name in self._choices.redo)
        return [made_in[call.id][0] for call in redone if call.id in made_in]

    async def _inherited(self) -> list[tuple[tuple[float, int, bool], PastCall]]:
        """Returns the calls of earlier notes that are not made again yet, and the results given after the cut."""
        (notes, made_in), choices, inherited = await self._earlier_notes(), self._choices, []
        calls = {call.id: (call, note is notes[-1]) for note in notes for call in note.calls}
        self.inherited_names = {call.name for call, _ in calls.values()}
        for call, is_current in calls.values():
            is_undone = made_in.get(call.id, (-1,))[0] >= self._kept and (call.has_result or not self._has_run(call))
            is_inherited = not call.continues and (is_undone or (is_current and call.id not in made_in))
            if not is_inherited and call.has_result and call.id in made_in and not call.continues:
                self._show_inherited(call, self.shown.kept)
            if is_inherited:
                may_rerun = is_undone and choices.to is not None and call.name not in choices.keep
                if call.has_result and (may_rerun or call.name in choices.redo | choices.cleanup):
                    self._show_inherited(call, self.shown.anew)
                    call = PastCall(call.id, call.name, call.place, call.input, call.digest, key=uuid.uuid4().hex)
                elif call.has_result:
                    self._show_inherited(call, self.shown.kept)
                elif not (call.is_owed or call.fits_any_input):
                    call = msgspec.structs.replace(call, is_stale=True)
                decision, place = made_in.get(call.id, (inf, 0))
                inherited.append(((decision, place, False), call))
        return inherited

    def _show(self, call: Call, group: list[Step]) -> None:
        if call.alias or not call.name.startswith(OWN_PREFIX):
            name = f"{call.alias} (a share of a fan-out)" if call.alias else call.name
            where = {"workflow_id": self.shown.workflow_id, "kind": call.kind, "outcome": call.outcome}
            group.append(Step(event_id=call.tries[0].event_id, name=name, **where))

    def _show_inherited(self, call: PastCall, group: list[Step]) -> None:
        if not call.name.startswith(OWN_PREFIX):
            where = {"workflow_id": self.shown.workflow_id, "kind": call.place.partition(" ")[0]}
            group.append(Step(event_id=0, name=call.name, outcome="succeeded", **where))

    def _refuse(self, obstacle: str) -> None:
        if obstacle not in self.shown.obstacles:
            self.shown.obstacles.append(obstacle)


def _setback(history: History) -> tuple[Moment, bool]:
    """Returns when the workflow saw what ended its run, and whether that is known. If not, it is its last decision."""
    events, last = history.events, history.events[-1]
    if last.type not in ("WorkflowExecutionFailed", "WorkflowExecutionCanceled"):
        return Moment(len(history.decisions)), True
    if last.type == "WorkflowExecutionCanceled":
        causes = [event.id for event in events if event.type == "WorkflowExecutionCancelRequested"][:1]
    elif recorded := read_setback(members_of(last)):
        return Moment(history.decision_of(recorded[0]), recorded[1]), True
    elif history.is_frameworks and history.decisions[-1].format == 1:  # which recorded none, but passed the reason on
        reason, failures = members_of(last).get("reason"), events[:-1]
        causes = [
            e.id
            for e in failures
            if reason and reason in (members_of(e).get("reason"), members_of(e).get("timeoutType"))
        ][-1:]
    else:
        causes = []
    return Moment(history.decision_of(causes[0]) if causes else len(history.decisions) - 1), bool(causes)
