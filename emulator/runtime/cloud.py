"""One emulated deployment: `app.py`'s functions, and the table, stream and queues that trigger them."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial

import msgspec

import app
from chalicelib.authority import Authority
from chalicelib.engine.run import SECOND
from chalicelib.platform import Alarm, Functions, Job, Platform
from chalicelib.protocol import Json, wire
from chalicelib.protocol.faults import ServiceUnavailable
from chalicelib.service import Service
from chalicelib.store import Store
from chalicelib.store.keys import LOG_PREFIX
from chalicelib.store.models import table_schema
from chalicelib.store.table import Table
from chalicelib.store.wakeups import Wakeups
from emulator.chaos.faults import Chaos
from emulator.dynamodb.moto_table import MotoTable, TypedValue
from emulator.persistence.database import CannotStore, Kind
from emulator.persistence.functions import FunctionsAfterCommit
from emulator.persistence.journal import Journal
from emulator.runtime import suspension
from emulator.runtime.clock import AdvancingClock
from emulator.runtime.long_polls import LongPolls
from emulator.runtime.queues import LocalQueues
from emulator.runtime.time_skipping import Skip, Skipper
from emulator.settings import ACCOUNT, Settings

TABLE_NAME = "swflet"
_RUNNER_CONCURRENCY = 16
_REDELIVERY_DELAY = 30 * SECOND
_END_OF_TIME = 10**17 - 1
_UNWINDING_SECONDS = 1  # for the calls and jobs that a stop cuts short
_PARTITIONS_AT_ONCE = 200


class Cloud:
    def __init__(
        self,
        settings: Settings,
        functions: Functions,
        authority: Authority | None,
        journal: Journal,
        endpoint: str = "",
    ) -> None:
        self.journal = journal
        self.clock = AdvancingClock()
        self._polls = LongPolls(settings.poll_seconds)
        self._queues = LocalQueues(self._start_job, journal)
        self._table = MotoTable(TABLE_NAME, table_schema(), self._on_write)
        self._stream: list[tuple[str, str]] = []
        self._jobs: set[asyncio.Task[None]] = set()
        self._runner_slots = asyncio.Semaphore(_RUNNER_CONCURRENCY)
        self._activities = 0
        self._alarm: tuple[int, asyncio.TimerHandle] | None = None
        self._stopped = False
        self._skipper: Skipper | None = None
        self._platform = platform = Platform(
            account=ACCOUNT,
            region=settings.region,
            quotas=settings.quotas,
            dynamodb=self._table,
            table_name=TABLE_NAME,
            clock=self.clock,
            entropy=os.urandom,
            waiting=self._polls,
            queues=self._queues,
            functions=FunctionsAfterCommit(functions, journal),
            authority=authority,
            endpoint=endpoint,
            activity_slot=self._activity_slot,
        )
        self._api: Callable[..., Json] = app.api
        if settings.chaos_seed is not None:
            chaos = Chaos(settings.chaos_seed, platform)
            platform, self._api = chaos.platform, partial(chaos.call, app.api)
        self._service: Service | None = Service(platform)  # held, so that a reset does not wait while it is freed
        app.instance.service = self._service
        self._restore()

    def resume_jobs(self) -> None:
        """Apart from the rest, so that a server whose functions fail to load uses up no task."""
        self._queues.resend_stored_jobs()

    async def call_api(self, event: Json, answer: Callable[[Json], Awaitable[None]]) -> None:
        """The scheduler works while the client reads the answer, and has finished before any other call begins."""
        try:
            await answer(await self._committed_reply(event))
        finally:
            self._settle()

    def advance(self, microseconds: int) -> None:
        """Moves the clock from one due message to the next, so that each is handled at its own time."""
        self._settle()
        while (due := self._queues.next_due()) is not None and (gap := due - self.clock.now()) <= microseconds:
            self.clock.offset += max(gap, 0)
            microseconds -= max(gap, 0)
            self._settle()
        self.clock.offset += microseconds
        self._cancel_alarm()
        self._settle()

    async def skip(self, request: Skip) -> Json:
        self._skipper = self._skipper or Skipper(
            Store(self._platform),
            self.clock,
            self._polls,
            advance=self._advance_unless_stopped,
            has_jobs=lambda: bool(self._jobs),
            next_retry=self._queues.next_retry,
        )
        return await self._skipper.skip(request)

    def stop(self) -> None:
        self._stopped = True
        self._polls.end_all()
        self._cancel_alarm()
        for job in self._jobs:
            job.cancel()
        self._table.close()
        asyncio.get_running_loop().call_later(_UNWINDING_SECONDS, self._give_back_memory)

    def _give_back_memory(self) -> None:
        """A little at a time, between calls. Left to the garbage collector it would be kept for long."""
        if self._table.shed(_PARTITIONS_AT_ONCE):
            asyncio.get_running_loop().call_soon(self._give_back_memory)
        else:
            self._service = self._skipper = None
            self._queues.forget_delayed()

    def _advance_unless_stopped(self, microseconds: int) -> None:
        """A reset may have come while a skip was waiting."""
        if not self._stopped:
            self.advance(microseconds)

    def _restore(self) -> None:
        self._table.load(self.journal.read(Kind.ITEM, dict[str, TypedValue]))
        self._stream += self.journal.read(Kind.STREAM_RECORD, tuple[str, str])
        for wakeup in Wakeups(Table(self._table, TABLE_NAME), self.clock, self._queues).due_by(_END_OF_TIME):
            self._queues.send_at(int(wakeup.due), Alarm(wakeup.log_key, wakeup.run_id, int(wakeup.due)))
        self._settle()

    async def _committed_reply(self, event: Json) -> Json:
        """Reads wait too, since they may have seen another call's write."""
        try:
            if self.journal.failure:
                raise CannotStore(self.journal.failure)
            reply = await self._invoke(self._api, event)
            if self.journal.has_pending:
                self._settle()  # what the call set off shares its commit
            await self.journal.committed()
        except CannotStore as error:
            request_id = event["requestContext"]["requestId"]
            return wire.response(wire.HttpRequest.from_event(event), request_id, ServiceUnavailable(str(error)))
        return reply

    async def _invoke(self, function: Callable[..., Json], event: Json) -> Json:
        if self._stream:  # an answer to a slow client is still being written
            self._settle()
        return await suspension.run(function, event, None, before_waiting=self._settle)

    def _on_write(self, pk: str, sk: str, attributes: Json | None) -> None:
        self.journal.note(Kind.ITEM, keys := (pk, sk), attributes)
        if attributes and pk.startswith(LOG_PREFIX):
            self._stream.append(keys)
            if self._skipper:
                self._skipper.note_change(pk)
            self.journal.note(Kind.STREAM_RECORD, keys, keys)

    def _settle(self) -> None:
        """Drains the stream and all that is due."""
        while not self._stopped:
            if self._stream:
                written, self._stream = self._stream, []
                app.scheduler({"Records": [_stream_record(*keys) for keys in written]}, None)
                for keys in written:
                    self.journal.note(Kind.STREAM_RECORD, keys, None)
                continue
            due = self._queues.next_due()
            if due is None or due > self.clock.now():
                return self._set_alarm(due)
            message = self._queues.pop()
            if app.timers(_sqs_event(message), None)["batchItemFailures"]:
                self._queues.send_at(self.clock.now() + _REDELIVERY_DELAY, message)
        return None

    def _set_alarm(self, due: int | None) -> None:
        if due is not None and (self._alarm is None or due < self._alarm[0]):
            self._cancel_alarm()
            # The loop's clock stops while the machine sleeps and ours does not, so look again each second.
            seconds = min((due - self.clock.now()) / SECOND + 0.001, 1.0)
            self._alarm = due, asyncio.get_running_loop().call_later(seconds, self._ring)

    def _cancel_alarm(self) -> None:
        if self._alarm:
            self._alarm[1].cancel()
            self._alarm = None

    def _ring(self) -> None:
        self._alarm = None
        self._settle()

    @contextmanager
    def _activity_slot(self) -> Iterator[bool]:
        """Counted in memory: a lease in the table would outlast a killed server."""
        self._activities += 1
        try:
            yield self._activities < _RUNNER_CONCURRENCY
        finally:
            self._activities -= 1

    def _start_job(self, job: Job) -> None:
        task = asyncio.create_task(self._run_job(job))
        self._jobs.add(task)
        task.add_done_callback(self._end_job)

    def _end_job(self, task: asyncio.Task[None]) -> None:
        self._jobs.discard(task)
        if self._skipper:
            self._skipper.note_change()

    async def _run_job(self, job: Job) -> None:
        while True:
            async with self._runner_slots:
                reply = await self._invoke(app.runner, _sqs_event(job))
            self._settle()
            if not reply["batchItemFailures"]:
                return self._queues.finish_job(job)
            await asyncio.sleep(_REDELIVERY_DELAY / SECOND)


def _stream_record(pk: str, sk: str) -> Json:
    return {"eventName": "INSERT", "dynamodb": {"Keys": {"pk": {"S": pk}, "sk": {"S": sk}}, "SequenceNumber": sk}}


def _sqs_event(message: msgspec.Struct) -> Json:
    return {"Records": [{"messageId": "local", "body": msgspec.json.encode(message).decode()}]}
