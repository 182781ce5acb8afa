"""Runs that were left open in each stored format replay under today's code, and finish with the right effects."""

import asyncio
from contextlib import closing

import pytest

from swflet.flow.markers import FORMAT
from swflet.flow.payloads.packing import Payloads
from swflet.flow.replay.decider import Decider
from swflet.flow.replay.published import format_of
from tests.swflet.flow.samples.activities import Process, process
from tests.swflet.flow.samples.storage import FOLDER, load
from tests.swflet.flow.simulation.fleets import UnchangingFleet
from tests.swflet.flow.simulation.ledger import attributes_of
from tests.swflet.flow.simulation.worker import catalogue

SAMPLES = sorted(FOLDER.glob("format-*/*.json.gz"))


def test_every_format_has_samples():
    assert {path.parent.name for path in SAMPLES} == {f"format-{number}" for number in range(1, FORMAT + 1)}


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.name.partition('.')[0]}")
def test_an_open_run_replays_and_finishes(path):
    with UnchangingFleet() as fleet, closing(load(path, fleet)) as world, fleet.serving(world.program):
        histories, format = world.histories(), int(path.parent.name.removeprefix("format-"))
        contexts = [attributes_of(event).get("executionContext", "") for _, events in histories for event in events]
        assert max(map(format_of, contexts)) == format
        assert any(world.is_open(execution) for execution, _ in histories)
        vars(process).update(vars(Process(set_order=0)))
        for execution, events in histories:
            asyncio.run(Decider(catalogue().workflows.values(), Payloads()).check(execution, events))
        assert not world.finish(has_release=format == 1).stuck
