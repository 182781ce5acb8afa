"""Has the contestants take turns, so that all meet the same noise."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from benchmarks.peers import servers
from benchmarks.peers.contestants import EMPTY, FULL, MOTO, Contestant, Entrant, Figures, entered
from benchmarks.peers.races import Race
from benchmarks.workload import WorkloadFailed

FIRST_CALL, MEMORY = "first answered call, ms", "memory then, MB"
RESET_EMPTY, RESET_USED, RESET_FULL = "reset when empty, ms", "reset after a round, ms", "reset when full, ms"


@dataclass
class Results:
    """All that was measured. Each list has a figure for each round."""

    races: dict[tuple[str, Race], list[Figures]] = field(default_factory=lambda: defaultdict(list))
    footprints: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    failures: dict[str, str] = field(default_factory=dict)  # by contestant; each ended its part in the run


def run_rounds(contestants: list[Contestant], rounds: int, stored: int, tell: Callable[[str], None]) -> Results:
    """Runs every race in every round. `stored` is how many executions the full emulator holds."""
    results = Results()
    with ExitStack() as stack:
        entrants = {contestant.name: stack.enter_context(entered(contestant)) for contestant in contestants}
        for entrant in entrants.values():
            with _noting_failure(entrant, results):
                entrant.warm_up()
        if FULL in entrants:
            tell(f"Storing {stored:,} finished executions")
            entrants[FULL].fill(stored)
        order = list(entrants.values())
        for number in range(1, rounds + 1):
            tell(f"Round {number} of {rounds}")
            for race in Race:
                for entrant in order:
                    if number <= (entrant.contestant.max_rounds or rounds):
                        _take_turn(entrant, race, results)
            order.reverse()  # nobody always goes before its rival
            if EMPTY in entrants:
                results.footprints["swflet", RESET_USED].append(entrants[EMPTY].empty() * 1_000)
            if MOTO in entrants:
                _measure_fresh_servers(results)
        if FULL in entrants:
            results.footprints["swflet", RESET_FULL].append(entrants[FULL].empty() * 1_000)
    return results


def _take_turn(entrant: Entrant, race: Race, results: Results) -> None:
    name = entrant.contestant.name
    if race in entrant.contestant.workflows and name not in results.failures:
        with _noting_failure(entrant, results):
            figures = entrant.run(race)
            results.races[name, race].append(figures)


@contextmanager
def _noting_failure(entrant: Entrant, results: Results) -> Iterator[None]:
    """Records a contestant's failure and goes on, since the others' figures are still worth having."""
    try:
        yield
    except WorkloadFailed as failure:
        results.failures[entrant.contestant.name] = str(failure)


def _measure_fresh_servers(results: Results) -> None:
    for name, starting in (("swflet", servers.emulator("--in-memory")), ("moto_server", servers.moto())):
        with starting as server:
            results.footprints[name, FIRST_CALL].append(server.seconds_to_first_answer * 1_000)
            results.footprints[name, MEMORY].append(server.megabytes())
            results.footprints[name, RESET_EMPTY].append(server.reset() * 1_000)
