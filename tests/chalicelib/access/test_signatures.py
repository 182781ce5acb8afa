import logging
from urllib.parse import quote

import pytest
from hypothesis import given, strategies as st
from msgspec import structs

from chalicelib.access.grants import Grant
from chalicelib.protocol import tokens
from tests.chalicelib.access.conftest import Deployment

PRINTABLE = st.characters(min_codepoint=32, max_codepoint=126)
shared = Deployment()
shared_keys = shared.get_keys()


def test_a_request_signed_by_botocore_is_accepted(deployment, keys):
    assert deployment.send(deployment.signed(keys))["domainInfo"]["name"] == "domain"


@given(
    st.dictionaries(st.sampled_from(["x-a", "x-amz-b", "accept"]), st.text(PRINTABLE)), st.lists(st.text(), max_size=3)
)
def test_any_headers_and_query_that_botocore_signs_are_accepted(headers, values):
    query = "&".join(f"k{len(value)}={quote(value, '')}" for value in values)
    event = shared.signed(
        shared_keys, headers=headers | {"x-amz-target": "SimpleWorkflowService.DescribeDomain"}, query=query
    )
    assert "domainInfo" in shared.send(event)


@pytest.mark.parametrize(
    ("header", "value", "code"),
    [
        ("authorization", None, "MissingAuthenticationTokenException"),
        ("authorization", "", "IncompleteSignatureException"),
        ("authorization", "Bearer token", "IncompleteSignatureException"),
        ("x-amz-date", None, "IncompleteSignatureException"),
        ("x-amz-date", "20271399T000000Z", "IncompleteSignatureException"),
        ("x-amz-security-token", None, "UnrecognizedClientException"),
        ("x-amz-target", "SimpleWorkflowService.DeprecateDomain", "InvalidSignatureException"),
        ("host", "other.example.test", "InvalidSignatureException"),
    ],
)
def test_a_missing_or_altered_header_is_refused(deployment, keys, header, value, code):
    event = deployment.signed(keys)
    event["headers"] = {name: text for name, text in (event["headers"] | {header: value}).items() if text is not None}
    assert deployment.refusal(deployment.send, event).code == code
    assert deployment.simulations == []


@pytest.mark.parametrize("change", [{"body": '{"name": "other"}'}, {"rawPath": "/other"}, {"rawQueryString": "a=b"}])
def test_an_altered_request_is_refused_even_if_it_claims_an_unsigned_payload(deployment, keys, change):
    headers = {"x-amz-target": "SimpleWorkflowService.DescribeDomain", "X-Amz-Content-SHA256": "UNSIGNED-PAYLOAD"}
    for event in (deployment.signed(keys), deployment.signed(keys, headers=headers)):
        assert deployment.refusal(deployment.send, event | change).code == "InvalidSignatureException"


@pytest.mark.parametrize("header", ["authorization", "x-amz-security-token", "x-amz-date"])
@given(data=st.data())
def test_any_other_character_in_the_signature_is_a_client_fault(header, data):
    event = shared.signed(shared_keys)
    text = event["headers"][header]
    at = data.draw(st.integers(0, len(text) - 1).filter(lambda at: text[at] != " "))
    other = data.draw(
        st.one_of(PRINTABLE, st.characters(codec="utf-8")).filter(lambda character: character != text[at])
    )
    event["headers"][header] = text[:at] + other + text[at + 1 :]
    assert shared.refusal(shared.send, event).status == 400


def test_the_operation_must_be_signed(deployment, keys):
    fault = deployment.refusal(deployment.send, deployment.signed(keys, headers={}))
    assert (fault.code, "x-amz-target" in fault.message) == ("IncompleteSignatureException", True)


@pytest.mark.parametrize(
    ("scope", "wording"), [({"region": "eu-west-1"}, "valid region"), ({"service": "s3"}, "correct service")]
)
def test_a_wrong_scope_is_refused(deployment, keys, scope, wording):
    fault = deployment.refusal(deployment.send, deployment.signed(keys, **scope))
    assert (fault.code, wording in fault.message) == ("InvalidSignatureException", True)


@pytest.mark.parametrize(("skew", "wording"), [(-302, "Signature expired: "), (302, "Signature not yet current: ")])
def test_five_minutes_of_skew_are_allowed_and_no_more(deployment, keys, skew, wording):
    assert deployment.send(deployment.signed(keys, at=deployment.time + skew * 0.98))
    fault = deployment.refusal(deployment.send, deployment.signed(keys, at=deployment.time + skew))
    assert (fault.code, fault.message.startswith(wording)) == ("InvalidSignatureException", True)


def test_keys_last_an_hour(deployment, keys):
    deployment.time += 3_598
    assert deployment.send(deployment.signed(keys))
    deployment.time += 2
    assert deployment.refusal(deployment.send, deployment.signed(keys)).code == "ExpiredTokenException"


def test_a_wrong_secret_key_and_another_key_id_are_refused(deployment, keys):
    other = deployment.get_keys()
    for member, code in (
        ("secretAccessKey", "InvalidSignatureException"),
        ("accessKeyId", "UnrecognizedClientException"),
    ):
        assert deployment.refusal(deployment.send, deployment.signed(keys | {member: other[member]})).code == code


def test_a_forged_session_token_is_refused(deployment, keys):
    grant = structs.replace(tokens.parse(keys["sessionToken"], Grant).content, name="admin")
    forged = keys | {"sessionToken": tokens.issue(grant, b"a guess")}
    assert deployment.refusal(deployment.send, deployment.signed(forged)).code == "UnrecognizedClientException"


def test_no_secret_reaches_a_log_or_a_message(deployment, caplog):
    caplog.set_level(logging.DEBUG, "chalicelib")
    keys = deployment.get_keys(sessionToken="the-callers-aws-token")
    deployment.answers["swf:DescribeDomain"] = "Throttling"
    said = [
        deployment.refusal(deployment.send, event).message
        for event in (deployment.signed(keys), deployment.signed(keys) | {"body": "{}"})
    ]
    deployment.sts_reply = (
        403,
        "<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code><Message>the-callers-aws-token</Message></Error></ErrorResponse>",
    )
    said.append(deployment.refusal(deployment.get_keys, sessionToken="the-callers-aws-token").message)
    assert caplog.text
    for secret in (keys["secretAccessKey"], keys["sessionToken"], "the-callers-aws-token", "the signing secret"):
        assert secret not in caplog.text + "".join(said)
