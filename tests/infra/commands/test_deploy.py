import hashlib
from datetime import UTC, datetime

import pytest

from tests.infra.moto_account import BUCKET, USER
from tests.support.iam import document

TRIED = "A signed workflow with an activity and a timer ran to its end."


def test_the_real_package_is_deployed_tried_and_then_up_to_date(account, built_package):
    command = ("deploy", "--package", built_package.template.parent)
    output = account.run(*command, typed="y\n")

    for expected in ("Add    Table (AWS::DynamoDB::Table)", "Worst case", "CREATE_COMPLETE", TRIED):
        assert expected in output
    assert output.endswith(f"swflet configure --endpoint {account.endpoint}\n")
    assert account.parameters()["AllowedPrincipals"] == f"{USER}owner"
    assert account.bundles() == [f"swflet/prod/{hashlib.sha256(built_package.bundle.read_bytes()).hexdigest()}.zip"]
    assert len(account.client("lambda").list_functions()["Functions"]) == 5
    assert len(account.requests("CreateChangeSet")[0]["TemplateBody"].encode()) <= 51_200

    again = account.run(*command)
    assert "The stack is up to date." in again
    assert TRIED in again
    assert len(account.requests("PutObject")) == len(account.requests("ExecuteChangeSet")) == 1


def test_the_bucket_is_private_and_its_owner_is_always_checked(account):
    account.use_region("eu-west-1")
    account.deploy_untried("--region", "eu-west-1", "--stage", "test")

    uses = [
        request for name, request in account.calls if name in ("PutObject", "ListObjectsV2", "PutPublicAccessBlock")
    ]
    assert {request["ExpectedBucketOwner"] for request in uses} == {"123456789012"}
    block = account.client("s3").get_public_access_block(Bucket="swflet-code-123456789012-eu-west-1")
    assert list(block["PublicAccessBlockConfiguration"].values()) == [True] * 4


def test_a_bucket_that_someone_else_took_is_not_used(account):
    account.answer("HeadBucket", lambda request: {"Error": {"Code": "403"}} if request["Bucket"] == BUCKET else None)

    assert "--bucket NAME" in account.deploy_untried(status=1)
    assert not account.requests("PutObject")

    account.deploy_untried("--bucket", "mine")
    account.deploy(code="new")
    assert len(account.bundles("mine")) == 2


def test_an_upgrade_keeps_earlier_choices(account):
    account.deploy_untried("--metrics", "--no-events", "--requests-per-second", 5, "--alarm-email", "a@example.com")
    before, account.quota = account.parameters(), 1_000

    output = account.deploy("--allow", f"{USER}second", "--max-domains", 7, code="new")

    changed = {name: value for name, value in account.parameters().items() if before[name] != value}
    assert changed.pop("CodeKey") in account.bundles()
    assert changed == {"AllowedPrincipals": f"{USER}worker,{USER}second", "MaxDomains": "7"}
    assert (before["Metrics"], before["Events"], before["RequestsPerSecond"]) == ("true", "false", "5")
    assert "MaxDomains: 100 -> 7" in output
    assert "UNTESTED" in output

    account.deploy("--fit-quota", "--timers-concurrency", 3, "--alarm-email", "")
    now = account.parameters()
    assert (now["ParkedPolls"], now["TimersConcurrency"], now["AlarmEmail"]) == ("50", "3", "")


