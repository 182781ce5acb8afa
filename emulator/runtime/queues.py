"""The service's queues. Unlike SQS they can delay a message for any time, so no sweep has to run."""

from collections.abc import Callable, Hashable
from itertools import count
from typing import cast

import msgspec
from sortedcontainers import SortedDict

from chalicelib.platform import Alarm, Job, TimerMessage
from emulator.persistence.database import Kind
from emulator.persistence.journal import Journal


class LocalQueues:
    max_delay = 2**63

    def __init__(self, on_job: Callable[[Job], None], journal: Journal) -> None:
        self._on_job, self._journal = on_job, journal
        self._delayed = SortedDict()
        self._places: dict[Hashable, tuple[int, int]] = {}
        self._arrivals = count()
        for due, message in list(journal.read(Kind.MESSAGE, tuple[int, TimerMessage])):
            self.send_at(due, message)
        self._stored_jobs = list(journal.read(Kind.JOB, cast(type[Job], Job)))

    def send_job(self, job: Job) -> None:
        self._journal.note(Kind.JOB, _key(job), job)
        self._on_job(job)

    def resend_stored_jobs(self) -> None:
        jobs, self._stored_jobs = self._stored_jobs, []
        for job in jobs:
            self._on_job(job)

    def finish_job(self, job: Job) -> None:
        self._journal.note(Kind.JOB, _key(job), None)

    def send_at(self, due: int, message: TimerMessage) -> None:
        # A run has one wake-up, so its newest alarm replaces the one before.
        if earlier := self._places.get(_subject(message)):
            del self._delayed[earlier]
        place = self._places[_subject(message)] = (due, next(self._arrivals))
        self._delayed[place] = message
        if not isinstance(message, Alarm):  # the table has each run's wake-up
            self._journal.note(Kind.MESSAGE, _key(message), (due, message))

    def abandoned_records(self, body: str) -> None:
        """This stream gives up on nothing."""

    def forget_delayed(self) -> None:
        """In memory only."""
        self._delayed.clear()
        self._places.clear()

    def next_due(self) -> int | None:
        return self._delayed.peekitem(0)[0][0] if self._delayed else None

    def next_retry(self) -> int | None:
        """When the first message that is no run's wake-up is due."""
        return next((due for (due, _), message in self._delayed.items() if not isinstance(message, Alarm)), None)

    def pop(self) -> TimerMessage:
        message: TimerMessage = self._delayed.popitem(0)[1]
        del self._places[_subject(message)]
        if not isinstance(message, Alarm):
            self._journal.note(Kind.MESSAGE, _key(message), None)
        return message


def _key(message: msgspec.Struct) -> str:
    return msgspec.json.encode(message).decode()


def _subject(message: TimerMessage) -> Hashable:
    return message.run_id if isinstance(message, Alarm) else message
