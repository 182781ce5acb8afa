"""A table of so many executions, made through the service's own operations."""

from itertools import cycle

from benchmarks.wide.domain import MONTH, ORDER, Domain, Run
from benchmarks.wide.host import Host
from chalicelib.engine.run import DAY, MINUTE
from swflet.swf.events import decision

BACKLOG = "backlog"  # a decision list and an activity list that nobody polls
CRON = "cron"  # the id with many runs
AUDIT = {"name": "audit", "version": "1"}
OLD_ORDER = {"name": "order", "version": "1"}
REFUND = {"name": "refund", "version": "1"}
RARE_TAG, COMMON_TAG = "vip", "eu"
ANSWER = "42"  # of the query "total"

# Of every twenty runs. Four stay open.
_FATES = ["waiting", "undecided", "COMPLETED", "unworked", "FAILED", "continued", "waiting", *["COMPLETED"] * 13]
_TYPES = [ORDER, ORDER, REFUND]
_TAGS = [(COMMON_TAG,), (), ("us",), (), (COMMON_TAG, "gift"), (), ()]
_RUNS_PER_RETIRED_TYPE = _RUNS_PER_EXPIRED_RUN = 20
_UNEXPIRED_RUNS = 5


class Population:
    """Fills a host's table with `size` runs.

    The rare matches are the oldest runs, so a search that reads from the latest finds them last.
    """

    def __init__(self, host: Host, size: int) -> None:
        self.host = host
        self.brief = self._domain_with_expired_runs(size // _RUNS_PER_EXPIRED_RUN)
        self.shop = shop = Domain(host, "shop")
        shop.register(retention_days=30)
        for reference in (AUDIT, OLD_ORDER, REFUND):
            shop.register_type("Workflow", reference)
        self.retired_types = size // _RUNS_PER_RETIRED_TYPE
        self._retire_types()
        self.stuck: list[Run] = []
        self.backlogs = {"Decision": 0, "Activity": 0}
        self.rare_open_run, self.rare_closed_run = self._add_rare_runs()
        self._cron = shop.start(CRON, on=CRON)
        for fate, reference, tags in zip(cycle(_FATES), cycle(_TYPES), cycle(_TAGS)):
            if len(shop.runs) >= size:
                break
            self._add_run(fate, reference, tags)
        shop.decide(self._cron)

    def _domain_with_expired_runs(self, expired: int) -> Domain:
        """Returns a domain whose oldest runs are in the hour between the end of their retention and their purge."""
        domain = Domain(self.host, "brief")
        domain.register(retention_days=1)
        for _ in range(expired):
            domain.close(domain.start(), "TERMINATED")
        self.host.skip(DAY + MINUTE)
        domain.runs.clear()
        for _ in range(_UNEXPIRED_RUNS):
            domain.close(domain.start(), "TERMINATED")
        return domain

    def _retire_types(self) -> None:
        for kind in ("Workflow", "Activity"):
            for number in range(self.retired_types):
                reference = {"name": "legacy", "version": f"{number:05d}"}
                self.shop.register_type(kind, reference)
                self.shop.call(f"Deprecate{kind}Type", **{f"{kind.lower()}Type": reference})

    def _add_rare_runs(self) -> tuple[Run, Run]:
        shop, tags = self.shop, (RARE_TAG, COMMON_TAG)
        rare_closed_run = shop.close(shop.start("closed-needle", of=AUDIT, tags=tags), "COMPLETED")
        rare_open_run = shop.start("open-needle", of=AUDIT, tags=tags)
        shop.decide(rare_open_run, executionContext=f'{{"queries": {{"total": "{ANSWER}"}}}}')
        shop.decide(shop.start(of=OLD_ORDER))
        shop.close(shop.start(of=OLD_ORDER, tags=(COMMON_TAG,)), "CANCELED")
        shop.close(shop.start(), "TERMINATED")
        shop.start(executionStartToCloseTimeout="1").status = "TIMED_OUT"
        self.host.skip(MINUTE)
        return rare_open_run, rare_closed_run

    def _add_run(self, fate: str, reference: dict[str, str], tags: tuple[str, ...]) -> None:
        shop = self.shop
        match fate:
            case "continued":
                self._cron = shop.continue_as_new(self._cron)
            case "undecided":
                self.stuck.append(shop.start(of=reference, tags=tags, on=BACKLOG))
                self.backlogs["Decision"] += 1
            case "unworked":
                self.stuck.append(run := shop.start(of=reference, tags=tags, on=BACKLOG, taskPriority="1"))
                shop.decide(run, shop.schedule(run))
                self.backlogs["Activity"] += 1
            case "waiting":
                timer = decision("StartTimer", {"timerId": "due", "startToFireTimeout": MONTH})
                shop.decide(shop.start(of=reference, tags=tags), timer)
            case status:
                shop.close(shop.start(of=reference, tags=tags), status)
