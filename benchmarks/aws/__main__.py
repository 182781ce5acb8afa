"""Runs the headline workflow on the AWS code path, in simulated time. Nothing here touches AWS."""

import gc
from collections import defaultdict
from collections.abc import Iterable

import click

from benchmarks.aws import scenarios
from benchmarks.aws.services import offline
from benchmarks.aws.stage import Setup
from benchmarks.meter import Partition
from chalicelib.engine.run import MINUTE, SECOND
from infra.account import prices
from infra.template import throughput

SWF_PRICE = 0.000175
MAX_PRICE, MAX_IDLE_PRICE, MAX_LATENCY_MS = SWF_PRICE / 2, 1, 425
_WAYS = {"Pollers": False, "Bound lists": True}
_SPARSE_PAUSE, _LONG_PAUSE = 10 * SECOND, 2 * MINUTE
_REQUESTS_PER_WORKFLOW = 15
_POLLERS_PER_START = 0.7  # of each kind, which is what it takes to keep up
_RUNNERS_PER_START = 1.75
_STREAM_SHARDS = 16  # a table that takes 15,000 write units a second has at least 15 partitions
_MAX_WRITE_UNITS, _MAX_READ_UNITS = 1_000, 3_000


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["cost", "latency", "load"]))
@click.option("--workflows", type=click.IntRange(2), default=100, show_default=True, help="For each figure.")
@click.option("--starts", type=click.IntRange(2), default=200, show_default=True, help="Each second, under load.")
@click.option("--bound", is_flag=True, help="Put the load on bound lists instead of pollers.")
def main(parts: tuple[str, ...], workflows: int, starts: int, bound: bool) -> None:
    # Hundreds of instances share this process, and none must be charged for collecting the others' garbage.
    gc.disable()
    with offline():
        if "cost" in parts or not parts:
            _cost(workflows)
        if "latency" in parts or not parts:
            _latency(workflows)
        if "load" in parts or not parts:
            _load(starts, bound)


def _cost(workflows: int) -> None:
    columns = {
        f"{way}, {pace}": scenarios.amounts_per_workflow(Setup(bound=bound), workflows, pause)
        for way, bound in _WAYS.items()
        for pace, pause in (("back to back", 0), ("10 s apart", _SPARSE_PAUSE))
    }
    totals = {name: prices.price(**amounts) for name, amounts in columns.items()}
    units = [unit for unit in prices.LIST_PRICES if any(unit in amounts for amounts in columns.values())]
    _table(
        ["For one workflow", *columns],
        *([unit, *(f"{amounts.get(unit, 0):.2f}" for amounts in columns.values())] for unit in units),
        [f"US dollars (target {MAX_PRICE:.7f})", *(f"{total:.7f}" for total in totals.values())],
    )
    idle = prices.standing_charges(alarms=0) + prices.price(**scenarios.idle_month(Setup(bound=True), "sweeper"))
    monthly = {"Pollers": idle + prices.price(**scenarios.idle_month(Setup(), "api")), "Bound lists": idle}
    _table(
        ["", f"Idle, US dollars a month (target {MAX_IDLE_PRICE}, bound)", "Cheaper than SWF from, workflows a month"],
        *(
            [way, f"{price:.2f}", f"{price / (SWF_PRICE - totals[f'{way}, 10 s apart']):,.0f}"]
            for way, price in monthly.items()
        ),
    )


def _latency(workflows: int) -> None:
    def cell(bound: bool, whole_core: bool, pause: int) -> str:
        count = max(workflows // 5, 2) if pause else workflows
        latency = scenarios.latency(Setup(bound=bound, cpu_slowdown=1 if whole_core else None), count, pause)
        return f"{latency.median_ms:,.0f} ({latency.ninetieth_ms:,.0f})"

    _table(
        [f"Simulated ms, median (90th); target {MAX_LATENCY_MS}", "On a whole core", "On the memory's share of one"],
        *(
            [f"{way}, {pace}", cell(bound, True, pause), cell(bound, False, pause)]
            for way, bound in _WAYS.items()
            for pace, pause in (("back to back", 0), ("10 s apart", _SPARSE_PAUSE), ("2 minutes apart", _LONG_PAUSE))
        ),
    )


def _load(starts: int, bound: bool) -> None:
    pollers = 0 if bound else round(starts * _POLLERS_PER_START)
    derived = throughput.parameters_for(starts * _REQUESTS_PER_WORKFLOW)
    setup = Setup(
        bound=bound,
        parameters=derived | {"ParkedPolls": 2 * pollers, "RunnerConcurrency": round(starts * _RUNNERS_PER_START)},
        stream_readers=_STREAM_SHARDS * int(derived["StreamParallelism"]),
    )
    load = scenarios.under_load(setup, starts, pollers)
    click.echo(f"{starts} starts a second, {pollers} pollers of each kind, {derived}")
    click.echo(f"Finished {load.finished_per_second:.0f} a second, in {load.latency.median_ms:,.0f} ms (median)")
    click.echo("Functions at once: " + ", ".join(f"{name} {busy:.0f}" for name, busy in load.concurrency.items()))
    writes, reads = _busiest(load.write_units), _busiest(load.read_units)
    _table(
        [
            "Busiest partition key",
            f"Write units a second, of {_MAX_WRITE_UNITS}",
            f"Read units, of {_MAX_READ_UNITS}",
        ],
        *([kind, f"{writes[kind]:,.0f}", f"{reads[kind]:,.0f}"] for kind in sorted({*writes, *reads})),
        ["The whole table", f"{sum(load.write_units.values()):,.0f}", f"{sum(load.read_units.values()):,.0f}"],
    )


def _busiest(units: dict[Partition, float]) -> dict[str, float]:
    """Returns the units of the busiest key of each kind."""
    peaks: dict[str, float] = defaultdict(float)
    for (index, key), amount in units.items():
        kind = f"index {index}" if index else key.partition("#")[0]
        peaks[kind] = max(peaks[kind], amount)
    return peaks


def _table(heading: list[str], *rows: Iterable[str]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        click.echo(f"| {' | '.join(row)} |")
    click.echo()
    gc.collect()


if __name__ == "__main__":
    main()
