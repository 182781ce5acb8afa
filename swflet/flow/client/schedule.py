"""Creates and controls cron schedules. The workflow that does their work is in `builtin.cron`."""

from collections.abc import Coroutine
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol, TypeVarTuple, get_args

from swflet.flow.authoring.definitions import Workflow
from swflet.flow.builtin import cron_times
from swflet.flow.builtin.cron import ORDER, STATUS, Overlap, Plan, ScheduleStatus, scheduler
from swflet.flow.client.client import Client
from swflet.flow.options import YEAR, Duration, WorkflowOptions, checked_name, seconds

Arguments = TypeVarTuple("Arguments")

_MIN_CATCH_UP_SECONDS = 10  # even a firing that is on time is a little late


class Schedule:
    """A running schedule. `Schedule(client, id)` reaches one that was made elsewhere."""

    def __init__(self, client: Client, id: str) -> None:
        self.id, self._handle = id, client.handle(id)

    async def pause(self) -> None:
        """Stops the firings. Runs that it has started go on."""
        await self._handle.signal(ORDER, "pause")

    async def resume(self) -> None:
        """Starts the firings again. Those that fell into the pause are not made up for."""
        await self._handle.signal(ORDER, "resume")

    async def trigger(self) -> None:
        """Fires now, under the overlap policy, even while it is paused."""
        await self._handle.signal(ORDER, "trigger")

    async def status(self) -> ScheduleStatus:
        """Returns what it has done so far, and its next firing."""
        return await self._handle.query(STATUS)

    async def delete(self) -> None:
        """Ends the schedule and frees its id at once, with no need of a worker. Runs that it has started go on."""
        await self._handle.terminate()


class _Target(Protocol[*Arguments]):
    """A Workflow, in the one form whose arguments a type checker can follow when keywords come after them."""

    def __call__(self, *args: *Arguments) -> Coroutine[Any, Any, object]: ...


async def schedule(
    client: Client,
    workflow: _Target[*Arguments],
    *args: *Arguments,
    cron: str,
    timezone: str = "UTC",
    overlap: Overlap = "skip",
    catch_up: Duration = timedelta(days=1),
    id: str | None = None,
    task_list: str | None = None,
) -> Schedule:
    """Creates a schedule, which runs the workflow at each time of `cron` under the id `<id>-<that time in UTC>`.

    Args:
        client: An open client.
        workflow: What to run.
        args: Its arguments.
        cron: Five fields: minute, hour, day of month, month and day of week.
        timezone: The IANA zone in which `cron` is read.
        overlap: What a firing does while the last run is open: "skip", "buffer" (one waits), "allow", "cancel" or
            "terminate".
        catch_up: After an outage the latest missed firing is made up for, if it is no older than this.
        id: The schedule's workflow id, by default `<the workflow's name>-schedule`.
        task_list: The schedule's own list, by default the workflow's. Any swflet worker can serve it.
    """
    if not isinstance(workflow, Workflow):
        raise TypeError(f"Only a function with @swflet.workflow can be scheduled, not {workflow!r}.")
    if overlap not in get_args(Overlap):
        raise ValueError(f"overlap must be one of {', '.join(get_args(Overlap))}, not {overlap!r}.")
    if not _MIN_CATCH_UP_SECONDS <= seconds(catch_up) <= YEAR:
        raise ValueError(f"catch_up must be from {_MIN_CATCH_UP_SECONDS} seconds to a year, not {catch_up}.")
    cron_times.first_after(cron, timezone, datetime.now(UTC))
    id = checked_name(f"{workflow.name}-schedule" if id is None else id, "a schedule's id", 220)
    target: WorkflowOptions = {"task_list": client.task_list, **workflow.chosen_options, "name": workflow.name}
    target.pop("if_open", None)  # each firing has an id of its own
    target.pop("if_completed", None)
    text = workflow.parameters.encode_input(*args)
    plan = Plan(cron=cron, timezone=timezone, overlap=overlap, catch_up=seconds(catch_up), target=target, input=text)
    await client.start(scheduler.options(id=id, task_list=task_list or target["task_list"]), plan, ScheduleStatus())
    return Schedule(client, id)
