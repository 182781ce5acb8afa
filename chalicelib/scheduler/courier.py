"""Carries messages between runs, each exactly once."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from chalicelib.engine import messages
from chalicelib.engine.change import Change
from chalicelib.engine.messages import Message
from chalicelib.engine.run import ENTROPY_BYTES, Run
from chalicelib.store import Store
from chalicelib.store.keys import log_key
from chalicelib.store.receipts import policy_subject

_MESSAGES_AT_ONCE = 50


def closed_with_many_messages(run: Run) -> bool:
    """Whether the run has closed with more to deliver than one stream record should wait for."""
    return not run.is_open and len(run.outbox) + len(run.children) > _MESSAGES_AT_ONCE


class Courier:
    """Delivers runs' messages, and records their outcomes."""

    def __init__(self, store: Store, entropy: Callable[[int], bytes]) -> None:
        self._store, self._entropy = store, entropy

    def deliver(self, key: str, sender: Run) -> None:
        """Sends a run's pending messages and, if it has closed, tells its children and its parent.

        They go in the order of the decisions, so that a child can be signalled in the batch that starts it.
        """
        # An open run's answers are a new change, whose record brings on the next share.
        pending = islice(sender.outbox, _MESSAGES_AT_ONCE if sender.is_open else None)
        outcomes = {initiated_id: self._send(sender, initiated_id) for initiated_id in pending}
        if not sender.is_open:
            self._apply_child_policy(sender)  # every pending start has its outcome by now
            self._tell_parent(sender)
        elif outcomes:
            self._store.log.change(key, partial(self._answer, sender, outcomes))

    def hear_from_adopted(self, parent: Run) -> None:
        """Tells a rewound run of adopted children that have closed, since they may have told the old run instead."""
        for child in parent.children.values() if parent.is_open else ():
            if child.adoption:
                key, log = log_key(parent.domain, child.workflow_id), self._store.log
                last = log.last_of_chain(key, log.latest(key), child.adoption.first_run_id)
                if last and not last.is_open:
                    self._tell_parent(last)

    def _message(self, sender: Run, initiated_id: int) -> Message:
        return Message(sender, initiated_id, self._store.history.event(sender, initiated_id))

    def _send(self, sender: Run, initiated_id: int) -> str | None:
        def receive(change: Change) -> str | None:
            return messages.receive(change, self._message(sender, initiated_id), self._entropy(ENTROPY_BYTES))

        return self._deliver_once(sender, str(initiated_id), sender.outbox[initiated_id], receive)

    def _answer(self, sender: Run, outcomes: dict[int, str | None], change: Change) -> None:
        for initiated_id, outcome in outcomes.items():
            messages.answer(change, self._message(sender, initiated_id), outcome)

    def _apply_child_policy(self, parent: Run) -> None:
        if parent.policy_for_children == "ABANDON":
            return
        for initiated_id, child in parent.children.items():
            apply = partial(messages.apply_child_policy, parent=parent, initiated_id=initiated_id)
            self._deliver_once(parent, policy_subject(initiated_id), child.workflow_id, apply)

    def _tell_parent(self, child: Run) -> None:
        """Records a child's close in its parent.

        This needs no receipt: the parent hears only of a child that it still counts as open.
        """
        parent = child.settings.get("parentWorkflowExecution")
        if parent and child.close_status != "CONTINUED_AS_NEW" and not child.is_superseded:
            closing = self._store.history.attributes(child, child.last_event_id)
            key = log_key(child.domain, parent["workflowId"])
            self._store.log.change(key, lambda change: messages.child_closed(change, child, closing))

    def _deliver_once(
        self, sender: Run, subject: str, target: str, receive: Callable[[Change], str | None]
    ) -> str | None:
        """Applies `receive` to the target's log, unless the message has a receipt.

        Returns the id of the run that took the message, now or earlier, or None if it was refused.
        """
        receipts = self._store.receipts

        def receive_unless_settled(change: Change) -> str | None:
            receipt = receipts.get(sender.run_id, subject)
            return receipt.taken_by if receipt else receive(change)

        taken_by: str | None = self._store.log.change(
            log_key(sender.domain, target), receive_unless_settled, partial(receipts.put_action, sender.run_id, subject)
        )
        if taken_by or receipts.refuse(sender.run_id, subject):
            return taken_by
        receipt = receipts.get(sender.run_id, subject)
        return receipt.taken_by if receipt else self._deliver_once(sender, subject, target, receive)
