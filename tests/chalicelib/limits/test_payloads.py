"""The longest texts. The table refuses an item over 400 KB, and the clients a reply over 6 MB."""

import random

import pytest
from pynamodb.exceptions import VerboseClientError

from tests.chalicelib.limits.harness import as_json
from tests.support import decisions as to
from tests.support.driver import ROLE, fault

MAX_LENGTH, MAX_REQUEST_BYTES = 32_768, 1024 * 1024
ALPHABETS = {
    "four bytes": range(0x10000, 0x110000),
    "control": range(0x0E, 0x20),  # six bytes each in a request or a page
    "delete": [0x7F],  # one byte in a page, but six once Lambda has serialised it
    "quotes": b'"\\',
}


def writer(alphabet):
    rng = random.Random(1)
    return lambda length=MAX_LENGTH: "".join(map(chr, rng.choices(ALPHABETS[alphabet], k=length)))


def members_holding(text, *runs):
    events = [event for run in runs for event in run.events()]
    return {f"{kind}.{member}" for kind, attributes in events for member in attributes if attributes[member] == text}


def payload_members(model):
    """Of every event, those that take 32,768 characters."""
    shapes = {kind: model.shape_for(f"{kind}EventAttributes") for kind in model.shape_for("EventType").enum}
    members = [(kind, *member) for kind, shape in shapes.items() for member in shape.members.items()]
    return {f"{kind}.{name}" for kind, name, shape in members if shape.metadata.get("max") == MAX_LENGTH}


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_the_longest_text_in_every_payload_member(serve, cold, model, alphabet):
    text, reason, beat = (writer(alphabet)(length) for length in (MAX_LENGTH, 256, 2_048))
    both = {"input": text, "control": text}
    for swf in (serve(megabytes=300, cpu_seconds=8), cold):
        run = swf.start(input=text, lambdaRole=ROLE)

        def decide(*decisions, run=run):
            run.signal(input=text)
            run.decide(*decisions, executionContext=text)

        for respond, members in [
            (swf.complete, {"result": text}),
            (swf.fail, {"reason": reason, "details": text}),
            (swf.cancel, {"details": text}),
        ]:
            decide(to.schedule(**both))
            task = swf.take_activity()
            assert (task["input"], swf.heartbeat(task, details=beat)) == (text, False)
            respond(task, **members)

        children = []
        for closing in (to.complete(result=text), to.fail(reason=reason, details=text), to.cancel(details=text)):
            decide(to.start_child(**both), to.signal_external("child", **both))
            decide(to.cancel_external("child", control=text), to.start_child(**both))
            children.append(swf.find("child").decide(to.continue_as_new(input=text, taskList={"name": "child"})))
            children.append(swf.find("child").decide(closing))
        decide(to.signal_external("nobody", **both), to.cancel_external("nobody", control=text))
        decide(to.marker(details=text), to.start_timer(1_000, control=text), to.invoke("missing", **both))
        assert run.describe()["latestExecutionContext"] == text
        run.terminate(reason=reason, details=text)

        # Only a function writes these.
        not_from_callers = {"LambdaFunctionCompleted.result", "LambdaFunctionFailed.details"}
        assert payload_members(model) - members_holding(text, run, *children) <= not_from_callers
        backwards = swf.pages("get_workflow_execution_history", execution=run.reference, reverseOrder=True)
        assert backwards[0]["events"][0]["workflowExecutionTerminatedEventAttributes"]["details"] == text


def test_a_decision_of_exactly_1_mb_that_does_not_compress(swf):
    run, write = swf.start(), writer("four bytes")
    request = {"taskToken": run.take()["taskToken"], "decisions": [to.marker(details=write()) for _ in range(7)]}
    room = MAX_REQUEST_BYTES - len(as_json(request | {"executionContext": ""}))
    request["executionContext"] = write(room // 4) + "x" * (room % 4)
    assert len(as_json(request)) == MAX_REQUEST_BYTES

    with fault("ValidationException", "Request size exceeded 1048576 bytes"):
        swf.client.respond_decision_task_completed(**request | {"executionContext": request["executionContext"] + "x"})
    swf.client.respond_decision_task_completed(**request)
    assert [attributes["details"] for _, attributes in run.events(5)] == [
        decision["recordMarkerDecisionAttributes"]["details"] for decision in request["decisions"]
    ]


def test_the_page_that_swells_most_still_fits_in_lambdas_reply(swf):
    run = swf.start()
    for _ in range(70):
        run.signal(input="\x7f" * MAX_LENGTH)
    assert len(run.history()) == 72
    assert sum(len(page["events"]) for page in swf.pages("poll_for_decision_task", taskList={"name": "deciders"})) == 73
    assert swf.client.largest_reply > 5_800_000


def test_the_table_would_refuse_an_item_over_400_kb(rig):
    item = {"pk": {"S": "a"}, "sk": {"S": "b"}, "body": {"B": bytes(400 * 1024)}}
    with pytest.raises(VerboseClientError, match="ValidationException"):
        rig.dynamodb.dispatch("PutItem", {"Item": item})
