"""ListTaskLists."""

from tests.support.decisions import complete, schedule
from tests.support.driver import DAY, HOUR


def lists(swf, **members):
    return {
        (each["taskList"]["name"], each["taskKind"]): each for each in swf.own("ListTaskLists", **members)["taskLists"]
    }


def test_a_list_shows_its_backlog_its_oldest_task_and_its_pollers(swf, advance):
    swf.start("first").decide(schedule(taskPriority="-5"))
    advance(500)
    swf.start("second").decide(schedule("a", taskPriority="5"), schedule("b"))
    swf.take_activity(identity="host-1")
    shown = lists(swf)
    workers = shown["workers", "activity"]
    assert list(shown) == [("deciders", "decision"), ("workers", "activity")]
    assert (workers["backlog"], workers["truncated"], 500 <= workers["oldestTaskAge"] < 530) == (2, False, True)
    (poller,) = workers["pollers"]
    assert (poller["identity"], poller["lastPollTimestamp"] - workers["oldestTaskTimestamp"] >= 500) == ("host-1", True)
    assert "oldestTaskAge" not in shown["deciders", "decision"]


def test_pollers_come_latest_first_for_an_hour(swf, advance):
    for identity in ("gone", "earlier", "later"):
        advance(HOUR * 0.6)
        swf.poll_activity(identity=identity)
    assert [poller["identity"] for poller in lists(swf)["workers", "activity"]["pollers"]] == ["later", "earlier"]


def test_a_list_stays_while_it_has_tasks_or_is_paused_and_returns_when_it_is_used(swf, advance):
    swf.start("done", "idle").decide(complete())
    swf.start("waiting", "unserved")
    swf.own("PauseTaskList", taskList={"name": "held"}, taskKind="activity", reason="why")
    swf.poll_decision("idle.swflet-sticky.0123456789abcdef")
    advance(2 * DAY)
    shown = lists(swf)
    assert (list(shown), shown["held", "activity"]["pause"]["reason"]) == (
        [("held", "activity"), ("unserved", "decision")],
        "why",
    )
    swf.poll_decision("idle")
    assert list(lists(swf, taskList={"name": "idle"})) == [("idle", "decision")]


def test_lists_come_in_pages(swf):
    for name in "abc":
        swf.start(name, name)
    first = swf.own("ListTaskLists", maximumPageSize=2)
    assert [each["taskList"]["name"] for each in first["taskLists"]] == ["a", "b"]
    assert list(lists(swf, nextPageToken=first["nextPageToken"])) == [("c", "decision")]
