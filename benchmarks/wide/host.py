"""The service's functions in this process, on one table, with a clock that moves only with calls."""

import heapq
import random
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from typing import Any

import msgspec
from pynamodb.connection import Connection

from benchmarks.meter import Meter
from chalicelib.engine.run import DAY, MINUTE, SECOND
from chalicelib.platform import Invoke, Job, Platform, Quotas, TimerMessage
from chalicelib.protocol import Json, extension
from chalicelib.service import Service
from chalicelib.store.keys import LOG_PREFIX
from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable

REGION = "us-east-1"
SCHEDULER = "Scheduler"  # stands for the stream's function where an operation is named
_TICK = SECOND // 1_000
_SAMPLING_BYTES = 4


class WrongAnswer(Exception):
    """A case did not get the answer that it expected."""


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise WrongAnswer(f"Expected {wanted!r:.300}, and got {found!r:.300}.")


class _SwitchableConnection(Connection):
    """Passes requests to the table or to the meter."""

    def __init__(self, table: Connection) -> None:
        super().__init__()
        self.target = table

    def dispatch(self, operation_name: str, operation_kwargs: Json) -> Json:
        return self.target.dispatch(operation_name, operation_kwargs)


class Host:
    """Runs the service, and is also its clock, queues and polls.

    No sweep runs, so nothing is purged, and no job is run.
    """

    max_delay = 15 * MINUTE

    def __init__(self) -> None:
        # Commands judge waits by the real clock. This leaves room to skip a day and still be in its past.
        self._now = time.time_ns() // 1_000 - DAY - 120 * MINUTE
        self._random, self._order = random.Random(1), count()
        self._stream: list[Json] = []
        self._delayed: list[tuple[int, int, TimerMessage]] = []
        self._watched: dict[str, AbstractContextManager[None]] = {}
        self._one_at_a_time = threading.RLock()
        self._table = MotoTable("wide", table_schema(), self._on_write)
        self._switch = _SwitchableConnection(self._table)
        self._platform = Platform(
            account="123456789012",
            region=REGION,
            quotas=Quotas(domains=10_000),
            dynamodb=self._switch,
            table_name="wide",
            clock=self,
            entropy=self._entropy,
            waiting=self,
            queues=self,
            functions=self,
            authority=None,
        )
        self._api, self._scheduler = Service(self._platform), Service(self._platform)
        self.calls = 0
        self.samples_every_call = False  # what the service does on a sample of calls, it then does on each

    def close(self) -> None:
        self._table.close()

    def call(self, operation: str, /, **members: Any) -> Json:
        prefix = extension.TARGET_PREFIX if operation in extension.OPERATIONS else "SimpleWorkflowService."
        reply = self.answer(prefix + operation, msgspec.json.encode(members).decode())
        if reply["statusCode"] != 200:
            raise WrongAnswer(f"{operation} was refused: {reply['body']}")
        answer: Json = msgspec.json.decode(reply["body"] or "{}")
        self.settle()
        return answer

    def answer(self, target: str, body: str) -> Json:
        event = {
            "rawPath": "/",
            "rawQueryString": "",
            "headers": {"x-amz-target": target},
            "requestContext": {"requestId": "wide", "http": {"method": "POST", "sourceIp": "127.0.0.1"}},
            "body": body,
            "isBase64Encoded": False,
        }
        with self._one_at_a_time, self._watched.pop(target.rpartition(".")[2], nullcontext()):
            self._now += _TICK
            self.calls += 1
            return self._api.answer(event)

    def settle(self) -> None:
        """Drains the stream and the messages that are due. Only a watch on SCHEDULER meters that."""
        with self._one_at_a_time, self._routed(self._table):
            while self._stream or (self._delayed and self._delayed[0][0] <= self._now):
                if records := self._stream:
                    self._stream = []
                    with self._watched.pop(SCHEDULER, nullcontext()):
                        outcome = self._scheduler.follow_stream(records)
                else:
                    body = msgspec.json.encode(heapq.heappop(self._delayed)[-1])
                    outcome = self._scheduler.receive([{"messageId": "wide", "body": body}])
                expect(outcome, {"batchItemFailures": []})

    def skip(self, microseconds: int) -> None:
        self._now += microseconds
        self.settle()

    @contextmanager
    def watching(self, operation: str, watch: AbstractContextManager[None]) -> Iterator[None]:
        """Puts the next call of this operation inside `watch`, and fails if the block makes none."""
        self._watched[operation] = watch
        yield
        if self._watched.pop(operation, None):
            raise WrongAnswer(f"{operation} was never called.")

    @contextmanager
    def cold(self) -> Iterator[None]:
        """Uses new functions, with empty caches, inside the block."""
        warm = self._api, self._scheduler
        self._api, self._scheduler = Service(self._platform), Service(self._platform)
        try:
            yield
        finally:
            self._api, self._scheduler = warm

    @contextmanager
    def metered(self) -> Iterator[Meter]:
        with self._routed(meter := Meter(self._table)):
            yield meter

    @contextmanager
    def _routed(self, connection: Connection) -> Iterator[None]:
        with self._one_at_a_time:
            before, self._switch.target = self._switch.target, connection
        try:
            yield
        finally:
            with self._one_at_a_time:
                self._switch.target = before

    def _on_write(self, pk: str, sk: str, attributes: Json | None) -> None:
        if attributes and pk.startswith(LOG_PREFIX):
            self._stream.append({"dynamodb": {"Keys": {"pk": {"S": pk}, "sk": {"S": sk}}, "SequenceNumber": sk}})

    def _entropy(self, length: int) -> bytes:
        if length == _SAMPLING_BYTES:
            return bytes(length) if self.samples_every_call else (1).to_bytes(length)
        return self._random.randbytes(length)

    def now(self) -> int:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._now += round(seconds * SECOND)

    def poll_attempts(self, task_list: str, max_pollers: int) -> Generator[None, None, None]:
        yield

    def announce(self, task_list: str) -> None:
        pass

    def send_at(self, due: int, message: TimerMessage) -> None:
        heapq.heappush(self._delayed, (due, next(self._order), message))

    def send_job(self, job: Job) -> None:
        pass

    def abandoned_records(self, body: str) -> None:
        return None

    def acting_as(self, role_arn: str) -> AbstractContextManager[Invoke]:
        raise NotImplementedError("No job is run.")
