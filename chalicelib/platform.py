"""What the service needs from its host. AWS and the emulator each hand in their own."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from msgspec import Struct
from pynamodb.connection import Connection

from chalicelib.authority import Authority
from chalicelib.engine.run import Domain, TaskKind


class Clock(Protocol):
    """The time that workflows see."""

    def now(self) -> int:
        """Returns microseconds since the epoch."""

    def sleep(self, seconds: float) -> None:
        """Pauses the current call."""


class Waiting(Protocol):
    """Paces long polls."""

    def poll_attempts(self, task_list: str, max_pollers: int) -> Generator[None, None, None]:
        """Yields whenever a poll should look at its list, until its time is up."""

    def announce(self, task_list: str) -> None:
        """Tells of one new entry on the list."""


class Alarm(Struct, frozen=True, tag=True):
    """A run's wake-up has come."""

    log_key: str
    run_id: str
    due: int


class Redispatch(Struct, frozen=True, tag=True):
    """Stream records that failed, set aside so that they do not hold up their shard."""

    log_key: str
    item_keys: tuple[str, ...]


class Rederive(Struct, frozen=True, tag=True):
    """Derive everything of one run from its log."""

    log_key: str
    run_id: str


class LambdaJob(Struct, frozen=True, tag=True):
    """Run this Lambda task."""

    log_key: str
    run_id: str
    scheduled_id: int


class ListJob(Struct, frozen=True, tag=True):
    """A bound task list may have a task."""

    domain: Domain
    task_list: str
    kind: TaskKind
    id: str  # so that no queue takes two jobs of a list for one


class AnswerJob(Struct, frozen=True, tag=True):
    """A bound function's answer, which has yet to be recorded."""

    job: ListJob
    role_arn: str
    operation: str
    request: bytes  # compressed JSON, to fit in a message


class DelayedJob(Struct, frozen=True, tag=True):
    """A job that waits on the timer queue, because the job queue has no delays."""

    job: ListJob | AnswerJob


Job = LambdaJob | ListJob | AnswerJob
TimerMessage = Alarm | Redispatch | Rederive | DelayedJob


class Queues(Protocol):
    """The timer queue and the job queue. Each delivers at least once."""

    @property
    def max_delay(self) -> int:
        """How far ahead `send_at` can reach, in microseconds."""

    def send_at(self, due: int, message: TimerMessage) -> None:
        """Delivers a message to the `timers` function at this time."""

    def send_job(self, job: Job) -> None:
        """Delivers a job to the `runner` function."""

    def abandoned_records(self, body: str) -> Iterable[dict[str, Any]] | None:
        """Returns the stream records that Lambda gave up on, if this message is its notice of that."""


class RoleRefused(Exception):
    """The run's Lambda role could not be assumed."""


SESSION_NAME = "swflet"  # of every role that the runner assumes
FUNCTION_ERROR = "UnhandledError"  # the function itself failed; other errors are Lambda's codes


class Invocation(NamedTuple):
    """What a function returned or, with `error`, the description of its failure."""

    payload: str
    error: str | None = None


# Takes a function's name, its input and a timeout in seconds. Returns None if the time ran out.
Invoke = Callable[[str, str, int], Invocation | None]


class Functions(Protocol):
    """Invokes users' Lambda functions."""

    def acting_as(self, role_arn: str) -> AbstractContextManager[Invoke]:
        """Assumes a role, and yields a function that invokes as that role. Raises RoleRefused."""


class Metrics(Protocol):
    """Where SWF's CloudWatch metrics go."""

    def put(self, dimensions: Mapping[str, str], values: Mapping[str, float], at: int) -> None:
        """Records values at a time. Names that end in "Time" are in milliseconds; the rest are counts."""


class EventBus(Protocol):
    """Where SWF's EventBridge events go."""

    def put(self, domain_arn: str, details: Sequence[Mapping[str, object]]) -> None:
        """Publishes one event for each detail."""


@dataclass(frozen=True, kw_only=True)
class Quotas:
    """The limits on what callers may create. The defaults are SWF's."""

    domains: int = 100
    types: int = 10_000  # of each kind, in one domain
    open_executions: int = 100_000  # in one domain
    pollers: int = 1_000  # on one task list


@dataclass(frozen=True, kw_only=True)
class Platform:
    """A host's settings, and every way in which the service reaches outside itself."""

    account: str
    region: str
    partition: str = "aws"
    quotas: Quotas
    dynamodb: Connection
    table_name: str
    clock: Clock
    entropy: Callable[[int], bytes]
    waiting: Waiting
    queues: Queues
    functions: Functions
    authority: Authority | None  # None: anyone may do anything
    endpoint: str = ""  # where a bound function can reach the API
    # Held while a bound activity runs. Gives False when that would take the last runner from decision tasks.
    activity_slot: Callable[[], AbstractContextManager[bool]] = lambda: nullcontext(True)
    shortcut: bool = False  # where the stream is slow, whoever schedules a task offers it too
    lanes: int = 1  # of each task list
    metrics: Metrics | None = None
    events: EventBus | None = None
    page_size: Callable[[int], int] = int  # from the most rows that a caller asks for; SWF may give fewer

    def domain_arn(self, region: str, name: str) -> str:
        return f"arn:{self.partition}:swf:{region}:{self.account}:/domain/{name}"
