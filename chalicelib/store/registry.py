"""Domains and types.

Deprecated versions pile up, so each type has a copy in a partition for its status, and listings read those.
"""

from collections.abc import Callable
from typing import TypeVar

from cachetools import LRUCache, TTLCache

from chalicelib.engine.run import DAY, MINUTE, Domain
from chalicelib.platform import Clock, Quotas
from chalicelib.protocol import Json
from chalicelib.protocol.faults import LimitExceededFault
from chalicelib.protocol.shapes import RegistrationStatus
from chalicelib.store.keys import HIGHEST, LOWEST, digest
from chalicelib.store.models import DomainItem, Item, Registered, RegistryCount, TypeItem
from chalicelib.store.retries import Retries
from chalicelib.store.table import ABSENT, Check, Delete, Put, Span, Table

R = TypeVar("R", bound=Registered)
Key = tuple[str, str]

_SORTED_NAME_BYTES = 600


def name_key(name: str) -> str:
    """Returns a key that sorts as the name does, except among names that share their first 600 bytes."""
    start = name.encode()[:_SORTED_NAME_BYTES].decode(errors="ignore")
    return f"{start}\x01{digest(name)}"


def domain_key(domain: Domain) -> Key:
    return f"domains#{domain.region}", name_key(domain.name)


def type_key(domain: Domain, kind: str, reference: Json) -> Key:
    return _types_partition(domain, kind), name_key(reference["name"]) + reference["version"]


def _types_partition(domain: Domain, kind: str) -> str:
    return f"types#{kind}#{digest(domain)}"


def retention_days(item: DomainItem) -> int:
    return 0 if item.retention == "NONE" else int(item.retention)


def _partition_of_copies(partition: str, status: RegistrationStatus) -> str:
    return f"copies#{partition}#{status}"


def _copies(item: Registered) -> dict[Key, Item]:
    if not isinstance(item, TypeItem):
        return {}
    partition = _partition_of_copies(item.pk, item.status)
    return {(partition, item.sk): TypeItem(hash_key=partition, **item.attribute_values)}  # hash_key overrides pk


def _copy_updates(old: dict[Key, Item], new: dict[Key, Item]) -> list[Put | Check]:
    """Returns the writes that turn the old copies into the new.

    They are unconditional: the item's own condition, in the same transaction, guards its copies.
    """
    return [*(Delete(*key, None) for key in old if key not in new), *(Put(copy, None) for copy in new.values())]


class Registry:
    """Reads and writes domains and types, within their quotas."""

    def __init__(self, table: Table, retries: Retries, quotas: Quotas, clock: Clock) -> None:
        self._table, self._retries, self._quotas = table, retries, quotas
        self._tags: TTLCache[Domain, Json] = TTLCache(1_000, MINUTE, clock.now)
        self._retentions: LRUCache[Domain, int] = LRUCache(1_000)

    def retention(self, domain: Domain) -> int:
        """Returns a domain's retention in microseconds. It is cached, since it never changes."""
        if domain not in self._retentions and (item := self.find_domain(domain)):
            self._retentions[domain] = retention_days(item) * DAY
        return self._retentions.get(domain, 0)

    def recent_tags(self, domain: Domain) -> Json:
        """Returns a domain's tags, up to a minute behind another instance's changes, as IAM's own answers are."""
        tags = self._tags.get(domain)
        # A domain that is registered a moment from now must not pass for untagged, so absence is not kept.
        if tags is None and (item := self.find_domain(domain)):
            tags = self._tags[domain] = item.tags
        return tags or {}

    def edit_domain(self, domain: Domain, edit: Callable[[DomainItem], None]) -> bool:
        self._tags.pop(domain, None)
        return self.edit(DomainItem, domain_key(domain), edit)

    def find_domain(self, domain: Domain) -> DomainItem | None:
        return self._table.get(DomainItem, *domain_key(domain))

    def find_type(self, domain: Domain, kind: str, reference: Json) -> TypeItem | None:
        return self._table.get(TypeItem, *type_key(domain, kind, reference))

    def domains(self, region: str, status: RegistrationStatus) -> Span:
        return Span(domain_key(Domain(region, ""))[0], where=DomainItem.status == status)

    def types(self, domain: Domain, kind: str, status: RegistrationStatus, name: str | None) -> Span:
        low, high = (name_key(name), name_key(name) + HIGHEST * 33) if name else (LOWEST, HIGHEST * 100)
        return Span(_partition_of_copies(_types_partition(domain, kind), status), low, high)

    def add(self, item: DomainItem | TypeItem) -> bool:
        """Registers a domain or type, and returns False if it exists.

        The count that enforces the quota moves in the same transaction.
        """
        is_domain = isinstance(item, DomainItem)
        what, limit = ("domains", self._quotas.domains) if is_domain else ("types in a domain", self._quotas.types)
        for attempt in self._retries.attempts():
            if self._table.get(Registered, item.pk, item.sk):
                return False
            total, count = self._count_update(item.pk, +1, attempt)
            if total > limit:
                raise LimitExceededFault.quota(what, limit)
            item.revision = attempt
            if self._table.transact([Put(item, ABSENT), count, *_copy_updates({}, _copies(item))]):
                break
        return True

    def edit(self, model: type[R], key: Key, edit: Callable[[R], None]) -> bool:
        """Changes an item, and returns False if there is none. `edit` may raise, and may be called more than once."""
        for attempt in self._retries.attempts():
            item = self._table.get(model, *key)
            if item is None:
                return False
            old_copies = _copies(item)
            edit(item)
            read, item.revision = item.revision, attempt
            copy_updates = _copy_updates(old_copies, _copies(item))
            # As a transaction, whose token keeps the SDK's retry from losing to its own success.
            if self._table.transact([Put(item, Registered.revision == read), *copy_updates]):
                break
        return True

    def remove_type(self, key: Key, check: Callable[[TypeItem], None]) -> bool:
        """Deletes a type unless `check` raises. Returns False if there is none."""
        for attempt in self._retries.attempts():
            item = self._table.get(TypeItem, *key)
            if item is None:
                return False
            check(item)
            _, count = self._count_update(item.pk, -1, attempt)
            removal = Delete(*key, Registered.revision == item.revision)
            if self._table.transact([removal, count, *_copy_updates(_copies(item), {})]):
                break
        return True

    def _count_update(self, partition: str, by: int, attempt: str) -> tuple[int, Put]:
        """Returns the partition's new count, and the write that stores it unless it has changed meanwhile."""
        key = (f"count#{partition}", "count")
        count = self._table.get(RegistryCount, *key)
        total = (count.total if count else 0) + by
        unchanged = Registered.revision == count.revision if count else ABSENT
        return total, Put(RegistryCount(*key, total=total, revision=attempt), unchanged)
