import pytest

from tests.chalicelib.access.conftest import ACCOUNT, HOST, ROLE, basic_time, identity_xml

SESSION = f"arn:aws:sts::{ACCOUNT}:assumed-role/worker/session"
SSO = f"arn:aws:iam::{ACCOUNT}:role/aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_Dev_0a1b"


def test_the_service_builds_the_sts_request_and_finds_the_roles_path(deployment):
    keys = deployment.get_keys()
    ((headers, body),) = deployment.sts_requests
    assert (headers["host"], headers["x-swflet-audience"]) == ("sts.us-east-1.amazonaws.com", HOST)
    assert "SignedHeaders=content-type;host;x-amz-date;x-swflet-audience," in headers["authorization"]
    assert body == b"Action=GetCallerIdentity&Version=2011-06-15"
    assert (keys["principal"], keys["expiration"]) == (ROLE, int(deployment.time) + 3_600)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"audience": "other.example.test"}, "AccessDeniedException"),
        ({"date": basic_time(1_600_000_000)}, "InvalidSignatureException"),
        ({"accessKeyId": "AKID/20270101/us-east-1/sts/aws4_request, SignedHeaders=host"}, "ValidationException"),
        ({"sessionToken": "token\r\nx-other: 1"}, "ValidationException"),
        ({"signature": "0" * 64 + "\n"}, "ValidationException"),
        ({"url": "https://other.example.test"}, "ValidationException"),
    ],
)
def test_a_bad_proof_never_reaches_sts(deployment, changes, code):
    assert deployment.refusal(deployment.get_keys, **changes).code == code
    assert deployment.sts_requests == []


@pytest.mark.parametrize(
    ("identity", "advice"),
    [
        (identity_xml("arn:aws:sts::999999999999:assumed-role/worker/session", "999999999999"), "another account"),
        (identity_xml(f"arn:aws:iam::{ACCOUNT}:root"), "Create an IAM user or role"),
        (identity_xml(f"arn:aws:sts::{ACCOUNT}:federated-user/worker"), "GetFederationToken"),
        (identity_xml(SESSION, user_id="EARLIERROLE:session"), "no longer exists"),
        (identity_xml(f"arn:aws:sts::{ACCOUNT}:assumed-role/gone/worker"), "no longer exists"),
    ],
)
def test_identities_that_cannot_be_checked_are_refused_with_advice(deployment, identity, advice):
    deployment.sts_reply = (200, identity)
    fault = deployment.refusal(deployment.get_keys)
    assert (fault.code, advice in fault.message) == ("AccessDeniedException", True)


@pytest.mark.parametrize(
    "reply",
    [
        (302, identity_xml(SESSION)),
        (200, "not XML"),
        (200, f"<Other>{identity_xml(SESSION)}</Other>"),
        (200, identity_xml(SESSION).replace("<UserId>", f"<Arn>{SESSION}</Arn><UserId>")),
        (400, "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>"),
        (500, "<ErrorResponse><Error><Code>InternalFailure</Code></Error></ErrorResponse>"),
    ],
)
def test_anything_but_one_clear_identity_is_a_retryable_failure(deployment, reply):
    deployment.sts_reply = reply
    assert deployment.refusal(deployment.get_keys).status == 503


@pytest.mark.parametrize("listed", [(), (f"arn:aws:iam::{ACCOUNT}:role/worker",), (ROLE + "s",)])
def test_only_listed_principals_obtain_or_use_keys(deployment, keys, listed):
    deployment.service = deployment.instance(listed)
    assert f"swflet deploy --allow {ROLE}" in deployment.refusal(deployment.get_keys).message
    assert deployment.refusal(deployment.send, deployment.signed(keys)).code == "AccessDeniedException"


def test_an_sso_role_can_be_listed_by_its_permission_set(deployment):
    deployment.roles["AWSReservedSSO_Dev_0a1b"] = {"Arn": SSO, "RoleId": "ROLEID"}
    deployment.sts_reply = (
        200,
        identity_xml(f"arn:aws:sts::{ACCOUNT}:assumed-role/AWSReservedSSO_Dev_0a1b/me@example.test"),
    )
    deployment.service = deployment.instance((f"arn:aws:iam::{ACCOUNT}:role/aws-reserved/*/AWSReservedSSO_Dev_*",))
    assert deployment.get_keys()["principal"] == SSO
