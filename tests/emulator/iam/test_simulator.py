import json

import boto3
import pytest
from botocore.exceptions import ClientError

from swflet.emulator_process import running_emulator
from tests.emulator.iam.policies import ACCOUNT, DOMAINS, ORDERS, allow, deny

ANN = f"arn:aws:iam::{ACCOUNT}:user/team/ann"


@pytest.fixture
def ann(iam):
    return iam.create_user(UserName="ann", Path="/team/")["User"]


def give_ann(iam, document):
    iam.put_user_policy(UserName="ann", PolicyName="inline", PolicyDocument=json.dumps(document))


def managed(iam, name, document):
    return iam.create_policy(PolicyName=name, PolicyDocument=json.dumps(document))["Policy"]["Arn"]


def decisions(iam, arn, *actions, **members):
    members = {"PolicySourceArn": arn, "ActionNames": actions, "ResourceArns": [ORDERS], **members}
    return [result["EvalDecision"] for result in iam.simulate_principal_policy(**members)["EvaluationResults"]]


def entry(key_type, *values, key="a:key"):
    return {"ContextKeyName": key, "ContextKeyType": key_type, "ContextKeyValues": values}


def test_each_action_is_answered_for_each_resource(iam, ann):
    give_ann(iam, allow(Action="swf:A", Resource=f"arn:aws:swf:*:{ACCOUNT}:/domain/orders"))
    odd = f"{DOMAINS}<a & b>"
    answer = iam.simulate_principal_policy(
        PolicySourceArn=ANN, ActionNames=["swf:A", "swf:B"], ResourceArns=[ORDERS, odd]
    )
    assert [(r["EvalActionName"], r["EvalResourceName"], r["EvalDecision"]) for r in answer["EvaluationResults"]] == [
        ("swf:A", ORDERS, "allowed"),
        ("swf:A", odd, "implicitDeny"),
        ("swf:B", ORDERS, "implicitDeny"),
        ("swf:B", odd, "implicitDeny"),
    ]
    [result] = iam.simulate_principal_policy(PolicySourceArn=ANN, ActionNames=["swf:A"])["EvaluationResults"]
    assert result == {"EvalActionName": "swf:A", "EvalResourceName": "*", "EvalDecision": "implicitDeny"}


def test_a_user_has_its_own_policies_and_its_groups(iam, ann):
    group = iam.create_group(GroupName="staff", Path="/team/")["Group"]["Arn"]
    give_ann(iam, allow(Action=["swf:A", "swf:D"]))
    iam.attach_user_policy(UserName="ann", PolicyArn=managed(iam, "b", allow(Action="swf:B")))
    iam.attach_group_policy(GroupName="staff", PolicyArn=managed(iam, "c", allow(Action="swf:C")))
    iam.put_group_policy(GroupName="staff", PolicyName="d", PolicyDocument=json.dumps(deny(Action="swf:D")))
    actions = "swf:A", "swf:B", "swf:C", "swf:D"
    assert decisions(iam, ANN, *actions) == ["allowed", "allowed", "implicitDeny", "allowed"]
    iam.add_user_to_group(GroupName="staff", UserName="ann")
    assert decisions(iam, ANN, *actions) == ["allowed", "allowed", "allowed", "explicitDeny"]
    assert decisions(iam, group, *actions) == ["implicitDeny", "implicitDeny", "allowed", "explicitDeny"]


def test_only_the_default_version_counts(iam, create_role):
    role, arn = create_role("worker", Path="/a/b/")["Arn"], managed(iam, "p", allow())
    iam.attach_role_policy(RoleName="worker", PolicyArn=arn)
    iam.create_policy_version(PolicyArn=arn, PolicyDocument=json.dumps(deny()))
    assert decisions(iam, role, "swf:A") == ["allowed"]
    for _ in range(2):
        iam.set_default_policy_version(PolicyArn=arn, VersionId="v2")
        assert decisions(iam, role, "swf:A") == ["explicitDeny"]


def test_aws_managed_policies_count_when_moto_loads_them(monkeypatch):
    monkeypatch.setenv("MOTO_IAM_LOAD_MANAGED_POLICIES", "true")
    with running_emulator("--in-memory") as endpoint:
        iam = boto3.client("iam", endpoint_url=endpoint)
        iam.create_user(UserName="ann", Path="/team/")
        iam.attach_user_policy(UserName="ann", PolicyArn="arn:aws:iam::aws:policy/SimpleWorkflowFullAccess")
        assert decisions(iam, ANN, "swf:ListDomains", "s3:GetObject") == ["allowed", "implicitDeny"]


def test_a_users_boundary_is_set_shown_replaced_and_removed(iam):
    first, second = managed(iam, "a", allow(Action="swf:A")), managed(iam, "b", allow(Action="swf:B"))
    created = iam.create_user(UserName="ann", Path="/team/", PermissionsBoundary=first)["User"]
    assert created["PermissionsBoundary"]["PermissionsBoundaryArn"] == first
    give_ann(iam, allow())
    assert decisions(iam, ANN, "swf:A", "swf:B") == ["allowed", "implicitDeny"]
    iam.put_user_permissions_boundary(UserName="ann", PermissionsBoundary=second)
    assert iam.get_user(UserName="ann")["User"]["PermissionsBoundary"]["PermissionsBoundaryArn"] == second
    assert decisions(iam, ANN, "swf:A", "swf:B") == ["implicitDeny", "allowed"]
    iam.delete_user_permissions_boundary(UserName="ann")
    assert "PermissionsBoundary" not in iam.get_user(UserName="ann")["User"]
    assert decisions(iam, ANN, "swf:A", "swf:B") == ["allowed", "allowed"]


