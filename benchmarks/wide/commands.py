"""The cases of the command line. Commands run in this process, so their times leave out starting Python."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

from click.testing import CliRunner

from benchmarks.wide.domain import ORDER, PAYLOAD, Domain, Run, expect_runs
from benchmarks.wide.host import WrongAnswer, expect
from benchmarks.wide.long_runs import LongRuns
from benchmarks.wide.measuring import Case, Watch
from benchmarks.wide.population import ANSWER, BACKLOG, COMMON_TAG, CRON, RARE_TAG, Population
from swflet.cli import main

_LISTED, _BATCH = 50, 10
_UNFINISHED = ("FAILED", "TIMED_OUT", "TERMINATED", "CANCELED")
_UNWATCHED = nullcontext()


class _Terminal:
    """Runs `swflet` commands against one domain."""

    def __init__(self, endpoint: str, domain: Domain) -> None:
        self._endpoint, self._domain = endpoint, domain

    def text(self, line: str, watch: Watch = _UNWATCHED) -> str:
        domain = [] if line.startswith("domain") else ["--domain", self._domain.name]
        words = [*line.split(), "--endpoint", self._endpoint, *domain]
        with watch:
            result = CliRunner().invoke(main, words, catch_exceptions=False)
        if result.exit_code:
            raise WrongAnswer(f"`swflet {line}` ended with {result.exit_code}: {result.output[-500:]}")
        return result.stdout

    def json(self, line: str, watch: Watch = _UNWATCHED) -> Any:
        return json.loads(self.text(f"{line} --json", watch))

    def case(self, line: str, check: Callable[[Any], None], *, name: str = "", grows_with: str = "") -> Case:
        return Case(name or f"`{line}`", lambda watch: check(self.json(line, watch)), grows_with=grows_with)


def seconds_to_start(endpoint: str) -> float:
    """Returns what a process of its own adds to a command: the least of three tries."""

    def seconds(run: Callable[[], object]) -> float:
        began = time.perf_counter()
        run()
        return time.perf_counter() - began

    words = ["domain", "list", "--endpoint", endpoint]
    apart = partial(subprocess.run, [sys.executable, "-m", "swflet", *words], capture_output=True, check=True)
    within = partial(CliRunner().invoke, main, words)
    return min(seconds(apart) for _ in range(3)) - min(seconds(within) for _ in range(3))


def by_executions(stored: Population, endpoint: str) -> Iterator[Case]:
    """Yields the commands to measure against a table of many executions."""
    terminal = _Terminal(endpoint, stored.shop)
    yield from _searches(stored, terminal)
    yield from _readings(stored, terminal)
    yield from _actions(stored.shop, terminal)
    yield from _of_the_registry(stored, terminal)


def by_events(runs: LongRuns, endpoint: str) -> Iterator[Case]:
    """Yields the commands to measure against a long history."""
    terminal = _Terminal(endpoint, runs.domain)

    def show(watch: Watch) -> None:
        long = runs.open()
        findings = terminal.json(f"workflow show {long.run.id}", watch)["findings"]
        expect(len(findings), long.open_activities + runs.is_wide)

    def stuck(watch: Watch) -> None:
        run = runs.open().run
        expect_runs(terminal.json("workflow list --stuck", watch), [run])

    def history(last: int | None, watch: Watch) -> None:
        long = runs.open()
        table = terminal.text(f"workflow history {long.run.id}" + (f" --last {last}" if last else ""), watch)
        ids = range(1, long.events + 1)
        expect([int(line.split()[0]) for line in table.splitlines()[1:]], list(ids[-last:] if last else ids))

    def show_closed(watch: Watch) -> None:
        run = runs.closed.run
        shown = terminal.json(f"workflow show {run.id} --run-id {run.run_id}", watch)
        expect((shown["input"], shown["failure"]["reason"]), (PAYLOAD, "OPERATOR_INITIATED"))

    def restart(verb: str, watch: Watch) -> None:
        _restart(runs.domain, terminal, verb, runs.closed.run, watch)

    oldest_open = "the age of what is open"
    yield Case("`workflow show`", show, grows_with=oldest_open)
    yield Case("`workflow show`, closed", show_closed)
    yield Case("`workflow list --stuck`, of that run", stuck, grows_with=oldest_open)
    yield Case("`workflow history --last 10`", partial(history, 10), grows_with=runs.cold_reads_grow_with)
    yield Case("`workflow history`", partial(history, None), grows_with="what it prints")
    yield Case("`workflow rerun`", partial(restart, "rerun"))
    yield Case("`workflow resume`", partial(restart, "resume"), grows_with="what it reuses")


def _searches(stored: Population, terminal: _Terminal) -> Iterator[Case]:
    matching, stuck = stored.shop.matching, stored.stuck[::-1]
    searches = {
        "": matching(),
        f" --tag {RARE_TAG}": matching(tag=RARE_TAG),
        " --type audit": matching(name="audit"),
        " --status canceled": matching("CANCELED"),
        f" --id {CRON}": matching(id=CRON),
        " --status canceled --status timed-out": matching("CANCELED", "TIMED_OUT"),
        f" --tag {COMMON_TAG} --type audit": matching(name="audit", tag=COMMON_TAG),
        f" --tag {COMMON_TAG} --status canceled": matching("CANCELED", tag=COMMON_TAG),
        f" --tag {COMMON_TAG} --type order --status completed": matching("COMPLETED", name="order", tag=COMMON_TAG),
        " --stuck": stuck,
    }
    for filters, runs in searches.items():
        line = f"workflow list{filters}"
        yield terminal.case(f"{line} --limit {_LISTED}", partial(expect_runs, runs=runs[:_LISTED]), name=f"`{line}`")
    yield terminal.case("workflow list --version 0", partial(expect_runs, runs=[]), grows_with="all runs")
    for filters, runs, reason in (
        ("", matching(), "the count"),
        (f" --tag {RARE_TAG}", matching(tag=RARE_TAG), ""),
        (f" --tag {COMMON_TAG} --type audit", matching(name="audit", tag=COMMON_TAG), ""),
        (" --status failed --status timed-out", matching("FAILED", "TIMED_OUT"), "the count"),
        (" --stuck", stuck, "open runs"),
    ):
        yield terminal.case(f"workflow count{filters}", partial(expect, wanted={"count": len(runs)}), grows_with=reason)
    unfinished = matching(*_UNFINISHED, name="order", version="1")
    yield terminal.case("workflow rerun --type order --version 1 --dry-run", partial(expect_runs, runs=unfinished))


def _readings(stored: Population, terminal: _Terminal) -> Iterator[Case]:
    opened, closed = stored.rare_open_run, stored.rare_closed_run

    def backlogs(lists: list[Any]) -> None:
        expect({each["kind"].title(): each["backlog"] for each in lists if each["name"] == BACKLOG}, stored.backlogs)

    def replay(watch: Watch) -> None:
        expect(opened.run_id in terminal.text("replay benchmarks.wide.audit --open", watch), True)

    checks: dict[str, tuple[str, Callable[[Any], None]]] = {
        "`workflow show`": (f"show {opened.id}", lambda run: expect(run["findings"][0]["kind"], "signal")),
        "`workflow show`, closed": (f"show {closed.id}", lambda run: expect(run["result"], PAYLOAD)),
        "`workflow show`, id with many runs": (f"show {CRON}", lambda run: expect(len(run["findings"]), 1)),
        "`workflow history`": (f"history {opened.id}", lambda history: expect(len(history["events"]), 4)),
        "`workflow wait`": (f"wait {closed.id}", lambda outcome: expect(outcome["result"], json.loads(PAYLOAD))),
        "`workflow query`": (f"query {opened.id} total", partial(expect, wanted=json.loads(ANSWER))),
    }
    for name, (words, check) in checks.items():
        yield terminal.case(f"workflow {words}", check, name=name)
    yield terminal.case("tasks", backlogs, grows_with="the backlogs")
    yield terminal.case(f"tasks {BACKLOG}", backlogs, name="`tasks LIST`", grows_with="the backlogs")
    yield Case("`replay --open`", replay, grows_with="open runs")


def _actions(shop: Domain, terminal: _Terminal) -> Iterator[Case]:
    def start(watch: Watch) -> None:
        started = terminal.json(f"workflow start refund --id {shop.new_name('refund')} --input {PAYLOAD}", watch)
        shop.call("TerminateWorkflowExecution", **started)

    def tell(words: str, event_type: str, watch: Watch) -> None:
        run = shop.start(on="unserved")
        terminal.text(f"workflow {words} {run.id}", watch)
        expect(shop.last_event(run)["eventType"], f"WorkflowExecution{event_type}")

    def batch(watch: Watch) -> None:
        tag = shop.new_name("batch")
        for _ in range(_BATCH):
            shop.start(tags=(tag,))
        reports = terminal.json(f"workflow terminate --tag {tag} --yes", watch)
        expect([report["outcome"] for report in reports], ["done"] * _BATCH)

    def restart(verb: str, watch: Watch) -> None:
        _restart(shop, terminal, verb, shop.close(shop.start(), "FAILED"), watch)

    case = partial(Case, adds_data=True)
    yield case("`workflow start`", start)
    yield case("`workflow signal`", partial(tell, "signal --name nudge", "Signaled"))
    yield case("`workflow cancel`", partial(tell, "cancel", "CancelRequested"))
    yield case("`workflow terminate`", partial(tell, "terminate", "Terminated"))
    yield case(f"`workflow terminate --tag`, of {_BATCH} runs", batch)
    for verb in ("resume", "rerun"):
        yield case(f"`workflow {verb}`", partial(restart, verb))


def _restart(domain: Domain, terminal: _Terminal, verb: str, run: Run, watch: Watch) -> None:
    line = f"workflow {verb} {run.id} --run-id {run.run_id}"
    if verb == "resume":  # an earlier round may have resumed it, or have left a later run
        run_id = run.run_id
        while later := terminal.json(f"workflow show {run.id} --run-id {run_id}")["rewoundTo"]:
            run_id = later[-1]
        line = line.replace(run.run_id, run_id)
        (latest,) = terminal.json(f"workflow list --id {run.id} --limit 1")
        line += f" --latest-run-id {latest['execution']['runId']}"
    report = terminal.json(line, watch)
    domain.call("TerminateWorkflowExecution", workflowId=run.id, runId=report["newRunId"])


def _of_the_registry(stored: Population, terminal: _Terminal) -> Iterator[Case]:
    shop = stored.shop

    def change(noun: str, verb: str, watch: Watch) -> None:
        subject = ("workflow " if noun == "type" else "") + shop.new_name(noun)
        for step, more, status in (
            ("register", "", "REGISTERED"),
            ("deprecate", " --yes", "DEPRECATED"),
            ("undeprecate", "", "REGISTERED"),
        ):
            outcome = terminal.json(f"{noun} {step} {subject}{more}", watch if step == verb else _UNWATCHED)
            expect(outcome["status"], status)
            if step == verb:
                return

    def binding(command: str, watch: Watch) -> None:
        for words, lines in (("bind worker", 2), ("bindings", 2), ("unbind", 0)):
            expect(len(terminal.text(words, watch if words == command else _UNWATCHED).splitlines()), lines)

    yield terminal.case("domain list", lambda infos: expect(len(infos), 2))
    yield terminal.case("domain describe shop", lambda found: expect(found["domainInfo"]["name"], shop.name))
    yield terminal.case("type list", lambda infos: expect(len(infos), 5))
    yield terminal.case(
        "type describe workflow order --version 2", lambda found: expect(found["typeInfo"]["workflowType"], ORDER)
    )
    for noun in ("domain", "type"):
        for verb in ("register", "deprecate", "undeprecate"):
            yield Case(f"`{noun} {verb}`", partial(change, noun, verb), adds_data=True)
    for command in ("bind worker", "bindings", "unbind"):
        yield Case(f"`{command}`", partial(binding, command))
