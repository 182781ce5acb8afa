import ast
import subprocess
import sys

import pytest
from botocore.session import get_session

from tests.chalicelib.simulation.guards import GUARDS
from tests.chalicelib.simulation.mutation import ROOT, exposure, mutated_source
from tests.chalicelib.simulation.world import World

QUICK_SEEDS = range(12)
# Each of these is exposed within a few seeds. `make mutants` tries every guard.
SAMPLED_GUARDS = ("append is conditional", "own retry is recognised", "a receipt is written with the events")


def test_the_quick_seeds_find_nothing_and_use_all_13_decisions():
    seen = set()
    for seed in QUICK_SEEDS:
        try:
            seen |= World(seed).run().ledger.event_types.keys()
        except BaseException as error:
            pytest.fail(f"{error!r}\nRepeat it with: python -m tests.chalicelib.simulation --seed {seed}")
    shapes = get_session().get_service_model("swf")
    of_decisions = {
        event_type
        for event_type in shapes.shape_for("EventType").enum
        if "decisionTaskCompletedEventId" in shapes.shape_for(f"{event_type}EventAttributes").members
        and (event_type == "WorkflowExecutionFailed" or not event_type.endswith("Failed"))
    }
    assert len(of_decisions) == 13
    assert of_decisions | {"rewind", "adoption", "pause"} <= seen


def test_a_seed_repeats_exactly_in_another_process():
    script = "from tests.chalicelib.simulation.world import World\n"
    script += "print([r.events for r in World(3).run().ledger.runs.values()])"
    printed = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout
    assert printed == f"{[run.events for run in World(3).run().ledger.runs.values()]}\n"


@pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: guard.name)
def test_each_listed_guard_is_still_in_the_code(guard):
    assert ast.parse(mutated_source(guard)).body


@pytest.mark.parametrize("name", SAMPLED_GUARDS)
def test_the_simulator_fails_without_a_guard(name):
    assert exposure(next(guard for guard in GUARDS if guard.name == name), 1_000)
