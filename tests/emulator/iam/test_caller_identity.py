import pytest
from botocore.exceptions import ClientError

from chalicelib.access.exchange import AUDIENCE_HEADER
from tests.emulator.iam.policies import ACCOUNT

TAGS = [{"Key": "team", "Value": "orders"}]
INVALID = (403, "InvalidClientTokenId")
MISMATCH = (403, "SignatureDoesNotMatch")


@pytest.fixture
def identify(connect):
    """The identity, or the status and code of the refusal. STS's name is only a header: the emulator is called."""

    def bind(request, **_):
        request.headers["Host"] = "sts.us-east-1.amazonaws.com"
        request.headers[AUDIENCE_HEADER] = "staging"

    def identify(keys, after_signing=None, **options):
        sts = connect(
            "sts",
            aws_access_key_id=keys["AccessKeyId"],
            aws_secret_access_key=keys["SecretAccessKey"],
            aws_session_token=keys.get("SessionToken"),
            **options,
        )
        sts.meta.events.register("before-sign", bind)
        sts.meta.events.register("before-send", lambda request, **_: request.headers.update(after_signing or {}))
        try:
            identity = sts.get_caller_identity()
        except ClientError as error:
            return error.response["ResponseMetadata"]["HTTPStatusCode"], error.response["Error"]["Code"]
        return identity["Account"], identity["Arn"], identity["UserId"]

    return identify


@pytest.fixture
def keys(iam):
    iam.create_user(UserName="ann", Path="/team/", Tags=TAGS)
    return iam.create_access_key(UserName="ann")["AccessKey"]


@pytest.fixture
def assume(connect):
    sts = connect("sts")
    return lambda arn, **members: sts.assume_role(RoleArn=arn, RoleSessionName="job", **members)["Credentials"]


def test_a_user_is_who_iam_says_even_after_a_move(iam, keys, identify):
    user = iam.get_user(UserName="ann")["User"]
    assert identify(keys) == (ACCOUNT, f"arn:aws:iam::{ACCOUNT}:user/team/ann", user["UserId"])
    iam.update_user(UserName="ann", NewUserName="anna", NewPath="/other/")
    assert identify(keys) == (ACCOUNT, f"arn:aws:iam::{ACCOUNT}:user/other/anna", user["UserId"])
    assert user["Tags"] == iam.get_user(UserName="anna")["User"]["Tags"] == TAGS


def test_a_session_has_its_roles_id_and_no_path(iam, create_role, assume, identify):
    session = assume(create_role("worker", Path="/a/b/", Tags=TAGS)["Arn"])
    role = iam.get_role(RoleName="worker")["Role"]
    assert identify(session) == (ACCOUNT, f"arn:aws:sts::{ACCOUNT}:assumed-role/worker/job", f"{role['RoleId']}:job")
    assert role["Tags"] == TAGS


def test_keys_of_another_account_report_it(assume, identify):
    session = assume("arn:aws:iam::999999999999:role/guest")
    assert identify(session)[:2] == ("999999999999", "arn:aws:sts::999999999999:assumed-role/guest/job")


def test_only_an_active_key_without_a_token_identifies_a_user(iam, keys, identify):
    assert identify(keys | {"AccessKeyId": "AKIAUNKNOWN"}) == INVALID
    assert identify(keys | {"SessionToken": "extra"}) == INVALID
    iam.update_access_key(UserName="ann", AccessKeyId=keys["AccessKeyId"], Status="Inactive")
    assert identify(keys) == INVALID
    iam.delete_access_key(UserName="ann", AccessKeyId=keys["AccessKeyId"])
    assert identify(keys) == INVALID


def test_a_session_needs_its_own_unexpired_token(create_role, assume, identify):
    role = create_role("worker")["Arn"]
    session = assume(role)
    assert identify(session | {"SessionToken": None}) == INVALID
    assert identify(session | {"SessionToken": assume(role)["SessionToken"]}) == INVALID
    assert identify(session | {"SecretAccessKey": "wrong"}) == MISMATCH
    assert identify(assume(role, DurationSeconds=-1)) == (403, "ExpiredToken")


def test_a_session_does_not_pass_to_a_new_role_of_the_same_name(iam, create_role, assume, identify):
    session = assume(create_role("worker")["Arn"])
    iam.delete_role(RoleName="worker")
    create_role("worker")
    assert identify(session) == INVALID


def test_the_signature_must_verify(keys, identify):
    assert identify(keys | {"SecretAccessKey": "wrong"}) == MISMATCH
    assert identify(keys, after_signing={AUDIENCE_HEADER: "production"}) == MISMATCH
    assert identify(keys, after_signing={"X-Amz-Date": "20200101T000000Z"}) == MISMATCH
    assert identify(keys, region_name="eu-west-1") == MISMATCH


def test_without_an_audience_any_keys_will_do(connect):
    assert connect("sts").get_caller_identity()["Account"] == ACCOUNT
