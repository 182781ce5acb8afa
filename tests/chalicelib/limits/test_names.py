"""Names of 256 characters, wherever a name goes."""

import random

from tests.support import decisions as to
from tests.support.driver import ACTIVITY_DEFAULTS, ALL_TIME, WORKFLOW_DEFAULTS, Driver

SCRIPTS = {
    "Latin": range(0x61, 0x7B),
    "Arabic": range(0x627, 0x63B),
    "Devanagari": range(0x900, 0x970),
    "Han": range(0x4E00, 0x9FFF),
    "emoji": range(0x1F600, 0x1F650),
    "the last code points": range(0x10FFFE, 0x110000),
}


def check_names(client, model, script):
    rng = random.Random(script)

    def name(length=256):
        return "".join(map(chr, rng.choices(SCRIPTS[script], k=length)))

    def one_by_one(operation, **request):
        pages = swf.pages(operation, **request, maximumPageSize=1)
        assert max(len(page["nextPageToken"]) for page in pages[:-1]) <= model.shape_for("PageToken").metadata["max"]
        return pages

    swf, deciders, workers = Driver(client, name()), name(), name()
    client.register_domain(name=swf.domain, description=name(1_024), workflowExecutionRetentionPeriodInDays="1")
    assert client.describe_domain(name=swf.domain)["domainInfo"]["name"] == swf.domain
    workflow, activity = ({"name": name(), "version": name(64)} for _ in range(2))
    for kind, reference, defaults, task_list in [
        ("workflow", workflow, WORKFLOW_DEFAULTS, deciders),
        ("activity", activity, ACTIVITY_DEFAULTS, workers),
    ]:
        twins = [reference, reference | {"version": name(64)}]
        for twin in twins:
            swf.call(f"register_{kind}_type", **twin, **defaults | {"defaultTaskList": {"name": task_list}})
        pages = one_by_one(f"list_{kind}_types", registrationStatus="REGISTERED", name=reference["name"])
        assert sorted(page["typeInfos"][0][f"{kind}Type"]["version"] for page in pages) == sorted(
            twin["version"] for twin in twins
        )

    tags, child, label = [name() for _ in range(5)], name(), name()
    run = swf.start(name(), deciders, workflowType=workflow, tagList=tags)
    run.signal(label)
    decision_task = one_by_one("poll_for_decision_task", taskList={"name": deciders}, identity=label)[0]
    swf.respond(
        decision_task,
        to.schedule(label, activityType=activity),
        to.start_timer(1_000, label),
        to.cancel_timer(label),
        to.marker(label),
        to.start_child(child, workflowType=workflow, tagList=tags),
        to.signal_external(child, label),
        to.cancel_external(child),
    )
    activity_task = swf.take_activity(workers, identity=label)
    assert (activity_task["activityId"], activity_task["activityType"]) == (label, activity)
    assert max(len(task["taskToken"]) for task in (decision_task, activity_task)) <= 1_024
    swf.complete(activity_task)
    assert swf.find(child).info()["parent"] == run.reference

    for filters in ({}, {"typeFilter": workflow}, {"tagFilter": {"tag": tags[-1]}}):
        pages = one_by_one("list_open_workflow_executions", startTimeFilter=ALL_TIME, **filters)
        assert {page["executionInfos"][0]["execution"]["workflowId"] for page in pages} == {run.workflow_id, child}
    run.terminate()
    (closed,) = swf.list_closed(executionFilter={"workflowId": run.workflow_id})
    assert (closed["execution"], closed["tagList"]) == (run.reference, tags)
    assert len(one_by_one("get_workflow_execution_history", execution=run.reference)) == len(run.kinds())
    assert not [kind for kind in run.kinds() if kind.endswith("Failed")]
    return swf.domain


def test_the_longest_names_work_in_every_script(swf, model):
    domains = {check_names(swf.client, model, script) for script in SCRIPTS}
    page, listed = {"nextPageToken": ""}, []
    for _ in range(len(domains) + 2):
        page = swf.client.list_domains(
            registrationStatus="REGISTERED", maximumPageSize=1, nextPageToken=page["nextPageToken"]
        )
        listed += [info["name"] for info in page["domainInfos"]]
        if "nextPageToken" not in page:
            break
    assert sorted(name for name in listed if len(name) == 256) == sorted(domains)
