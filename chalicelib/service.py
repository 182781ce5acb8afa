"""One function instance: the service's parts on a platform, and what each entry point does with its event."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from chalicelib.access import exchange
from chalicelib.access.gate import Gate
from chalicelib.engine.run import SECOND
from chalicelib.operations import EXTENSION_HANDLERS, HANDLERS
from chalicelib.operations.authorization import authorize
from chalicelib.operations.call import Call
from chalicelib.platform import (
    Alarm,
    AnswerJob,
    DelayedJob,
    Job,
    LambdaJob,
    ListJob,
    Platform,
    Rederive,
    Redispatch,
    TimerMessage,
)
from chalicelib.protocol import Json, wire
from chalicelib.protocol.faults import Fault, InternalFailure, UnknownResourceFault
from chalicelib.protocol.validation import validate
from chalicelib.refusals import Attempt, log_refusal
from chalicelib.scheduler.bound_answers import BoundAnswers
from chalicelib.scheduler.bound_calls import BoundCalls
from chalicelib.scheduler.bound_lists import BoundLists
from chalicelib.scheduler.courier import Courier
from chalicelib.scheduler.dispatcher import Dispatcher
from chalicelib.scheduler.reporter import Reporter
from chalicelib.scheduler.retention import Retention
from chalicelib.scheduler.runner import Runner
from chalicelib.scheduler.shortcut import Shortcut
from chalicelib.scheduler.timers import Timers
from chalicelib.store import Store

logger = logging.getLogger(__name__)

_REDISPATCH_DELAY = 2 * SECOND
_decode_message = msgspec.json.Decoder(TimerMessage | Job).decode
_HANDLERS = HANDLERS | EXTENSION_HANDLERS


class Service:
    """The whole service on one platform. `app.py` calls its public methods."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._store = store = Store(platform)
        self._gate = Gate(platform.authority, platform, store.registry) if platform.authority else None
        self._shortcut = Shortcut(store, platform)
        courier = Courier(store, platform.entropy)
        self._dispatcher = Dispatcher(store, platform, courier)
        self._timers = Timers(store, platform, Retention(store, platform.clock, courier))
        self._reporter = Reporter(store, platform)
        self._runner = Runner(store, platform)
        bound_calls = BoundCalls(store, platform, self._gate)
        self._bound_answers = BoundAnswers(platform, bound_calls)
        self._bound_lists = BoundLists(store, platform, bound_calls, self._bound_answers, self._shortcut)

    def answer(self, event: Json) -> Json:
        """Returns the response to an API Gateway event. Every error becomes a fault."""
        request = wire.HttpRequest.from_event(event)
        request_id = event["requestContext"]["requestId"]
        attempt = Attempt(request_id, request.source_ip)
        result: Json | Fault | None
        try:
            result = self._serve(request, attempt)
        except Fault as fault:
            log_refusal(attempt, fault)
            result = fault
        except Exception:
            logger.exception("request failed", extra={"request_id": request_id})
            result = InternalFailure(f"The request failed inside swflet. Its log has the cause, under {request_id}.")
        return wire.response(request, request_id, result)

    def follow_stream(self, records: Iterable[Json]) -> Json:
        """Dispatches a batch of stream records. Returns the one from which Lambda must repeat it, if any."""
        by_log: dict[str, list[Json]] = defaultdict(list)
        for record in records:
            by_log[record["dynamodb"]["Keys"]["pk"]["S"]].append(record["dynamodb"])
        for log_key, changes in by_log.items():
            item_keys = tuple(change["Keys"]["sk"]["S"] for change in changes)
            if not self._dispatch_or_set_aside(Redispatch(log_key, item_keys)):
                # Lambda repeats the batch from this record on, which covers every log that is left.
                return _failures([changes[0]["SequenceNumber"]])
        return _failures([])

    def receive(self, messages: Iterable[Json]) -> Json:
        """Handles a batch of queue messages, and returns those that failed."""
        failed = []
        for message in messages:
            try:
                self._receive(message["body"])
            except Exception:
                logger.exception("message failed", extra={"message_id": message["messageId"]})
                failed.append(message["messageId"])
        return _failures(failed)

    def sweep(self) -> None:
        """Does the work that is due each minute."""
        self._timers.sweep()
        self._reporter.report_backlogs()

    def _serve(self, request: wire.HttpRequest, attempt: Attempt) -> Json | None:
        """Authenticates, validates and authorizes a request, and runs its handler. It fills in `attempt` as it goes."""
        platform = self._platform
        wire.check_size(request.body)
        target = request.headers.get("x-amz-target", "")
        attempt.operation = name if (name := target.rpartition(".")[2]) in _HANDLERS else None
        if offered := exchange.OPERATIONS.get(target):
            attempt.operation = name
            return offered(request, platform)
        permissions = self._gate.admit(request) if self._gate else None
        attempt.caller, operation = permissions.caller_arn if permissions else None, request.operation()
        region = platform.region if permissions else request.signing_region or platform.region
        call = Call(operation, validate(operation, request.json()), region, self._store, platform, permissions)
        attempt.domain = call.request.get("domain")
        authorize(call)
        with self._shortcut.offering():
            return _HANDLERS[operation](call)

    def _receive(self, body: str) -> None:
        abandoned = self._platform.queues.abandoned_records(body)
        if abandoned is None:
            with self._shortcut.offering():
                self._handle(_decode_message(body))
            return
        # One at a time, since one of them may be what ended the scheduler's process.
        for record in abandoned:
            keys = record["dynamodb"]["Keys"]
            self._platform.queues.send_at(0, Redispatch(keys["pk"]["S"], (keys["sk"]["S"],)))

    def _handle(self, message: TimerMessage | Job) -> None:
        # An execution is unknown here only if it was purged meanwhile, by someone who finished its work first.
        match message:
            case Alarm():
                with suppress(UnknownResourceFault):
                    self._timers.wake(message)
            case Redispatch():
                self._dispatcher.dispatch(message.log_key, message.item_keys)
                with suppress(UnknownResourceFault):
                    self._reporter.report(message.log_key, message.item_keys)
            case Rederive():
                self._dispatcher.rederive(message.log_key, message.run_id)
            case LambdaJob():
                self._runner.run(message)
            case ListJob():
                self._bound_lists.serve(message)
            case AnswerJob():
                self._bound_answers.retry(message)
            case DelayedJob():
                self._platform.queues.send_job(message.job)

    def _dispatch_or_set_aside(self, work: Redispatch) -> bool:
        """Dispatches log items, or else queues them for later. Returns False if both fail."""
        try:
            with self._shortcut.offering():
                self._handle(work)
        except Exception:
            logger.exception("dispatch failed", extra={"log_key": work.log_key})
            try:
                self._platform.queues.send_at(self._platform.clock.now() + _REDISPATCH_DELAY, work)
            except Exception:
                logger.exception("dispatch not set aside", extra={"log_key": work.log_key})
                return False
        return True


def _failures(identifiers: list[str]) -> Json:
    return {"batchItemFailures": [{"itemIdentifier": identifier} for identifier in identifiers]}
