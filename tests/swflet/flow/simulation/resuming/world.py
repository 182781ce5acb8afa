"""One simulation: the real service, decider, activity runner and planner, and an operator who keeps resuming."""

import asyncio
import json
import re
from contextlib import closing, suppress
from random import Random
from types import SimpleNamespace

from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from swflet.flow.payloads.packing import Payloads
from swflet.flow.recovery.planning import Choices
from swflet.flow.recovery.rewinding import Rewinder
from swflet.flow.replay.catalogue import Catalogue
from swflet.flow.replay.decider import Decider
from swflet.flow.worker.activity_runner import ActivityRunner
from swflet.swf.faults import SwfError
from tests.support.rig import DOMAIN, LIST, Refusal, Rig
from tests.swflet.flow.simulation.ledger import Violation, require
from tests.swflet.flow.simulation.resuming.ledger import Ledger
from tests.swflet.flow.simulation.resuming.programs import (
    ACTIVITIES,
    WORKFLOWS,
    Outside,
    charges_in,
    children_in,
    generate,
)

_SERVED = Catalogue([*ACTIVITIES.values(), *WORKFLOWS.values()])
_BAD_ROUNDS, _MAX_ROUNDS, _MAX_TURNS = 3, 12, 500


def simulate(seed):
    """Runs the seed's program, and returns its ledger. Raises Violation if anything is wrong."""
    world = World(Random(seed))
    with closing(world.rig.dynamodb):
        asyncio.run(world.run())
    return world.ledger


