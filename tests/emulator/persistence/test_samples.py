"""Every release opens what every earlier one stored. If this fails, mend the code: a sample never changes."""

import json
import sqlite3
from contextlib import closing

import pytest

from emulator.persistence.database import FORMAT
from emulator.persistence.folder import DATABASE_NAME
from tests.emulator.harness import client, eventually
from tests.emulator.persistence.servers import HERE, serving, swflet_at
from tests.support.driver import Driver
from tests.support.endpoints import own_call

DAY = 86_400


def event_types(swf, execution):
    events = swf.get_workflow_execution_history(domain="orders", execution=execution)["events"]
    return [event["eventType"] for event in events]


def check_paused_rewind(swf, request, run_id):
    driver = Driver(swf, request["domain"])
    assert own_call(swf, "RewindRun", **request)["runId"] == run_id
    assert driver.own("UnpauseRun", workflowId="order")["changed"]
    assert driver.take_activity()["workflowExecution"]["runId"] == run_id


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_sample_carries_on(tmp_path, version):
    sample = HERE / "samples" / f"format-{version}"
    facts = json.loads(sample.with_suffix(".json").read_text())
    with closing(sqlite3.connect(tmp_path / DATABASE_NAME)) as connection:
        connection.executescript(sample.with_suffix(".sql").read_text())

    with serving(tmp_path, command=swflet_at(facts["made_at"] + 60)) as server:
        swf, s3, iam = (client(service, server.endpoint) for service in ("swf", "s3", "iam"))
        swf.respond_decision_task_completed(taskToken=facts["task_token"])
        stored = s3.get_object(Bucket="payloads", Key="order")
        types = swf.list_workflow_types(domain="orders", registrationStatus="REGISTERED")["typeInfos"]

        assert [info["workflowType"] for info in types] == [{"name": "flow", "version": "1"}]
        assert (stored["Body"].read(), stored["ContentType"], stored["Metadata"]) == (
            b"large",
            "text/plain",
            {"by": "ada"},
        )
        assert [user["UserId"] for user in iam.get_group(GroupName="team")["Users"]] == [facts["user_id"]]
        assert iam.list_attached_group_policies(GroupName="team")["AttachedPolicies"][0]["PolicyName"] == "swf"
        assert eventually(lambda: "LambdaFunctionFailed" in event_types(swf, facts["execution_with_job"]))
        if version > 1:
            check_paused_rewind(swf, **facts["rewind"])
        origin = {"domain": "orders", "execution": facts["execution"]}
        assert own_call(swf, "RewindRun", **origin, dryRun=True)["cut"] == 5

    with closing(sqlite3.connect(tmp_path / DATABASE_NAME)) as connection:
        assert connection.execute("SELECT format FROM swflet").fetchall() == [(FORMAT,)]

    with serving(tmp_path, command=swflet_at(facts["made_at"] + 301 * DAY)) as server:
        assert event_types(client("swf", server.endpoint), facts["execution"]) == [
            "WorkflowExecutionStarted",
            *("DecisionTaskScheduled", "DecisionTaskStarted", "DecisionTaskCompleted"),
            "TimerStarted",
            "WorkflowExecutionSignaled",
            *("DecisionTaskScheduled", "DecisionTaskStarted", "DecisionTaskCompleted"),
            "TimerFired",
            "DecisionTaskScheduled",
        ]
