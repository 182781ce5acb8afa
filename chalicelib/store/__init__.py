"""Everything that is kept, in one DynamoDB table."""

from chalicelib.engine.deadlines import SideState
from chalicelib.engine.run import Run
from chalicelib.platform import Platform
from chalicelib.store.answers import Answers
from chalicelib.store.bindings import Bindings
from chalicelib.store.copies import Copies
from chalicelib.store.directory import Directory
from chalicelib.store.heartbeats import Heartbeats
from chalicelib.store.history import History
from chalicelib.store.log import Log
from chalicelib.store.log_items import LogItems
from chalicelib.store.pauses import Pauses
from chalicelib.store.receipts import Receipts
from chalicelib.store.registry import Registry
from chalicelib.store.retries import Retries
from chalicelib.store.table import Table
from chalicelib.store.task_lists import TaskLists
from chalicelib.store.visibility import Visibility
from chalicelib.store.wakeups import Wakeups


class Store:
    """The table, and one object for each kind of thing in it."""

    def __init__(self, platform: Platform) -> None:
        self.table = table = Table(platform.dynamodb, platform.table_name)
        self.retries = retries = Retries(platform.clock, platform.entropy)
        self.registry = Registry(table, retries, platform.quotas, platform.clock)
        self.wakeups = Wakeups(table, platform.clock, platform.queues)
        self.log_items = LogItems(table, self.wakeups)
        self.copies = Copies(table, self.wakeups)
        self.history = History(self.log_items, self.copies)
        self.log = Log(self.log_items, self.history, platform.clock, retries)
        self.task_lists = TaskLists(table, platform.lanes, platform.clock, platform.entropy)
        self.pauses = Pauses(table, retries)
        self.directory = Directory(table, self.task_lists, self.pauses, platform.clock)
        self.bindings = Bindings(table, self.registry, platform.clock, platform.entropy)
        self.visibility = Visibility(table)
        self.heartbeats = Heartbeats(table, "heartbeat#")
        self.renewals = Heartbeats(table, "lease#")
        self.receipts = Receipts(table)
        self.answers = Answers(table, platform.clock)

    def side_state(self, run: Run, now: int) -> SideState:
        """Reads what postpones an open run's timeouts from outside its log."""
        has_leases = any(task.lease for task in run.activities.values())
        return SideState(
            self.heartbeats.of_started_activities(run),
            self.renewals.of_started_activities(run) if has_leases else {},
            self.pauses.time_held(run, now),
        )
