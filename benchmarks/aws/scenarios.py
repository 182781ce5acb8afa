"""What is run on the simulated stage, and what is read off it."""

from collections import Counter
from dataclasses import dataclass
from statistics import median, quantiles

from benchmarks.aws.clients import Clients
from benchmarks.aws.stage import Setup, Stage
from benchmarks.meter import Partition
from benchmarks.workload import WorkloadFailed
from chalicelib.engine.run import DAY, MINUTE, SECOND
from chalicelib.scheduler.retention import PURGE_DELAY
from infra.account import prices

_WARM_UP_WORKFLOWS = 15
_RETENTION = DAY
_IDLE_FOR = 5 * MINUTE
_MONTH = prices.MONTH_SECONDS * SECOND

Amounts = dict[str, float]  # in the price list's units


@dataclass(frozen=True)
class Latency:
    """How long workflows took."""

    median_ms: float
    ninetieth_ms: float

    @classmethod
    def of(cls, seconds: list[float]) -> "Latency":
        return cls(median(seconds) * 1_000, quantiles(seconds, n=10)[-1] * 1_000)


def latency(setup: Setup, workflows: int, pause: int = 0) -> Latency:
    """Times workflows that run one at a time, with `pause` between them."""
    clients = Clients(setup)
    _run(clients, _WARM_UP_WORKFLOWS, 0)
    _run(clients, workflows, pause)
    clients.check_all_completed()
    return Latency.of([workflow.seconds for workflow in clients.finished[-workflows:]])


def amounts_per_workflow(setup: Setup, workflows: int, pause: int = 0) -> Amounts:
    """Returns all that is billed for a workflow from its start to its purge, less the sweep.

    With a `pause` between workflows, what the pollers would have cost without any is taken off too.
    """
    clients = Clients(setup)
    stage, timeline = clients.stage, clients.timeline
    before, began = _total(stage), timeline.now
    _run(clients, workflows, pause)
    clients.stop_polling()
    while_polling, months = stage.amounts["api"].copy(), (timeline.now - began) / _MONTH
    clients.check_all_completed()
    timeline.run(_RETENTION + PURGE_DELAY + 10 * MINUTE)
    if stage.items_of_runs:
        raise WorkloadFailed(f"{stage.items_of_runs} items were not purged.")
    stage.amounts["api"] = while_polling
    stage.amounts["sweeper"] = Counter(sqs_request=stage.amounts["sweeper"]["sqs_request"])
    waiting = idle_month(setup, "api") if pause else {}
    return {
        unit: (amount - before[unit] - waiting.get(unit, 0) * months) / workflows
        for unit, amount in _total(stage).items()
    }


def idle_month(setup: Setup, function: str) -> Amounts:
    """Returns what one function is billed for in a month without workflows."""
    clients = Clients(setup)
    clients.timeline.run(2 * MINUTE)
    amounts = clients.stage.amounts[function]
    amounts.clear()
    clients.timeline.run(_IDLE_FOR)
    return {unit: amount * _MONTH / _IDLE_FOR for unit, amount in amounts.items()}


@dataclass(frozen=True)
class Load:
    """What a stage does under a steady rate of starts."""

    latency: Latency
    finished_per_second: float
    write_units: dict[Partition, float]  # each second
    read_units: dict[Partition, float]
    concurrency: dict[str, float]  # by function, on average


def under_load(setup: Setup, starts_per_second: int, pollers: int, warm_up: int = 8, seconds: int = 2) -> Load:
    """Measures a stage for `seconds`, after `warm_up` seconds at the same rate.

    The first seconds go to cold instances, and to the backlog that they leave.
    """
    clients = Clients(setup, pollers)
    stage, timeline = clients.stage, clients.timeline
    for number in range(starts_per_second * (warm_up + seconds)):
        timeline.spawn(clients.start, after=number * SECOND // starts_per_second)
    timeline.run(warm_up * SECOND)
    finished_before = len(clients.finished)
    for counter in (stage.writes, stage.reads, stage.busy):
        counter.clear()
    timeline.run(seconds * SECOND)
    finished = clients.finished[finished_before:]
    return Load(
        Latency.of([workflow.seconds for workflow in finished]),
        len(finished) / seconds,
        {partition: units / seconds for partition, units in stage.writes.items()},
        {partition: halves / 2 / seconds for partition, halves in stage.reads.items()},
        {function: busy / SECOND / seconds for function, busy in stage.busy.items()},
    )


def _run(clients: Clients, workflows: int, pause: int) -> None:
    for _ in range(workflows):
        clients.timeline.run(pause)
        clients.do(clients.start)
        clients.wait_for_all()


def _total(stage: Stage) -> Counter[str]:
    return sum(stage.amounts.values(), Counter())
