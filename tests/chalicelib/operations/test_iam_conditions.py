"""The condition keys that each action supplies, and those that it does not."""

import pytest
from botocore.config import Config

from tests.support.decisions import continue_as_new, decision as make_decision, marker, schedule, start_child
from tests.support.driver import ACTIVITY, ALL_TIME, WORKFLOW, WORKFLOW_DEFAULTS, Driver, attributes_key, fault
from tests.support.iam import (
    NO_RETRIES,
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

TAGS = ["red", "green", "blue", "cyan", "pink"]
TAG_KEYS = {f"swf:tagList.member.{index}": tag for index, tag in enumerate(TAGS)}
SHORT_TAG_KEYS = {f"swf:tagList.{index}": tag for index, tag in enumerate(TAGS)}
WORKFLOW_KEYS = {"swf:workflowType.name": "checkout", "swf:workflowType.version": "1"}
ACTIVITY_KEYS = {"swf:activityType.name": "charge", "swf:activityType.version": "1"}
NEW_TYPE_KEYS = {"swf:name": "new", "swf:version": "2"}
TASK_LIST = "swf:taskList.name"
CHOSEN = {"taskList": {"name": "chosen"}}
VISIBILITY = [f"{verb}{state}WorkflowExecutions" for verb in ("List", "Count") for state in ("Open", "Closed")]
TYPE_VERBS = ("Describe", "Deprecate", "Undeprecate", "Delete")

# The action, what to add to its usual request or decision, and every swf: key that it then has.
OPERATION_KEYS = [
    *[(action, {"tagFilter": {"tag": "red"}}, {"swf:tagFilter.tag": "red"}) for action in VISIBILITY],
    *[
        (action, {"typeFilter": WORKFLOW}, {"swf:typeFilter.name": "checkout", "swf:typeFilter.version": "1"})
        for action in VISIBILITY
    ],
    *[(action, {"typeFilter": {"name": "checkout"}}, {"swf:typeFilter.name": "checkout"}) for action in VISIBILITY],
    *[(action, {}, {}) for action in VISIBILITY],
    *[(action, {}, {TASK_LIST: "workers"}) for action in ("PollForActivityTask", "CountPendingActivityTasks")],
    *[(action, {}, {TASK_LIST: "deciders"}) for action in ("PollForDecisionTask", "CountPendingDecisionTasks")],
    *[(f"{verb}ActivityType", {}, ACTIVITY_KEYS) for verb in TYPE_VERBS],
    *[(f"{verb}WorkflowType", {}, WORKFLOW_KEYS) for verb in TYPE_VERBS],
    ("RegisterActivityType", {}, NEW_TYPE_KEYS | {"swf:defaultTaskList.name": "workers"}),
    ("RegisterWorkflowType", {}, NEW_TYPE_KEYS | {"swf:defaultTaskList.name": "deciders"}),
    ("StartWorkflowExecution", CHOSEN | {"tagList": TAGS}, WORKFLOW_KEYS | TAG_KEYS | {TASK_LIST: "chosen"}),
    (
        "StartWorkflowExecution",
        {"tagList": ["red"]},
        WORKFLOW_KEYS | {"swf:tagList.member.0": "red", TASK_LIST: "deciders"},
    ),
    # These have members that look like another action's keys.
    ("ListActivityTypes", {"name": "charge"}, {}),
    ("ListWorkflowTypes", {"name": "checkout"}, {}),
    ("RespondDecisionTaskCompleted", CHOSEN, {}),
]
OPERATION_KEYS += [(action, {}, {}) for action in sorted(REQUESTS.keys() - {row[0] for row in OPERATION_KEYS})]

DECISION_KEYS = [
    ("ScheduleActivityTask", CHOSEN, ACTIVITY_KEYS | {TASK_LIST: "chosen"}),
    ("ScheduleActivityTask", {}, ACTIVITY_KEYS | {TASK_LIST: "workers"}),
    (
        "StartChildWorkflowExecution",
        CHOSEN | {"tagList": TAGS},
        WORKFLOW_KEYS | TAG_KEYS | SHORT_TAG_KEYS | {TASK_LIST: "chosen"},
    ),
    (
        "ContinueAsNewWorkflowExecution",
        CHOSEN | {"tagList": TAGS, "workflowTypeVersion": "1"},
        TAG_KEYS | {"swf:workflowTypeVersion": "1", TASK_LIST: "chosen"},
    ),
]
DECISION_KEYS += [(action, {}, {}) for action in sorted(PSEUDO_ACTIONS.keys() - {row[0] for row in DECISION_KEYS})]

SWF_KEYS = {key for _, _, keys in OPERATION_KEYS + DECISION_KEYS for key in keys}
NETWORK_KEYS = ["aws:SourceIp", "aws:SecureTransport", "aws:UserAgent"]


def cases(rows):
    return [pytest.param(*row, id="-".join([row[0], *row[1]])) for row in rows]


def exactly(action, keys, present=(), absent=()):
    """Allows the action only if it has these swf: keys, with these values, and no others."""
    null = dict.fromkeys([*sorted(SWF_KEYS - keys.keys()), *absent], "true") | dict.fromkeys(present, "false")
    return allow(f"swf:{action}", Null=null, **({"StringEquals": keys} if keys else {}))


@pytest.mark.parametrize(("operation", "members", "keys"), cases(OPERATION_KEYS))
def test_an_operation_has_its_documented_keys_and_no_others(account, user, operation, members, keys):
    domain = unique("home")
    request = prepare(account.admin, operation, domain) | members
    for key, value in keys.items():
        user.grant(exactly(operation, keys | {key: f"not {value}"}))
        with user.refused(operation, domain_arn(domain)):
            send(user.client, operation, request)
    user.grant(exactly(operation, keys, present=NETWORK_KEYS))
    assert ("taskToken" in send(user.client, operation, request)) == operation.startswith("Poll")


@pytest.mark.parametrize(("action", "members", "keys"), cases(DECISION_KEYS))
def test_a_decision_has_its_documented_keys_and_no_others(user, home, action, members, keys):
    usual, outcome = PSEUDO_ACTIONS[action]
    decision = make_decision(action, **usual[attributes_key(action, "DecisionAttributes")] | members)
    run = busy_run(home)
    for key, value in keys.items():
        user.grant(RESPOND, exactly(action, keys | {key: f"not {value}"}))
        assert not_permitted(user.decide(run, decision)) == [action], key
    user.grant(RESPOND, exactly(action, keys, absent=NETWORK_KEYS))
    assert user.decide(run, decision)[0][0] == outcome


def test_each_decision_of_a_batch_is_judged_by_its_own_keys(user, home):
    user.grant(RESPOND, allow("swf:ScheduleActivityTask", StringEquals={TASK_LIST: "workers"}))
    events = user.decide(home.start(), schedule("a"), schedule("b", **CHOSEN), schedule("c"))
    assert [(kind, attributes["activityId"]) for kind, attributes in events[:3]] == [
        ("ActivityTaskScheduled", "a"),
        ("ScheduleActivityTaskFailed", "b"),
        ("ActivityTaskScheduled", "c"),
    ]


def test_an_allowed_call_does_not_vouch_for_the_next_with_other_values(user, home):
    user.grant(allow("swf:*", StringEquals={TASK_LIST: "ours"}))
    swf = user.driver(home.domain)
    assert swf.pending_activities("ours") == 0
    for other in ("theirs", "OURS", "ours2", "*"):
        with user.refused("CountPendingActivityTasks", home.arn):
            swf.pending_activities(other)


class TestDefaults:
    def test_a_deny_cannot_be_dodged_by_leaving_the_task_list_to_the_type(self, user, home):
        user.grant(allow("swf:*"), deny("swf:*", StringEquals={TASK_LIST: "deciders"}))
        swf = user.driver(home.domain)
        with fault("AccessDeniedException"):
            swf.start()
        assert swf.start(task_list="chosen").status() == "OPEN"

    @pytest.mark.parametrize(
        ("decision", "default"),
        [
            (schedule(), "workers"),
            (make_decision("StartChildWorkflowExecution", workflowId="child", workflowType=WORKFLOW), "deciders"),
            (continue_as_new(), "deciders"),
            (continue_as_new(workflowTypeVersion="2"), "newer"),
        ],
        ids=["activity", "child", "continuation", "continuation as another version"],
    )
    def test_a_decision_takes_its_task_list_from_the_type_not_from_the_run(self, user, home, decision, default):
        newer = WORKFLOW_DEFAULTS | {"defaultTaskList": {"name": "newer"}}
        home.call("register_workflow_type", name="checkout", version="2", **newer)
        run, action = home.start(task_list="own"), decision["decisionType"]
        user.grant(RESPOND, allow(f"swf:{action}", StringNotEquals={TASK_LIST: default}))
        assert not_permitted(user.decide(run, decision)) == [action]
        user.grant(RESPOND, allow(f"swf:{action}", StringEquals={TASK_LIST: default}))
        assert user.decide(run, decision)[0][0] == PSEUDO_ACTIONS[action][1]

    @pytest.mark.parametrize("decision", [start_child(), continue_as_new()], ids=["child", "continuation"])
    def test_a_runs_tags_are_not_the_next_runs(self, user, home, decision):
        action = decision["decisionType"]
        user.grant(RESPOND, allow(f"swf:{action}", Null=dict.fromkeys(TAG_KEYS, "true")))
        assert user.decide(home.start(tagList=TAGS), decision)[0][0] == PSEUDO_ACTIONS[action][1]


class TestAbsentKeys:
    @pytest.mark.parametrize(
        ("operation", "members", "key"),
        [
            ("RegisterActivityType", {"name": "new", "version": "2"}, "swf:defaultTaskList.name"),
            ("RegisterWorkflowType", {"name": "new", "version": "2"}, "swf:defaultTaskList.name"),
            ("StartWorkflowExecution", {"workflowId": "order", "workflowType": WORKFLOW}, "swf:tagList.member.0"),
            ("ListOpenWorkflowExecutions", {"startTimeFilter": ALL_TIME}, "swf:tagFilter.tag"),
            ("DescribeActivityType", {"activityType": ACTIVITY}, TASK_LIST),
        ],
    )
    def test_only_if_exists_lets_a_call_through(self, user, home, operation, members, key):
        request = {"domain": home.domain} | members
        user.grant(allow("swf:*", StringEquals={key: "wanted"}))
        with user.refused(operation, home.arn):
            send(user.client, operation, request)
        user.grant(allow("swf:*", StringEqualsIfExists={key: "wanted"}))
        send(user.client, operation, request)

    def test_with_no_task_list_anywhere_only_if_exists_reaches_the_usual_fault(self, user, home):
        bare = {"name": "bare", "version": "1"}
        home.call("register_workflow_type", **bare, defaultExecutionStartToCloseTimeout="600")
        user.grant(allow("swf:*", StringEquals={TASK_LIST: "wanted"}))
        with user.refused("StartWorkflowExecution", home.arn):
            user.driver(home.domain).start(workflowType=bare)
        user.grant(allow("swf:*", StringEqualsIfExists={TASK_LIST: "wanted"}))
        with fault("DefaultUndefinedFault"):
            user.driver(home.domain).start(workflowType=bare)

    @pytest.mark.parametrize(
        ("operator", "cause"),
        [("StringEquals", "OPERATION_NOT_PERMITTED"), ("StringEqualsIfExists", "ACTIVITY_TYPE_DOES_NOT_EXIST")],
    )
    def test_an_unknown_type_has_no_default(self, user, home, operator, cause):
        user.grant(RESPOND, allow("swf:ScheduleActivityTask", **{operator: {TASK_LIST: "workers"}}))
        (_, failure), _ = user.decide(home.start(), schedule(activityType={"name": "unknown", "version": "1"}))
        assert failure["cause"] == cause

    def test_if_exists_still_checks_a_key_that_a_default_fills(self, user, home):
        user.grant(allow("swf:*", StringEqualsIfExists={TASK_LIST: "wanted"}))
        with user.refused("StartWorkflowExecution", home.arn):
            user.driver(home.domain).start()


class TestNetworkKeys:
    def test_the_source_address_is_the_callers(self, user, home):
        user.grant(allow("swf:*", IpAddress={"aws:SourceIp": "127.0.0.0/8"}))
        assert user.driver(home.domain).pending_decisions() == 0
        user.grant(allow("swf:*", IpAddress={"aws:SourceIp": "203.0.113.0/24"}))
        with user.refused("CountPendingDecisionTasks", home.arn):
            user.driver(home.domain).pending_decisions()

    def test_the_user_agent_is_each_clients_own(self, account, user, home):
        user.grant(allow("swf:*", StringLike={"aws:UserAgent": "* billing-worker*"}))
        named = account.connect(user.session, NO_RETRIES.merge(Config(user_agent_extra="billing-worker")))
        assert Driver(named, home.domain).pending_decisions() == 0
        with user.refused("CountPendingDecisionTasks", home.arn):
            user.driver(home.domain).pending_decisions()

    def test_a_policy_tied_to_an_address_allows_the_call_but_none_of_its_decisions(self, user, home):
        user.grant(allow("swf:*", IpAddress={"aws:SourceIp": "127.0.0.0/8"}))
        assert not_permitted(user.decide(home.start(), marker())) == ["RecordMarker"]