def test_no_user_is_created_with_an_unknown_boundary(iam):
    with pytest.raises(iam.exceptions.NoSuchEntityException):
        iam.create_user(UserName="ann", PermissionsBoundary=f"arn:aws:iam::{ACCOUNT}:policy/none")
    assert iam.list_users()["Users"] == []


def test_a_roles_boundary_limits_it_and_is_not_lifted_by_deleting_the_policy(iam, create_role):
    boundary = managed(iam, "a", allow(Action="swf:A"))
    role = create_role("worker", PermissionsBoundary=boundary)["Arn"]
    iam.put_role_policy(RoleName="worker", PolicyName="all", PolicyDocument=json.dumps(allow()))
    results = iam.simulate_principal_policy(PolicySourceArn=role, ActionNames=["swf:A", "swf:B"])["EvaluationResults"]
    assert [(r["EvalDecision"], *r["PermissionsBoundaryDecisionDetail"].values()) for r in results] == [
        ("allowed", True),
        ("implicitDeny", False),
    ]
    iam.delete_policy(PolicyArn=boundary)
    with pytest.raises(iam.exceptions.PolicyEvaluationException, match=boundary):
        decisions(iam, role, "swf:B")


@pytest.mark.parametrize(
    ("key_type", "operator", "expected", "good", "bad"),
    [
        ("string", "StringEquals", "${aws:username}", "ann", ""),
        ("string", "StringEquals", "", "", " "),
        ("numeric", "NumericLessThan", 10, "9.5", "10"),
        ("boolean", "Bool", True, "true", "false"),
        ("ip", "IpAddress", "203.0.113.0/24", "203.0.113.7", "2001:db8::1"),
        ("binary", "BinaryEquals", "QUI=", "QUI=", "QUM="),
        ("date", "DateLessThan", "2030-01-01T00:00:00-05:00", "2030-01-01T04:00:00+00:00", "2030-01-01T05:00:00Z"),
        ("date", "DateLessThan", [86400], "1970-01-01", "1970-01-03"),
    ],
)
def test_context_entries_of_each_type(iam, ann, key_type, operator, expected, good, bad):
    give_ann(iam, allow(Condition={operator: {"a:key": expected}}))
    assert decisions(iam, ANN, "swf:A", ContextEntries=[entry(key_type, good)]) == ["allowed"]
    assert decisions(iam, ANN, "swf:A", ContextEntries=[entry(key_type, bad)]) == ["implicitDeny"]
    give_ann(iam, allow(Condition={f"ForAllValues:{operator}": {"a:key": expected}}))
    for values, decision in [([], "allowed"), ([good, good], "allowed"), ([good, bad], "implicitDeny")]:
        assert decisions(iam, ANN, "swf:A", ContextEntries=[entry(f"{key_type}List", *values)]) == [decision]


def test_a_context_entry_replaces_what_the_principal_implies(iam, ann):
    give_ann(iam, allow(Condition={"StringEquals": {"aws:userid": ann["UserId"]}}))
    assert decisions(iam, ANN, "swf:A") == ["allowed"]
    assert decisions(iam, ANN, "swf:A", ContextEntries=[entry("string", "x", key="AWS:UserId")]) == ["implicitDeny"]


@pytest.mark.parametrize(
    ("members", "code", "named"),
    [
        ({"PolicySourceArn": f"arn:aws:iam::{ACCOUNT}:user/ann"}, "NoSuchEntity", "user/ann"),
        ({"PolicySourceArn": ANN.replace(ACCOUNT, "999999999999")}, "NoSuchEntity", "999999999999"),
        ({"ActionNames": []}, "InvalidInput", "ActionNames"),
        ({"PolicyInputList": [json.dumps(deny())]}, "InvalidInput", "PolicyInputList"),
        ({"ResourcePolicy": json.dumps(deny())}, "InvalidInput", "ResourcePolicy"),
        ({"CallerArn": ANN, "MaxItems": 1}, "InvalidInput", "CallerArn, MaxItems"),
        ({"ContextEntries": [entry("colour", "red")]}, "InvalidInput", "colour"),
        ({"ContextEntries": [entry("numeric", "ten")]}, "InvalidInput", "ten"),
        ({"ContextEntries": [entry("string", "a", "b")]}, "InvalidInput", "exactly one"),
        ({"ContextEntries": [entry("string", "a"), entry("string", "b", key="A:KEY")]}, "InvalidInput", "A:KEY"),
    ],
)
def test_bad_requests_are_refused(iam, ann, members, code, named):
    with pytest.raises(ClientError, match=rf"\({code}\).*{named}"):
        decisions(iam, ANN, "swf:A", **members)


def test_a_policy_that_is_not_understood_gives_no_decision(iam, ann):
    give_ann(iam, allow(Principal="*"))
    with pytest.raises(iam.exceptions.PolicyEvaluationException, match="element Principal"):
        decisions(iam, ANN, "swf:A")


def test_a_role_may_be_passed_under_a_wildcard_for_the_whole_account(iam, ann):
    give_ann(iam, allow(Action="iam:PassRole", Resource=f"arn:aws:iam::{ACCOUNT}:*"))
    assert decisions(iam, ANN, "iam:PassRole", ResourceArns=[f"arn:aws:iam::{ACCOUNT}:role/a"]) == ["allowed"]


@pytest.mark.parametrize("condition", [{"StringRhymes": {"a:b": "c"}}, {"DateEquals": {"a:b": "soon"}}, {"Bool": 1}])
def test_malformed_conditions_are_still_refused_when_stored(iam, ann, condition):
    with pytest.raises(iam.exceptions.MalformedPolicyDocumentException):
        give_ann(iam, allow(Condition=condition))
