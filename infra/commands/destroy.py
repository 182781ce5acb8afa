"""Deletes a stage's stack and bundles, and its table only when told to."""

from infra.account.bucket import CodeBucket
from infra.account.stacks import Stacks
from infra.account.stage import Stage
from infra.account.tables import Tables
from infra.terminal import Terminal


class Removal:
    """Looks up what a stage has. `show` tells the user what would be deleted, and `apply` deletes it."""

    def __init__(self, stage: Stage, terminal: Terminal, *, delete_data: bool) -> None:
        self._stage, self._terminal, self._delete_data = stage, terminal, delete_data
        self._stacks, self._tables = Stacks(stage, terminal), Tables(stage)
        self._stack = self._stacks.find()
        if self._stack:
            self._stack.check_not_busy()
        table = (self._stack and self._stack.outputs.get("TableName")) or self._tables.last_used()
        self._table = table if table and self._tables.find(table) else None

    def show(self) -> None:
        say = self._terminal.say
        if self._stack:
            say(f"This deletes {self._stage}: its endpoint, functions, queues, logs, signing secret and bundles.")
        else:
            say(f"There is no stack {self._stage}. This deletes any bundles that are left.")
        if self._table and self._delete_data:
            say(f"It also DELETES the table {self._table}, with every domain, execution and history.")
        elif self._table:
            say(f"The table {self._table} is kept.")

    def apply(self) -> None:
        stage, stack, table, say = self._stage, self._stack, self._table, self._terminal.say
        if stack:
            if table:
                self._tables.tag(table)
            self._stacks.delete(stack)
        if table and self._delete_data:
            self._tables.delete(table)
            say(f"Deleted the table {table}.")
        elif table:
            say(f"Kept the table {table}, whose storage is still billed. {stage.command('deploy')} takes it up again.")
        if table != stage.stack_name and self._tables.find(stage.stack_name):
            say(f"The table {stage.stack_name}, from before a restore, is still there.")
        removed = CodeBucket(stage, stack.parameters.get("CodeBucket") if stack else None).remove_bundles()
        say(f"Bundles deleted: {removed}.")
