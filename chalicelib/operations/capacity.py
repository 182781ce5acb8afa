"""The quota on open executions, without a counter that every start would have to write.

About one start in `quota / 100` counts the domain's open listings, so a start reads 100 of them on average, and a
domain overshoots by about 1%. A quota up to 100 is checked on every start.
"""

from chalicelib.engine.run import Domain
from chalicelib.operations.call import Call
from chalicelib.store.models import DomainItem
from chalicelib.store.visibility import ALL_TIMES

_COUNTS_PER_QUOTA = 100


def has_room(call: Call, domain: Domain, item: DomainItem, starting: int = 0) -> bool:
    """Whether the domain may open one more execution. `starting` executions are on their way but not listed yet."""
    quota, now = call.platform.quotas.open_executions, call.now()
    starts_per_count = max(1, quota // _COUNTS_PER_QUOTA)
    if item.found_full_at is None:
        if int.from_bytes(call.platform.entropy(4)) % starts_per_count:
            return True
    elif now - item.found_full_at < (starts_per_count - 1) * 10_000:  # 10 s at SWF's quota
        return False
    listed = call.store.table.count(call.store.visibility.find(domain, {}, "started", ALL_TIMES, None), quota)
    found_full_at = now if listed + starting >= quota else None
    if found_full_at != item.found_full_at:
        item.found_full_at = found_full_at
        call.store.registry.edit_domain(domain, lambda it: setattr(it, "found_full_at", found_full_at))
    return found_full_at is None
