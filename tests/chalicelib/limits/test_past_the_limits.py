"""What is too large or malformed gets a 4xx, at little cost, and changes nothing."""

from contextlib import closing, contextmanager

import pytest
from botocore.exceptions import ClientError

from tests.chalicelib.limits.harness import Connection, as_json, http_request
from tests.support.decisions import marker, schedule
from tests.support.driver import ALL_TIME, WORKFLOW, fault

NEARLY_1_MB = 1024 * 1024 - 400
CAPS = {"megabytes": 300, "cpu_seconds": 6}
MALFORMED = {
    "cut short": b'"input":"a',
    "a stray comma": b'"input":"a",',
    "a second document": b'"input":"a"}{',
    "a raw control character": b'"input":"\x00"',
    "invalid UTF-8": b'"input":"\xff\xfe"',
    "invalid UTF-8 in a key": b'"\xc0\x80":1',
    "a surrogate in UTF-8": b'"input":"\xed\xa0\x80"',
    "a lone high surrogate": rb'"input":"\ud800"',
    "a lone low surrogate": rb'"input":"\udc00 "',
    "deep lists": b'"input":' + b"[" * 500_000 + b"]" * 500_000,
    "deep objects": b'"other":' + b'{"a":' * 150_000 + b"1" + b"}" * 150_000,
    "a number for a text": b'"input":7',
    "a list for a text": b'"input":["a"]',
    "a text for a list": b'"tagList":"a"',
    "a text for a structure": b'"taskList":"a"',
    "not a number": b'"input":NaN',
    "a million digits": b'"input":' + b"9" * NEARLY_1_MB,
    "a huge exponent": b'"input":1e999999999',
}
TOO_MUCH = {
    "input": {"input": "x" * 32_769},
    "four-byte input": {"input": "😀" * 32_769},
    "name": {"workflowId": "😀" * 257},
    "version": {"workflowType": WORKFLOW | {"version": "1" * 65}},
    "six tags": {"tagList": list("abcdef")},
    "200,000 tags": {"tagList": ["a"] * 200_000},
    "timeout": {"executionStartToCloseTimeout": "31536001"},
    "priority": {"taskPriority": str(2**31)},
    "a priority of a million digits": {"taskPriority": "9" * NEARLY_1_MB},
    # A refusal quotes the value, and this character swells sixfold in Lambda's reply.
    "a value that swells": {"input": "\x7f" * NEARLY_1_MB},
    "values that are quoted twice": {"tagList": ["\x7f" * (NEARLY_1_MB // 6)] * 6},
}


@contextmanager
def nothing_changes(swf, *runs):
    def state():
        return swf.list_open(), swf.list_closed(), swf.pending_decisions(), [run.history() for run in runs]

    before = state()
    yield
    assert state() == before


def start_request(swf):
    return {"domain": swf.domain, "workflowId": "new", "workflowType": WORKFLOW}


def refusal(client, operation, request):
    with pytest.raises(ClientError) as caught:
        client.call(operation, request)
    return caught.value.response["ResponseMetadata"]["HTTPStatusCode"], caught.value.response["Error"]["Code"]


def test_malformed_json(serve):
    swf = serve(**CAPS)
    opening = as_json(start_request(swf))[:-1]
    bodies = {case: b"%s,%s}" % (opening, member) for case, member in MALFORMED.items()}
    bodies |= {"a list": b"[]", "null": b"null", "UTF-16": "{}".encode("utf-16")}
    with nothing_changes(swf):
        answers = {case: refusal(swf.client, "StartWorkflowExecution", body) for case, body in bodies.items()}
    assert answers == dict.fromkeys(bodies, (400, "SerializationException"))


def test_values_past_their_limits(serve):
    swf = serve(**CAPS)
    with nothing_changes(swf):
        answers = {
            case: refusal(swf.client, "StartWorkflowExecution", start_request(swf) | members)
            for case, members in TOO_MUCH.items()
        }
    assert answers == dict.fromkeys(TOO_MUCH, (400, "ValidationException"))


def test_huge_numbers_and_long_lists(serve):
    swf = serve(**CAPS)
    run = swf.start()
    task = run.take()
    with nothing_changes(swf, run):
        for size in (1_001, -1, 2**63, 10**400, 1e308):
            request = {"domain": swf.domain, "startTimeFilter": ALL_TIME, "maximumPageSize": size}
            assert refusal(swf.client, "ListOpenWorkflowExecutions", request)[0] == 400
        for decisions in ([{}] * 300_000, [marker()] * 10_000 + [marker("x" * 257)]):
            with fault("ValidationException"):
                swf.respond(task, *decisions)
    swf.respond(task)


def test_corrupt_tokens(serve):
    swf = serve(**CAPS)
    run = swf.start().decide(schedule())
    run.signal()
    decision_task, activity_task = run.take(maximumPageSize=1), swf.take_activity()
    history = {"domain": swf.domain, "execution": run.reference}
    history_token = swf.client.get_workflow_execution_history(**history, maximumPageSize=1)["nextPageToken"]
    poll = {"domain": swf.domain, "taskList": {"name": "deciders"}}
    with nothing_changes(swf, run):
        for operation, request, member, token in [
            ("RespondDecisionTaskCompleted", {}, "taskToken", decision_task["taskToken"]),
            ("RespondActivityTaskCompleted", {}, "taskToken", activity_task["taskToken"]),
            ("PollForDecisionTask", poll, "nextPageToken", decision_task["nextPageToken"]),
            ("GetWorkflowExecutionHistory", history, "nextPageToken", history_token),
        ]:
            flipped = [token[:at] + "AB"[token[at] == "A"] + token[at + 1 :] for at in range(len(token))]
            for corrupt in (*flipped, token[:-4], token[4:], token * 2, f" {token}", "😀" * 256, "A" * 1_000_000):
                assert refusal(swf.client, operation, request | {member: corrupt}) == (400, "ValidationException")


def test_a_50_mb_body_is_not_kept(serve):
    swf = serve(megabytes=130, cpu_seconds=6)
    with nothing_changes(swf), fault("ValidationException", "Request size exceeded 1048576 bytes"):
        swf.client.call("StartWorkflowExecution", as_json(start_request(swf)) + b" " * 50_000_000)


@pytest.mark.parametrize(
    ("header_bytes", "count"), [(100_000, 1), (50_000_000, 1), (1, 1_000_000)], ids=["long", "endless", "many"]
)
def test_huge_headers_are_not_kept(serve, header_bytes, count):
    swf = serve(megabytes=130, cpu_seconds=6)
    headers = b"X-Padding: %s\r\n" % (b"x" * header_bytes) * count
    with nothing_changes(swf), closing(Connection(swf.client.endpoint)) as connection:
        connection.socket.sendall(http_request("StartWorkflowExecution", as_json(start_request(swf)), headers))
        with pytest.raises(ClientError) as caught:
            connection.receive()
    assert caught.value.response["ResponseMetadata"]["HTTPStatusCode"] == 431
