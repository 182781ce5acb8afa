"""Whatever a request holds, the answer is a result or one of SWF's faults."""

import json
import random
from base64 import b64encode

import pytest
from botocore.session import get_session
from botocore.validate import ParamValidator
from hypothesis import given, strategies as st

from chalicelib.operations import HANDLERS
from tests.support.rig import api_event

MODEL = get_session().get_service_model("swf")
TEXTS = [
    "",
    "domain",
    "kind",
    "list",
    "id",
    "1",
    "0",
    "-1",
    "NONE",
    "1e3",
    "٣",
    "\x00",
    "😀" * 64,
    "😀" * 256,
    "x" * 257,
]
NUMBERS = [0, 1, -1, 1_000, 1_001, 1.5, 2**31, 2**64, -(10**30), 1e308, 1_800_000_000]
MISFITS = [None, True, 7, "text", "\ud800", [], {}, [None], [[]], {"name": None}, 10**400]
LIKELY = {"domain": "domain", "version": "1", "workflowId": "id", "TaskList": {"name": "list"}}
LIKELY |= {name: {"name": "kind", "version": "1"} for name in ("workflowType", "activityType")}


def random_value(rng, shape, member="", misfit_rate=0.0):
    if rng.random() < misfit_rate:
        return rng.choice(MISFITS)
    if (likely := LIKELY.get(member) or LIKELY.get(shape.name)) and rng.random() < 0.9:
        return likely
    match shape.type_name:
        case "structure":
            chosen = [name for name in shape.members if name in shape.required_members or rng.random() < 0.2]
            return {name: random_value(rng, shape.members[name], name, misfit_rate) for name in chosen}
        case "list":
            return [random_value(rng, shape.member, "", misfit_rate) for _ in range(rng.choice([0, 1, 2, 6]))]
        case "string":
            return rng.choice(shape.enum or TEXTS)
        case "boolean":
            return rng.random() < 0.5
    return rng.choice(NUMBERS)


def test_every_operation_of_the_model_has_a_handler():
    assert set(HANDLERS) == set(MODEL.operation_names)


@pytest.mark.parametrize("operation", MODEL.operation_names)
def test_random_requests_never_fail_inside_the_service(rig, operation):
    rng, model, service = random.Random(operation), MODEL.operation_model(operation), rig.function().service
    for _ in range(150):
        request = random_value(rng, model.input_shape, misfit_rate=rng.choice([0, 0, 0.1]))
        reply = service.answer(api_event(operation, json.dumps(request)))
        assert reply["statusCode"] in (200, 400), request
        if reply["statusCode"] == 400:
            assert set(json.loads(reply["body"])) >= {"__type", "message"}
        elif reply["body"] and "Poll" not in operation:
            report = ParamValidator().validate(json.loads(reply["body"]), model.output_shape)
            assert not report.has_errors(), report.generate_report()
        rig.settle()


@given(st.text())
def test_any_body_that_is_no_request_is_a_client_fault(rig, body):
    assert rig.background.service.answer(api_event("DescribeDomain", body))["statusCode"] == 400


@pytest.mark.parametrize("opening", ["[", '{"name":'])
def test_deep_nesting_is_a_client_fault(rig, opening):
    reply = rig.background.service.answer(api_event("DescribeDomain", opening * 100_000))
    assert "SerializationException" in reply["body"]


@given(st.sampled_from(MODEL.operation_names), st.integers(0, 2**32), st.data())
def test_any_bytes_spliced_into_a_request_never_fail_inside_the_service(rig, operation, seed, data):
    body = json.dumps(random_value(random.Random(seed), MODEL.operation_model(operation).input_shape)).encode()
    at, cut = data.draw(st.integers(0, len(body))), data.draw(st.integers(0, 3))
    noise = data.draw(st.binary(max_size=4) | st.sampled_from([b"", b"\\ud800", b"\\u0000", b"e999", b"9" * 5_000]))
    event = api_event(operation, b64encode(body[:at] + noise + body[at + cut :]).decode()) | {"isBase64Encoded": True}
    assert rig.background.service.answer(event)["statusCode"] in (200, 400)
