"""Writes samples of open runs into FOLDER: for each feature below, the first generated program that shows it.

A format's samples are written once, by the swflet that has that format, and never again:

    python -m tests.swflet.flow.samples.write_samples tests/swflet/flow/samples/format-1 --release CHECKOUT_OF_b281394
    python -m tests.swflet.flow.samples.write_samples tests/swflet/flow/samples/format-2
"""

import json
import logging
from contextlib import closing
from itertools import count
from pathlib import Path
from random import Random

import click

from tests.swflet.flow.samples.storage import save
from tests.swflet.flow.simulation.fleets import UnchangingFleet, UpgradingFleet
from tests.swflet.flow.simulation.programs import generate
from tests.swflet.flow.simulation.world import World

# For each: a text that the program has, and texts that the histories of its open runs have. Quotes are left out.
_FEATURES = {
    "task-group": ("kind: group", "-undo-1", "-undo-2", "ActivityTaskCancelRequested"),
    "race": ("kind: race", "-won-by-", "ActivityTaskCancelRequested", "TimerCanceled"),
    "as-completed": ("kind: as_completed", "ActivityTaskCompleted", "TimerFired"),
    "retries": ("kind: step", "#3", "ActivityTaskTimedOut"),
    "local-activities": ("kind: twins", "swflet.local", "ActivityTaskCompleted"),
    "child": ("kind: child", "ChildWorkflowExecutionStarted", "ActivityTaskCompleted"),
    "cancelled": ("is_cancelled: true", "WorkflowExecutionCancelRequested", "ActivityTaskCancelRequested"),
    "carried-signals": ("reader: main", "$carried", "ActivityTaskScheduled"),
    "async-handlers": ("reader: async handler", "continuedExecutionRunId", "ActivityTaskScheduled"),
    "dropped-signal": ("reader: main", "no number", "ActivityTaskCompleted"),
    "late-close": ("workflow: tree", "CompleteWorkflowExecutionFailed"),
    "saga": ("workflow: saga", "refund-0"),
    "fan-out": ("kind: fan_out", "swflet.batch", "ActivityTaskCompleted"),
    "schedule": ("overlap: buffer", "ChildWorkflowExecutionStarted"),
    "many-timers": ("count: 1020", "TimerFired"),
    "model": ("kind: model", "unitPrice:8"),
    "cut-short": ("workflow: tree", "swflet.more.", "ActivityTaskCompleted"),
}
_ONLY_IN_RELEASE = {
    "resumed": ("is_resumed: true", "results:", "ActivityTaskScheduled"),
    "subclass": ("is_subclass: true", "wrapping", "unitPrice:8"),
}
_SINCE_RELEASE = {
    "hold": ("reader: background", "hold:"),
    "bug-cleaned-up": ("workflow: saga", "error:KeyError"),
    "unregistered": ("kind: set_at_once", "ScheduleActivityTaskFailed"),
}


def _plain(value):
    return json.dumps(value).replace('"', "").replace("\\", "")


def _try_seed(seed, fleet, wanted, folder):
    """Saves the seed's world after its storm if it shows a wanted feature, and returns that feature's name."""
    random, items = Random(seed), {}
    program = generate(random, for_release=fleet.has_release)
    if not (names := [name for name, texts in wanted.items() if texts[0] in _plain(program)]):
        return None
    world = World(random, program, fleet, on_write=lambda pk, sk, item: items.update({(pk, sk): item}))
    with closing(world), fleet.serving(program):
        world.storm()
        world.rig.settle()
        shown = _plain([events for execution, events in world.histories() if world.is_open(execution)])
    name = next((name for name in names if all(text in shown for text in wanted[name][1:])), None)
    if name and not (world.ledger.has_closed or world.ledger.stuck):
        save(folder / f"{name}.json.gz", world, [item for item in items.values() if item])
        return name
    return None


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--release", type=click.Path(exists=True, path_type=Path), help="The checkout that makes the decisions.")
def main(folder, release):
    logging.disable()
    folder.mkdir(exist_ok=True)
    wanted = _FEATURES | (_ONLY_IN_RELEASE if release else _SINCE_RELEASE)
    with UpgradingFleet(release, alternates=False) if release else UnchangingFleet() as fleet:
        for seed in count():
            if name := _try_seed(seed, fleet, wanted, folder):
                print(f"{name}: seed {seed}", flush=True)
                del wanted[name]
            if not wanted:
                break


if __name__ == "__main__":
    main()
