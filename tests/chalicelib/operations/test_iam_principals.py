"""Where a principal's rights come from, which domains they name, and how they end."""

from contextlib import suppress

import pytest
from botocore.exceptions import ClientError

from tests.support.decisions import complete, marker, schedule
from tests.support.driver import Driver, fault
from tests.support.iam import (
    ACCOUNT,
    REGION,
    REQUESTS,
    allow,
    deny,
    document,
    domain_arn,
    not_permitted,
    prepare,
    send,
    unique,
)

FULL_ACCESS = "arn:aws:iam::aws:policy/SimpleWorkflowFullAccess"
BOTH_KINDS = pytest.mark.parametrize("kind", ["user", "role"])


def may_use(principal, domain):
    """Whether a call that needs no set-up is let through."""
    try:
        principal.driver(domain).pending_decisions()
    except ClientError as error:
        if error.response["Error"]["Code"] != "AccessDeniedException":
            raise
        return False
    return True


def usable(principal, *domains):
    return [domain for domain in domains if may_use(principal, domain)]


@BOTH_KINDS
class TestUsersAndRoles:
    @pytest.mark.parametrize("path", ["/", "/teams/payments/"])
    def test_nothing_is_allowed_until_a_policy_says_so(self, account, home, kind, path):
        principal = getattr(account, kind)(Path=path)
        with principal.refused("StartWorkflowExecution", home.arn):
            principal.driver(home.domain).start()
        swf = principal.grant(allow("swf:*", home.arn)).driver(home.domain)
        run = swf.start().decide(schedule())
        swf.complete(swf.take_activity())
        assert run.decide(complete()).status() == "COMPLETED"

    def test_a_managed_policy_counts_in_its_default_version_while_attached(self, account, kind):
        policy = account.managed_policy(allow("swf:*", domain_arn("a")))
        principal = getattr(account, kind)().attach(policy)
        newer = {"PolicyArn": policy, "PolicyDocument": document(allow("swf:*", domain_arn("b")))}
        version = account.iam.create_policy_version(**newer)["PolicyVersion"]["VersionId"]
        assert usable(principal, "a", "b") == ["a"]
        account.iam.set_default_policy_version(PolicyArn=policy, VersionId=version)
        assert usable(principal, "a", "b") == ["b"]
        principal.manage("detach_{}_policy", PolicyArn=policy)
        assert usable(principal, "a", "b") == []

    def test_amazons_full_access_policy_covers_calls_and_decisions(self, account, kind):
        principal = getattr(account, kind)().attach(FULL_ACCESS)
        run = Driver.in_new_domain(principal.client).start()
        assert run.decide(marker(), complete()).status() == "COMPLETED"

    def test_a_boundary_limits_and_grants_nothing(self, account, kind):
        boundary = account.managed_policy(allow("swf:*", [domain_arn("both"), domain_arn("boundary")]))
        principal = getattr(account, kind)(allow("swf:*", [domain_arn("both"), domain_arn("policy")]))
        principal.manage("put_{}_permissions_boundary", PermissionsBoundary=boundary)
        assert usable(principal, "both", "boundary", "policy") == ["both"]
        principal.manage("delete_{}_permissions_boundary")
        assert usable(principal, "both", "boundary", "policy") == ["both", "policy"]

    def test_a_boundary_set_at_creation_limits_decisions_too(self, account, home, kind):
        boundary = account.managed_policy(allow("swf:*"), deny("swf:RecordMarker"))
        principal = getattr(account, kind)(allow("swf:*"), PermissionsBoundary=boundary)
        assert not_permitted(principal.decide(home.start(), schedule(), marker())) == ["RecordMarker"]

    @pytest.mark.parametrize("successor", [False, True], ids=["deleted", "created again"])
    def test_keys_end_with_their_principal(self, account, home, kind, successor):
        old = getattr(account, kind)(allow("swf:*"))
        assert may_use(old, home.domain)
        old.delete()
        if successor:
            assert may_use(getattr(account, kind)(allow("swf:*"), name=old.name), home.domain)
        with pytest.raises(ClientError, match=r"\((AccessDenied|UnrecognizedClient)Exception\)"):
            old.driver(home.domain).start()
        assert home.list_open() == []


def test_groups_add_their_policies_while_the_user_is_a_member(account):
    member, outsider = account.user(allow("swf:*", domain_arn("own"))), account.user()
    first = account.group(allow("swf:*", domain_arn("inline")), members=[member])
    second = account.group(members=[member])
    managed = account.managed_policy(allow("swf:*", domain_arn("managed")))
    account.iam.attach_group_policy(GroupName=second, PolicyArn=managed)
    domains = ["own", "inline", "managed", "other"]
    assert (usable(member, *domains), usable(outsider, *domains)) == (["own", "inline", "managed"], [])
    member.manage("remove_user_from_group", GroupName=first)
    assert usable(member, *domains) == ["own", "managed"]


