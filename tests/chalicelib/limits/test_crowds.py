"""Many clients at once."""

import select
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tests.chalicelib.limits.harness import Connection
from tests.support.decisions import marker, schedule
from tests.support.driver import fault


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda swf, count: [stack.enter_context(closing(Connection(swf.client.endpoint))) for _ in range(count)]


def test_1000_parked_pollers_get_one_task_each_and_one_more_is_refused(serve, connect, limit_open_files):
    limit_open_files(256)  # as macOS sets it; the server must raise its own
    swf = serve("--poll-seconds", "60", megabytes=300, cpu_seconds=8)
    limit_open_files(4_096)
    run, pollers, answers = swf.start(), connect(swf, 1_001), select.poll()
    for poller in pollers:
        poller.send("PollForActivityTask", {"domain": swf.domain, "taskList": {"name": "workers"}})
        answers.register(poller.socket, select.POLLIN)

    ((answered, _),) = answers.poll(50_000)
    (refused,) = (poller for poller in pollers if poller.socket.fileno() == answered)
    with fault("LimitExceededFault"):
        refused.receive()

    run.decide(*(schedule(str(number)) for number in range(1_000)))
    taken = [int(poller.receive()["activityId"]) for poller in pollers if poller is not refused]
    assert sorted(taken) == list(range(1_000))
    assert (run.kinds().count("ActivityTaskStarted"), swf.pending_activities()) == (1_000, 0)


def test_200_clients_signal_one_execution_and_none_sees_a_lost_race(serve, connect):
    swf = serve(megabytes=300, cpu_seconds=8)
    run, clients = swf.start(), connect(swf, 200)

    def send_signals(number):
        for turn in range(10):
            request = {"domain": swf.domain, **run.reference, "signalName": str(number), "input": str(turn)}
            clients[number].signal_workflow_execution(**request)

    with ThreadPoolExecutor(len(clients)) as pool:
        sending = pool.map(send_signals, range(len(clients)))
        for _ in range(10):  # a decider writes to the same log meanwhile
            run.signal("decide")
            run.decide(marker())
        list(sending)

    signals = [attributes for kind, attributes in run.events() if kind == "WorkflowExecutionSignaled"]
    for number in range(len(clients)):
        assert [it["input"] for it in signals if it["signalName"] == str(number)] == list("0123456789")
