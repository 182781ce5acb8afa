"""Markdown tables, in which a row that grows with size says so."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from benchmarks.wide.measuring import Case, Cost, Costs

# A cost has grown if it is so many times as large, and larger by more than chance would make it. How far back a cold
# function finds a checkpoint is such a chance.
_TIMES, _TIMES_AS_SLOW = 2, 4
_SLACK = Cost(seconds=0, cpu_seconds=0.003, calls=1, requests=2, bytes_read=64_000)


@dataclass
class Row:
    """One case's costs, by size."""

    grows_with: str
    costs: list[Costs] = field(default_factory=list)

    @property
    def growth(self) -> str:
        """Whether the cost grows, levels off or stays the same.

        A page that the smallest size cannot fill costs more at the next, and no more after that.
        """
        if len(self.costs) > 1 and _has_grown(self.costs[-2], self.costs[-1]):
            return f"**grows** with {self.grows_with}" if self.grows_with else "**grows**"
        return "levels off" if _has_grown(self.costs[0], self.costs[-1]) else ""


@dataclass
class Table:
    """The rows of one part at one scale."""

    title: str
    sizes: Sequence[int]
    shows_calls: bool
    rows: dict[str, Row] = field(default_factory=dict)

    def add(self, case: Case, costs: Costs) -> None:
        self.rows.setdefault(case.name, Row(case.grows_with)).costs.append(costs)

    def lines(self) -> Iterator[str]:
        calls = " / SWF calls" if self.shows_calls else ""
        yield from (f"### {self.title}", "", f"Each cell is ms{calls} / DynamoDB requests / KB read.", "")
        headings = [f"{state} {size:,}" for state in ("Warm", "Cold") for size in self.sizes]
        yield _line("", *headings, "Growth")
        yield "|---" * (len(headings) + 2) + "|"
        for name, row in self.rows.items():
            costs = [each.warm for each in row.costs] + [each.cold for each in row.costs]
            yield _line(name, *map(self._cell, costs), row.growth)

    def _cell(self, cost: Cost) -> str:
        counts = [cost.calls, cost.requests] if self.shows_calls else [cost.requests]
        figures = _figure(cost.seconds * 1_000), *(f"{count:,}" for count in counts), _figure(cost.bytes_read / 1_000)
        return " / ".join(figures)


def _has_grown(smaller: Costs, larger: Costs) -> bool:
    return any(
        after.cpu_seconds > before.cpu_seconds * _TIMES_AS_SLOW + _SLACK.cpu_seconds
        or after.calls > before.calls * _TIMES + _SLACK.calls
        or after.requests > before.requests * _TIMES + _SLACK.requests
        or after.bytes_read > before.bytes_read * _TIMES + _SLACK.bytes_read
        for before, after in ((smaller.warm, larger.warm), (smaller.cold, larger.cold))
    )


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 9.95 else f"{number:.2g}"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
