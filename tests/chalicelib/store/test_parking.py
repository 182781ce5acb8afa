"""The bound on parked polls, between function instances."""

from contextlib import ExitStack, closing

import pytest

from chalicelib.aws.parking import Parking
from chalicelib.protocol.faults import ThrottlingException
from chalicelib.store.table import Table


class Instance:
    """A function that shares the only slot."""

    def __init__(self, rig, polls):
        self.rig, self.function, self._polls = rig, rig.function(), polls
        self._parking = Parking(Table(self.function.tap, rig.table_name), rig, rig.random.randbytes, slots=1)

    def poll(self, seconds):
        """A poll that has gone on for that long."""
        attempts, end = (
            self._polls.enter_context(closing(self._parking.poll_attempts("list", 1_000))),
            self.rig.time + seconds * 1e6,
        )
        for _ in attempts:
            if self.rig.time >= end:
                break
        return attempts


@pytest.fixture
def instance(rig):
    with ExitStack() as polls:
        yield lambda: Instance(rig, polls)


def test_an_idle_poll_ends_before_the_http_api_gives_up_and_frees_its_slot(rig, instance):
    began, attempts = rig.time, len(list(instance().poll(0)))
    assert 24.5 < (rig.time - began) / 1e6 <= 25
    assert 120 <= attempts <= 130
    assert next(instance().poll(1), "ended") is None


def test_a_poll_that_is_soon_answered_takes_no_slot(instance):
    busy = instance()
    busy.poll(0.2).close()
    assert busy.function.tap.requests == []


def test_a_function_that_found_no_slot_looks_only_once_until_that_is_long_ago(rig, instance):
    instance().poll(1)
    crowded = instance()

    def seconds_until_throttled():
        began = rig.time
        with pytest.raises(ThrottlingException):
            crowded.poll(1)
        return (rig.time - began) / 1e6

    assert 0.2 < seconds_until_throttled() <= 0.25
    assert seconds_until_throttled() == 0
    rig.sleep(30)
    instance().poll(1)
    assert seconds_until_throttled() > 0.2


def test_of_two_polls_that_both_saw_a_free_slot_one_parks(instance):
    slow = instance()
    slow.function.before_next("PutItem", lambda: instance().poll(1))
    with pytest.raises(ThrottlingException):
        slow.poll(1)


def test_a_lease_runs_out_and_its_late_release_frees_nobody_elses(rig, instance):
    vanished = instance().poll(1)
    rig.sleep(30)
    instance().poll(1)
    vanished.close()
    with pytest.raises(ThrottlingException):
        instance().poll(1)
