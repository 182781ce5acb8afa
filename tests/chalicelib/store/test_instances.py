"""What holds between function instances that share nothing but the table."""

import base64

import pytest

from chalicelib.store.keys import LOG_PREFIX
from chalicelib.store.models import TIME_TO_LIVE
from tests.support.rig import DOMAIN, KIND, LIST, Refusal, decision, dynamodb_error, written_items

HOUR, DAY = 3_600, 86_400
SCHEDULE = decision("ScheduleActivityTask", activityId="a", activityType=KIND)
COMPLETE = decision("CompleteWorkflowExecution")


def refusal(call, *arguments, **members):
    with pytest.raises(Refusal) as raised:
        call(*arguments, **members)
    return raised.value


def test_of_two_starts_that_both_saw_no_run_one_wins(rig):
    slow, quick = rig.function(), rig.function()
    slow.before_next("PutItem", quick.start)
    assert refusal(slow.start).code == "WorkflowExecutionAlreadyStartedFault"


def test_of_two_pollers_that_both_saw_the_task_one_wins(rig):
    slow, quick, won = rig.function(), rig.function(), []
    execution = slow.start()
    rig.settle()
    slow.before_next("PutItem", lambda: won.append(quick.poll("Decision")))
    assert "taskToken" not in slow.poll("Decision")
    assert won[0]["startedEventId"] == 3
    assert slow.event_types(execution).count("DecisionTaskStarted") == 1


def test_a_stale_cache_neither_refuses_nor_overwrites(rig):
    first, second = rig.function(), rig.function()
    execution = first.start()
    rig.settle()
    token = second.poll("Decision")["taskToken"]
    first("RespondDecisionTaskCompleted", taskToken=token)
    second.signal()
    assert first.event_types(execution)[2:] == [
        "DecisionTaskStarted",
        "DecisionTaskCompleted",
        "WorkflowExecutionSignaled",
        "DecisionTaskScheduled",
    ]


def test_a_put_that_loses_to_its_own_retry_counts_once(rig):
    api = rig.function()
    execution = api.start()
    api.tap.around = lambda operation, request, send: (send(), send())[1]
    api.signal()
    assert api.event_types(execution).count("WorkflowExecutionSignaled") == 1


@pytest.mark.parametrize(
    "code", ["ProvisionedThroughputExceededException", "ThrottlingException", "RequestLimitExceeded"]
)
@pytest.mark.parametrize("throttled", ["PutItem", "Query"])
def test_dynamodb_throttling_becomes_swf_throttling_and_changes_nothing(rig, code, throttled):
    execution, api = rig.function().start(), rig.function()

    def throttle():
        raise dynamodb_error(code)

    api.before_next(throttled, throttle)
    fault = refusal(api.signal)
    assert fault.args == (
        400,
        {"__type": "com.amazon.coral.availability#ThrottlingException", "message": "Rate exceeded"},
    )
    assert api.event_types(execution) == ["WorkflowExecutionStarted", "DecisionTaskScheduled"]


def test_a_throttled_poll_or_registration_can_simply_be_repeated(rig):
    api = rig.function()

    def throttle():
        raise dynamodb_error("ThrottlingException")

    api.before_next("PutItem", throttle)  # noting the poller: the poll must go on
    assert api.poll("Decision")["startedEventId"] == 0
    api.poll("Decision")
    api.start()
    rig.settle()
    api.before_next("PutItem", throttle)
    assert refusal(api.poll, "Decision").code == "ThrottlingException"
    api.before_next("DeleteItem", throttle)  # after the claim: the task must still arrive
    assert api.poll("Decision")["startedEventId"] == 3
    api.before_next("TransactWriteItems", throttle)
    assert refusal(api, "RegisterActivityType", **DOMAIN, name="new", version="1").code == "ThrottlingException"
    assert api("RegisterActivityType", **DOMAIN, name="new", version="1") == {}


def test_a_decision_larger_than_an_item_is_read_back_whole(rig):
    texts = [base64.b64encode(rig.random.randbytes(24_000)).decode() for _ in range(30)]
    execution = rig.function().start()
    rig.settle()
    rig.function().decide(*(decision("RecordMarker", markerName="m", details=text) for text in texts))
    markers = list(rig.function().history(execution))[4:]
    assert [event["markerRecordedEventAttributes"]["details"] for event in markers] == texts


