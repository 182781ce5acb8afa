"""The service's queues. Unlike SQS they can delay a message for any time, so no sweep has to run."""

from bisect import bisect_left, insort
from collections.abc import Callable, Hashable
from itertools import count
from typing import cast

import msgspec

from chalicelib.platform import Alarm, Job, TimerMessage
from emulator.persistence.database import Kind
from emulator.persistence.journal import Journal


class LocalQueues:
    """Holds the timers' messages until they are due, and passes jobs to `on_job`. The journal stores both."""

    max_delay = 2**63

    def __init__(self, on_job: Callable[[Job], None], journal: Journal) -> None:
        self._on_job, self._journal = on_job, journal
        # Sorted by position, which is (due, order of arrival).
        self._delayed: list[tuple[int, int, TimerMessage]] = []
        self._positions: dict[Hashable, tuple[int, int]] = {}
        self._arrivals = count()
        for due, message in list(journal.read(Kind.MESSAGE, tuple[int, TimerMessage])):
            self.send_at(due, message)
        self._stored_jobs = list(journal.read(Kind.JOB, cast(type[Job], Job)))

    def send_job(self, job: Job) -> None:
        """Starts the job, and keeps it in the journal until `finish_job`."""
        self._journal.note(Kind.JOB, _journal_key(job), job)
        self._on_job(job)

    def resend_stored_jobs(self) -> None:
        """Starts the jobs that were unfinished when the server last stopped."""
        jobs, self._stored_jobs = self._stored_jobs, []
        for job in jobs:
            self._on_job(job)

    def finish_job(self, job: Job) -> None:
        self._journal.note(Kind.JOB, _journal_key(job), None)

    def send_at(self, due: int, message: TimerMessage) -> None:
        """Queues a message for the timers function, to be delivered at `due`."""
        # A run has one wake-up, so its newest alarm replaces the one before.
        if earlier := self._positions.get(_identity(message)):
            del self._delayed[bisect_left(self._delayed, earlier)]
        position = self._positions[_identity(message)] = (due, next(self._arrivals))
        insort(self._delayed, (*position, message))
        if not isinstance(message, Alarm):  # Alarms are restored from the wake-ups in the table.
            self._journal.note(Kind.MESSAGE, _journal_key(message), (due, message))

    def abandoned_records(self, body: str) -> None:
        """Returns None, because the emulator's stream never gives up on a record."""

    def forget_delayed(self) -> None:
        """Drops the delayed messages from memory. The journal keeps them."""
        self._delayed.clear()
        self._positions.clear()

    def next_due(self) -> int | None:
        """Returns when the first message is due, or None if there is none."""
        return self._delayed[0][0] if self._delayed else None

    def next_retry(self) -> int | None:
        """Returns when the first message other than an alarm is due, such as a retry of failed work."""
        return next((due for due, _, message in self._delayed if not isinstance(message, Alarm)), None)

    def pop(self) -> TimerMessage:
        """Removes and returns the message that is due first."""
        _, _, message = self._delayed.pop(0)
        del self._positions[_identity(message)]
        if not isinstance(message, Alarm):
            self._journal.note(Kind.MESSAGE, _journal_key(message), None)
        return message


def _journal_key(message: msgspec.Struct) -> str:
    return msgspec.json.encode(message).decode()


def _identity(message: TimerMessage) -> Hashable:
    """Returns a value that two messages share if the later one should replace the earlier."""
    return message.run_id if isinstance(message, Alarm) else message
