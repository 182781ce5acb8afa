"""Reads what a rewind starts from: histories, and the outcomes that never reached them."""

import msgspec

from chalicelib.engine import messages
from chalicelib.engine.rewind.steps import PastEvent
from chalicelib.engine.run import Run
from chalicelib.engine.views import event_member
from chalicelib.protocol.faults import RewindRefusedFault, ServiceUnavailable
from chalicelib.store import Store
from chalicelib.store.receipts import policy_subject

MAX_EVENTS_READ = 100_000
MAX_MEGABYTES_READ = 32


def message_in_flight(run: Run) -> ServiceUnavailable:
    return ServiceUnavailable(f"A message from {run.workflow_id!r} to another run is on its way. Try again.")


class Sources:
    """Reads the runs of one rewind, and refuses it once they are more than one call can copy."""

    def __init__(self, store: Store) -> None:
        self._store, self._events_read, self._bytes_read = store, 0, 0

    def events(self, run: Run) -> list[PastEvent]:
        """Returns a run's history, followed by the outcomes of its messages that it has not recorded."""
        outcomes, history = self.unrecorded_outcomes(run), self._store.history
        self._events_read += run.last_event_id
        events = []
        for line in history.events(run, range(1, run.last_event_id + 1)):
            self._bytes_read += len(line)
            if self._events_read > MAX_EVENTS_READ or self._bytes_read > MAX_MEGABYTES_READ * 2**20:
                limits = f"{MAX_EVENTS_READ:,} events or {MAX_MEGABYTES_READ} MB"
                raise RewindRefusedFault.of(run.workflow_id, f"one call cannot read more than {limits} of history.")
            event = msgspec.json.decode(line)
            at, event_type = round(event["eventTimestamp"] * 1000) * 1000, event["eventType"]
            events.append(PastEvent(event["eventId"], at, event_type, event[event_member(event_type)]))
        for initiated_id, outcome in outcomes.items():
            message = messages.Message(run, initiated_id, history.event(run, initiated_id))
            events.append(PastEvent(len(events) + 1, events[-1].at, *messages.outcome_event(message, outcome)))
        return events

    def unrecorded_outcomes(self, run: Run) -> dict[int, str | None]:
        """Returns who took each message that the run has no answer to.

        It raises while any message or child policy is undelivered: that could still reach a child of the new run.
        """
        has_policy = not run.is_open and run.policy_for_children != "ABANDON"
        subjects = [*map(str, run.outbox), *map(policy_subject, run.children if has_policy else ())]
        receipts = self._store.receipts.all_from(run.run_id) if subjects else {}
        if any(subject not in receipts for subject in subjects):
            raise message_in_flight(run)
        return {initiated_id: receipts[str(initiated_id)] for initiated_id in run.outbox}
