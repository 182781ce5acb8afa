"""Whatever stands in a signature or a proof of identity, it is refused as the caller's fault."""

import json

import pytest
from hypothesis import given, strategies as st

from tests.chalicelib.access.conftest import HOST, Deployment, basic_time
from tests.support.rig import api_event

TEXT = st.text(st.characters(codec="utf-8"), max_size=30)
DATES = st.from_regex(r"\A[0-9]{8}T[0-9]{6}Z\Z") | st.sampled_from(["00010101T000000Z", "99991231T235959Z"])
JSON = st.recursive(st.none() | st.integers() | TEXT | DATES, st.lists, max_leaves=3)


@pytest.fixture(scope="module")
def deployment():
    return Deployment()


@pytest.fixture(scope="module")
def keys(deployment):
    return deployment.get_keys()


def status(deployment, event):
    return deployment.service.answer(event)["statusCode"]


@given(st.sampled_from(["authorization", "x-amz-date", "x-amz-security-token", "x-amz-target"]), st.data())
def test_any_splice_into_a_signed_header(deployment, keys, header, data):
    event = deployment.signed(keys)
    text = event["headers"][header]
    start, stop = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    spliced = text[:start] + data.draw(TEXT | DATES | st.text("/;,= ")) + text[stop:]
    event["headers"][header] = spliced
    harmless = "".join(spliced.split()) == "".join(text.split())
    assert status(deployment, event) in ((200, 400) if harmless else (400,))


@given(DATES)
def test_any_other_date(deployment, keys, date):
    event = deployment.signed(keys)
    event["headers"]["x-amz-date"] = date
    assert status(deployment, event) == 400


@given(TEXT, TEXT | st.text("%&=+;fF0"))
def test_any_other_path_and_query(deployment, keys, path, query):
    assert status(deployment, deployment.signed(keys) | {"rawPath": f"/x{path}", "rawQueryString": query}) == 400


@given(st.sampled_from(["audience", "accessKeyId", "date", "signature", "sessionToken", "other"]), JSON)
def test_any_proof_that_sts_does_not_vouch_for(member, value):
    deployment = Deployment()
    deployment.sts_reply = (403, "<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code></Error></ErrorResponse>")
    proof = {"audience": HOST, "accessKeyId": "AKID", "date": basic_time(deployment.time), "signature": "0" * 64}
    headers = {"x-amz-target": "Swflet.GetCredentials", "host": HOST}
    assert status(deployment, api_event("", json.dumps(proof | {member: value}), headers)) == 400
