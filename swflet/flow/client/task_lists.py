"""A task list as the server sees it."""

from datetime import UTC, datetime
from typing import Literal

import msgspec

from swflet.swf.shapes import Json


class Poller(msgspec.Struct, frozen=True):
    """Who has polled a list in the last hour. `last_poll` may be a minute behind."""

    identity: str
    caller: str | None  # the ARN, where the server checks callers
    last_poll: datetime


class TaskList(msgspec.Struct, frozen=True):
    """A task list that is in use.

    Attributes:
        name: Its name.
        kind: Which of the two lists of that name it is.
        backlog: How many tasks wait, up to 10,000.
        oldest_task_age: For how many seconds the oldest has, if there is one.
        pollers: Who polls it, the latest first.
        paused: Whether it is paused.
    """

    name: str
    kind: Literal["decision", "activity"]
    backlog: int
    oldest_task_age: float | None
    pollers: list[Poller]
    paused: bool


def read_task_list(row: Json) -> TaskList:
    """Returns a row of ListTaskLists as a record."""
    pollers = [
        Poller(seen.get("identity", ""), seen.get("caller"), datetime.fromtimestamp(seen["lastPollTimestamp"], UTC))
        for seen in row["pollers"]
    ]
    name, age = row["taskList"]["name"], row.get("oldestTaskAge")
    return TaskList(name, row["taskKind"], row["backlog"], age, pollers, "pause" in row)
