"""The first answer to each request id. It is written in one transaction with the request's effect."""

from chalicelib.engine.run import DAY, SECOND
from chalicelib.platform import Clock
from chalicelib.protocol import Json
from chalicelib.store.models import AnsweredRequest
from chalicelib.store.table import ABSENT, Put, Table

_KEPT_FOR = DAY
_SORT_KEY = "answer"


class Answers:
    """Reads and writes answers. A `request` is a digest of the request id and its scope."""

    def __init__(self, table: Table, clock: Clock) -> None:
        self._table, self._clock = table, clock

    def get(self, request: str) -> AnsweredRequest | None:
        return self._table.get(AnsweredRequest, _partition(request), _SORT_KEY)

    def put_action(self, request: str, content: str, answer: Json) -> Put:
        """Returns the write of an answer. It fails if the request already has one."""
        delete_at = (self._clock.now() + _KEPT_FOR) // SECOND + 1
        item = AnsweredRequest(_partition(request), _SORT_KEY, content=content, answer=answer, delete_at=delete_at)
        return Put(item, ABSENT)


def _partition(request: str) -> str:
    return f"request#{request}"
