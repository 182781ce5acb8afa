"""The results as text."""

from collections.abc import Iterator
from statistics import median

from benchmarks.peers.races import Race
from benchmarks.peers.rounds import Results
from benchmarks.peers.targets import verdicts


def report(results: Results) -> Iterator[str]:
    """Yields the lines of the figures, and then of the targets."""
    yield "Each figure is the median of the rounds (least-most). CPU is the client's and the server's together."
    for race in Race:
        rows = {name: rounds for (name, run), rounds in results.races.items() if run is race and rounds}
        unit = "workflows a second" if race.in_flight > 1 else "ms a workflow"
        if rows:
            yield f"\n{f'{race.label}, {race.in_flight} in flight':40}{unit:28}CPU ms a workflow"
        for name, rounds in rows.items():
            speeds = [figures.per_second if race.in_flight > 1 else figures.milliseconds for figures in rounds]
            yield f"  {name:38}{_summary(speeds):28}{_summary([figures.cpu_milliseconds for figures in rounds])}"
    yield ""
    for (name, measure), figures in sorted(results.footprints.items(), key=lambda row: row[0][::-1]):
        if figures:
            yield f"{f'{name}: {measure}':40}{_summary(figures)}"
    yield "\nTargets. A ratio says how many times as fast the first is as the second."
    for verdict in verdicts(results):
        bound = f"at {'most' if verdict.is_ceiling else 'least'} {verdict.bound:.3g}"
        outcome = "met" if verdict.is_met else "MISSED"
        yield f"  {verdict.subject:76}{_summary(verdict.figures, 2):24}{bound:15}{outcome}"


def _summary(figures: list[float], decimals: int = 1) -> str:
    return f"{median(figures):.{decimals}f} ({min(figures):.{decimals}f}-{max(figures):.{decimals}f})"
