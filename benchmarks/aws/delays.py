"""How long AWS takes. docs/reference/performance.md gives the source of each figure, or says that it is a guess."""

from math import log
from random import Random
from typing import NamedTuple

_SIGMAS_TO_90TH = 1.2816


class Delay(NamedTuple):
    """A log-normal delay, given by its median and 90th percentile in milliseconds."""

    median: float
    ninetieth: float

    def draw(self, random: Random) -> int:
        """Returns a sample, in microseconds."""
        return round(
            1_000 * self.median * random.lognormvariate(0, log(self.ninetieth / self.median) / _SIGMAS_TO_90TH)
        )


# A request's round trip, by service.
REQUESTS = {
    "dynamodb": Delay(5, 7),
    "lambda": Delay(15, 20),
    "sqs": Delay(8, 17),
    "events": Delay(20, 40),
    "sts": Delay(30, 60),
    "secretsmanager": Delay(30, 60),
    "iam": Delay(100, 200),
}
HTTP_API = Delay(15, 20)  # with the invocation behind it
HANDSHAKE = Delay(10, 15)  # a client's first request
QUEUE_DELIVERY = Delay(16.2, 33.8)  # from the start of the send

# Lambda reads a shard four times a second. With this much more, the median is the published 213 ms.
STREAM_READ_EVERY, STREAM_LAG = 250_000, 88_000
WHOLE_CORE_MB = 1_769
