"""Which task lists a domain uses, and who polls them.

Each item is rewritten only once it is some minutes old, whichever function instance notices, so no key is hot.
"""

import logging
from itertools import islice

from cachetools import LRUCache

from chalicelib.engine.run import DAY, MINUTE, SECOND, Domain, TaskKind
from chalicelib.platform import Clock
from chalicelib.store.keys import HIGHEST, digest
from chalicelib.store.models import KnownList, Poller
from chalicelib.store.pauses import sticky_stem
from chalicelib.store.registry import name_key
from chalicelib.store.table import Span, Table

logger = logging.getLogger(__name__)

_LIST_NOTED_EVERY, _LIST_KEPT_FOR = 60 * MINUTE, 400 * DAY  # a task can wait for a year
_POLLER_NOTED_EVERY, _POLLER_KEPT_FOR = MINUTE, 60 * MINUTE
_MAX_POLLERS_READ = 2_000


class Directory:
    """Notes and lists the task lists in use. Sticky lists come and go with their workers, and are left out."""

    def __init__(self, table: Table, clock: Clock) -> None:
        self._table, self._clock = table, clock
        self._fresh_until: LRUCache[tuple[object, ...], int] = LRUCache(10_000)

    def note_list(self, domain: Domain, kind: TaskKind, name: str) -> None:
        subject = (domain, kind, name)
        if kind is not TaskKind.LAMBDA and self._is_due(subject) and not sticky_stem(name):
            item = KnownList(_lists_of(domain), name_key(name) + kind, name=name, kind=kind.value)
            self._refresh(subject, item, _LIST_NOTED_EVERY, _LIST_KEPT_FOR)

    def note_poll(self, domain: Domain, kind: TaskKind, name: str, identity: str | None, caller: str | None) -> None:
        """Notes a poller and its list. It never raises, since the poll matters more."""
        subject = (domain, kind, name, identity, caller)
        if self._is_due(subject) and not sticky_stem(name):
            item = Poller(_pollers_of(domain, kind, name), digest(identity, caller), identity=identity, caller=caller)
            try:
                self.note_list(domain, kind, name)
                self._refresh(subject, item, _POLLER_NOTED_EVERY, _POLLER_KEPT_FOR)
            except Exception:
                logger.warning("poller not noted", exc_info=True)

    def lists(self, domain: Domain, name: str | None) -> Span:
        return Span(_lists_of(domain), name_key(name), name_key(name) + HIGHEST) if name else Span(_lists_of(domain))

    def pollers(self, domain: Domain, kind: TaskKind, name: str) -> list[Poller]:
        """Returns a list's recent pollers, the latest first."""
        span = Span(_pollers_of(domain, kind, name), where=Poller.used_at > self._clock.now() - _POLLER_KEPT_FOR)
        found = islice(self._table.query(Poller, span, expect=100), _MAX_POLLERS_READ)
        return sorted(found, key=lambda poller: -poller.used_at)

    def forget(self, item: KnownList) -> None:
        """Removes a list, unless it has been noted again."""
        self._table.delete(item.pk, item.sk, KnownList.used_at == item.used_at)

    def _is_due(self, subject: tuple[object, ...]) -> bool:
        return self._fresh_until.get(subject, 0) <= self._clock.now()

    def _refresh(self, subject: tuple[object, ...], item: KnownList | Poller, every: int, kept_for: int) -> None:
        now, stored = self._clock.now(), self._table.get(type(item), item.pk, item.sk)
        if stored is None or stored.used_at + every <= now:
            item.used_at, item.delete_at = now, (now + kept_for) // SECOND
            self._table.put(stored := item)
        self._fresh_until[subject] = stored.used_at + every


def _lists_of(domain: Domain) -> str:
    return f"lists#{digest(domain)}"


def _pollers_of(domain: Domain, kind: TaskKind, name: str) -> str:
    return f"pollers#{digest(domain, kind, name)}"
