from concurrent.futures import ThreadPoolExecutor

import pytest

from chalicelib.aws.parking import POLL_SECONDS
from tests.support.decisions import schedule
from tests.support.driver import Driver, eventually, fault

BOUND = 2


@pytest.fixture
def poller(stack, swf):
    stack.hurry.poll_seconds = POLL_SECONDS
    with stack.api_deployed_with(ParkedPolls=str(BOUND)):
        yield Driver(stack.connect(), swf.domain)


def slots_taken(stack):
    return sum(len(stack.partition(f"parking#{slot}")) for slot in range(BOUND))


def test_past_the_bound_a_poll_looks_once_and_responses_still_work(stack, swf, poller):
    run = swf.start()
    with ThreadPoolExecutor(BOUND) as threads:
        parked = [threads.submit(poller.poll_activity) for _ in range(BOUND)]
        eventually(lambda: slots_taken(stack) == BOUND, "every slot to be taken")
        with fault("ThrottlingException"):
            poller.poll_decision("empty")
        poller.respond(poller.poll_decision(), *(schedule(str(number)) for number in range(BOUND)))
        assert sorted(int(poll.result()["activityId"]) for poll in parked) == list(range(BOUND))
    assert slots_taken(stack) == 0
    assert run.open_counts() == {"openActivityTasks": BOUND}
