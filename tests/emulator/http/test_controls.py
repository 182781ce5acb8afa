import json

import pytest
from botocore.exceptions import ClientError

from tests.emulator.harness import Application, advance, client, decision, reply_on, request

both_reset_paths = pytest.mark.parametrize("path", ["/_swflet/reset", "/moto-api/reset"])


def test_health_is_ok(endpoint):
    reply = request(endpoint, "GET", "/_swflet/health")

    assert reply.status == 200
    assert json.loads(reply.text)["status"] == "ok"


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/moto-api/"),
        ("GET", "/moto-api/data.json"),
        ("POST", "/moto-api/config"),
        ("GET", "/_swflet/other"),
        ("GET", "/_swflet/health/"),
        ("DELETE", "/_swflet/clock"),
    ],
)
def test_other_control_paths_are_not_found(endpoint, method, path):
    reply = request(endpoint, method, path)

    assert reply.status == 404
    assert "GET /_swflet/health, POST /_swflet/clock" in json.loads(reply.text)["message"]


@both_reset_paths
def test_a_get_resets_nothing(endpoint, application, path):
    assert request(endpoint, "GET", path).status in (404, 405)
    assert application.swf.describe_domain(name=application.domain)["domainInfo"]["status"] == "REGISTERED"


@both_reset_paths
def test_reset_forgets_domains_executions_and_tasks(endpoint, application, path):
    old_execution = application.start()

    assert request(endpoint, "POST", path).status == 200

    assert application.swf.list_domains(registrationStatus="REGISTERED")["domainInfos"] == []
    again = Application(endpoint, application.domain)
    with pytest.raises(ClientError, match="UnknownResourceFault"):
        again.history(old_execution)
    new_execution = again.start()
    assert again.poll()["workflowExecution"] == new_execution


@both_reset_paths
def test_reset_forgets_the_other_services(endpoint, path):
    s3, sqs = client("s3", endpoint), client("sqs", endpoint)
    s3.create_bucket(Bucket="before-reset")
    sqs.create_queue(QueueName="before-reset")

    request(endpoint, "POST", path)

    assert s3.list_buckets()["Buckets"] == []
    assert sqs.list_queues().get("QueueUrls", []) == []


def test_reset_ends_parked_polls(endpoint, application):
    with application.parked_poll() as first, application.parked_poll() as second:
        request(endpoint, "POST", "/_swflet/reset")

        for reply in map(reply_on, (first, second)):
            assert reply.status == 200
            assert "taskToken" not in json.loads(reply.text)


def test_timers_work_after_a_reset_that_dropped_one(endpoint, application):
    application.start()
    application.decide(decision("StartTimer", timerId="dropped", startToFireTimeout="100"))
    request(endpoint, "POST", "/_swflet/reset")
    again = Application(endpoint, application.domain)
    execution = again.start()
    again.decide(decision("StartTimer", timerId="kept", startToFireTimeout="200"))

    advance(endpoint, 200)

    assert fired_timers(again, execution) == ["kept"]


def test_the_clock_fires_only_what_is_due_and_in_order(endpoint, application):
    execution = application.start()
    delays = {"third": 3000, "first": 1000, "later": 9000, "second": 2000}
    application.decide(*(decision("StartTimer", timerId=k, startToFireTimeout=str(v)) for k, v in delays.items()))

    advance(endpoint, 500)
    assert fired_timers(application, execution) == []
    advance(endpoint, 2500.5)
    assert fired_timers(application, execution) == ["first", "second", "third"]


def test_each_event_is_stamped_with_the_time_it_fell_due(endpoint, application):
    late = application.start(executionStartToCloseTimeout="2000")
    early = application.start(executionStartToCloseTimeout="1000")

    advance(endpoint, 50_000)

    for execution, timeout in ((early, 1000), (late, 2000)):
        first, *_, last = application.history(execution)
        assert last["eventType"] == "WorkflowExecutionTimedOut"
        assert (last["eventTimestamp"] - first["eventTimestamp"]).total_seconds() == pytest.approx(timeout, abs=100)


def test_what_one_deadline_causes_comes_before_the_next_deadline(endpoint, application):
    parent = application.start()
    child = {"workflowId": "child", "workflowType": {"name": "flow", "version": "1"}}
    application.decide(
        decision("StartTimer", timerId="after-the-child", startToFireTimeout="2000"),
        decision("StartChildWorkflowExecution", **child, executionStartToCloseTimeout="1000"),
    )

    advance(endpoint, 5000)

    seen = application.event_types(parent)
    assert seen.index("ChildWorkflowExecutionTimedOut") < seen.index("TimerFired")


def test_the_clock_wakes_a_parked_poll_with_the_task_it_causes(endpoint, application):
    execution = application.start()
    application.decide(decision("StartTimer", timerId="hour", startToFireTimeout="3600"))

    with application.parked_poll() as poll:
        advance(endpoint, 3600)

        assert json.loads(reply_on(poll).text).get("workflowExecution") == execution


@pytest.mark.parametrize(
    "body",
    [
        "",
        "not json",
        "[]",
        "{}",
        '{"seconds": 5000}',
        '{"advance": -1}',
        '{"advance": "5000"}',
        '{"advance": true}',
        '{"advance": null}',
        '{"advance": NaN}',
        '{"advance": 1e300}',
    ],
)
def test_a_bad_clock_request_is_explained_and_moves_nothing(endpoint, application, body):
    execution = application.start(executionStartToCloseTimeout="1000")

    reply = request(endpoint, "POST", "/_swflet/clock", body)

    assert reply.status == 400
    assert "advance" in reply.text
    assert application.event_types(execution) == ["WorkflowExecutionStarted", "DecisionTaskScheduled"]


def fired_timers(application, execution):
    events = application.history(execution)
    return [event["timerFiredEventAttributes"]["timerId"] for event in events if event["eventType"] == "TimerFired"]
