"""Task lists with several lanes, and with pollers that race."""

import random
from collections import Counter

import pytest

from chalicelib.store.contention import PollContention
from tests.support.rig import DOMAIN, KIND, LIST, decision, written_items


def with_activities(rig, priorities, **ports):
    api, rig.background = rig.function(**ports), rig.function(**ports)
    api.start()
    rig.settle()
    api.decide(
        *(
            decision("ScheduleActivityTask", activityType=KIND, activityId=str(number), taskPriority=str(priority))
            for number, priority in enumerate(priorities)
        )
    )
    rig.settle()
    return api


def pending(api):
    return api("CountPendingActivityTasks", **DOMAIN, taskList=LIST)["count"]


def test_lanes_share_the_writes_and_every_task_is_counted_and_found(fast_rig):
    api = with_activities(fast_rig, [0] * 100, lanes=4)

    items = [item for request in fast_rig.background.tap.requests for item in written_items(*request)]
    by_lane = Counter(item["pk"]["S"] for item in items if "scheduled_id" in item and item["scheduled_id"]["N"] != "2")
    assert len(by_lane) == 4
    assert max(by_lane.values()) < 40
    assert pending(api) == 100
    assert sorted(int(api.poll("Activity")["activityId"]) for _ in range(100)) == list(range(100))
    assert pending(api) == 0


def test_closing_a_run_clears_every_lane(fast_rig):
    api = with_activities(fast_rig, [0] * 20, lanes=4)
    api("TerminateWorkflowExecution", **DOMAIN, workflowId="id")
    fast_rig.settle()
    assert pending(api) == 0


def test_a_poller_that_loses_races_spreads_out_and_later_returns_to_the_list_s_order(fast_rig):
    api, rival, taken = fast_rig.function(), fast_rig.function(), []
    for number in range(100):
        api.start(str(number))
        fast_rig.wait(0.001)

    def take(poller):
        return int(poller.poll("Decision")["workflowExecution"]["workflowId"])

    def rival_is_quicker(operation, request, send):
        if operation == "PutItem":
            taken.append(take(rival))
        return send()

    api.tap.around = rival_is_quicker
    taken.extend(take(api) for _ in range(10))
    assert len(set(taken)) == len(taken) < 35

    api.tap.around = lambda operation, request, send: send()
    fast_rig.sleep(5)
    assert [take(api) for _ in range(100 - len(taken))] == sorted({*range(100)} - {*taken})


def test_a_loser_leaves_the_entry_to_its_winner_but_not_for_long(rig):
    winner, loser = with_activities(rig, [0]), rig.function()
    seen = []

    def before_the_winner_drops_it():
        seen.append((loser.poll("Activity"), pending(loser)))
        rig.sleep(0.1)
        seen.append((loser.poll("Activity"), pending(loser)))

    winner.before_next("DeleteItem", before_the_winner_drops_it)
    assert winner.poll("Activity")["activityId"] == "0"
    assert seen == [({"startedEventId": 0}, 1), ({"startedEventId": 0}, 0)]


@pytest.mark.parametrize("seed", range(20))
def test_however_races_go_every_entry_has_one_turn_and_priorities_hold(fast_rig, seed):
    chance = random.Random(seed)
    contention = PollContention(fast_rig, chance.randbytes)
    entries = sorted((chance.randrange(4), number) for number in range(chance.randrange(200)))
    turns = []
    for entry in contention.in_claim_order("lane", iter(entries), lambda entry: entry[0]):
        turns.append(entry)
        chance.choice((contention.lost, *[contention.won] * seed))("lane")

    assert sorted(turns) == entries
    assert [priority for priority, _ in turns] == [priority for priority, _ in entries]
