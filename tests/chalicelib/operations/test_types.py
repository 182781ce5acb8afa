from dataclasses import dataclass

import pytest

from tests.support.decisions import complete, schedule
from tests.support.driver import (
    ACTIVITY,
    ACTIVITY_DEFAULTS,
    ROLE,
    WORKFLOW,
    WORKFLOW_DEFAULTS,
    Driver,
    fault,
    without,
)
from tests.support.events import activity_scheduled, decision_scheduled, event, started


@dataclass
class Registry:
    """The operations that both kinds of type have."""

    swf: Driver
    kind: str

    @property
    def member(self):
        return f"{self.kind}Type"

    @property
    def descriptor(self):
        return f"{self.kind.title()}Type=[name=ship, version=2]"

    def register(self, name="ship", version="2", **request):
        self.swf.call(f"register_{self.kind}_type", name=name, version=version, **request)

    def do(self, verb, name="ship", version="2"):
        return self.swf.call(f"{verb}_{self.kind}_type", **{self.member: {"name": name, "version": version}})

    def pages(self, status="REGISTERED", **request):
        pages = self.swf.pages(f"list_{self.kind}_types", registrationStatus=status, **request)
        return [["{name}/{version}".format(**info[self.member]) for info in page["typeInfos"]] for page in pages]


@pytest.fixture(params=["workflow", "activity"])
def types(request, client):
    return Registry(Driver.in_new_domain(client, types=False), request.param)


def test_a_bare_type_shows_no_defaults(types):
    types.register()
    detail = types.do("describe")
    assert detail["configuration"] == {}
    assert detail["typeInfo"].pop("creationDate")
    assert detail["typeInfo"] == {types.member: {"name": "ship", "version": "2"}, "status": "REGISTERED"}


def test_a_type_shows_every_default_it_was_given(types):
    usual = {"workflow": WORKFLOW_DEFAULTS | {"defaultLambdaRole": ROLE}, "activity": ACTIVITY_DEFAULTS}
    defaults = usual[types.kind] | {"defaultTaskPriority": "-3"}
    types.register(description="Ships it", **defaults)
    detail = types.do("describe")
    assert detail["configuration"] == defaults
    assert detail["typeInfo"]["description"] == "Ships it"
    listing = types.swf.call(f"list_{types.kind}_types", registrationStatus="REGISTERED")
    assert listing == {"typeInfos": [detail["typeInfo"]]}


@pytest.mark.parametrize("verb", ["describe", "deprecate", "undeprecate", "delete"])
def test_an_unknown_version_is_an_unknown_type(types, verb):
    types.register(version="1")
    with fault("UnknownResourceFault", f"Unknown type: {types.descriptor}"):
        types.do(verb)


def test_a_registered_type_cannot_be_registered_undeprecated_or_deleted(types):
    types.register()
    before = types.do("describe")
    with fault("TypeAlreadyExistsFault", types.descriptor):
        types.register(description="changed")
    with fault("TypeAlreadyExistsFault", types.descriptor):
        types.do("undeprecate")
    with fault("TypeNotDeprecatedFault", "The type is currently registered and cannot be deleted in its current state"):
        types.do("delete")
    assert types.do("describe") == before


def test_deprecation_keeps_the_type_and_can_be_undone(types):
    types.register(defaultTaskList={"name": "kept"})
    before = types.do("describe")
    types.do("deprecate")
    with fault("TypeDeprecatedFault", types.descriptor):
        types.do("deprecate")
    with fault("TypeAlreadyExistsFault", types.descriptor):
        types.register()

    detail = types.do("describe")
    assert detail["configuration"] == before["configuration"]
    assert detail["typeInfo"].pop("deprecationDate") >= detail["typeInfo"]["creationDate"]
    assert detail["typeInfo"] == before["typeInfo"] | {"status": "DEPRECATED"}

    types.do("undeprecate")
    assert types.do("describe") == before


def test_a_deleted_type_can_be_registered_afresh(types):
    types.register(defaultTaskList={"name": "old"})
    types.do("deprecate")
    types.do("delete")
    with fault("UnknownResourceFault", f"Unknown type: {types.descriptor}"):
        types.do("describe")
    assert types.pages() == types.pages("DEPRECATED") == [[]]

    types.register(defaultTaskPriority="1")
    assert types.do("describe")["configuration"] == {"defaultTaskPriority": "1"}


