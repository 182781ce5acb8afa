"""The job that the simulator hands to its processes, which cannot import it from `__main__.py`."""

import traceback
from collections import Counter

from tests.chalicelib.simulation.kernel import Violation
from tests.chalicelib.simulation.world import World


def attempt(seed):
    """Simulates one seed, and returns it with its count of each event type and its traceback, if it failed."""
    try:
        return seed, World(seed).run().ledger.event_types, None
    except (Violation, Exception):
        return seed, Counter(), traceback.format_exc()
