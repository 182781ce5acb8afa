"""A history of 25,000 events."""

import time
from dataclasses import replace

from tests.support.decisions import complete, marker
from tests.support.driver import event_ids, fault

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


def rewind(swf, run, **plan):
    reply = swf.client.call("RewindRun", {"domain": swf.domain, "execution": run.reference, **plan})
    return replace(run, run_id=reply["runId"])


def test_a_cold_function_rewinds_it_in_one_call(cold):
    cold.client.cold = False
    run = grow(cold, signals=10_000)
    cold.respond(run.take(maximumPageSize=1), marker())
    cold.client.cold = True
    old = run.history()
    keep = max(event["eventId"] for event in old[:-2] if event["eventType"] == "DecisionTaskCompleted")
    with fault("RewindRefusedFault"):  # with every signal it would have no room to decide
        rewind(cold, run, decisionTaskCompletedEventId=keep)

    began = time.process_time()
    new = rewind(cold, run, decisionTaskCompletedEventId=keep, drop=list(range(MOST - 10, MOST - 1)))
    print(f"rewind: {time.process_time() - began:.1f} CPU s, {cold.client.table_requests} requests")
    assert cold.client.table_requests < 100
    events = new.history()
    assert (events[: MOST - 10_003], len(events) > MOST - 20) == (old[: MOST - 10_003], True)
    cold.respond(new.take(maximumPageSize=1), complete())
    assert new.status() == "COMPLETED"


def test_a_history_of_more_than_32_megabytes_is_not_rewound(cold):
    cold.client.cold = False
    run = cold.start()
    for _ in range(1_030):
        run.signal(input="x" * 32_768)
    with fault("RewindRefusedFault") as caught:
        rewind(cold, run)
    assert ("32 MB" in str(caught.value), run.status()) == (True, "OPEN")
