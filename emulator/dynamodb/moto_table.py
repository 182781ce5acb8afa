"""Hands PynamoDB's requests to a moto table in this process.

moto holds the items and parses and evaluates the expressions. This module replaces what is slow or wrong there:
- a Query walks the whole table, so each partition and index is kept sorted here;
- expressions are parsed again on every call, so they are cached;
- a transaction copies the table to be able to roll back, so every condition is checked first instead;
- item sizes are summed again for each attribute, and every item and stream record ever made is kept;
- an item takes an object for each attribute, so items are packed, and filed under plain strings.

It knows only the requests that the store makes. Callers must be on one thread. It relies on moto's internals,
so pyproject.toml allows only the range of versions whose ends are tested.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypedDict

from botocore.exceptions import ClientError
from moto.dynamodb.comparisons import AttributeValue, ConditionExpressionParser, Operand
from moto.dynamodb.models.table import Table
from pynamodb.connection import Connection
from pynamodb.exceptions import CancellationReason, VerboseClientError

from chalicelib.protocol import Json
from emulator.dynamodb.packed_items import PackedItem, Packer
from emulator.persistence.moto_models import forget_instances

Row = tuple[str, str, str, PackedItem]  # an index's sort key, the item's own keys, and the item

MAX_ITEM_BYTES = 400 * 1024
MAX_PAGE_BYTES = 1024 * 1024
_MAX_PK_BYTES, _MAX_SK_BYTES = 2048, 1024
_MAX_SHARED_VALUES = 10_000


class TypedValue(TypedDict, total=False):
    """An attribute as DynamoDB's API gives it, in the types that the store uses."""

    S: str
    N: str
    B: bytes
    BOOL: bool


class _RequestValue(AttributeValue):
    """An operand that takes its value from the request in hand, so that one parse serves every request."""

    def __init__(self, name: str, values: Json) -> None:
        self._name, self._values = name, values

    @property
    def type(self) -> str:  # type: ignore[override]
        (kind,) = self._values[self._name]
        return str(kind)

    @property
    def value(self) -> Any:
        (value,) = self._values[self._name].values()
        return value


class _ParsedExpression(ConditionExpressionParser):
    """An expression that is parsed once. Put a request's values in `values` before evaluating `tree`."""

    def __init__(self, text: str, names: Json, values: Json) -> None:
        super().__init__(text, names, values)
        self.values = dict(values)
        self.tree: Any = self.parse()

    def _make_operand(self, node: Any) -> Operand:
        if node.kind == self.Kind.EXPRESSION_ATTRIBUTE_VALUE:
            return _RequestValue(node.text, self.values)
        return super()._make_operand(node)


