"""Shows some listings as they were a moment ago.

Writes reach the table at once, so a crash loses nothing and the quotas count exactly. The version that a write
replaced is kept aside for a while, and the queries that may lag see it instead.
"""

from collections.abc import Callable, Iterator

from pynamodb.connection import Connection

from chalicelib.platform import Clock
from chalicelib.protocol import Json
from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable

_Key = tuple[str, str]
_PAGE_SIZE = 1_000


class LateListings(Connection):
    """A connection to the table that hides new listings for a while.

    `lag_of` returns for how many microseconds to hide a listing. `may_lag` returns whether the current query may see
    old versions.
    """

    def __init__(
        self, table: Connection, clock: Clock, lag_of: Callable[[Json], int], may_lag: Callable[[], bool]
    ) -> None:
        super().__init__()
        self._table, self._clock, self._lag_of, self._may_lag = table, clock, lag_of, may_lag
        self._replaced = MotoTable("replaced", table_schema(), lambda pk, sk, attributes: None)
        self._hidden_until: dict[_Key, int] = {}

    def dispatch(self, operation_name: str, operation_kwargs: Json) -> Json:
        """Passes a request on to the table, except for writes of listings and the queries that may lag."""
        if operation_name == "PutItem" and "info" in operation_kwargs["Item"]:
            return self._put_listing(operation_kwargs)
        if operation_name == "Query" and self._may_lag():
            return self._query(operation_kwargs)
        return self._table.dispatch(operation_name, operation_kwargs)

    def _put_listing(self, request: Json) -> Json:
        """Writes the listing. If it is to be hidden, keeps the version that it replaces."""
        key = _key(request["Item"])
        replaced = self._table.dispatch("GetItem", _key_request(key) | {"TableName": request["TableName"]}).get("Item")
        reply = self._table.dispatch("PutItem", request)
        self._reveal(key)
        if lag := self._lag_of(request["Item"]):
            self._hidden_until[key] = self._clock.now() + lag
            if replaced:
                self._replaced.dispatch("PutItem", {"Item": replaced})
        self._reveal_oldest()
        return reply

    def _query(self, request: Json) -> Json:
        """Returns the table's page, with each hidden listing left out or replaced by its older version."""
        now = self._clock.now()
        for key in [key for key, until in self._hidden_until.items() if until <= now]:
            self._reveal(key)
        request = {member: value for member, value in request.items() if member != "Select"}
        order, forward = request["ExpressionAttributeNames"]["#order"], request.get("ScanIndexForward", True)

        def position(item: Json) -> tuple[str, ...]:
            return item[order]["S"], *_key(item)

        page, older = self._table.dispatch("Query", request), list(self._all_replaced(request))
        if end := page.get("LastEvaluatedKey"):  # the rest belong to later pages
            older = [
                it for it in older if (position(it) <= position(end) if forward else position(it) >= position(end))
            ]
        current = [item for item in page["Items"] if _key(item) not in self._hidden_until]
        items = sorted(current + older, key=position, reverse=not forward)
        return page | {"Items": items, "Count": len(items)}

    def _all_replaced(self, request: Json) -> Iterator[Json]:
        """Yields every older version that matches the query."""
        while True:
            page = self._replaced.dispatch("Query", request | {"Limit": _PAGE_SIZE})
            yield from page["Items"]
            if "LastEvaluatedKey" not in page:
                return
            request = request | {"ExclusiveStartKey": page["LastEvaluatedKey"]}

    def _reveal_oldest(self) -> None:
        """Reveals the oldest listings whose time has come, so that they do not pile up while nobody lists."""
        while (oldest := next(iter(self._hidden_until), None)) and self._hidden_until[oldest] <= self._clock.now():
            self._reveal(oldest)

    def _reveal(self, key: _Key) -> None:
        """Stops hiding the listing, and drops its older version."""
        if self._hidden_until.pop(key, None):
            self._replaced.dispatch("DeleteItem", _key_request(key))


def _key(item: Json) -> _Key:
    return item["pk"]["S"], item["sk"]["S"]


def _key_request(key: _Key) -> Json:
    return {"Key": {"pk": {"S": key[0]}, "sk": {"S": key[1]}}}
