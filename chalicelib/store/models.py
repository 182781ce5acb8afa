"""The table's items and indexes."""

from typing import Any, NamedTuple, Self

from pynamodb.attributes import Attribute, BinaryAttribute, BooleanAttribute, JSONAttribute, UnicodeAttribute
from pynamodb.constants import NUMBER, STRING
from pynamodb.models import Model

from chalicelib.protocol.faults import InternalFailure
from chalicelib.protocol.shapes import RegistrationStatus

FORMAT_VERSION = 1


class Integer(Attribute[int]):
    attr_type = NUMBER

    def serialize(self, value: int) -> str:
        return str(value)

    def deserialize(self, value: str) -> int:
        return int(value)


class Status(Attribute[RegistrationStatus]):
    attr_type = STRING


class Item(Model):
    pk = UnicodeAttribute(hash_key=True)
    sk = UnicodeAttribute(range_key=True)
    format = Integer()

    # These three do only what flat items without defaults need, which is much quicker than the base class.
    def __init__(self, pk: str = "", sk: str = "", **attributes: Any) -> None:
        self.attribute_values = {"pk": pk, "sk": sk, "format": FORMAT_VERSION, **attributes}

    def dump(self) -> dict[str, Any]:
        attributes = self.get_attributes()
        return {
            name: {attributes[name].attr_type: attributes[name].serialize(value)}
            for name, value in self.attribute_values.items()
            if value is not None
        }

    @classmethod
    def load(cls, raw: dict[str, Any]) -> Self:
        if (found := int(raw["format"]["N"])) > FORMAT_VERSION:
            raise InternalFailure(f"The data has format {found}; this swflet reads up to {FORMAT_VERSION}. Upgrade it.")
        item = cls.__new__(cls)
        item.attribute_values = {
            name: attribute.deserialize(raw[name][attribute.attr_type])
            for name, attribute in cls.get_attributes().items()
            if name in raw
        }
        return item


class Registered(Item):
    """`revision` is new with every write, so a writer can tell that nothing has changed."""

    revision = UnicodeAttribute()


class RegistryCount(Registered):
    total = Integer()


class DomainItem(Registered):
    name = UnicodeAttribute()
    status = Status()
    description = UnicodeAttribute(null=True)
    retention = UnicodeAttribute()
    tags = JSONAttribute()
    found_full_at = Integer(null=True)


class TypeItem(Registered):
    name = UnicodeAttribute()
    version = UnicodeAttribute()
    status = Status()
    description = UnicodeAttribute(null=True)
    defaults = JSONAttribute()
    created_at = Integer()
    deprecated_at = Integer(null=True)


class Binding(Registered):
    task_list = UnicodeAttribute()
    function = UnicodeAttribute()
    role = UnicodeAttribute()
    kind = UnicodeAttribute()
    paging = JSONAttribute()  # members of PollForDecisionTask
    retry_at = Integer()  # when a delayed job comes
    problem = UnicodeAttribute(null=True)
    problem_at = Integer(null=True)


class LogItem(Item):
    owner = UnicodeAttribute()  # the run that is latest after this item, and is purged with it
    attempt = UnicodeAttribute()
    body = BinaryAttribute(legacy_encoding=False)
    compressed = BooleanAttribute(null=True)
    parts = Integer(null=True)


class OverflowPart(Item):
    body = BinaryAttribute(legacy_encoding=False)


class TaskEntry(Item):
    log_key = UnicodeAttribute()
    run_id = UnicodeAttribute()
    scheduled_id = Integer()


class TaskListInUse(Item):
    """Kept only while metrics are on: the sweep reports these lists' backlogs."""

    domain = UnicodeAttribute()
    kind = UnicodeAttribute()
    name = UnicodeAttribute()
    used_at = Integer()


class Lease(Item):
    holder = UnicodeAttribute()
    free_at = Integer()


class Listing(Item):
    """A run, filed under up to four facets. Each facet attribute has an index by start and one by close."""

    info = BinaryAttribute(legacy_encoding=False)
    changed = Integer()
    started = UnicodeAttribute()
    closed = UnicodeAttribute(null=True)
    expires_at = Integer(null=True)
    facet0 = UnicodeAttribute(null=True)
    facet1 = UnicodeAttribute(null=True)
    facet2 = UnicodeAttribute(null=True)
    facet3 = UnicodeAttribute(null=True)


class Wakeup(Item):
    log_key = UnicodeAttribute()
    run_id = UnicodeAttribute()
    shard = UnicodeAttribute()
    due = UnicodeAttribute()
    queued = BooleanAttribute()  # if so, the sweep leaves it alone until it is overdue
    run_purged = BooleanAttribute(null=True)


class Heartbeat(Item):
    at = Integer()
    details = UnicodeAttribute(null=True)
    sealed = BooleanAttribute(null=True)


class Receipt(Item):
    taken_by = UnicodeAttribute(null=True)


class Index(NamedTuple):
    name: str | None  # None: the table itself
    partition: str
    order: str


FACETS_PER_LISTING = 4
PRIMARY = Index(None, "pk", "sk")
BY_DUE = Index("wakeups", "shard", "due")
BY_FACET = {
    (slot, order): Index(f"facet{slot}-{order}", f"facet{slot}", order)
    for slot in range(FACETS_PER_LISTING)
    for order in ("started", "closed")
}


def table_schema() -> dict[str, Any]:
    """In the form that both CreateTable and CloudFormation take."""

    def key_schema(index: Index) -> list[dict[str, str]]:
        return [
            {"AttributeName": index.partition, "KeyType": "HASH"},
            {"AttributeName": index.order, "KeyType": "RANGE"},
        ]

    indexes = [BY_DUE, *BY_FACET.values()]
    key_names = sorted({name for index in (PRIMARY, *indexes) for name in (index.partition, index.order)})
    return {
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": key_schema(PRIMARY),
        "AttributeDefinitions": [{"AttributeName": name, "AttributeType": "S"} for name in key_names],
        "GlobalSecondaryIndexes": [
            {"IndexName": index.name, "KeySchema": key_schema(index), "Projection": {"ProjectionType": "ALL"}}
            for index in indexes
        ],
    }
