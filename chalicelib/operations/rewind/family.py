"""Drafts the changes that rewind a run and its children. Nothing is written here."""

from typing import NamedTuple

from chalicelib.engine import lifecycle, messages
from chalicelib.engine.change import pick
from chalicelib.engine.rewind import successor
from chalicelib.engine.rewind.copying import Copy, copy_history
from chalicelib.engine.rewind.plan import Plan, StepAction
from chalicelib.engine.rewind.steps import Step
from chalicelib.engine.run import ENTROPY_BYTES, Adoption, Run, new_identity
from chalicelib.operations.call import Call
from chalicelib.operations.executions import retained_run
from chalicelib.operations.rewind.sources import Sources, message_in_flight
from chalicelib.protocol import Json
from chalicelib.protocol.faults import RewindRefusedFault, UnknownResourceFault
from chalicelib.store.keys import log_key
from chalicelib.store.log import Draft

MAX_WRITES = 99  # a transaction holds 100, and one is the request's answer


class NewRun(NamedTuple):
    """A run that the rewind starts. `copy` is None for a child that starts from nothing."""

    draft: Draft
    copy: Copy | None


class _Parent(NamedTuple):
    """A run that is being rewound, as its children's drafts need it."""

    plan: Plan
    new_run_id: str
    adopted: dict[int, Adoption]
    previews: list[Json]

    def link(self, step: Step) -> Json:
        return messages.link_to({"workflowId": self.plan.source.workflow_id, "runId": self.new_run_id}, step.id)


