"""Which task lists a domain uses, and who polls them.

Each item is rewritten only once it is some minutes old, whichever function instance notices, so no key is hot.
A program may use a new list for every run, so each new list also clears a few idle ones away.
"""

import logging
from itertools import islice

from cachetools import LRUCache, TTLCache

from chalicelib.engine.run import DAY, MINUTE, SECOND, Domain, TaskKind
from chalicelib.platform import Clock
from chalicelib.store.keys import HIGHEST, LOWEST, digest
from chalicelib.store.models import KnownList, Poller
from chalicelib.store.pauses import Pauses, sticky_stem
from chalicelib.store.registry import name_key
from chalicelib.store.table import Span, Table
from chalicelib.store.task_lists import TaskLists, task_list_key

logger = logging.getLogger(__name__)

_LIST_NOTED_EVERY, _LIST_KEPT_FOR = 60 * MINUTE, 400 * DAY  # a task can wait for a year
_POLLER_NOTED_EVERY, _POLLER_KEPT_FOR = MINUTE, 60 * MINUTE
_MAX_POLLERS_READ = 2_000
_IDLE_AFTER = DAY
_TIDIED_PER_NEW_LIST = 4


class Directory:
    """Notes and lists the task lists in use. Sticky lists come and go with their workers, and are left out."""

    def __init__(self, table: Table, task_lists: TaskLists, pauses: Pauses, clock: Clock) -> None:
        self._table, self._task_lists, self._pauses, self._clock = table, task_lists, pauses, clock
        self._fresh_until: TTLCache[tuple[object, ...], int] = TTLCache(10_000, _LIST_NOTED_EVERY, clock.now)
        self._tidied_up_to: LRUCache[Domain, str] = LRUCache(1_000)

    def note_list(self, domain: Domain, kind: TaskKind, name: str) -> None:
        subject = (domain, kind, name)
        if kind is not TaskKind.LAMBDA and self._is_due(subject) and not sticky_stem(name):
            item = KnownList(_lists_of(domain), name_key(name) + kind, name=name, kind=kind.value)
            if self._refresh(subject, item, _LIST_NOTED_EVERY, _LIST_KEPT_FOR):
                self._tidy(domain)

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

    def forget_if_idle(self, domain: Domain, item: KnownList) -> bool:
        """Removes a list that has no tasks and no pause, and has not been used for a day. Returns whether it did."""
        kind = TaskKind(item.kind)
        return (
            self._clock.now() - item.used_at > _IDLE_AFTER
            and not self._task_lists.backlog(task_list_key(domain, kind, item.name), 1)
            and not self._pauses.current(domain, kind, item.name)
            and self._table.delete(item.pk, item.sk, KnownList.used_at == item.used_at)
        )

    def _tidy(self, domain: Domain) -> None:
        """Forgets any idle ones among the domain's next few lists, going round and round them."""
        span = Span(_lists_of(domain), self._tidied_up_to.get(domain, LOWEST))
        items = list(islice(self._table.query(KnownList, span, expect=_TIDIED_PER_NEW_LIST), _TIDIED_PER_NEW_LIST))
        self._tidied_up_to[domain] = items[-1].sk + LOWEST if len(items) == _TIDIED_PER_NEW_LIST else LOWEST
        for item in items:
            self.forget_if_idle(domain, item)

    def _is_due(self, subject: tuple[object, ...]) -> bool:
        return self._fresh_until.get(subject, 0) <= self._clock.now()

    def _refresh(self, subject: tuple[object, ...], item: KnownList | Poller, every: int, kept_for: int) -> bool:
        """Writes the item unless a recent one is stored. Returns whether it is new."""
        now, stored = self._clock.now(), self._table.get(type(item), item.pk, item.sk)
        is_new = stored is None
        if stored is None or stored.used_at + every <= now:
            item.used_at, item.delete_at = now, (now + kept_for) // SECOND
            self._table.put(stored := item)
        self._fresh_until[subject] = stored.used_at + every
        return is_new


def _lists_of(domain: Domain) -> str:
    return f"lists#{digest(domain)}"


def _pollers_of(domain: Domain, kind: TaskKind, name: str) -> str:
    return f"pollers#{digest(domain, kind, name)}"
