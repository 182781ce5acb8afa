"""The cases of single operations. Each is a script of calls, of which the one that the case names is watched."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.wide.domain import DEFAULTS, ORDER, PACK, PAYLOAD, Domain, Run, expect_runs
from benchmarks.wide.host import REGION, SCHEDULER, Host, expect
from benchmarks.wide.long_runs import LongRun, LongRuns
from benchmarks.wide.measuring import Case, Watch
from benchmarks.wide.population import AUDIT, BACKLOG, COMMON_TAG, CRON, OLD_ORDER, RARE_TAG, Population
from chalicelib.protocol import Json

_ALL_TIME = {"oldestDate": 0}
_ROWS, _EVENTS = 10, 100  # of a page
_MAX_COUNTED = 100_000
_ENDINGS = ("Completed", "Failed", "Canceled")
_STEP = ("PollForDecisionTask", "RespondDecisionTaskCompleted", "PollForActivityTask", "RecordActivityTaskHeartbeat")
_OWN_OF_TASKS = (
    *("PollForTasks", "RenewLeases", "ReleaseLease", "DescribeTaskOrigin"),
    *("ListTaskLists", "PauseTaskList", "UnpauseTaskList", "DescribeEndpoint"),
)
_OWN_OF_RUNS = tuple(
    f"{verb}Run"
    for verb in ("Start", "Signal", "SignalWithStart", "RequestCancel", "Rewind", "Pause", "Unpause", "Describe")
)


def operation_of(case: Case) -> str:
    return case.name.partition(",")[0]


def _case(host: Host, name: str, script: Callable[[], object], **traits: Any) -> Case:
    def attempt(watch: Watch) -> None:
        with host.watching(operation_of(case), watch):
            script()

    case = Case(name, attempt, **traits)
    return case


def by_executions(stored: Population) -> Iterator[Case]:
    """Yields the operations to measure against a table of many executions."""
    yield from _of_the_registry(stored)
    yield from _of_runs(stored)
    yield from _of_own_operations(stored)
    for state in ("Open", "Closed"):
        yield from _of_listings(stored, state)


def by_events(runs: LongRuns) -> Iterator[Case]:
    """Yields the operations to measure against a long history."""
    domain = runs.domain

    def case(name: str, script: Callable[[LongRun], object], **traits: Any) -> Case:
        """The run is built first, since that calls the same operations."""
        return Case(
            name,
            lambda watch: _case(runs.host, name, partial(script, runs.open())).attempt(watch),
            grows_with=runs.cold_reads_grow_with,
            **traits,
        )

    def describe(long: LongRun) -> None:
        counts = domain.call("DescribeWorkflowExecution", execution=long.run.execution)["openCounts"]
        expect(counts["openActivityTasks"], long.open_activities)

    def page(watch: Watch, *, size: int, backwards: bool = False, skipped: int = 0) -> None:
        long, paging = runs.open(), Json(maximumPageSize=size, reverseOrder=backwards)
        read = partial(domain.call, "GetWorkflowExecutionHistory", execution=long.run.execution)
        ids = range(long.events, 0, -1) if backwards else range(1, long.events + 1)
        if skipped := min(skipped, long.events // 2):
            paging["nextPageToken"] = read(**paging | {"maximumPageSize": skipped})["nextPageToken"]
        with runs.host.watching("GetWorkflowExecutionHistory", watch):
            expect([event["eventId"] for event in read(**paging)["events"]], list(ids[skipped : skipped + size]))

    def step(ending: str, long: LongRun, **paging: Any) -> None:
        _step(domain, long.run, ending, **paging)

    def tell(operation: str, long: LongRun, **members: str) -> None:
        _tell(domain, long.run, operation, **members)
        domain.decide(long.run)

    def terminate(long: LongRun) -> None:
        _expect_recent(domain, domain.close(long.run, "TERMINATED"), "WorkflowExecutionTerminated")

    yield case("DescribeWorkflowExecution", describe)
    pages: dict[str, Json] = {
        "first event": {"size": 1},
        "last event": {"size": 1, "backwards": True},
        f"first {_EVENTS}": {"size": _EVENTS},
        f"last {_EVENTS}": {"size": _EVENTS, "backwards": True},
        f"{_EVENTS} from within": {"size": _EVENTS, "skipped": 1_000},
        f"{_EVENTS} from within, backwards": {"size": _EVENTS, "skipped": 1_000, "backwards": True},
        "first 1,000": {"size": 1_000},
        "last 1,000": {"size": 1_000, "backwards": True},
    }
    for label, paging in pages.items():
        yield Case(
            f"GetWorkflowExecutionHistory, {label}", partial(page, **paging), grows_with=runs.cold_reads_grow_with
        )
    changing = partial(case, adds_data=True)
    for operation in _STEP:
        yield changing(operation, partial(step, "Completed"))
    yield changing("PollForDecisionTask, new events only", partial(step, "Completed", startAtPreviousStartedEvent=True))
    for ending in _ENDINGS:
        yield changing(f"RespondActivityTask{ending}", partial(step, ending))
    signal = partial(tell, "SignalWorkflowExecution", signalName="nudge")
    yield changing("SignalWorkflowExecution", signal)
    yield changing(f"{SCHEDULER}, after a signal", signal)
    yield changing("RequestCancelWorkflowExecution", partial(tell, "RequestCancelWorkflowExecution"))
    yield changing("TerminateWorkflowExecution", terminate, rounds=1)  # each needs a new run


def _step(domain: Domain, run: Run, ending: str, **paging: Any) -> None:
    """An activity runs, and the decider schedules the next."""
    token = domain.take_activity(run)
    expect(domain.host.call("RecordActivityTaskHeartbeat", taskToken=token), {"cancelRequested": False})
    outcome = {"result" if ending == "Completed" else "details": PAYLOAD}
    domain.host.call(f"RespondActivityTask{ending}", taskToken=token, **outcome)
    task = domain.take_decision(run, **paging)
    ids = range(task["previousStartedEventId"] if paging else 1, task["startedEventId"] + 1)
    expect([event["eventId"] for event in task["events"]], list(ids[:1_000]))
    schedule = domain.schedule(run, taskPriority="2")
    domain.host.call("RespondDecisionTaskCompleted", taskToken=task["taskToken"], decisions=[schedule])
    _expect_recent(domain, run, f"ActivityTask{ending}", "ActivityTaskScheduled")


def _tell(domain: Domain, run: Run, operation: str, **members: str) -> None:
    domain.call(operation, **run.execution, **members)
    _expect_recent(domain, run, "WorkflowExecutionSignaled" if members else "WorkflowExecutionCancelRequested")


def _expect_recent(domain: Domain, run: Run, *event_types: str) -> None:
    page = domain.call("GetWorkflowExecutionHistory", execution=run.execution, reverseOrder=True, maximumPageSize=5)
    expect(set(event_types) - {event["eventType"] for event in page["events"]}, set())


def _of_runs(stored: Population) -> Iterator[Case]:
    shop, case = stored.shop, partial(_case, stored.host)
    needle, first_cron = stored.rare_closed_run, shop.matching(id=CRON)[-1]

    def describe(run: Run) -> None:
        info = shop.call("DescribeWorkflowExecution", execution=run.execution)["executionInfo"]
        expect((info["execution"], info.get("closeStatus", "OPEN")), (run.execution, run.status))

    def history(run: Run) -> None:
        events = shop.call("GetWorkflowExecutionHistory", execution=run.execution)["events"]
        expect([event["eventId"] for event in events], [1, 2, 3, 4, 5])

    def pending(kind: str) -> None:
        expect(shop.call(f"CountPending{kind}Tasks", taskList={"name": BACKLOG})["count"], stored.backlogs[kind])

    def life(ending: str = "Completed") -> None:
        """On the lists with the backlogs, and ahead of them."""
        run = shop.start(on=BACKLOG, taskPriority="2")
        shop.decide(run, shop.schedule(run, taskPriority="2"))
        _step(shop, run, ending)
        _tell(shop, run, "SignalWorkflowExecution", signalName="nudge")
        _tell(shop, run, "RequestCancelWorkflowExecution")
        describe(shop.close(run, "TERMINATED"))

    def counting_start() -> None:
        stored.host.samples_every_call = True
        run = shop.start()
        stored.host.samples_every_call = False
        describe(shop.close(run, "TERMINATED"))

    for label, run in (("", needle), (", first of an id's many runs", first_cron)):
        yield case(f"DescribeWorkflowExecution{label}", partial(describe, run))
        yield case(f"GetWorkflowExecutionHistory{label}", partial(history, run))
    for kind in stored.backlogs:
        yield case(f"CountPending{kind}Tasks", partial(pending, kind), grows_with="the count")
    for verb in ("Start", "Signal", "RequestCancel", "Terminate"):
        yield case(f"{verb}WorkflowExecution", life, adds_data=True)
    name = "StartWorkflowExecution, one that checks the quota"
    yield case(name, counting_start, adds_data=True, grows_with="open runs")
    for operation in (*_STEP, f"{SCHEDULER}, after a start"):
        yield case(operation, life, adds_data=True)
    for ending in _ENDINGS:
        yield case(f"RespondActivityTask{ending}", partial(life, ending), adds_data=True)


def _of_listings(stored: Population, state: str) -> Iterator[Case]:
    shop, case = stored.shop, partial(_case, stored.host)
    listing, counting = f"List{state}WorkflowExecutions", f"Count{state}WorkflowExecutions"
    matching = partial(shop.matching, state.upper())
    by_start, by_close = {"startTimeFilter": _ALL_TIME}, {"closeTimeFilter": _ALL_TIME}

    def listed(domain: Domain, runs: list[Run], request: Json) -> None:
        page = domain.call(listing, maximumPageSize=_ROWS, **request)
        expect_runs(page["executionInfos"], (runs[::-1] if request.get("reverseOrder") else runs)[:_ROWS])
        expect("nextPageToken" in page, len(runs) > _ROWS)

    def counted(runs: list[Run], request: Json) -> None:
        expect(shop.call(counting, **request)["count"], min(len(runs), _MAX_COUNTED))

    rare_tag = matching(tag=RARE_TAG), by_start | {"tagFilter": {"tag": RARE_TAG}}
    cron = {"executionFilter": {"workflowId": CRON}}
    searches: dict[str, tuple[list[Run], Json]] = {
        "": (matching(), by_start),
        ", common tag": (matching(tag=COMMON_TAG), by_start | {"tagFilter": {"tag": COMMON_TAG}}),
        ", rare tag": rare_tag,
        ", rare type": (matching(name=AUDIT["name"]), by_start | {"typeFilter": {"name": AUDIT["name"]}}),
        ", rare version": (matching(**OLD_ORDER), by_start | {"typeFilter": OLD_ORDER}),
        ", id with many runs": (matching(id=CRON), by_start | cron),
    }
    if state == "Closed":
        canceled = {"closeStatusFilter": {"status": "CANCELED"}}
        searches[", id with many runs, by close"] = matching(id=CRON), by_close | cron
        searches[", rare status, by close"] = shop.matching("CANCELED"), by_close | canceled
    for label, (runs, request) in searches.items():
        yield case(listing + label, partial(listed, shop, runs, request))
    if state == "Closed":
        for label, period in (("start", by_start), ("close", by_close)):
            script = partial(listed, stored.brief, stored.brief.matching(), period | {"reverseOrder": True})
            yield case(f"{listing}, past expired runs, by {label}", script, grows_with="the last hour's expiries")
    yield case(counting, partial(counted, matching(), by_start), grows_with="the count")
    yield case(f"{counting}, rare tag", partial(counted, *rare_tag))


def _of_the_registry(stored: Population) -> Iterator[Case]:
    host, shop, case = stored.host, stored.shop, partial(_case, stored.host)

    def domains() -> None:
        infos = host.call("ListDomains", registrationStatus="REGISTERED")["domainInfos"]
        expect([info["name"] for info in infos], [stored.brief.name, shop.name])

    def types(kind: str, member: Json, status: str) -> None:
        page = shop.call(f"List{kind}Types", registrationStatus=status, maximumPageSize=_ROWS)
        infos = page["typeInfos"]
        expect({info["status"] for info in infos}, {status})
        if status == "REGISTERED":
            expect(member in [info[f"{kind.lower()}Type"] for info in infos], True)
        else:
            expect(len(infos), min(_ROWS, stored.retired_types))

    yield case("ListDomains", domains)
    for kind, reference in (("Workflow", ORDER), ("Activity", PACK)):
        yield case(f"List{kind}Types, few among many deprecated", partial(types, kind, reference, "REGISTERED"))
        yield case(f"List{kind}Types, deprecated", partial(types, kind, reference, "DEPRECATED"))
    for verb in ("Register", "Describe", "Deprecate", "Undeprecate"):
        yield case(f"{verb}Domain", partial(_life_of_a_domain, shop), adds_data=True)
    for operation in ("TagResource", "ListTagsForResource", "UntagResource"):
        yield case(operation, partial(_life_of_a_tag, shop))
    for kind in DEFAULTS:
        for verb in ("Register", "Describe", "Deprecate", "Undeprecate", "Delete"):
            yield case(f"{verb}{kind}Type", partial(_life_of_a_type, shop, kind))
    for operation in ("BindTaskList", "ListTaskListBindings", "UnbindTaskList"):
        yield case(operation, partial(_life_of_a_binding, shop))


def _of_own_operations(stored: Population) -> Iterator[Case]:
    for operation in (*_OWN_OF_TASKS, *_OWN_OF_RUNS):
        yield _case(stored.host, operation, partial(_life_of_a_rewound_run, stored.shop), adds_data=True)


def _life_of_a_rewound_run(shop: Domain) -> None:
    host, name, task_list = shop.host, shop.new_name("rewound"), {"name": "rewinds"}
    start = {"workflowId": name, "workflowType": ORDER, "taskList": task_list}
    expect("RewindRun" in host.call("DescribeEndpoint")["operations"], True)
    old = Run(name, shop.call("StartRun", **start, requestId=name)["runId"], ORDER, (), task_list["name"])
    shop.decide(old, shop.schedule(old))
    expect(shop.call("SignalWithStartRun", **start, signalName="nudge", requestId=f"{name}-1")["started"], False)
    shop.call("SignalRun", workflowId=name, signalName="nudge", requestId=f"{name}-2")
    rewound = shop.call("RewindRun", execution=old.execution, decisionTaskCompletedEventId=4, requestId=f"{name}-3")
    new, old.status = Run(name, rewound["runId"], ORDER, (), old.task_list), "TERMINATED"
    shop.runs += [old, new]
    for verb in ("Pause", "Unpause"):
        expect(shop.call(f"{verb}Run", workflowId=name)["changed"], True)
        expect(shop.call(f"{verb}TaskList", taskList=task_list)["changed"], True)
    expect([each["backlog"] for each in shop.call("ListTaskLists", taskList=task_list)["taskLists"]], [1, 1])
    polled = [{"taskList": task_list, "taskKind": "activity"}]
    token = shop.call("PollForTasks", taskLists=polled, leaseSeconds=60)["activityTasks"][0]["taskToken"]
    expect(host.call("DescribeTaskOrigin", taskToken=token)["firstRunId"], old.run_id)
    expect(shop.call("RenewLeases", taskTokens=[token])["statuses"], ["RUNNING"])
    host.call("ReleaseLease", taskToken=token)
    shop.call("RequestCancelRun", workflowId=name, reason="measured")
    expect(shop.call("DescribeRun", execution=new.execution)["rewoundFrom"], old.run_id)
    shop.close(new, "TERMINATED")


def _life_of_a_domain(shop: Domain) -> None:
    call = partial(shop.host.call, name=shop.new_name("domain"))
    call("RegisterDomain", workflowExecutionRetentionPeriodInDays="1")
    for verb, status in (("Deprecate", "DEPRECATED"), ("Undeprecate", "REGISTERED")):
        call(f"{verb}Domain")
        expect(call("DescribeDomain")["domainInfo"]["status"], status)


def _life_of_a_tag(shop: Domain) -> None:
    call = partial(shop.host.call, resourceArn=f"arn:aws:swf:{REGION}:123456789012:/domain/{shop.name}")
    tags = [{"key": "team", "value": "sales"}]
    call("TagResource", tags=tags)
    expect(call("ListTagsForResource")["tags"], tags)
    call("UntagResource", tagKeys=["team"])
    expect(call("ListTagsForResource")["tags"], [])


def _life_of_a_type(shop: Domain, kind: str) -> None:
    reference = {"name": shop.new_name("type"), "version": "1"}
    named = {f"{kind.lower()}Type": reference}
    shop.register_type(kind, reference)
    for verb, status in (("Deprecate", "DEPRECATED"), ("Undeprecate", "REGISTERED"), ("Deprecate", "DEPRECATED")):
        shop.call(f"{verb}{kind}Type", **named)
        described = shop.call(f"Describe{kind}Type", **named)
        expect((described["typeInfo"]["status"], described["configuration"]), (status, DEFAULTS[kind]))
    shop.call(f"Delete{kind}Type", **named)
    expect(shop.call(f"List{kind}Types", name=reference["name"], registrationStatus="DEPRECATED")["typeInfos"], [])


def _life_of_a_binding(shop: Domain) -> None:
    task_list = {"name": BACKLOG}
    shop.call("BindTaskList", taskList=task_list, functionName="worker", lambdaRole="arn:aws:iam::123456789012:role/r")
    expect([binding["taskList"] for binding in shop.call("ListTaskListBindings")["bindings"]], [task_list] * 2)
    shop.call("UnbindTaskList", taskList=task_list)
    expect(shop.call("ListTaskListBindings")["bindings"], [])
