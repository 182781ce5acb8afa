"""Cron schedules, on the emulator with its clock advanced."""

import asyncio
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

import swflet
from swflet.flow.builtin import cron_times
from swflet.flow.builtin.cron import scheduler

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


@swflet.workflow
async def job(minutes: int, clean_up_minutes: int = 0) -> None:
    try:
        await swflet.sleep(minutes * MINUTE)
    except asyncio.CancelledError:
        await swflet.sleep(clean_up_minutes * MINUTE)
        raise


@swflet.workflow
async def failing() -> None:
    raise swflet.Failure("out of paper")


def runs(workflows, name="job"):
    """Each run's id, start, end and status, oldest first."""
    members = {"startTimeFilter": {"oldestDate": 0}, "typeFilter": {"name": name}}
    found = [
        run
        for operation in ("ListOpenWorkflowExecutions", "ListClosedWorkflowExecutions")
        for run in workflows.call(workflows.client.call(operation, domain=workflows.client.domain, **members))[
            "executionInfos"
        ]
    ]
    return [
        (run["execution"]["workflowId"], run["startTimestamp"], run.get("closeTimestamp"), run.get("closeStatus"))
        for run in sorted(found, key=lambda run: run["startTimestamp"])
    ]


def go_to(workflows, month, day, hour=0, minute=30):
    """In 2100, whose summer time in Paris lasts from 28 March to 31 October."""
    workflows.advance(datetime(2100, month, day, hour, minute, tzinfo=UTC) - workflows.now())


def status(workflows, schedule):
    workflows.settle()
    return workflows.call(schedule.status())


def make(workflows, *args, **options):
    return workflows.call(swflet.schedule(workflows.client, *args, **{"id": "s"} | options))


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ((3, 27), ["21000327T013000Z", "21000328T010000Z", "21000329T003000Z"]),  # 02:30 is missing: runs at 03:00
        ((10, 30), ["21001030T003000Z", "21001031T003000Z", "21001101T013000Z"]),  # 02:30 comes twice: runs once
    ],
)
def test_a_daily_job_runs_once_a_day_when_the_clocks_change(workflows, start, expected):
    go_to(workflows, *start, minute=0)
    workflows.serve(job)
    make(workflows, job, 0, cron="30 2 * * *", timezone="Europe/Paris")
    workflows.advance(2.5 * DAY)

    found = runs(workflows)
    assert [(id, outcome) for id, _, _, outcome in found] == [(f"s-{time}", "COMPLETED") for time in expected]
    assert [f"{datetime.fromtimestamp(start, UTC):%Y%m%dT%H%M}00Z" for _, start, _, _ in found] == expected


@pytest.mark.parametrize("start", [datetime(2026, 3, 28, 22, tzinfo=UTC), datetime(2026, 10, 24, 22, tzinfo=UTC)])
@pytest.mark.parametrize("cron", ["0 * * * *", "30 2 * * *", "*/20 2 * * *"])
def test_no_time_is_in_the_past_or_missed_when_the_clocks_change(start, cron):
    moments = [start + minutes * MINUTE for minutes in range(0, 360, 10)]
    coming = [cron_times.first_after(cron, "Europe/Paris", moment) for moment in moments]

    assert all(time > moment for time, moment in zip(coming, moments, strict=True))
    for (_, expected), (moment, following) in pairwise(zip(moments, coming, strict=True)):
        assert following == expected or expected == moment
        assert cron_times.last_by(cron, "Europe/Paris", moment) <= moment


@pytest.mark.parametrize(
    ("overlap", "expected", "skipped"),
    [
        ("skip", [(1, "01:00", "COMPLETED"), (4, "04:00", None)], 2),
        ("buffer", [(1, "01:00", "COMPLETED"), (2, "03:30", None)], 1),
        ("allow", [(1, "01:00", "COMPLETED"), (2, "02:00", None), (3, "03:00", None), (4, "04:00", None)], 0),
        (
            "cancel",
            [(1, "01:00", "CANCELED"), (2, "02:05", "CANCELED"), (3, "03:05", "CANCELED"), (4, "04:05", None)],
            0,
        ),
        (
            "terminate",
            [(1, "01:00", "TERMINATED"), (2, "02:00", "TERMINATED"), (3, "03:00", "TERMINATED"), (4, "04:00", None)],
            0,
        ),
    ],
)
def test_overlap(workflows, overlap, expected, skipped):
    go_to(workflows, 1, 1)
    workflows.serve(job, cache_size=0)  # so that every decision comes from a replay
    schedule = make(workflows, job, 150, 5, cron="0 * * * *", overlap=overlap)
    go_to(workflows, 1, 1, 4, 20)

    assert [
        (id, f"{datetime.fromtimestamp(start, UTC):%H:%M}", outcome) for id, start, _, outcome in runs(workflows)
    ] == [(f"s-21000101T{hour:02}0000Z", start, outcome) for hour, start, outcome in expected]
    assert status(workflows, schedule).skipped == skipped


