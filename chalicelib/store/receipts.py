"""The outcome of each message that a run has sent, refusals too.

A receipt is written in one transaction with the target's events. So a repeated delivery finds it, and cannot restart
a closed child, signal a continued run, or succeed after a refusal.
"""

from chalicelib.store.keys import HIGHEST, run_key
from chalicelib.store.models import Receipt
from chalicelib.store.table import ABSENT, Put, Span, Table

_PREFIX = "receipt#"


def policy_subject(initiated_id: int) -> str:
    """Returns the subject of a child policy's receipt. Any other message's is the id of its event."""
    return f"policy#{initiated_id}"


class Receipts:
    """Reads and writes receipts. A `subject` tells one sender's messages apart."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def get(self, sender_run_id: str, subject: str) -> Receipt | None:
        return self._table.get(Receipt, run_key(sender_run_id), _PREFIX + subject)

    def put_action(self, sender_run_id: str, subject: str, taken_by: str | None) -> Put:
        """Returns the write of a receipt, for a transaction. It fails if the message already has one."""
        return Put(Receipt(run_key(sender_run_id), _PREFIX + subject, taken_by=taken_by), ABSENT)

    def refuse(self, sender_run_id: str, subject: str) -> bool:
        """Records that a message was refused. Returns False if it already has a receipt."""
        return self._table.put(*self.put_action(sender_run_id, subject, None))

    def all_from(self, sender_run_id: str) -> dict[str, str | None]:
        """Returns the outcomes of all the run's messages, by subject."""
        receipts = self._table.query(Receipt, Span(run_key(sender_run_id), _PREFIX, _PREFIX + HIGHEST), expect=1_000)
        return {receipt.sk.removeprefix(_PREFIX): receipt.taken_by for receipt in receipts}

    def any_from(self, sender_run_id: str) -> bool:
        """Whether the run has any receipts."""
        return self._table.first(Receipt, Span(run_key(sender_run_id), _PREFIX, _PREFIX + HIGHEST)) is not None