@pytest.mark.parametrize("typed", ["n\n", ""])
def test_declining_leaves_no_stack(account, typed):
    account.run("deploy", "--package", account.package(), typed=typed, status=1)

    assert [stack["StackStatus"] for stack in account.stacks()] == ["DELETE_COMPLETE"]
    assert account.tables() == []


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("--parked-polls", 3), "could starve responses and the scheduler"),
        (("--runner-concurrency", 3), "could starve responses and the scheduler"),
        (("--allow", "arn:aws:iam::999999999999:user/other"), "not an IAM user or role of this account"),
        (("--allow", "arn:aws:sts::123456789012:assumed-role/a/b"), "A session is listed by its role"),
        (("--allow", f"{USER}a,{USER}b"), "without commas"),
        (("--allow", USER + "x" * 2_500), "Cover several entries"),
        (("--disallow", f"{USER}stranger"), "is not an entry"),
        (("--disallow", f"{USER}owner"), "Nobody could call"),
        (("--allow", f"{USER}*", "--allow", f"{USER}a", "--disallow", f"{USER}a"), "would still be let in"),
        (("--log-retention-days", 2), "must be one of 1, 3, 5"),
        (("--stage", "Prod"), "lower-case"),
        (("--table", "missing"), "There is no table missing"),
        (("--profile", "missing"), "could not be found"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_is_made(account, options, complaint):
    assert complaint in account.deploy(*options, status=1)
    assert not account.requests("CreateBucket")
    assert account.stacks() == []


def test_an_unreadable_quota_is_taken_to_be_the_smallest(account):
    account.refuse("GetAccountSettings", "AccessDeniedException")

    assert "a quota of 10 is assumed" in account.deploy_untried()
    assert account.parameters()["ParkedPolls"] == "2"


def test_a_role_is_listed_with_its_path(account):
    trust = document({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}})
    role = account.client("iam").create_role(
        RoleName="AWSReservedSSO_Admin_0123", Path="/aws-reserved/sso.amazonaws.com/", AssumeRolePolicyDocument=trust
    )["Role"]["Arn"]
    account.use_keys(account.client("sts").assume_role(RoleArn=role, RoleSessionName="me@example.com")["Credentials"])

    assert TRIED in account.deploy()
    assert account.parameters()["AllowedPrincipals"] == role


@pytest.mark.parametrize(
    ("caller", "advice"),
    [
        ("arn:aws:iam::123456789012:root", "The root user cannot call swflet"),
        ("arn:aws:sts::123456789012:federated-user/me", "federated user's policy"),
        ("arn:aws:sts::123456789012:assumed-role/deployer/me", "iam:GetRole was denied"),
    ],
)
def test_a_deployer_who_cannot_be_listed_must_list_someone(account, caller, advice):
    account.answer("GetCallerIdentity", lambda _: {"Account": "123456789012", "Arn": caller})
    account.refuse("GetRole", "AccessDenied")

    assert advice in account.deploy(status=1)
    output = account.deploy("--allow", f"{USER}worker")
    assert "UNTESTED" in output
    assert advice in output


@pytest.mark.parametrize(
    "change", [{"Action": "Remove"}, *({"Action": "Modify", "Replacement": word} for word in ("True", "Conditional"))]
)
def test_a_change_that_would_lose_the_table_is_refused(account, change):
    account.deploy_untried()
    table = {"ResourceChange": {"LogicalResourceId": "Table", "ResourceType": "AWS::DynamoDB::Table", **change}}
    account.edit("DescribeChangeSet", lambda reply: reply.update(Changes=[table]))

    assert "drop or replace the table" in account.deploy(code="new", status=1)
    assert len(account.requests("ExecuteChangeSet")) == len(account.requests("DeleteChangeSet")) == 1
    assert not account.requests("DeleteStack")


def test_a_change_set_that_fails_validation_says_why(account):
    account.edit("DescribeChangeSet", lambda reply: reply.update(Status="FAILED", StatusReason="A validation failed"))
    cause = {"LogicalResourceId": "ApiLogs", "ValidationStatusReason": "It already exists"}
    account.answer("DescribeEvents", lambda _: {"OperationEvents": [cause]})

    assert "A validation failed\n  ApiLogs: It already exists" in account.deploy(status=1)
    assert [stack["StackStatus"] for stack in account.stacks()] == ["DELETE_COMPLETE"]


