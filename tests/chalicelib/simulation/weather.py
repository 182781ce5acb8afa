"""What goes wrong, and how often. Each seed turns on its own mixture, so that no fault hides another."""

from dataclasses import dataclass

# Requests, by operation and kind of item.
_SPOTS = (
    *(("PutItem", kind) for kind in ("log", "wakeup", "heartbeat", "receipt", "listing0", "tasks")),
    *(("GetItem", kind) for kind in ("receipt", "wakeup")),
    *(("Query", kind) for kind in ("log", "run")),
    ("DeleteItem", "log"),
    ("TransactWriteItems", "log"),
)


@dataclass(frozen=True)
class Weather:
    crash: float = 0  # at any request, before it or after
    throttle: float = 0
    conflict: float = 0
    sdk_retry: float = 0  # a write is made, its answer is lost, and the SDK sends it again
    false_failure: float = 0  # a write is made and reports an error
    stall: float = 0  # a function stands still before a request
    stall_seconds: float = 1
    late: float = 0  # a stream record, a message or an index update
    repeat: float = 0
    skew_seconds: float = 0
    stir: float = 0  # background work on a workflow id draws clients and repeats to it
    spot: tuple = ()  # one kind of request that often stalls, while all else crowds in on the same workflow id
    spot_seconds: float = 1
    spot_failure: float = 0

    @classmethod
    def draw(cls, random):
        def sometimes(*rates):
            return random.choice((0, *rates))

        return cls(
            crash=sometimes(0.003, 0.02),
            throttle=sometimes(0.003, 0.02),
            conflict=sometimes(0.02),
            sdk_retry=sometimes(0.05),
            false_failure=sometimes(0.02),
            stall=sometimes(0.02, 0.1, 0.2),
            stall_seconds=random.choice((0.3, 10, 800)),
            late=sometimes(0.05, 0.3),
            repeat=sometimes(0.1, 0.4),
            skew_seconds=sometimes(0.01, 3),
            stir=sometimes(0.05, 0.3),
            spot=random.choice(_SPOTS),
            spot_seconds=random.choice((2, 20, 200)),
            spot_failure=sometimes(0.4),
        )


CALM = Weather()
