"""Real time, plus however far it has been advanced."""

import time


class AdvancingClock:
    def __init__(self) -> None:
        self.offset = 0

    def now(self) -> int:
        return time.time_ns() // 1000 + self.offset

    def sleep(self, seconds: float) -> None:
        """Writers back off from one another, and here they never run at once."""
