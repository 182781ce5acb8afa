"""Callers of swflet's own operations: they repeat requests, pause and rewind, and check the answers that they get."""

from chalicelib.store.keys import log_key
from tests.chalicelib.simulation.deciders import random_settings
from tests.chalicelib.simulation.kernel import require
from tests.support.rig import DOMAIN, KIND, LIST

_ACTS_PER_BURST = 4  # of rewinds, and of other acts that a change sets off


class Operators:
    def __init__(self, kernel, api, ledger, place):
        self._kernel, self._random, self._api, self._ledger, self._place = kernel, kernel.random, api, ledger, place
        self._rewinds_left = self._reactions_left = 0
        self.is_pausing_list = False  # from before the pause until after its end

    def begin_burst(self):
        self._rewinds_left = self._reactions_left = _ACTS_PER_BURST

    def visit(self, workflow_id):
        actions = (self._start, self._signal, self._signal_with_start, self._pause_run, self._pause_list)
        self._random.choice((*actions, *[self.rewind] * 3))(workflow_id)

    def on_change(self, run):
        """Acts at the moments that a visit would seldom hit: while a child runs, a task waits, or a run closes."""
        kernel, last = self._kernel, run.events[-1][0]
        if run.parent and kernel.chance(0.3):
            workflow_id = self._random.choice((run.workflow_id, *[self._ledger.runs[run.parent[0]].workflow_id] * 3))
            kernel.spawn(self.rewind, workflow_id, after=kernel.span(0.001, 3))
        if last == "WorkflowExecutionTerminated" and run.children:
            kernel.spawn(self.rewind, run.workflow_id)
        if (
            last in ("ActivityTaskScheduled", "DecisionTaskStarted")
            and self._reactions_left > 0
            and kernel.chance(0.15)
        ):
            self._reactions_left -= 1
            kernel.spawn(self._random.choice((self._pause_run, self._pause_list)), run.workflow_id)
        if last == "WorkflowExecutionCompleted" and self._reactions_left > 0 and kernel.chance(0.2):
            self._reactions_left -= 1
            kernel.spawn(self._start, run.workflow_id, after=kernel.span(0.001, 3))

    def _start(self, workflow_id):
        policy, began = self._random.choice(("ALLOW", "REFUSE", "RETURN")), self._kernel.now
        members = {"workflowId": workflow_id, "workflowType": KIND, **random_settings(self._random)}
        answer = self._api.repeat("StartRun", "input", **DOMAIN, **members, ifCompleted=policy)
        if policy != "ALLOW" and answer.body and answer.body["started"]:
            runs = self._runs(workflow_id)
            for run in runs[: runs.index(self._ledger.runs[answer.body["runId"]])]:
                is_retained = self._ledger.retention and began < run.closed_at + self._ledger.retention / 2
                require(not is_retained or run.events[-1][0] != "WorkflowExecutionCompleted", "an id completed twice")

    def _signal(self, workflow_id):
        self._api.repeat("SignalRun", "input", **DOMAIN, workflowId=workflow_id, signalName="s")

    def _signal_with_start(self, workflow_id):
        members = {"workflowId": workflow_id, "workflowType": KIND, **random_settings(self._random)}
        answer = self._api.repeat("SignalWithStartRun", "signalInput", **DOMAIN, **members, signalName="s")
        require(answer.body, "a signal with start was refused", answer)

    def _pause_run(self, workflow_id):
        self._api("PauseRun", **DOMAIN, workflowId=workflow_id)
        self._kernel.sleep(self._kernel.span(0.001, 3_000))
        self._api.insist("UnpauseRun", **DOMAIN, workflowId=workflow_id)

    def _pause_list(self, _):
        if self.is_pausing_list:
            return
        self.is_pausing_list = True
        self._api.insist("PauseTaskList", **DOMAIN, taskList=LIST)
        self._ledger.list_pauses.append(span := [self._kernel.now, None])
        self._kernel.sleep(self._kernel.span(0.1, 3_000))
        span[1] = self._kernel.now
        self._api.insist("UnpauseTaskList", **DOMAIN, taskList=LIST)
        self.is_pausing_list = False

    def rewind(self, workflow_id):
        """Previews a rewind of a recent run, and then makes it with a random plan."""
        random, runs = self._random, self._runs(workflow_id)
        if not runs or self._rewinds_left <= 0:
            return
        run = random.choice((runs[-1], runs[-1], random.choice(runs[-3:])))
        decisions = [number for number, event in enumerate(run.events, 1) if event[0] == "DecisionTaskCompleted"]
        request = {
            **DOMAIN,
            "execution": run.execution,
            "latestRunId": runs[-1].run_id,
            "detach": random.random() < 0.7,
        }
        cut = random.choice((None, *decisions[-2:], random.choice((0, *decisions))))
        if preview := self._api("RewindRun", **request, decisionTaskCompletedEventId=cut, dryRun=True).body:
            self._rewinds_left -= 1
            self._api.repeat("RewindRun", "note", **request, **self._plan(preview))

    def _plan(self, preview):
        children = [
            self._plan(child) | {"initiatedEventId": child["initiatedEventId"]} for child in preview["children"]
        ]
        steps = [step for step in preview["steps"] if step["action"] != "REWIND"]
        redo = [step["eventId"] for step in steps if self._kernel.chance(0.15)]
        failed = [step["eventId"] for step in steps if "outcome" in step and step["eventId"] not in redo]
        return {
            "decisionTaskCompletedEventId": preview["decisionTaskCompletedEventId"],
            "redo": redo,
            "carry": preview["lateSignals"] + [step_id for step_id in failed if self._kernel.chance(0.2)],
            "children": children,
        }

    def _runs(self, workflow_id):
        return self._ledger.by_log[log_key(self._place, workflow_id)]
