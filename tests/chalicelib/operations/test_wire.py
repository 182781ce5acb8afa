"""What an SDK hides: headers, exact bodies, and requests that no SDK would send."""

import json
import uuid

import botocore.session
import pytest

from tests.support.decisions import schedule
from tests.support.driver import ACTIVITY, WORKFLOW, attributes_key
from tests.support.endpoints import BOTO2_DIALECT, CURRENT_DIALECT
from tests.support.events import started

MODEL = botocore.session.get_session().get_service_model("swf")


def fault_name(reply):
    assert reply.status == 400, reply.body
    return reply.json()["__type"].rpartition("#")[2]


@pytest.fixture
def start_request(swf):
    return {"domain": swf.domain, "workflowId": "order", "workflowType": WORKFLOW}


@pytest.mark.parametrize(
    ("dialect", "content_type"),
    [(CURRENT_DIALECT, "application/x-amz-json-1.0"), (BOTO2_DIALECT, "application/json")],
    ids=["current", "boto 2"],
)
class TestDialects:
    def test_a_reply_follows_the_dialect_of_its_request(self, swf, raw, start_request, dialect, content_type):
        replies = [raw("StartWorkflowExecution", start_request, dialect) for _ in range(2)]
        assert [reply.status for reply in replies] == [200, 400]
        assert replies[0].json() == {"runId": swf.find("order").run_id}
        assert [reply.headers["Content-Type"] for reply in replies] == [content_type] * 2
        assert [int(reply.headers["Content-Length"]) for reply in replies] == [len(reply.body) for reply in replies]
        assert len({uuid.UUID(reply.headers["x-amzn-RequestId"]) for reply in replies}) == 2

    def test_an_operation_without_output_has_no_body(self, swf, raw, dialect, content_type):
        reply = raw("RegisterActivityType", {"domain": swf.domain, "name": "new", "version": "1"}, dialect)
        assert (reply.status, reply.body, reply.headers["Content-Type"]) == (200, b"", content_type)


def test_a_modelled_fault_has_its_full_type_name(raw):
    assert raw("DescribeDomain", {"name": "nowhere"}).json() == {
        "__type": "com.amazonaws.swf.base.model#UnknownResourceFault",
        "message": "Unknown domain: nowhere",
    }


def test_a_validation_fault_has_its_full_type_name(raw):
    assert raw("RespondActivityTaskCompleted", {"taskToken": "nonsense"}).json() == {
        "__type": "com.amazon.coral.validate#ValidationException",
        "message": "Invalid token",
    }


def test_a_refused_start_names_the_open_run(swf, raw, start_request):
    run = swf.start()
    answer = raw("StartWorkflowExecution", start_request).json()
    assert not answer.pop("message", None)
    assert answer == {
        "__type": "com.amazonaws.swf.base.model#WorkflowExecutionAlreadyStartedFault",
        "workflowExecution": run.reference,
    }


def test_nulls_and_unknown_members_in_a_request_are_ignored(swf, raw, start_request):
    raw("StartWorkflowExecution", start_request | {"input": None, "taskList": None, "tagList": None, "novelty": 1})
    assert swf.find("order").events()[0] == started()


def test_replies_hold_no_nulls_and_timestamps_are_seconds_to_the_millisecond(swf, raw):
    run = swf.start().decide(schedule())
    swf.fail(swf.take_activity())
    request = {"domain": swf.domain, "execution": run.reference}
    history = raw("GetWorkflowExecutionHistory", request)
    assert b":null" not in history.body + raw("DescribeWorkflowExecution", request).body
    timestamps = [event["eventTimestamp"] for event in history.json()["events"]]
    assert timestamps == sorted(round(timestamp, 3) for timestamp in timestamps)
    assert 1e9 < timestamps[0] < 1e10


@pytest.mark.parametrize("oldest", [b"1471998677", b"1471998677.044", b"1.471998677044E9"])
def test_a_timestamp_may_be_any_json_number(swf, raw, oldest):
    swf.start()
    request = b'{"domain": "%s", "startTimeFilter": {"oldestDate": %s}}' % (swf.domain.encode(), oldest)
    assert raw("CountOpenWorkflowExecutions", request).json()["count"] == 1


@pytest.mark.parametrize("operation", ["Dither", "listDomains", "", "__init__"])
def test_an_unknown_operation(raw, operation):
    assert fault_name(raw(operation, {})) == "UnknownOperationException"


@pytest.mark.parametrize(
    "payload",
    [b"{", b"name=x", b"[]", b'"text"', b"7", b'{"name": "x"} trailing', b'{"name": "\xff"}', b"[" * 100_000],
    ids=lambda payload: repr(payload[:24]),
)
def test_a_body_that_is_not_a_json_object(raw, payload):
    assert fault_name(raw("DescribeDomain", payload)) == "SerializationException"


