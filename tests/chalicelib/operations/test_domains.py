import uuid

import pytest

from tests.support.decisions import complete, continue_as_new, start_child
from tests.support.driver import (
    ACTIVITY,
    ALL_TIME,
    IDLE_ACTIVITY_POLL,
    IDLE_DECISION_POLL,
    WORKFLOW,
    Driver,
    Execution,
    body,
    fault,
)
from tests.support.events import decision_scheduled, event


def register(client, name, **request):
    client.register_domain(name=name, workflowExecutionRetentionPeriodInDays="7", **request)


def numbered_tags(numbers):
    return [{"key": f"key{number}", "value": "v"} for number in numbers]


def tags_of(swf):
    tags = swf.client.list_tags_for_resource(resourceArn=swf.arn).get("tags", [])
    return {tag["key"]: tag.get("value") for tag in tags}


@pytest.fixture
def nowhere(client):
    return Driver(client, f"unregistered-{uuid.uuid4().hex}")


@pytest.mark.parametrize("optional", [{}, {"description": "Orders"}, {"description": ""}])
def test_a_domain_is_described_as_registered(client, nowhere, optional):
    register(client, nowhere.domain, **optional)
    assert body(client.describe_domain(name=nowhere.domain)) == {
        "domainInfo": {"name": nowhere.domain, "status": "REGISTERED", "arn": nowhere.arn, **optional},
        "configuration": {"workflowExecutionRetentionPeriodInDays": "7"},
    }


def test_a_name_stays_taken_through_deprecation(swf, client):
    def status():
        return client.describe_domain(name=swf.domain)["domainInfo"]["status"]

    with fault("DomainAlreadyExistsFault", swf.domain):
        register(client, swf.domain)
    with fault("DomainAlreadyExistsFault", swf.domain):
        client.undeprecate_domain(name=swf.domain)

    client.deprecate_domain(name=swf.domain)
    with fault("DomainDeprecatedFault", swf.domain):
        client.deprecate_domain(name=swf.domain)
    with fault("DomainAlreadyExistsFault", swf.domain):
        register(client, swf.domain)
    assert status() == "DEPRECATED"

    client.undeprecate_domain(name=swf.domain)
    assert status() == "REGISTERED"
    assert swf.start().status() == "OPEN"


def test_domains_are_listed_by_status_in_name_order(connect, endpoint):
    client = connect(endpoint, region="sa-east-1")  # no other test registers anything here
    for name in "dbeac":
        register(client, name)
    client.deprecate_domain(name="c")

    def listed(status, **request):
        pages = client.get_paginator("list_domains").paginate(registrationStatus=status, **request)
        return ["".join(info["name"] for info in page["domainInfos"]) for page in pages]

    assert listed("REGISTERED") == ["abde"]
    assert listed("REGISTERED", maximumPageSize=2) == ["ab", "de"]
    assert listed("REGISTERED", maximumPageSize=3, reverseOrder=True) == ["edb", "a"]
    assert client.list_domains(registrationStatus="DEPRECATED")["domainInfos"] == [
        {"name": "c", "status": "DEPRECATED", "arn": "arn:aws:swf:sa-east-1:123456789012:/domain/c"}
    ]


def test_regions_share_nothing(swf, connect, endpoint):
    run = swf.start()
    abroad = Driver(connect(endpoint, region="eu-west-1"), swf.domain)
    with fault("UnknownResourceFault", f"Unknown domain: {swf.domain}"):
        abroad.client.describe_domain(name=swf.domain)

    register(abroad.client, swf.domain)
    assert abroad.client.describe_domain(name=swf.domain)["domainInfo"]["arn"] == abroad.arn
    assert abroad.call("list_workflow_types", registrationStatus="REGISTERED") == {"typeInfos": []}
    assert abroad.list_open() == []
    assert abroad.poll_decision() == IDLE_DECISION_POLL
    with fault("UnknownResourceFault", run.unknown):
        abroad.call("describe_workflow_execution", execution=run.reference)


def test_domains_share_nothing(swf, client):
    other = Driver.in_new_domain(client)
    ours, theirs = swf.start(), other.start()
    theirs.decide(complete())
    assert other.poll_decision() == IDLE_DECISION_POLL
    assert (ours.status(), theirs.status()) == ("OPEN", "COMPLETED")


