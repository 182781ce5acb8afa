import json
from itertools import count

import boto3
import pytest
from click.testing import CliRunner

from swflet.cli import main
from swflet.emulator_process import running_emulator

_numbers = count()


class Site:
    """A new domain, with the command line on one side and a plain SDK client on the other."""

    def __init__(self, endpoint, swf):
        self.endpoint, self.swf, self.domain = endpoint, swf, f"cli-{next(_numbers)}"
        self.options = ["--endpoint-url", endpoint, "--domain", self.domain]
        swf.register_domain(name=self.domain, workflowExecutionRetentionPeriodInDays="1")
        for kind, name in (("workflow", "order"), ("workflow", "refund"), ("activity", "pack")):
            self.run("type", "register", kind, name, "--task-list", name)

    def run(self, *words, status=0, stdin=None):
        options = self.options[:2] if words[0] == "domain" else self.options
        result = CliRunner().invoke(main, [*words[:2], *options, *words[2:]], stdin, catch_exceptions=False, color=True)
        assert result.exit_code == status, result.output
        return result

    def json(self, *words, **expected):
        return json.loads(self.run(*words, "--json", **expected).stdout)

    def ids(self, *filters):
        return [info["execution"]["workflowId"] for info in self.json("workflow", "list", *filters)]

    def start(self, workflow_id, name="order", **members):
        """On a task list of its own, so that `decide` can find it."""
        members |= {"workflowType": {"name": name, "version": "1"}, "taskList": {"name": workflow_id}}
        run_id = self.swf.start_workflow_execution(domain=self.domain, workflowId=workflow_id, **members)["runId"]
        return {"workflowId": workflow_id, "runId": run_id}

    def decide(self, workflow_id, *decisions):
        task = self.swf.poll_for_decision_task(domain=self.domain, taskList={"name": workflow_id})
        wire = [
            {"decisionType": kind, f"{kind[0].lower()}{kind[1:]}DecisionAttributes": attributes}
            for kind, attributes in decisions
        ]
        self.swf.respond_decision_task_completed(taskToken=task["taskToken"], decisions=wire)

    def fail(self, workflow_id, name="order", **members):
        execution = self.start(workflow_id, name, **members)
        self.decide(workflow_id, ("FailWorkflowExecution", {"reason": "NoStock", "details": "none left"}))
        return execution

    def events(self, execution):
        return self.swf.get_workflow_execution_history(domain=self.domain, execution=execution)["events"]


@pytest.fixture(scope="package")
def emulator():
    with running_emulator("--in-memory", "--poll-seconds", "1") as endpoint:
        yield endpoint, boto3.client("swf", endpoint_url=endpoint)


@pytest.fixture
def site(emulator):
    return Site(*emulator)
