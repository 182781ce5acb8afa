"""python -m benchmarks.wide"""

import gc
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Generic, TypeVar

import click

from benchmarks.wide import commands, operations, pages
from benchmarks.wide.endpoint import serving
from benchmarks.wide.host import Host
from benchmarks.wide.long_runs import LongRuns
from benchmarks.wide.measuring import Case, measure
from benchmarks.wide.population import Population
from benchmarks.wide.report import Table
from chalicelib.protocol import extension
from chalicelib.protocol.validation import service_model
from swflet.demo.sandbox import dummy_aws_settings

Data = TypeVar("Data")

_ROUNDS = {"operations": 7, "commands": 3, "pages": 3}
_SCALES = ("executions", "sequential", "wide")


@dataclass(frozen=True)
class Scale(Generic[Data]):
    """One way in which data grows: how to make each size, and the cases to measure on it."""

    title: str
    sizes: Sequence[int]
    fill: Callable[[Host, int], Data]
    operations: Callable[[Data], Iterable[Case]]
    commands: Callable[[Data, str], Iterable[Case]]
    pages: Callable[[Data, pages.Browser], Iterable[Case]]


@dataclass(frozen=True)
class Choices:
    """Which cases to measure, and how often."""

    parts: Sequence[str]
    matching: str
    rounds: int | None


def _tables(scale: Scale[Data], choices: Choices) -> list[Table]:
    tables = {
        part: Table(f"{part.title()}, {scale.title}", scale.sizes, shows_calls=part != "operations")
        for part in choices.parts
    }
    for size in scale.sizes:
        began = time.monotonic()
        with closing(Host()) as host, serving(host) as endpoint:
            gc.disable()  # the table's items are many and have no cycles, and on AWS are in no function's heap
            data = scale.fill(host, size)
            gc.freeze()
            gc.enable()
            for part, case in _cases(scale, data, endpoint, choices.parts):
                if choices.matching in case.name:
                    tables[part].add(case, measure(host, case, choices.rounds or _ROUNDS[part]))
        del host, data
        gc.unfreeze()
        gc.collect()
        click.echo(f"{size:,}, {scale.title}: {time.monotonic() - began:.0f} s", err=True)
    return [table for table in tables.values() if table.rows]


def _cases(scale: Scale[Data], data: Data, endpoint: str, parts: Sequence[str]) -> Iterator[tuple[str, Case]]:
    if "pages" in parts:
        with pages.browsing(endpoint) as browser:  # closed before commands run, since each has an event loop
            yield from (("pages", case) for case in scale.pages(data, browser))
    others = {"operations": scale.operations(data), "commands": scale.commands(data, endpoint)}
    chosen = [(part, case) for part, cases in others.items() if part in parts for case in cases]
    yield from sorted(chosen, key=lambda each: each[1].adds_data)


def uncovered_operations() -> set[str]:
    """Returns the service's operations that no case measures."""
    with closing(Host()) as host:
        covered = set(map(operations.operation_of, operations.by_executions(Population(host, 20))))
    return {*service_model()["operations"], *extension.OPERATIONS} - covered


def _sizes(least: int, most: int) -> Callable[[click.Context, click.Parameter, str], list[int]]:
    def parse(context: click.Context, parameter: click.Parameter, text: str) -> list[int]:
        return sorted({click.IntRange(least, most)(size, parameter, context) for size in text.split(",")})

    return parse


@click.command(context_settings={"show_default": True})
@click.option("--executions", default="100,10000,100000", callback=_sizes(60, 100_000), help="Sizes of the table.")
@click.option("--events", default="20,2000,25000", callback=_sizes(20, 25_000), help="Lengths of history.")
@click.option("--part", "parts", type=click.Choice(list(_ROUNDS)), multiple=True, help="Only this. Repeatable.")
@click.option("--scale", "scales", type=click.Choice(_SCALES), multiple=True, help="Only this. Repeatable.")
@click.option("--matching", default="", metavar="TEXT", help="Only the rows with this in their name.")
@click.option("--rounds", type=click.IntRange(1), help="Times to take the median of.  [default: 7 or 3]")
def main(
    executions: list[int], events: list[int], parts: Sequence[str], scales: Sequence[str], matching: str, rounds: int
) -> None:
    """Print what each operation, command and console page costs, as Markdown."""
    choices = Choices(parts or list(_ROUNDS), matching, rounds)

    def of_histories(shape: str) -> list[Table]:
        def fill(host: Host, size: int) -> LongRuns:
            return LongRuns(host, size, is_wide=shape == "wide")

        cases = operations.by_events, commands.by_events, pages.by_events
        return _tables(Scale(f"by events in a {shape} run", events, fill, *cases), choices)

    def of_executions() -> list[Table]:
        cases = operations.by_executions, commands.by_executions, pages.by_executions
        return _tables(Scale("by executions stored", executions, Population, *cases), choices)

    with dummy_aws_settings():
        if missing := uncovered_operations():
            sys.exit(f"No case covers {', '.join(sorted(missing))}.")
        for scale in scales or _SCALES:
            for table in of_executions() if scale == "executions" else of_histories(scale):
                click.echo("\n".join(table.lines()) + "\n")
        if "commands" in choices.parts:
            with closing(Host()) as host, serving(host) as endpoint:
                click.echo(f"Starting Python adds {commands.seconds_to_start(endpoint) * 1_000:.0f} ms to a command.")


if __name__ == "__main__":
    main()
