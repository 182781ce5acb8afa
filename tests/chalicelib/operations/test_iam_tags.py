"""Conditions on the tags of domains, requests and principals."""

from contextlib import suppress

import pytest
from botocore.exceptions import ClientError

from tests.support.driver import Driver, fault
from tests.support.iam import (
    PSEUDO_ACTIONS,
    REQUESTS,
    RESPOND,
    allow,
    busy_run,
    deny,
    domain_arn,
    not_permitted,
    prepare,
    send,
    unique,
)


def tag_list(**tags):
    return [{"key": key, "value": value} for key, value in tags.items()]


def tag(swf, **tags):
    swf.client.tag_resource(resourceArn=swf.arn, tags=tag_list(**tags))


def tags_of(swf):
    return {it["key"]: it["value"] for it in swf.client.list_tags_for_resource(resourceArn=swf.arn).get("tags", [])}


def where_stage_is(value):
    return allow("swf:*", StringEquals={"aws:ResourceTag/stage": value})


class TestResourceTags:
    @pytest.mark.parametrize("operation", sorted(REQUESTS.keys() - {"ListDomains", "RegisterDomain"}))
    def test_every_operation_on_a_domain_has_them(self, account, user, operation):
        swf = Driver(account.admin, unique("home"))
        request = prepare(account.admin, operation, swf.domain)
        tag(swf, stage="test")
        user.grant(where_stage_is("live"))
        with user.refused(operation, swf.arn):
            send(user.client, operation, request)
        user.grant(where_stage_is("test"))
        send(user.client, operation, request)

    @pytest.mark.parametrize("action", PSEUDO_ACTIONS)
    def test_every_decision_has_them(self, user, home, action):
        decision, outcome = PSEUDO_ACTIONS[action]
        run = busy_run(home)
        tag(home, stage="test")
        user.grant(RESPOND, where_stage_is("live"))
        assert not_permitted(user.decide(run, decision)) == [action]
        user.grant(RESPOND, where_stage_is("test"))
        assert user.decide(run, decision)[0][0] == outcome

    @pytest.mark.parametrize("loss", ["retagged", "untagged"])
    def test_access_follows_the_tag(self, user, home, loss):
        swf = user.grant(where_stage_is("test")).driver(home.domain)
        with user.refused("CountPendingDecisionTasks", home.arn):
            swf.pending_decisions()
        tag(home, stage="test")
        assert swf.pending_decisions() == 0
        if loss == "retagged":
            tag(home, stage="live")
        else:
            home.client.untag_resource(resourceArn=home.arn, tagKeys=["stage"])
        with user.refused("CountPendingDecisionTasks", home.arn):
            swf.pending_decisions()

    def test_tagging_is_judged_by_the_tags_that_the_domain_had_before(self, user, home):
        tag(home, stage="live")
        user.grant(where_stage_is("test"))
        with user.refused("TagResource", home.arn):
            tag(user.driver(home.domain), stage="test")
        assert tags_of(home) == {"stage": "live"}

    def test_a_deny_by_tag_spares_other_domains(self, user, home, away):
        tag(away, stage="live")
        user.grant(allow("swf:*"), deny("swf:*", StringEquals={"aws:ResourceTag/stage": "live"}))
        assert user.driver(home.domain).pending_decisions() == 0
        with fault("AccessDeniedException"):
            user.driver(away.domain).pending_decisions()


@pytest.mark.parametrize("operation", ["RegisterDomain", "TagResource"])
class TestRequestTags:
    @pytest.fixture
    def domain(self):
        return unique("home")

    @pytest.fixture
    def attempt(self, account, user, operation, domain):
        request = prepare(account.admin, operation, domain)
        return lambda **tags: send(user.client, operation, request | {"tags": tag_list(**tags)})

    def test_values(self, account, user, operation, domain, attempt):
        user.grant(allow("swf:*", StringEquals={"aws:RequestTag/team": "payments"}))
        for tags in ({"team": "search"}, {"owner": "payments"}, {}):
            with user.refused(operation, domain_arn(domain)):
                attempt(**tags)
        attempt(stage="test", team="payments")
        assert tags_of(Driver(account.admin, domain)) == {"stage": "test", "team": "payments"}

    def test_keys(self, account, user, operation, domain, attempt):
        user.grant(allow("swf:*", **{"ForAllValues:StringEquals": {"aws:TagKeys": ["team", "stage"]}}))
        with user.refused(operation, domain_arn(domain)):
            attempt(team="payments", owner="me", stage="test")
        attempt(team="payments", stage="test")
        assert tags_of(Driver(account.admin, domain)) == {"stage": "test", "team": "payments"}

    def test_a_repeated_key_cannot_bring_in_a_value_that_is_not_allowed(self, account, user, operation):
        user.grant(allow("swf:*", StringEquals={"aws:RequestTag/team": "payments"}))
        stored = []
        for values in (["payments", "search"], ["search", "payments"]):
            swf = Driver(account.admin, unique("home"))
            tags = [{"key": "team", "value": value} for value in values]
            with suppress(ClientError):
                send(user.client, operation, prepare(account.admin, operation, swf.domain) | {"tags": tags})
                stored.append(tags_of(swf)["team"])
        assert "search" not in stored


def test_untagging_has_tag_keys_but_no_request_tags(user, home):
    tag(home, team="payments", stage="test")
    conditions = {"ForAllValues:StringEquals": {"aws:TagKeys": "stage"}, "Null": {"aws:RequestTag/stage": "true"}}
    user.grant(allow("swf:UntagResource", **conditions))
    with user.refused("UntagResource", home.arn):
        user.client.untag_resource(resourceArn=home.arn, tagKeys=["stage", "team"])
    user.client.untag_resource(resourceArn=home.arn, tagKeys=["stage"])
    assert tags_of(home) == {"team": "payments"}


def test_neither_a_domains_tags_nor_a_runs_are_request_tags(user, home):
    tag(home, team="payments")
    user.grant(allow("swf:*", Null={"aws:TagKeys": "true", "aws:RequestTag/team": "true"}))
    assert user.driver(home.domain).start(tagList=["team"]).status() == "OPEN"


@pytest.mark.parametrize("kind", ["user", "role"])
class TestPrincipalTags:
    def test_access_follows_the_tag(self, account, home, kind):
        principal = getattr(account, kind)(allow("swf:*", StringEquals={"aws:PrincipalTag/team": "payments"}))
        swf = principal.driver(home.domain)
        with principal.refused("CountPendingDecisionTasks", home.arn):
            swf.pending_decisions()
        principal.manage("tag_{}", Tags=[{"Key": "team", "Value": "payments"}])
        assert swf.pending_decisions() == 0
        principal.manage("tag_{}", Tags=[{"Key": "team", "Value": "search"}])
        with principal.refused("CountPendingDecisionTasks", home.arn):
            swf.pending_decisions()

    def test_one_policy_gives_each_team_its_own_domains(self, account, home, away, kind):
        tag(home, team="payments")
        tag(away, team="search")
        same_team = allow("swf:*", StringEquals={"aws:ResourceTag/team": "${aws:PrincipalTag/team}"})
        principal = getattr(account, kind)(same_team, Tags=[{"Key": "team", "Value": "payments"}])
        assert principal.driver(home.domain).pending_decisions() == 0
        with principal.refused("CountPendingDecisionTasks", away.arn):
            principal.driver(away.domain).pending_decisions()
