from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from botocore.exceptions import ClientError

from tests.support.decisions import complete, marker, schedule, start_child
from tests.support.driver import Driver, Execution

RACERS = 16


@pytest.fixture(scope="module")
def clients(connect, endpoint):
    return [connect(endpoint) for _ in range(RACERS)]


@pytest.fixture
def race(swf, clients):
    """Runs `action(driver, number)` on all clients at once. A refusal comes back as its code."""
    barrier = Barrier(RACERS)

    def run_one(action, number):
        barrier.wait()
        try:
            return action(Driver(clients[number], swf.domain), number)
        except ClientError as error:
            return error.response["Error"]["Code"]

    with ThreadPoolExecutor(RACERS) as threads:
        yield lambda action: list(threads.map(run_one, [action] * RACERS, range(RACERS)))


def drain(poll):
    tasks = []
    while "taskToken" in (task := poll()):
        tasks.append(task)
    return tasks


def test_one_start_of_an_id_wins_each_time_it_is_free(swf, race):
    for _ in range(5):
        outcomes = race(lambda racer, number: racer.start(input=str(number)))
        assert outcomes.count("WorkflowExecutionAlreadyStartedFault") == RACERS - 1
        (winner,) = (outcome for outcome in outcomes if isinstance(outcome, Execution))
        assert [info["execution"] for info in swf.list_open()] == [winner.reference]
        assert winner.events()[0][1]["input"] == str(outcomes.index(winner))
        winner.terminate()


def test_one_parent_gets_a_contested_child(swf, race):
    parents = [swf.start(str(number)) for number in range(RACERS)]
    tasks = [parent.take() for parent in parents]
    race(lambda racer, number: racer.respond(tasks[number], start_child()))
    assert Counter(parent.kinds()[5] for parent in parents) == {
        "ChildWorkflowExecutionStarted": 1,
        "StartChildWorkflowExecutionFailed": RACERS - 1,
    }


def test_each_activity_goes_to_one_worker(swf, race):
    names = [f"{number:03}" for number in range(100)]
    run = swf.start().decide(*map(schedule, names))
    tasks = [task for taken in race(lambda racer, _: drain(racer.poll_activity)) for task in taken]
    assert sorted(task["activityId"] for task in tasks) == names
    assert run.kinds(since=105) == ["ActivityTaskStarted"] * 100


def test_each_decision_task_goes_to_one_decider(swf, race):
    runs = [swf.start(str(number)) for number in range(40)]
    tasks = [task for taken in race(lambda racer, _: drain(racer.poll_decision)) for task in taken]
    assert sorted(task["workflowExecution"]["runId"] for task in tasks) == sorted(run.run_id for run in runs)


def test_one_answer_to_an_activity_counts(swf, race):
    run = swf.start().decide(schedule())
    task = swf.take_activity()
    outcomes = race(lambda racer, number: racer.complete(task, result=str(number)))
    assert Counter(outcomes) == {None: 1, "UnknownResourceFault": RACERS - 1}
    assert [attributes.get("result") for _, attributes in run.events(since=7)] == [str(outcomes.index(None)), None]


def test_one_answer_to_a_decision_task_counts(swf, race):
    run = swf.start()
    task = run.take()
    outcomes = race(lambda racer, number: racer.respond(task, marker(str(number))))
    assert Counter(outcomes) == {None: 1, "UnknownResourceFault": RACERS - 1}
    assert [attributes["markerName"] for _, attributes in run.events(since=5)] == [str(outcomes.index(None))]


def test_signals_are_never_lost_and_deciders_never_overlap(swf, race):
    run = swf.start()

    def signal_and_decide(racer, number):
        for turn in range(3):
            racer.call("signal_workflow_execution", workflowId="order", signalName=f"{number}/{turn}")
            if "taskToken" in (task := racer.poll_decision(maximumPageSize=1)):
                racer.respond(task)

    assert race(signal_and_decide) == [None] * RACERS
    events = run.events()
    signals = [attributes["signalName"] for kind, attributes in events if kind == "WorkflowExecutionSignaled"]
    assert sorted(signals) == sorted(f"{number}/{turn}" for number in range(RACERS) for turn in range(3))
    turns = [kind for kind, _ in events if kind in ("DecisionTaskStarted", "DecisionTaskCompleted")]
    assert turns == ["DecisionTaskStarted", "DecisionTaskCompleted"] * max(1, len(turns) // 2)


def test_a_signal_racing_a_close_is_either_refused_or_stops_it(swf, race):
    runs = [swf.start(str(number)) for number in range(RACERS // 2)]
    tasks = [run.take() for run in runs]

    def close_or_signal(racer, number):
        pair, signals = divmod(number, 2)
        return runs[pair].signal() if signals else racer.respond(tasks[pair], complete())

    signal_outcomes = race(close_or_signal)[1::2]
    for run, outcome in zip(runs, signal_outcomes, strict=True):
        assert (outcome, run.status()) in [(None, "OPEN"), ("UnknownResourceFault", "COMPLETED")]


def test_one_registration_of_a_type_wins(race):
    outcomes = race(lambda racer, _: bool(racer.call("register_activity_type", name="new", version="1")))
    assert Counter(outcomes) == {False: 1, "TypeAlreadyExistsFault": RACERS - 1}


def test_concurrent_tags_are_all_kept(swf, race):
    race(
        lambda racer, number: racer.client.tag_resource(resourceArn=swf.arn, tags=[{"key": str(number), "value": "v"}])
    )
    tags = swf.client.list_tags_for_resource(resourceArn=swf.arn)["tags"]
    assert sorted(int(tag["key"]) for tag in tags) == list(range(RACERS))
