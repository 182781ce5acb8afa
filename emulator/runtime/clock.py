"""The emulator's clock."""

import time

END_OF_TIME = 10**17 - 1  # later than any deadline


class AdvancingClock:
    """A clock that shows the real time plus an `offset`, which tests can raise. Times are in microseconds."""

    def __init__(self) -> None:
        self.offset = 0

    def now(self) -> int:
        return time.time_ns() // 1000 + self.offset

    def sleep(self, seconds: float) -> None:
        """Does nothing. The service sleeps only to back off from another writer, and here no two run at once."""
