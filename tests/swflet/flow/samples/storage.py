"""A sample's file: a simulation that was stopped after its storm, with the table that holds its open histories."""

import gzip
import json
from base64 import b64decode, b64encode
from dataclasses import asdict
from pathlib import Path
from random import Random

from tests.swflet.flow.simulation.ledger import Ledger
from tests.swflet.flow.simulation.world import World

FOLDER = Path(__file__).parent


def save(path, world, items):
    """Writes the world. `items` are all of its table's."""
    ledger = {name: value for name, value in asdict(world.ledger).items() if name not in ("counts", "histories")}
    saved = {"program": world.program, "signals": world.signals, "ledger": ledger, "time": world.rig.time}
    text = json.dumps(saved | {"items": items}, default=lambda raw: {"base64": b64encode(raw).decode()})
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def load(path, fleet):
    """Returns the world in a file, with this fleet's workers."""
    text = gzip.decompress(path.read_bytes())
    saved = json.loads(text, object_hook=lambda plain: b64decode(plain["base64"]) if "base64" in plain else plain)
    world = World(Random(path.name), saved["program"], fleet, items=saved["items"])
    world.signals, world.ledger, world.rig.time = saved["signals"], Ledger(**saved["ledger"]), saved["time"]
    return world
