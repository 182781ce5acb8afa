"""Plans the rewind of a run and of its children, and has the server carry it out."""

import logging
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from swflet.flow.failures import BadPayload
from swflet.flow.markers import OWN_PREFIX
from swflet.flow.payloads.packing import Payloads
from swflet.flow.recovery.calls import History
from swflet.flow.recovery.planning import Choices, RunPlan, names_of
from swflet.flow.recovery.preview import Preview, RewindRefused, list_steps
from swflet.swf.events import CLOSE_STATUSES, read_events
from swflet.swf.faults import SwfError
from swflet.swf.shapes import Json

logger = logging.getLogger("swflet")

_REFUSED = "RewindRefusedFault"
_TRIES = 5  # an open run may move on while its rewind is planned


class Endpoint(Protocol):
    """The part of a client that a rewind uses."""

    domain: str
    payloads: Payloads

    async def call(self, operation: str, /, **members: Any) -> Json: ...

    async def history(self, execution: Json) -> list[Json]: ...


@dataclass
class _Family:
    """A run's plan, and its children's by their initiated events."""

    plan: RunPlan
    children: dict[int, "_Family"] = field(default_factory=dict)

    def members(self) -> Json:
        children = [child.members() | {"initiatedEventId": id} for id, child in self.children.items()]
        return self.plan.members | {"children": children}

    def plans(self) -> Iterator[RunPlan]:
        yield self.plan
        for child in self.children.values():
            yield from child.plans()


class Rewinder:
    """Resumes or rewinds one run. `options` are RewindRun's own, such as `reason`."""

    def __init__(self, endpoint: Endpoint, execution: Json, choices: Choices, options: Json) -> None:
        self._endpoint, self._execution, self._choices = endpoint, execution, choices
        self._request = options | {"domain": endpoint.domain, "execution": execution}
        if twice := (choices.redo & choices.keep) | (choices.cleanup & (choices.redo | choices.keep)):
            raise ValueError(f"{min(twice, key=str)!r} can be in only one of `redo`, `cleanup` and `keep`.")
        if choices.late_signals not in (None, "deliver", "drop"):
            raise ValueError(f"`late_signals` is 'deliver' or 'drop', not {choices.late_signals!r}.")

    async def preview(self) -> Preview:
        """Returns what it would do, and changes nothing."""
        return (await self._plan())[0]

    async def rewind(self) -> str:
        """Returns the new run's id, or raises RewindRefused."""
        for _ in range(_TRIES):
            preview, members = await self._plan()
            if preview.obstacles:
                break
            for caution in preview.cautions:
                logger.warning("Resuming %r: %s", preview.workflow_id, caution)
            try:
                reply = await self._endpoint.call("RewindRun", **self._request, **members, requestId=uuid.uuid4().hex)
                return str(reply["runId"])
            except SwfError as error:
                if error.code != _REFUSED:
                    raise
                preview.obstacles.append(error.message)
        raise RewindRefused(preview)

    async def _plan(self) -> tuple[Preview, Json]:
        history = await self._history(self._execution)
        preview = Preview(workflow_id=self._execution["workflowId"], run_id=self._execution["runId"])
        if obstacle := self._misfit(history) or await self._earlier_resume():
            return replace(preview, obstacles=[obstacle]), {}
        try:
            family = await self._family(history, self._choices)
            while True:  # each dry run shows another generation of children
                answer = await self._endpoint.call("RewindRun", **self._request, **family.members(), dryRun=True)
                if not await self._extend(family, answer):
                    break
        except (SwfError, BadPayload) as error:
            if isinstance(error, SwfError) and error.code != _REFUSED:
                raise
            return replace(preview, obstacles=[getattr(error, "message", str(error))]), {}
        plans, preview.cut = list(family.plans()), family.plan.shown.cut
        for plan in plans:
            for group in ("kept", "again", "anew", "blocking", "obstacles"):
                getattr(preview, group).extend(getattr(plan.shown, group))
        preview.obstacles[:0] = [
            *self._unknown_names(plans),
            *(text.replace("latestRunId", "latest_run_id") for text in answer["obstacles"]),
        ]
        if not self._choices.redo and (
            undoing := [
                step
                for step in preview.anew
                if step.outcome == "succeeded" and {step.name, step.event_id} & self._choices.cleanup
            ]
        ):
            preview.cautions.append(
                f"Nothing is redone, so the run goes on as if {undoing[0].name} had undone nothing."
            )
        if preview.blocking:
            preview.obstacles.append(
                f"These steps began after the cut: {list_steps(preview.blocking, preview.workflow_id)}. Name each in "
                "`cleanup` if it undid another step, and that one in `redo`; in `keep` if what it did still stands; or "
                "in `redo` if it should run again."
            )
        return preview, family.members()

    def _misfit(self, history: History) -> str | None:
        """Returns why this run cannot be resumed, or be rewound to the chosen event, if there is such a reason."""
        last, to = history.events[-1], self._choices.to
        if to is not None:
            return None if 1 <= to <= last.id else f"There is no event {to}: its history has 1 to {last.id}."
        if last.type not in CLOSE_STATUSES or last.type == "WorkflowExecutionCompleted":
            state = "has completed" if last.type in CLOSE_STATUSES else "is still open"
            return f"It {state}, so it cannot be resumed. It can be rewound to an event."
        return None

    async def _earlier_resume(self) -> str | None:
        """Returns the refusal of a second resume of one run, which would know nothing of what the first has done."""
        address = {"domain": self._endpoint.domain, "execution": self._execution, "maximumPageSize": 1}
        later = [] if self._choices.to else (await self._endpoint.call("DescribeRun", **address))["rewoundTo"]
        return f"It has gone on already, as the run {later[-1]}. Resume or rewind that one." if later else None

    async def _history(self, execution: Json) -> History:
        return History(execution, read_events(await self._endpoint.history(execution)))

    async def _family(self, history: History, choices: Choices) -> _Family:
        await (plan := RunPlan(history, choices, self._endpoint.payloads)).make()
        return _Family(plan)

    async def _extend(self, family: _Family, preview: Json) -> bool:
        """Plans for the children and late signals that a dry run has shown. Returns whether there were new ones."""
        has_changed, given = family.plan.take_preview(preview), self._choices
        # An event's id means nothing in a child.
        redo, cleanup, keep = (
            {name for name in names if isinstance(name, str)} for names in (given.redo, given.cleanup, given.keep)
        )
        choices = Choices(
            redo=redo, cleanup=cleanup, keep=keep, allow_new=given.allow_new, late_signals=given.late_signals
        )
        for child in preview["children"]:
            if (id := child["initiatedEventId"]) in family.children:
                has_changed |= await self._extend(family.children[id], child)
            else:
                family.children[id], has_changed = (
                    await self._family(await self._history(child["execution"]), choices),
                    True,
                )
        return has_changed

    def _unknown_names(self, plans: list[RunPlan]) -> Iterator[str]:
        known = {
            name
            for plan in plans
            for call in plan.history.calls
            for name in names_of(call)
            if plan is plans[0] or isinstance(name, str)
        }
        known |= {name for plan in plans for name in plan.inherited_names}
        real = ", ".join(sorted(name for name in known if isinstance(name, str) and not name.startswith(OWN_PREFIX)))
        # A misspelt name leaves a resume blocked, but would let a rewind run the step again.
        for verb, names in (("redo", self._choices.redo), ("keep", self._choices.keep if self._choices.to else ())):
            if unknown := sorted(set(names) - known, key=str):
                yield f"It has no step {', '.join(map(repr, unknown))} to {verb}. It called: {real or 'nothing'}."
