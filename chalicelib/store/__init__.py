"""Everything that is kept, in one DynamoDB table."""

from chalicelib.platform import Platform
from chalicelib.store.bindings import Bindings
from chalicelib.store.heartbeats import Heartbeats
from chalicelib.store.history import History
from chalicelib.store.log import Log
from chalicelib.store.log_items import LogItems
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
        retries = Retries(platform.clock, platform.entropy)
        self.registry = Registry(table, retries, platform.quotas, platform.clock)
        self.wakeups = Wakeups(table, platform.clock, platform.queues)
        self.log_items = LogItems(table, self.wakeups, platform.clock)
        self.history = History(self.log_items)
        self.log = Log(self.log_items, self.history, platform.clock, retries)
        self.task_lists = TaskLists(table, platform.lanes, platform.clock, platform.entropy)
        self.bindings = Bindings(table, self.registry, platform.clock, platform.entropy)
        self.visibility = Visibility(table)
        self.heartbeats = Heartbeats(table)
        self.receipts = Receipts(table)
