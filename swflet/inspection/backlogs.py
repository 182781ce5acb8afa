"""The task lists in use. SWF cannot list them, so they are gathered from types' defaults and open executions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from swflet.flow.client.client import Client
from swflet.inspection.concurrency import map_bounded
from swflet.inspection.pauses import visible_lists
from swflet.swf.events import read_event
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import Json

_RECENT_EVENTS = 100
_LIST_KINDS = {"DecisionTaskScheduled": "decision", "ActivityTaskScheduled": "activity"}

_Named = tuple[str, str]  # a list's name and kind


@dataclass(frozen=True)
class TaskList:
    """A task list and its backlog."""

    name: str
    kind: str  # "decision" or "activity"
    backlog: int  # tasks that no worker has taken
    truncated: bool  # then there are at least that many
    paused: bool = False


async def task_lists(client: Client, *, sample: int = 100, also: Iterable[str] = ()) -> list[TaskList]:
    """Returns the task lists that it finds, and those named in `also`, with their backlogs.

    It reads up to `sample` types of each kind and `sample` open runs, the newest and the oldest.
    """
    named = {(name, kind) for name in also for kind in _LIST_KINDS.values()}
    paused = {(row["taskList"]["name"], row["taskKind"]) for row in await visible_lists(client) or () if "pause" in row}
    if sample:
        named |= paused
        for kind in ("workflow", "activity"):
            listing = {
                "domain": client.domain,
                "registrationStatus": "REGISTERED",
                "maximumPageSize": min(sample, 1_000),
            }
            infos = (await client.call(f"List{kind.title()}Types", **listing))["typeInfos"]
            named.update(*await map_bounded(partial(_of_type, client, kind), infos))
        named.update(*await map_bounded(partial(_of_run, client), await _some_open_runs(client, sample)))
    found = await map_bounded(partial(_counted, client), sorted(named))
    return [replace(each, paused=(each.name, each.kind) in paused) for each in found]


async def _some_open_runs(client: Client, sample: int) -> list[Json]:
    listing = {"startTimeFilter": {"oldestDate": 0}, "maximumPageSize": min(max(sample // 2, 1), 1_000)}
    runs: dict[str, Json] = {}
    for reverse in (False, True):
        page = await client.call("ListOpenWorkflowExecutions", domain=client.domain, reverseOrder=reverse, **listing)
        runs |= {info["execution"]["runId"]: info["execution"] for info in page["executionInfos"]}
    return list(runs.values())


async def _of_type(client: Client, kind: str, info: Json) -> set[_Named]:
    """Returns the type's default list, if it has one."""
    member = f"{kind}Type"
    description = await client.call(f"Describe{kind.title()}Type", domain=client.domain, **{member: info[member]})
    default = description["configuration"].get("defaultTaskList")
    return {(default["name"], "decision" if kind == "workflow" else kind)} if default else set()


async def _of_run(client: Client, execution: Json) -> set[_Named]:
    """Returns the lists that the run's latest events name."""
    try:
        page = await anext(client.history_pages(execution, reverseOrder=True, maximumPageSize=_RECENT_EVENTS))
    except SwfError as error:
        if error.code != UNKNOWN_RESOURCE:  # it has closed and expired since it was listed
            raise
        return set()
    return {
        (event.attributes["taskList"]["name"], _LIST_KINDS[event.type])
        for event in map(read_event, page)
        if event.type == "DecisionTaskScheduled" or event.type == "ActivityTaskScheduled"
    }


async def _counted(client: Client, named: _Named) -> TaskList:
    name, kind = named
    answer = await client.call(f"CountPending{kind.title()}Tasks", domain=client.domain, taskList={"name": name})
    return TaskList(name, kind, answer["count"], answer.get("truncated", False))
