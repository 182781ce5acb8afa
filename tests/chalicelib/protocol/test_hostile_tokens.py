"""Tokens whose checksum and form are right, and whose content is anything at all."""

import json
import zlib
from base64 import b64encode

import msgspec
import pytest
from hypothesis import given, strategies as st

from chalicelib.operations import paging
from chalicelib.operations.call import TaskToken
from chalicelib.operations.decision_tasks import DecisionPage
from chalicelib.operations.history import HistoryPage
from chalicelib.protocol import tokens
from chalicelib.store.keys import digest
from tests.support.rig import DOMAIN, KIND, LIST, api_event

NUMBERS = st.integers(-(2**63), 2**64 - 1)
TEXTS = st.text(max_size=20) | st.sampled_from(["", "\x00", "log#", "domains", "22" + "/" * 43 + "=", "😀" * 257])
ANYTHING = st.recursive(st.none() | st.booleans() | st.floats() | st.binary() | NUMBERS | TEXTS, st.lists, max_leaves=4)
EVER = {**DOMAIN, "startTimeFilter": {"oldestDate": 0}}
LISTS = [
    ("ListDomains", {"registrationStatus": "REGISTERED"}),
    ("ListWorkflowTypes", {**DOMAIN, "registrationStatus": "REGISTERED"}),
    ("ListOpenWorkflowExecutions", EVER),
    ("ListOpenWorkflowExecutions", EVER | {"reverseOrder": True}),
]


@pytest.fixture(scope="module")
def issued(rig):
    """For each operation that takes a run's token: a request, the member for the token, and a true token."""
    api = rig.background
    execution, _ = api.start("first"), api.start("second")
    api("RegisterDomain", name="other", workflowExecutionRetentionPeriodInDays="1")
    api("RegisterWorkflowType", **DOMAIN, **KIND | {"version": "2"})
    rig.settle()
    poll, history = {**DOMAIN, "taskList": LIST}, {**DOMAIN, "execution": execution}
    task = api("PollForDecisionTask", **poll, maximumPageSize=1)
    page = api("GetWorkflowExecutionHistory", **history, maximumPageSize=1)
    task_token = tokens.parse(task["taskToken"], TaskToken)
    return {
        "PollForDecisionTask": (poll, "nextPageToken", tokens.parse(task["nextPageToken"], DecisionPage)),
        "GetWorkflowExecutionHistory": (history, "nextPageToken", tokens.parse(page["nextPageToken"], HistoryPage)),
        "RespondDecisionTaskCompleted": ({}, "taskToken", task_token),
        "RespondActivityTaskCompleted": ({}, "taskToken", task_token),
        "RecordActivityTaskHeartbeat": ({}, "taskToken", task_token),
    }


def altered(data, fields):
    """With one field replaced, most often by a value of its own type."""
    at = data.draw(st.integers(0, len(fields) - 1))
    if isinstance(fields[at], list):
        value = altered(data, fields[at])
    else:
        value = data.draw(data.draw(st.sampled_from([TEXTS if isinstance(fields[at], str) else NUMBERS, ANYTHING])))
    return [*fields[:at], value, *fields[at + 1 :]]


def answer(rig, operation, request):
    reply = rig.background.service.answer(api_event(operation, json.dumps(request)))
    return reply["statusCode"], json.loads(reply["body"] or "{}")


@given(st.data())
def test_an_altered_token_with_its_old_signature_is_refused(rig, issued, data):
    operation = data.draw(st.sampled_from(sorted(issued)))
    request, member, token = issued[operation]
    fields = msgspec.msgpack.decode(token._packed)
    packed = msgspec.msgpack.encode(altered(data, fields))
    signed = packed + (token._signature if packed != token._packed else bytes(16))
    forged = b64encode(signed + zlib.crc32(signed).to_bytes(4)).decode()
    assert answer(rig, operation, request | {member: forged})[0] == 400


@pytest.fixture(scope="module")
def bindings(rig, issued):
    """What signs each list's tokens. It is no secret: it follows from the request."""
    found = []
    for operation, request in LISTS:
        api = rig.function()
        api(operation, **request)
        query = next(sent for name, sent in reversed(api.tap.requests) if name == "Query")
        partition = query["ExpressionAttributeValues"][":partition"]["S"]
        binding = digest(operation, partition, query.get("IndexName"), not query["ScanIndexForward"]).encode()
        tokens.parse(api(operation, **request, maximumPageSize=1)["nextPageToken"], paging.ListPage).verify(binding)
        found.append((operation, request, binding))
    return found


@given(st.data(), st.none() | NUMBERS, TEXTS)
def test_a_forged_list_token_shows_no_more_than_the_request_selects(rig, bindings, data, issued_at, key):
    operation, request, binding = data.draw(st.sampled_from(bindings))
    forged = tokens.issue(paging.ListPage(rig.now() if issued_at is None else issued_at, key), binding)
    status, page = answer(rig, operation, request | {"nextPageToken": forged})
    if status == 200:
        ((member, whole),) = answer(rig, operation, request)[1].items()
        assert page[member] == whole[len(whole) - len(page[member]) :]
    else:
        assert (status, page["__type"].partition("#")[2]) == (400, "ValidationException")