@pytest.mark.parametrize(
    "call",
    [
        pytest.param(lambda swf: swf.client.describe_domain(name=swf.domain), id="describe"),
        pytest.param(lambda swf: swf.client.deprecate_domain(name=swf.domain), id="deprecate"),
        pytest.param(lambda swf: swf.client.undeprecate_domain(name=swf.domain), id="undeprecate"),
        pytest.param(lambda swf: swf.call("register_workflow_type", **WORKFLOW), id="register workflow"),
        pytest.param(lambda swf: swf.call("register_activity_type", **ACTIVITY), id="register activity"),
        pytest.param(lambda swf: swf.start(), id="start"),
        pytest.param(tags_of, id="list tags"),
        pytest.param(lambda swf: swf.client.tag_resource(resourceArn=swf.arn, tags=numbered_tags([1])), id="tag"),
        pytest.param(lambda swf: swf.client.untag_resource(resourceArn=swf.arn, tagKeys=["key"]), id="untag"),
    ],
)
def test_calls_that_need_the_domain_name_it(nowhere, call):
    with fault("UnknownResourceFault", f"Unknown domain: {nowhere.domain}"):
        call(nowhere)


def test_an_unknown_domain_looks_empty_to_lists_counts_and_polls(nowhere):
    assert nowhere.list_open() == nowhere.list_closed() == []
    assert nowhere.pending_decisions() == nowhere.pending_activities() == 0
    assert nowhere.poll_decision() == IDLE_DECISION_POLL
    assert nowhere.poll_activity() == IDLE_ACTIVITY_POLL
    for state in ("open", "closed"):
        assert nowhere.call(f"count_{state}_workflow_executions", startTimeFilter=ALL_TIME)["count"] == 0
    for kind in ("workflow", "activity"):
        assert nowhere.call(f"list_{kind}_types", registrationStatus="REGISTERED") == {"typeInfos": []}


def test_describing_something_in_an_unknown_domain_blames_the_thing(nowhere):
    with fault("UnknownResourceFault", "Unknown type: WorkflowType=[name=checkout, version=1]"):
        nowhere.call("describe_workflow_type", workflowType=WORKFLOW)
    run = Execution(nowhere, "order", "no-such-run")
    with fault("UnknownResourceFault", run.unknown):
        run.describe()


def test_a_deprecated_domain_refuses_new_work_and_finishes_the_old(swf, client):
    run = swf.start()
    client.deprecate_domain(name=swf.domain)
    with fault("UnknownResourceFault"):
        swf.start("another")
    for kind in ("workflow", "activity"):
        with fault("UnknownResourceFault"):
            swf.call(f"register_{kind}_type", name="new", version="1")

    run.decide(complete())
    assert [info["execution"] for info in swf.list_closed()] == [run.reference]


def test_a_deprecated_domain_refuses_children_and_continuations(swf, client):
    run = swf.start()
    client.deprecate_domain(name=swf.domain)
    run.decide(start_child()).decide(continue_as_new())
    cause = "WORKFLOW_TYPE_DEPRECATED"
    child = {"workflowId": "child", "workflowType": WORKFLOW, "initiatedEventId": 0}
    events = run.events(since=5)
    assert events[:2] == [event("StartChildWorkflowExecutionFailed", 4, cause=cause, **child), decision_scheduled()]
    assert events[4:] == [event("ContinueAsNewWorkflowExecutionFailed", 8, cause=cause), decision_scheduled()]


def test_tags_are_added_replaced_and_removed(client, nowhere):
    register(client, nowhere.domain, tags=[{"key": "team", "value": "pay"}, {"key": "stage", "value": "dev"}])
    assert tags_of(nowhere) == {"team": "pay", "stage": "dev"}

    changes = [{"key": "stage", "value": "prod"}, {"key": "größe _.:/=+-@", "value": "大"}]
    client.tag_resource(resourceArn=nowhere.arn, tags=changes)
    client.untag_resource(resourceArn=nowhere.arn, tagKeys=["team", "never set"])
    assert tags_of(nowhere) == {"stage": "prod", "größe _.:/=+-@": "大"}


def test_a_domain_holds_fifty_tags_and_a_refused_call_applies_none(swf, client):
    client.tag_resource(resourceArn=swf.arn, tags=numbered_tags(range(49)))
    with fault("TooManyTagsFault", "Too many tags provided."):
        client.tag_resource(resourceArn=swf.arn, tags=numbered_tags([49, 50]))
    assert len(tags_of(swf)) == 49

    client.tag_resource(resourceArn=swf.arn, tags=numbered_tags([48, 49]))
    assert len(tags_of(swf)) == 50


def test_too_many_tags_stop_a_registration(client, nowhere):
    with fault("TooManyTagsFault", "Too many tags provided."):
        register(client, nowhere.domain, tags=numbered_tags(range(51)))
    with fault("UnknownResourceFault"):
        client.describe_domain(name=nowhere.domain)
