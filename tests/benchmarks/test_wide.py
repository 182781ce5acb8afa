"""The wide benchmark runs, at tiny sizes, and notices what it is there to notice."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.wide import operations
from benchmarks.wide.__main__ import uncovered_operations
from benchmarks.wide.host import WrongAnswer
from benchmarks.wide.measuring import Case, Cost, Costs, measure
from benchmarks.wide.report import Row


@pytest.mark.parametrize("part", ["operations", "commands", pytest.param("pages", marks=pytest.mark.toolchain)])
def test_each_part_runs(part):
    options = ["--part", part, "--executions", "60", "--events", "20", "--rounds", "1"]
    command = [sys.executable, "-m", "benchmarks.wide", *options]
    ran = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.count(f"### {part.title()}, ") == 3


def test_an_operation_without_a_case_is_noticed(monkeypatch):
    cases = operations.by_executions
    monkeypatch.setattr(
        operations, "by_executions", lambda stored: (case for case in cases(stored) if case.name != "TagResource")
    )
    assert uncovered_operations() == {"TagResource"}


def test_a_case_that_does_not_call_its_operation_fails(domain):
    def attempt(watch):
        with domain.host.watching("ListDomains", watch):
            domain.start()

    with pytest.raises(WrongAnswer, match="never called"):
        measure(domain.host, Case("ListDomains", attempt), 1)


def test_only_a_cold_function_reads_the_run_and_the_scheduler_is_left_out(domain):
    run = domain.start()

    def attempt(watch):
        with watch:
            domain.call("SignalWorkflowExecution", **run.execution, signalName="nudge")

    costs = measure(domain.host, Case("signal", attempt), 1)
    assert (costs.warm.calls, costs.warm.requests, costs.warm.bytes_read) == (1, 1, 0)
    assert costs.cold.bytes_read > 0


@pytest.mark.parametrize(
    ("kilobytes", "growth"), [((5, 6, 7), ""), ((5, 500, 600), "levels off"), ((5, 500, 5_000), "**grows**")]
)
def test_growth_is_flagged(kilobytes, growth):
    costs = [Costs(Cost(0.001), Cost(0.001, bytes_read=size * 1_000)) for size in kilobytes]
    assert Row("", costs).growth == growth
