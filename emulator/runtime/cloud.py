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
from emulator import suspension
from emulator.chaos.faults import Chaos
from emulator.dynamodb.moto_table import MotoTable, TypedValue
from emulator.dynamodb.time_to_live import TimeToLive
from emulator.persistence.database import CannotStore, Kind
from emulator.persistence.functions import FunctionsAfterCommit
from emulator.persistence.journal import Journal
from emulator.runtime.clock import END_OF_TIME, AdvancingClock
from emulator.runtime.long_polls import LongPolls
from emulator.runtime.queues import LocalQueues
from emulator.runtime.time_skipping import Skipper, SkipRequest
from emulator.settings import ACCOUNT, Settings

TABLE_NAME = "swflet"
_RUNNER_CONCURRENCY = 16
_REDELIVERY_DELAY = 30 * SECOND
_UNWINDING_SECONDS = 1  # how long the calls and jobs that a stop cuts short get to finish
_PARTITIONS_FREED_PER_TURN = 200


class Cloud:
    """Runs the service on the event loop, and triggers its functions as AWS would.

    Between one call and the next it settles: the scheduler sees every write, and the timers get every message that is
    due. So a caller always finds the effects of the calls before.
    """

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
        self._time_to_live = TimeToLive()
        self._stream: list[tuple[str, str]] = []  # the keys of log items that the scheduler has yet to see
        self._jobs: set[asyncio.Task[None]] = set()
        self._runner_slots = asyncio.Semaphore(_RUNNER_CONCURRENCY)
        self._running_activities = 0
        self._timer: tuple[int, asyncio.TimerHandle] | None = None  # for the next due message, with its time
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
        # This reference keeps the service alive after a reset, which would otherwise wait while it is freed.
        self._service: Service | None = Service(platform)
        app.instance.service = self._service
        self._restore()

    def resume_jobs(self) -> None:
        """Requeues the stored jobs.

        Call this after the user's functions have loaded, so that a failed start does not use up their tasks.
        """
        self._queues.resend_stored_jobs()

    async def call_api(self, event: Json, send_reply: Callable[[Json], Awaitable[None]]) -> None:
        """Runs the API function on the event, passes its reply to `send_reply`, and settles.

        Settling comes last, so that the scheduler works while the client reads the reply.
        """
        try:
            await send_reply(await self._committed_reply(event))
        finally:
            self._settle()

    def advance(self, microseconds: int) -> None:
        """Moves the clock forward, stopping at each due message so that it is handled at its own time."""
        self._settle()
        while (due := self._queues.next_due()) is not None and (gap := due - self.clock.now()) <= microseconds:
            self.clock.offset += max(gap, 0)
            microseconds -= max(gap, 0)
            self._settle()
        self.clock.offset += microseconds
        self._cancel_timer()
        self._settle()

    async def skip(self, request: SkipRequest) -> Json:
        """Moves the clock to the next deadline if no work is in progress, and returns what it found."""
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
        """Ends the parked polls, cancels the jobs and closes the table. A stopped cloud cannot be started again."""
        self._stopped = True
        self._polls.end_all()
        self._cancel_timer()
        for job in self._jobs:
            job.cancel()
        self._table.close()
        asyncio.get_running_loop().call_later(_UNWINDING_SECONDS, self._free_memory)

    def _free_memory(self) -> None:
        """Frees a stopped cloud's items a few at a time, between calls. The garbage collector would take far longer."""
        if self._table.drop_partitions(_PARTITIONS_FREED_PER_TURN):
            asyncio.get_running_loop().call_soon(self._free_memory)
        else:
            self._service = self._skipper = None
            self._queues.forget_delayed()

    def _advance_unless_stopped(self, microseconds: int) -> None:
        """Advances the clock for a skip, unless a reset stopped this cloud while the skip was waiting."""
        if not self._stopped:
            self.advance(microseconds)

    def _restore(self) -> None:
        """Loads the stored table and stream, and queues an alarm for each run's wake-up."""
        self._table.load(self._stored_items())
        self._stream += self.journal.read(Kind.STREAM_RECORD, tuple[str, str])
        for wakeup in Wakeups(Table(self._table, TABLE_NAME), self.clock, self._queues).due_by(END_OF_TIME):
            self._queues.send_at(int(wakeup.due), Alarm(wakeup.log_key, wakeup.run_id, int(wakeup.due)))
        self._settle()

    def _stored_items(self) -> Iterator[Json]:
        for item in self.journal.read(Kind.ITEM, dict[str, TypedValue]):
            self._time_to_live.note((item["pk"]["S"], item["sk"]["S"]), item)
            yield item

    async def _committed_reply(self, event: Json) -> Json:
        """Runs the API function and returns its reply once the writes are on the disk, or a fault if they cannot be.

        A call that only reads waits too, since it may have seen another call's write.
        """
        try:
            if self.journal.failure:
                raise CannotStore(self.journal.failure)
            reply = await self._invoke(self._api, event)
            if self.journal.has_pending:
                self._settle()  # so that what the call set off is saved in the same commit
            await self.journal.committed()
        except CannotStore as error:
            request_id = event["requestContext"]["requestId"]
            return wire.response(wire.HttpRequest.from_event(event), request_id, ServiceUnavailable(str(error)))
        return reply

    async def _invoke(self, function: Callable[..., Json], event: Json) -> Json:
        """Calls one of `app.py`'s functions in a greenlet, and settles whenever it waits."""
        if self._stream:  # An earlier call has not settled yet, because its client is slow to take the answer.
            self._settle()
        return await suspension.run(function, event, None, before_waiting=self._settle)

    def _on_write(self, pk: str, sk: str, attributes: Json | None) -> None:
        """Records a write to the table in the journal and, if it adds to a log, in the stream."""
        self.journal.note(Kind.ITEM, keys := (pk, sk), attributes)
        self._time_to_live.note(keys, attributes)
        if attributes and pk.startswith(LOG_PREFIX):
            self._stream.append(keys)
            if self._skipper:
                self._skipper.note_change(pk)
            self.journal.note(Kind.STREAM_RECORD, keys, keys)

    def _settle(self) -> None:
        """Runs the scheduler and the timers until the stream is empty and no message is due."""
        while not self._stopped:
            if self._stream:
                written, self._stream = self._stream, []
                app.scheduler({"Records": [_stream_record(*keys) for keys in written]}, None)
                for keys in written:
                    self.journal.note(Kind.STREAM_RECORD, keys, None)
                continue
            due = self._queues.next_due()
            if due is None or due > self.clock.now():
                for keys in self._time_to_live.pop_expired(self.clock.now() // SECOND):
                    Table(self._table, TABLE_NAME).delete(*keys)
                return self._set_timer(due)
            message = self._queues.pop()
            if app.timers(_sqs_event(message), None)["batchItemFailures"]:
                self._queues.send_at(self.clock.now() + _REDELIVERY_DELAY, message)
        return None

    def _set_timer(self, due: int | None) -> None:
        """Arranges to settle again at `due`, unless that is already arranged for an earlier time."""
        if due is not None and (self._timer is None or due < self._timer[0]):
            self._cancel_timer()
            # The loop's clock stops while the machine sleeps and ours does not, so check again each second.
            seconds = min((due - self.clock.now()) / SECOND + 0.001, 1.0)
            self._timer = due, asyncio.get_running_loop().call_later(seconds, self._on_timer)

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer[1].cancel()
            self._timer = None

    def _on_timer(self) -> None:
        self._timer = None
        self._settle()

    @contextmanager
    def _activity_slot(self) -> Iterator[bool]:
        """Counts a bound activity while it runs, and yields whether that leaves a runner free for decision tasks.

        The count is kept in memory, because a lease in the table would outlast a killed server.
        """
        self._running_activities += 1
        try:
            yield self._running_activities < _RUNNER_CONCURRENCY
        finally:
            self._running_activities -= 1

    def _start_job(self, job: Job) -> None:
        task = asyncio.create_task(self._run_job(job))
        self._jobs.add(task)
        task.add_done_callback(self._end_job)

    def _end_job(self, task: asyncio.Task[None]) -> None:
        self._jobs.discard(task)
        if self._skipper:
            self._skipper.note_change()

    async def _run_job(self, job: Job) -> None:
        """Gives the job to the runner function, and again after a delay each time it fails, as SQS would."""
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
