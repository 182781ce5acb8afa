"""Simulated time, with the seed's randomness."""

import math
import random

from benchmarks.aws.timeline import Timeline
from chalicelib.engine.run import SECOND

_MAX_STEPS = 300_000


class Violation(BaseException):
    """Not an Exception, so that the service cannot swallow it."""


def require(holds, *complaint):
    if not holds:
        raise Violation(*complaint)


class Kernel(Timeline):
    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)
        self._steps = 0

    def chance(self, probability):
        return self.random.random() < probability

    def span(self, least_seconds, most_seconds):
        """Each order of magnitude is as likely as any other."""
        return round(math.exp(self.random.uniform(math.log(least_seconds), math.log(most_seconds))) * SECOND)

    def sleep(self, duration):
        self._steps += 1
        require(self._steps < _MAX_STEPS, "the work never ends")
        super().sleep(duration)