@pytest.mark.parametrize(
    "given",
    [{"workflowId": 7}, {"input": {}}, {"workflowType": "checkout"}, {"tagList": "red"}, {"tagList": [["red"]]}],
    ids=str,
)
def test_a_member_of_the_wrong_type_starts_nothing(swf, raw, start_request, given):
    assert fault_name(raw("StartWorkflowExecution", start_request | given)) == "SerializationException"
    assert swf.list_open() == []


@pytest.mark.parametrize(
    "given",
    [{"maximumPageSize": "ten"}, {"maximumPageSize": True}, {"reverseOrder": []}, {"startTimeFilter": []}],
    ids=str,
)
def test_a_query_member_of_the_wrong_type(raw, given):
    request = {"domain": "any", "startTimeFilter": {"oldestDate": 0}} | given
    assert fault_name(raw("ListOpenWorkflowExecutions", request)) == "SerializationException"


def test_a_body_over_a_mebibyte_starts_nothing(swf, raw, start_request):
    padded = json.dumps(start_request).encode() + b" " * 2**20
    assert fault_name(raw("StartWorkflowExecution", padded)) == "ValidationException"
    assert swf.list_open() == []


def test_every_operation_refuses_an_empty_request(raw):
    operations = MODEL.operation_names
    answers = {operation: fault_name(raw(operation, {})) for operation in operations}
    assert answers == dict.fromkeys(operations, "ValidationException")


# With these left out, the rest of a query is acceptable.
LEFT_OUT = {"nextPageToken", "closeTimeFilter", "executionFilter", "typeFilter", "closeStatusFilter"}
ODD_VALUES = {
    "string": ["", "\ud800", "\x00", "²", "9" * 5000, 7],
    "timestamp": [-1, 1e300, -1e300, 10**30, "yesterday"],
    "integer": [10**30, 1.5],
    "boolean": ["yes"],
    "list": [[], [None]],
    "structure": [{}, None],
}


def plausible(shape, name, known):
    """A value for every member of a shape, taken from `known` where that has one."""
    if name in known:
        return known[name]
    if shape.type_name == "structure":
        members = [member for member in shape.members if member not in LEFT_OUT]
        return {member: plausible(shape.members[member], member, known) for member in members}
    if shape.type_name == "list":
        return [plausible(shape.member, "", known)]
    if shape.type_name == "string":
        return shape.enum[0] if shape.enum else "1"
    return True if shape.type_name == "boolean" else 1


def spoiled(shape, value):
    """Copies of a value, each with one part of it replaced by something odd."""
    yield from ODD_VALUES[shape.type_name]
    if shape.type_name == "structure":
        for member, part in value.items():
            yield from (value | {member: odd} for odd in spoiled(shape.members[member], part))
    elif shape.type_name == "list":
        yield from ([odd] for odd in spoiled(shape.member, value[0]))


@pytest.mark.parametrize("operation", MODEL.operation_names)
def test_no_odd_value_in_a_request_is_a_server_error(swf, raw, operation):
    shape = MODEL.operation_model(operation).input_shape
    run = swf.start().decide(schedule())
    run.signal()
    task = run.take() if operation == "RespondDecisionTaskCompleted" else swf.take_activity()
    known = {
        "domain": swf.domain,
        "resourceArn": swf.arn,
        "workflowType": WORKFLOW,
        "activityType": ACTIVITY,
        "execution": run.reference,
        "taskToken": task["taskToken"],
        "decisions": [{"decisionType": "CompleteWorkflowExecution"}],
        **(run.reference if "runId" in shape.members else {}),
    }
    requests = spoiled(shape, plausible(shape, "", known))
    assert [ascii(request)[:400] for request in requests if raw(operation, request).status not in (200, 400)] == []


def test_no_odd_value_in_a_decision_is_a_server_error(swf, raw):
    failures = []
    task = None
    for kind in MODEL.shape_for("DecisionType").enum:
        shape = MODEL.shape_for(f"{kind}DecisionAttributes")
        known = {"workflowType": WORKFLOW, "activityType": ACTIVITY, "taskList": {"name": "elsewhere"}}
        for attributes in spoiled(shape, plausible(shape, "", known)):
            task = task or swf.start(name := uuid.uuid4().hex, name).take()
            decision = {"decisionType": kind, attributes_key(kind, "DecisionAttributes"): attributes}
            reply = raw("RespondDecisionTaskCompleted", {"taskToken": task["taskToken"], "decisions": [decision]})
            if reply.status != 400:
                task = None
            if reply.status not in (200, 400):
                failures.append(ascii(decision)[:400])
    assert failures == []