class World:
    """Is also the client of the worker and of the planner."""

    domain, payloads = "domain", Payloads()

    def __init__(self, random):
        self._random, self.program, self.ledger = random, generate(random), Ledger()
        self.rig = Rig(MotoTable("table", table_schema(), lambda pk, sk, item: None), "table")
        self._api, self._broken, self._in_flight, self._stuck = self.rig.background, {}, [], None
        self._decider = Decider(WORKFLOWS.values(), self.payloads, cache_size=random.choice((0, 9)))
        self._runner = ActivityRunner(self, _SERVED)
        self._runner._heartbeats = SimpleNamespace(add=lambda watch: None, remove=lambda watch: None)
        self._violations = []
        Outside.perform = self._perform

    async def call(self, operation, /, **members):
        self.rig.settle()
        try:
            return self._api(operation, **members)
        except Refusal as refusal:
            raise SwfError(refusal.code, refusal.message) from None

    async def supports(self, operation):
        return True

    async def history(self, execution):
        return list(self._api.history(execution))

    async def run(self):
        try:
            await self._run_rounds()
        finally:
            self._decider.clear()
            await asyncio.sleep(0)

    async def _run_rounds(self):
        names = [*charges_in(self.program), *(name.replace("charge", "refund") for name in charges_in(self.program))]
        for kind, definition in [
            *(("Activity", ACTIVITIES[name]) for name in names),
            *(("Workflow", each) for each in WORKFLOWS.values()),
        ]:
            self._api(f"Register{kind}Type", **DOMAIN, **definition.registration("list"))
        start = {"workflowId": "id", "workflowType": WORKFLOWS["root"].type, "input": json.dumps(self.program)}
        execution = {"workflowId": "id", **self._api("StartWorkflowExecution", **DOMAIN, **start)}
        for round in range(_MAX_ROUNDS):
            is_bad = round < _BAD_ROUNDS
            # A charge may take effect and still fail, as when its reply is lost. A refund does one or the other.
            self._broken = {
                name: name.startswith("charge") and self._random.random() < 0.5
                for name in names
                if is_bad and self._random.random() < 0.2
            }
            last = await self._work(execution, stop_after=self._random.randrange(2, 40) if is_bad else _MAX_TURNS)
            if self._stuck:
                self.ledger.counts["stuck on a changed input"] += 1
                break
            if last["eventType"] == "WorkflowExecutionCompleted":
                self.ledger.judge(
                    charges_in(self.program), json.loads(last["workflowExecutionCompletedEventAttributes"]["result"])
                )
                break
            execution = {"workflowId": "id", "runId": await self._resume(execution)}
        else:
            require(False, "The run never completes")

    def _perform(self, name, key):
        try:
            result = self.ledger.note_attempt(name, key, has_effect=self._broken.get(name, True))
        except Violation as violation:  # which the framework would take for the activity's own failure
            self._violations.append(violation)
            raise
        if name in self._broken:
            raise OSError(f"{name} is broken")
        return result

    async def _work(self, execution, stop_after):
        """Works until the run and its children are at rest. It may cancel or terminate the run on the way."""
        random = self._random
        for turn in range(_MAX_TURNS):
            if turn == stop_after and random.random() < 0.4:
                with suppress(SwfError):
                    await self.call(
                        random.choice(("Terminate", "RequestCancel")) + "WorkflowExecution", **DOMAIN, workflowId="id"
                    )
            for violation in self._violations:
                raise violation
            actions = random.sample([self._decide, self._run_activity, self._report], 3)
            for action in actions:
                if await action():
                    break
            else:
                open_runs = self._api("CountOpenWorkflowExecutions", **DOMAIN, startTimeFilter={"oldestDate": 0})
                if self._stuck or not open_runs["count"]:
                    return (await self.history(execution))[-1]
                self.rig.wait(1)
        return require(False, "The run hangs")

    async def _decide(self):
        if "taskToken" not in (task := await self.call("PollForDecisionTask", **DOMAIN, taskList=LIST)):
            return False
        response = await self._decider.decide(task, None)
        await self.call("RespondDecisionTaskCompleted", taskToken=task["taskToken"], **response)
        for marker in filter(
            None, (decision.get("recordMarkerDecisionAttributes") for decision in response["decisions"])
        ):
            if marker["markerName"] == "swflet.local" and (result := json.loads(marker["details"]).get("result")):
                self.ledger.note_recorded(json.loads(result))
        if stuck := json.loads(response.get("executionContext", "{}")).get("stuck"):
            # Parallel branches may draw their UUIDs in another order than before.
            require(re.search(r'input "[-0-9a-f]{36}".*has not come up again', stuck["error"]), f"Stuck: {stuck}")
            self._stuck = stuck
        return True

    async def _run_activity(self):
        if "taskToken" not in (task := await self.call("PollForActivityTask", **DOMAIN, taskList=LIST)):
            return False
        self._in_flight.append(await self._runner.run(task))
        return True

    async def _report(self):
        if not self._in_flight:
            return False
        operation, request = self._in_flight.pop(self._random.randrange(len(self._in_flight)))
        with suppress(SwfError):  # its run has closed
            await self.call(operation, **request)
            if "result" in request:
                self.ledger.note_recorded(json.loads(request["result"]))
        return True

    async def _resume(self, execution):
        """Redoes what was refunded, names the refunds as clean-up, and keeps whatever else stands in the way."""
        redo, cleanup, keep, afresh = self.ledger.refunded(), set(), set(), set()
        children = children_in(self.program)
        for _ in range(_MAX_ROUNDS):
            inside = {name for child in afresh for name in charges_in(children[child])}
            nested = {name for child in afresh for name in children_in(children[child][2])}
            choices = Choices(redo=(redo - inside) | (afresh - nested), cleanup=cleanup, keep=keep - afresh)
            preview = await (rewinder := Rewinder(self, execution, choices, {})).preview()
            if not preview.obstacles:
                self.ledger.permit(redo, afresh=inside)
                self.ledger.counts.update(
                    ["resumes", *(name for name in ("redo", "cleanup", "keep") if getattr(choices, name))]
                )
                return await rewinder.rewind()
            blocking = {step.name for step in preview.blocking}
            cleanup |= {name for name in blocking if name.startswith("refund")}
            keep |= blocking - cleanup
            afresh |= set(re.findall(r"name (child\d) or event", " ".join(preview.obstacles)))
        return require(False, f"The run cannot be resumed: {preview}")