class Family:
    """One attempt at the request's rewind. Each draft holds only if its log is unchanged at the commit."""

    def __init__(self, call: Call) -> None:
        self._call, self._log, self._sources = call, call.store.log, Sources(call.store)
        self._action = call.action("REWIND")
        self._written: dict[str, Draft] = {}
        self.new_runs: list[NewRun] = []  # children first
        self.obstacles: list[str] = []

        execution = call.request["execution"]
        draft = self._draft(execution["workflowId"])
        source = self._source(draft, execution["runId"])
        self.preview = self._rewind(draft, source, call.request, self._link_of_root(draft, source))

    def _draft(self, workflow_id: str) -> Draft:
        return self._log.draft(log_key(self._call.domain, workflow_id))

    def _source(self, draft: Draft, run_id: str) -> Run:
        """Returns a retained run of the draft's log, in the state that the draft rests on."""
        latest, workflow_id = draft.tail.run, self._call.request["execution"]["workflowId"]
        if latest is None or latest.has_expired(draft.change.now):
            raise UnknownResourceFault.execution(workflow_id, run_id)
        if latest.run_id == run_id:
            return latest
        return retained_run(self._call, {"workflowId": latest.workflow_id, "runId": run_id})

    def _link_of_root(self, draft: Draft, source: Run) -> Json:
        """Returns the parent of the run that the request names, and checks that it still waits for it."""
        if "parentWorkflowExecution" not in source.settings:
            return {}
        last = self._log.last_of_chain(draft.key, draft.tail.run, source.first_run_id) or source
        parent_id = last.settings["parentWorkflowExecution"]["workflowId"]
        parent = self._log.latest(log_key(last.domain, parent_id))
        if parent and messages.awaits(parent, last):
            if not last.is_open:
                raise message_in_flight(last)
        elif not self._call.request.get("detach"):
            cause = f"its parent {parent_id!r} no longer waits for it. Rewind the parent, or pass `detach`."
            self.obstacles.append(str(RewindRefusedFault.of(source.workflow_id, cause)))
        link: Json = pick(last.settings, "parentWorkflowExecution", "parentInitiatedEventId")
        return link

    def _rewind(self, draft: Draft, source: Run, request: Json, link: Json) -> Json:
        """Drafts the rewind of one run and of those below it, and returns its preview."""
        change = draft.change
        self._reserve(draft, source.workflow_id)
        plan = Plan(source, self._sources.events(source), request, change.now)
        self._check_latest(plan, change.run)
        identity = new_identity(change.run.ordinal + 1, self._call.platform.entropy(ENTROPY_BYTES), rewound=True)
        parent = _Parent(plan, identity[0], {}, [])
        for step in plan.undecided.values():
            if step.kind == "child" and step.start:
                plan.actions[step.id] = self._settle_child(parent, step)
        copy = copy_history(plan, link)
        successor.begin(change, plan, copy, identity, parent.adopted, self._action)
        self.new_runs.append(NewRun(draft, copy))
        self.obstacles += plan.obstacles
        return plan.preview() | {"children": parent.previews}

    def _check_latest(self, plan: Plan, latest: Run) -> None:
        named = plan.request.get("latestRunId", plan.source.run_id)
        if latest.run_id != plan.source.run_id:
            self._sources.unrecorded_outcomes(latest)  # it may have children in common with the new run
        if named != latest.run_id:
            state = "open, and would be terminated" if latest.is_open else latest.close_status
            plan.obstruct(f"its latest run is {latest.run_id} ({state}). To go ahead, name it in `latestRunId`.")

    def _reserve(self, draft: Draft, workflow_id: str) -> None:
        """Counts a log among those that the transaction writes."""
        if draft.key in self._written:
            raise RewindRefusedFault.of(workflow_id, "the rewind would start two runs of this workflow id.")
        self._written[draft.key] = draft
        if sum(1 + each.needs_check for each in self._written.values()) > MAX_WRITES:
            raise RewindRefusedFault.of(
                self._call.request["execution"]["workflowId"],
                f"one call starts at most {MAX_WRITES} runs. Rewind some of the children first, with `detach`.",
            )

    def _settle_child(self, parent: _Parent, step: Step) -> StepAction:
        """Decides what becomes of a child that had started, and drafts any change to its log."""
        assert step.start
        plan, first_run_id = parent.plan, step.start.attributes["workflowExecution"]["runId"]
        request, stands = plan.child_requests.get(step.id), plan.outcome_stands(step)
        if plan.actions[step.id] == "CARRY" and step.outcome and request is None:
            return "CARRY"
        draft = self._draft(step.name)
        if step.id in plan.redo:
            self._restart(parent, step, draft, first_run_id)
            return "REDO"
        child = self._log.last_of_chain(draft.key, draft.tail.run, first_run_id)
        if child is None or child.has_expired(draft.change.now):
            advice = "`redo`, or in `carry` to keep its outcome" if step.outcome else "`redo`"
            plan.obstruct(f"the {step} has expired, so what it did is unknown. Name it in {advice}.")
            return "REWIND"
        if request is None and child.is_open and (stands or not child.cancel_requested):
            known_as = child.settings["parentWorkflowExecution"]["runId"]
            parent.adopted[step.id] = Adoption(known_as, first_run_id, child.ordinal)
            return "ADOPT"
        if request is None and (stands or child.close_status == "COMPLETED"):
            closing = self._call.store.history.attributes(child, child.last_event_id)
            plan.give_outcome(step, child.updated_at, *messages.close_event(child, closing, step.start.id))
            return "CARRY"
        source = self._source(draft, request["runId"]) if request and "runId" in request else child
        if source.first_run_id != first_run_id:
            raise plan.refusal(f"{source.run_id} is not a run of the {step}.")
        preview = self._rewind(draft, source, request or {}, parent.link(step))
        parent.previews.append(preview | {"initiatedEventId": step.id})
        return "REWIND"

    def _restart(self, parent: _Parent, step: Step, draft: Draft, first_run_id: str) -> None:
        """Drafts a new, empty run of a child. The parent's history names the first run, so this joins its chain."""
        change, source = draft.change, parent.plan.source
        self._reserve(draft, step.name)
        if (running := change.open_run()) and running.first_run_id != first_run_id:
            raise parent.plan.refusal(
                f"the {step} cannot start again while the unrelated run {running.run_id} is open."
            )
        successor.make_way(change, first_run_id, set(), self._action)
        resolved, entropy = step.opening.attributes | parent.link(step), self._call.platform.entropy(ENTROPY_BYTES)
        run = lifecycle.start(change, source.domain, source.retention_days, resolved, entropy)
        run.first_run_id, run.earlier_ids = first_run_id, (first_run_id,)
        change.note(self._call.action("REWIND", 1))
        self.new_runs.append(NewRun(draft, None))