@pytest.mark.parametrize(("catch_up", "expected"), [(HOUR, ["s-21000101T050000Z"]), (10 * MINUTE, [])])
def test_an_outage_is_made_up_for_once(workflows, catch_up, expected):
    go_to(workflows, 1, 1)
    worker = workflows.serve(job)
    schedule = make(workflows, job, 0, cron="0 * * * *", catch_up=catch_up)
    workflows.settle()
    workflows.stop(worker)
    workflows.jump(5 * HOUR)
    workflows.serve(job)

    assert status(workflows, schedule).next_time == datetime(2100, 1, 1, 6, tzinfo=UTC)
    assert [id for id, *_ in runs(workflows)] == expected


def test_pause_trigger_resume_and_delete(workflows):
    go_to(workflows, 1, 1)
    workflows.serve(job)
    schedule = make(workflows, job, 50, cron="0 * * * *")
    workflows.call(schedule.pause())
    workflows.advance(2 * HOUR)
    assert status(workflows, schedule) == swflet.ScheduleStatus(paused=True)

    workflows.call(swflet.Schedule(workflows.client, "s").trigger())
    workflows.advance(HOUR)
    workflows.call(schedule.resume())
    assert status(workflows, schedule).next_time == datetime(2100, 1, 1, 4, tzinfo=UTC)

    workflows.advance(HOUR)
    workflows.call(schedule.delete())
    workflows.advance(DAY)
    assert [(id[:15], outcome) for id, _, _, outcome in runs(workflows)] == [
        ("s-21000101T0230", "COMPLETED"),
        ("s-21000101T0400", "COMPLETED"),
    ]


def test_it_outlives_a_year_and_failed_runs(workflows):
    go_to(workflows, 1, 2)
    workflows.serve(failing)
    schedule = make(workflows, failing, cron="0 0 1 1,7 *")
    workflows.advance(400 * DAY)

    found = status(workflows, schedule)
    assert (found.started, found.next_time) == (2, datetime(2101, 7, 1, tzinfo=UTC))
    assert found.last_failure == "s-21010101T000000Z: Failure: out of paper"


def test_it_continues_as_new_between_runs_that_always_overlap(workflows):
    go_to(workflows, 1, 1)
    workflows.serve(job)
    schedule = make(workflows, job, 90, cron="0 * * * *", overlap="buffer")
    workflows.advance(10 * DAY)

    found = runs(workflows)
    assert len(found) == status(workflows, schedule).started == 160
    assert all(earlier[2] <= later[1] for earlier, later in pairwise(found))
    assert [outcome for *_, outcome in runs(workflows, scheduler.name)][:1] == ["CONTINUED_AS_NEW"]


def test_an_endless_run_does_not_use_up_the_history(workflows):
    go_to(workflows, 1, 1)
    workflows.serve(job)
    schedule = make(workflows, job, 10_000, cron="* * * * *")
    workflows.advance(10_001 * MINUTE + MINUTE / 2)

    assert status(workflows, schedule).started == 1
    workflows.advance(MINUTE)
    assert status(workflows, schedule).started == 2


def test_any_worker_serves_the_schedule_of_a_workflow_that_it_lacks(workflows):
    go_to(workflows, 1, 1)
    workflows.serve(failing)
    workflows.serve(job, task_list="reports")
    make(workflows, job.options(task_list="reports"), 0, cron="0 * * * *", task_list="default")
    workflows.advance(HOUR)

    assert [outcome for *_, outcome in runs(workflows)] == ["COMPLETED"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cron": "every day"}, "is no cron expression"),
        ({"cron": "0 25 * * *"}, "Bad hour"),
        ({"cron": "0 0 30 2 *"}, "Bad day-of-month"),
        ({"cron": "0 0 */20 * 1L"}, "never fires"),
        ({"timezone": "Europe/Pariss"}, "Unknown time zone"),
        ({"timezone": "Europe"}, "Unknown time zone"),
        ({"timezone": ""}, "Unknown time zone"),
        ({"overlap": "queue"}, "overlap must be one of"),
        ({"catch_up": 0}, "catch_up must be"),
        ({"id": "a/b"}, "cannot be a schedule's id"),
    ],
)
def test_a_bad_schedule_is_refused_at_the_call(workflows, options, message):
    with pytest.raises(ValueError, match=message):
        make(workflows, job, 0, **{"cron": "0 * * * *"} | options)