def test_a_cold_function_reads_little_of_a_long_history(fast_rig):
    api = fast_rig.function()
    execution = api.start()
    for _ in range(3_000):
        api.signal()
    cold, read = fast_rig.function(), []

    def count_items(operation, request, send):
        reply = send()
        read.append(reply.get("Count", 0))
        return reply

    cold.tap.around = count_items
    cold.signal()
    assert sum(read) < 700
    read.clear()
    page = cold("GetWorkflowExecutionHistory", **DOMAIN, execution=execution, maximumPageSize=10)
    assert [event["eventId"] for event in page["events"]] == list(range(1, 11))
    assert sum(read) < 15


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("page_size", [1, 3, 1_000])
def test_cold_functions_page_through_every_run_of_an_id(rig, reverse, page_size):
    api = rig.function()
    first = api.start()
    api("TerminateWorkflowExecution", **DOMAIN, workflowId="id")
    second = api.start()
    rig.settle()
    api.decide(decision("RecordMarker", markerName="m"), decision("ContinueAsNewWorkflowExecution"))
    rig.settle()
    third = api.poll("Decision")["workflowExecution"]
    for execution, length in ((first, 3), (second, 6), (third, 3)):
        cold = list(rig.function().history(execution, reverseOrder=reverse, maximumPageSize=page_size))
        assert [event["eventId"] for event in cold] == sorted(range(1, length + 1), reverse=reverse)
        assert cold == list(api.history(execution, reverseOrder=reverse))


def test_repeated_stream_records_repeat_nothing(rig):
    api = rig.function()
    parent = api.start(lambdaRole="role")
    rig.settle()
    api.decide(
        decision("StartChildWorkflowExecution", workflowId="child", workflowType=KIND, taskList={"name": "unpolled"}),
        decision("SignalExternalWorkflowExecution", workflowId="absent", signalName="s"),
        decision("ScheduleLambdaFunction", id="l", name="f"),
    )
    rig.stream *= 2
    records = list(rig.stream)
    rig.settle()
    api.decide(decision("SignalExternalWorkflowExecution", workflowId="late", signalName="s"), COMPLETE)
    records += rig.stream
    rig.settle()
    api("TerminateWorkflowExecution", **DOMAIN, workflowId="child")
    late = api.start("late")
    rig.stream += records
    rig.settle()
    assert rig.invocations == ["{}"]
    assert api.event_types(parent).count("ChildWorkflowExecutionStarted") == 1
    assert api.event_types(late) == ["WorkflowExecutionStarted", "DecisionTaskScheduled"]
    assert refusal(api.signal, "child").code == "UnknownResourceFault"


def test_a_far_timer_is_found_by_the_sweep_and_is_not_early(rig):
    api = rig.function()
    execution = api.start()
    rig.settle()
    api.decide(decision("StartTimer", timerId="t", startToFireTimeout=str(30 * DAY)))
    rig.settle()
    assert rig.delayed == []
    rig.wait(30 * DAY - 1)
    assert api.event_types(execution)[-1] == "TimerStarted"
    rig.time += 1_000_000
    rig.settle()
    assert api.event_types(execution)[-2:] == ["TimerFired", "DecisionTaskScheduled"]


def test_a_heartbeat_acknowledged_while_its_timeout_is_being_decided_stands(rig):
    api = rig.function()
    execution = api.start()
    rig.settle()
    api.decide(decision("ScheduleActivityTask", activityId="a", activityType=KIND, heartbeatTimeout="10"))
    rig.settle()
    token = api.poll("Activity")["taskToken"]
    rig.settle()
    rig.background.before_next("PutItem", lambda: api("RecordActivityTaskHeartbeat", taskToken=token))
    rig.wait(10)
    assert api.event_types(execution)[-1] == "ActivityTaskStarted"
    rig.wait(10)
    assert api.event_types(execution)[-2] == "ActivityTaskTimedOut"


