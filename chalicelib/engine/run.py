"""The state of one run. It holds no inputs or results: those stay in the events.

These records are stored by position, as checkpoints. Add fields at the end, with a default.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple, cast

from msgspec import Struct, structs

from chalicelib.protocol.shapes import (
    ChildPolicy,
    CloseStatus,
    WorkflowExecution,
    WorkflowExecutionStartedEventAttributes,
    WorkflowType,
)

# Times are microseconds since the epoch, so that calls within one millisecond keep their order.
SECOND = 1_000_000
MINUTE = 60 * SECOND
DAY = 86_400 * SECOND

_ORDINAL_BYTES = 5
_RANDOM_BYTES = 27
ENTROPY_BYTES = _RANDOM_BYTES + 16
_ID_PREFIX, _REWOUND_ID_PREFIX = "22", "rw"

REWIND_MARKER = "swflet.rewound"  # only a rewind records markers whose names begin like this


Settings = WorkflowExecutionStartedEventAttributes  # without the input
_NOT_STARTED = cast(Settings, {})


class Domain(NamedTuple):
    """A domain's name, with the region that it is unique in."""

    region: str
    name: str


class TaskKind(StrEnum):
    DECISION = "decision"
    ACTIVITY = "activity"
    LAMBDA = "lambda"


class Task(Struct, frozen=True, array_like=True, gc=False):
    """An open decision, activity or Lambda task. Timeouts are in seconds, and None when off."""

    kind: TaskKind
    scheduled_id: int
    scheduled_at: int
    changed: int
    name: str = ""
    task_list: str = ""
    priority: int = 0
    schedule_to_start: int | None = None
    schedule_to_close: int | None = None
    start_to_close: int | None = None
    heartbeat: int | None = None
    started_id: int = 0
    started_at: int = 0
    cancel_requested_id: int = 0
    paused_for: int = 0  # how long it has waited in a paused run, in microseconds
    lease: int | None = None
    earlier_started_id: int = 0  # its ...Started event in a copied history, under which it is handed out again


class Timer(Struct, frozen=True, array_like=True, gc=False):
    """An open timer."""

    started_id: int
    due: int
    changed: int


class Adoption(NamedTuple):
    """How a rewound run recognises a child that an earlier run started, and that knows nothing of the rewind."""

    parent_run_id: str  # the run that the child names as its parent
    first_run_id: str  # the child's
    ordinal: int  # of the child's run that was open then; how its earlier runs closed is no news


class Pause(NamedTuple):
    """When, by whom and why a run or a task list was paused."""

    at: int
    caller: str | None
    reason: str | None


class Completion(NamedTuple):
    """A run that closed as COMPLETED, and when its retention ends."""

    run_id: str
    expires_at: int


class Child(Struct, frozen=True, array_like=True, gc=False):
    """An open child workflow. `started_id` is 0 until its parent hears that it started."""

    workflow_id: str
    workflow_type: WorkflowType
    started_id: int = 0
    adoption: Adoption | None = None


class Run(Struct, array_like=True, gc=False):
    """What one run's events add up to.

    A change is known by the id of its first event; `changed` members hold such ids.
    """

    domain: Domain
    workflow_id: str
    run_id: str
    first_run_id: str  # of its chain, which continue-as-new and rewinds extend
    secret: bytes
    retention_days: int

    settings: Settings = _NOT_STARTED
    started_at: int = 0
    updated_at: int = 0
    last_event_id: int = 0
    changed: int = 0
    listing_changed: int = 0

    waiting_decision: Task | None = None
    started_decision: Task | None = None
    previous_started_id: int = 0
    decision_list: str = ""
    temporary_list: tuple[str, str] | None = None  # name, schedule-to-start timeout

    activities: dict[int, Task] = {}
    activity_ids: dict[str, int] = {}
    lambdas: dict[int, Task] = {}
    lambda_ids: dict[str, int] = {}
    timers: dict[str, Timer] = {}
    children: dict[int, Child] = {}
    outbox: dict[int, str] = {}  # the ...Initiated events that have no outcome yet, and their targets
    withdrawn: tuple[Task, ...] = ()  # the latest tasks that ended before anyone claimed them

    cancel_requested: bool = False
    latest_context: str | None = None
    latest_activity_at: int = 0
    close_status: Literal[CloseStatus, ""] = ""  # empty while the run is open
    policy_for_children: ChildPolicy = "ABANDON"

    revision: int = 0  # how many changes without events it has had since its last event
    pause: Pause | None = None
    completed: Completion | None = None  # the id's latest earlier run that completed

    rewound_from: str | None = None
    copied: int = 0  # how many events it began with, which are stored beside the log
    record_ids: tuple[int, ...] = ()  # its markers that record rewinds
    earlier_ids: tuple[str, ...] = ()  # the runs whose place it has taken
    is_superseded: bool = False  # a rewind terminated it, and its successor reports to the parent

    def copy(self) -> "Run":
        """Returns a copy that can be folded into without changing this one."""
        return structs.replace(
            self,
            activities=self.activities.copy(),
            activity_ids=self.activity_ids.copy(),
            lambdas=self.lambdas.copy(),
            lambda_ids=self.lambda_ids.copy(),
            timers=self.timers.copy(),
            children=self.children.copy(),
            outbox=self.outbox.copy(),
        )

    @property
    def is_open(self) -> bool:
        return not self.close_status

    @property
    def execution(self) -> WorkflowExecution:
        return {"workflowId": self.workflow_id, "runId": self.run_id}

    @property
    def ordinal(self) -> int:
        """The run's number among those of its workflow id, from 1."""
        return ordinal_of(self.run_id)

    @property
    def expires_at(self) -> int:
        """When a closed run's retention ends."""
        return self.updated_at + self.retention_days * DAY

    def has_expired(self, now: int) -> bool:
        return not self.is_open and (self.retention_days == 0 or self.expires_at <= now)

    def tasks(self) -> Iterator[Task]:
        decisions = filter(None, (self.waiting_decision, self.started_decision))
        return chain(decisions, self.activities.values(), self.lambdas.values())

    def replace_tasks(self, edit: Callable[[Task], Task]) -> None:
        """Replaces each task, but for a started decision task, by what `edit` makes of it."""
        self.waiting_decision = self.waiting_decision and edit(self.waiting_decision)
        self.activities = {key: edit(task) for key, task in self.activities.items()}
        self.lambdas = {key: edit(task) for key, task in self.lambdas.items()}

    def is_claimable(self, task: Task) -> bool:
        """Whether a poller may start this task now."""
        behind_another = task.kind is TaskKind.DECISION and self.started_decision is not None
        return not task.started_id and not behind_another and not self.pause


def new_identity(ordinal: int, entropy: bytes, *, rewound: bool = False) -> tuple[str, bytes]:
    """Returns a run id in SWF's form, and the run's secret. The id says where in its workflow id's log the run lies."""
    packed = entropy[:_RANDOM_BYTES] + ordinal.to_bytes(_ORDINAL_BYTES)
    return (_REWOUND_ID_PREFIX if rewound else _ID_PREFIX) + b64encode(packed).decode(), entropy[_RANDOM_BYTES:]


@lru_cache(1_024)
def ordinal_of(run_id: str) -> int:
    """Returns the ordinal in a run id. Runs count from 1, so text that is no run id gets 0."""
    try:
        return int.from_bytes(b64decode(run_id[2:])[_RANDOM_BYTES : _RANDOM_BYTES + _ORDINAL_BYTES])
    except ValueError:
        return 0
