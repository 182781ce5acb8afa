"""One simulation: a program runs through a storm of faults, and then in calm until it has come to an end."""

import json
from contextlib import closing
from random import Random

from chalicelib.engine.run import SECOND
from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from swflet.flow.payloads.packing import Payloads
from tests.support.rig import DOMAIN, LIST, Refusal, Rig
from tests.swflet.flow.simulation.ledger import Ledger, require
from tests.swflet.flow.simulation.programs import generate
from tests.swflet.flow.simulation.verdicts import judge
from tests.swflet.flow.simulation.worker import catalogue

ID = "program"
_CLOSES = [f"{how}WorkflowExecution" for how in ("Complete", "Fail", "ContinueAsNew")]
_SERVED = catalogue()
_MAX_CALM_TURNS, _MAX_CALM_SECONDS = 3_000, 7_200
_SCHEDULE_SECONDS = 250  # for which a schedule is left to fire in the calm


def simulate(seed, fleet):
    """Runs the seed's program, and returns its ledger. Raises Violation if anything is wrong."""
    random = Random(seed)
    program = generate(random, for_release=fleet.has_release)
    with closing(World(random, program, fleet)) as world, fleet.serving(program):
        world.storm()
        return world.finish(has_release=fleet.has_release)


class World:
    """The real service, the fleet's workers, and the network between them."""

    def __init__(self, random, program, fleet, *, on_write=lambda pk, sk, item: None, items=None):
        """`on_write` is told of each write to the table. With `items`, the table holds those."""
        self.program, self.ledger, self.signals = program, Ledger(), list(program["signals"])
        self._random, self._fleet, self._is_calm, self._is_mended = random, fleet, False, False
        self.rig = Rig(MotoTable("table", table_schema(), on_write), "table")
        if items:
            self.rig.dynamodb.close()
            self.rig.dynamodb = MotoTable("table", table_schema(), on_write)
            self.rig.dynamodb.load(items)
            self.rig.background = self.rig.function()
        self.rig.random.seed(random.random())
        self._api, self._in_flight, self._unregistered = self.rig.background, [], []
        self._loss, self._delay = random.choice((0, 0.05, 0.2)), random.choice((0.1, 0.5, 0.9))
        self._continuing = {}  # by run: the life of the worker that has just asked to continue it as new

    def close(self):
        self.rig.dynamodb.close()

    def storm(self):
        """Starts the program, and lets things happen in any order, with faults."""
        random = self._random
        self._unregistered = [("Activity", each) for each in _SERVED.activities.values()]
        self._unregistered += [("Workflow", each) for each in _SERVED.workflows.values()]
        self._register(lambda each: self._fleet.has_release or each.name == self.program["workflow"])
        self._register(lambda each: random.random() < 0.85)
        self._restart_all()
        given = self.program["input"]
        self._start(Payloads().pack_now(given if isinstance(given, str) else json.dumps(given)))
        actions = {
            lambda: self._work("Decision"): 6,
            lambda: self._work("Activity"): 5,
            self._deliver_one: 6,
            self._signal: random.choice((0.3, 1, 4)),
            lambda: self._wait(random.choice((0.3, 1, 1, 2, 5))): random.choice((1, 3)),
            self._pass_idle_time: 1,
            lambda: self._fleet.restart(random.choice(self._fleet.workers), random, is_calm=False): 1,
            lambda: self._register(lambda each: random.random() < 0.5): 0.5,
        }
        plan = random.choices(list(actions), list(actions.values()), k=random.choice((15, 40, 100)))
        for is_wanted, action in (("is_cancelled", self._cancel), ("is_resumed", self._resume_as_the_release)):
            if self.program[is_wanted]:
                plan.insert(random.randrange(len(plan)), action)
        for action in plan:
            action()
            if self.ledger.has_closed and not self.program["is_resumed"]:
                break
        while self._in_flight:
            self._deliver_one()
        self._register(lambda each: True)

    def finish(self, *, has_release):
        """Runs the program to its end with no more faults, judges it, and returns the ledger."""
        self._is_calm, self.ledger.calm_began = True, self.rig.time / SECOND
        self._restart_all()
        seconds = _SCHEDULE_SECONDS if self.program["workflow"] == "swflet.schedule" else _MAX_CALM_SECONDS
        for _ in range(_MAX_CALM_TURNS):
            if self.ledger.is_stuck and self.program["workflow"] == "saga" and not self._is_mended:
                self._is_mended, self.ledger.is_stuck = True, False
                self._restart_all()
            is_over = self.rig.time / SECOND > self.ledger.calm_began + seconds
            if is_over or self.ledger.has_closed or (self.ledger.is_stuck and not has_release):
                break
            if not (self._work("Decision") | self._work("Activity") | self._signal()):
                self._pass_idle_time()
        self.ledger.read_histories(self.histories())
        judge(self.program, self.ledger, has_release=has_release)
        return self.ledger

    def histories(self):
        """Returns the ids and the events of each run that has had a decision task, oldest first."""
        return [(execution, list(self._api.history(execution))) for execution in self.ledger.runs.values()]

    def is_open(self, execution):
        detail = self._api("DescribeWorkflowExecution", **DOMAIN, execution=execution)
        return detail["executionInfo"]["executionStatus"] == "OPEN"

    def _register(self, is_due):
        for kind, definition in [pair for pair in self._unregistered if is_due(pair[1])]:
            self._unregistered.remove((kind, definition))
            self._api(f"Register{kind}Type", **DOMAIN, **definition.registration("list"))

    def _restart_all(self):
        for worker in self._fleet.workers:
            self._fleet.restart(worker, self._random, is_calm=self._is_calm, is_mended=self._is_mended)

    def _start(self, text):
        kind = {"name": self.program["workflow"], "version": "1"}
        run = self._api("StartWorkflowExecution", **DOMAIN, workflowId=ID, workflowType=kind, input=text)
        self.ledger.runs[run["runId"]] = {"workflowId": ID, **run}
        while self._fleet.has_release and self._work("Decision", self._fleet.release):
            pass

    def _signal(self):
        if not self.signals:
            return False
        text = self.signals.pop(0)
        if self._call("SignalWorkflowExecution", **DOMAIN, workflowId=ID, signalName="number", input=text):
            self.ledger.signals.append(text)
        return True

    def _cancel(self):
        if self.ledger.decisions:  # or else the workflow's code would not run at all
            self._call("RequestCancelWorkflowExecution", **DOMAIN, workflowId=ID)

    def _resume_as_the_release(self):
        if self._call("TerminateWorkflowExecution", **DOMAIN, workflowId=ID):
            execution, events = self.histories()[0]
            self._start(self._fleet.release.input_to_resume(events, execution["runId"]))

    def _wait(self, seconds):
        self.rig.time += round(seconds * SECOND)
        self.rig.settle()

    def _pass_idle_time(self):
        """Waits for the next timer or timeout. In the storm that is at most half a minute."""
        self.rig.settle()
        seconds = min((due - self.rig.time for due, _ in self.rig.delayed), default=60 * SECOND) / SECOND
        self.rig.wait(min(seconds, 60 if self._is_calm else 30))

    def _work(self, kind, chosen=None):
        """Has a worker take a task, if there is one. Its answer may be late or lost, unless the worker is `chosen`."""
        if not (task := self._poll(kind)):
            return False
        random, is_sure = self._random, self._is_calm or chosen
        worker = chosen or self._fleet.pick(random, is_calm=self._is_calm)
        if self.program["is_resumed"] and len(self.ledger.runs) == 1 and not self._is_calm:
            worker = self._fleet.release  # its `resume` cannot read today's local activities
        life, run_id = self._fleet.warm_lives[worker], task["workflowExecution"]["runId"]
        is_continuing_here = kind == "Decision" and life is not None and self._continuing.pop(run_id, None) == life

        def ask(operation, members):
            if operation != "history":
                return self._call(operation, **members)
            require(not is_continuing_here, "A refused continue-as-new is replayed, so a stream would starve it")
            self.ledger.counts["full replays"] += 1
            return list(self._api.history(members))

        self._continuing.pop(run_id, None)
        operation, request, effects = worker.work(ask, task, self.ledger.note_task(task))
        self.ledger.effects += effects

        closes = request["decisions"][-1]["decisionType"] if request.get("decisions") else ""
        if closes in _CLOSES and not chosen and random.random() < 0.5:
            self._signal()  # which SWF refuses the close for

        def deliver():
            if self._call(operation, **request):
                self.ledger.note_accepted(task, request, effects, by_release=worker is self._fleet.release)
                if closes.startswith("Continue"):
                    self._continuing[run_id] = None if self._fleet.has_release else life
                if kind == "Decision" and task["workflowExecution"]["workflowId"] == ID:
                    history = self._api.history(task["workflowExecution"], reverseOrder=True, maximumPageSize=1)
                    self.ledger.note_latest(next(history))

        if not is_sure and random.random() < self._loss:
            self.ledger.counts["lost answers"] += 1
        elif not is_sure and random.random() < self._delay:
            self._in_flight.append(deliver)
        else:
            deliver()
        return True

    def _deliver_one(self):
        if self._in_flight:
            self._in_flight.pop(self._random.randrange(len(self._in_flight)))()

    def _poll(self, kind):
        self.rig.settle()
        request = {**DOMAIN, "taskList": LIST} | ({"startAtPreviousStartedEvent": True} if kind == "Decision" else {})
        page = task = self._api(f"PollFor{kind}Task", **request)
        while "nextPageToken" in page:
            page = self._api("PollForDecisionTask", **request, nextPageToken=page["nextPageToken"])
            task["events"] += page["events"]
        return task if "taskToken" in task else None

    def _call(self, operation, **members):
        """Returns whether the call was accepted. It is not if its task has timed out, or its run has closed."""
        try:
            self._api(operation, **members)
        except Refusal as refusal:
            require(refusal.code == "UnknownResourceFault", f"{operation} was refused: {refusal.message}")
            return False
        return True
