"""What swflet sets out to reach. Ratios are taken within each round, where both sides met the same noise."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from benchmarks.peers import contestants as who
from benchmarks.peers.races import Race
from benchmarks.peers.rounds import FIRST_CALL, MEMORY, RESET_EMPTY, RESET_FULL, RESET_USED, Results

# Our contestant, its rival, the race, and how many times as fast ours is to be.
_SPEEDS = [
    *(
        (who.IN_MEMORY, temporal, race, least)
        for temporal in (who.TEMPORAL, who.EAGER_TEMPORAL)
        for race, least in {Race.LATENCY: 3, Race.THROUGHPUT: 3, Race.FAN_OUT: 1, Race.LONG_SEQUENCE: 1}.items()
    ),
    (who.DATA_FOLDER, who.TEMPORAL_ON_FILE, Race.THROUGHPUT, 4),
    (who.DATA_FOLDER, who.DBOS, Race.LOCAL_THROUGHPUT, 2),
    (who.EMPTY, who.NO_STORAGE, Race.LATENCY, 1 / 1.5),
    (who.EMPTY, who.NO_STORAGE, Race.THROUGHPUT, 0.8),
    (who.FULL, who.EMPTY, Race.LATENCY, 0.9),
    (who.FULL, who.EMPTY, Race.THROUGHPUT, 0.9),
    (who.GUARDED, who.EMPTY, Race.LATENCY, 1 / 1.1),
]
_CEILINGS = {MEMORY: 150, RESET_EMPTY: 20, RESET_USED: 20, RESET_FULL: 20}


class Verdict(NamedTuple):
    """A target, and each round's figure for it."""

    subject: str
    figures: list[float]
    bound: float
    is_ceiling: bool = False

    @property
    def is_met(self) -> bool:
        return median(self.figures) <= self.bound if self.is_ceiling else median(self.figures) >= self.bound


def verdicts(results: Results) -> Iterator[Verdict]:
    """Yields a verdict on each target whose contestants took part."""
    for ours, rival, race, least in _SPEEDS:
        if ratios := _ratios(_speeds(results, ours, race), _speeds(results, rival, race)):
            yield Verdict(f"{race.label}: {ours} / {rival}", ratios, least)
    first_calls = (results.footprints[name, FIRST_CALL] for name in ("moto_server", "swflet"))
    if ratios := _ratios(*first_calls):
        yield Verdict("first answered call: swflet / moto_server", ratios, 1)
    for measure, ceiling in _CEILINGS.items():
        if figures := results.footprints["swflet", measure]:
            yield Verdict(measure, figures, ceiling, is_ceiling=True)


def _speeds(results: Results, name: str, race: Race) -> list[float]:
    rounds = results.races[name, race]
    if race is Race.LOCAL_THROUGHPUT:  # DBOS gets more done with one in flight
        alone = results.races[name, Race.LOCAL_LATENCY]
        return [max(many.per_second, one.per_second) for many, one in zip(rounds, alone, strict=False)]
    return [figures.per_second if race.in_flight > 1 else 1 / figures.milliseconds for figures in rounds]


def _ratios(above: list[float], below: list[float]) -> list[float]:
    return [one / other for one, other in zip(above, below, strict=False)]