def test_types_are_listed_by_name_and_then_version(types):
    for name, version in [("b", "1"), ("a", "2"), ("a b", "1"), ("a", "10"), ("c", "1")]:
        types.register(name, version)
    types.do("deprecate", "c", "1")
    assert types.pages() == [["a/10", "a/2", "a b/1", "b/1"]]
    assert types.pages("DEPRECATED") == [["c/1"]]
    assert types.pages(name="a") == [["a/10", "a/2"]]
    assert types.pages(maximumPageSize=2) == [["a/10", "a/2"], ["a b/1", "b/1"]]
    assert types.pages(maximumPageSize=3, reverseOrder=True) == [["b/1", "a b/1", "a/2"], ["a/10"]]


def test_the_two_kinds_do_not_share_names(swf):
    swf.call("register_activity_type", **WORKFLOW)
    swf.call("deprecate_activity_type", activityType=WORKFLOW)
    assert swf.call("describe_workflow_type", workflowType=WORKFLOW)["typeInfo"]["status"] == "REGISTERED"


def test_a_start_sees_each_change_to_its_type(swf):
    descriptor = "WorkflowType=[name=checkout, version=1]"
    swf.start("first")
    swf.call("deprecate_workflow_type", workflowType=WORKFLOW)
    with fault("TypeDeprecatedFault", descriptor):
        swf.start()
    swf.call("delete_workflow_type", workflowType=WORKFLOW)
    with fault("UnknownResourceFault", f"Unknown type: {descriptor}"):
        swf.start()
    swf.call("register_workflow_type", **WORKFLOW, **WORKFLOW_DEFAULTS | {"defaultChildPolicy": "ABANDON"})
    assert swf.start().events() == [started(childPolicy="ABANDON"), decision_scheduled()]


def test_work_under_way_outlives_its_types(swf):
    run = swf.start().decide(schedule())
    for verb in ("deprecate", "delete"):
        swf.call(f"{verb}_workflow_type", workflowType=WORKFLOW)
        swf.call(f"{verb}_activity_type", activityType=ACTIVITY)
    swf.complete(swf.take_activity())
    assert run.decide(complete()).status() == "COMPLETED"


def test_a_start_names_the_first_setting_that_has_no_value(swf):
    swf.call("register_workflow_type", name="bare", version="1")
    request = {"workflowType": {"name": "bare", "version": "1"}}
    for member, value in [
        ("executionStartToCloseTimeout", "864000"),
        ("taskList", {"name": "deciders"}),
        ("taskStartToCloseTimeout", "600"),
        ("childPolicy", "TERMINATE"),
    ]:
        with fault("DefaultUndefinedFault", member):
            swf.start(**request)
        request[member] = value
    assert swf.start(**request).events() == [started(**request), decision_scheduled()]


def test_default_priorities_and_role_reach_the_events(swf):
    urgent = {"name": "urgent", "version": "1"}
    swf.call("register_workflow_type", **urgent, **WORKFLOW_DEFAULTS, defaultTaskPriority="5", defaultLambdaRole=ROLE)
    swf.call("register_activity_type", **urgent, **ACTIVITY_DEFAULTS, defaultTaskPriority="6")
    events = swf.start(workflowType=urgent).decide(schedule(activityType=urgent)).events()
    assert events[:2] == [
        started(workflowType=urgent, taskPriority="5", lambdaRole=ROLE),
        decision_scheduled(taskPriority="5"),
    ]
    assert events[4:] == [activity_scheduled(4, activityType=urgent, taskPriority="6")]


@pytest.mark.parametrize(
    ("default", "member", "cause"),
    [
        ("defaultTaskList", "taskList", "DEFAULT_TASK_LIST_UNDEFINED"),
        ("defaultTaskScheduleToStartTimeout", "scheduleToStartTimeout", "DEFAULT_SCHEDULE_TO_START_TIMEOUT_UNDEFINED"),
        ("defaultTaskScheduleToCloseTimeout", "scheduleToCloseTimeout", "DEFAULT_SCHEDULE_TO_CLOSE_TIMEOUT_UNDEFINED"),
        ("defaultTaskStartToCloseTimeout", "startToCloseTimeout", "DEFAULT_START_TO_CLOSE_TIMEOUT_UNDEFINED"),
        ("defaultTaskHeartbeatTimeout", "heartbeatTimeout", "DEFAULT_HEARTBEAT_TIMEOUT_UNDEFINED"),
    ],
)
def test_an_activity_needs_each_setting_from_its_type_or_its_decision(swf, default, member, cause):
    partial = {"name": "partial", "version": "1"}
    swf.call("register_activity_type", **partial, **without(ACTIVITY_DEFAULTS, default))
    supplied = {member: ACTIVITY_DEFAULTS[default]}
    run = swf.start().decide(schedule(activityType=partial), schedule(activityType=partial, **supplied))
    assert run.events(since=5) == [
        event("ScheduleActivityTaskFailed", 4, activityId="a", activityType=partial, cause=cause),
        activity_scheduled(4, activityType=partial),
        decision_scheduled(),
    ]
