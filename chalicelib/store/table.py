"""The DynamoDB requests that the store makes, on a PynamoDB connection that is handed in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from pynamodb.connection import Connection
from pynamodb.exceptions import VerboseClientError
from pynamodb.expressions.condition import Condition

from chalicelib.protocol import Json
from chalicelib.protocol.faults import ThrottlingException
from chalicelib.store.keys import HIGHEST, LOWEST
from chalicelib.store.models import PRIMARY, Index, Item

M = TypeVar("M", bound=Item)

ABSENT, PRESENT = Item.pk.does_not_exist(), Item.pk.exists()
_MAX_PAGE_ITEMS = 1_024
_THROTTLED = {
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "ThrottlingException",
    "ProvisionedThroughputExceeded",
    "ThrottlingError",
}
_LOST = {
    "ConditionalCheckFailedException",
    "ConditionalCheckFailed",
    "TransactionConflictException",
    "TransactionConflict",
}


class Put(NamedTuple):
    """A write of an item, in a transaction."""

    item: Item
    condition: Condition | None


class Check(NamedTuple):
    """A condition on an item, in a transaction."""

    pk: str
    sk: str
    condition: Condition | None


class Delete(Check):
    """A deletion of an item, in a transaction."""


class Span(NamedTuple):
    """Part of one partition. Both ends are included."""

    partition: str
    low: str = LOWEST
    high: str = HIGHEST
    through: Index = PRIMARY  # the index to read
    where: Condition | None = None


class Table:
    """Reads and writes items.

    Reads of the table itself are consistent. A write returns False when it loses to another writer.

    Requests are put together here: PynamoDB's general builders cost as much as all the rest of a call.
    """

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._name = connection, name

    def get(self, model: type[M], pk: str, sk: str) -> M | None:
        reply = self._send("GetItem", {"TableName": self._name, "Key": _key(pk, sk), "ConsistentRead": True})
        return model.load(reply["Item"]) if "Item" in reply else None

    def query(self, model: type[M], span: Span, *, descending: bool = False, expect: int = 16) -> Iterator[M]:
        """Yields the span's items, reading lazily: `expect` items at first, then in growing pages."""
        for page in self._pages(span, expect, {"ScanIndexForward": not descending}):
            yield from map(model.load, page["Items"])

    def first(self, model: type[M], span: Span, *, descending: bool = False) -> M | None:
        return next(self.query(model, span, descending=descending, expect=1), None)

    def count(self, span: Span, limit: int) -> int:
        """Returns how many items the span has, up to `limit`. It stops reading soon after that."""
        total = 0
        for page in self._pages(span, limit, {"Select": "COUNT"}):
            total += page["Count"]
            if total >= limit:
                return limit
        return total

    def put(self, item: Item, condition: Condition | None = None) -> bool:
        return self._write("PutItem", self._conditional("Item", item.dump(), condition))

    def delete(self, pk: str, sk: str, condition: Condition | None = None) -> bool:
        return self._write("DeleteItem", self._conditional("Key", _key(pk, sk), condition))

    def transact(self, actions: Sequence[Put | Check]) -> bool:
        """Applies all the actions, or none."""
        return self._write("TransactWriteItems", {"TransactItems": [self._transacted(action) for action in actions]})

    def _transacted(self, action: Put | Check) -> Json:
        if isinstance(action, Put):
            return {"Put": self._conditional("Item", action.item.dump(), action.condition)}
        kind = "Delete" if isinstance(action, Delete) else "ConditionCheck"
        return {kind: self._conditional("Key", _key(action.pk, action.sk), action.condition)}

    def _conditional(self, member: str, subject: Json, condition: Condition | None) -> Json:
        request = {"TableName": self._name, member: subject}
        return request if condition is None else request | _expression("ConditionExpression", condition, {}, {})

    def _pages(self, span: Span, limit: int, options: Json) -> Iterator[Json]:
        if span.low > span.high:
            return
        index = span.through
        names = {index.partition: "#partition", index.order: "#order"}
        values = {":partition": {"S": span.partition}, ":low": {"S": span.low}, ":high": {"S": span.high}}
        request = {
            "TableName": self._name,
            "KeyConditionExpression": "#partition = :partition AND #order BETWEEN :low AND :high",
            **({"IndexName": index.name} if index.name else {"ConsistentRead": True}),
            **_expression("FilterExpression", span.where, names, values),
            **options,
        }
        while True:
            page = self._send("Query", request | {"Limit": limit})
            yield page
            if "LastEvaluatedKey" not in page:
                return
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]
            limit = max(limit, min(limit * 4, _MAX_PAGE_ITEMS))

    def _send(self, operation: str, request: Json) -> Json:
        try:
            return self._connection.dispatch(operation, request)
        except VerboseClientError as error:
            if _codes(error) & _THROTTLED:
                raise ThrottlingException from error
            raise

    def _write(self, operation: str, request: Json) -> bool:
        try:
            self._send(operation, request)
        except VerboseClientError as error:
            if _codes(error) & _LOST:
                return False
            raise
        return True


def _key(pk: str, sk: str) -> Json:
    return {"pk": {"S": pk}, "sk": {"S": sk}}


def _expression(member: str, condition: Condition | None, names: dict[str, str], values: Json) -> Json:
    members: Json = {} if condition is None else {member: condition.serialize(names, values)}
    members["ExpressionAttributeNames"] = {placeholder: name for name, placeholder in names.items()}
    if values:
        members["ExpressionAttributeValues"] = values
    return members


def _codes(error: VerboseClientError) -> set[str]:
    return {reason.code for reason in error.cancellation_reasons if reason} or {error.response["Error"]["Code"]}