class MotoTable(Connection):
    """A PynamoDB connection whose requests go to one moto table, with no HTTP in between."""

    def __init__(self, name: str, schema: Json, on_write: Callable[[str, str, Json | None], None]) -> None:
        """Creates an empty table. `on_write` is told each written item's keys and attributes, or None if deleted."""
        super().__init__()
        indexes = schema["GlobalSecondaryIndexes"]
        self._table = Table(name, "", "", schema["KeySchema"], schema["AttributeDefinitions"], global_indexes=indexes)  # type: ignore[abstract]
        self._index_keys: dict[str | None, list[str]] = {None: self._table.table_key_attrs} | {
            index.name: index.schema_key_attrs for index in self._table.global_indexes
        }
        self._items: dict[str, dict[str, PackedItem]] = self._table.items
        self._packer = Packer(self._index_keys)
        self._partitions: dict[tuple[str | None, str], list[Row]] = {}
        self._expressions: dict[tuple[str, ...], _ParsedExpression] = {}
        self.on_write = on_write

    def load(self, items: Iterable[Json]) -> None:
        """Fills a new table, without telling `on_write`."""
        shared: dict[Any, Any] = {}  # neighbours repeat each other's keys and run ids
        for item in map(self._packer.pack, items):
            if len(shared) > _MAX_SHARED_VALUES:
                shared.clear()
            item.values = tuple(map(shared.setdefault, item.values, item.values))
            pk, sk = item.keys
            self._items[pk][sk] = item
            for partition, row in _index_rows(item):
                self._partitions.setdefault(partition, []).append(row)
        for rows in self._partitions.values():
            rows.sort()

    def close(self) -> None:
        """Lets go of the table, to which moto would keep a reference for ever."""
        forget_instances(Table)

    def drop_partitions(self, limit: int) -> bool:
        """Frees up to `limit` partitions of a table that is no longer used, and returns whether any are left."""
        for holder in (self._partitions, self._items):
            for _ in range(min(limit, len(holder))):
                holder.popitem()
        return bool(self._partitions)

    def dispatch(self, operation_name: str, operation_kwargs: Json) -> Json:
        """Carries out one DynamoDB request, and returns its reply."""
        match operation_name:
            case "GetItem":
                item = self._get(operation_kwargs["Key"])
                return {"Item": item.attributes()} if item else {}
            case "Query":
                return self._query(operation_kwargs)
            case "PutItem" | "DeleteItem":
                write = self._prepare(operation_kwargs)
                if not write:
                    raise _error(operation_name, "ConditionalCheckFailedException")
                write()
            case "TransactWriteItems":
                self._transact([next(iter(action.items())) for action in operation_kwargs["TransactItems"]])
            case _:
                raise NotImplementedError(operation_name)
        return {}

    def _get(self, key: Json) -> PackedItem | None:
        partition = self._items.get(key["pk"]["S"])
        return partition.get(key["sk"]["S"]) if partition else None

    def _prepare(self, request: Json) -> Callable[[], None] | None:
        """Returns a function that makes the request's write, or None if the request's condition fails."""
        attributes = request.get("Item")
        old, new = self._get(attributes or request["Key"]), attributes and self._packer.pack(attributes)
        if new and not _is_within_limits(new):
            raise _error("PutItem", "ValidationException")
        if "ConditionExpression" in request and not self._expression(request, "ConditionExpression").expr(old):
            return None
        return lambda: self._replace(old, new, attributes)

    def _transact(self, actions: list[tuple[str, Json]]) -> None:
        writes = [self._prepare(request) for _, request in actions]
        if not all(writes):
            reasons = [None if write else CancellationReason("ConditionalCheckFailed") for write in writes]
            raise _error("TransactWriteItems", "TransactionCanceledException", reasons)
        for (kind, _), write in zip(actions, writes, strict=True):
            if write and kind != "ConditionCheck":
                write()

    def _replace(self, old: PackedItem | None, new: PackedItem | None, attributes: Json | None) -> None:
        if not (item := new or old):
            return
        pk, sk = item.keys
        if old:
            for partition, row in _index_rows(old):
                rows = self._partitions[partition]
                del rows[bisect_left(rows, row[:-1])]
                if not rows:
                    del self._partitions[partition]
        if new:
            self._items[pk][sk] = new
            for partition, row in _index_rows(new):
                insort(self._partitions.setdefault(partition, []), row)
        else:
            del self._items[pk][sk]
            if not self._items[pk]:
                del self._items[pk]
        self.on_write(pk, sk, attributes)

    def _query(self, request: Json) -> Json:
        index, keys = request.get("IndexName"), self._expression(request, "KeyConditionExpression")
        partition, low, high = keys.lhs.rhs.value, keys.rhs.start.value, keys.rhs.end.value
        rows = self._partitions.get((index, partition), [])
        first, stop = bisect_left(rows, (low,)), bisect_left(rows, (high + "\0",))
        forward, key_names = request.get("ScanIndexForward", True), (self._index_keys[index][1], "pk", "sk")
        if start := request.get("ExclusiveStartKey"):
            order, pk, sk = (start[name]["S"] for name in key_names)
            if forward:
                first = bisect_left(rows, (order, pk, sk + "\0"))
            else:
                stop = bisect_left(rows, (order, pk, sk))
        read, room, limit = [], MAX_PAGE_BYTES, request["Limit"]
        for at in range(first, stop) if forward else range(stop - 1, first - 1, -1):
            read.append(rows[at][-1])
            room -= read[-1].stored_bytes
            if len(read) == limit or room <= 0:
                break
        reply: Json = {}
        if len(read) == limit or room <= 0:
            last = read[-1].attributes()
            reply["LastEvaluatedKey"] = {name: last[name] for name in (*self._index_keys[index], "pk", "sk")}
        if "FilterExpression" in request:
            read = list(filter(self._expression(request, "FilterExpression").expr, read))
        return reply | {"Count": len(read), "Items": map(PackedItem.attributes, read)}

    def _expression(self, request: Json, member: str) -> Any:
        names, values = request["ExpressionAttributeNames"], request.get("ExpressionAttributeValues", {})
        key = (request[member], *names.values())
        if (expression := self._expressions.get(key)) is None:
            expression = self._expressions[key] = _ParsedExpression(request[member], names, values)
        expression.values.update(values)
        return expression.tree


def _is_within_limits(item: PackedItem) -> bool:
    pk, sk = item.keys
    return (
        item.stored_bytes <= MAX_ITEM_BYTES and len(pk.encode()) <= _MAX_PK_BYTES and len(sk.encode()) <= _MAX_SK_BYTES
    )


def _index_rows(item: PackedItem) -> Iterator[tuple[tuple[str | None, str], Row]]:
    """Yields the item's partition and row in the table, and in each index that holds it."""
    values, (pk, sk) = item.values, item.keys
    for index, partition, order in item.layout.indexes:
        yield (index, values[partition]), (values[order], pk, sk, item)


def _error(operation: str, code: str, reasons: list[CancellationReason | None] | None = None) -> ClientError:
    return VerboseClientError(
        {"Error": {"Code": code, "Message": code}}, operation, {}, cancellation_reasons=reasons or []
    )