def test_a_start_that_follows_an_expired_run_loses_to_one_that_follows_the_purge(rig):
    slow, quick = rig.function(), rig.function()
    slow.start()
    slow("TerminateWorkflowExecution", **DOMAIN, workflowId="id")
    rig.settle()
    rig.time += (DAY + 2 * HOUR) * 1_000_000
    slow.before_next("TransactWriteItems", lambda: (rig.wait(0), quick.start()))
    assert refusal(slow.start).code == "WorkflowExecutionAlreadyStartedFault"


def test_retention_deletes_every_item(rig):
    api, written = rig.function(), set()

    def note_keys(operation, request, send):
        written.update((item["pk"]["S"], item["sk"]["S"]) for item in written_items(operation, request))
        return send()

    api.tap.around = rig.background.tap.around = note_keys
    api.start(tagList=["a", "b"])
    rig.settle()
    big = [base64.b64encode(rig.random.randbytes(24_000)).decode() for _ in range(20)]
    api.decide(
        SCHEDULE,
        decision("StartChildWorkflowExecution", workflowId="child", workflowType=KIND, taskList={"name": "other"}),
        *(decision("RecordMarker", markerName="m", details=text) for text in big),
    )
    rig.settle()
    api("RecordActivityTaskHeartbeat", taskToken=api.poll("Activity")["taskToken"])
    api.decide(SCHEDULE | {"decisionType": "ContinueAsNewWorkflowExecution"})
    rig.settle()
    for workflow_id in ("id", "child"):
        api("TerminateWorkflowExecution", **DOMAIN, workflowId=workflow_id)
    rig.settle()

    def remaining():
        def read(pk, sk):
            return rig.dynamodb.dispatch(
                "GetItem", {"TableName": rig.table_name, "Key": {"pk": {"S": pk}, "sk": {"S": sk}}}
            )

        found = {key: read(*key).get("Item") for key in written}
        return [key for key, item in found.items() if item and TIME_TO_LIVE not in item]  # DynamoDB deletes the others

    rig.wait(DAY)
    assert any(pk.startswith(LOG_PREFIX) for pk, _ in remaining())
    for _ in range(4):
        rig.wait(HOUR)
    assert remaining() == []
    assert api("CountPendingDecisionTasks", **DOMAIN, taskList=LIST)["count"] == 0


def test_data_of_a_newer_format_is_refused_by_name(rig):
    api = rig.function()
    api("DeprecateDomain", name="domain")
    (item,) = written_items(*api.tap.requests[-1])
    rig.dynamodb.dispatch("PutItem", {"TableName": rig.table_name, "Item": item | {"format": {"N": "99"}}})
    assert (
        refusal(api, "DescribeDomain", name="domain").message
        == "The data has format 99; this swflet reads up to 2. Upgrade it."
    )


def test_a_log_whose_tail_is_purged_while_it_is_read_does_not_pass_for_empty(rig):
    slow, quick = rig.function(), rig.function()
    quick.start()
    rig.settle()
    big = [base64.b64encode(rig.random.randbytes(24_000)).decode() for _ in range(20)]
    quick.decide(*(decision("RecordMarker", markerName="m", details=text) for text in big), COMPLETE)
    rig.settle()
    rig.time += (DAY + 2 * HOUR) * 1_000_000
    slow.before_next("Query", lambda: slow.before_next("Query", lambda: (quick.start(), rig.wait(0))))
    assert refusal(slow.start).code == "WorkflowExecutionAlreadyStartedFault"


def test_a_slow_heartbeat_does_not_undo_a_later_one(rig):
    slow, quick = rig.function(), rig.function()
    execution = quick.start()
    rig.settle()
    quick.decide(decision("ScheduleActivityTask", activityId="a", activityType=KIND, heartbeatTimeout="10"))
    rig.settle()
    token = quick.poll("Activity")["taskToken"]
    slow.before_next("PutItem", lambda: (rig.wait(5), quick("RecordActivityTaskHeartbeat", taskToken=token)))
    assert slow("RecordActivityTaskHeartbeat", taskToken=token) == {"cancelRequested": False}
    rig.wait(9)
    assert quick.event_types(execution)[-1] == "ActivityTaskStarted"
    rig.wait(1)
    assert quick.event_types(execution)[-2] == "ActivityTaskTimedOut"
