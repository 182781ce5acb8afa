"""The table's items and indexes."""

from typing import Any, NamedTuple, Self

from pynamodb.attributes import Attribute, BinaryAttribute, BooleanAttribute, JSONAttribute, UnicodeAttribute
from pynamodb.constants import NUMBER, STRING
from pynamodb.models import Model

from chalicelib.protocol.faults import InternalFailure
from chalicelib.protocol.shapes import RegistrationStatus

FORMAT_VERSION = 2
TIME_TO_LIVE = "delete_at"  # the attribute by which DynamoDB deletes an `Expiring` item


class Integer(Attribute[int]):
    """A number that is always whole. PynamoDB's own is typed as a float."""

    attr_type = NUMBER

    def serialize(self, value: int) -> str:
        return str(value)

    def deserialize(self, value: str) -> int:
        return int(value)


class Status(Attribute[RegistrationStatus]):
    """Whether a domain or type is registered or deprecated."""

    attr_type = STRING


class Item(Model):
    """The keys and the format version that every item has.

    `dump` and `load` stand in for PynamoDB's `serialize` and `deserialize`, with which the emulator takes about 15%
    more CPU time for a workflow. They handle only flat items.
    """

    pk = UnicodeAttribute(hash_key=True)
    sk = UnicodeAttribute(range_key=True)
    format = Integer(default_for_new=FORMAT_VERSION)

    def dump(self) -> dict[str, Any]:
        """Returns the item in DynamoDB's form."""
        attributes = self.get_attributes()
        return {
            name: {attributes[name].attr_type: attributes[name].serialize(value)}
            for name, value in self.attribute_values.items()
            if value is not None
        }

    @classmethod
    def load(cls, raw: dict[str, Any]) -> Self:
        """Reads an item from DynamoDB's form, and refuses one that a newer swflet wrote."""
        if (found := int(raw["format"]["N"])) > FORMAT_VERSION:
            raise InternalFailure(f"The data has format {found}; this swflet reads up to {FORMAT_VERSION}. Upgrade it.")
        item = cls.__new__(cls)
        item.attribute_values = {
            name: attribute.deserialize(raw[name][attribute.attr_type])
            for name, attribute in cls.get_attributes().items()
            if name in raw
        }
        return item


class Expiring(Item):
    """An item that DynamoDB deletes some time after `delete_at`, which is in epoch seconds."""

    delete_at = Integer()


class Registered(Item):
    """An item of the registry. `revision` is new with every write, so a writer can tell that nothing has changed."""

    revision = UnicodeAttribute()


class RegistryCount(Registered):
    """How many domains or types a partition holds, for the quota."""

    total = Integer()


class DomainItem(Registered):
    """A domain. `found_full_at` is when a count last found it at its quota of open executions."""

    name = UnicodeAttribute()
    status = Status()
    description = UnicodeAttribute(null=True)
    retention = UnicodeAttribute()
    tags = JSONAttribute()
    found_full_at = Integer(null=True)


class TypeItem(Registered):
    """A workflow or activity type."""

    name = UnicodeAttribute()
    version = UnicodeAttribute()
    status = Status()
    description = UnicodeAttribute(null=True)
    defaults = JSONAttribute()
    created_at = Integer()
    deprecated_at = Integer(null=True)


class Binding(Registered):
    """The Lambda function that serves one kind of task on a list."""

    task_list = UnicodeAttribute()
    function = UnicodeAttribute()
    role = UnicodeAttribute()
    kind = UnicodeAttribute()
    paging = JSONAttribute()  # members of PollForDecisionTask
    retry_at = Integer()  # when a delayed job comes
    problem = UnicodeAttribute(null=True)
    problem_at = Integer(null=True)


class ListPauses(Registered):
    """A task list's pause, if it has one, and the start and end of its latest earlier ones."""

    paused_at = Integer(null=True)
    caller = UnicodeAttribute(null=True)
    reason = UnicodeAttribute(null=True)
    earlier = JSONAttribute()


class LogItem(Item):
    """One change in a workflow id's log. `parts` counts its overflow parts."""

    owner = UnicodeAttribute()  # the run that is latest after this item, and is purged with it
    attempt = UnicodeAttribute()
    body = BinaryAttribute(legacy_encoding=False)
    compressed = BooleanAttribute(null=True)
    parts = Integer(null=True)
    has_action = BooleanAttribute(null=True)


class OverflowPart(Item):
    """A further piece of a log item that is too large for DynamoDB."""

    body = BinaryAttribute(legacy_encoding=False)


class CopiedEvents(Item):
    """Some of the events that a rewound run began with: compressed JSON, one event a line."""

    body = BinaryAttribute(legacy_encoding=False)


class TaskEntry(Item):
    """A task on a task list."""

    log_key = UnicodeAttribute()
    run_id = UnicodeAttribute()
    scheduled_id = Integer()


class TaskListInUse(Item):
    """A list whose backlog the sweep reports. These are kept only while metrics are on."""

    domain = UnicodeAttribute()
    kind = UnicodeAttribute()
    name = UnicodeAttribute()
    used_at = Integer()


class KnownList(Expiring):
    """A task list in its domain's directory."""

    name = UnicodeAttribute()
    kind = UnicodeAttribute()
    used_at = Integer()


class Poller(Expiring):
    """Someone who has polled a task list."""

    identity = UnicodeAttribute(null=True)
    caller = UnicodeAttribute(null=True)
    used_at = Integer()


class Lease(Item):
    """A slot that a function instance holds until `free_at`."""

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
    """When a run next needs attention."""

    log_key = UnicodeAttribute()
    run_id = UnicodeAttribute()
    shard = UnicodeAttribute()
    due = UnicodeAttribute()
    queued = BooleanAttribute()  # if so, the sweep leaves it alone until it is overdue
    run_purged = BooleanAttribute(null=True)


class Heartbeat(Item):
    """An activity's latest heartbeat, or its lease's latest renewal. Once it is sealed, no later one is taken."""

    at = Integer()
    details = UnicodeAttribute(null=True)
    sealed = BooleanAttribute(null=True)


class Receipt(Item):
    """A message's outcome: the id of the run that took it, or None if it was refused."""

    taken_by = UnicodeAttribute(null=True)


class AnsweredRequest(Expiring):
    """The first answer to a request id, or the body of its refusal. `content` is a digest of the request."""

    content = UnicodeAttribute()
    answer = JSONAttribute()


class Index(NamedTuple):
    """The name and key attributes of an index, or of the table itself."""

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
    """Returns the table's keys and indexes, in the form that both CreateTable and CloudFormation take."""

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
