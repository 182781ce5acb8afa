import json

import pytest

from tests.infra.bundle.stand_in.stack import STAGE
from tests.support.decisions import complete, invoke, schedule
from tests.support.driver import HOUR, MINUTE, eventually
from tests.support.iam import unique


def entries(function):
    return [json.loads(line) for line in function.log_lines()]


def metrics(function, swf):
    return [entry for entry in entries(function) if "_aws" in entry and entry["Domain"] == swf.domain]


@pytest.fixture
def subscription(stack, swf):
    """Receives the details of this domain's events, through a rule on the default bus."""
    name, sqs, events = unique("subscriber"), stack.clients["sqs"], stack.clients["events"]
    url = sqs.create_queue(QueueName=name)["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    pattern = {"source": [f"swflet.{STAGE}"], "resources": [swf.arn]}
    events.put_rule(Name=name, EventPattern=json.dumps(pattern))
    events.put_targets(Rule=name, Targets=[{"Id": "queue", "Arn": arn}])

    def receive():
        messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages", [])
        return [json.loads(message["Body"])["detail"] for message in messages]

    return receive


def test_state_changes_reach_eventbridge(swf, subscription):
    run = swf.start().decide(complete())
    details = eventually(subscription, "events")
    assert sorted(detail["eventType"] for detail in details) == [
        "WorkflowExecutionCompleted",
        "WorkflowExecutionStarted",
    ]
    assert details[0]["workflowExecutionDetail"]["executionInfo"]["execution"] == run.reference


def test_the_scheduler_logs_outcomes_as_embedded_metrics(stack, swf):
    swf.start().decide(complete())
    (entry,) = (entry for entry in metrics(stack.functions["Scheduler"], swf) if "WorkflowsCompleted" in entry)
    (directive,) = entry["_aws"]["CloudWatchMetrics"]
    assert (directive["Namespace"], entry["WorkflowsCompleted"]) == (f"swflet/{STAGE}", 1)
    assert {*directive["Dimensions"][0], *(metric["Name"] for metric in directive["Metrics"])} <= entry.keys()


def test_the_sweeper_reports_a_backlog_and_forgets_an_idle_list(stack, swf):
    patient = {"scheduleToStartTimeout": "NONE", "scheduleToCloseTimeout": "NONE"}
    swf.start().decide(schedule("a", **patient), schedule("b", **patient))
    stack.advance(0)
    reported = metrics(stack.functions["Sweeper"], swf)
    assert {entry["TaskListName"]: entry["PendingTasks"] for entry in reported} == {"deciders": 0, "workers": 2}
    stack.advance(HOUR + MINUTE)
    assert [item["name"]["S"] for item in stack.partition("task-lists") if swf.domain in str(item)] == ["workers"]


def test_logs_are_json_without_payloads_or_secrets(stack, swf):
    private = unique("private")
    run = swf.start(input=private, lambdaRole=stack.lambda_role)
    run.decide(schedule(input=private), invoke("raising", input=json.dumps(private)), executionContext=private)
    task = swf.take_activity()
    swf.fail(task, details=private)
    run.wait_for("LambdaFunctionFailed")
    unreadable = {"messageId": "unreadable", "body": json.dumps({"type": private})}
    stack.functions["Timers"].invoke({"Records": [unreadable]})

    logged = [entry for function in stack.functions.values() for entry in entries(function)]
    assert [entry["error"] for entry in logged if entry.get("message_id") == "unreadable"] == ["ValidationError"]
    signing_secret = stack.clients["secretsmanager"].get_secret_value(SecretId="SigningSecret")["SecretString"]
    for secret in (private, task["taskToken"], signing_secret, "dummy-secret", "dummy-token", "Signature="):
        assert secret not in json.dumps(logged)