@pytest.mark.parametrize("source", ["inline", "managed", "group", "boundary"])
def test_an_explicit_deny_wins_wherever_it_stands(account, source):
    user, statement = account.user().attach(FULL_ACCESS), deny("swf:Count*", domain_arn("closed"))
    if source == "inline":
        user.grant(statement)
    elif source == "managed":
        user.attach(account.managed_policy(statement))
    elif source == "group":
        account.group(statement, members=[user])
    else:
        user.manage("put_{}_permissions_boundary", PermissionsBoundary=account.managed_policy(allow("*"), statement))
    assert may_use(user, "open")
    with fault("AccessDeniedException") as caught:
        user.driver("closed").pending_decisions()
    message = caught.value.response["Error"]["Message"]
    assert message.startswith(
        f"User: {user.arn} is not authorized to perform: swf:CountPendingDecisionTasks on resource: "
        + domain_arn("closed")
    )
    assert "no identity-based policy allows" not in message


def test_a_user_and_a_role_of_one_name_share_nothing(account):
    user = account.user(allow("swf:*", domain_arn("users")))
    role = account.role(allow("swf:*", domain_arn("roles")), name=user.name, session_name=user.name)
    assert (usable(user, "users", "roles"), usable(role, "users", "roles")) == (["users"], ["roles"])


class TestUserName:
    def test_one_policy_gives_each_user_domains_of_their_own(self, account):
        ann, bob = account.user(), account.user(Path="/teams/")
        account.group(allow("swf:*", domain_arn("${aws:username}-*")), members=[ann, bob])
        anns, bobs, literal = f"{ann.name}-test", f"{bob.name}-test", "${aws:username}-test"
        assert (usable(ann, anns, bobs, literal), usable(bob, anns, bobs, literal)) == ([anns], [bobs])

    def test_it_can_name_a_task_list(self, user, home):
        user.grant(allow("swf:*", StringEquals={"swf:taskList.name": "${aws:username}"}))
        assert user.driver(home.domain).pending_activities(user.name) == 0
        for other in ("workers", "${aws:username}"):
            with user.refused("CountPendingActivityTasks", home.arn):
                user.driver(home.domain).pending_activities(other)

    def test_a_role_has_none(self, account):
        role = account.role(allow("swf:*", domain_arn("${aws:username}-*")), session_name="ann")
        assert usable(role, "ann-test", f"{role.name}-test", "-test") == []


class TestDomainNames:
    @pytest.mark.parametrize("shape", ["{}*", "*{}", "{}:x", "{}/x", "x/{}", "x:/domain/{}", "x/../{}", "{}/", "{}:"])
    def test_a_name_is_not_taken_for_one_that_it_contains(self, account, user, shape):
        plain = unique("plain")
        odd = Driver(account.admin, shape.format(plain))
        prepare(account.admin, "DescribeDomain", plain)
        requests = {
            "RespondDecisionTaskCompleted": prepare(account.admin, "RespondDecisionTaskCompleted", odd.domain),
            "DescribeDomain": {"name": odd.domain},
            "TagResource": REQUESTS["TagResource"](odd),
        }
        user.grant(allow("swf:*", domain_arn(plain)))
        for operation, request in requests.items():
            with user.refused(operation, odd.arn):
                send(user.client, operation, request)

        user.grant(allow("swf:*", odd.arn.replace("*", "${*}")))
        for operation, request in requests.items():
            send(user.client, operation, request)
        assert usable(user, plain, odd.domain) == [odd.domain]
        assert account.admin.list_tags_for_resource(resourceArn=domain_arn(plain)).get("tags", []) == []

    def test_wildcards_work_in_a_policy_and_not_in_a_name(self, user):
        user.grant(allow("swf:*", [domain_arn("team-*"), domain_arn("v?"), domain_arn("a.c")]))
        allowed = ["team-", "team-a/b", "team-a:b", "team-*", "v1", "a.c"]
        assert usable(user, *allowed, "*", "team*", "?eam-a", "Team-a", "my-team-a", "v12", "abc", "a?c") == allowed

    def test_a_domain_named_with_a_star_lends_no_tags_to_the_list_of_domains(self, account, user):
        request = prepare(account.admin, "RegisterDomain", "*")
        account.admin.register_domain(**request, tags=[{"key": "team", "value": "payments"}])
        user.grant(allow("swf:*", StringEquals={"aws:ResourceTag/team": "payments"}))
        assert usable(user, "*", "other") == ["*"]
        with user.refused("ListDomains", domain_arn("*")):
            user.client.list_domains(registrationStatus="REGISTERED")

    @pytest.mark.parametrize(("ours", "theirs"), [(REGION, "eu-west-1"), (ACCOUNT, "210987654321")])
    def test_rights_in_another_region_or_account_do_not_reach_this_one(self, user, home, ours, theirs):
        elsewhere = home.arn.replace(ours, theirs)
        user.grant(allow("swf:*", elsewhere))
        assert not may_use(user, home.domain)
        with suppress(ClientError):
            user.client.tag_resource(resourceArn=elsewhere, tags=[{"key": "team", "value": "payments"}])
        assert home.client.list_tags_for_resource(resourceArn=home.arn).get("tags", []) == []
