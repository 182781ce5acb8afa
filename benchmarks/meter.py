"""Counts what DynamoDB would charge for each request, by its documented rules for on-demand tables."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from pynamodb.connection import Connection

from chalicelib.store.models import table_schema
from swflet.swf.shapes import Json

Partition = tuple[str | None, str]  # an index, or None for the table, and a partition key

_READ_UNIT_BYTES, _WRITE_UNIT_BYTES = 4_096, 1_024
_INDEX_KEYS = {
    index["IndexName"]: [key["AttributeName"] for key in index["KeySchema"]]
    for index in table_schema()["GlobalSecondaryIndexes"]
}


@dataclass
class Usage:
    """What some requests consumed."""

    requests: int = 0
    bytes_read: int = 0  # before any filter, as DynamoDB counts them
    read_units: Counter[Partition] = field(default_factory=Counter)  # in halves, an eventually consistent read's price
    write_units: Counter[Partition] = field(default_factory=Counter)

    @property
    def reads(self) -> float:
        return self.read_units.total() / 2

    @property
    def writes(self) -> int:
        return self.write_units.total()


class Meter(Connection):
    """A connection that passes requests on, and counts their cost.

    It makes reads of its own to learn sizes, so do not time what goes through it.
    """

    def __init__(self, table: Connection) -> None:
        super().__init__()
        self._table = table
        self.usage = Usage()

    def take(self) -> Usage:
        """Returns the usage since it was last taken."""
        usage, self.usage = self.usage, Usage()
        return usage

    def dispatch(self, operation_name: str, operation_kwargs: Json) -> Json:
        self.usage.requests += 1
        request = operation_kwargs
        match operation_name:
            case "GetItem":
                self._count_read(request, request["Key"]["pk"]["S"], item_bytes(self._stored(request)))
            case "Query":
                unfiltered = {name: value for name, value in request.items() if name != "FilterExpression"}
                size = sum(map(item_bytes, self._table.dispatch("Query", unfiltered)["Items"]))
                self._count_read(request, request["ExpressionAttributeValues"][":partition"]["S"], size)
            case "PutItem" | "DeleteItem":
                return self._write(operation_name, request, [(operation_name, request)], 1)
            case "TransactWriteItems":
                actions = [next(iter(action.items())) for action in request["TransactItems"]]
                return self._write(operation_name, request, actions, 2)
            case _:
                raise NotImplementedError(operation_name)
        return self._table.dispatch(operation_name, request)

    def _count_read(self, request: Json, partition: str, size: int) -> None:
        self.usage.bytes_read += size
        halves = _units(size, _READ_UNIT_BYTES) * (2 if request.get("ConsistentRead") else 1)
        self.usage.read_units[request.get("IndexName"), partition] += halves

    def _write(self, operation: str, request: Json, actions: list[tuple[str, Json]], factor: int) -> Json:
        """Makes a write, and counts its units. A write whose condition fails is charged too, but touches no index."""
        changes = [(kind, self._stored(action), action.get("Item")) for kind, action in actions]
        for (_, action), (_, old, new) in zip(actions, changes, strict=True):
            size = max(item_bytes(old), item_bytes(new))
            self.usage.write_units[None, _key(action)["pk"]["S"]] += factor * _units(size, _WRITE_UNIT_BYTES)
        reply = self._table.dispatch(operation, request)
        for kind, old, new in changes:
            if kind != "ConditionCheck" and old != new:
                for partition, size in _index_writes(old, new):
                    self.usage.write_units[partition] += _units(size, _WRITE_UNIT_BYTES)
        return reply

    def _stored(self, request: Json) -> Json | None:
        return self._table.dispatch("GetItem", {"TableName": request["TableName"], "Key": _key(request)}).get("Item")


def item_bytes(item: Json | None) -> int:
    """Returns an item's size, as DynamoDB counts it."""
    return sum(len(name) + _value_bytes(*next(iter(typed.items()))) for name, typed in (item or {}).items())


def _value_bytes(kind: str, value: Any) -> int:
    match kind:
        case "S":
            return len(value.encode())
        case "N":
            return ceil(len(value.strip("-0")) / 2) + 1
        case "B":
            return len(value)
    return 1


def _units(size: int, unit: int) -> int:
    return max(1, ceil(size / unit))


def _key(request: Json) -> Json:
    subject = request.get("Item") or request["Key"]
    return {"pk": subject["pk"], "sk": subject["sk"]}


def _index_writes(old: Json | None, new: Json | None) -> Iterator[tuple[Partition, int]]:
    """Yields the index partition and the size of each write that a change causes.

    Every index holds whole items. An entry that moves is deleted and put again.
    """
    for index, names in _INDEX_KEYS.items():
        sizes: dict[tuple[str, ...], int] = {}
        for item in (old, new):
            if item and all(name in item for name in names):
                place = tuple(item[name]["S"] for name in names)
                sizes[place] = max(sizes.get(place, 0), item_bytes(item))
        for place, size in sizes.items():
            yield (index, place[0]), size
