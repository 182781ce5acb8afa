"""One simulation: a storm, then calm until every run has closed, then time until every run is purged."""

import logging
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from chalicelib.engine.run import DAY, MINUTE, SECOND
from chalicelib.store.keys import LOG_PREFIX
from tests.chalicelib.simulation.api import Api
from tests.chalicelib.simulation.audit import Audit
from tests.chalicelib.simulation.clients import ARN, TASK_LISTS, Clients
from tests.chalicelib.simulation.cloud import Cloud
from tests.chalicelib.simulation.function import was_injected
from tests.chalicelib.simulation.kernel import Kernel, Violation, require
from tests.chalicelib.simulation.ledger import Ledger
from tests.chalicelib.simulation.weather import CALM, Weather
from tests.support.rig import DOMAIN, KIND, LIST

_BURSTS = 8
_SEEDS_PER_BINDING = 5
_RETENTION_DAYS = (0, 0, 0, 3)
# Thresholds that short runs would never reach, and values at which they do.
_SMALL_THRESHOLDS = {
    "chalicelib.store.log._CHECKPOINT_EVERY_BYTES": 300,
    "chalicelib.store.log_items._PART_BYTES": 500,
    "chalicelib.scheduler.retention._DELETES_PER_WAKEUP": 4,
    "chalicelib.scheduler.courier._MESSAGES_AT_ONCE": 1,
    "chalicelib.store.copies._ITEM_BYTES": 2_000,
}


class _OwnFailuresAreViolations(logging.Handler):
    def emit(self, record):
        if "failed on a decision task" in record.getMessage():  # as the simulated bound function is meant to
            return
        error = record.exc_info[1]
        if not was_injected(error):
            raise Violation(f"{record.getMessage()}: {error!r}") from error


@contextmanager
def _strict_log():
    logger = logging.getLogger("chalicelib")
    with patch.object(logger, "handlers", [_OwnFailuresAreViolations()]), patch.object(logger, "propagate", False):
        yield


