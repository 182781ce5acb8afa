import logging
from collections import Counter

import pytest

from swflet.flow.recovery import planning
from swflet.flow.runtime.rewinds import PastCalls
from swflet.flow.worker import activity_runner
from tests.swflet.flow.simulation.ledger import Violation
from tests.swflet.flow.simulation.resuming.world import simulate

QUICK_SEEDS = range(60)


@pytest.fixture(autouse=True)
def _quiet():
    logging.disable()
    yield
    logging.disable(logging.NOTSET)


def test_the_quick_seeds_find_nothing_and_need_every_kind_of_name():
    assert sum((simulate(seed).counts for seed in QUICK_SEEDS), Counter()).keys() >= {"redo", "cleanup", "keep"}


@pytest.mark.parametrize(
    ("owner", "name", "faulty", "complaint"),
    [
        (PastCalls, "replace", lambda self, note: None, "ran again unnamed|changed its key"),
        (activity_runner, "_REWOUND_RUN", "no run's", "changed its key"),
        (activity_runner, "redone_key", lambda text, *_: text, "was redone and did not"),
        (
            planning,
            "_setback",
            lambda history: (planning.Moment(len(history.decisions) - 1), True),
            "stands|never completes",
        ),
    ],
    ids=["results are not kept", "keys follow the run", "a redo keeps its key", "clean-up is taken for ordinary work"],
)
def test_a_fault_that_is_put_back_is_caught(monkeypatch, owner, name, faulty, complaint):
    monkeypatch.setattr(owner, name, faulty)
    with pytest.raises(Violation, match=complaint):
        list(map(simulate, QUICK_SEEDS))
