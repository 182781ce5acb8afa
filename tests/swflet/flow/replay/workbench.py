"""The decider against the real service in this process, one task at a time, as the test says."""

import asyncio
from collections import Counter
from contextlib import suppress

from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from swflet.flow.authoring.definitions import Activity, Workflow
from swflet.flow.builtin import WORKFLOWS
from swflet.flow.failures import describe
from swflet.flow.options import workflow_settings
from swflet.flow.payloads import values
from swflet.flow.payloads.packing import Payloads
from swflet.flow.replay.decider import Decider
from swflet.swf.events import read_event
from tests.support.rig import DOMAIN, LIST, Refusal, Rig


class Workbench:
    """Every task is decided twice, from a cache and by a full replay, and both must agree."""

    def __init__(self, runner, *things):
        self._run, self.payloads = runner.run, Payloads()
        self.rig = Rig(MotoTable("table", table_schema(), lambda pk, sk, attributes: None), "table")
        self.api, self.ran, self.most_pending, self.full_replays = self.rig.background, Counter(), 0, 0
        self.decider = Decider((), self.payloads)
        self.deploy(*things)

    def deploy(self, *things, twice=True):
        self.close()
        things = (*things, *WORKFLOWS)
        workflows = [thing for thing in things if isinstance(thing, Workflow)]
        self.activities = {thing.name: thing for thing in things if isinstance(thing, Activity)}
        self.decider = Decider(workflows, self.payloads)
        self._uncached = Decider(workflows, self.payloads, cache_size=0) if twice else None
        for thing in things:
            with suppress(Refusal):
                self.api(f"Register{type(thing).__name__}Type", **DOMAIN, **thing.registration("list"))

    def start(self, workflow, *arguments, **members):
        text = workflow.parameters.encode_input(*arguments) if "input" not in members else members.pop("input")
        settings = workflow_settings(workflow.chosen_options, "list") | {
            "input": text and self._run(self.payloads.pack(text))
        }
        run = self.api(
            "StartWorkflowExecution", **DOMAIN, workflowId="id", workflowType=workflow.type, **settings, **members
        )
        self.execution, self._workflow = {"workflowId": "id", **run}, workflow
        return self

    def signal(self, signal, value=None, text=None):
        self.api(
            "SignalWorkflowExecution",
            **DOMAIN,
            workflowId="id",
            signalName=signal.name,
            input=text or signal.encode(value),
        )

    def cancel(self):
        self.api("RequestCancelWorkflowExecution", **DOMAIN, workflowId="id")

    def decide(self, meanwhile=lambda: None, *, respond=True):
        self.rig.settle()
        request = {**DOMAIN, "taskList": LIST, "startAtPreviousStartedEvent": True}
        page = task = self.api("PollForDecisionTask", **request)
        if "taskToken" not in task:
            return None
        while "nextPageToken" in page:
            page = self.api("PollForDecisionTask", **request, nextPageToken=page["nextPageToken"])
            task["events"] += page["events"]

        async def whole_history():
            self.full_replays += 1
            return list(self.api.history(task["workflowExecution"]))

        response = self._run(self.decider.decide(task, whole_history))
        if self._uncached:
            assert self._run(self._uncached.decide(task, whole_history)) == response
        meanwhile()
        if respond:
            with suppress(UnknownTask):
                self._respond("RespondDecisionTaskCompleted", task, response)
        return response

    def take(self):
        self.rig.settle()
        self.most_pending = max(
            self.most_pending, self.api("CountPendingActivityTasks", **DOMAIN, taskList=LIST)["count"]
        )
        task = self.api.poll("Activity")
        return task if "taskToken" in task else None

    def perform(self, task):
        activity = self.activities[task["activityType"]["name"]]
        self.ran[activity.name] += 1
        text = task.get("input") and self._run(self.payloads.unpack(task["input"]))
        try:
            result = activity.parameters.encode_result(activity.function(**activity.parameters.decode_input(text)))
            outcome = "Completed", {"result": result and self._run(self.payloads.pack(result))}
        except Exception as error:
            outcome = "Failed", describe(error)
        with suppress(UnknownTask):
            self._respond(f"RespondActivityTask{outcome[0]}", task, outcome[1])

    def _respond(self, operation, task, members):
        try:
            self.api(operation, taskToken=task["taskToken"], **members)
        except Refusal as refusal:
            raise UnknownTask if refusal.code == "UnknownResourceFault" else refusal from None

    def work(self, seconds=0):
        """Until there is nothing to do, for each of so many seconds."""
        for second in range(seconds + 1):
            self.rig.wait(min(second, 1))
            while self.decide() or self._perform_all():
                pass
        return self

    def _perform_all(self):
        tasks = list(iter(self.take, None))
        for task in tasks:
            self.perform(task)
        return tasks

    def events(self, event_type=None):
        events = map(read_event, self.api.history(self.execution))
        return [event for event in events if event_type in (None, event.type)]

    def story(self):
        return [event.type for event in self.events() if not event.type.startswith("DecisionTask")]

    def follow(self):
        self.execution = {"workflowId": "id", "runId": self.events()[-1].attributes["newExecutionRunId"]}
        return self

    def context(self):
        detail = self.api("DescribeWorkflowExecution", **DOMAIN, execution=self.execution)
        return values.decode(detail.get("latestExecutionContext"))

    def result(self):
        close = self.events()[-1]
        assert close.type == "WorkflowExecutionCompleted", (close, self.context())
        self._run(self.decider.check(self.execution, list(self.api.history(self.execution))))
        return self._workflow.parameters.decode_result(
            self._run(self.payloads.unpack(close.attributes.get("result", "")))
        )

    def close(self):
        async def unwind():
            self.decider.clear()
            await asyncio.sleep(0)

        self._run(unwind())


class UnknownTask(Exception):
    pass