def test_a_failed_creation_gives_its_cause_and_the_next_attempt_starts_over(account):
    # moto never fails or rolls back, so its report of the first stack is rewritten.
    def is_rolled_back():
        return len(account.requests("ExecuteChangeSet")) == 1 and not account.requests("DeleteStack")

    def rewrite_events(reply):
        if is_rolled_back():
            newest = reply["StackEvents"][0]
            newest["ResourceStatus"] = "ROLLBACK_COMPLETE"
            failed = {"ResourceStatus": "CREATE_FAILED", "Timestamp": datetime.now(UTC)}
            reply["StackEvents"][1:1] = [
                failed | {"EventId": resource, "LogicalResourceId": resource, "ResourceStatusReason": reason}
                for resource, reason in [("JobQueue", "Resource creation cancelled"), ("ApiRole", "Not authorized")]
            ]

    def rewrite_stack(reply):
        if is_rolled_back():
            reply["Stacks"][0].update(StackStatus="ROLLBACK_COMPLETE", Outputs=[])

    account.edit("DescribeStackEvents", rewrite_events)
    account.edit("DescribeStacks", rewrite_stack)

    assert account.deploy_untried("--metrics", status=1).endswith("ROLLBACK_COMPLETE:\n  ApiRole: Not authorized\n")

    account.deploy()
    assert sorted(stack["StackStatus"] for stack in account.stacks()) == ["CREATE_COMPLETE", "DELETE_COMPLETE"]
    assert (account.parameters()["Metrics"], account.parameters()["ExistingTable"]) == ("true", "swflet-prod")


def test_the_status_of_the_previous_operation_is_not_taken_for_success(account):
    account.deploy_untried()
    account.deploy(code="second")
    stale = account.client("cloudformation").describe_stack_events(StackName="swflet-prod")
    replies = [stale]
    account.answer(
        "DescribeStackEvents",
        lambda _: replies.pop() if replies and len(account.requests("ExecuteChangeSet")) == 3 else None,
    )

    assert "UPDATE_COMPLETE" in account.deploy(code="third")
    assert not replies


@pytest.mark.parametrize(
    ("status", "advice"),
    [
        ("UPDATE_IN_PROGRESS", "when that has finished"),
        ("UPDATE_ROLLBACK_FAILED", "continue-update-rollback"),
        ("DELETE_FAILED", "swflet destroy --stage prod"),
    ],
)
def test_a_stack_that_cannot_be_changed_gets_advice(account, status, advice):
    account.answer("DescribeStacks", lambda _: {"Stacks": [{"StackId": "id", "StackStatus": status}]})

    assert advice in account.deploy(status=1)


def test_a_failed_test_workflow_fails_the_command_but_leaves_the_stack(account):
    account.refuse("RegisterDomain", "MissingAuthenticationTokenException")

    output = account.deploy(status=1)

    assert f"Endpoint: {account.endpoint}" in output
    assert "The Authorization header did not reach the function" in output
    assert [stack["StackStatus"] for stack in account.stacks()] == ["CREATE_COMPLETE"]


def test_a_folder_without_a_package_is_refused(account, tmp_path):
    assert "holds no package" in account.run("deploy", "--package", tmp_path, status=2)


def test_rotation_leaves_the_former_secret_as_the_previous_one(account):
    account.deploy_untried()
    secrets = account.client("secretsmanager")
    secrets.create_secret(Name="swflet-prod-secret", SecretString="first")

    output = account.run("rotate-secret")

    current, previous = (
        secrets.get_secret_value(SecretId="swflet-prod-secret", VersionStage=stage)["SecretString"]
        for stage in ("AWSCURRENT", "AWSPREVIOUS")
    )
    assert (len(current), previous) == (64, "first")
    assert current not in output


@pytest.mark.parametrize("command", ["doctor", "repair", "rotate-secret"])
def test_a_missing_stage_is_named(account, command):
    assert "swflet-prod in us-east-1, account 123456789012, does not exist" in account.run(command, status=1)
