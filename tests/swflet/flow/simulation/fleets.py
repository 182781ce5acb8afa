"""The workers of a simulation: which of them takes a task, and what a killed one comes back as."""

import asyncio
from contextlib import ExitStack
from itertools import count

from tests.swflet.flow.simulation.remote_worker import RemoteWorker
from tests.swflet.flow.simulation.worker import Worker, limits


class Fleet(ExitStack):
    """Two workers in this process, under a rolling deployment. Each start emulates another order of sets."""

    release = None  # the worker that runs the released swflet, if there is one

    def __init__(self):
        super().__init__()
        self.workers, self._lives = self._make_workers(), count()
        self.warm_lives = {}  # for each worker that has a cache, a number that changes when that is lost

    @property
    def has_release(self):
        return self.release is not None

    def _make_workers(self):
        runner = self.enter_context(asyncio.Runner())
        return [Worker(runner), Worker(runner)]

    def serving(self, program):
        """Returns the context in which the workers serve this program."""
        for worker in self.workers:
            if isinstance(worker, RemoteWorker):
                worker.set_limits(are_small=program["has_small_limits"])
        stack = limits(are_small=program["has_small_limits"])
        for worker in self.workers:
            stack.callback(worker.stop)
        return stack

    def pick(self, random, *, is_calm):
        """Returns the worker for a task. As with sticky lists, it is mostly the same one."""
        return self.workers[random.random() < 0.25]

    def restart(self, worker, random, *, is_calm, is_mended=False):
        """Kills a worker, and starts another in its place."""
        settings = {
            "cache_size": random.choice((0, 100, 100, 100)),
            "lacks_activities": not is_calm and random.random() < 0.15,
            "is_edited": random.random() < 0.5 or is_calm,  # the deployment ends with the storm
            "set_order": random.randrange(1_000),
            "is_mended": is_mended,
        }
        worker.restart(**settings | self._fixed_settings())
        self.warm_lives[worker] = next(self._lives) if settings["cache_size"] else None

    def _fixed_settings(self):
        return {}


class ProcessFleet(Fleet):
    """Two real processes with different hash seeds."""

    def _make_workers(self):
        return [self.enter_context(RemoteWorker(hash_seed)) for hash_seed in (1, 2)]

    def _fixed_settings(self):
        return {"set_order": None}


class UnchangingFleet(Fleet):
    """Workers whose code and order of sets never change, as format 1 needs."""

    def _fixed_settings(self):
        return {"set_order": 0, "is_edited": False, "lacks_activities": False}


class UpgradingFleet(UnchangingFleet):
    """The release works during the storm, and today's code after it. With `alternates` they share the storm."""

    def __init__(self, checkout, *, alternates):
        super().__init__()
        self.release, self._alternates = self.enter_context(RemoteWorker(1, checkout)), alternates
        self.workers[0] = self.release

    def pick(self, random, *, is_calm):
        return self.workers[is_calm or (self._alternates and random.random() < 0.5)]
