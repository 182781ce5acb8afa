"""A history of 25,000 events."""

from tests.support.decisions import marker
from tests.support.driver import event_ids

MOST = 25_000


def grow(swf, signals):
    """A run whose next decision task starts with event 24,999. Each signal is a log item of its own."""
    run = swf.start()
    markers = MOST - 7 - signals
    run.decide(*[marker()] * (markers % 5_000))
    for _ in range(markers // 5_000):
        run.signal()
        run.decide(*[marker()] * (5_000 - 4))
    request = {"domain": swf.domain, "workflowId": run.workflow_id, "signalName": "poke"}
    swf.client.each("SignalWorkflowExecution", (request | {"input": str(number)} for number in range(signals)))
    return run


def ids_in(pages):
    return [event_id for page in pages for event_id in event_ids(page["events"])]


def check_every_reading(swf, run):
    task = swf.pages("poll_for_decision_task", taskList={"name": "deciders"})
    assert ids_in(task) == list(range(1, MOST))
    assert {(page["taskToken"], page["startedEventId"]) for page in task} == {(task[0]["taskToken"], MOST - 1)}

    swf.respond(task[0], marker())
    forwards = swf.pages("get_workflow_execution_history", execution=run.reference)
    backwards = swf.pages("get_workflow_execution_history", execution=run.reference, reverseOrder=True)
    assert ids_in(forwards) == ids_in(backwards)[::-1] == list(range(1, MOST + 2))
    assert backwards[0]["events"][0]["workflowExecutionTerminatedEventAttributes"]["cause"] == "EVENT_LIMIT_EXCEEDED"
    assert [event for page in forwards for event in page["events"]][:-2] == [
        event for page in task for event in page["events"]
    ]


def test_a_history_made_one_event_at_a_time(serve):
    swf = serve(megabytes=350, cpu_seconds=40)
    check_every_reading(swf, grow(swf, signals=MOST - 7))


def test_a_decider_reads_it_backwards(serve):
    swf = serve(megabytes=300, cpu_seconds=6)
    grow(swf, signals=10)
    task = swf.pages("poll_for_decision_task", taskList={"name": "deciders"}, reverseOrder=True, maximumPageSize=100)
    assert ids_in(task) == list(range(MOST - 1, 0, -1))


def test_a_cold_function_reads_only_what_it_needs(cold):
    cold.client.cold = False
    run = grow(cold, signals=3_000)
    cold.client.cold = True
    assert run.open_counts() == {"openDecisionTasks": 1}
    assert cold.client.table_requests <= 5
    check_every_reading(cold, run)
    assert cold.client.table_requests <= 5