class World:
    def __init__(self, seed):
        self.kernel = kernel = Kernel(seed)
        self._storm, self._retention = Weather.draw(kernel.random), kernel.random.choice(_RETENTION_DAYS)
        self.cloud = cloud = Cloud(kernel, round(self._storm.skew_seconds * SECOND))
        self.ledger = ledger = Ledger(cloud, self._retention * DAY)
        self._api, self._audit = Api(cloud, ledger), Audit(cloud, ledger)
        self._clients = clients = Clients(kernel, self._api, ledger, operates=seed % 2 == 1)
        cloud.on_write, cloud.on_settled, cloud.on_task = self._written, self._audit.settled, clients.on_task
        cloud.on_stir, cloud.on_bound_task = clients.crowd, clients.on_bound_task
        cloud.on_list_jobs_done = self._check_bound_lists
        self._binds = seed % _SEEDS_PER_BINDING == _SEEDS_PER_BINDING - 1
        cloud.on_thaw = lambda function: clients.visit(kernel.random.choice(clients.workflow_ids), function)

    def run(self):
        kernel = self.kernel
        with ExitStack() as stack:
            stack.enter_context(_strict_log())
            stack.callback(self.cloud.table.close)
            for name, value in _SMALL_THRESHOLDS.items():
                if kernel.chance(0.4):
                    stack.enter_context(patch(name, value))
            self._act(self._register)
            self.cloud.weather = self._storm
            kernel.run(self._plan_visits())
            self.cloud.weather = CALM
            kernel.run(DAY)
            self._act(self._check_calm)
            kernel.run((self._retention + 2) * DAY)
            self._audit.nothing_is_left()
        return self

    def _act(self, actor):
        done = []
        self.kernel.spawn(lambda: done.append(actor()))
        self.kernel.run(MINUTE)
        require(done, "a calm service did not answer")

    def _register(self):
        api, shared = self._api, {**DOMAIN, **KIND, "defaultTaskList": LIST}
        api("RegisterDomain", name=DOMAIN["domain"], workflowExecutionRetentionPeriodInDays=str(self._retention))
        api("RegisterWorkflowType", **shared)
        api("RegisterActivityType", **shared)

    def _plan_visits(self):
        """Bursts of calls, some moments apart and some further than a purge. Returns how long they go on."""
        kernel, clients, after = self.kernel, self._clients, 0
        for _ in range(_BURSTS):
            after += kernel.span(0.05, 60) if kernel.chance(0.4) else kernel.span(2_000, 12_000)
            workflow_id = kernel.random.choice(clients.workflow_ids)
            kernel.spawn(clients.begin_burst, workflow_id, after=after)
            if self._binds and kernel.chance(0.6):
                kernel.spawn(self._switch_binding, after=max(0, after + kernel.span(0.001, 5) - 2 * SECOND))
            for _ in range(kernel.random.choice((0, 1, 4))):
                kernel.spawn(clients.visit, workflow_id, after=after + kernel.span(0.001, 20))
            for _ in range(kernel.random.choice((0, 0, 0, 8))):
                kernel.spawn(clients.administer, after=after + kernel.span(0.001, 0.1))
        return after + 120 * MINUTE

    def _switch_binding(self):
        self._clients.switch_binding()
        self._check_bound_lists()

    def _check_bound_lists(self):
        """A later task would hide it, by bringing a job of its own."""
        cloud, bound = self.cloud, self._clients.bound_lists()
        if cloud.is_settled(None):
            entries = (item for (pk, _), item in cloud.items.items() if pk.startswith(tuple(bound)))
            waiting = [entry["log_key"]["S"] for entry in entries if self._is_claimable(entry)]
            require(not any(map(cloud.is_settled, waiting)), "a bound list has a task and no job")

    def _is_claimable(self, entry):
        """A stale entry needs no job: the next one drops it."""
        run, scheduled_id = self.ledger.runs[entry["run_id"]["S"]], int(entry["scheduled_id"]["N"])
        return run.closed_at is None and run.is_waiting(scheduled_id) and not run.is_paused

    def _written(self, pk, sk, old, new):
        self.ledger.written(pk, sk, old, new)
        if pk.startswith(LOG_PREFIX) and not new:
            self._audit.purging(self.ledger.runs[old["owner"]["S"]])
        elif pk.startswith(LOG_PREFIX):
            self._clients.on_change(self.ledger.by_log[pk][-1])

    def _check_calm(self):
        api, runs = self._api, self.ledger.runs.values()
        for run in runs:
            require(run.closed_at, "a run never finished", run.workflow_id, [event[0] for event in run.events[-5:]])
            self._audit.closed_run(run)
        api.check_marks()
        for kind, task_list in TASK_LISTS:
            self._clients.poll(kind, task_list)
            pending = api(f"CountPending{kind}Tasks", **DOMAIN, taskList=task_list).body["count"]
            require(pending == 0, "a task list still counts tasks")
        retained = [run for run in runs if run.events[-1][2] + self._retention * DAY > self.kernel.now]
        for filters, wanted in (
            ({}, retained),
            ({"tagFilter": {"tag": "tag"}}, [run for run in retained if run.attributes(1).get("tagList")]),
        ):
            require(self._listed("Open", filters) == [], "a closed run is listed as open")
            require(self._listed("Closed", filters) == sorted(run.run_id for run in wanted), "the closed list is wrong")
        tags = [tag["key"] for tag in api("ListTagsForResource", resourceArn=ARN).body["tags"]]
        require(set(self._clients.tags) <= set(tags), "an acknowledged tag was lost")

    def _listed(self, state, filters):
        answer = self._api(f"List{state}WorkflowExecutions", **DOMAIN, startTimeFilter={"oldestDate": 0}, **filters)
        return sorted(info["execution"]["runId"] for info in answer.body["executionInfos"])
