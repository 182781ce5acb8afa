import ast
import logging
import os
import subprocess
import sys
from collections import Counter

import pytest

from tests.swflet.flow.simulation.faults import FAULTS
from tests.swflet.flow.simulation.fleets import Fleet, ProcessFleet
from tests.swflet.flow.simulation.ledger import Violation
from tests.swflet.flow.simulation.mutation import exposure, mutated_source
from tests.swflet.flow.simulation.remote_worker import ROOT
from tests.swflet.flow.simulation.world import simulate


@pytest.fixture(autouse=True)
def _quiet():
    """Activities fail on purpose, and logging that takes time."""
    logging.disable()
    yield
    logging.disable(logging.NOTSET)


def counts_of(seeds, fleet, option=""):
    counts = Counter()
    for seed in seeds:
        try:
            counts += simulate(seed, fleet).counts
        except Violation as violation:
            repeat = f"python -m tests.swflet.flow.simulation --first-seed {seed} --programs 1 {option}"
            pytest.fail(f"{violation}\nRepeat it with: {repeat}")
    return counts


def test_the_quick_seeds_find_nothing_and_meet_every_kind_of_fault():
    with Fleet() as fleet:
        counts = counts_of(range(120), fleet)
    assert counts.keys() >= {
        *("full replays", "lost answers", "holds", "stuck", "ActivityTaskTimedOut", "DecisionTaskTimedOut"),
        *("ScheduleActivityTaskFailed", "CompleteWorkflowExecutionFailed", "ContinueAsNewWorkflowExecutionFailed"),
        *("ChildWorkflowExecutionCompleted", "ActivityTaskCanceled", "TimerCanceled", "WorkflowExecutionFailed"),
    }


def test_real_processes_with_different_hash_seeds_find_nothing():
    with ProcessFleet() as fleet:
        counts = counts_of(range(120, 150), fleet, "--processes")
    assert counts["full replays"] > 30


def test_a_seed_repeats_exactly_in_another_process():
    script = "from tests.swflet.flow.simulation.test_simulation import Fleet, simulate\n"
    script += "with Fleet() as fleet: print([simulate(seed, fleet).effects for seed in range(5)])"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment, text=True)
    with Fleet() as fleet:
        assert printed == f"{[simulate(seed, fleet).effects for seed in range(5)]}\n"


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_each_fault_can_still_be_put_back(fault):
    assert ast.parse(mutated_source(fault)).body


def test_the_simulator_fails_with_a_fault_put_back():
    """This one is exposed within a few seeds. `make mutants-framework` tries them all."""
    assert exposure(next(fault for fault in FAULTS if fault.name == "unread signals are not reported"), 100)
