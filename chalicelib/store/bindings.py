"""Which task lists are served by a Lambda function. Binding relies on the order of reads and writes."""

from collections.abc import Callable

from cachetools import TTLCache

from chalicelib.engine.run import SECOND, Domain, TaskKind
from chalicelib.platform import Clock, ListJob
from chalicelib.store.keys import digest
from chalicelib.store.models import Binding
from chalicelib.store.registry import Key, Registry, name_key
from chalicelib.store.table import Span, Table
from chalicelib.store.task_lists import task_list_key

REMEMBERED_FOR = 10 * SECOND


def binding_key(domain: Domain, task_list: str, kind: TaskKind) -> Key:
    return _partition(domain), name_key(task_list) + kind


def _partition(domain: Domain) -> str:
    return f"bindings#{digest(domain)}"


class Bindings:
    """Reads and writes bindings."""

    def __init__(self, table: Table, registry: Registry, clock: Clock, entropy: Callable[[int], bytes]) -> None:
        self._table, self._registry, self._entropy = table, registry, entropy
        self._bound: TTLCache[Key, bool] = TTLCache(1_000, REMEMBERED_FOR, clock.now)

    def may_be_bound(self, domain: Domain, task_list: str, kind: TaskKind) -> bool:
        """Whether the list may have a binding.

        A "no" is current. A "yes" is remembered, to spare the domain's partition: a needless job does no harm.
        """
        key = binding_key(domain, task_list, kind)
        if key in self._bound:
            return True
        if is_bound := self._table.get(Binding, *key) is not None:
            self._bound[key] = True
        return is_bound

    def find(self, domain: Domain, task_list: str, kind: TaskKind) -> Binding | None:
        return self._table.get(Binding, *binding_key(domain, task_list, kind))

    def of_domain(self, domain: Domain) -> Span:
        return Span(_partition(domain))

    def save(self, binding: Binding) -> None:
        binding.revision = self._unique()
        self._table.put(binding)

    def remove(self, binding: Binding) -> None:
        self._table.delete(binding.pk, binding.sk)

    def annotate(self, job: ListJob, edit: Callable[[Binding], None]) -> None:
        """Edits the job's binding. It never brings back one that was removed or replaced meanwhile."""
        self._registry.edit(Binding, binding_key(job.domain, job.task_list, job.kind), edit)

    def new_job(self, domain: Domain, task_list: str, kind: TaskKind) -> ListJob:
        return ListJob(domain, task_list, kind, self._unique())

    def _unique(self) -> str:
        return self._entropy(8).hex()


def list_key_of(job: ListJob) -> str:
    """Returns the key of the job's task list."""
    return task_list_key(job.domain, job.kind, job.task_list)
