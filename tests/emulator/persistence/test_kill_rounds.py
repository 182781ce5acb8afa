import pytest

from tests.emulator.persistence.kill_rounds import run_rounds
from tests.emulator.persistence.ledger import Ledger, Violation
from tests.emulator.persistence.servers import swflet_after

ANSWERS_BEFORE_COMMITTING = """
import asyncio
from emulator.persistence.journal import DiskJournal
DiskJournal.committed = lambda journal: asyncio.sleep(0)
DiskJournal._commit_after = lambda journal, turns: None
"""
RUN = {"workflowId": "order", "runId": "1"}


def started(identity, scheduled):
    return {
        "eventType": "ActivityTaskStarted",
        "xEventAttributes": {"identity": identity, "scheduledEventId": scheduled},
    }


def test_kills_under_load_lose_nothing(tmp_path):
    figures = run_rounds(tmp_path, rounds=2, seed=1)

    assert figures["runs completed"] > 2
    assert figures["S3 objects"] >= 2


def test_a_server_that_answers_before_it_commits_is_caught(tmp_path):
    with pytest.raises(Violation, match="acknowledged, and lost"):
        run_rounds(tmp_path, rounds=1, seed=1, command=swflet_after(ANSWERS_BEFORE_COMMITTING))


@pytest.mark.parametrize(
    ("events", "complaint"),
    [
        ([started("a", 5), started("a", 6)], "recorded twice"),
        ([started("a", 5), started("b", 5)], "started twice"),
        ([started("b", 5)], "were changed"),
    ],
)
def test_a_wrong_history_is_caught(events, complaint):
    ledger = Ledger()
    ledger.check_history("run", [started("a", 5)])

    with pytest.raises(Violation, match=complaint):
        ledger.check_history("run", events)


def test_a_task_handed_out_twice_is_caught():
    ledger, task = Ledger(), {"workflowExecution": RUN, "startedEventId": 3}
    ledger.handed_out(task)

    with pytest.raises(Violation, match="handed out twice"):
        ledger.handed_out(task)
